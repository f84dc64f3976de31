"""The commands evaluate, predict and stream."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import click

from lavasp.cli import printing
from lavasp.cli.options import json_option, model_argument

_probabilities_option = click.option("--probabilities", is_flag=True, help="Add each class's probability.")
_skip_bad_option = click.option(
    "--skip-bad", is_flag=True, help="Give no decision on trials that are flat or in another unit, and go on."
)


@click.command()
@model_argument
@click.argument("data")
@_skip_bad_option
@json_option
def evaluate(model: Path, data: str, skip_bad: bool, as_json: bool) -> None:
    """Score a model on labelled recordings."""
    from lavasp.workflow.applying import score

    printing.show(score(model, data, skip_bad), as_json)


@click.command()
@model_argument
@click.argument("data")
@click.option("--origins", is_flag=True, help="Add each trial's file, subject, id, session and number, where known.")
@_probabilities_option
@_skip_bad_option
def predict(model: Path, data: str, origins: bool, probabilities: bool, skip_bad: bool) -> None:
    """Print each trial's label, or each row's components, as CSV."""
    from lavasp.workflow.applying import predict

    dataset, columns = predict(model, data, probabilities, skip_bad)
    for note in dataset.notes:
        printing.say(note)
    if "start_s" in dataset.origins:  # cut from a recording, so a row's number does not say where it is
        columns |= {"file": dataset.origins["file"], "start_s": dataset.origins["start_s"].round(6)}
    if origins:
        shown = {"file": "file", "subject": "subject", "name": "id", "session": "session", "trial": "trial"}
        columns |= {heading: dataset.origins[key] for key, heading in shown.items() if key in dataset.origins}
    printing.write_rows([list(columns), *_rows(columns)])


@click.command()
@model_argument
@click.option("--window", type=int, help="Rows in a window. Default: as many as in a training trial.")
@click.option("--step", type=int, help="Rows from one window to the next. Default: a whole window.")
@click.option("--sfreq", type=click.FloatRange(1e-6, 1e9), help="Rows a second. Default: as in training.")
@_probabilities_option
def stream(model: Path, window: int | None, step: int | None, sfreq: float | None, probabilities: bool) -> None:
    """Read rows of samples on standard input, and print a label as each window ends."""
    from lavasp.workflow.applying import probability_columns, stream

    windows, chunks = stream(model, cast(io.BufferedIOBase, sys.stdin.buffer), window, step, sfreq, probabilities)
    printing.write_rows([["label", *(f"p_{name}" for name in windows.classes.tolist() if probabilities)]])
    n_windows = n_explained = 0
    for chunk in chunks:
        outputs = windows.push(chunk)
        columns = probability_columns(windows.classes, outputs) if probabilities else {"label": outputs}
        printing.write_rows(_rows(columns))
        n_windows += len(outputs)
        for fault in windows.faults[n_explained:]:
            printing.say(f"No decision: {fault}")
        n_explained = len(windows.faults)
    if not n_windows:
        printing.say(f"The input ended before one window of {windows.window_steps} rows was full.")


def _rows(columns: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*(values.tolist() for values in columns.values()), strict=True)
