"""From a trained network to a target's integers, with a report of what that changed."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from lavasp.deploy.chip import QuantisedNetwork
from lavasp.deploy.decision import fold_readout
from lavasp.deploy.headroom import headroom
from lavasp.deploy.rounding import Rounded, in_floating_point, overflows, round_network, weight_grid
from lavasp.deploy.targets import Target, TargetLike, check_whole, load_target
from lavasp.engine.activity import Activity
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import refit
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.neurons import FixedLif
from lavasp.network.readouts import LinearReadout, RateReadout
from lavasp.network.trials import Trials

# Shares of the largest weight that may become the largest mantissa. Eight bits are fine enough without clipping.
_CLIP_SHARES = np.geomspace(1, 0.2, 12).tolist()
_MOST_SCALING_TRIALS = 256


def quantise(
    model: Any,
    target: TargetLike = "loihi2",
    calibration: tuple[Any, Any] | None = None,
    *,
    weight_bits: int | None = None,
    prune: float = 0.0,
    decide_on_chip: bool = False,
) -> QuantisedNetwork:
    """A fitted estimator, search or `Network` in the integers of a built-in target or a YAML file's.

    `calibration` = (X, y) should be the training trials: they choose the scale, and the readout is fitted
    again on their fixed-point spikes. `weight_bits` defaults to the target's, and `prune` is the share of
    weights, the smallest, to set to zero. An integer network that needs neither is left exactly as it is.
    `decide_on_chip` folds a linear readout into an integer output layer, and needs calibration.
    """
    chip, trained = load_target(target), network_of(model)
    if weight_bits is None:
        weight_bits = min(chip.weight_bits, model.weight_bits if isinstance(model, QuantisedNetwork) else 8)
    _check_options(trained, chip, calibration, weight_bits, prune, decide_on_chip)
    weights = trained.synapses.weight
    is_ready = trained.is_fixed_point and not prune and not (weights % weight_grid(weight_bits)).any()
    is_ready = is_ready and not (isinstance(trained.neurons, FixedLif) and _is_too_wide(trained, chip))
    trials = None if calibration is None else Simulator.of(trained).accept(calibration[0])
    labels = None if calibration is None else calibration[1]

    network = trained
    report: dict[str, Any] = {"weights": len(weights), "weight_bits": int(weight_bits), "rounded": not is_ready}
    if not is_ready:
        network, changes = _round(trained, chip, weight_bits, prune, trials)
        report |= changes
    report |= headroom(network, chip)

    # A quantised network that stays as it is keeps its output layer.
    output_layer = getattr(model, "output_layer", None)
    if output_layer is not None and not decide_on_chip and (not is_ready or chip != model.target):
        raise InputError("This network decides on the chip, for another target or width. Quantise the trained model.")
    if trials is not None:
        after = Simulator.of(network).activity(trials)
        report |= firing_rates(after if is_ready else Simulator.of(trained).activity(trials), after)
        if report["firing_rate_before"] and not report["firing_rate_after"]:
            raise InputError(f"With {weight_bits} weight bits on {chip.name}, no neuron fires. Use more bits.")
        if not isinstance(network.readout, RateReadout) and (decide_on_chip or not is_ready):
            class_indices = _class_indices(network.readout.classes, labels, len(trials))
            if not is_ready:
                network = replace(network, readout=refit(network.readout, after, class_indices))
                report["readout_refitted"] = True
            if decide_on_chip:
                output_layer = fold_readout(network, trials, class_indices, chip, weight_bits)
    return QuantisedNetwork(network, chip, report, output_layer)


def accuracy_against_bits(
    model: Any,
    test: tuple[Any, Any],
    calibration: tuple[Any, Any] | None = None,
    target: TargetLike = "loihi2",
    prune: float = 0.0,
) -> list[dict[str, Any]]:
    """A row for each weight width from the target's down to 2, with the accuracy on `test` = (X, y)."""
    chip, network, rows = load_target(target), network_of(model), []
    if isinstance(network.readout, RateReadout):
        raise InputError("Accuracy against bits needs a classifier, but this model gives components.")
    trials, truth = Simulator.of(network).accept(test[0]), np.asarray(test[1]).ravel()
    if len(truth) != len(trials):
        raise InputError(f"There are {len(trials)} test trials, but {len(truth)} labels.")
    for weight_bits in range(chip.weight_bits, 1, -1):
        narrow = quantise(network, chip, calibration, weight_bits=weight_bits, prune=prune)
        changes = {name: narrow.report.get(name, 0) for name in ("weights_clipped", "weights_rounded_to_zero")}
        accuracy = float(np.mean(narrow.predict(trials) == truth))
        rows.append({"weight_bits": weight_bits, "accuracy": accuracy, **changes})
    return rows


