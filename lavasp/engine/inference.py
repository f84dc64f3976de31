"""Running a `Network` on recordings."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from lavasp.engine.activity import Activity
from lavasp.engine.dense import padded_weights, run_dense
from lavasp.engine.encoding import amplitudes, encode, graded_levels
from lavasp.engine.events import Events
from lavasp.engine.held import run_held
from lavasp.engine.lanes import round_up
from lavasp.engine.neurons import population_of
from lavasp.engine.readout import read_out, warn_of_saturation
from lavasp.engine.sparse import BLOCK_TRIALS, Fanin, run_sparse
from lavasp.engine.threads import map_threads, thread_count
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.neurons import Neurons
from lavasp.network.rows import as_rows
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials, as_trials

Result = TypeVar("Result")

# Less work than this, in neuron updates, is done sooner than a thread starts.
_LEAST_UPDATES_PER_JOB = 1 << 21
_MOST_BYTES_PER_JOB = 1 << 24


def job_spans(n_trials: int, like: Trials, n_lines: int, n_neurons: int, n_jobs: int | None) -> list[slice]:
    """Runs of consecutive trials, as long as those of `like`, that bound memory and share the work."""
    steps_per_trial = like.total_steps / len(like)
    even_share = max(n_trials * steps_per_trial / thread_count(n_jobs), _LEAST_UPDATES_PER_JOB / n_neurons)
    size = round_up(math.ceil(min(even_share, _MOST_BYTES_PER_JOB / n_lines) / steps_per_trial), BLOCK_TRIALS)
    return [slice(first, first + size) for first in range(0, n_trials, size)]


def map_spans(
    function: Callable[[Trials], Result], trials: Trials, n_lines: int, n_neurons: int, n_jobs: int | None
) -> Iterator[Result]:
    spans = job_spans(len(trials), trials, n_lines, n_neurons, n_jobs)
    return map_threads(function, [trials.span(span.start, span.stop) for span in spans], n_jobs)


class Layer:
    """Synapses and neurons, laid out for the kernel that suits them."""

    def __init__(self, synapses: Synapses, neurons: Neurons, n_lines: int, most_spikes_per_step: int) -> None:
        self.population = population_of(neurons)
        is_dense = 4 * len(synapses) >= n_lines * len(neurons)
        self._weights: Array | Fanin = (
            padded_weights(synapses.matrix(n_lines, len(neurons)))
            if is_dense and most_spikes_per_step == 1 and not synapses.delay_steps.any()
            else Fanin.of(synapses, len(neurons), most_spikes_per_step)
        )

    def run(self, lines: Trials, n_windows: int, *raster: Array) -> Activity:
        if isinstance(self._weights, Fanin):
            return run_sparse(self._weights, self.population, lines, n_windows, *raster)
        return run_dense(self._weights, self.population, Events.of(lines), n_windows, *raster)

    def raster(self, lines: Trials) -> Trials:
        spikes = lines.blank(self.population.size, np.bool_)
        self.run(lines, 1, spikes.values)
        return spikes


class HeldLayer:
    """Like `Layer`, for graded input that is held for the whole of a trial."""

    def __init__(self, synapses: Synapses, neurons: Neurons, n_lines: int, n_steps: int) -> None:
        self.population, self._n_steps = population_of(neurons), n_steps
        self._weights = synapses.matrix(n_lines, len(neurons)).astype(np.float64)

    def run(self, lines: Trials, n_windows: int, *raster: Array) -> Activity:
        drive = np.einsum("rl,ln->rn", lines.values.reshape(len(lines), -1), self._weights)
        counts = run_held(drive, self.population, self._n_steps, *raster)
        return Activity(counts[:, None], np.full_like(counts, -1), np.full(len(lines), self._n_steps))

    def raster(self, lines: Trials) -> Trials:
        spikes = Trials.stack(np.zeros((len(lines), self.population.size, self._n_steps), np.bool_))
        self.run(lines, 1, spikes.values)
        return spikes


class Simulator:
    """A network made ready to run. It holds no state between calls."""

    def __init__(self, network: Network) -> None:
        self.network, encoder = network, network.encoder
        parts = network.synapses, network.neurons, encoder.n_lines
        is_held = isinstance(encoder, GradedEncoder)
        self.layer = HeldLayer(*parts, encoder.hold_steps) if is_held else Layer(*parts, encoder.most_spikes_per_step)

    @staticmethod
    @lru_cache(maxsize=4)
    def of(network: Network) -> "Simulator":
        """The simulator of a network that may be run many times."""
        return Simulator(network)

    def accept(self, X: Any) -> Trials:
        """Users' recordings, checked against what the network was trained on."""
        recording, encoder = self.network.recording, self.network.encoder
        if isinstance(encoder, GradedEncoder):
            rows = recording.conform(as_rows(X), encoder.n_channels)
            clipped = np.abs(graded_levels(encoder, rows)).max(axis=1) > encoder.most_spikes_per_step
            warn_of_saturation(clipped, "pass the input's 8 bits")
            return rows
        trials = recording.conform(as_trials(X), self.network.encoder.n_channels)
        recording.check_amplitudes(amplitudes(trials))
        return trials

    def encode(self, trials: Trials) -> Trials:
        return encode(self.network.encoder, trials)

    def map_spans(self, function: Callable[[Trials], Result], trials: Trials, n_jobs: int | None) -> Iterator[Result]:
        encoder = self.network.encoder
        return map_spans(function, trials, encoder.n_lines, len(self.network.neurons) * encoder.hold_steps, n_jobs)

    def activity(self, trials: Trials, n_jobs: int | None = None) -> Activity:
        layer, n_windows = self.layer, self.network.readout.n_windows
        pieces = self.map_spans(lambda span: layer.run(self.encode(span), n_windows), trials, n_jobs)
        return Activity.join(list(pieces))

    def predict(self, X: Any, n_jobs: int | None = None) -> Array:
        return read_out(self.network.readout, self.activity(self.accept(X), n_jobs))

    def spikes(self, X: Any) -> Array:
        """A bool (trials, neurons, steps) raster. Shorter trials are silent past their end."""
        return self.layer.raster(self.encode(self.accept(X))).padded()
