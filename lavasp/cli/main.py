"""The `lavasp` command."""

import sys
from pathlib import Path
from typing import Any

import click

from lavasp import __version__
from lavasp.cli import printing
from lavasp.cli.applying import evaluate, predict, stream
from lavasp.cli.deploying import deploy, simulate
from lavasp.cli.options import data_settings_option, json_option, overwrite_option
from lavasp.cli.running import optimise, report, run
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


for _command in (run, optimise, report, evaluate, predict, stream, simulate, deploy):
    main.add_command(_command)


@main.command()
@click.argument("data", default="demo")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default="lavasp.yaml", show_default=True)
@data_settings_option
@overwrite_option
def init(data: str, out: Path, options: dict[str, Any], overwrite: bool) -> None:
    """Write a config that fits the data."""
    from lavasp.data.loading import load_dataset
    from lavasp.files import atomic_write, refuse_to_overwrite
    from lavasp.workflow.template import config_text

    refuse_to_overwrite(out.parent, [out.name], overwrite)
    text = config_text(load_dataset(data, **options), data, out)
    with atomic_write(out) as stream:
        stream.write(text.encode())
    printing.say(f"Wrote {out}. Next: lavasp run {out}")


@main.command()
@click.argument("path")
@data_settings_option
@json_option
def inspect(path: str, options: dict[str, Any], as_json: bool) -> None:
    """Show what lavasp understands of recordings or a model file."""
    from lavasp.data.loading import load_dataset
    from lavasp.network.model_file import read_model

    is_model = path.lower().endswith(".lavasp")
    printing.show((read_model(path) if is_model else load_dataset(path, **options)).facts(), as_json)
