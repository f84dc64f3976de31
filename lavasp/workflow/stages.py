"""The stages that `run` and `deploy` share. Each adds its results to a summary."""

import dataclasses
from pathlib import Path
from typing import Any

from lavasp.data.dataset import Dataset
from lavasp.deploy import FORMATS, DoesNotFitError, QuantisedNetwork, exports
from lavasp.deploy.exports import Formats
from lavasp.deploy.proof import compare_with_lava, random_lines
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import read_out
from lavasp.errors import LavaMissingError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.readouts import ClassReadout
from lavasp.workflow.evaluation import evaluate

CHIP_FILE, SUMMARY_FILE, REPORT_FILE = "chip.lavasp", "summary.json", "report.html"


def check_in_lava(network: Network, data: Dataset | None, summary: dict[str, Any], needs_lava: bool = False) -> None:
    """Add Lava's results to `summary`, then raise if a fixed-point spike differs. No data means random spikes."""
    simulator = Simulator.of(network)
    lines = random_lines(network) if data is None else simulator.encode(simulator.accept(data.trials))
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
    if (labels := scored_labels(network, data)) is not None:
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
    trials = None if data is None else data.trials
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


def scored_labels(network: Network, data: Dataset | None) -> Array | None:
    """None also where the network gives components, which have no accuracy."""
    return data.y if data is not None and isinstance(network.readout, ClassReadout) else None
