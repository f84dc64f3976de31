"""The classic artificial bee colony (Karaboga and Basturk 2008). Each phase's points are tried together.

A phase is compiled, since in NumPy it would take longer than a cheap objective.
"""

import numpy as np

from lavasp.engine.compiling import kernel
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
        if colony.failures[most_failed := int(colony.failures.argmax())] > limit:
            colony.scout(most_failed)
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
        self.failures = np.zeros(len(self.sources), np.int64)

    @property
    def may_go_on(self) -> bool:
        return self._tries_left > 0

    def _try(self, points: Array, to_beat: Array) -> Array:
        costs = np.array(self._objective(points, to_beat), float).reshape(len(points))
        self._tries_left -= len(points)
        if costs[cheapest := costs.argmin()] < self._best_cost:
            self.best, self._best_cost = points[cheapest].copy(), costs[cheapest]
        return costs

    def forage(self, homes: Array) -> None:
        """Each bee tries a point beside its source, and keeps the better."""
        if self.may_go_on:
            homes = homes[: self._tries_left]
            points = self.sources.take(homes, axis=0)
            _move(self.sources, homes, self._rng.random((3, len(homes))), points)
            _keep_better(self.sources, self.costs, self.failures, homes, points, self._try(points, self.costs[homes]))

    def recruit(self, n_onlookers: int) -> Array:
        homes = np.zeros(n_onlookers, np.int64)
        _pick_by_nectar(self.costs, self._rng.random(n_onlookers), np.empty(len(self.costs)), homes)
        return homes

    def scout(self, abandoned: int) -> None:
        if self.may_go_on:
            self.sources[abandoned], self.failures[abandoned] = self._rng.random(self.sources.shape[1]), 0
            [self.costs[abandoned]] = self._try(self.sources[[abandoned]], np.array([np.inf]))


@kernel
def _move(sources: Array, homes: Array, draws: Array, points: Array) -> None:
    """One coordinate of each point goes towards or away from another source."""
    n_sources, n_dimensions = sources.shape
    for bee in range(len(homes)):
        axis = int(draws[0, bee] * n_dimensions)
        other = (homes[bee] + 1 + int(draws[1, bee] * (n_sources - 1))) % n_sources
        own = points[bee, axis]
        points[bee, axis] = min(max(own + (2 * draws[2, bee] - 1) * (own - sources[other, axis]), 0.0), 1.0)


@kernel
def _keep_better(sources: Array, costs: Array, failures: Array, homes: Array, points: Array, found: Array) -> None:
    for home in homes:
        failures[home] += 1
    for bee, home in enumerate(homes):
        if found[bee] < costs[home]:
            costs[home], failures[home] = found[bee], 0
            for axis in range(sources.shape[1]):
                sources[home, axis] = points[bee, axis]


@kernel
def _pick_by_nectar(costs: Array, draws: Array, running_nectar: Array, homes: Array) -> None:
    """Onlookers pick sources in proportion to their nectar."""
    total = 0.0
    for source, cost in enumerate(costs):
        total += (1 / (1 + cost) if cost >= 0 else 1 - cost) + 1e-300
        running_nectar[source] = total
    for bee, draw in enumerate(draws):
        while homes[bee] < len(costs) - 1 and running_nectar[homes[bee]] < draw * total:
            homes[bee] += 1
