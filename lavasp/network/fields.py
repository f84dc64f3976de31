"""The base of every part of a network: frozen, checked on construction, and known to the model file.

Kernels run without bounds checks, so these checks are what keeps a bad index or shape from them.
"""

import math
from numbers import Integral, Real
from typing import Any, ClassVar, NoReturn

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
            self.refuse(complaint)

    def refuse(self, complaint: str) -> NoReturn:
        raise InputError(f"{type(self).__name__}: {complaint}.")

    def check_number(self, name: str, kind: type, low: float = -math.inf, high: float = math.inf) -> None:
        """Check that a field is a finite `kind` (int or float) in low..high, and store it as one."""
        value = getattr(self, name)
        is_kind = type(value) is kind or isinstance(value, Integral if kind is int else Real)
        if not (is_kind and low <= value <= high and math.isfinite(value)):
            self.refuse(f"{name} must be a finite {kind.__name__} in {low}..{high}, not {value!r}")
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
        whole = np.dtype(dtype).kind == "i"
        if values.dtype.kind not in ("iu" if whole else "iuf"):
            self.refuse(f"{name} must hold {'integers' if whole else 'numbers'}, not {values.dtype}")
        if values.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, values.shape, strict=True)):
            self.refuse(f"{name} has shape {values.shape}, but must have shape {shape}")
        if values.size and not (low <= float(values.min()) and float(values.max()) <= high):
            self.refuse(f"{name} spans {values.min()}..{values.max()}, past {low}..{high}")
        self.store_read_only(name, values.astype(dtype, order="C"))

    def store_read_only(self, name: str, values: Array) -> None:
        values.flags.writeable = False
        object.__setattr__(self, name, values)
