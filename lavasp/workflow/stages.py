"""The stages that `run` and `deploy` share. Each adds its results to a summary."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.deploy import DoesNotFitError, QuantisedNetwork, exports
from lavasp.deploy.exports import Formats
from lavasp.deploy.proof import Proof, compare_with_lava, random_lines
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import read_out
from lavasp.errors import LavaMissingError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.readouts import ClassReadout
from lavasp.workflow.evaluation import add_accuracies


def check_in_lava(
    turns: Sequence[tuple[Network, Dataset | None]], summary: dict[str, Any], needs_lava: bool = False
) -> None:
    """Add Lava's results for networks on their data to `summary`, then raise if a fixed-point spike differs.

    No data means random spikes.
    """
    proofs, truths, predicted = [], [], []
    for network, data in turns:
        simulator = Simulator.of(network)
        lines = random_lines(network) if data is None else simulator.encode(simulator.accept(data.trials))
        try:
            proof, activity = compare_with_lava(simulator, lines)
        except LavaMissingError as error:
            if needs_lava:
                raise
            summary["not_run"] = {"lava": str(error)}
            return
        proofs.append(proof)
        if (labels := scored_labels(network, data)) is not None:
            truths.append(labels)
            predicted.append(read_out(network.readout, activity))
    proof = functools.reduce(Proof.followed_by, proofs)
    summary["lava"] = {
        "arithmetic": "fixed point" if network.is_fixed_point else "floating point",
        "input": "random spikes" if data is None else "recordings",
        **dataclasses.asdict(proof),
    }
    if truths:
        add_accuracies(summary, "lava", np.concatenate(truths), predicted)
    if network.is_fixed_point:
        proof.require_match()


def place_and_export(
    chip: QuantisedNetwork, data: Dataset | None, draft: Path, summary: dict[str, Any], formats: Formats = None
) -> None:
    """Add "placement", "cost" and "exports" to `summary`, and write a folder in `draft` for each format.

    A network that does not fit is no error here: the summary says why, and nothing is exported.
    """
    trials = None if data is None else Simulator.of(chip.network_).accept(data.trials)
    placed = None
    try:
        placed = chip.placement()
        summary["placement"] = placed.summary()
    except DoesNotFitError as error:
        summary["placement"] = error.summary()
    if trials is not None:
        summary["cost"] = chip.cost(trials)
    if placed is not None:
        summary["exports"] = exports.write(placed, draft, formats, trials)


def scored_labels(network: Network, data: Dataset | None) -> Array | None:
    """None also where the network gives components, which have no accuracy."""
    return data.y if data is not None and isinstance(network.readout, ClassReadout) else None
