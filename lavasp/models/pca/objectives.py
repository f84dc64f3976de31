"""Finding each neuron's conductances with a population optimiser."""

from collections.abc import Callable

import numpy as np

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
        allowed = np.eye(n_columns) - basis @ basis.T
        weights = (minimise(_lost_variance(covariance, allowed), n_columns, start) - 0.5) @ allowed
        directions = np.vstack([directions, weights / np.linalg.norm(weights)])
    return directions


def _lost_variance(covariance: Array, allowed: Array) -> Objective:
    remaining = allowed @ covariance @ allowed
    both = np.hstack([remaining / (np.trace(remaining) or 1), allowed])

    def cost(points: Array, _: Array) -> Array:
        weights = points - 0.5
        variance, length = np.einsum("pkc,pc->kp", (weights @ both).reshape(len(points), 2, -1), weights)
        return np.asarray(1 - variance / np.maximum(length, 1e-12))

    return cost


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
