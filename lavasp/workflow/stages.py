"""Stages that more than one command runs."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.deploy import quantise
from lavasp.deploy.proof import compare_with_lava
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import read_out
from lavasp.errors import LavaMissingError
from lavasp.files import refuse_to_overwrite, write_json
from lavasp.network.description import Network
from lavasp.network.trials import Trials
from lavasp.workflow.evaluation import evaluate

CHIP_FILE, DEPLOY_FILE = "chip.lavasp", "deploy.json"


def check_in_lava(network: Network, data: Dataset | None, summary: dict[str, Any], needs_lava: bool = False) -> None:
    """Add Lava's results to `summary`, then raise if a fixed-point spike differs. No data means random spikes."""
    simulator = Simulator.of(network)
    lines = _random_lines(network) if data is None else simulator.encode(simulator.accept(data.trials))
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
    if data is not None and data.y is not None:
        figures = evaluate(data.y, read_out(network.readout, activity))
        summary.setdefault("accuracy", {})["lava"] = figures["accuracy"]
    if network.is_fixed_point:
        proof.require_match()


def _random_lines(network: Network, n_trials: int = 16, n_steps: int = 128) -> Trials:
    rng, encoder = np.random.default_rng(0), network.encoder
    rates = rng.uniform(0, 0.6, (n_trials, encoder.n_lines, 1))
    counts = rng.binomial(encoder.most_spikes_per_step, rates, (n_trials, encoder.n_lines, n_steps))
    return Trials.stack(counts.astype(np.uint8))


def deploy(model: Any, target: str, data: Dataset | None, out: Path, overwrite: bool) -> dict[str, Any]:
    """Quantise a model and prove it. The data is only run, never fitted to."""
    refuse_to_overwrite(out, [DEPLOY_FILE, CHIP_FILE], overwrite)
    chip = quantise(model, target)
    summary: dict[str, Any] = {"target": target, "neurons": chip.n_neurons, "quantisation": chip.report}
    if data is not None and data.y is not None:
        stages = {"float": model, "fixed": chip}
        summary["accuracy"] = {
            name: evaluate(data.y, one.predict(data.trials))["accuracy"] for name, one in stages.items()
        }
    check_in_lava(chip.network_, data, summary)
    chip.save(out / CHIP_FILE)
    write_json(out / DEPLOY_FILE, summary)
    return summary
