"""The commands init and inspect."""

import shlex
from pathlib import Path
from typing import Any

import click

from lavasp.cli import printing
from lavasp.cli.options import data_settings_option, json_option, overwrite_option


@click.command()
@click.argument("data", default="demo")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default="lavasp.yaml", show_default=True)
@data_settings_option
@overwrite_option
def init(data: str, out: Path, options: dict[str, Any], overwrite: bool) -> None:
    """Write a config that fits the data."""
    from lavasp.data.loading import load_dataset
    from lavasp.files import write_bytes
    from lavasp.workflow.template import check_room_for_config, config_text

    check_room_for_config(out, overwrite)
    write_bytes(out, config_text(load_dataset(data, **options), data, out).encode())
    printing.say(f"Wrote {out}. Next: lavasp run {shlex.quote(str(out))}")


@click.command()
@click.argument("path")
@data_settings_option
@json_option
def inspect(path: str, options: dict[str, Any], as_json: bool) -> None:
    """Show what lavasp understands of recordings or a model file."""
    from lavasp.data.loading import load_dataset
    from lavasp.network.model_file import read_model

    is_model = path.lower().endswith(".lavasp")
    printing.show((read_model(path) if is_model else load_dataset(path, **options)).facts(), as_json)
