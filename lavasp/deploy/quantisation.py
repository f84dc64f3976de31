"""From a trained network to a target's integers, with a report of what that changed."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from lavasp.deploy import loss
from lavasp.deploy.chip import QuantisedNetwork
from lavasp.deploy.decision import fold_readout
from lavasp.deploy.headroom import headroom
from lavasp.deploy.judging import Judge, Labelled
from lavasp.deploy.rounding import overflows, weight_grid
from lavasp.deploy.scaling import best_rounding, recentred
from lavasp.deploy.targets import Target, TargetLike, check_whole, load_target
from lavasp.engine.accuracy import accuracy, balanced_accuracy
from lavasp.engine.activity import Activity
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import refit
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.neurons import FixedLif
from lavasp.network.readouts import LinearReadout, RateReadout


def quantise(
    model: Any,
    target: TargetLike = "loihi2",
    calibration: tuple[Any, Any] | None = None,
    *,
    weight_bits: int | None = None,
    prune: float = 0.0,
    decide_on_chip: bool = False,
    test: tuple[Any, Any] | None = None,
    max_loss: float | None = None,
) -> QuantisedNetwork:
    """A fitted estimator, search or `Network` in the integers of a built-in target or a YAML file's.

    `calibration` = (X, y) should be the training trials: they choose the scale, and the readout is fitted
    again on their fixed-point spikes. `weight_bits` defaults to the target's, and `prune` is the share of
    weights, the smallest, to set to zero. An integer network that needs neither is left exactly as it is.
    `decide_on_chip` folds a linear readout into an integer output layer, and needs calibration.

    A network that loses more than `max_loss` of its balanced accuracy is refused. None is 0.05. The loss is measured on
    `test` = (X, y), which is never fitted to, or else on the calibration trials, or else estimated on generated input.
    """
    chip, trained = load_target(target), network_of(model)
    if weight_bits is None:
        weight_bits = min(chip.weight_bits, model.weight_bits if isinstance(model, QuantisedNetwork) else 8)
    _check_options(trained, chip, calibration, weight_bits, prune, decide_on_chip)
    if max_loss is not None and not (isinstance(max_loss, Real) and 0 <= max_loss <= 1):
        raise InputError(f"max_loss must be a share from 0 to 1, such as 0.1 for ten points, not {max_loss!r}.")
    is_rounded = _needs_rounding(trained, chip, weight_bits, prune)
    # A quantised network that stays as it is keeps its output layer.
    output_layer = getattr(model, "output_layer", None)
    if output_layer is not None and not decide_on_chip and (is_rounded or chip != model.target):
        raise InputError("This network decides on the chip, for another target or width. Quantise the trained model.")
    judge = Judge(trained, Labelled.of(trained, calibration, "calibration"), Labelled.of(trained, test, "test"))

    network = trained
    report: dict[str, Any] = {"weights": len(trained.synapses), "weight_bits": int(weight_bits), "rounded": is_rounded}
    if is_rounded:
        network, changes = best_rounding(trained, chip, weight_bits, prune, judge.scaling_lines())
        report |= changes
    report |= headroom(network, chip)
    if judge.calibration is not None:
        report |= firing_rates(judge.calibration.activity(trained), judge.calibration.activity(network))
        if report["firing_rate_before"] and not report["firing_rate_after"]:
            raise InputError(f"With {weight_bits} weight bits on {chip.name}, no neuron fires. Use more bits.")
    if is_rounded:
        report["readout_refitted"] = judge.calibration is not None and not isinstance(network.readout, RateReadout)
        network = _with_mended_readout(network, judge)
        limit = loss.DEFAULT_MAX_LOSS if max_loss is None else max_loss
        found = judge.loss_of_rounding(network, limit, is_limit_stated=max_loss is not None)
        found.require_within(limit, f"Quantising for {chip.name} with {weight_bits} weight bits", judge.remedy())
        report |= found.report()
    if decide_on_chip and judge.calibration is not None:
        class_indices = judge.calibration.class_indices(trained.readout)
        output_layer = fold_readout(network, judge.calibration.trials, class_indices, chip, weight_bits)
        found = judge.loss_of_output_layer(network, output_layer)
        limit = loss.DEFAULT_MAX_OUTPUT_LAYER_LOSS if max_loss is None else max_loss
        if max_loss is not None or found.settles(limit):
            found.require_within(limit, "Deciding on the chip", "Decide on the host, or use more bits.")
        report |= found.report()
    return QuantisedNetwork(network, chip, report, output_layer)


def _with_mended_readout(network: Network, judge: Judge) -> Network:
    """The readout fitted again on the calibration trials' new spikes or, without any, recentred on generated input."""
    readout = network.readout
    if isinstance(readout, RateReadout):
        return network
    if judge.calibration is None:
        return replace(network, readout=recentred(readout, judge.on_probes(judge.trained), judge.on_probes(network)))
    class_indices = judge.calibration.class_indices(readout)
    return replace(network, readout=refit(readout, judge.calibration.activity(network), class_indices))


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
    trials, truth = Simulator.of(network).accept(test[0], for_decisions=True), np.asarray(test[1]).ravel()
    if len(truth) != len(trials):
        raise InputError(f"There are {len(trials)} test trials, but {len(truth)} labels.")
    for weight_bits in range(chip.weight_bits, 1, -1):
        narrow = quantise(network, chip, calibration, weight_bits=weight_bits, prune=prune, max_loss=1)
        changes = {name: narrow.report.get(name, 0) for name in ("weights_clipped", "weights_rounded_to_zero")}
        predicted = Simulator.of(narrow.network_).outputs(trials)
        figures = {"accuracy": accuracy(truth, predicted), "balanced_accuracy": balanced_accuracy(truth, predicted)}
        rows.append({"weight_bits": weight_bits, **figures, **changes})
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
    if decide_on_chip and not isinstance(network.readout, LinearReadout):
        raise InputError("Deciding on the chip needs a linear readout, which only SpikingClassifier has.")
    if decide_on_chip and calibration is None:
        raise InputError("Deciding on the chip needs calibration trials to fit its output layer: the training trials.")


def _needs_rounding(network: Network, target: Target, weight_bits: int, prune: float) -> bool:
    if not network.is_fixed_point or prune or (network.synapses.weight % weight_grid(weight_bits)).any():
        return True
    # On Loihi a network's integers stay, and placement judges them.
    return isinstance(network.neurons, FixedLif) and target.is_narrower_than_loihi and overflows(network, target)
