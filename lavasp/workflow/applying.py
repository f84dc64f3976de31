"""A saved model on new data, which is read as the training data was."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.labels import as_text
from lavasp.data.live import read_live
from lavasp.data.loading import load_for_model
from lavasp.data.repeating import Repeat
from lavasp.engine.inference import Simulator
from lavasp.engine.streaming import Stream
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.model_file import read_model
from lavasp.network.readouts import ClassReadout
from lavasp.workflow.baseline import Baseline
from lavasp.workflow.evaluation import evaluate, figures_beside_baseline

TRAINED_ON = "trained_on"  # the attribute of a run's model file that holds its training trials' fingerprints


def predict(model_path: Path, data_path: str) -> tuple[Dataset, Array]:
    # Straight from the network: importing scikit-learn takes longer than most predictions.
    saved = read_model(model_path)
    data = load_for_model(data_path, saved.network, labelled=False)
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


def load_side(data_path: str, network: Network, side: Literal["test", "training"]) -> Dataset:
    """Data read as the model's was. Of an official split, only one side."""
    data = load_for_model(data_path, network)
    if data.is_test is None:
        return data
    return data.take(np.flatnonzero(data.is_test == (side == "test"))).noting(
        f"Only the {side} side of the official split is used."
    )


def score(model_path: Path, data_path: str) -> dict[str, Any]:
    """Where the files hold an official split, only its test side counts."""
    saved = read_model(model_path)
    data = load_side(data_path, saved.network, "test")
    simulator = Simulator(saved.network)
    if not isinstance(saved.network.readout, ClassReadout):
        return _score_components(model_path, data) | {"notes": list(data.notes)}
    trials = simulator.accept(data.trials)
    predicted = simulator.outputs(trials, output_layer=saved.output_layer)
    figures = figures_beside_baseline(data, predicted, Baseline.of(saved), trials)
    if unknown := sorted(set(as_text(figures["classes"])) - set(as_text(saved.network.readout.classes))):
        data = data.noting(f"The model knows no class {', '.join(unknown)}, so all such trials count as wrong.")
    trained_on = saved.attributes.get(TRAINED_ON, np.zeros(0, np.uint64))
    if getattr(trained_on, "dtype", None) != np.uint64:
        raise InputError("The model file is damaged: its training trials' fingerprints cannot be read.")
    is_seen = np.isin(trials.fingerprints(), trained_on)
    if is_seen.any():
        data = data.noting(f"{is_seen.sum()} of the {len(data)} trials were trained on, so accuracy is overstated.")
    if 0 < is_seen.sum() < len(data):
        figures["accuracy_on_unseen_trials"] = evaluate(data.labels[~is_seen], predicted[~is_seen])["accuracy"]
    return figures | {"notes": list(data.notes)}


def _score_components(model_path: Path, data: Dataset) -> dict[str, Any]:
    from lavasp.loading import load

    model = load(model_path)
    if not hasattr(model, "score"):
        raise InputError("A quantised PCA network cannot be scored alone. Evaluate the run's model.lavasp.")
    return {"rows": len(data), "variance_explained": model.score(data.trials)}
