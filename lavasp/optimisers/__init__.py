"""Population optimisers behind one interface. They know nothing of networks.

`minimise(objective, n_dimensions, budget, rng)` searches the unit cube and gives the best point.
"""

from lavasp.optimisers.bee_colony import bee_colony
from lavasp.optimisers.differential_evolution import differential_evolution
from lavasp.optimisers.interface import Budget, Objective, Optimiser

OPTIMISERS: dict[str, Optimiser] = {"de": differential_evolution, "abc": bee_colony}

__all__ = ["OPTIMISERS", "Budget", "Objective"]
