"""Synapses and neurons made ready for a kernel."""

import numpy as np

from lavasp.engine.activity import Activity
from lavasp.engine.dense import padded_weights, run_dense
from lavasp.engine.events import Events
from lavasp.engine.held import run_held
from lavasp.engine.neurons import population_of
from lavasp.engine.sparse import Fanin, run_sparse
from lavasp.network.fields import Array
from lavasp.network.neurons import Neurons
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials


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
