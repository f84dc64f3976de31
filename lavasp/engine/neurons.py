"""One step of each neuron model, for a vector of neurons. `lavasp.network.neurons` states the equations.

Every model has two state variables that start at zero, two constants per neuron, and a named tuple
of constants for the population. The type of that tuple selects the model inside kernels.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from lavasp.engine.arithmetic import FLOAT_FLOOR, by_arithmetic, scale
from lavasp.engine.compiling import INLINE_OPTIONS, inline, kernel
from lavasp.engine.lanes import Vector, aligned_zeros, loader, maximum, minimum, round_up, store, where, widen
from lavasp.network.fields import Array
from lavasp.network.loihi import DECAY_ONE, MANTISSA_SHIFT, STATE_MAX
from lavasp.network.neurons import FixedLif, Neurons

LANES = 32  # neurons that are stepped together
load = loader(LANES)

# The rows of `Population.cells`. RECOVERY holds a LIF neuron's remaining dead steps.
VOLTAGE, RECOVERY, KEPT, BIAS, DRIVE, FIRED = range(6)


class LifConstants(NamedTuple):
    threshold: np.float32
    dead_steps: np.float32


class FixedLifConstants(NamedTuple):
    threshold: np.int32
    dead_steps: np.int32
    right_shift: np.int32
    left_shift: np.int32


class Population(NamedTuple):
    """Neurons as kernels take them: `cells` has a column per neuron, padded to whole vectors."""

    constants: Any
    cells: Array
    size: int


def population_of(neurons: Neurons) -> Population:
    size = len(neurons)
    cells = aligned_zeros(FIRED + 1, round_up(size, LANES), neurons.decay.dtype)
    if isinstance(neurons, FixedLif):
        exponent = neurons.weight_exponent
        cells[KEPT, :size] = DECAY_ONE - neurons.decay
        cells[BIAS, :size] = neurons.bias_mantissa << neurons.bias_exponent
        threshold = neurons.threshold_mantissa << MANTISSA_SHIFT
        values = threshold, neurons.dead_steps, max(-exponent, 0), max(exponent, 0) + MANTISSA_SHIFT
        return Population(FixedLifConstants(*map(np.int32, values)), cells, size)
    cells[KEPT, :size] = 1 - neurons.decay
    cells[BIAS, :size] = neurons.bias + FLOAT_FLOOR if neurons.threshold > 1e9 * FLOAT_FLOOR else neurons.bias
    return Population(LifConstants(np.float32(neurons.threshold), np.float32(neurons.dead_steps)), cells, size)


# A float stops falling by itself, whereas an integer would wrap in the end.
_count_down = by_arithmetic(lambda steps, by: steps - by, lambda steps, by: maximum(steps - by, 0))


@inline
def _fire(constants: Any, voltage: Vector, dead_steps: Vector) -> tuple[Vector, Vector, Vector]:
    voltage = where(dead_steps > 0, 0, voltage)
    fired = voltage > constants.threshold
    return where(fired, 0, voltage), where(fired, constants.dead_steps, _count_down(dead_steps, 1)), fired


def _advance_lif(constants: Any, voltage: Any, recovery: Any, kept: Any, bias: Any, drive: Any) -> Any:
    return _fire(constants, scale(voltage, kept) + (drive + bias), recovery)


def _advance_fixed_lif(constants: Any, voltage: Any, recovery: Any, kept: Any, bias: Any, drive: Any) -> Any:
    current = (drive >> constants.right_shift) << constants.left_shift
    voltage = scale(voltage, kept) + (current + bias)
    return _fire(constants, minimum(maximum(voltage, -STATE_MAX), STATE_MAX), recovery)


_ADVANCE = {LifConstants: _advance_lif, FixedLifConstants: _advance_fixed_lif}


def advance(constants: Any, voltage: Vector, recovery: Vector, kept: Any, bias: Any, drive: Vector) -> Any:
    """The next voltage and recovery, and the mask of neurons that fired. For kernels only."""


@overload(advance, jit_options=INLINE_OPTIONS, strict=False)
def _(constants: Any, voltage: Any, recovery: Any, kept: Any, bias: Any, drive: Any) -> Any:
    return _ADVANCE[constants.instance_class]


@inline
def advance_cells(constants: Any, cells: Array, column: int, drive: Vector) -> Vector:
    """Step the vector of neurons at `column` in place, and give the mask of those that fired."""
    voltage, recovery, fired = advance(
        constants,
        load(cells, VOLTAGE, column),
        load(cells, RECOVERY, column),
        load(cells, KEPT, column),
        load(cells, BIAS, column),
        drive,
    )
    store(cells, VOLTAGE, column, voltage)
    store(cells, RECOVERY, column, recovery)
    return fired


@inline
def reset_cells(cells: Array) -> None:
    for column in range(cells.shape[1]):
        cells[VOLTAGE, column] = cells[RECOVERY, column] = cells[FIRED, column] = 0


@kernel
def step_population(population: Population) -> None:
    """One step of every neuron, from the DRIVE row to the FIRED row."""
    cells = population.cells
    for column in range(0, cells.shape[1], LANES):
        fired = advance_cells(population.constants, cells, column, load(cells, DRIVE, column))
        store(cells, FIRED, column, widen(fired, cells))
