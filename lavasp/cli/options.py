"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
model_argument = click.argument("model", type=FILE)


def _data_options(_: click.Context, __: click.Parameter, settings: tuple[str, ...]) -> dict[str, Any]:
    from lavasp.yaml_text import parse_settings

    return {key.removeprefix("data."): value for key, value in parse_settings(settings).items()}


data_settings_option = click.option(
    "--set", "options", multiple=True, metavar="KEY=VALUE", callback=_data_options, help="Set a data option."
)
