"""Stages that more than one command runs."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.deploy import FORMATS, DoesNotFitError, QuantisedNetwork, accuracy_against_bits, exports, quantise
from lavasp.deploy.exports import Formats
from lavasp.deploy.proof import compare_with_lava, random_lines
from lavasp.deploy.quantisation import firing_rates, network_of
from lavasp.deploy.targets import TargetLike
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import read_out
from lavasp.errors import InputError, LavaMissingError, ProofError
from lavasp.files import refuse_to_overwrite, write_json
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.readouts import ClassReadout
from lavasp.network.rows import as_rows
from lavasp.network.trials import Trials
from lavasp.workflow.evaluation import evaluate

CHIP_FILE, DEPLOY_FILE = "chip.lavasp", "deploy.json"


@dataclasses.dataclass(frozen=True)
class DeployOptions:
    """See `quantise`. Only `calibration` is ever fitted to."""

    formats: Formats = None
    calibration: Dataset | None = None
    weight_bits: int | None = None
    prune: float = 0.0
    decide_on_chip: bool = False
    max_cores: int | None = None
    bits_table: bool = False


def check_in_lava(network: Network, data: Dataset | None, summary: dict[str, Any], needs_lava: bool = False) -> None:
    """Add Lava's results to `summary`, then raise if a fixed-point spike differs. No data means random spikes."""
    simulator = Simulator.of(network)
    lines = random_lines(network) if data is None else simulator.encode(_accepted(network, data))
    try:
        proof, activity = compare_with_lava(simulator, lines)
    except LavaMissingError as error:
        if needs_lava:
            raise
        summary["not_run"] = {"lava": str(error)}
        return
    summary["lava"] = {
        "arithmetic": "fixed point" if network.is_fixed_point else "floating point",
        "input": "random spikes" if data is None else "recordings",
        **dataclasses.asdict(proof),
    }
    if (labels := _labels(network, data)) is not None:
        summary.setdefault("accuracy", {})["lava"] = evaluate(labels, read_out(network.readout, activity))["accuracy"]
    if network.is_fixed_point:
        proof.require_match()


def place_and_export(
    chip: QuantisedNetwork,
    data: Dataset | None,
    out: Path,
    summary: dict[str, Any],
    formats: Formats = None,
    overwrite: bool = True,
) -> None:
    """Add "placement", "cost" and "exports" to `summary`, and write a folder in `out` for each format.

    A network that does not fit is no error here: the summary says why, and nothing is exported.
    """
    trials = None if data is None else _accepted(chip.network_, data)
    written = []
    try:
        summary["placement"] = chip.placement().summary()
    except DoesNotFitError as error:
        summary["placement"] = error.summary()
    if trials is not None:
        summary["cost"] = chip.cost(trials)
    if summary["placement"]["fits"]:
        summary["exports"] = chip.export(out, formats, trials, overwrite)
        written = summary["exports"]["written"]
    if overwrite:  # an earlier network's export must not pass for this one's
        exports.remove(out, [name for name in FORMATS if name not in written])


def deploy(
    model: Any,
    target: TargetLike,
    data: Dataset | None,
    out: Path,
    overwrite: bool,
    options: DeployOptions | None = None,
) -> dict[str, Any]:
    """Quantise, place, prove and export a model. `data` is only run. Nothing is written unless all of it works."""
    options, trained = options or DeployOptions(), network_of(model)
    refuse_to_overwrite(out, [DEPLOY_FILE, CHIP_FILE], overwrite)
    trials, labels = None if data is None else _accepted(trained, data), _labels(trained, data)
    if options.bits_table and labels is None:
        raise InputError("Accuracy against bits needs a classifier, and labelled trials in --data.")
    calibration = None
    if options.calibration is not None:
        calibration = _accepted(trained, options.calibration), options.calibration.y
    chip = quantise(
        model,
        target,
        calibration,
        weight_bits=options.weight_bits,
        prune=options.prune,
        decide_on_chip=options.decide_on_chip,
    )
    exports.check_room(out, exports.plan(chip.placement(options.max_cores), options.formats)[0], overwrite)

    summary: dict[str, Any] = {"target": chip.target.name, "neurons": chip.n_neurons, "quantisation": chip.report}
    if trials is not None:
        before, after = (Simulator.of(one).activity(trials) for one in (trained, chip.network_))
        summary["quantisation"] = chip.report | firing_rates(before, after)
        if labels is not None:
            predicted = {"float": read_out(trained.readout, before), "fixed": read_out(chip.network_.readout, after)}
            if isinstance(model, QuantisedNetwork):
                del predicted["float"]
            if chip.output_layer is not None:
                predicted["decided_on_chip"] = chip.predict(trials)
            summary["accuracy"] = {name: evaluate(labels, one)["accuracy"] for name, one in predicted.items()}
            if calibration is not None and (n_seen := _count_shared(trials, calibration[0])):
                summary["accuracy_note"] = (
                    f"{n_seen} of the {len(trials)} trials were used for calibration, so accuracy is overstated."
                )
        if options.bits_table:
            rows = accuracy_against_bits(model, (trials, labels), calibration, chip.target, options.prune)
            summary["accuracy_against_bits"] = {f"{row.pop('weight_bits')} bits": row for row in rows}

    check_in_lava(chip.network_, data, summary)
    if chip.output_layer is not None and "lava" in summary and (known := trials or (calibration and calibration[0])):
        _check_output_layer(chip, known, summary)
    place_and_export(chip, data, out, summary, options.formats, overwrite)
    chip.save(out / CHIP_FILE)
    write_json(out / DEPLOY_FILE, summary)
    return summary


def _check_output_layer(chip: QuantisedNetwork, trials: Trials, summary: dict[str, Any]) -> None:
    differing = chip.voltages(trials) != chip.voltages(trials, "lava")
    summary["lava"] |= {"output_voltages_compared": differing.size, "output_voltages_differing": int(differing.sum())}
    if differing.any():
        raise ProofError(f"{differing.sum():,} of {differing.size:,} output voltages in Lava differ from lavasp's.")


def _accepted(network: Network, data: Dataset) -> Trials:
    is_table = isinstance(network.encoder, GradedEncoder)
    return Simulator.of(network).accept(as_rows(data.X, data.channels) if is_table else data.trials)


def _labels(network: Network, data: Dataset | None) -> Array | None:
    """None also where the network gives components, which have no accuracy."""
    return data.y if data is not None and isinstance(network.readout, ClassReadout) else None


def _count_shared(trials: Trials, others: Trials) -> int:
    seen = {hash(trial.astype(np.float32).tobytes()) for trial in others}
    return sum(hash(trial.astype(np.float32).tobytes()) in seen for trial in trials)
