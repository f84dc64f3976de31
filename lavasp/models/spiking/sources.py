"""A source of the front end, and the statistics by which `bands` and `slow` find them.

A spatial filter flatters the trials it was fitted on, and the readout would then trust it too much. So each
is also fitted without each of a few folds, and training trials are seen through the version that lacks them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from lavasp.network.fields import Array
from lavasp.network.trials import LARGEST_VALUE

GLITCH_SPREADS = 8  # values are clipped this far out

Band = tuple[float, float]  # in cycles per step


@dataclass(frozen=True)
class Source:
    mixings: Array  # (1 + N_FOLDS, channels): fitted on all trials, then without each fold
    sections: Array
    lag_steps: int = 0
    band: Band | None = None


def chance_of_difference(values: Array, classes: Array) -> Array:
    """One-way ANOVA's p-value for the strongest entry along axis 1 of (trials, entries, ...) values."""
    one_hot = (classes == np.unique(classes)[:, None]).astype(values.dtype)
    centred = (values - values.mean(axis=0)).reshape(len(values), -1)
    between = ((one_hot @ centred) ** 2 / one_hot.sum(axis=1, keepdims=True)).sum(axis=0)
    within = np.maximum(np.einsum("ti,ti->i", centred, centred) - between, 0) + 1e-12
    freedom = max(len(one_hot) - 1, 1), max(len(values) - len(one_hot), 1)
    ratios = (between / within * (freedom[1] / freedom[0])).reshape(values.shape[1:])
    return np.asarray(special.fdtrc(*freedom, ratios.max(axis=0).astype(float)) * values.shape[1])


def shrunk(covariance: Array, share: float) -> Array:
    size = covariance.shape[-1]
    mean_variance = np.trace(covariance, axis1=-2, axis2=-1)[..., None, None] / size
    return np.asarray((1 - share) * covariance + (share * mean_variance + 1e-12) * np.eye(size))


def inverse(spreads: Array) -> Array:
    """A flat channel gets no weight."""
    return np.asarray(np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1 / LARGEST_VALUE))
