"""The `lavasp` command."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lavasp import __version__
from lavasp.cli import printing
from lavasp.errors import InputError, LavaError, ProofError

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)

_json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
_overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
_model_argument = click.argument("model", type=_FILE)


class _Commands(click.Group):
    """Bad input exits with 2, a failed proof or Lava run with 1, and Ctrl-C with 130."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            message, code = "Interrupted.", 130
        except (LavaError, ProofError) as error:
            message, code = f"Error: {error}", 1
        except (InputError, OSError) as error:
            message, code = f"Error: {error}", 2
        click.echo(message, err=True)
        sys.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """From labelled recordings to a small spiking network, proven spike for spike in Lava."""


def _run_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed([
        click.argument("config", type=_FILE, required=False),
        click.option("--data", help="Recordings, in place of the config's."),
        click.option("--out", type=_FOLDER, help="Where results go. Default: a new folder in runs/."),
        click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change a config key."),
        click.option("--seed", type=int, help="In place of the config's seed."),
        click.option("--workers", type=click.IntRange(1), help="Threads. Default: every core."),
        _overwrite_option,
        _json_option,
    ]):  # fmt: skip
        command = option(command)
    return command


def _run(
    config: Path | None,
    data: str | None,
    out: Path | None,
    settings: tuple[str, ...],
    seed: int | None,
    workers: int | None,
    as_json: bool,
    **options: bool,
) -> None:
    from lavasp.workflow.config import load_config
    from lavasp.workflow.run import run, unused_folder

    loaded = load_config(config, settings if seed is None else (*settings, f"seed={seed}"), data)
    out = out or unused_folder(config, loaded)
    printing.show(run(loaded, out, n_jobs=workers, say=printing.say, **options), as_json)
    printing.say(f"Results are in {out}.")


@main.command()
@_run_options
def run(**options: Any) -> None:
    """Optimise, test, quantise and prove. Alone, an offline demo."""
    _run(deploy=True, **options)


@main.command()
@_run_options
def optimise(**options: Any) -> None:
    """Search for a network and test it on unseen trials."""
    _run(deploy=False, **options)


def _predict(model: Path, data: str) -> tuple[Any, Any]:
    # Straight from the network: importing scikit-learn takes longer than most predictions.
    from lavasp.data.loading import load_dataset
    from lavasp.engine.inference import Simulator
    from lavasp.network.model_file import read_model

    network, dataset = read_model(model).network, load_dataset(data)
    return dataset, Simulator(network).predict(dataset.trials)


@main.command()
@_model_argument
@click.argument("data")
@_json_option
def evaluate(model: Path, data: str, as_json: bool) -> None:
    """Score a model on labelled recordings."""
    from lavasp.workflow.evaluation import evaluate

    dataset, predicted = _predict(model, data)
    printing.show(evaluate(dataset.labels, predicted), as_json)


@main.command()
@_model_argument
@click.argument("data")
def predict(model: Path, data: str) -> None:
    """Print each trial's label as CSV."""
    printing.write_predictions(_predict(model, data)[1])


@main.command()
@_model_argument
@click.argument("data")
@click.option("--precision", type=click.Choice(["fixed", "float"]), default="fixed", show_default=True)
@_json_option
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


@main.command()
@_model_argument
@click.option("--target", default="loihi2", show_default=True, help="loihi1 or loihi2.")
@click.option("--out", type=_FOLDER, required=True)
@click.option("--data", help="Recordings to prove it on. Default: random spikes.")
@_overwrite_option
@_json_option
def deploy(model: Path, target: str, out: Path, data: str | None, overwrite: bool, as_json: bool) -> None:
    """Quantise a model for a chip and prove it in Lava."""
    from lavasp.data.loading import load_dataset
    from lavasp.loading import load
    from lavasp.workflow import stages

    dataset = None if data is None else load_dataset(data)
    printing.show(stages.deploy(load(model), target, dataset, out, overwrite), as_json)


@main.command()
@click.argument("data", default="demo")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default="lavasp.yaml", show_default=True)
@_overwrite_option
def init(data: str, out: Path, overwrite: bool) -> None:
    """Write a config that fits the data."""
    from lavasp.data.loading import load_dataset
    from lavasp.files import atomic_write, refuse_to_overwrite
    from lavasp.workflow.template import config_text

    refuse_to_overwrite(out.parent, [out.name], overwrite)
    text = config_text(load_dataset(data), data, out)
    with atomic_write(out) as stream:
        stream.write(text.encode())
    printing.say(f"Wrote {out}. Next: lavasp run {out}")


@main.command()
@click.argument("path")
@_json_option
def inspect(path: str, as_json: bool) -> None:
    """Show what lavasp understands of recordings or a model file."""
    from lavasp.data.loading import load_dataset
    from lavasp.network.model_file import read_model

    is_model = path.lower().endswith(".lavasp")
    printing.show((read_model(path) if is_model else load_dataset(path)).facts(), as_json)
