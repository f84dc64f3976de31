"""The non-spiking classifier that every score stands beside. It is saved with a run's model."""

from dataclasses import dataclass

import numpy as np

from lavasp.network.fields import Array
from lavasp.network.trials import Trials

NAME = "logistic regression on band powers and window means"
_N_BANDS, _N_WINDOWS = 12, 4


@dataclass(frozen=True)
class Baseline:
    classes: Array
    weights: Array
    intercept: Array

    @classmethod
    def fit(cls, trials: Trials, y: Array) -> "Baseline":
        from sklearn.linear_model import LogisticRegression

        features = _features(trials)
        mean, spread = features.mean(axis=0), features.std(axis=0)
        spread[spread <= 1e-12 * np.abs(mean)] = np.inf
        spread *= np.sqrt(10)  # the same as C=0.1, a parameter that scikit-learn is renaming
        fitted = LogisticRegression(max_iter=1000).fit((features - mean) / spread, y)
        weights, intercept = fitted.coef_ / spread, fitted.intercept_ - fitted.coef_ @ (mean / spread)
        if len(weights) == 1:  # two classes share one logit
            weights, intercept = np.vstack([-weights, weights]), np.r_[-intercept, intercept]
        return cls(np.array(fitted.classes_.tolist()), weights, intercept)

    def predict(self, trials: Trials) -> Array:
        return np.asarray(self.classes[(_features(trials) @ self.weights.T + self.intercept).argmax(axis=1)])


def _features(trials: Trials) -> Array:
    """Each channel's log power in half-octave bands below the Nyquist rate, and its mean in equal windows."""
    edges = np.r_[0, 0.5 * 2 ** (-np.arange(_N_BANDS - 1, 0, -1) / 2)]
    rows = []
    for trial in trials:
        n_steps = trial.shape[1]
        spectrum = np.fft.rfft((trial - trial.mean(axis=1, keepdims=True)) * np.hamming(n_steps)) / n_steps
        band = np.searchsorted(edges, np.fft.rfftfreq(n_steps), side="right") - 1
        powers = np.abs(spectrum) ** 2 @ (band[:, None] == np.arange(_N_BANDS))
        windows = (np.arange(n_steps) * _N_WINDOWS // n_steps)[:, None] == np.arange(_N_WINDOWS)
        floor = 1e-6 * powers.mean(axis=1, keepdims=True) + 1e-300
        rows.append(
            np.r_[np.log(powers + floor).ravel(), (trial @ windows / np.maximum(windows.sum(axis=0), 1)).ravel()]
        )
    return np.array(rows)
