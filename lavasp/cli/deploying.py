"""The commands simulate and deploy."""

from pathlib import Path
from typing import Any

import click

from lavasp.cli import printing
from lavasp.cli.options import FOLDER, json_option, model_argument, overwrite_option


@click.command()
@model_argument
@click.argument("data")
@click.option("--precision", type=click.Choice(["fixed", "float"]), default="fixed", show_default=True)
@json_option
def simulate(model: Path, data: str, precision: str, as_json: bool) -> None:
    """Run a model in Lava on the CPU, and compare its spikes with the engine's."""
    from lavasp.data.loading import load_dataset
    from lavasp.deploy.quantisation import in_floating_point, quantise
    from lavasp.network.model_file import read_model
    from lavasp.workflow.stages import check_in_lava

    network = read_model(model).network
    network = quantise(network).network_ if precision == "fixed" else in_floating_point(network)
    summary: dict[str, Any] = {}
    check_in_lava(network, load_dataset(data), summary, needs_lava=True)
    printing.show(summary, as_json)


@click.command()
@model_argument
@click.option("--target", default="loihi2", show_default=True, help="loihi1 or loihi2.")
@click.option("--out", type=FOLDER, required=True)
@click.option("--data", help="Recordings to prove it on. Default: random spikes.")
@overwrite_option
@json_option
def deploy(model: Path, target: str, out: Path, data: str | None, overwrite: bool, as_json: bool) -> None:
    """Quantise a model for a chip and prove it in Lava."""
    from lavasp.data.loading import load_dataset
    from lavasp.loading import load
    from lavasp.workflow import stages

    dataset = None if data is None else load_dataset(data)
    printing.show(stages.deploy(load(model), target, dataset, out, overwrite), as_json)
