"""The network of Weerasinghe et al. 2021: address-event encoding, one STDP layer and a deSNN readout."""

import functools
import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from lavasp.engine import desnn, stdp
from lavasp.engine.activity import Activity
from lavasp.engine.dense import run_dense
from lavasp.engine.encoding import encode, signal_values
from lavasp.engine.events import Events
from lavasp.engine.jobs import map_spans
from lavasp.engine.neurons import population_of
from lavasp.errors import InputError
from lavasp.models.base import FoldPredictor, NetworkClassifier, firing_health
from lavasp.models.checks import seed_of, whole
from lavasp.models.quantiles import quantile_in_place
from lavasp.models.space import Dimension, Range
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.encoders import ThresholdEncoder
from lavasp.network.fields import Array
from lavasp.network.neurons import Izhikevich, Lif, Neurons
from lavasp.network.plasticity import StdpRule
from lavasp.network.readouts import DesnnReadout
from lavasp.network.recording import Recording
from lavasp.network.synapses import MOST_SYNAPSES, Synapses
from lavasp.network.trials import Trials

MOST_HIDDEN = 100_000

# The paper's Table 1. One step is one sample.
MEMBRANE_TAU_STEPS = 10
WEIGHT_BOUND = 0.1
MODULATION = 0.8

_INITIAL_WEIGHT_SD = WEIGHT_BOUND / 2
# The "auto" threshold, in standard deviations of the initial drive of one step.
_AUTO_THRESHOLD = 0.5
# About the current that makes a resting Izhikevich neuron fire when it flows for one step.
_IZHIKEVICH_THRESHOLD_PA = 2000
# The share of a neuron's rate error that one act of homeostasis would cure in a linear neuron.
_HOMEOSTASIS_STRENGTH = 0.4

# n_hidden="auto": a neuron is pruned if it fires this many times more or less than its cohort's median, and
# growth ends once enough neurons fire in nine training trials out of ten.
_ACTIVITY_TOLERANCE = 4
_ENOUGH_ANSWERING = 64
_COHORT, _MOST_GROWN = 32, 512


def fit_aer_encoder(trials: Trials, factor: float) -> ThresholdEncoder:
    """Equation 3 with one threshold per channel for all trials, so that amplitude stays visible.

    The spread is the median of the trials' own, which a glitch in one trial cannot raise.
    """
    heights = np.empty(trials.n_rows)
    for channel in range(trials.n_rows):
        changes, variances = signal_values(trials, channel, lag_steps=1)
        heights[channel] = abs(quantile_in_place(changes, 0.5)) + factor * math.sqrt(quantile_in_place(variances, 0.5))
    channels = np.arange(trials.n_rows)
    return ThresholdEncoder(trials.n_rows, channels, np.ones_like(channels), np.zeros_like(heights), heights)


