"""The commands run, optimise, study and report."""

from collections.abc import Callable
from functools import partial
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
        click.option("--scheduler", metavar="ADDRESS", help="Search on this Dask scheduler's workers."),
        click.option("--resume", is_flag=True, help="Go on with the search that is in --out."),
        overwrite_option,
        json_option,
    ]):  # fmt: skip
        command = option(command)
    return command


def _carry_out(
    job: Callable[..., dict[str, Any]],
    config: Path | None,
    data: str | None,
    out: Path | None,
    settings: tuple[str, ...],
    seed: int | None,
    workers: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    from lavasp.workflow.config import load_config
    from lavasp.workflow.folder import RunOptions, unused_folder

    if options["resume"] and out is None:
        raise click.UsageError("--resume needs --out, the folder of the run to resume.")
    loaded = load_config(config, settings if seed is None else (*settings, f"seed={seed}"), data)
    out = out or unused_folder((config or Path(loaded.data.path)).stem or "run")
    printing.show(job(loaded, out, RunOptions(n_jobs=workers, **options), printing.say), as_json)
    printing.say(f"Results are in {out}.")


@click.command()
@_run_options
def run(**options: Any) -> None:
    """Optimise, test, quantise, prove and report. Alone, an offline demo."""
    from lavasp.workflow.run import run

    _carry_out(run, **options)


@click.command()
@_run_options
def optimise(**options: Any) -> None:
    """Search for a network and test it on unseen trials."""
    from lavasp.workflow.run import run

    _carry_out(partial(run, deploy=False), **options)


@click.command()
@_run_options
def study(**options: Any) -> None:
    """Compare the searched STDP network with a smaller and a larger one."""
    from lavasp.workflow.study import study

    _carry_out(study, **options)


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--data", help="Where the run's recordings are now, if they have moved.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: report.html in the folder.")
@overwrite_option
def report(folder: Path, data: str | None, out: Path | None, overwrite: bool) -> None:
    """Write a run's results as one HTML page."""
    from lavasp.workflow.reporting import report_on

    click.echo(report_on(folder if folder.is_dir() else folder.parent, data, out, overwrite))
