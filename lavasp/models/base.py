"""What the estimators share: a fitted network, saving it, and checking labels."""

import os
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, validate_parameter_constraints

from lavasp.engine.encoding import amplitudes
from lavasp.engine.inference import Simulator
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.model_file import SavedModel, write_model
from lavasp.network.readouts import ClassReadout
from lavasp.network.recording import Recording
from lavasp.network.trials import Trials, as_trials
from lavasp.streaming import Stream

Estimator = TypeVar("Estimator", bound="NetworkEstimator")
Classifier = TypeVar("Classifier", bound="NetworkClassifier")

# Given an estimator with a candidate's parameters, the class indices that it predicts for one fold's test trials.
FoldPredictor = Callable[[Any], Array]


def whole(low: int, high: int | None = None) -> Any:
    return Interval(Integral, low, high, closed="left" if high is None else "both")


def check_parameters(estimator: Any) -> None:
    """scikit-learn's check against `_parameter_constraints`, with lavasp's error."""
    try:
        validate_parameter_constraints(estimator._parameter_constraints, vars(estimator), type(estimator).__name__)
    except ValueError as error:
        raise InputError(str(error)) from None


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(1 << 31))


def quantile_in_place(values: Array, share: float) -> float:
    """One of the values, found at a fraction of the cost of `np.quantile`."""
    rank = int(share * len(values))
    values.partition(rank)
    return float(values[rank])


def encode_labels(y: Any, n_trials: int) -> tuple[Array, Array]:
    """The sorted classes, and each trial's index into them."""
    labels = np.asarray(y)
    if labels.shape not in ((n_trials,), (n_trials, 1)):
        raise InputError(f"There are {n_trials} trials, but the labels have shape {labels.shape}.")
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels == labels.round()).all()):
        raise InputError("Labels must be text or whole numbers, but these are continuous or missing.")
    try:
        classes, indices = np.unique(labels.ravel(), return_inverse=True)
    except TypeError as error:
        raise InputError("Labels must be all text or all numbers, with none missing.") from error
    if len(classes) < 2:
        raise InputError(f"Fitting needs at least two classes, but there is only one class: {classes[0]}.")
    return classes, indices


class NetworkEstimator(BaseEstimator):
    """After fitting, `network_` is the frozen network and `health_` says how alive it was on the training data."""

    _saved_attributes: ClassVar[tuple[str, ...]] = ("health_",)

    network_: Network
    health_: dict[str, Any]
    n_jobs: int | None

    check_parameters = check_parameters

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `lavasp.load` reads."""
        network = self._simulator.network
        parameters = self.get_params()
        if not isinstance(parameters["random_state"], Integral):
            parameters["random_state"] = None
        attributes = {name: getattr(self, name) for name in self._saved_attributes}
        write_model(path, SavedModel(network, type(self).__name__, parameters, attributes))

    @classmethod
    def from_saved(cls: type[Estimator], saved: SavedModel) -> Estimator:
        estimator = cls(**saved.parameters)
        estimator.network_ = saved.network
        for name in cls._saved_attributes:
            setattr(estimator, name, saved.attributes[name])
        return estimator

    def spikes(self, X: Any) -> Array:
        """The neurons' spikes as a bool (trials, neurons, steps) array."""
        return self._simulator.spikes(X)

    @property
    def n_features_in_(self) -> int:
        return self.network_.encoder.n_channels

    @property
    def _simulator(self) -> Simulator:
        if not hasattr(self, "network_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return Simulator.of(self.network_)


def firing_health(spikes_per_step: Array) -> dict[str, Any]:
    return {
        "firing_rates": spikes_per_step,
        "mean_firing_rate": float(spikes_per_step.mean()),
        "silent_share": float(np.mean(spikes_per_step == 0)),
    }


class NetworkClassifier(ClassifierMixin, NetworkEstimator):
    def fit(
        self: Classifier,
        X: Any,
        y: Any = None,
        channels: Sequence[str] | None = None,
        sfreq: float | None = None,
    ) -> Classifier:
        """Learn from (trials, channels, steps), a list of (channels, steps) arrays, or `mne.Epochs`.

        Epochs bring channel names, the sampling rate in Hz and, if `y` is left out, labels.
        """
        self.check_parameters()
        trials = as_trials(X, channels, sfreq)
        classes, class_indices = encode_labels(labels_of(X, y), len(trials))
        self._fit(trials, classes, class_indices, Recording.of(trials, amplitudes(trials)))
        return self

    def predict(self, X: Any) -> Array:
        return self._simulator.predict(X, self.n_jobs)

    def stream(
        self,
        chunks: Iterable[Any] = (),
        *,
        window_steps: int | None = None,
        step_steps: int | None = None,
        channels: Sequence[str] | None = None,
        sfreq: float | None = None,
    ) -> Stream:
        """A label for each window of (channels, steps) chunks: iterate over the result, or `push` chunks to it.

        Windows are as long as the training trials and do not overlap, unless set. `channels` names a chunk's rows.
        """
        return Stream(self._simulator.network, chunks, window_steps, step_steps, channels, sfreq)

    @property
    def classes_(self) -> Array:
        readout = self.network_.readout
        assert isinstance(readout, ClassReadout)
        return readout.classes

    def _fit(self, trials: Trials, classes: Array, class_indices: Array, recording: Recording) -> None:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def labels_of(X: Any, y: Any) -> Any:
    """`y`, or else the event codes of `mne.Epochs`."""
    if y is None and not hasattr(X, "events"):
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    return X.events[:, 2] if y is None else y
