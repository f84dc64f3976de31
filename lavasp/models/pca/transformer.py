"""Principal components as firing rates, after Enriquez-Gaytan et al. 2020."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils._param_validation import Interval, StrOptions

from lavasp.engine.readout import read_out
from lavasp.engine.threads import one_blas_thread
from lavasp.errors import InputError
from lavasp.models.base import NetworkEstimator, firing_health
from lavasp.models.checks import seed_of, whole
from lavasp.models.pca import objectives
from lavasp.models.pca.rate_curve import MOST_PA, RateCurve, neurons_of, rate_curve
from lavasp.models.space import Dimension, Range
from lavasp.network.description import Network
from lavasp.network.encoders import MOST_CHANNELS, GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.readouts import RateReadout
from lavasp.network.recording import Recording
from lavasp.network.rows import as_rows
from lavasp.network.synapses import Synapses
from lavasp.network.trials import LARGEST_VALUE, Trials
from lavasp.optimisers import OPTIMISERS, Budget, Objective

# Inputs and drives leave this much room beyond the training rows' extremes, for rows yet to come.
_HEADROOM = 1.3
_MOST_CALIBRATION_ROWS = 20_000
_MOST_COLUMNS_FROM_RANDOM = 256
_PAPER_BUDGET = {"population": 6, "generations": 1000, "abandonment_limit": 200}  # its Table 1


class SpikingPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NetworkEstimator):
    """One neuron for each component, whose spike count under a row's current is that component.

    Parameters
    ----------
    n_components : neurons.
    neuron : "izhikevich", or "lif", which runs on stock Lava Processes.
    scaling : None centres columns as scikit-learn's PCA does. "range" and "standard" also divide each by
        its range or its standard deviation.
    objective : "pca", or "paper" for the paper's objective and the settings of its Table 1.
    method : "abc" or "de".
    init : "random", or "svd" to start from exact PCA. "auto" is "random" up to 256 columns, beyond which a search
        from nothing takes minutes to days. `health_["init"]` says which it was.
    population, generations, abandonment_limit : of the search for each component. None suits the table.
    duration_ms, step_ms : how long spikes are counted, and the time step.
    n_jobs : threads. None means every core. Results do not depend on it.
    random_state : the seed.

    Attributes
    ----------
    components_ : the (components, columns) unit directions that the conductances stand for.
    conductances_ : non-negative (2, components, columns), excitatory then inhibitory, in pA per scaled unit.
    explained_variance_, explained_variance_ratio_ : what each output adds, measured from spike counts.
    mean_, scale_ : what is taken from each column, and what it is then divided by.
    """

    _saved_attributes = (
        "health_",
        "components_",
        "explained_variance_",
        "explained_variance_ratio_",
        "loadings_",
        "mean_",
        "origin_",
        "scale_",
    )
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [whole(1, MOST_CHANNELS)],
        "neuron": [StrOptions({"izhikevich", "lif"})],
        "scaling": [StrOptions({"range", "standard"}), None],
        "objective": [StrOptions({"pca", "paper"})],
        "method": [StrOptions(set(OPTIMISERS))],
        "init": [StrOptions({"auto", "random", "svd"})],
        "population": [whole(1, 100_000), None],
        "generations": [whole(1), None],
        "abandonment_limit": [whole(1), None],
        "duration_ms": [Interval(Real, 1, 10_000, closed="both")],
        "step_ms": [Interval(Real, 0.01, 1, closed="both")],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }
    default_search_budget = (6, 2)

    def __init__(
        self,
        n_components: int = 3,
        *,
        neuron: str = "izhikevich",
        scaling: str | None = None,
        objective: str = "pca",
        method: str = "abc",
        init: str = "auto",
        population: int | None = None,
        generations: int | None = None,
        abandonment_limit: int | None = None,
        duration_ms: float = 2000.0,
        step_ms: float = 0.25,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.neuron = neuron
        self.scaling = scaling
        self.objective = objective
        self.method = method
        self.init = init
        self.population = population
        self.generations = generations
        self.abandonment_limit = abandonment_limit
        self.duration_ms = duration_ms
        self.step_ms = step_ms
        self.n_jobs = n_jobs
        self.random_state = random_state

    def default_search_space(self) -> dict[str, Dimension]:
        """`fit` finds the conductances. What is left to search is how finely spikes resolve them."""
        return {"duration_ms": Range(500.0, 4000.0, log=True), "step_ms": Range(0.1, 0.5, log=True)}

    @one_blas_thread()
    def fit(self, X: Any, y: Any = None, channels: Any = None) -> "SpikingPCA":
        """Learn from a (rows, columns) table, whose columns `channels` may name."""
        self.check_parameters()
        rows = as_rows(X, channels)
        table = rows.padded()[:, :, 0]
        if not (self.n_components <= min(table.shape) and len(table) > 1 and table.shape[1] <= MOST_CHANNELS):
            raise InputError(
                f"{self.n_components} components need at least as many rows (n_samples) and columns (n_features), two "
                f"rows, and at most {MOST_CHANNELS:,} columns. The table has shape {table.shape}."
            )
        spans = np.ptp(table, axis=0)
        spans[spans < 1 / LARGEST_VALUE] = 0
        if not spans.any():
            raise InputError("Every column is constant, so there are no components.")
        spreads = {None: np.ones_like(spans), "range": spans, "standard": table.std(axis=0)}[self.scaling]
        self.mean_, self.scale_ = table.mean(axis=0), np.where(spans > 0, spreads, 1)
        scaled = (table - self.mean_) / self.scale_ * (spans > 0)

        n_steps = round(self.duration_ms / self.step_ms)
        curve = rate_curve(self.neuron, self.step_ms, n_steps)
        directions = self._directions(scaled, curve) * (spans > 0)
        strongest = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
        self.components_ = directions * np.where(strongest < 0, -1, 1)[:, None]  # scikit-learn's signs
        self.network_ = self._wire(scaled, curve, n_steps, Recording(rows.channels, reading=rows.reading))
        every = 1 + len(table) // _MOST_CALIBRATION_ROWS
        self._measure(rows.take(np.arange(0, len(table), every)), scaled[::every])
        return self

    def transform(self, X: Any) -> Array:
        """Simulate each row and turn its spike counts into components."""
        return self._simulator.predict(X, self.n_jobs)

    def inverse_transform(self, X: Any) -> Array:
        """The least-squares estimate of the rows from their components."""
        outputs = as_rows(X).padded()[:, :, 0]
        if outputs.shape[1] != self._simulator.network.readout.n_neurons:
            raise InputError(f"Expected {len(self.components_)} components, but got {outputs.shape[1]}.")
        return np.asarray((outputs @ self.loadings_ + self.origin_) * self.scale_ + self.mean_)

    def score(self, X: Any, y: Any = None) -> float:
        """The share of the scaled rows' variance that survives `transform` and `inverse_transform`."""
        table = self._simulator.accept(X).padded()[:, :, 0]
        lost = (table - self.inverse_transform(self.transform(table))) / self.scale_
        return float(1 - np.sum(lost**2) / np.sum(((table - self.mean_) / self.scale_) ** 2))

    @property
    def conductances_(self) -> Array:
        readout = self.network_.readout
        assert isinstance(readout, RateReadout)
        signed = self.components_ / readout.gain[:, None]
        return np.array([signed.clip(min=0), (-signed).clip(min=0)])

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    _n_features_out = n_components_

    def _init(self, n_columns: int) -> str:
        if self.objective == "paper":
            return "random"
        return self.init if self.init != "auto" else "random" if n_columns <= _MOST_COLUMNS_FROM_RANDOM else "svd"

    def _directions(self, scaled: Array, curve: RateCurve) -> Array:
        rng, n_columns = np.random.default_rng(seed_of(self.random_state)), scaled.shape[1]
        # A bee moves one coordinate at a time, and a DE candidate most of them.
        from_svd = self._init(n_columns) == "svd"
        cycles = 20 if from_svd else (200 if self.method == "abc" else 40) * max(n_columns, 8)
        budget: dict[str, Any] = (
            _PAPER_BUDGET if self.objective == "paper" else {"population": 20, "generations": cycles}
        )
        budget = budget | {name: value for name in _PAPER_BUDGET if (value := getattr(self, name)) is not None}

        def minimise(objective: Objective, n_dimensions: int, start: Any) -> Array:
            return OPTIMISERS[self.method](objective, n_dimensions, Budget(**budget, start=start), rng)

        if self.objective == "paper":
            return objectives.paper_directions(scaled, self.n_components, minimise, curve)
        covariance = scaled.T @ scaled / len(scaled)
        starts = objectives.exact_directions(covariance, self.n_components) if from_svd else None
        return objectives.principal_directions(covariance, self.n_components, minimise, starts)

    def _wire(self, scaled: Array, curve: RateCurve, n_steps: int, recording: Recording) -> Network:
        """Conductances and biases that spread each output over the drives at which the neuron fires."""
        reach = np.abs(scaled).max(axis=0)
        level = _HEADROOM * np.where(reach > 0, reach, 1) / GradedEncoder.most_spikes_per_step
        outputs = scaled @ self.components_.T
        # An output finer than the inputs' levels would only magnify their rounding.
        rounding = np.abs(self.components_) @ level / 2 + 1e-9 * level.min()
        low, high = _HEADROOM * outputs.min(axis=0) - rounding, _HEADROOM * outputs.max(axis=0) + rounding
        least_pa = curve.drives_pa[np.flatnonzero(curve.counts > 0)[0]]
        gain = (high - low) / (MOST_PA - least_pa)
        bias_pa = least_pa - low / gain
        up_weights = self.components_.T * level[:, None] / gain
        return Network(
            GradedEncoder(self.mean_, level * self.scale_, n_steps),
            Synapses.from_matrix(np.stack([up_weights, -up_weights], axis=1).reshape(-1, len(gain))),
            neurons_of(self.neuron, bias_pa, self.step_ms),
            RateReadout(curve.drive_of_count(), gain, -gain * bias_pa),
            recording,
        )

    def _measure(self, rows: Trials, scaled: Array) -> None:
        activity = self._simulator.activity(rows, self.n_jobs)
        outputs = read_out(self.network_.readout, activity)
        centred = outputs - outputs.mean(axis=0)
        self.loadings_ = np.linalg.lstsq(centred, scaled, rcond=None)[0]
        self.origin_ = scaled.mean(axis=0) - outputs.mean(axis=0) @ self.loadings_
        basis, triangle = np.linalg.qr(centred)
        adds_something = np.abs(triangle.diagonal()) > 1e-9 * np.abs(triangle).max()
        self.explained_variance_ = ((basis.T @ scaled) ** 2).sum(axis=1) * adds_something / (len(scaled) - 1)
        self.explained_variance_ratio_ = self.explained_variance_ / scaled.var(axis=0, ddof=1).sum()
        self.health_ = firing_health(activity.spikes_per_step) | {"init": self._init(rows.n_rows)}
