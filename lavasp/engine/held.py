"""Neurons under a drive that never changes. Each vector holds one neuron in several rows of a table."""

import numpy as np

from lavasp.engine.compiling import kernel
from lavasp.engine.lanes import REGISTER_LANES, aligned_zeros, filled, loader, round_up, store, widen
from lavasp.engine.neurons import BIAS, KEPT, Population, advance
from lavasp.network.fields import Array

# A step waits for the one before it, so it takes four registers' worth to keep the processor busy.
_LANES = 4 * REGISTER_LANES
_load = loader(_LANES)
_NO_RASTER = np.zeros(0, np.bool_)


def run_held(drive: Array, population: Population, n_steps: int, raster: Array = _NO_RASTER) -> Array:
    """Spike counts for a (rows, neurons) drive. Spikes also go to a (rows, neurons, steps) buffer, if given."""
    shape = population.size, round_up(len(drive), _LANES)
    by_neuron, counts = aligned_zeros(*shape, population.cells.dtype), aligned_zeros(*shape, np.int32)
    by_neuron[:, : len(drive)] = drive.T
    _run(by_neuron, population, len(drive), n_steps, counts, raster)
    return np.ascontiguousarray(counts[:, : len(drive)].T)


@kernel
def _run(drives: Array, population: Population, n_rows: int, n_steps: int, counts: Array, raster: Array) -> None:
    constants, cells, n_neurons = population
    for neuron in range(n_neurons):
        kept, bias = cells[KEPT, neuron], cells[BIAS, neuron]
        for first in range(0, n_rows, _LANES):
            drive, total = _load(drives, neuron, first), _load(counts, neuron, first)
            voltage = recovery = filled(drive, 0)
            for step in range(n_steps):
                voltage, recovery, fired = advance(constants, voltage, recovery, kept, bias, drive)
                total = total + widen(fired, total)
                if len(raster):
                    store(counts, neuron, first, widen(fired, total))
                    for row in range(first, min(first + _LANES, n_rows)):
                        raster[(row * n_neurons + neuron) * n_steps + step] = counts[neuron, row]
            store(counts, neuron, first, total)
