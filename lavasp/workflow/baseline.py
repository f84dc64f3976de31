"""The non-spiking classifier that every score stands beside. It is saved with a run's model."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lavasp.engine.readout import Decisions
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.model_file import SavedModel
from lavasp.network.trials import Trials

ATTRIBUTE = "baseline"  # of the model file
_N_BANDS, _N_WINDOWS = 12, 4


@dataclass(frozen=True)
class Baseline:
    classes: Array
    weights: Array
    intercept: Array

    name = "logistic regression on band powers and window means"

    @classmethod
    def of(cls, saved: SavedModel) -> "Baseline | None":
        if not (fields := saved.attributes.get(ATTRIBUTE)):
            return None
        try:
            rival = cls(**fields)
            n_features = saved.network.encoder.n_channels * (_N_BANDS + _N_WINDOWS)
            if rival.weights.shape == (*rival.classes.shape, n_features) == (*rival.intercept.shape, n_features):
                return rival
        except (TypeError, AttributeError):
            pass
        raise InputError("The model file is damaged: its baseline cannot be rebuilt.")

    @classmethod
    def fit(cls, trials: Trials, y: Array) -> "Baseline":
        from sklearn.linear_model import LogisticRegression

        features = _features(trials)
        mean, spread = features.mean(axis=0), features.std(axis=0)
        spread[spread <= 1e-12 * np.abs(mean)] = np.inf
        spread *= np.sqrt(10)  # the same as C=0.1, a parameter that scikit-learn is renaming
        fitted = LogisticRegression(max_iter=1000, class_weight="balanced").fit((features - mean) / spread, y)
        weights, intercept = fitted.coef_ / spread, fitted.intercept_ - fitted.coef_ @ (mean / spread)
        if len(weights) == 1:  # two classes share one logit
            weights, intercept = np.vstack([-weights, weights]), np.r_[-intercept, intercept]
        return cls(np.array(fitted.classes_.tolist()), weights, intercept)

    def decide(self, trials: Trials) -> Decisions:
        logits = _features(trials) @ self.weights.T + self.intercept
        return Decisions(self.classes, self.classes[logits.argmax(axis=1)], logits)


def _features(trials: Trials) -> Array:
    """Each channel's log power in half-octave bands below the Nyquist rate, and its mean in equal windows."""
    rows = np.empty((len(trials), trials.n_rows * (_N_BANDS + _N_WINDOWS)))
    for row, trial in zip(rows, trials, strict=True):
        taper, bands, windows = _masks(trial.shape[1])
        powers = np.abs(np.fft.rfft((trial - trial.mean(axis=1, keepdims=True)) * taper)) ** 2 @ bands
        floor = 1e-6 * powers.mean(axis=1, keepdims=True) + 1e-300
        row[:] = np.concatenate([np.log(powers + floor), trial @ windows], axis=None)
    return rows


@lru_cache(maxsize=8)
def _masks(n_steps: int) -> tuple[Array, Array, Array]:
    edges = np.r_[0, 0.5 * 2 ** (-np.arange(_N_BANDS - 1, 0, -1) / 2)]
    band = np.searchsorted(edges, np.fft.rfftfreq(n_steps), side="right") - 1
    windows = (np.arange(n_steps) * _N_WINDOWS // n_steps)[:, None] == np.arange(_N_WINDOWS)
    bands = (band[:, None] == np.arange(_N_BANDS)).astype(float)
    return np.hamming(n_steps) / n_steps, bands, windows / np.maximum(windows.sum(axis=0), 1)
