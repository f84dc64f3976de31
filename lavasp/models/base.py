"""What the estimators share: a fitted network, running it and saving it."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from lavasp.engine.inference import Simulator
from lavasp.engine.streaming import Stream
from lavasp.errors import InputError, SilentNetworkWarning
from lavasp.models.checks import check_parameters, encode_labels, labels_of
from lavasp.network.description import Network
from lavasp.network.encoders import MOST_CHANNELS
from lavasp.network.fields import Array
from lavasp.network.model_file import SavedModel, write_model
from lavasp.network.readouts import MOST_CLASSES, ClassReadout
from lavasp.network.recording import Recording
from lavasp.network.training_trials import amplitudes_of, check_training_trials
from lavasp.network.trials import Trials, as_trials

Estimator = TypeVar("Estimator", bound="NetworkEstimator")
Classifier = TypeVar("Classifier", bound="NetworkClassifier")

# Given an estimator with a candidate's parameters, the class indices that it predicts for one fold's test trials.
FoldPredictor = Callable[[Any], Array]


class NetworkEstimator(BaseEstimator):
    """After fitting, `network_` is the frozen network and `health_` says how alive it was on the training data."""

    _saved_attributes: ClassVar[tuple[str, ...]] = ("health_",)

    network_: Network
    health_: dict[str, Any]
    n_jobs: int | None

    check_parameters = check_parameters

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `lavasp.load` reads."""
        write_model(path, self.to_saved())

    def to_saved(self) -> SavedModel:
        network = self._simulator.network
        parameters = self.get_params()
        if not isinstance(parameters["random_state"], Integral):
            parameters["random_state"] = None
        attributes = {name: getattr(self, name) for name in self._saved_attributes}
        return SavedModel(network, type(self).__name__, parameters, attributes)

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
    _silent_encoder_remedy: ClassVar[str]
    _silent_neurons_remedy: ClassVar[str]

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
        if trials.n_rows > MOST_CHANNELS:
            raise InputError(
                f"X has {trials.n_rows:,} channels, and the limit is {MOST_CHANNELS:,}. "
                "Is its shape (trials, channels, steps)?"
            )
        if len(classes) > MOST_CLASSES:
            raise InputError(f"There are {len(classes):,} classes, and the limit is {MOST_CLASSES:,}.")
        amplitudes = amplitudes_of(trials)
        check_training_trials(trials, amplitudes, class_indices)
        self._fit(trials, classes, class_indices, Recording.of(trials, amplitudes, class_indices))
        if not trials.is_screened and (silence := self.silence()):
            warnings.warn(silence, SilentNetworkWarning, stacklevel=2)
        return self

    def silence(self) -> str | None:
        """Why the network has learnt nothing, if no neuron fired in training. `predict` then refuses."""
        if self.health_.get("input_firing_rate") == 0:
            return f"The encoder gave no spikes, so every neuron is silent. {self._silent_encoder_remedy}"
        if self.health_["silent_share"] == 1:
            return f"Every neuron is silent on the training trials. {self._silent_neurons_remedy}"
        return None

    def predict(self, X: Any) -> Array:
        return self._simulator.predict(X, self.n_jobs)

    def decision_function(self, X: Any) -> Array:
        """Scores as (trials, classes), or for two classes the second's less the first's. The highest wins."""
        scores = self._simulator.scores(self._simulator.accept(X, for_decisions=True), self.n_jobs)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def stream(
        self,
        chunks: Iterable[Any] = (),
        *,
        window_steps: int | None = None,
        step_steps: int | None = None,
        channels: Sequence[str] | None = None,
        sfreq: float | None = None,
        probabilities: bool = False,
    ) -> Stream:
        """A label for each window of (channels, steps) chunks: iterate over the result, or `push` chunks to it.

        Windows are as long as the training trials and do not overlap, unless set. `channels` names a chunk's rows.
        A flat window, or one in another unit, gives "no decision". `probabilities` gives those in place of labels.
        """
        return Stream(self._simulator.network, chunks, window_steps, step_steps, channels, sfreq, None, probabilities)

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
