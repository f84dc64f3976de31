"""The commands evaluate, predict and stream."""

import io
import sys
from pathlib import Path
from typing import cast

import click

from lavasp.cli import printing
from lavasp.cli.options import json_option, model_argument


@click.command()
@model_argument
@click.argument("data")
@json_option
def evaluate(model: Path, data: str, as_json: bool) -> None:
    """Score a model on labelled recordings."""
    from lavasp.workflow.applying import score

    printing.show(score(model, data), as_json)


@click.command()
@model_argument
@click.argument("data")
@click.option("--origins", is_flag=True, help="Add each trial's file, subject, id, session and number, where known.")
def predict(model: Path, data: str, origins: bool) -> None:
    """Print each trial's label, or each row's components, as CSV."""
    from lavasp.workflow.applying import predict

    dataset, outputs = predict(model, data)
    for note in dataset.notes:
        printing.say(note)
    if outputs.ndim == 2:
        columns = {f"pc{number}": values for number, values in enumerate(outputs.T, 1)}
    else:
        columns = {"label": outputs}
    if "start_s" in dataset.origins:  # cut from a recording, so a row's number does not say where it is
        columns |= {"file": dataset.origins["file"], "start_s": dataset.origins["start_s"].round(6)}
    if origins:
        shown = {"file": "file", "subject": "subject", "name": "id", "session": "session", "trial": "trial"}
        columns |= {heading: dataset.origins[key] for key, heading in shown.items() if key in dataset.origins}
    printing.write_rows([list(columns), *zip(*(values.tolist() for values in columns.values()), strict=True)])


@click.command()
@model_argument
@click.option("--window", type=int, help="Rows in a window. Default: as many as in a training trial.")
@click.option("--step", type=int, help="Rows from one window to the next. Default: a whole window.")
@click.option("--sfreq", type=click.FloatRange(1e-6, 1e9), help="Rows a second. Default: as in training.")
def stream(model: Path, window: int | None, step: int | None, sfreq: float | None) -> None:
    """Read rows of samples on standard input, and print a label as each window ends."""
    from lavasp.workflow.applying import stream

    windows, chunks = stream(model, cast(io.BufferedIOBase, sys.stdin.buffer), window, step, sfreq)
    printing.write_rows([["label"]])
    n_decided = 0
    for chunk in chunks:
        labels = windows.push(chunk).tolist()
        printing.write_rows([label] for label in labels)
        n_decided += len(labels)
    if not n_decided:
        printing.say(f"The input ended before one window of {windows.window_steps} rows was full.")
