"""A saved model on new data, which is read as the training data was."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.labels import as_text
from lavasp.data.live import read_live
from lavasp.data.loading import load_for_model
from lavasp.data.repeating import Repeat
from lavasp.engine.inference import Simulator
from lavasp.engine.streaming import NO_DECISION, Stream
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.model_file import read_model
from lavasp.network.readouts import ClassReadout
from lavasp.workflow.baseline import Baseline
from lavasp.workflow.evaluation import evaluate, figures_beside_baseline

TRAINED_ON = "trained_on"  # the attribute of a run's model file that holds its training trials' fingerprints


def predict(model_path: Path, data_path: str, probabilities: bool, skip_bad: bool) -> tuple[Dataset, dict[str, Array]]:
    """The data, and the columns to print for it. With `skip_bad`, a faulty trial gets no decision."""
    # Straight from the network: importing scikit-learn takes longer than most predictions.
    saved = read_model(model_path)
    simulator = Simulator.of(saved.network)
    if probabilities:
        simulator.require_probabilities(saved.output_layer)
    data = load_for_model(data_path, saved.network, labelled=False)
    if not isinstance(saved.network.readout, ClassReadout):
        components = simulator.predict(data.trials)
        return data, {f"pc{number}": values for number, values in enumerate(components.T, 1)}
    good, data = screen(data, saved.network, skip_bad)
    labels = np.full(len(data), NO_DECISION, object)
    chances = np.full((len(data), len(saved.network.readout.classes)), np.nan)
    if len(good):
        trials = simulator.accept(_only(data, good).trials)
        if probabilities:
            chances[good] = simulator.probabilities(trials)
        else:
            labels[good] = simulator.outputs(trials, output_layer=saved.output_layer)
    return data, probability_columns(saved.network.readout.classes, chances) if probabilities else {"label": labels}


def probability_columns(classes: Array, chances: Array) -> dict[str, Array]:
    """The likeliest label and each class's probability. A row of NaN is no decision, and leaves its cells empty."""
    is_decided = ~np.isnan(chances[:, 0])
    labels = np.where(is_decided, classes[chances.argmax(axis=1)].astype(object), NO_DECISION)
    cells = np.where(is_decided[:, None], chances.astype(object), "")
    return {"label": labels} | {f"p_{name}": column for name, column in zip(classes.tolist(), cells.T, strict=True)}


def screen(data: Dataset, network: Network, skip_bad: bool = False) -> tuple[Array, Dataset]:
    """The indices of the trials that a classifier can decide on, and the data with a note on any others.

    Unless `skip_bad`, those others are refused, by file and place.
    """
    Simulator.of(network).require_learning()
    trials = network.recording.conform(data.trials, network.encoder.n_channels)
    is_good = np.ones(len(data), bool)
    for complaint, is_bad in network.recording.faults(trials).items():
        if not skip_bad:
            remedy = "" if is_bad.all() else " predict and evaluate pass over such trials with --skip-bad."
            raise InputError(f"In {data.name_trials(is_bad)}: {complaint}{remedy}")
        data = data.noting(f"No decision on {is_bad.sum()} trials, in {data.name_trials(is_bad)}: {complaint}")
        is_good &= ~is_bad
    return np.flatnonzero(is_good), replace(data, is_screened=True)


def _only(data: Dataset, indices: Array) -> Dataset:
    return data if len(indices) == len(data) else data.take(indices)


def stream(
    model_path: Path,
    source: io.BufferedIOBase,
    window_steps: int | None,
    step_steps: int | None,
    sfreq_hz: float | None,
    probabilities: bool,
) -> tuple[Stream, Iterator[Array]]:
    """A stream for the model, and the chunks that arrive as rows of text."""
    saved = read_model(model_path)
    network, options = saved.network, Repeat(saved.network.recording, labelled=False).options()
    windows = Stream(network, (), window_steps, step_steps, None, sfreq_hz, saved.output_layer, probabilities)
    return windows, read_live(source, options, network.encoder.n_channels)


def load_side(data_path: str, network: Network, side: Literal["test", "training"], skip_bad: bool = False) -> Dataset:
    """Data read as the model's was, and screened for a classifier. Of an official split, only one side."""
    data = load_for_model(data_path, network)
    if data.is_test is not None:
        data = data.take(np.flatnonzero(data.is_test == (side == "test")))
        data = data.noting(f"Only the {side} side of the official split is used.")
    if not isinstance(network.readout, ClassReadout):
        return data
    good, data = screen(data, network, skip_bad)
    if not len(good):
        raise InputError(data.notes[-1])
    return _only(data, good)


def score(model_path: Path, data_path: str, skip_bad: bool = False) -> dict[str, Any]:
    """Where the files hold an official split, only its test side counts."""
    saved = read_model(model_path)
    data = load_side(data_path, saved.network, "test", skip_bad)
    if not isinstance(saved.network.readout, ClassReadout):
        return _score_components(model_path, data) | {"notes": list(data.notes)}
    simulator, rival = Simulator.of(saved.network), Baseline.of(saved)
    trials = simulator.accept(data.trials)
    decisions = simulator.decide(trials, output_layer=saved.output_layer)
    figures = figures_beside_baseline(data, decisions, rival.decide(trials) if rival else None)
    if unknown := sorted(set(as_text(figures["classes"])) - set(as_text(saved.network.readout.classes))):
        data = data.noting(f"The model knows no class {', '.join(unknown)}, so all such trials count as wrong.")
    trained_on = saved.attributes.get(TRAINED_ON, np.zeros(0, np.uint64))
    if getattr(trained_on, "dtype", None) != np.uint64:
        raise InputError("The model file is damaged: its training trials' fingerprints cannot be read.")
    is_seen = np.isin(trials.fingerprints(), trained_on)
    if is_seen.any():
        data = data.noting(f"{is_seen.sum()} of the {len(data)} trials were trained on, so accuracy is overstated.")
        figures["beats_chance"] = None
    if 0 < is_seen.sum() < len(data):
        on_unseen = evaluate(data.labels[~is_seen], decisions.labels[~is_seen])
        figures |= {f"{name}_on_unseen_trials": on_unseen[name] for name in ("accuracy", "balanced_accuracy")}
    return figures | {"notes": list(data.notes)}


def _score_components(model_path: Path, data: Dataset) -> dict[str, Any]:
    from lavasp.loading import load

    model = load(model_path)
    if not hasattr(model, "score"):
        raise InputError("A quantised PCA network cannot be scored alone. Evaluate the run's model.lavasp.")
    return {"rows": len(data), "variance_explained": model.score(data.trials)}
