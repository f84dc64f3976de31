"""The default classifier."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.class_weight import compute_class_weight

from lavasp.engine import ridge
from lavasp.engine.threads import one_blas_thread
from lavasp.errors import InputError
from lavasp.models.base import NetworkClassifier, firing_health
from lavasp.models.checks import seed_of, whole
from lavasp.models.space import Dimension, Range
from lavasp.models.spiking.bands import band_sources
from lavasp.models.spiking.growth import N_PROBED_TRIALS, Nursery, Taps
from lavasp.models.spiking.labelled import Labelled
from lavasp.models.spiking.pruning import Pool
from lavasp.models.spiking.signals import Signals, TrainingSpikes
from lavasp.models.spiking.slow import slow_sources
from lavasp.models.spiking.sources import Band, Source
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.encoders import MOST_LAG_STEPS, MOST_RUNGS, MOST_SIGNALS
from lavasp.network.fields import Array
from lavasp.network.readouts import MOST_WINDOWS
from lavasp.network.recording import Recording
from lavasp.network.trials import Trials

MOST_NEURONS = 20_000
# Pruning costs the square of the trials, and more than these no longer change which neurons survive.
_MOST_PRUNING_TRIALS = 1500


class SpikingClassifier(NetworkClassifier):
    """Threshold ladders, sparse delayed synapses, LIF neurons grown and pruned by usefulness, a linear readout.

    It learns in Loihi's integers, so quantising changes nothing. docs/models.md explains the method.

    Parameters
    ----------
    max_neurons : the most neurons in the fitted network.
    max_synaptic_ops : the most synaptic operations in any training trial, or None for no limit.
    max_delay_steps : the longest synaptic delay.
    bands : "auto" finds bands in the training trials, a list of (low, high) in Hz gives them, None has none.
    sfreq : the sampling rate in Hz, for given bands and data that does not carry it.
    spatial_filters : filters for each band. With 0, each channel is filtered alone and none are mixed.
    shrinkage : how far the bands' covariances are drawn towards the identity.
    filtered_share : about the share of new neurons that listen to the front end.
    lags : each channel gives a signal for each lag: its change over that many steps, or for 0 its level.
    n_rungs : thresholds in each direction of a signal's ladder.
    n_taps, fan_in : a neuron's taps, and the most signals among them.
    n_candidates : neurons grown at first. None is 768 or three times `max_neurons`, whichever is more.
    growth_rounds : times that half as many are grown again, on the signals that have proved useful.
    n_windows : equal parts of a trial whose spikes the readout counts apart.
    class_weight : "balanced" weighs every class equally, and None every trial. Or give a weight for each class.
    n_jobs : threads. None means every core. Results do not depend on it.
    random_state : the seed.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_neurons": [whole(1, MOST_NEURONS)],
        "max_synaptic_ops": [Interval(Real, 1, None, closed="left"), None],
        "max_delay_steps": [whole(0, loihi.DELAY_STEPS_MAX)],
        "bands": [StrOptions({"auto"}), "array-like", None],
        "sfreq": [Interval(Real, 0, None, closed="neither"), None],
        "spatial_filters": [whole(0, 64)],
        "shrinkage": [Interval(Real, 1e-4, 1, closed="both")],
        "filtered_share": [Interval(Real, 0, 1, closed="neither")],
        "lags": ["array-like"],
        "n_rungs": [whole(1, MOST_RUNGS)],
        "n_taps": [whole(1, 16)],
        "fan_in": [whole(1, 16)],
        "n_candidates": [whole(1, 5 * MOST_NEURONS), None],
        "growth_rounds": [whole(0, 100)],
        "n_windows": [whole(1, MOST_WINDOWS)],
        "class_weight": [StrOptions({"balanced"}), dict, None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }
    default_search_budget = (10, 8)
    _silent_encoder_remedy = "The signals hardly change. Check the data, and any bands or lags that you set."
    _silent_neurons_remedy = "Check the data, or raise max_synaptic_ops if you set it."

    def __init__(
        self,
        max_neurons: int = 256,
        *,
        max_synaptic_ops: int | None = None,
        max_delay_steps: int = loihi.DELAY_STEPS_MAX,
        bands: str | Sequence[Band] | None = "auto",
        sfreq: float | None = None,
        spatial_filters: int = 2,
        shrinkage: float = 0.1,
        filtered_share: float = 0.25,
        lags: Sequence[int] = (0, 1, 4),
        n_rungs: int = 6,
        n_taps: int = 6,
        fan_in: int = 4,
        n_candidates: int | None = None,
        growth_rounds: int = 1,
        n_windows: int = 4,
        class_weight: str | dict[Any, float] | None = "balanced",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.max_neurons = max_neurons
        self.max_synaptic_ops = max_synaptic_ops
        self.max_delay_steps = max_delay_steps
        self.bands = bands
        self.sfreq = sfreq
        self.spatial_filters = spatial_filters
        self.shrinkage = shrinkage
        self.filtered_share = filtered_share
        self.lags = lags
        self.n_rungs = n_rungs
        self.n_taps = n_taps
        self.fan_in = fan_in
        self.n_candidates = n_candidates
        self.growth_rounds = growth_rounds
        self.n_windows = n_windows
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def default_search_space(self) -> dict[str, Dimension]:
        """Structure, encoder and front end. The budgets stay as they are set."""
        return {
            "n_taps": Range(3, 9),
            "fan_in": Range(1, 6),
            "n_windows": Range(1, 8),
            "n_rungs": Range(4, 10),
            "lags": [(0, 1), (1, 4), (0, 1, 4), (0, 2, 8), (0, 1, 4, 16)],
            "spatial_filters": Range(1, 3),
            "shrinkage": Range(0.01, 0.5, log=True),
            "filtered_share": Range(0.05, 0.9),
        }

    def predict_proba(self, X: Any) -> Array:
        """Probabilities, calibrated by leaving out one training trial at a time.

        With the default `class_weight`, they take every class to be equally likely before the trial is seen.
        """
        return self._simulator.probabilities(self._simulator.accept(X, for_decisions=True), self.n_jobs)

    @one_blas_thread()
    def _fit(self, trials: Trials, classes: Array, class_indices: Array, recording: Recording) -> None:
        rng = np.random.default_rng(seed_of(self.random_state))
        data = Labelled.dealt(trials, class_indices, rng)
        signals = Signals(data, self._lags(trials.n_rows), self._sources(data), self.n_rungs, self.filtered_share)
        everything = TrainingSpikes(signals, data, self.n_jobs)
        sample = everything
        if len(data) > _MOST_PRUNING_TRIALS:
            sample = TrainingSpikes(signals, data.first(_MOST_PRUNING_TRIALS), self.n_jobs)
        class_weights = self._class_weights(classes, class_indices)

        def features_of(taps: Taps, spikes: TrainingSpikes) -> tuple[ridge.Features, ridge.Targets]:
            targets = ridge.Targets.of(spikes.data.classes, class_weights)
            return ridge.Features.of(spikes.activity(taps.synapses(), taps.neurons(), self.n_windows), targets), targets

        probe = signals.training_lines(data.first(N_PROBED_TRIALS))
        nursery = Nursery(signals, probe, self.n_taps, self.fan_in, self.max_delay_steps, rng)
        n_grown = self.n_candidates or max(768, 3 * self.max_neurons)
        taps = nursery.grow(n_grown, signals.shares)
        signal_spikes = everything.signal_spikes()
        pool = Pool(taps, *features_of(taps, sample), signal_spikes)
        for _ in range(self.growth_rounds):
            pool.prune(max(self.max_neurons, n_grown // 2), None)
            taps = nursery.grow(max(n_grown // 2, 1), pool.signal_shares() + 0.1 * signals.shares)
            pool.add(taps, features_of(taps, sample)[0])
        pool.prune(self.max_neurons, self.max_synaptic_ops)

        features, targets = (
            (pool.features, pool.targets) if sample is everything else features_of(pool.taps, everything)
        )
        penalty = pool.penalty * len(sample.data) / len(data)
        readout = ridge.fit_readout(classes, features, targets, penalty, pool.temperature)
        used, renumbered = np.unique(pool.taps.signal, return_inverse=True)
        taps = pool.taps._replace(signal=renumbered.reshape(pool.taps.signal.shape))
        self.network_ = Network(signals.encoder_for(used), taps.synapses(), taps.neurons(), readout, recording)
        operations, rate_hz = pool.operations().sum(axis=1), trials.sfreq_hz or self.sfreq
        self.health_ = {
            **firing_health(features.spikes_per_step.astype(float)),
            "weights_at_bounds_share": float(np.mean(np.abs(taps.weight) == loihi.WEIGHT_MAX)),
            "input_firing_rate": float(signal_spikes[:, used].sum() / (2 * len(used) * trials.total_steps)),
            "mean_synaptic_ops": float(operations.mean()),
            "most_synaptic_ops": int(operations.max()),
            "bands_hz" if rate_hz else "bands_per_step": (signals.bands(used) * (rate_hz or 1)).tolist(),
        }

    def _lags(self, n_channels: int) -> list[int]:
        lags = np.asarray(self.lags)
        if lags.ndim != 1 or lags.dtype.kind not in "iu" or not 0 <= lags.min() <= lags.max() <= MOST_LAG_STEPS:
            raise InputError(f"lags must be a list of whole numbers in 0..{MOST_LAG_STEPS}, not {self.lags!r}.")
        if len(lags := np.unique(lags)) * n_channels > MOST_SIGNALS:
            raise InputError(f"{len(lags)} lags on {n_channels:,} channels pass the limit of {MOST_SIGNALS:,} signals.")
        return list(lags)

    def _sources(self, data: Labelled) -> list[Source]:
        sources = slow_sources(data) if self.spatial_filters else []
        if self.bands is None:
            return sources
        given = None if isinstance(self.bands, str) else self._bands_per_step(data.trials.sfreq_hz or self.sfreq)
        return sources + band_sources(data, given, self.spatial_filters, self.shrinkage)

    def _bands_per_step(self, rate_hz: float | None) -> list[Band]:
        if rate_hz is None:
            raise InputError("Bands in Hz need the sampling rate. Set sfreq.")
        try:
            bands = [(low / rate_hz, high / rate_hz) for low, high in np.asarray(self.bands, float).tolist()]
        except (TypeError, ValueError):
            bands = [(0, 0)]
        if not all(0 < low < high < 0.5 for low, high in bands):
            raise InputError(f"bands must be pairs with 0 < low < high < {rate_hz / 2:g} Hz, not {self.bands!r}.")
        return bands

    def _class_weights(self, classes: Array, class_indices: Array) -> Array:
        try:
            weights = compute_class_weight(self.class_weight, classes=classes, y=classes[class_indices])
        except ValueError as error:
            raise InputError(f"class_weight: {error}") from error
        if not (np.isfinite(weights).all() and weights.min() > 0):
            raise InputError(f"Class weights must be above 0, not {self.class_weight}.")
        return np.asarray(weights)
