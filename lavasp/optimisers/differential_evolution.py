"""DE/rand/2/bin (Storn and Price 1997), by SciPy, with generational replacement."""

from typing import Any

import numpy as np
from scipy import optimize

from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.optimisers.interface import Budget, Objective

LEAST_POPULATION = 6  # a target and five others


def differential_evolution(objective: Objective, n_dimensions: int, budget: Budget, rng: np.random.Generator) -> Array:
    if budget.population < LEAST_POPULATION:
        raise InputError(f"DE/rand/2/bin needs a population of at least {LEAST_POPULATION}, not {budget.population}.")
    to_beat = np.full(budget.population, np.inf)
    failure: list[Exception] = []

    def costs(points_by_column: Array) -> Array:
        # SciPy would replace a ValueError's message with one about its own arguments.
        try:
            return objective(points_by_column.T, to_beat)
        except ValueError as error:
            failure.append(error)
            raise

    def end_generation(intermediate_result: Any) -> None:
        to_beat[:] = intermediate_result.population_energies

    strata = rng.permuted(np.tile(np.arange(budget.population), (n_dimensions, 1)), axis=1).T
    try:
        result = optimize.differential_evolution(
            costs,
            [(0, 1)] * n_dimensions,
            strategy="rand2bin",
            maxiter=budget.generations - 1,
            init=(strata + rng.random(strata.shape)) / budget.population,  # a Latin hypercube
            x0=budget.start,
            mutation=budget.mutation,
            recombination=budget.crossover,
            tol=0,
            atol=-1,  # a population of equal costs has not converged: accuracy has wide plateaus
            callback=end_generation,
            polish=False,
            updating="deferred",
            vectorized=True,
            rng=rng,
        )
    except RuntimeError:
        if failure:
            raise failure[0] from None
        raise
    return np.asarray(result.x)
