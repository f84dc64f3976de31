"""Figures of merit for predictions on trials that fitting never saw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.labels import as_text
from lavasp.engine.readout import Decisions
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.readouts import MOST_CLASSES
from lavasp.workflow.baseline import Baseline
from lavasp.workflow.intervals import interval_95

_BASELINE_FIGURES = (
    *("accuracy", "accuracy_interval_95", "balanced_accuracy", "balanced_accuracy_interval_95"),
    *("auc", "kappa", "f1"),
)


def evaluate(truth: Array, predicted: Array, *levels: Array, people: Array | None = None) -> dict[str, Any]:
    """Figures of predicted labels. `levels` and `people` name clusters of trials, which widen the intervals."""
    truth, predicted = _comparable(truth, predicted)
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    if len(classes) > MOST_CLASSES:
        raise InputError(f"There are {len(classes):,} different labels. At most {MOST_CLASSES:,} can be scored.")
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, tuple(codes.reshape(2, -1)), 1)
    hits, n_true, n_said = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    n_trials, is_right = len(truth), truth == predicted
    accuracy = int(hits.sum()) / n_trials
    by_luck = float(n_true @ n_said) / n_trials**2
    balanced_interval = interval_95(is_right, truth, levels, people)
    balanced_chance = 1 / int(np.count_nonzero(n_true))
    return {
        "trials": n_trials,
        "balanced_accuracy": float(np.mean(hits[n_true > 0] / n_true[n_true > 0])),
        "balanced_accuracy_interval_95": balanced_interval,
        "balanced_chance": balanced_chance,
        "beats_chance": balanced_interval[0] > balanced_chance,
        "accuracy": accuracy,
        "accuracy_interval_95": interval_95(is_right, np.zeros(n_trials), levels, people),
        "chance": float(n_true.max() / n_trials),
        "kappa": (accuracy - by_luck) / (1 - by_luck) if by_luck < 1 else 0.0,
        "f1": float(np.mean(2 * hits / (n_true + n_said))),
        "classes": classes.tolist(),
        "confusion": confusion.tolist(),
    }


def area_under_roc(truth: Array, decisions: Decisions) -> float | None:
    """The mean over classes of each one's AUC against the rest. None unless the trials hold a class and a rest."""
    truth, classes = _comparable(truth, decisions.classes)
    areas = []
    for label, odds in zip(classes, _log_odds(decisions.scores).T, strict=True):
        members, rest = odds[truth == label], np.sort(odds[truth != label])
        if len(members) and len(rest):
            n_beaten = (np.searchsorted(rest, members, "left") + np.searchsorted(rest, members, "right")) / 2
            areas.append(n_beaten.mean() / len(rest))
    return float(np.mean(areas)) if areas else None


def _log_odds(scores: Array) -> Array:
    """Each score against all other classes'. This ranks trials as a softmax would, but never rounds to 0 or 1."""
    padded = np.pad(scores.astype(float), [(0, 0), (1, 1)], constant_values=-np.inf)
    before = np.logaddexp.accumulate(padded, axis=1)[:, :-2]
    after = np.logaddexp.accumulate(padded[:, ::-1], axis=1)[:, ::-1][:, 2:]
    return np.asarray(scores - np.logaddexp(before, after))


def figures_beside_baseline(
    test: Dataset, ours: Decisions, baseline: Decisions | None, is_of_new_people: bool = False
) -> dict[str, Any]:
    """The model's figures, with the baseline's on the same trials.

    With `is_of_new_people`, the intervals are to hold for new people even if only one was tested.
    """
    levels = _clusters(test)
    people = levels.pop("subject", levels.pop("name", None))
    if people is None and is_of_new_people:
        people = np.zeros(len(test))

    def figures_of(decisions: Decisions) -> dict[str, Any]:
        figures = evaluate(test.labels, decisions.labels, *levels.values(), people=people)
        return figures | {"auc": area_under_roc(test.labels, decisions)}

    result = figures_of(ours)
    units = ["people"] * (people is not None) + [f"{level}s" for level in levels]
    result["intervals_allow_for"] = list(dict.fromkeys([*units, "trials"]))
    if baseline is not None:
        theirs = figures_of(baseline)
        result["baseline"] = {"model": Baseline.name, **{name: theirs[name] for name in _BASELINE_FIGURES}}
    return result


def _clusters(test: Dataset) -> dict[str, Array]:
    """Each level, widest first, at which the test trials form several clusters that are not all single trials."""
    known = [name for name in ("subject", "name", "session", "recording", "label_run") if name in test.origins]
    levels = {name.replace("_", " "): test.origins[name] for name in known}
    if test.grouped_by == "block" and test.groups is not None:
        levels["block"] = test.groups
    if "trial_start_s" in test.origins:
        parts = [np.unique(test.origins[name], return_inverse=True)[1] for name in ("recording", "trial_start_s")]
        levels["trial"] = parts[0] * len(test) + parts[1]
    return {name: clusters for name, clusters in levels.items() if 1 < len(np.unique(clusters)) < len(test)}


def add_accuracies(summary: dict[str, Any], stage: str, truth: Array, predicted: Sequence[Array]) -> None:
    """Set a stage's accuracy and balanced accuracy, from the labels that it predicted in each turn."""
    figures = evaluate(truth, np.concatenate(predicted))
    for name in ("accuracy", "balanced_accuracy"):
        summary.setdefault(name, {})[stage] = figures[name]


def _comparable(truth: Array, predicted: Array) -> tuple[Array, Array]:
    """Files give labels such as 1 as numbers, where a model fitted in Python may know them as text."""
    n_textual = sum(labels.dtype.kind in "OUS" for labels in (truth, predicted))
    if n_textual:
        truth, predicted = as_text(truth), as_text(predicted)
    if n_textual == 1 and not np.isin(predicted, truth).any():
        raise InputError(f"The data has labels such as '{truth[0]}', but the model gives '{predicted[0]}'.")
    return truth, predicted
