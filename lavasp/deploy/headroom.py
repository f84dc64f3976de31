"""The most that any input can put into a neuron's accumulator and voltage."""

import math

import numpy as np

from lavasp.deploy.targets import Target
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.neurons import FixedLif, FixedNeurons, Lif

ENGINE_STATE_BITS = loihi.STATE_MAX.bit_length() + 1
_FORCE_ROUNDING = loihi.WEIGHT_GRID << loihi.WEIGHT_EXPONENT_MAX


def drive_range(network: Network) -> tuple[Array, Array]:
    """Each neuron's lowest and highest drive in a step. A signal's up and down lines never spike together."""
    synapses, neurons = network.synapses, network.neurons
    keys = (synapses.neuron.astype(np.int64) << 22) | (synapses.delay_steps << 16) | (synapses.line >> 1)
    taps, tap = np.unique(keys, return_inverse=True)
    sides = np.bincount(2 * tap + (synapses.line & 1), synapses.weight, 2 * len(taps)).reshape(-1, 2)
    gain = network.encoder.most_spikes_per_step * 2.0 ** getattr(neurons, "weight_exponent", 0)
    lowest, highest = sides.min(axis=1, initial=0), sides.max(axis=1, initial=0)
    return gain * np.bincount(taps >> 22, lowest, len(neurons)), gain * np.bincount(taps >> 22, highest, len(neurons))


def reach(network: Network, target: Target) -> tuple[float, float]:
    """The largest size of a drive and of a voltage, in units of drive. A voltage that nothing bounds is infinite."""
    drives, voltages = _reach_of_each(network, target)
    return float(drives.max()), float(voltages.max())


def neuron_reach(network: Network, target: Target) -> Array:
    """The share of the target's accumulator or state, whichever is more, that each neuron can fill."""
    (drives, voltages), (most_drive, most_voltage) = _reach_of_each(network, target), allowed(target)
    if target.state_bits >= ENGINE_STATE_BITS:  # the engine models that state's saturation
        return drives / most_drive
    return np.asarray(np.maximum(drives / most_drive, voltages / most_voltage))


def _reach_of_each(network: Network, target: Target) -> tuple[Array, Array]:
    (lowest, highest), neurons = drive_range(network), network.neurons
    drives = np.maximum(-lowest, highest)
    if isinstance(neurons, FixedLif):
        decay, threshold = neurons.decay / loihi.DECAY_ONE, float(neurons.threshold_mantissa)
        bias, lowest = bias_drive(neurons), np.floor(lowest)
        if neurons.dead_steps and not target.refractory_neurons:  # the force that stands in for them is input too
            drives = drives + network.refractory_force + _FORCE_ROUNDING
    elif isinstance(neurons, Lif):
        decay, threshold, bias = neurons.decay, neurons.threshold, neurons.bias
    else:
        return drives, np.full(len(drives), math.inf)
    fall = np.maximum(-lowest - bias, 0)
    depth = np.divide(fall, decay, out=np.where(fall > 0, np.inf, 0), where=decay > 0)
    return drives, np.maximum(depth, threshold + highest + bias)


def allowed(target: Target) -> tuple[float, float]:
    """What the target's accumulator and state hold, in the units of `reach`."""
    return (1 << target.input_bits - 1) - 1, ((1 << target.state_bits - 1) - 1) / (1 << loihi.MANTISSA_SHIFT)


def bias_drive(neurons: FixedLif) -> Array:
    """The bias in units of drive."""
    return np.asarray(neurons.bias_mantissa * 2.0 ** (neurons.bias_exponent - loihi.MANTISSA_SHIFT))


def headroom(network: Network, target: Target) -> dict[str, float | None]:
    """Spare bits under the worst input. Below 0 the voltage can saturate, and None means that nothing bounds it."""
    assert isinstance(network.neurons, FixedNeurons)
    names = "input_headroom_bits", "voltage_headroom_bits"
    return {
        name: math.log2(most / max(needed, 1)) if math.isfinite(needed) else None
        for name, needed, most in zip(names, reach(network, target), allowed(target), strict=True)
    }
