"""A candidate's fitness: its weighted score over the folds."""

import hashlib
import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from lavasp.models.base import NetworkClassifier, NetworkEstimator
from lavasp.models.checks import encode_labels, screened
from lavasp.network.fields import Array
from lavasp.network.trials import Trials, as_trials
from lavasp.search.scoring import LABEL_SCORES, score_of
from lavasp.search.splits import Fold

# The shortcut keeps each fold's trials and their encoding, which pays on all but very large data.
_MOST_SHARED_BYTES = 1 << 30


def take(X: Any, indices: Array) -> Any:
    if isinstance(X, Trials):
        return X.take(indices)
    return X[indices] if hasattr(X, "ch_names") else _safe_indexing(X, indices)


def seeded(estimator: Any, seed: int, only_unset: bool = False) -> Any:
    """A clone with this seed, in nested estimators too."""
    seeds = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and (value is None or not only_unset)
    }
    return clone(estimator).set_params(**seeds)


class Outcome(NamedTuple):
    score: float | None  # over the folds that were run, or None for a candidate that failed
    n_folds: int
    error: str | None = None


class Fitness:
    def __init__(self, estimator: Any, X: Any, y: Array | None, folds: list[Fold], scoring: Any) -> None:
        # Weighty folds first, since they show soonest that a candidate cannot win.
        self.estimator, self.folds = estimator, sorted(folds, key=lambda fold: -fold.weight)
        self.is_accuracy = scoring in list(LABEL_SCORES)
        self._X: Any = screened(X, y) if isinstance(estimator, NetworkClassifier) else X
        self._y, self._scoring = y, scoring

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_fold_scorers"}

    @cached_property
    def _fold_scorers(self) -> list[Callable[[Any], float]]:
        """Made where they are used, so that a cluster is sent the data once and not once for each fold."""
        has_shortcut = (
            hasattr(self.estimator, "fold_predictor")
            and self.is_accuracy
            and self._X.values.nbytes * len(self.folds) <= _MOST_SHARED_BYTES
        )
        return [(self._shortcut if has_shortcut else self._fit_and_score)(fold) for fold in self.folds]

    def __call__(self, parameters: dict[str, Any], to_beat: float = -math.inf) -> Outcome:
        """Stops at the fold after which even perfect scores could not reach `to_beat`."""
        total, weight, n_folds = 0.0, 0.0, 0
        try:
            for fold, score in zip(self.folds, self.fold_scores(parameters), strict=True):
                total, weight, n_folds = total + fold.weight * score, weight + fold.weight, n_folds + 1
                if self.is_accuracy and total + (1 - weight) < to_beat - 1e-9:
                    break
        except Exception as error:
            return Outcome(None, n_folds, f"{type(error).__name__}: {error}")
        if not math.isfinite(total):
            return Outcome(None, n_folds, f"its score is {total}")
        # Rounded, so that equal numbers of errors tie whichever folds they fell in.
        return Outcome(round(total / weight, 12), n_folds)

    def fold_scores(self, parameters: dict[str, Any]) -> Iterator[float]:
        candidate = clone(self.estimator).set_params(**parameters)
        if isinstance(candidate, NetworkEstimator):
            candidate.check_parameters()
        return (score(candidate) for score in self._fold_scorers)

    def _shortcut(self, fold: Fold) -> Callable[[Any], float]:
        classes = encode_labels(self._y, len(self._X))[1]
        trials, truth = self._X.take(np.concatenate([fold.train, fold.test])), classes[fold.test]
        predict = self.estimator.fold_predictor(trials, classes[fold.train], fold.seed)
        score = LABEL_SCORES[self._scoring]
        return lambda candidate: score(truth, predict(candidate))

    def _fit_and_score(self, fold: Fold) -> Callable[[Any], float]:
        def part(indices: Array) -> tuple[Any, Array | None]:
            return take(self._X, indices), None if self._y is None else self._y[indices]

        def score(candidate: Any) -> float:
            fitted = seeded(candidate, fold.seed).fit(*part(fold.train))
            return score_of(fitted, self._scoring, *part(fold.test))

        return score


def best_by_margin(fold_scores: Array, folds: list[Fold]) -> int:
    """The row of (candidates, folds) scores that beats row 0 by most, less two standard errors. Else 0.

    Folds share training trials, so the error has the correction of Nadeau and Bengio (2003).
    One error is not margin enough, since the challengers were picked on these same trials.
    """
    gains = fold_scores - fold_scores[0]
    overlap = np.mean([len(fold.test) / len(fold.train) for fold in folds])
    errors = gains.std(axis=1) * math.sqrt(1 / len(folds) + overlap)
    return int(np.argmax(gains.mean(axis=1) - 2 * errors))


def digest(values: Any) -> str:
    """A fingerprint of data, labels or groups."""
    if hasattr(values, "ch_names") or (isinstance(values, list) and len({np.shape(item) for item in values}) > 1):
        values = as_trials(values)
    parts = [values.values, values.starts] if isinstance(values, Trials) else [np.asarray(values)]
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(str(part.shape).encode())
        hashed.update(np.ascontiguousarray(part).data if part.dtype.kind in "biuf" else str(part.tolist()).encode())
    return hashed.hexdigest()