def network_of(model: Any) -> Network:
    network = model if isinstance(model, Network) else getattr(model, "network_", None)
    if not isinstance(network, Network):
        raise InputError(f"quantise needs a fitted lavasp model, which this {type(model).__name__} is not.")
    return network


def firing_rates(before: Activity, after: Activity) -> dict[str, Any]:
    """Spikes per neuron and step on the same trials."""
    return {
        "firing_rate_before": float(before.spikes_per_step.mean()),
        "firing_rate_after": float(after.spikes_per_step.mean()),
        "neurons_silenced": int(np.count_nonzero((before.spikes_per_step > 0) & (after.spikes_per_step == 0))),
    }


def _check_options(
    network: Network, target: Target, calibration: Any, weight_bits: int, prune: float, decide_on_chip: bool
) -> None:
    check_whole(f"weight_bits on {target.name}", weight_bits, 2, target.weight_bits)
    if not (isinstance(prune, Real) and 0 <= prune < 1):
        raise InputError(f"prune must be a share of at least 0 and below 1, not {prune!r}.")
    if calibration is not None and not (isinstance(calibration, tuple | list) and len(calibration) == 2):
        raise InputError("calibration must be a pair (X, y). For a table of rows, y is None.")
    if decide_on_chip and not isinstance(network.readout, LinearReadout):
        raise InputError("Deciding on the chip needs a linear readout, which only SpikingClassifier has.")
    if decide_on_chip and calibration is None:
        raise InputError("Deciding on the chip needs calibration trials to fit its output layer: the training trials.")


def _is_too_wide(network: Network, target: Target) -> bool:
    """For a target that is narrower than Loihi. On Loihi a network's integers stay, and placement judges them."""
    loihi = load_target("loihi1")
    is_narrower = target.state_bits < loihi.state_bits or target.input_bits < loihi.input_bits
    return is_narrower and overflows(network, target)


def _round(
    trained: Network, target: Target, weight_bits: int, prune: float, trials: Trials | None
) -> tuple[Network, dict[str, Any]]:
    exact = in_floating_point(trained)
    weights = exact.synapses.weight.copy()
    live = np.flatnonzero(weights)
    smallest = live[np.argsort(np.abs(weights[live]), kind="stable")[: int(prune * len(live))]]
    weights[smallest] = 0
    pruned = replace(exact, synapses=replace(exact.synapses, weight=weights))

    candidates = [
        round_network(pruned, target, weight_bits, share) for share in _CLIP_SHARES[: 1 if weight_bits == 8 else None]
    ]
    best = _closest(candidates, exact, trials)
    mantissas = best.network.synapses.weight
    if len(live) and not mantissas.any():
        raise InputError(f"Every weight rounds to zero on {target.name}. It needs more weight, input or state bits.")
    return best.network, {
        "weight_scale": best.weight_scale,
        "weight_exponent": getattr(best.network.neurons, "weight_exponent", 0),
        "weights_pruned": len(smallest),
        "weights_clipped": best.n_clipped,
        "weights_rounded_to_zero": int(np.count_nonzero((mantissas == 0) & (weights != 0))),
        "readout_refitted": False,
    }


def _closest(candidates: list[Rounded], exact: Network, trials: Trials | None) -> Rounded:
    """The one whose spike counts are nearest to the exact network's, or without trials its weights."""
    if len(candidates) == 1:
        return candidates[0]
    if trials is None:
        wanted, results = exact.synapses.weight, (one.network.synapses.weight / one.weight_scale for one in candidates)
    else:
        sample = trials.take(np.arange(0, len(trials), 1 + len(trials) // _MOST_SCALING_TRIALS))
        wanted = np.sqrt(Simulator(exact).activity(sample).counts)
        results = (np.sqrt(Simulator(one.network).activity(sample).counts) for one in candidates)
    return candidates[int(np.argmin([np.square(result - wanted).sum() for result in results]))]


def _class_indices(classes: Array, y: Any, n_trials: int) -> Array:
    labels = np.asarray(y).ravel().tolist()
    if len(labels) != n_trials or set(labels) != set(classes.tolist()):
        raise InputError(f"Calibration needs a label for each trial, and trials of exactly the classes {classes}.")
    return np.asarray(np.searchsorted(classes, labels))
