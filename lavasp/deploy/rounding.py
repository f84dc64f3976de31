"""Rounding a floating-point network to a target's number formats."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lavasp.deploy.headroom import ENGINE_STATE_BITS, allowed, bias_drive, reach
from lavasp.deploy.targets import Target
from lavasp.errors import InputError
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.neurons import STATE_PER_MV, FixedIzhikevich, FixedLif, FixedNeurons, Izhikevich, Lif

_MOST_ATTEMPTS = 40


class Rounded(NamedTuple):
    network: Network
    weight_scale: float  # from weights to mantissas
    n_clipped: int


def weight_grid(weight_bits: int) -> int:
    """The step between mantissas. Loihi keeps the top bits of nine."""
    return loihi.WEIGHT_GRID << 8 - weight_bits


def to_grid(mantissas: Array, weight_bits: int) -> tuple[Array, int]:
    """The nearest mantissas that the bits hold, and how many were clipped."""
    grid = weight_grid(weight_bits)
    nearest = grid * np.round(mantissas / grid)
    held = nearest.clip(loihi.WEIGHT_MIN, -loihi.WEIGHT_MIN - grid)
    return held.astype(np.int32), int(np.count_nonzero(held != nearest))


def split_bias(bias: Array) -> tuple[Array, int]:
    """Mantissas and their exponent, for a bias in units of state."""
    exponent = int(np.ceil(np.log2(max(np.abs(bias).max() / loihi.BIAS_MANTISSA_MAX, 1))))
    return np.round(bias / (1 << exponent)).astype(np.int32), exponent


def overflows(network: Network, target: Target) -> bool:
    """Whether some input could take the target past what the engine computes. Its own saturation it does model."""
    (drive, voltage), (most_drive, most_voltage) = reach(network, target), allowed(target)
    return drive > most_drive or (target.state_bits < ENGINE_STATE_BITS and voltage > most_voltage)


def round_network(trained: Network, target: Target, weight_bits: int, clip_share: float = 1.0) -> Rounded:
    """`clip_share` of the largest weight becomes the largest mantissa, unless the target's ranges forbid it."""
    largest = float(np.abs(trained.synapses.weight).max(initial=0)) or 1.0
    full = (-loihi.WEIGHT_MIN - weight_grid(weight_bits)) / (clip_share * largest)
    if isinstance(trained.neurons, Izhikevich):
        return _with_weights(trained, *_fixed_izhikevich(trained.neurons, full), weight_bits)
    assert isinstance(trained.neurons, Lif)
    most = _largest_scale(trained, trained.neurons, target, weight_grid(weight_bits))
    for _ in range(_MOST_ATTEMPTS):
        rounded = _with_weights(trained, *_fixed_lif(trained, trained.neurons, most, full), weight_bits)
        if not overflows(rounded.network, target):
            break
        # Rounding made some neuron's weights larger, or a refractory period's force needs room.
        most = 0.93 * rounded.weight_scale * 2.0 ** getattr(rounded.network.neurons, "weight_exponent", 0)
    return rounded


def in_floating_point(network: Network) -> Network:
    """The same network with float32 neurons, which neither round nor saturate."""
    neurons = network.neurons
    if isinstance(neurons, FixedIzhikevich):
        raise InputError("A quantised Izhikevich network has no floating-point form. Use the trained model.")
    if not isinstance(neurons, FixedLif):
        return network
    decay = neurons.decay / loihi.DECAY_ONE
    return replace(
        network,
        synapses=replace(network.synapses, weight=network.synapses.weight * 2.0**neurons.weight_exponent),
        neurons=Lif(decay, bias_drive(neurons), neurons.threshold_mantissa, neurons.dead_steps),
    )


def _with_weights(trained: Network, neurons: FixedNeurons, scale: float, weight_bits: int) -> Rounded:
    weights, n_clipped = to_grid(trained.synapses.weight * scale, weight_bits)
    network = replace(trained, synapses=replace(trained.synapses, weight=weights), neurons=neurons)
    return Rounded(network, scale, n_clipped)


def _largest_scale(network: Network, neurons: Lif, target: Target, grid: int) -> float:
    """The most integer drive per unit of weight at which threshold and bias fit and nothing can overflow."""
    synapses, n_rungs = network.synapses, network.encoder.most_spikes_per_step
    lowest, highest = synapses.extreme_drive(n_rungs)
    most_bias = loihi.BIAS_MANTISSA_MAX << loihi.BIAS_EXPONENT_MAX >> loihi.MANTISSA_SHIFT
    bias = float(np.abs(neurons.bias).max())
    # A refractory period is made by forcing spikes, against the strongest inhibition.
    current = highest - lowest + neurons.threshold + bias if neurons.dead_steps else max(highest, -lowest)
    rounding = np.bincount(synapses.neuron, minlength=1).max() * n_rungs * grid // 2
    rounding += (8 << loihi.WEIGHT_EXPONENT_MAX) + 2
    (drive, voltage), (most_drive, most_voltage) = reach(network, target), allowed(target)
    limits = [
        (loihi.THRESHOLD_MANTISSA_MAX // 2, neurons.threshold),
        (most_bias, bias),
        (max(loihi.DRIVE_MAX - rounding, loihi.DRIVE_MAX // 2), current),
        (most_drive, drive),
        (most_voltage, voltage if target.state_bits < ENGINE_STATE_BITS else 0),
    ]
    return min((float(most / needed) for most, needed in limits if 0 < needed < np.inf), default=1.0)


def _fixed_lif(network: Network, neurons: Lif, most: float, full: float) -> tuple[FixedNeurons, float]:
    """The neurons, and the factor from weights to mantissas."""
    # Below -1, Lava rounds the sum of the weights and other programs each weight. Only Lava takes graded spikes.
    least_exponent = -loihi.WEIGHT_EXPONENT_MAX if isinstance(network.encoder, GradedEncoder) else -1
    if network.synapses.delay_steps.any():
        least_exponent = 0
    weight_exponent = int(np.clip(np.floor(np.log2(most / full)), least_exponent, 0))
    scale = min(most, full * 2.0**weight_exponent)
    mantissa, exponent = split_bias(neurons.bias.astype(float) * scale * (1 << loihi.MANTISSA_SHIFT))
    decay = np.minimum(np.round(neurons.decay * loihi.DECAY_ONE), loihi.DECAY_ONE - 1).astype(np.int32)
    fixed = FixedLif(decay, mantissa, round(neurons.threshold * scale), neurons.dead_steps, exponent, weight_exponent)
    return fixed, scale / 2.0**weight_exponent


def _fixed_izhikevich(neurons: Izhikevich, full: float) -> tuple[FixedNeurons, float]:
    """The state's unit is fixed, so only the exponent is left to choose."""
    state_per_pa = neurons.mv_per_pa * STATE_PER_MV
    scale = neurons.drive_pa * state_per_pa / (1 << loihi.MANTISSA_SHIFT)
    exponent = max(int(np.ceil(np.log2(scale / full))), -loihi.WEIGHT_EXPONENT_MAX)
    constants = {name: round(value * FixedIzhikevich.UNITS[name]) for name, value in neurons.step_constants().items()}
    bias = np.round(neurons.bias_pa * state_per_pa).astype(np.int64)
    return FixedIzhikevich(bias, **constants, weight_exponent=exponent), scale / 2.0**exponent
