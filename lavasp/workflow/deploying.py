"""The jobs of the commands deploy and simulate."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from lavasp import drafts, records
from lavasp.data.dataset import Dataset
from lavasp.deploy import FORMATS, QuantisedNetwork, accuracy_against_bits, exports, quantise
from lavasp.deploy.exports import Formats
from lavasp.deploy.quantisation import firing_rates, network_of
from lavasp.deploy.rounding import in_floating_point
from lavasp.deploy.targets import TargetLike
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import read_out
from lavasp.errors import InputError, ProofError
from lavasp.files import refuse_to_overwrite
from lavasp.loading import load
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.model_file import read_model
from lavasp.network.trials import Trials
from lavasp.records import CHIP_FILE, DEPLOY_FILE, MODEL_FILE, SUMMARY_FILE
from lavasp.workflow.applying import load_side
from lavasp.workflow.evaluation import add_accuracies
from lavasp.workflow.stages import check_in_lava, place_and_export, scored_labels


@dataclasses.dataclass(frozen=True)
class DeployOptions:
    """See `quantise`. Only `calibration` is ever fitted to."""

    formats: Formats = None
    calibration: Dataset | None = None
    weight_bits: int | None = None
    prune: float = 0.0
    decide_on_chip: bool = False
    max_loss: float | None = None
    max_cores: int | None = None
    bits_table: bool = False


def read_deployable(model_path: Path) -> Network | QuantisedNetwork:
    """Not the estimator, since importing scikit-learn takes as long as deploying."""
    saved = read_model(model_path)
    deployable: Network | QuantisedNetwork = load(model_path) if saved.saved_by == "QuantisedNetwork" else saved.network
    return deployable


def simulate(model_path: Path, data_path: str, in_fixed_point: bool) -> dict[str, Any]:
    network = read_model(model_path).network
    network = quantise(network, max_loss=1).network_ if in_fixed_point else in_floating_point(network)
    summary: dict[str, Any] = {}
    check_in_lava([(network, load_side(data_path, network, "test"))], summary, needs_lava=True)
    return summary


def deploy(
    model: Any,
    target: TargetLike,
    data: Dataset | None,
    out: Path,
    overwrite: bool,
    options: DeployOptions,
) -> dict[str, Any]:
    """Quantise, place, prove and export a model. `data` is only run. Nothing is written unless all of it works."""
    with drafts.claimed(out):
        record_names = [DEPLOY_FILE, *exports.record_names(FORMATS)]
        _check_room(out, network_of(model), overwrite)
        chip, summary = _quantise_and_prove(model, target, data, out, overwrite, options)
        with drafts.drafting(out) as draft:
            place_and_export(chip, data, draft, summary, options.formats)
            chip.save(draft / CHIP_FILE)
            records.write_record(draft / DEPLOY_FILE, summary, [CHIP_FILE])
            # An earlier network's export must not pass for this one's.
            records.replace_result(out, records.own_files(out, record_names) if overwrite else [])
    return summary


def _check_room(out: Path, trained: Network, overwrite: bool) -> None:
    if (out / SUMMARY_FILE).exists() and (out / CHIP_FILE).exists() and not (out / DEPLOY_FILE).exists():
        raise InputError(f"{out} holds a run, whose summary and report describe its own chip. Choose another --out.")
    if MODEL_FILE in records.own_files(out, [SUMMARY_FILE]):
        theirs = read_model(out / MODEL_FILE).network.synapses
        if not (
            np.array_equal(theirs.line, trained.synapses.line)
            and np.array_equal(theirs.weight, trained.synapses.weight)
        ):
            raise InputError(f"{out} holds the run of another model. Choose another --out.")
    records.check_room(out, [DEPLOY_FILE, CHIP_FILE], records.own_files(out, [DEPLOY_FILE]))
    refuse_to_overwrite(out, [DEPLOY_FILE, CHIP_FILE], overwrite)


def _quantise_and_prove(
    model: Any, target: TargetLike, data: Dataset | None, out: Path, overwrite: bool, options: DeployOptions
) -> tuple[QuantisedNetwork, dict[str, Any]]:
    trained = network_of(model)
    accept = Simulator.of(trained).accept
    trials, labels = None if data is None else accept(data.trials), scored_labels(trained, data)
    if options.bits_table and labels is None:
        raise InputError("Accuracy against bits needs a classifier, and labelled trials in --data.")
    calibration = None
    if options.calibration is not None:
        calibration = accept(options.calibration.trials), options.calibration.y
    chip = quantise(
        model,
        target,
        calibration,
        weight_bits=options.weight_bits,
        prune=options.prune,
        decide_on_chip=options.decide_on_chip,
        test=None if trials is None else (trials, labels),
        max_loss=options.max_loss,
    )
    exports.check_room(out, exports.plan(chip.placement(options.max_cores), options.formats)[0], overwrite)

    summary: dict[str, Any] = {"target": chip.target.name, "neurons": chip.n_neurons, "quantisation": chip.report}
    if trials is not None:
        _compare_with_trained(model, chip, trials, labels, summary)
        if labels is not None and calibration is not None and (n_seen := _count_shared(trials, calibration[0])):
            summary["accuracy_note"] = (
                f"{n_seen} of the {len(trials)} trials were used for calibration, so accuracy is overstated."
            )
        if options.bits_table:
            rows = accuracy_against_bits(model, (trials, labels), calibration, chip.target, options.prune)
            summary["accuracy_against_bits"] = {f"{row.pop('weight_bits')} bits": row for row in rows}

    check_in_lava([(chip.network_, data)], summary)
    if chip.output_layer is not None and "lava" in summary and (known := trials or (calibration and calibration[0])):
        _check_output_layer(chip, known, summary)
    return chip, summary


def _compare_with_trained(
    model: Any, chip: QuantisedNetwork, trials: Trials, labels: Array | None, summary: dict[str, Any]
) -> None:
    trained = network_of(model)
    before, after = (Simulator.of(one).activity(trials) for one in (trained, chip.network_))
    summary["quantisation"] = chip.report | firing_rates(before, after)
    if labels is None:
        return
    if not isinstance(model, QuantisedNetwork):
        add_accuracies(summary, "float", labels, [read_out(trained.readout, before)])
    add_accuracies(summary, "fixed", labels, [read_out(chip.network_.readout, after)])
    if chip.output_layer is not None:
        add_accuracies(summary, "decided_on_chip", labels, [chip.predict(trials)])


def _check_output_layer(chip: QuantisedNetwork, trials: Trials, summary: dict[str, Any]) -> None:
    differing = chip.voltages(trials) != chip.voltages(trials, "lava")
    summary["lava"] |= {"output_voltages_compared": differing.size, "output_voltages_differing": int(differing.sum())}
    if differing.any():
        raise ProofError(f"{differing.sum():,} of {differing.size:,} output voltages in Lava differ from lavasp's.")


def _count_shared(trials: Trials, others: Trials) -> int:
    return int(np.isin(trials.fingerprints(), others.fingerprints()).sum())
