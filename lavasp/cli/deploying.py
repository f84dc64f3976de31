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
    from lavasp.workflow.deploying import simulate

    printing.show(simulate(model, data, in_fixed_point=precision == "fixed"), as_json)


@click.command()
@model_argument
@click.option("--target", default="loihi2", show_default=True, help="loihi1, loihi2 or a YAML file of limits.")
@click.option("--out", type=FOLDER, required=True)
@click.option("--data", help="Recordings to prove and cost it on, which are never fitted to. Default: random spikes.")
@click.option("--format", "formats", help="Any of lava,loihi1,nir,netx,sanafe. Default: all that can express it.")
@click.option("--calibrate", metavar="DATA", help="The training trials, to choose the scale and refit the readout.")
@click.option("--weight-bits", type=int, help="2 to 8. Default: the target's.")
@click.option("--prune", type=float, default=0.0, help="The share of weights, the smallest, to remove.")
@click.option("--max-loss", type=float, help="The balanced accuracy that quantising may cost. Default: 0.05.")
@click.option("--bits-table", is_flag=True, help="Report the accuracy on --data at each weight width.")
@click.option("--max-cores", type=int, help="Refuse a network that needs more cores.")
@click.option("--decide-on-chip", is_flag=True, help="Fold the readout into an integer layer. Needs --calibrate.")
@overwrite_option
@json_option
def deploy(
    model: Path,
    target: str,
    out: Path,
    data: str | None,
    calibrate: str | None,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Quantise a model for a chip, place it on cores, prove it in Lava and export it."""
    from lavasp.deploy.quantisation import network_of
    from lavasp.workflow.applying import load_side
    from lavasp.workflow.deploying import DeployOptions, deploy, read_deployable

    loaded = read_deployable(model)
    network = network_of(loaded)
    dataset = None if data is None else load_side(data, network, "test")
    calibration = None if calibrate is None else load_side(calibrate, network, "training")
    summary = deploy(loaded, target, dataset, out, overwrite, DeployOptions(calibration=calibration, **options))
    printing.show(summary, as_json)
