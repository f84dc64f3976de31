"""The commands simulate and deploy."""

from pathlib import Path
from typing import Any

import click

from lavasp.cli import printing
from lavasp.cli.options import FOLDER, json_option, model_argument, overwrite_option

_MOST_PRINTED_CORES = 8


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
@click.option("--target", default="loihi2", show_default=True, help="loihi1, loihi2 or a YAML file of limits.")
@click.option("--out", type=FOLDER, required=True)
@click.option("--data", help="Recordings to prove and cost it on, which are never fitted to. Default: random spikes.")
@click.option("--format", "formats", help="Any of lava,loihi1,nir,netx,sanafe. Default: all that can express it.")
@click.option("--calibrate", metavar="DATA", help="The training trials, to choose the scale and refit the readout.")
@click.option("--weight-bits", type=int, help="2 to 8. Default: the target's.")
@click.option("--prune", type=float, default=0.0, help="The share of weights, the smallest, to remove.")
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
    from lavasp.data.loading import load_dataset
    from lavasp.loading import load
    from lavasp.workflow import stages

    dataset, calibration = (None if path is None else load_dataset(path) for path in (data, calibrate))
    summary = stages.deploy(
        load(model), target, dataset, out, overwrite, stages.DeployOptions(calibration=calibration, **options)
    )
    if not as_json:
        summary["placement"] = _core_by_core(summary["placement"])
        skipped = summary["exports"].pop("skipped")
        summary["exports"] |= {f"skipped {name}": reason for name, reason in skipped.items()}
    printing.show(summary, as_json)


def _core_by_core(placement: dict[str, Any]) -> dict[str, Any]:
    lines = {
        f"chip {core['chip']} core {core['core']}": f"{core['neurons']:,} neurons, {core['synapses']:,} synapses"
        for core in placement["cores"][:_MOST_PRINTED_CORES]
    }
    n_more = placement["n_cores"] - len(lines)
    return {"n_cores": placement["n_cores"], **lines, "cores_not_shown": n_more or None}
