"""Results on standard output, progress on standard error."""

import csv
import functools
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

from lavasp.files import to_json

# In the JSON, but too long or too dull for a terminal.
_UNPRINTED = {
    "lavasp",
    "config",
    "test_indices",
    "firing_rates",
    "cells_compared",
    "compared_with",
    "versions",
    "data_path",
    "scores",
    "cores",
    "files",
}


def say(message: str) -> None:
    click.echo(message, err=True)


def warning_printer() -> Callable[..., None]:
    """A `warnings.showwarning` that says each warning once, without the place in the code."""
    say_once = functools.cache(say)
    return lambda message, *_: say_once(f"Warning: {message}")


def show(figures: dict[str, Any], as_json: bool) -> None:
    click.echo(to_json(figures) if as_json else "\n".join(_lines(figures, "")))


def _lines(figures: dict[str, Any], indent: str) -> Iterator[str]:
    for key, value in figures.items():
        if key in _UNPRINTED or value is None or (isinstance(value, list | tuple | dict) and not value):
            continue
        if key == "notes":
            yield from (f"{indent}note: {note}" for note in value)
        elif isinstance(value, dict) and (
            not indent or key == "skipped" or any(isinstance(item, dict) for item in value.values())
        ):
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent}{key}: {_text(value)}"


def _text(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return ", ".join(f"{key}={_text(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(f"[{_text(item)}]" if isinstance(item, list) else _text(item) for item in value)
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def write_rows(rows: Iterable[Iterable[object]]) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(spreadsheet_text, row) for row in rows)
    sys.stdout.flush()


def spreadsheet_text(cell: object) -> object:
    """A spreadsheet would run text that begins like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
