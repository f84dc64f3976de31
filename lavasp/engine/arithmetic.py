"""The operations in which float32 and Loihi's integers differ, so that each rule is written once for both."""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from lavasp.engine.compiling import INLINE_OPTIONS
from lavasp.engine.lanes import Vector, filled, maximum, where
from lavasp.network.loihi import DECAY_BITS, DECAY_ONE

# Added to a decaying float so that it settles here: denormal floats are very slow on some processors.
FLOAT_FLOOR = 1e-25


def by_arithmetic(in_float: Callable[..., Any], in_integers: Callable[..., Any]) -> Any:
    """A kernel function of two arguments that follows the arithmetic of its first."""

    def function(lanes: Vector, operand: Any) -> Vector: ...

    @overload(function, jit_options=INLINE_OPTIONS, strict=False)
    def _(lanes: Any, operand: Any) -> Any:
        return in_float if lanes.is_float else in_integers

    return function


def _scale_integers(lanes: Vector, fraction: Any) -> Vector:
    # In two halves, since the whole product needs 36 bits.
    negated = filled(lanes, 0) - lanes
    size = maximum(lanes, negated)
    scaled = (size >> DECAY_BITS) * fraction + (((size & (DECAY_ONE - 1)) * fraction) >> DECAY_BITS)
    return where(lanes < 0, filled(lanes, 0) - scaled, scaled)


# lanes * fraction. An integer fraction counts 4096ths, and the product is rounded towards zero.
scale = by_arithmetic(lambda lanes, fraction: lanes * fraction, _scale_integers)
