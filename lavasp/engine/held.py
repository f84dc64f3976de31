"""Neurons under a drive that never changes. Each vector holds one neuron in several rows of a table."""

import numpy as np

from lavasp.engine.activity import NO_RASTER
from lavasp.engine.compiling import kernel
from lavasp.engine.lanes import REGISTER_LANES, aligned_zeros, filled, keep_rolled, loader, round_up, store, widen
from lavasp.engine.neurons import BIAS, KEPT, Population, advance
from lavasp.network.fields import Array

# A step waits for the one before it, so it takes four registers' worth to keep the processor busy.
_LANES = 4 * REGISTER_LANES
_load = loader(_LANES)


def run_held(drive: Array, population: Population, n_steps: int, raster: Array = NO_RASTER) -> Array:
    """Spike counts for a (rows, neurons) drive. Spikes also go to a (rows, neurons, steps) buffer, if given."""
    by_neuron = aligned_zeros(population.size, round_up(len(drive), _LANES), population.cells.dtype)
    by_neuron[:, : len(drive)] = drive.T
    counts = np.zeros(drive.shape, np.int32)
    _run(by_neuron, population, n_steps, np.zeros((1, _LANES), np.int32), counts, raster)
    return counts


@kernel
def _run(drives: Array, population: Population, n_steps: int, latest: Array, counts: Array, raster: Array) -> None:
    constants, cells, n_neurons = population
    n_rows = len(counts)
    for neuron in range(n_neurons):
        kept, bias = cells[KEPT, neuron], cells[BIAS, neuron]
        for first in range(0, n_rows, _LANES):
            drive, total = _load(drives, neuron, first), _load(latest, 0, 0)
            voltage = recovery = filled(drive, 0)
            # A raster is written between runs of one step, which keeps the inner loop free of branches.
            run_steps = 1 if len(raster) else n_steps
            for step in range(0, n_steps, run_steps):
                total = filled(total, 0)
                for _ in range(run_steps):
                    keep_rolled()
                    voltage, recovery, fired = advance(constants, voltage, recovery, kept, bias, drive)
                    total = total + widen(fired, total)
                store(latest, 0, 0, total)
                for row in range(first, min(first + _LANES, n_rows)):
                    counts[row, neuron] += latest[0, row - first]
                    if len(raster):
                        raster[(row * n_neurons + neuron) * n_steps + step] = latest[0, row - first]
