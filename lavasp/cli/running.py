"""The commands run and optimise."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lavasp.cli import printing
from lavasp.cli.options import FILE, FOLDER, json_option, overwrite_option


def _run_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed([
        click.argument("config", type=FILE, required=False),
        click.option("--data", help="Recordings, in place of the config's."),
        click.option("--out", type=FOLDER, help="Where results go. Default: a new folder in runs/."),
        click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change a config key."),
        click.option("--seed", type=int, help="In place of the config's seed."),
        click.option("--workers", type=click.IntRange(1), help="Threads. Default: every core."),
        overwrite_option,
        json_option,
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


@click.command()
@_run_options
def run(**options: Any) -> None:
    """Optimise, test, quantise, prove and report. Alone, an offline demo."""
    _run(deploy=True, **options)


@click.command()
@_run_options
def optimise(**options: Any) -> None:
    """Search for a network and test it on unseen trials."""
    _run(deploy=False, **options)


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--data", help="Where the run's recordings are now, if they have moved.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: report.html in the folder.")
@overwrite_option
def report(folder: Path, data: str | None, out: Path | None, overwrite: bool) -> None:
    """Write a run's results as one HTML page."""
    from lavasp.workflow.reporting import report_on

    click.echo(report_on(folder if folder.is_dir() else folder.parent, data, out, overwrite))
