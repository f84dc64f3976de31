"""Figures of merit for predictions on trials that fitting never saw."""

import math
from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.labels import as_text
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.readouts import MOST_CLASSES
from lavasp.network.trials import Trials
from lavasp.workflow.baseline import Baseline

_Z_95 = 1.959963984540054


def evaluate(truth: Array, predicted: Array, clusters: Array | None = None) -> dict[str, Any]:
    """Trials of one of `clusters`, such as windows of a recording, are not independent, which widens the interval."""
    truth, predicted = _comparable(truth, predicted)
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    if len(classes) > MOST_CLASSES:
        raise InputError(f"There are {len(classes):,} different labels. At most {MOST_CLASSES:,} can be scored.")
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, tuple(codes.reshape(2, -1)), 1)
    hits, n_true, n_said, n_trials = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0), len(truth)
    accuracy, by_luck = int(hits.sum()) / n_trials, float(n_true @ n_said) / n_trials**2
    return {
        "trials": n_trials,
        "accuracy": accuracy,
        "accuracy_interval_95": _wilson(accuracy, _effective_trials(truth == predicted, clusters)),
        "chance": float(n_true.max() / n_trials),
        "balanced_accuracy": float(np.mean(hits[n_true > 0] / n_true[n_true > 0])),
        "balanced_chance": 1 / int(np.count_nonzero(n_true)),
        "kappa": (accuracy - by_luck) / (1 - by_luck) if by_luck < 1 else 0.0,
        "f1": float(np.mean(2 * hits / (n_true + n_said))),
        "classes": classes.tolist(),
        "confusion": confusion.tolist(),
    }


def figures_beside_baseline(test: Dataset, predicted: Array, rival: Baseline | None, trials: Trials) -> dict[str, Any]:
    """The model's figures, with the baseline's on the same trials."""
    clusters = _clusters(test)
    result = evaluate(test.labels, predicted, clusters)
    if rival:
        theirs = evaluate(test.labels, rival.predict(trials), clusters)
        shown = "accuracy", "accuracy_interval_95", "balanced_accuracy", "kappa", "f1"
        result["baseline"] = {"model": rival.name, **{name: theirs[name] for name in shown}}
    return result


def _clusters(test: Dataset) -> Array | None:
    """The widest unit of which the test trials hold more than one."""
    units = (test.groups, test.origins.get("recording"), test.origins.get("trial_start_s"))
    return next((unit for unit in units if unit is not None and len(np.unique(unit)) > 1), None)


def _comparable(truth: Array, predicted: Array) -> tuple[Array, Array]:
    """Files give labels such as 1 as numbers, where a model fitted in Python may know them as text."""
    n_textual = sum(labels.dtype.kind in "OUS" for labels in (truth, predicted))
    if n_textual:
        truth, predicted = as_text(truth), as_text(predicted)
    if n_textual == 1 and not np.isin(predicted, truth).any():
        raise InputError(f"The data has labels such as '{truth[0]}', but the model gives '{predicted[0]}'.")
    return truth, predicted


def _effective_trials(is_right: Array, clusters: Array | None) -> float:
    """The number of independent trials whose accuracy would vary as much as it does between the clusters."""
    n_trials, accuracy = len(is_right), float(is_right.mean())
    if clusters is None:
        return n_trials
    errors = np.bincount(np.unique(clusters, return_inverse=True)[1], is_right - accuracy)
    variance = float(errors @ errors) * len(errors) / max(len(errors) - 1, 1) / n_trials**2
    return min(accuracy * (1 - accuracy) / variance, n_trials) if variance > 1e-15 else n_trials


def _wilson(share: float, n_trials: float) -> list[float]:
    pull = _Z_95**2 / n_trials
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return [min(max((share + pull / 2 + side * reach) / (1 + pull), 0.0), 1.0) for side in (-1, 1)]
