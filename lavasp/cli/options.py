"""Arguments and options that several commands take."""

from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an earlier result.")
model_argument = click.argument("model", type=FILE)
