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
from lavasp.network.neurons import FixedLif, Lif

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
    if not isinstance(trained.neurons, Lif):
        return QuantisedNetwork(trained, target, {"weights": len(trained.synapses), "rounded": False})

    scale = _largest_scale(trained, trained.neurons)
    weights = loihi.WEIGHT_GRID * np.round(trained.synapses.weight * scale / loihi.WEIGHT_GRID).astype(np.int32)
    synapses = replace(trained.synapses, weight=weights)
    network = replace(trained, synapses=synapses, neurons=_fixed_lif(trained.neurons, scale))
    report = {
        "weights": len(weights),
        "rounded": True,
        "weight_scale": scale,
        "weights_rounded_to_zero": int(np.count_nonzero((weights == 0) & (trained.synapses.weight != 0))),
    }
    if calibration is not None:
        trials = Simulator.of(trained).accept(calibration[0])
        before, after = (Simulator.of(each).activity(trials) for each in (trained, network))
        class_indices = _class_indices(network.readout.classes, calibration[1], len(trials))
        network = replace(network, readout=refit(network.readout, after, class_indices))
        report["firing_rate_before"] = float(before.spikes_per_step.mean())
        report["firing_rate_after"] = float(after.spikes_per_step.mean())
    return QuantisedNetwork(network, target, report)


def in_floating_point(network: Network) -> Network:
    """The same network with float32 neurons, which neither round nor saturate."""
    neurons = network.neurons
    if not isinstance(neurons, FixedLif):
        return network
    bias = neurons.bias_mantissa * 2.0 ** (neurons.bias_exponent - loihi.MANTISSA_SHIFT)
    return replace(
        network,
        synapses=replace(network.synapses, weight=network.synapses.weight * 2.0**neurons.weight_exponent),
        neurons=Lif(neurons.decay / loihi.DECAY_ONE, bias, neurons.threshold_mantissa, neurons.dead_steps),
    )


def _largest_scale(network: Network, neurons: Lif) -> float:
    """The finest grid on which nothing is clipped and the current cannot wrap."""
    synapses, n_rungs = network.synapses, network.encoder.most_spikes_per_step
    lowest, highest = synapses.extreme_drive(n_rungs)
    most_bias = loihi.BIAS_MANTISSA_MAX << loihi.BIAS_EXPONENT_MAX >> loihi.MANTISSA_SHIFT
    bias = float(np.abs(neurons.bias).max())
    # A refractory period is made by forcing spikes, against the strongest inhibition.
    reach = highest - lowest + neurons.threshold + bias if neurons.dead_steps else max(highest, -lowest)
    rounding = np.bincount(synapses.neuron, minlength=1).max() * n_rungs + (8 << loihi.WEIGHT_EXPONENT_MAX) + 2
    limits = [
        (loihi.WEIGHT_MAX, np.abs(synapses.weight).max(initial=0)),
        (loihi.THRESHOLD_MANTISSA_MAX // 2, neurons.threshold),
        (most_bias, bias),
        (loihi.DRIVE_MAX - rounding, reach),
    ]
    return min((float(allowed / needed) for allowed, needed in limits if needed > 0), default=1.0)


def _fixed_lif(neurons: Lif, scale: float) -> FixedLif:
    bias = neurons.bias.astype(float) * scale * (1 << loihi.MANTISSA_SHIFT)
    exponent = int(np.ceil(np.log2(max(np.abs(bias).max() / loihi.BIAS_MANTISSA_MAX, 1))))
    decay = np.minimum(np.round(neurons.decay * loihi.DECAY_ONE), loihi.DECAY_ONE - 1).astype(np.int32)
    mantissa = np.round(bias / (1 << exponent)).astype(np.int32)
    return FixedLif(decay, mantissa, round(neurons.threshold * scale), neurons.dead_steps, exponent)


def _class_indices(classes: Array, y: Any, n_trials: int) -> Array:
    labels = np.asarray(y).ravel().tolist()
    if len(labels) != n_trials or set(labels) != set(classes.tolist()):
        raise InputError(f"Calibration needs a label for each trial, and trials of exactly the classes {classes}.")
    return np.asarray(np.searchsorted(classes, labels))
