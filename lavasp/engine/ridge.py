"""The linear readout: ridge regression from firing rates to classes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lavasp.engine.activity import Activity
from lavasp.network.fields import Array
from lavasp.network.readouts import LinearReadout

# Relative to the mean squared length of a trial's features.
_PENALTIES = np.logspace(-2.5, 1.5, 9)
_TEMPERATURES = np.geomspace(0.5, 40, 24)
# A window holds fewer spikes than the whole trial, so its rate is the noisier feature.
_WINDOW_WEIGHT = 0.6
# Added to each feature's spread, as a share of the mean spread, lest near-silent neurons be magnified.
_SPREAD_FLOOR = 0.25


def rate_features(activity: Activity, dtype: type = np.float64) -> Array:
    """Square roots of spikes per step, as (trials, 1 + windows, neurons). See `LinearReadout`."""
    n_trials, n_windows, n_neurons = activity.counts.shape
    rates: Array = np.empty((n_trials, 1 + n_windows, n_neurons), dtype)
    np.multiply(activity.counts, (n_windows / activity.lengths).astype(dtype)[:, None, None], rates[:, 1:], dtype=dtype)
    rates[:, 0] = rates[:, 1:].mean(axis=1)
    np.sqrt(rates, out=rates)
    return rates


def logits(readout: LinearReadout, activity: Activity) -> Array:
    features = rate_features(activity).reshape(len(activity.lengths), -1)
    # Not BLAS, whose sums depend on a trial's place in the batch.
    by_class = np.ascontiguousarray(readout.weights.reshape(features.shape[1], -1).T)
    result: Array = np.einsum("tf,cf->tc", features, by_class) + readout.intercept
    return result


@dataclass(frozen=True)
class Targets:
    """One-hot classes, centred, with each trial scaled by the square root of its weight."""

    class_indices: Array
    class_weights: Array
    shares: Array  # of the total weight, for each trial
    priors: Array
    values: Array

    @classmethod
    def of(cls, class_indices: Array, class_weights: Array) -> "Targets":
        one_hot, weights = np.eye(len(class_weights))[class_indices], class_weights[class_indices]
        shares = weights / weights.sum()
        priors = shares @ one_hot
        return cls(class_indices, class_weights, shares, priors, (one_hot - priors) * np.sqrt(shares)[:, None])


class Features(NamedTuple):
    """Standardised float32 features as (neurons, 1 + windows, trials), scaled like `Targets`."""

    values: Array
    mean: Array
    gain: Array
    spikes_per_step: Array

    @classmethod
    def of(cls, activity: Activity, targets: Targets) -> "Features":
        values = np.ascontiguousarray(rate_features(activity, np.float32).T)
        shares = targets.shares.astype(np.float32)
        mean = (values.reshape(-1, len(shares)) @ shares).reshape(values.shape[:2])
        values -= mean[..., None]
        values *= np.sqrt(shares)
        spread = np.sqrt(np.einsum("nwt,nwt->nw", values, values))
        gain = np.where(spread > 1e-5, 1 / (spread + _SPREAD_FLOOR * spread.mean(axis=0) + 1e-30), 0)
        gain[:, 1:] *= _WINDOW_WEIGHT
        values *= gain[..., None]
        return cls(values, mean, gain, activity.spikes_per_step)

    @property
    def rows(self) -> Array:
        return self.values.reshape(-1, self.values.shape[2])

    def gram(self) -> Array:
        return (self.rows.T @ self.rows).astype(np.float64)


def solve(gram: Array, right: Array, penalty: float) -> Array:
    """(gram + ridge)^-1 right, where the ridge is `penalty` times the Gram matrix's trace over `len(gram)`."""
    from scipy import linalg  # slow to import, and prediction does without it

    ridged = gram.copy()
    ridged.flat[:: len(gram) + 1] += penalty * max(np.trace(gram), 1e-9) / len(gram)
    result: Array = linalg.cho_solve(linalg.cho_factor(ridged, overwrite_a=True, check_finite=False), right)
    return result


def choose_settings(strengths: Array, directions: Array, targets: Targets) -> tuple[float, float]:
    """By leaving one trial out: the penalty, and the factor that turns ridge outputs into logits.

    The first two are eigenvalues and eigenvectors of the trials' Gram matrix. Those of value 0 may be left out.
    """
    strengths = np.maximum(strengths, 0).astype(np.float64)
    fitted_shares = strengths / (strengths + _PENALTIES[:, None] * max(strengths.sum() / len(directions), 1e-9))
    leverages = fitted_shares @ (directions**2).T + targets.shares
    fitted = directions @ (fitted_shares[:, :, None] * (directions.T @ targets.values))
    residuals = (targets.values - fitted) / np.maximum(1 - leverages, 1e-6)[:, :, None]
    best = int(np.argmin((residuals**2).sum(axis=(1, 2))))

    outputs = (targets.values - residuals[best]) / np.sqrt(np.maximum(targets.shares, 1e-30))[:, None] + targets.priors
    tried = _TEMPERATURES[:, None, None] * (outputs - outputs.max(axis=1, keepdims=True))
    log_probabilities = tried - np.log(np.exp(tried).sum(axis=2, keepdims=True))
    # As in Platt scaling, n trials cannot show an error rate below about 1 / n.
    doubt = 1 / (len(outputs) + 2)
    truth = np.eye(outputs.shape[1])[targets.class_indices] * (1 - doubt) + doubt / outputs.shape[1]
    likelihoods = (log_probabilities * truth).sum(axis=2) @ targets.shares
    return float(_PENALTIES[best]), float(_TEMPERATURES[likelihoods.argmax()])


def fit_weights(rows: Array, targets: Targets, penalty: float) -> Array:
    """Ridge weights for (features, trials) `rows`, through whichever Gram matrix is the smaller."""
    exact = rows.astype(np.float64)
    if rows.shape[1] <= len(rows):
        return np.asarray(exact @ solve((rows.T @ rows).astype(np.float64), targets.values, penalty))
    return solve(exact @ exact.T, exact @ targets.values, penalty * len(rows) / rows.shape[1])


def fit_readout(
    classes: Array, features: Features, targets: Targets, penalty: float, temperature: float
) -> LinearReadout:
    standard = fit_weights(features.rows, targets, penalty)
    weights = standard.reshape(*features.gain.shape, -1) * features.gain[..., None]
    intercept = targets.priors - np.tensordot(features.mean, weights, 2)
    return LinearReadout(
        classes,
        temperature * weights.swapaxes(0, 1),
        temperature * intercept,
        targets.class_weights,
        penalty,
        temperature,
    )
