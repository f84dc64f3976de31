"""The `lavasp` command."""

import sys
from pathlib import Path
from typing import Any

import click

from lavasp import __version__
from lavasp.cli import printing
from lavasp.cli.deploying import deploy, simulate
from lavasp.cli.options import json_option, model_argument, overwrite_option
from lavasp.cli.running import optimise, run
from lavasp.errors import InputError, LavaError, ProofError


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


for _command in (run, optimise, simulate, deploy):
    main.add_command(_command)


def _predict(model: Path, data: str) -> tuple[Any, Any]:
    # Straight from the network: importing scikit-learn takes longer than most predictions.
    from lavasp.data.loading import load_dataset
    from lavasp.engine.inference import Simulator
    from lavasp.network.model_file import read_model

    network, dataset = read_model(model).network, load_dataset(data)
    return dataset, Simulator(network).predict(dataset.trials)


@main.command()
@model_argument
@click.argument("data")
@json_option
def evaluate(model: Path, data: str, as_json: bool) -> None:
    """Score a model on labelled recordings."""
    from lavasp.workflow.evaluation import evaluate

    dataset, predicted = _predict(model, data)
    printing.show(evaluate(dataset.labels, predicted), as_json)


@main.command()
@model_argument
@click.argument("data")
def predict(model: Path, data: str) -> None:
    """Print each trial's label as CSV."""
    printing.write_predictions(_predict(model, data)[1])


@main.command()
@click.argument("data", default="demo")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default="lavasp.yaml", show_default=True)
@overwrite_option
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
@json_option
def inspect(path: str, as_json: bool) -> None:
    """Show what lavasp understands of recordings or a model file."""
    from lavasp.data.loading import load_dataset
    from lavasp.network.model_file import read_model

    is_model = path.lower().endswith(".lavasp")
    printing.show((read_model(path) if is_model else load_dataset(path)).facts(), as_json)
