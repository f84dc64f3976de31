"""A saved model on new data, which is read as the training data was."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.live import read_live
from lavasp.data.loading import load_for_model
from lavasp.data.repeating import Repeat
from lavasp.engine.inference import Simulator
from lavasp.engine.streaming import Stream
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.model_file import read_model
from lavasp.network.readouts import ClassReadout
from lavasp.network.recording import Recording
from lavasp.workflow.baseline import Baseline
from lavasp.workflow.evaluation import figures_beside_baseline


def predict(model_path: Path, data_path: str) -> tuple[Dataset, Array]:
    # Straight from the network: importing scikit-learn takes longer than most predictions.
    saved = read_model(model_path)
    data = load_for_model(data_path, saved.network.recording, labelled=False)
    return data, Simulator(saved.network).predict(data.trials, output_layer=saved.output_layer)


def stream(
    model_path: Path,
    source: io.BufferedIOBase,
    window_steps: int | None,
    step_steps: int | None,
    sfreq_hz: float | None,
) -> tuple[Stream, Iterator[Array]]:
    """A stream for the model, and the chunks that arrive as rows of text."""
    saved = read_model(model_path)
    network, options = saved.network, Repeat(saved.network.recording, labelled=False).options()
    windows = Stream(network, (), window_steps, step_steps, None, sfreq_hz, saved.output_layer)
    return windows, read_live(source, options, network.encoder.n_channels)


def load_side(data_path: str, recording: Recording, side: Literal["test", "training"]) -> Dataset:
    """Data read as the model's was. Of an official split, only one side."""
    data = load_for_model(data_path, recording)
    if data.is_test is None:
        return data
    return data.take(np.flatnonzero(data.is_test == (side == "test"))).noting(
        f"Only the {side} side of the official split is used."
    )


def score(model_path: Path, data_path: str) -> dict[str, Any]:
    """Where the files hold an official split, only its test side counts."""
    saved = read_model(model_path)
    data = load_side(data_path, saved.network.recording, "test")
    simulator = Simulator(saved.network)
    if not isinstance(saved.network.readout, ClassReadout):
        return _score_components(model_path, data) | {"notes": list(data.notes)}
    trials = simulator.accept(data.trials)
    predicted = simulator.outputs(trials, output_layer=saved.output_layer)
    return figures_beside_baseline(data, predicted, Baseline.of(saved), trials) | {"notes": list(data.notes)}


def _score_components(model_path: Path, data: Dataset) -> dict[str, Any]:
    from lavasp.loading import load

    model = load(model_path)
    if not hasattr(model, "score"):
        raise InputError("A quantised PCA network cannot be scored alone. Evaluate the run's model.lavasp.")
    return {"rows": len(data), "variance_explained": model.score(data.trials)}
