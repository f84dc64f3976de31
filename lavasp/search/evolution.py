"""`EvolutionSearchCV`: like `GridSearchCV`, with an evolutionary optimiser choosing the candidates."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lavasp.engine.threads import map_threads, one_blas_thread
from lavasp.errors import InputError, unknown_name
from lavasp.models.base import NetworkClassifier
from lavasp.models.checks import check_parameters, encode_labels, labels_of, seed_of, whole
from lavasp.models.space import Dimension, as_space, point_of
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.trials import as_trials
from lavasp.optimisers import OPTIMISERS, Budget
from lavasp.search import splits
from lavasp.search.fitness import Fitness, best_by_margin, digest, seeded, take
from lavasp.search.journal import Identity, Journal, describe, open_journal
from lavasp.search.scoring import equivalent_settings, resolved_scoring, score_of
from lavasp.search.trail import SearchEnded, Trail
from lavasp.search.workers import workers_for

_N_CHALLENGERS = 3
# A resumed search may change these. The journal checks the seed itself.
_FREE_TO_CHANGE = {"max_seconds", "n_jobs", "progress", "random_state"}
SCORE_LABELS = {
    "cv": "cross-validation on the searched trials; optimistic, since it chose the winner",
    "paper": "the paper's fitness, half of which is accuracy on test splits that the search saw",
}


def _estimator_has(name: str) -> Callable[[Any], bool]:
    return lambda search: hasattr(search.estimator, name)


class EvolutionSearchCV(MetaEstimatorMixin, BaseEstimator):
    """Search an estimator's parameters with an evolutionary optimiser, then refit the winner.

    Parameters
    ----------
    estimator : any scikit-learn estimator.
    search_space : each parameter's `Range`, tuple (low, high) or list of choices. lavasp's estimators,
        alone or at the end of a pipeline, bring a default.
    method : "de" for DE/rand/2/bin, or "abc" for the artificial bee colony.
    population, generations : their product is the number of candidates. None is the estimator's default, or 20.
    protocol : "cv" scores by cross-validation. "paper" uses the fitness of Weerasinghe et al., which
        includes test accuracy, so it also needs trials that it never sees: `unseen` in `fit`, or else
        30% that it sets aside until the refit.
    cv : for "cv", a number of folds, a splitter or a list of splits. None is 5 folds, repeated on small sets.
    scoring : as in `GridSearchCV`, but None ranks a classifier by balanced accuracy, or under "paper" by accuracy.
    stop_at_score : end after the generation that reaches this. "auto" is 1 for either accuracy, and None is never.
    confirm : the estimator's own parameters are the first candidate, and stay the winner unless one of the
        best three beats them by two standard errors on fresh folds. None does this for a default search space.
    max_seconds : end the search after about this long, with the best so far.
    mutation, crossover : DE's F and CR.
    n_jobs : threads. None means every core. Results do not depend on it.
    progress : show a bar on standard error. None shows it in a terminal.
    random_state : the seed of the candidates, the splits and each fold's network.

    Attributes
    ----------
    best_estimator_, best_params_, best_index_, cv_results_ : as in `GridSearchCV`. A candidate is dropped
        once it cannot beat its parent; its mean is then over the first `n_splits_run` folds. One that
        fails has the score NaN and an `error`.
    best_score_, best_score_label_, scoring_ : the winner's fitness, what kind of figure that is, and its measure.
    unseen_score_ : the same kind of score on trials that neither fitting nor the search saw, or None.
    ended_by_ : "generations", "score", "time" or "interrupt".
    n_candidates_, n_splits_ : candidates tried, and fits in a candidate's fitness.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "method": [StrOptions(set(OPTIMISERS))],
        "population": [whole(1, 100_000), None],
        "generations": [whole(1), None],
        "protocol": [StrOptions(set(SCORE_LABELS))],
        "cv": ["cv_object"],
        "stop_at_score": [Real, StrOptions({"auto"}), None],
        "max_seconds": [Interval(Real, 0, None, closed="neither"), None],
        "mutation": [Interval(Real, 0, 2, closed="neither")],
        "crossover": [Interval(Real, 0, 1, closed="both")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any,
        search_space: Mapping[str, Any] | None = None,
        *,
        method: str = "de",
        population: int | None = None,
        generations: int | None = None,
        protocol: str = "cv",
        cv: Any = None,
        scoring: Any = None,
        stop_at_score: float | str | None = "auto",
        confirm: bool | None = None,
        max_seconds: float | None = None,
        mutation: float = 0.5,
        crossover: float = 0.8,
        n_jobs: int | None = None,
        progress: bool | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.search_space = search_space
        self.method = method
        self.population = population
        self.generations = generations
        self.protocol = protocol
        self.cv = cv
        self.scoring = scoring
        self.stop_at_score = stop_at_score
        self.confirm = confirm
        self.max_seconds = max_seconds
        self.mutation = mutation
        self.crossover = crossover
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        unseen: tuple[Any, Any] | None = None,
        *,
        journal: str | os.PathLike[str] | None = None,
        resume: bool = False,
        scheduler: Any = None,
    ) -> "EvolutionSearchCV":
        """Search, then refit. Ctrl-C refits the best so far before it goes on its way.

        groups : no group is on both sides of a split.
        unseen : (X, y), used for `unseen_score_` alone.
        journal, resume : a file that gets each candidate as it finishes, and whether to go on from what it holds.
        scheduler : a Dask scheduler's address or a `distributed.Client`, in place of local threads.
        """
        check_parameters(self)
        if resume and journal is None:
            raise InputError("resume needs journal, the file of the search to go on with.")
        space, seed = self._space(), seed_of(self.random_state)
        if is_classifier(self.estimator):
            classes, indices = encode_labels(labels_of(X, y), len(X))
            y = classes[indices]
        elif self.protocol == "paper":
            raise InputError("The paper's protocol is for classifiers.")
        y, groups = None if y is None else np.asarray(y), splits.as_groups(groups, len(X))
        self.scoring_ = resolved_scoring(self.estimator, self.scoring, self.protocol, y)
        if journal is None:
            return self._search(X, y, groups, unseen, space, seed, None, scheduler)
        identity = self._identity(X, y, groups, unseen, space)
        given_seed = seed if isinstance(self.random_state, Integral) else None
        with open_journal(Path(journal), identity, given_seed, seed, resume) as opened:
            return self._search(X, y, groups, unseen, space, opened.seed, opened, scheduler)

    def _identity(
        self, X: Any, y: Any, groups: Any, unseen: tuple[Any, Any] | None, space: dict[str, Dimension]
    ) -> Identity:
        """All that the candidates and their scores depend on, apart from the seed."""
        settings = {**self.get_params(deep=False), "search_space": space, "scoring": self.scoring_}
        described = {name: describe(value) for name, value in settings.items() if name not in _FREE_TO_CHANGE}
        described |= {"data": digest(X), "labels": digest(y), "groups": digest(groups)}
        described["unseen data"] = " ".join(map(digest, unseen or ()))

        def equivalents(seed: int) -> dict[str, list[Any]]:
            rng = np.random.default_rng(seed)
            searched, searched_groups, _ = self._set_aside(X, y, groups, unseen, rng)
            folds = self._folds(*searched, searched_groups, rng)
            return equivalent_settings(self.estimator, self.scoring_, searched[1], folds)

        return Identity(described, equivalents)

    def _set_aside(
        self, X: Any, y: Any, groups: Any, unseen: tuple[Any, Any] | None, rng: np.random.Generator
    ) -> tuple[tuple[Any, Any], Any, tuple[Any, Any] | None]:
        """The trials to search on, their groups, and the unseen ones, which the paper's protocol cannot do without."""
        if self.protocol != "paper" or unseen is not None:
            return (X, y), groups, unseen
        kept, aside = splits.hold_out(y, groups, splits.TEST_SHARE, splits.draw_seed(rng))
        return (take(X, kept), y[kept]), None if groups is None else groups[kept], (take(X, aside), y[aside])

    @one_blas_thread()
    def _search(
        self,
        X: Any,
        y: Any,
        groups: Any,
        unseen: tuple[Any, Any] | None,
        space: dict[str, Dimension],
        seed: int,
        journal: Journal | None,
        scheduler: Any,
    ) -> "EvolutionSearchCV":
        rng = np.random.default_rng(seed)
        searched, groups, unseen = self._set_aside(X, y, groups, unseen, rng)

        def fresh_fitness() -> Fitness:
            return Fitness(self.estimator, *searched, self._folds(*searched, groups, rng), self.scoring_)

        confirms = self.search_space is None and self.protocol == "cv" if self.confirm is None else self.confirm
        own = {name: self.estimator.get_params()[name] for name in space} if confirms else None
        self._evolve(fresh_fitness(), space, own, journal, scheduler, rng)
        self.best_index_ = self._choose(own, fresh_fitness)
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        self.best_score_label_ = SCORE_LABELS[self.protocol]

        winner = seeded(self.estimator, splits.draw_seed(rng), only_unset=True).set_params(**self.best_params_)
        self.best_estimator_ = winner.fit(*searched)
        self.unseen_score_ = None if unseen is None else self._score_unseen(*unseen)
        if searched[0] is not X:
            winner.fit(X, y)
        if self.ended_by_ == "interrupt":
            raise KeyboardInterrupt
        return self

    def _score_unseen(self, X: Any, y: Any) -> float:
        """Every trial counts, even one that `predict` would refuse, lest a long search end in an error."""
        if isinstance(self.estimator, NetworkClassifier):
            X = replace(as_trials(X), is_screened=True)
        return score_of(self._winner, self.scoring_, X, y)

    def _space(self) -> dict[str, Dimension]:
        space = _default_space(self.estimator) if self.search_space is None else as_space(self.search_space)
        valid = self.estimator.get_params()
        for name in space:
            if name not in valid:
                raise InputError(unknown_name("parameter in the search space", name, valid))
        return space

    def _folds(self, X: Any, y: Any, groups: Array | None, rng: np.random.Generator) -> list[splits.Fold]:
        if self.protocol == "paper":
            return splits.paper_folds(y, groups, rng)
        if self.cv is not None and not isinstance(self.cv, Integral):
            return splits.weighted(list(check_cv(self.cv).split(np.zeros(len(X)), y, groups)), 1, rng)
        n_folds = splits.N_FOLDS if self.cv is None else int(self.cv)
        if not is_classifier(self.estimator):
            y = np.zeros(len(X))
        if self.cv is None:
            return splits.cross_validation_folds(y, groups, n_folds, rng)
        return splits.weighted(splits.k_fold(y, groups, n_folds, splits.draw_seed(rng)), 1, rng)

    def _evolve(
        self,
        fitness: Fitness,
        space: dict[str, Dimension],
        own: dict[str, Any] | None,
        journal: Journal | None,
        scheduler: Any,
        rng: np.random.Generator,
    ) -> None:
        last_step = self.estimator[-1] if isinstance(self.estimator, Pipeline) else self.estimator
        population, generations = getattr(last_step, "default_search_budget", (20, 20))
        population, generations = self.population or population, self.generations or generations
        start = point_of(space, own) if own else None
        budget = Budget(population, generations, self.mutation, self.crossover, start=start)
        deadline = time.monotonic() + (self.max_seconds or np.inf)
        trail = Trail(space, own, journal, deadline, self._goal(fitness))
        shown = sys.stderr.isatty() if self.progress is None else self.progress
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        bar = Progress(*columns, console=Console(stderr=True), disable=not shown, redirect_stdout=False)
        task = bar.add_task("Searching", total=population * generations)

        def advance() -> None:
            bar.update(task, advance=1, description=f"Searching, best {trail.best_score:.3f}")

        try:
            with workers_for(fitness, self.n_jobs, scheduler, deadline) as workers, bar if shown else nullcontext():
                objective = partial(trail.costs, workers=workers, on_candidate=advance)
                OPTIMISERS[self.method](objective, len(space), budget, rng)
            self.ended_by_ = "generations"
        except SearchEnded as reason:
            self.ended_by_ = str(reason)
        except KeyboardInterrupt:
            if trail.best_score == -np.inf:
                raise
            self.ended_by_ = "interrupt"
        self.cv_results_: dict[str, Any] = trail.results(population)
        self.n_candidates_, self.n_splits_ = len(trail), len(fitness.folds)

    def _choose(self, own: dict[str, Any] | None, fresh_fitness: Callable[[], Fitness]) -> int:
        scores, tried = np.nan_to_num(self.cv_results_["mean_test_score"], nan=-np.inf), self.cv_results_["params"]
        # Of equal scores the latest leads: it comes from the population that has evolved longest.
        ranking = np.argsort(scores, kind="stable")[::-1][:_N_CHALLENGERS].tolist()
        if tried[0] is not own or scores[0] == -np.inf or self.ended_by_ == "interrupt":
            return int(ranking[0])
        contenders = [0, *(index for index in ranking if scores[index] > scores[0])]
        if len(contenders) == 1:
            return 0
        fitness = fresh_fitness()
        rescored = map_threads(lambda index: list(fitness.fold_scores(tried[index])), contenders, self.n_jobs)
        return int(contenders[best_by_margin(np.array(list(rescored)), fitness.folds)])

    def _goal(self, fitness: Fitness) -> float:
        if isinstance(self.stop_at_score, str):
            return 1.0 if fitness.is_accuracy else np.inf
        return np.inf if self.stop_at_score is None else self.stop_at_score

    @property
    def _winner(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def score(self, X: Any, y: Any = None) -> float:
        """By `scoring`, or where that is None by the winner's own `score`."""
        return score_of(self._winner, self.scoring, X, y)

    @available_if(_estimator_has("predict"))
    def predict(self, X: Any) -> Any:
        return self._winner.predict(X)

    @available_if(_estimator_has("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self._winner.predict_proba(X)

    @available_if(_estimator_has("decision_function"))
    def decision_function(self, X: Any) -> Any:
        return self._winner.decision_function(X)

    @available_if(_estimator_has("transform"))
    def transform(self, X: Any) -> Any:
        return self._winner.transform(X)

    @available_if(_estimator_has("save"))
    def save(self, path: str | os.PathLike[str]) -> None:
        self._winner.save(path)

    @property
    def classes_(self) -> Any:
        return self._winner.classes_

    @property
    def network_(self) -> Network:
        network: Network = self._winner.network_
        return network

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


def _default_space(estimator: Any) -> dict[str, Dimension]:
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": dimension for name, dimension in _default_space(last).items()}
    if not hasattr(estimator, "default_search_space"):
        raise InputError(f"{type(estimator).__name__} has no default search space. Pass search_space.")
    return dict(estimator.default_search_space())
