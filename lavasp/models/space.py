"""Search spaces. Optimisers work in the unit cube, and each dimension maps 0..1 to a parameter's value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from lavasp.errors import InputError


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included. They are whole if both bounds are integers."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        finite = all(isinstance(bound, Real) and math.isfinite(bound) for bound in (self.low, self.high))
        if not finite or self.low > self.high or (self.log and self.low <= 0):
            raise InputError(f"{self} needs finite bounds with low <= high, and above 0 on a log scale.")

    def at(self, position: float) -> float:
        whole = isinstance(self.low, Integral) and isinstance(self.high, Integral)
        low, high = self.low, self.high + whole
        value = low * (high / low) ** position if self.log else low + (high - low) * position
        return min(math.floor(value), int(self.high)) if whole else float(min(value, high))

    def position_of(self, value: object) -> float:
        """The inverse of `at`, or the nearest thing to one."""
        grid = (np.arange(256) + 0.5) / 256
        distances = [abs(self.at(position) - value) if isinstance(value, int | float) else 0 for position in grid]
        return float(np.median(grid[np.equal(distances, min(distances))]))


Dimension = Range | Sequence[Any]


def as_space(space: Mapping[str, Any]) -> dict[str, Dimension]:
    """Check a user's space, in which a tuple (low, high) stands for a `Range` and a list for choices."""
    if not isinstance(space, Mapping) or not space:
        raise InputError("The search space must map at least one parameter's name to its values.")
    checked: dict[str, Dimension] = {}
    for name, dimension in space.items():
        if isinstance(dimension, tuple) and len(dimension) == 2:
            checked[name] = Range(*dimension)
        elif isinstance(dimension, Range) or (isinstance(dimension, list) and dimension):
            checked[name] = dimension
        else:
            raise InputError(f"Search '{name}' over a Range, a tuple (low, high) or a list, not {dimension!r}.")
    return checked


def parameters_at(space: Mapping[str, Dimension], point: Sequence[float]) -> dict[str, Any]:
    return {
        name: dimension.at(float(position))
        if isinstance(dimension, Range)
        else dimension[min(int(position * len(dimension)), len(dimension) - 1)]
        for (name, dimension), position in zip(space.items(), point, strict=True)
    }


def point_of(space: Mapping[str, Dimension], parameters: Mapping[str, Any]) -> list[float]:
    """The point nearest to these parameters."""
    point = []
    for name, dimension in space.items():
        value = parameters[name]
        if not isinstance(dimension, Range):
            value = next((index for index, choice in enumerate(dimension) if repr(choice) == repr(value)), None)
            dimension = Range(0, len(dimension) - 1)
        point.append(dimension.position_of(value))
    return point
