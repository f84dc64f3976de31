"""The objective that an optimiser calls, and the trail of candidates that it leaves."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.models.space import Dimension, parameters_at
from lavasp.network.fields import Array
from lavasp.search.fitness import Outcome
from lavasp.search.journal import Journal
from lavasp.search.workers import Workers


class SearchEnded(Exception):
    """Carries the reason: "score" or "time"."""


class Trail:
    def __init__(
        self,
        space: dict[str, Dimension],
        first: dict[str, Any] | None,
        journal: Journal | None,
        deadline: float,
        goal: float,
    ) -> None:
        """`first` takes the place of the first point. `deadline` is on the clock of `time.monotonic`."""
        self._space, self._first, self._journal, self._deadline = space, first, journal, deadline
        self._parameters: list[dict[str, Any]] = []
        self._outcomes: dict[int, Outcome] = {}
        self._goal, self.best_score = goal, -np.inf

    def __len__(self) -> int:
        return len(self._outcomes)

    def costs(self, points: Array, to_beat: Array, workers: Workers, on_candidate: Callable[[], None]) -> Array:
        start, journal = len(self._parameters), self._journal
        self._parameters += [parameters_at(self._space, point) for point in points]
        self._parameters[0] = self._first or self._parameters[0]
        batch, waiting = range(start, len(self._parameters)), []
        for index in batch:
            if journal and (outcome := journal.recall(index, self._parameters[index])):
                self._note(index, outcome, on_candidate)
            else:
                waiting.append(index)
        for finished in workers([(self._parameters[index], -to_beat[index - start]) for index in waiting]):
            if finished is not None:
                place, outcome = finished
                if journal:
                    journal.record(waiting[place], self._parameters[waiting[place]], outcome)
                self._note(waiting[place], outcome, on_candidate)
            if time.monotonic() > self._deadline and self.best_score > -np.inf:
                raise SearchEnded("time")
        if journal and waiting:
            journal.sync()
        if self.best_score == -np.inf:
            raise InputError(
                f"Every one of the first {len(self)} candidates failed. The first: {self._outcomes[0].error}"
            )
        if self.best_score >= self._goal:
            raise SearchEnded("score")
        return np.array([np.inf if (score := self._outcomes[index].score) is None else -score for index in batch])

    def _note(self, index: int, outcome: Outcome, on_candidate: Callable[[], None]) -> None:
        self._outcomes[index] = outcome
        if outcome.score is not None:
            self.best_score = max(self.best_score, outcome.score)
        on_candidate()

    def results(self, population: int) -> dict[str, Any]:
        """The finished candidates, as `cv_results_`."""
        indices = sorted(self._outcomes)
        tried, outcomes = [self._parameters[i] for i in indices], [self._outcomes[i] for i in indices]
        return {
            "params": tried,
            **{f"param_{name}": [candidate[name] for candidate in tried] for name in self._space},
            "mean_test_score": np.array([outcome.score for outcome in outcomes], float),
            "n_splits_run": np.array([outcome.n_folds for outcome in outcomes]),
            "error": [outcome.error for outcome in outcomes],
            "generation": np.array(indices) // population,
        }
