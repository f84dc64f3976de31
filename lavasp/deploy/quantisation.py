"""Rounding a trained network to Loihi's number formats."""

from dataclasses import replace
from typing import Any

import numpy as np

from lavasp.deploy.chip import QuantisedNetwork
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import refit
from lavasp.errors import InputError, unknown_name
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.neurons import STATE_PER_MV, FixedIzhikevich, FixedLif, FixedNeurons, Izhikevich, Lif
from lavasp.network.readouts import RateReadout

TARGETS = ("loihi1", "loihi2")


def quantise(model: Any, target: str = "loihi2", calibration: tuple[Any, Any] | None = None) -> QuantisedNetwork:
    """A fitted estimator, search or `Network` in the target's integers.

    `calibration` = (X, y) should be the training trials: the readout is fitted again on their fixed-point
    spikes. A network that already has integer weights is left exactly as it is.
    """
    if target not in TARGETS:
        raise InputError(unknown_name("target", target, TARGETS))
    trained = model if isinstance(model, Network) else getattr(model, "network_", None)
    if trained is None:
        raise InputError(f"quantise needs a fitted lavasp model, which this {type(model).__name__} is not.")
    if isinstance(trained.neurons, FixedNeurons):
        return QuantisedNetwork(trained, target, {"weights": len(trained.synapses), "rounded": False})

    is_lif = isinstance(trained.neurons, Lif)
    neurons, scale = (_fixed_lif if is_lif else _fixed_izhikevich)(trained, trained.neurons)  # type: ignore[arg-type]
    weights = loihi.WEIGHT_GRID * np.round(trained.synapses.weight * scale / loihi.WEIGHT_GRID).astype(np.int32)
    network = replace(trained, synapses=replace(trained.synapses, weight=weights), neurons=neurons)
    report = {
        "weights": len(weights),
        "rounded": True,
        "weight_scale": scale,
        "weights_rounded_to_zero": int(np.count_nonzero((weights == 0) & (trained.synapses.weight != 0))),
    }
    if calibration is not None:
        trials = Simulator.of(trained).accept(calibration[0])
        before, after = (Simulator.of(each).activity(trials) for each in (trained, network))
        if not isinstance(network.readout, RateReadout):
            class_indices = _class_indices(network.readout.classes, calibration[1], len(trials))
            network = replace(network, readout=refit(network.readout, after, class_indices))
        report["firing_rate_before"] = float(before.spikes_per_step.mean())
        report["firing_rate_after"] = float(after.spikes_per_step.mean())
    return QuantisedNetwork(network, target, report)


def in_floating_point(network: Network) -> Network:
    """The same network with float32 neurons, which neither round nor saturate."""
    neurons = network.neurons
    if isinstance(neurons, FixedIzhikevich):
        raise InputError("A quantised Izhikevich network has no floating-point form. Use the trained model.")
    if not isinstance(neurons, FixedLif):
        return network
    bias = neurons.bias_mantissa * 2.0 ** (neurons.bias_exponent - loihi.MANTISSA_SHIFT)
    return replace(
        network,
        synapses=replace(network.synapses, weight=network.synapses.weight * 2.0**neurons.weight_exponent),
        neurons=Lif(neurons.decay / loihi.DECAY_ONE, bias, neurons.threshold_mantissa, neurons.dead_steps),
    )


def _largest_scale(network: Network, neurons: Lif) -> float:
    """The most integer drive per unit of weight at which threshold and bias fit and the current cannot wrap."""
    synapses, n_rungs = network.synapses, network.encoder.most_spikes_per_step
    lowest, highest = synapses.extreme_drive(n_rungs)
    most_bias = loihi.BIAS_MANTISSA_MAX << loihi.BIAS_EXPONENT_MAX >> loihi.MANTISSA_SHIFT
    bias = float(np.abs(neurons.bias).max())
    # A refractory period is made by forcing spikes, against the strongest inhibition.
    reach = highest - lowest + neurons.threshold + bias if neurons.dead_steps else max(highest, -lowest)
    rounding = np.bincount(synapses.neuron, minlength=1).max() * n_rungs + (8 << loihi.WEIGHT_EXPONENT_MAX) + 2
    limits = [
        (loihi.THRESHOLD_MANTISSA_MAX // 2, neurons.threshold),
        (most_bias, bias),
        (max(loihi.DRIVE_MAX - rounding, loihi.DRIVE_MAX // 2), reach),
    ]
    return min((float(allowed / needed) for allowed, needed in limits if needed > 0), default=1.0)


def _full_scale(network: Network) -> float:
    """The factor that takes the largest weight to the largest mantissa."""
    return loihi.WEIGHT_MAX / (float(np.abs(network.synapses.weight).max(initial=0)) or 1.0)


def _fixed_lif(network: Network, neurons: Lif) -> tuple[FixedNeurons, float]:
    """The neurons, and the factor from weights to mantissas."""
    most, full = _largest_scale(network, neurons), _full_scale(network)
    least_exponent = 0 if network.synapses.delay_steps.any() else -loihi.WEIGHT_EXPONENT_MAX
    weight_exponent = int(np.clip(np.floor(np.log2(most / full)), least_exponent, 0))
    scale = min(most, full * 2.0**weight_exponent)
    bias = neurons.bias.astype(float) * scale * (1 << loihi.MANTISSA_SHIFT)
    exponent = int(np.ceil(np.log2(max(np.abs(bias).max() / loihi.BIAS_MANTISSA_MAX, 1))))
    decay = np.minimum(np.round(neurons.decay * loihi.DECAY_ONE), loihi.DECAY_ONE - 1).astype(np.int32)
    mantissa, threshold = np.round(bias / (1 << exponent)).astype(np.int32), round(neurons.threshold * scale)
    return FixedLif(
        decay, mantissa, threshold, neurons.dead_steps, exponent, weight_exponent
    ), scale / 2.0**weight_exponent


def _fixed_izhikevich(network: Network, neurons: Izhikevich) -> tuple[FixedNeurons, float]:
    """The state's unit is fixed, so only the exponent is left to choose."""
    state_per_pa = neurons.mv_per_pa * STATE_PER_MV
    scale = neurons.drive_pa * state_per_pa / (1 << loihi.MANTISSA_SHIFT)
    exponent = max(int(np.ceil(np.log2(scale / _full_scale(network)))), -loihi.WEIGHT_EXPONENT_MAX)
    constants = {name: round(value * FixedIzhikevich.UNITS[name]) for name, value in neurons.step_constants().items()}
    bias = np.round(neurons.bias_pa * state_per_pa).astype(np.int64)
    return FixedIzhikevich(bias, **constants, weight_exponent=exponent), scale / 2.0**exponent


def _class_indices(classes: Array, y: Any, n_trials: int) -> Array:
    labels = np.asarray(y).ravel().tolist()
    if len(labels) != n_trials or set(labels) != set(classes.tolist()):
        raise InputError(f"Calibration needs a label for each trial, and trials of exactly the classes {classes}.")
    return np.asarray(np.searchsorted(classes, labels))
