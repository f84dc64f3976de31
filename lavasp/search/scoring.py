"""What ranks a search's candidates, and which other settings would have ranked them alike."""

from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring, get_scorer_names

from lavasp.engine.accuracy import accuracy, balanced_accuracy
from lavasp.errors import InputError, unknown_name
from lavasp.network.fields import Array
from lavasp.search.splits import Fold

# Scores of labels that cannot pass 1, so that a candidate can be dropped as soon as it cannot win.
LABEL_SCORES = {"accuracy": accuracy, "balanced_accuracy": balanced_accuracy}


def resolved_scoring(estimator: Any, scoring: Any, protocol: str, y: Array | None) -> Any:
    """The scoring that ranks the candidates.

    For a classifier, None means balanced accuracy. That is plain accuracy where the classes are of one size, and the
    paper's protocol has plain accuracy in any case.
    """
    if isinstance(scoring, str):
        check_scoring_name(scoring)
    if scoring is None and y is not None and is_classifier(estimator):
        return "accuracy" if protocol == "paper" or _are_even(y) else "balanced_accuracy"
    return scoring


def _are_even(y: Array) -> bool:
    return bool(np.ptp(np.unique(y, return_counts=True)[1]) == 0)


def check_scoring_name(name: str) -> None:
    if name not in get_scorer_names():
        raise InputError(unknown_name("scoring", name, get_scorer_names()))


def score_of(fitted: Any, scoring: Any, X: Any, y: Any) -> float:
    """A fitted estimator's score on these trials. A `scoring` of None is the estimator's own."""
    if scoring in list(LABEL_SCORES):
        return LABEL_SCORES[scoring](np.asarray(y).ravel(), fitted.predict(X))
    return float(check_scoring(fitted, scoring)(fitted, X, y))


def equivalent_settings(estimator: Any, scoring: Any, y: Array | None, folds: list[Fold]) -> dict[str, list[Any]]:
    """Other values of `estimator` and `scoring` under which every candidate gets the same score on these folds.

    A journal holds a scoring of None where plain accuracy ranked a classifier.
    """
    if y is None or not is_classifier(estimator):
        return {}
    equivalents: dict[str, list[Any]] = {"scoring": [None] if scoring == "accuracy" else []}
    if all(_are_even(y[fold.train]) for fold in folds):
        parameters = estimator.get_params()
        balancing = [name for name in parameters if name.endswith("class_weight") and parameters[name] == "balanced"]
        equivalents["estimator"] = [clone(estimator).set_params(**dict.fromkeys(balancing))]
    return equivalents
