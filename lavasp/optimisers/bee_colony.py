"""The classic artificial bee colony (Karaboga and Basturk 2008). Each phase's points are tried together."""

import numpy as np

from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.optimisers.interface import Budget, Objective

LEAST_POPULATION = 4  # two food sources, each with an employed bee and an onlooker


def bee_colony(objective: Objective, n_dimensions: int, budget: Budget, rng: np.random.Generator) -> Array:
    if budget.population < LEAST_POPULATION:
        raise InputError(f"A bee colony needs a population of at least {LEAST_POPULATION}, not {budget.population}.")
    colony = _Colony(objective, n_dimensions, budget, rng)
    employed = np.arange(len(colony.sources))
    limit = budget.abandonment_limit or len(employed) * n_dimensions
    while colony.may_go_on:
        colony.forage(employed)
        colony.forage(colony.recruit(budget.population - len(employed)))
        if colony.failures.max() > limit:
            colony.scout(int(colony.failures.argmax()))
    return colony.best


class _Colony:
    def __init__(self, objective: Objective, n_dimensions: int, budget: Budget, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng
        self._tries_left = budget.population * budget.generations
        self.sources = rng.random((budget.population // 2, n_dimensions))
        if budget.start is not None:
            self.sources[0] = budget.start
        self.best: Array = self.sources[0].copy()
        self._best_cost = np.inf
        self.costs = self._try(self.sources, np.full(len(self.sources), np.inf))
        self.failures = np.zeros(len(self.sources), int)

    @property
    def may_go_on(self) -> bool:
        return self._tries_left > 0

    def _try(self, points: Array, to_beat: Array) -> Array:
        costs = np.asarray(self._objective(points, to_beat), float)
        self._tries_left -= len(points)
        if costs.min() < self._best_cost:
            self.best, self._best_cost = points[costs.argmin()].copy(), costs.min()
        return costs

    def forage(self, homes: Array) -> None:
        """Each bee moves one coordinate of its source towards or away from another source, and keeps the better."""
        if not self.may_go_on:
            return
        homes, (n_sources, n_dimensions) = homes[: self._tries_left], self.sources.shape
        draws, bees = self._rng.random((3, len(homes))), np.arange(len(homes))
        axes = (draws[0] * n_dimensions).astype(int)
        others = (homes + 1 + (draws[1] * (n_sources - 1)).astype(int)) % n_sources
        points = self.sources[homes]
        own = points[bees, axes]
        points[bees, axes] = np.minimum(np.maximum(own + (2 * draws[2] - 1) * (own - self.sources[others, axes]), 0), 1)
        costs = self._try(points, self.costs[homes])
        self.failures += np.bincount(homes, minlength=n_sources)
        for bee in np.flatnonzero(costs < self.costs[homes]):
            if costs[bee] < self.costs[home := homes[bee]]:  # two onlookers may share a source
                self.sources[home], self.costs[home], self.failures[home] = points[bee], costs[bee], 0

    def recruit(self, n_onlookers: int) -> Array:
        """Onlookers pick sources in proportion to their nectar."""
        sizes = 1 + np.abs(self.costs)
        nectar = np.cumsum(np.where(self.costs >= 0, 1 / sizes, sizes) + 1e-300)
        return np.asarray(np.searchsorted(nectar, self._rng.random(n_onlookers) * nectar[-1]))

    def scout(self, abandoned: int) -> None:
        if self.may_go_on:
            self.sources[abandoned], self.failures[abandoned] = self._rng.random(self.sources.shape[1]), 0
            [self.costs[abandoned]] = self._try(self.sources[[abandoned]], np.array([np.inf]))
