"""The `lavasp` command."""

import sys
import warnings
from typing import Any

import click

from lavasp import __version__
from lavasp.cli import printing
from lavasp.cli.applying import evaluate, predict, stream
from lavasp.cli.deploying import deploy, simulate
from lavasp.cli.inspecting import init, inspect
from lavasp.cli.running import optimise, report, run, study
from lavasp.errors import InputError, LavaError, ProofError


class _Commands(click.Group):
    """Bad input exits with 2, a failed proof or Lava run with 1, and Ctrl-C with 130."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = printing.warning_printer()
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except KeyboardInterrupt:
            message, code = "Interrupted.", 130
        except (LavaError, ProofError) as error:
            message, code = f"Error: {error}", 1
        except InputError as error:
            message, code = f"Error: {error}", 2
        except OSError as error:
            message, code = f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}", 2
        except MemoryError:
            message, code = "Error: this needs more memory than there is. Use fewer trials, channels or neurons.", 2
        click.echo(message, err=True)
        sys.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """From labelled recordings to a small spiking network, proven spike for spike in Lava."""


for _command in (init, inspect, run, optimise, study, report, evaluate, predict, stream, simulate, deploy):
    main.add_command(_command)
