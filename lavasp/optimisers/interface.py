"""What every optimiser takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lavasp.network.fields import Array

# The costs of (points, dimensions). The second argument is the cost of the point that each would replace:
# once a point is sure to cost more than that, the objective may stop and give any cost above it.
Objective = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Budget:
    """A search tries about `population` * `generations` points. To end it sooner, the objective raises."""

    population: int
    generations: int
    mutation: float = 0.5  # DE's F
    crossover: float = 0.8  # DE's CR
    abandonment_limit: int | None = None  # ABC's; None is food sources * dimensions
    start: Sequence[float] | None = None  # the first point to try


Optimiser = Callable[[Objective, int, Budget, np.random.Generator], Array]