@dataclass(frozen=True)
class _Lesson:
    """Everything about a fit that most of the parameters leave as it is, so that candidates can share it."""

    encoder: ThresholdEncoder
    events: Events  # of all trials, the training ones first
    order: Array
    spikes_per_step: float  # over all lines, in the training trials
    total_steps: int
    median_steps: int
    initial_weights: Array

    @classmethod
    def of(cls, trials: Trials, n_train: int, factor: float, n_hidden: int, seed: int) -> "_Lesson":
        if 2 * trials.n_rows * n_hidden > MOST_SYNAPSES:
            raise InputError(
                f"{n_hidden:,} neurons on {trials.n_rows:,} channels pass the limit of {MOST_SYNAPSES:,} synapses."
            )
        train = trials.span(0, n_train)
        encoder = fit_aer_encoder(train, factor)
        pieces = map_spans(lambda span: Events.of(encode(encoder, span)).words, trials, encoder.n_lines, 1, 1)
        events = Events(trials.starts, np.concatenate(list(pieces)))
        rate = events.count_spikes(train.total_steps) / train.total_steps
        rng = np.random.default_rng(seed)
        order = rng.permutation(n_train)
        # Drawn neuron by neuron, so that a smaller network is the start of a larger one. Both of a
        # channel's lines begin with one weight, as in JNeuCube: neurons then respond to amplitude.
        drawn = rng.standard_normal((n_hidden, trials.n_rows), np.float32) * np.float32(_INITIAL_WEIGHT_SD)
        weights = drawn.clip(-WEIGHT_BOUND, WEIGHT_BOUND).T.repeat(2, axis=0)
        return cls(encoder, events, order, rate, train.total_steps, int(np.sort(train.lengths)[n_train // 2]), weights)


class STDPClassifier(NetworkClassifier):
    """The three-layer network of Weerasinghe et al. 2021. docs/papers.md lists where it departs from them.

    Parameters
    ----------
    n_hidden : neurons in the hidden layer, or "auto" to grow and prune it by how active they are.
    neuron : "lif" or "izhikevich", which takes a step as 1 ms and has no refractory period.
    threshold : their threshold in the paper's units, or "auto" to fit it to the input's spike rate.
    refractory_steps : steps after a spike in which a neuron is dead.
    potentiation, depression : STDP's A+ and A-.
    drift_up, drift_down : what deSNN adds for a step with a spike, and takes for one without.
    pairing : "adjacent" (JNeuCube) or "all" (the paper's equation 7).
    target_rate : spikes per step that homeostasis steers each neuron to. None turns homeostasis off.
    encoder_factor : the f of the paper's equation 3.
    n_jobs : threads for prediction. None means every core. Results do not depend on it.
    random_state : the seed of the initial weights and of the order of the training trials.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_hidden": [whole(1, MOST_HIDDEN), StrOptions({"auto"})],
        "neuron": [StrOptions({"lif", "izhikevich"})],
        "threshold": [Interval(Real, 1e-6, 1e6, closed="both"), StrOptions({"auto"})],
        "refractory_steps": [whole(0, loihi.DEAD_STEPS_MAX)],
        "potentiation": [Interval(Real, 0, 1, closed="both")],
        "depression": [Interval(Real, 0, 1, closed="both")],
        "drift_up": [Interval(Real, 0, 100, closed="both")],
        "drift_down": [Interval(Real, 0, 100, closed="both")],
        "pairing": [StrOptions({"adjacent", "all"})],
        "target_rate": [Interval(Real, 0, 1, closed="neither"), None],
        "encoder_factor": [Interval(Real, 0, None, closed="left")],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }
    _silent_encoder_remedy = "Lower encoder_factor, which sets its thresholds."
    _silent_neurons_remedy = 'Lower threshold, or set it to "auto".'

    def __init__(
        self,
        n_hidden: int | str = 111,
        *,
        neuron: str = "lif",
        threshold: float | str = "auto",
        refractory_steps: int = 5,
        potentiation: float = 0.001,
        depression: float = 0.001,
        drift_up: float = 1.0,
        drift_down: float = 0.001,
        pairing: str = "adjacent",
        target_rate: float | None = 0.02,
        encoder_factor: float = 0.5,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.neuron = neuron
        self.threshold = threshold
        self.refractory_steps = refractory_steps
        self.potentiation = potentiation
        self.depression = depression
        self.drift_up = drift_up
        self.drift_down = drift_down
        self.pairing = pairing
        self.target_rate = target_rate
        self.encoder_factor = encoder_factor
        self.n_jobs = n_jobs
        self.random_state = random_state

    def default_search_space(self) -> dict[str, Dimension]:
        """The paper's Table 1, with the drifts widened to hold the values that its Table 7 reports."""
        return {
            "n_hidden": Range(30, 200),
            "threshold": Range(0.01, 0.5, log=True),
            "refractory_steps": Range(2, 10),
            "potentiation": Range(0.001, 0.05, log=True),
            "depression": Range(0.001, 0.05, log=True),
            "drift_up": Range(0.0005, 1.05, log=True),
            "drift_down": Range(0.0005, 0.05, log=True),
        }

    def fold_predictor(self, trials: Trials, train_classes: Array, seed: int) -> FoldPredictor:
        """A shortcut to what `fit` on the first trials and `predict` on the rest give, for a search."""
        n_train = len(train_classes)

        @functools.lru_cache(maxsize=2)
        def lesson_for(encoder_factor: float, n_hidden: int) -> _Lesson:
            return _Lesson.of(trials, n_train, encoder_factor, n_hidden, seed)

        def predict(candidate: STDPClassifier) -> Array:
            lesson = lesson_for(candidate.encoder_factor, max(candidate._most_hidden, 256))
            weights = candidate._desnn_weights(lesson, candidate._learn(lesson)[1])
            return train_classes[desnn.nearest(weights[:n_train], weights[n_train:])]

        return predict

    def _fit(self, trials: Trials, classes: Array, class_indices: Array, recording: Recording) -> None:
        lesson = _Lesson.of(trials, len(trials), self.encoder_factor, self._most_hidden, seed_of(self.random_state))
        weights, activity = self._learn(lesson)
        prototypes = self._desnn_weights(lesson, activity)
        readout = DesnnReadout(
            classes, prototypes, class_indices, MODULATION, self.drift_up, self.drift_down, lesson.median_steps
        )
        neurons = self._neurons(lesson, weights.shape[1])
        self.network_ = Network(lesson.encoder, Synapses.from_matrix(weights), neurons, readout, recording)
        self.health_ = {
            **firing_health(activity.spikes_per_step),
            "weights_at_bounds_share": float(np.mean(np.abs(weights) >= np.float32(WEIGHT_BOUND))),
            "input_firing_rate": lesson.spikes_per_step / lesson.encoder.n_lines,
        }

    @property
    def _most_hidden(self) -> int:
        return _MOST_GROWN if isinstance(self.n_hidden, str) else self.n_hidden

    def _learn(self, lesson: _Lesson) -> tuple[Array, Activity]:
        if isinstance(self.n_hidden, str):
            return self._grow_and_prune(lesson)
        return self._teach(lesson, lesson.initial_weights[:, : self.n_hidden])

    def _teach(self, lesson: _Lesson, initial_weights: Array) -> tuple[Array, Activity]:
        """One pass of STDP over the training trials, then all trials with frozen weights."""
        count = initial_weights.shape[1]
        population = population_of(self._neurons(lesson, count))
        plastic = stdp.plastic_of(self._rule(lesson), initial_weights)
        stdp.learn(plastic, population, lesson.events, lesson.order)
        return plastic.weights[:, :count], run_dense(plastic.weights, population, lesson.events, 1)

    def _grow_and_prune(self, lesson: _Lesson) -> tuple[Array, Activity]:
        """Cohorts learn in turn and lose their inactive and over-active neurons, until enough answer each trial."""
        n_train, weights, counts, first_steps = len(lesson.order), [], [], []
        answering = np.zeros(n_train)
        for first in range(0, _MOST_GROWN, _COHORT):
            learnt, activity = self._teach(lesson, lesson.initial_weights[:, first : first + _COHORT])
            in_training = activity.counts[:n_train, 0]
            totals = in_training.sum(axis=0)
            usual = np.median(totals[totals > 0]) if totals.any() else 0
            kept = (totals >= usual / _ACTIVITY_TOLERANCE) & (totals <= usual * _ACTIVITY_TOLERANCE)
            weights.append(learnt[:, kept])
            counts.append(activity.counts[:, :, kept])
            first_steps.append(activity.first_step[:, kept])
            answering += (in_training[:, kept] > 0).sum(axis=1)
            if np.quantile(answering, 0.1) >= _ENOUGH_ANSWERING:
                break
        joined = (np.ascontiguousarray(np.concatenate(parts, axis=-1)) for parts in (weights, counts, first_steps))
        return next(joined), Activity(next(joined), next(joined), activity.lengths)

    def _neurons(self, lesson: _Lesson, count: int) -> Neurons:
        return _hidden_layer(self.neuron, count, self._voltage_threshold(lesson), self.refractory_steps)

    def _voltage_threshold(self, lesson: _Lesson) -> float:
        """The paper divides the drive by tau. Multiplying the threshold instead keeps its weights' unit."""
        if isinstance(self.threshold, str):
            spread = _INITIAL_WEIGHT_SD * math.sqrt(max(lesson.spikes_per_step, 0.01))
            return MEMBRANE_TAU_STEPS * _AUTO_THRESHOLD * spread
        return MEMBRANE_TAU_STEPS * self.threshold

    def _rule(self, lesson: _Lesson) -> StdpRule:
        # Short data sets need a shorter period, or homeostasis would act too seldom to wake a neuron.
        period = min(max(lesson.total_steps // 40, 1), 128)
        gain = _HOMEOSTASIS_STRENGTH * self._voltage_threshold(lesson) / max(lesson.spikes_per_step, 0.01) / period
        return StdpRule(
            self.potentiation,
            self.depression,
            WEIGHT_BOUND,
            pairing=self.pairing,
            homeostasis_gain=gain if self.target_rate else 0.0,
            homeostasis_steps=period,
            target_rate=self.target_rate or 0.0,
        )

    def _desnn_weights(self, lesson: _Lesson, activity: Activity) -> Array:
        return desnn.desnn_weights(activity, MODULATION, self.drift_up, self.drift_down, lesson.median_steps)


@functools.lru_cache(maxsize=64)  # a candidate's folds share one layer
def _hidden_layer(kind: str, n_hidden: int, threshold: float, dead_steps: int) -> Neurons:
    if kind == "izhikevich":
        return Izhikevich(np.zeros(n_hidden), step_ms=1.0, drive_pa=_IZHIKEVICH_THRESHOLD_PA / threshold)
    return Lif(np.full(n_hidden, 1 / MEMBRANE_TAU_STEPS), np.zeros(n_hidden), threshold, dead_steps)
