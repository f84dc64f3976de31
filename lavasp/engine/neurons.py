"""One step of each neuron model, for a vector of neurons. `lavasp.network.neurons` states the equations.

Every model has two state variables that start at zero, two constants per neuron, and a named tuple
of constants for the population. The type of that tuple selects the model inside kernels.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from lavasp.engine.arithmetic import FLOAT_FLOOR, by_arithmetic, scale
from lavasp.engine.compiling import INLINE_OPTIONS, inline, kernel
from lavasp.engine.lanes import Vector, aligned_zeros, filled, loader, maximum, minimum, round_up, store, where, widen
from lavasp.network.fields import Array
from lavasp.network.loihi import DECAY_ONE, MANTISSA_SHIFT, STATE_MAX
from lavasp.network.neurons import FixedLif, FixedNeurons, Izhikevich, Lif, Neurons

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


class IzhikevichConstants(NamedTuple):
    """Multiplied out, so that a step is x' = x (curvature x + slope) - u + input, u' = kept u + coupling x."""

    curvature: np.float32
    slope: np.float32
    kept: np.float32
    coupling: np.float32
    peak: np.float32
    reset: np.float32
    jump: np.float32
    mv_per_drive: np.float32


class FixedIzhikevichConstants(NamedTuple):
    curvature: np.int32
    recovery_rate: np.int32
    coupling: np.int32
    threshold: np.int32
    peak: np.int32
    reset: np.int32
    jump: np.int32
    right_shift: np.int32
    left_shift: np.int32


class Population(NamedTuple):
    """Neurons as kernels take them: `cells` has a column per neuron, padded to whole vectors."""

    constants: Any
    cells: Array
    size: int


def population_of(neurons: Neurons) -> Population:
    size, number = len(neurons), np.int32 if isinstance(neurons, FixedNeurons) else np.float32
    cells = aligned_zeros(FIRED + 1, round_up(size, LANES), number)
    kind, constants, cells[KEPT, :size], cells[BIAS, :size] = _settings(neurons)
    return Population(kind(*map(number, constants)), cells, size)


def _settings(neurons: Neurons) -> tuple[type, list[float], Any, Array]:
    """The type and values of the population's constants, and the KEPT and BIAS rows."""
    if isinstance(neurons, Lif):
        floor = FLOAT_FLOOR * (neurons.threshold > 1e9 * FLOAT_FLOOR)
        return LifConstants, [neurons.threshold, neurons.dead_steps], 1 - neurons.decay, neurons.bias + floor
    if isinstance(neurons, Izhikevich):
        step = neurons.step_constants()
        linear = [
            step["curvature"],
            1 - step["curvature"] * step["threshold"],
            1 - step["recovery_rate"],
            step["coupling"],
        ]
        constants = [*linear, step["peak"], step["reset"], step["jump"], neurons.drive_pa * neurons.mv_per_pa]
        return IzhikevichConstants, constants, 0, neurons.bias_pa * neurons.mv_per_pa + FLOAT_FLOOR
    shifts = [max(-neurons.weight_exponent, 0), max(neurons.weight_exponent, 0) + MANTISSA_SHIFT]
    if isinstance(neurons, FixedLif):
        constants = [neurons.threshold_mantissa << MANTISSA_SHIFT, neurons.dead_steps, *shifts]
        return FixedLifConstants, constants, DECAY_ONE - neurons.decay, neurons.bias_mantissa << neurons.bias_exponent
    return FixedIzhikevichConstants, [*(getattr(neurons, name) for name in neurons.UNITS), *shifts], 0, neurons.bias


# A float stops falling by itself, whereas an integer would wrap in the end.
_count_down = by_arithmetic(lambda steps, by: steps - by, lambda steps, by: maximum(steps - by, 0))


@inline
def _fire(constants: Any, voltage: Vector, dead_steps: Vector) -> tuple[Vector, Vector, Vector]:
    voltage = where(dead_steps > 0, 0, voltage)
    fired = voltage > constants.threshold
    return where(fired, 0, voltage), where(fired, constants.dead_steps, _count_down(dead_steps, 1)), fired


def _advance_lif(constants: Any, voltage: Any, recovery: Any, kept: Any, bias: Any, drive: Any) -> Any:
    return _fire(constants, scale(voltage, kept) + (drive + bias), recovery)


@inline
def _current(constants: Any, drive: Vector, bias: Any) -> Vector:
    return ((drive >> constants.right_shift) << constants.left_shift) + bias


@inline
def _saturated(state: Vector) -> Vector:
    return minimum(maximum(state, -STATE_MAX), STATE_MAX)


def _advance_fixed_lif(constants: Any, voltage: Any, recovery: Any, kept: Any, bias: Any, drive: Any) -> Any:
    return _fire(constants, _saturated(scale(voltage, kept) + _current(constants, drive, bias)), recovery)


@inline
def _fire_and_adapt(constants: Any, voltage: Vector, recovery: Vector) -> tuple[Vector, Vector, Vector]:
    fired = voltage > constants.peak
    return where(fired, constants.reset, voltage), recovery + where(fired, constants.jump, filled(recovery, 0)), fired


def _advance_izhikevich(constants: Any, voltage: Any, recovery: Any, kept: Any, bias: Any, drive: Any) -> Any:
    current = drive * constants.mv_per_drive + bias
    new_voltage = voltage * (voltage * constants.curvature + constants.slope) + (current - recovery)
    return _fire_and_adapt(constants, new_voltage, recovery * constants.kept + voltage * constants.coupling)


def _advance_fixed_izhikevich(constants: Any, voltage: Any, recovery: Any, kept: Any, bias: Any, drive: Any) -> Any:
    square = (voltage >> 8) * ((voltage - constants.threshold) >> 8) >> 6
    new_voltage = voltage + scale(square, constants.curvature) - recovery + _current(constants, drive, bias)
    change = (scale(voltage, constants.coupling) >> 8) - scale(recovery, constants.recovery_rate)
    voltage, recovery, fired = _fire_and_adapt(constants, _saturated(new_voltage), recovery + (change + 8 >> 4))
    return voltage, _saturated(recovery), fired


_ADVANCE = {
    LifConstants: _advance_lif,
    FixedLifConstants: _advance_fixed_lif,
    IzhikevichConstants: _advance_izhikevich,
    FixedIzhikevichConstants: _advance_fixed_izhikevich,
}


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
