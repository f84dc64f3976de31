"""The base of every part of a network: frozen, checked on construction, and known to the model file.

Kernels run without bounds checks, so these checks are what keeps a bad index or shape from them.
"""

import math
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lavasp.errors import InputError

Array = NDArray[Any]

FLOAT32_MAX = float(np.finfo(np.float32).max)


class Part:
    """Subclasses are frozen dataclasses. Their names and field names are the model file's vocabulary."""

    kinds: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls) -> None:
        Part.kinds[cls.__name__] = cls

    def require(self, holds: object, complaint: str) -> None:
        if not holds:
            raise InputError(f"{type(self).__name__}: {complaint}.")

    def check_number(self, name: str, kind: type, low: float = -math.inf, high: float = math.inf) -> None:
        """Check that a field is a finite `kind` (int or float) in low..high, and store it as one."""
        value = getattr(self, name)
        is_kind = isinstance(value, Integral if kind is int else Real)
        self.require(
            is_kind and low <= value <= high and math.isfinite(value),
            f"{name} must be a finite {kind.__name__} in {low}..{high}, not {value!r}",
        )
        object.__setattr__(self, name, kind(value))

    def check_array(
        self,
        name: str,
        dtype: DTypeLike,
        shape: tuple[int | None, ...],
        low: float = -np.finfo(float).max,
        high: float = np.finfo(float).max,
    ) -> None:
        """Check a field's type, shape (None is any size) and range, and store a read-only copy."""
        values = np.asarray(getattr(self, name))
        whole = np.issubdtype(dtype, np.integer)
        if values.dtype.kind not in ("iu" if whole else "iuf"):
            self.require(False, f"{name} must hold {'integers' if whole else 'numbers'}, not {values.dtype}")
        fits = values.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, values.shape))  # noqa: B905
        self.require(fits, f"{name} has shape {values.shape}, but must have shape {shape}")
        if values.size:
            least, most = float(values.min()), float(values.max())
            self.require(low <= least and most <= high, f"{name} spans {least}..{most}, past {low}..{high}")
        self.store_read_only(name, values.astype(dtype, order="C"))

    def store_read_only(self, name: str, values: Array) -> None:
        values.flags.writeable = False
        object.__setattr__(self, name, values)
