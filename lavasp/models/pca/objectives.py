"""Finding each neuron's conductances with a population optimiser."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from lavasp.engine.compiling import kernel
from lavasp.models.pca.rate_curve import LEAST_PA, RateCurve
from lavasp.network.fields import Array
from lavasp.optimisers import Objective

# (objective, dimensions, starting point or None) -> the best point
Minimiser = Callable[[Objective, int, Array | None], Array]

PAPER_MOST_CONDUCTANCE = 10.0
_PAPER_MOST_ROWS = 1000


def principal_directions(covariance: Array, n_components: int, minimise: Minimiser, starts: Array | None) -> Array:
    """One neuron after another gets the unit direction of most variance that is uncorrelated with the earlier.

    A point's coordinate above one half is an excitatory conductance, and below it an inhibitory one.
    """
    n_columns = len(covariance)
    directions = np.zeros((0, n_columns))
    for index in range(n_components):
        # Where earlier outputs are flat, being at right angles to them is all that is left to ask.
        taken = directions @ covariance + 1e-12 * (np.trace(covariance) or 1) * directions
        basis = np.linalg.qr(taken.T)[0]
        start = None if starts is None else 0.5 + 0.5 * starts[index] / np.abs(starts[index]).max()
        weights = _at_right_angles(minimise(_lost_variance(covariance, basis), n_columns, start) - 0.5, basis)
        directions = np.vstack([directions, weights / np.linalg.norm(weights)])
    return directions


def exact_directions(covariance: Array, n_components: int) -> Array:
    n_columns = len(covariance)
    return np.asarray(linalg.eigh(covariance, subset_by_index=(n_columns - n_components, n_columns - 1))[1].T[::-1])


def _at_right_angles(rows: Array, basis: Array) -> Array:
    return np.asarray(rows - rows @ basis @ basis.T)


def _lost_variance(covariance: Array, basis: Array) -> Objective:
    remaining = _at_right_angles(_at_right_angles(covariance, basis).T, basis)
    both = np.hstack([remaining / (np.trace(remaining) or 1), basis])

    def cost(points: Array, _: Array) -> Array:
        weights, costs = np.subtract(points, 0.5, order="C"), np.empty(len(points))
        _unexplained_shares(weights, weights @ both, costs)
        return costs

    return cost


@kernel
def _unexplained_shares(weights: Array, products: Array, shares: Array) -> None:
    """`products` are the weights times the remaining covariance, and then times the directions that are taken."""
    for point in range(len(weights)):
        variance = length = taken = 0.0
        for column in range(weights.shape[1]):
            variance += products[point, column] * weights[point, column]
            length += weights[point, column] * weights[point, column]
        for column in range(weights.shape[1], products.shape[1]):
            taken += products[point, column] * products[point, column]
        # The floor keeps rounding from passing for variance, where a point lies along the directions taken.
        shares[point] = 1 - variance / max(length - taken, 1e-6 * length + 1e-12)


def paper_directions(table: Array, n_components: int, minimise: Minimiser, curve: RateCurve) -> Array:
    """The paper's objective: the sum of 1 / share over the eigenvalues of the firing rates' covariance.

    Its minimum is any set of uncorrelated outputs of equal spread, so these are not principal components.
    """
    spans = np.ptp(table, axis=0)
    spans[spans == 0] = 1
    voltages = ((table - table.min(axis=0)) / spans)[:: 1 + len(table) // _PAPER_MOST_ROWS]
    drive_of_count = curve.drive_of_count()

    def cost(points: Array, _: Array) -> Array:
        currents_pa = LEAST_PA + PAPER_MOST_CONDUCTANCE * points.reshape(len(points), n_components, -1) @ voltages.T
        rates = np.interp(currents_pa, np.maximum.accumulate(drive_of_count), np.arange(len(drive_of_count)))
        rates -= rates.mean(axis=2, keepdims=True)
        strengths = np.maximum(np.linalg.eigvalsh(rates @ rates.swapaxes(1, 2)), 1e-12)
        return np.asarray((strengths.sum(axis=1, keepdims=True) / strengths).sum(axis=1))

    directions = minimise(cost, n_components * table.shape[1], None).reshape(n_components, -1) / spans
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-300)
    return np.asarray(directions[np.argsort(-(table @ directions.T).var(axis=0))])
