"""A frozen layer with sparse, delayed synapses. Each vector holds one neuron in several trials.

Trials are laid side by side, step by step, so that a delay is an offset and a synapse a multiply-add.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lavasp.engine.activity import NO_RASTER, Activity, window_start
from lavasp.engine.compiling import inline, kernel
from lavasp.engine.lanes import (
    REGISTER_LANES,
    aligned_zeros,
    filled,
    keep_rolled,
    loader,
    round_up,
    store,
    widen,
)
from lavasp.engine.layout import row_span
from lavasp.engine.neurons import BIAS, KEPT, Population, advance
from lavasp.network.fields import Array
from lavasp.network.loihi import DELAY_STEPS_MAX
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials

BLOCK_TRIALS = 2 * REGISTER_LANES
_STRIDE_STEPS = 8  # steps whose drive is summed together
_load_step = loader(BLOCK_TRIALS)
_load_stride = loader(BLOCK_TRIALS * _STRIDE_STEPS)


class Fanin(NamedTuple):
    """Synapses sorted by neuron. Those of neuron j are starts[j]..starts[j + 1]."""

    starts: Array
    line: Array
    offset: Array
    weight: Array

    @classmethod
    def of(cls, synapses: Synapses, n_neurons: int, most_spikes_per_step: int) -> "Fanin":
        order = np.argsort(synapses.neuron, kind="stable")
        weight = synapses.weight[order]
        lowest, highest = synapses.extreme_drive(most_spikes_per_step)
        if weight.dtype == np.int32 and max(-lowest, highest) <= np.iinfo(np.int16).max:
            weight = weight.astype(np.int16)  # twice as many lanes per instruction
        starts = np.searchsorted(synapses.neuron[order], np.arange(n_neurons + 1)).astype(np.uint64)
        offset = (DELAY_STEPS_MAX - synapses.delay_steps[order]) * BLOCK_TRIALS
        return cls(starts, synapses.line[order], offset, weight)


class Block(NamedTuple):
    """Up to BLOCK_TRIALS trials side by side."""

    trials: Array  # their indices
    n_steps: int  # of the longest
    spikes: Array  # (lines, steps * BLOCK_TRIALS), after a silence as long as the longest delay


def blocks_of(lines: Trials) -> Iterator[Block]:
    lengths = lines.lengths
    by_length = np.argsort(lengths, kind="stable")
    for first in range(0, len(lines), BLOCK_TRIALS):
        trials = by_length[first : first + BLOCK_TRIALS]
        n_steps = int(lengths[trials[-1]])
        n_columns = (DELAY_STEPS_MAX + round_up(n_steps, _STRIDE_STEPS)) * BLOCK_TRIALS
        block = Block(trials, n_steps, aligned_zeros(lines.n_rows, n_columns, np.uint8))
        _interleave(lines.values, lines.starts, block)
        yield block


def run_sparse(
    fanin: Fanin, population: Population, lines: Trials, n_windows: int, raster: Array = NO_RASTER
) -> Activity:
    """Run every trial from rest. Spikes also go to a `Trials` buffer `raster`, if given."""
    activity = Activity.blank(lines.lengths, n_windows, population.size)
    for block in blocks_of(lines):
        totals = aligned_zeros(block.n_steps + 2, BLOCK_TRIALS, np.int32)
        edges = np.zeros((len(block.trials), n_windows + 1), np.uint64)
        _run(
            fanin,
            population,
            block,
            _drive_buffer(fanin, block),
            totals,
            edges,
            activity,
            lines.starts,
            raster,
        )
    return activity


def _drive_buffer(fanin: Fanin, block: Block) -> Array:
    return aligned_zeros(round_up(block.n_steps, _STRIDE_STEPS), BLOCK_TRIALS, fanin.weight.dtype)


@kernel
def _interleave(values: Array, starts: Array, block: Block) -> None:
    n_lines = len(block.spikes)
    for line in range(n_lines):
        for lane, trial in enumerate(block.trials):
            row = values[row_span(starts, n_lines, trial, line)]
            target = block.spikes[line, DELAY_STEPS_MAX * BLOCK_TRIALS + lane :]
            for step in range(len(row)):
                target[step * BLOCK_TRIALS] = row[step]


@inline
def _sum_drive(fanin: Fanin, neuron: int, spikes: Array, drive: Array) -> None:
    for step in range(0, len(drive), _STRIDE_STEPS):
        total = filled(_load_stride(drive, 0, 0), 0)
        for synapse in range(fanin.starts[neuron], fanin.starts[neuron + 1]):
            keep_rolled()
            arriving = _load_stride(spikes, fanin.line[synapse], fanin.offset[synapse] + step * BLOCK_TRIALS)
            total = total + widen(arriving, drive) * fanin.weight[synapse]
        store(drive, step, 0, total)


@kernel
def _run(
    fanin: Fanin,
    population: Any,
    block: Block,
    drive: Array,
    totals: Array,
    edges: Array,
    activity: Activity,
    starts: Array,
    raster: Array,
) -> None:
    """Row t of `totals` becomes the spikes before step t, and its last row the steps before the first spike."""
    _, n_windows, n_neurons = activity.counts.shape
    cells = population.cells
    for lane, trial in enumerate(block.trials):
        for window in range(n_windows + 1):
            edges[lane, window] = window_start(window, n_windows, activity.lengths[trial])
    for neuron in range(n_neurons):
        _sum_drive(fanin, neuron, block.spikes, drive)
        kept, bias = cells[KEPT, neuron], cells[BIAS, neuron]
        total = silent_steps = _load_step(totals, 0, 0)
        voltage = recovery = widen(total, cells)
        for step in range(block.n_steps):
            keep_rolled()
            arriving = widen(_load_step(drive, step, 0), cells)
            voltage, recovery, fired = advance(population.constants, voltage, recovery, kept, bias, arriving)
            total = total + widen(fired, total)
            silent_steps = silent_steps + widen(total == 0, total)
            store(totals, step + 1, 0, total)
        store(totals, block.n_steps + 1, 0, silent_steps)
        for lane in range(len(block.trials)):
            trial = np.uint64(block.trials[lane])
            n_steps = activity.lengths[trial]
            activity.first_step[trial, neuron] = min(totals[-1, lane], n_steps)
            for window in range(n_windows):
                keep_rolled()
                count = totals[edges[lane, window + 1], lane] - totals[edges[lane, window], lane]
                activity.counts[trial, window, neuron] = count
            if len(raster):
                spikes = raster[row_span(starts, n_neurons, block.trials[lane], neuron)]
                for step in range(n_steps):
                    spikes[step] = totals[step + 1, lane] > totals[step, lane]


def free_voltages(fanin: Fanin, population: Population, block: Block, positions: Array) -> Array:
    """Voltages as (neurons, positions), where a position is step * BLOCK_TRIALS + the trial's lane."""
    voltages = aligned_zeros(block.n_steps, BLOCK_TRIALS, population.cells.dtype)
    samples = np.empty((population.size, len(positions)), voltages.dtype)
    _probe(fanin, population, block, _drive_buffer(fanin, block), voltages, positions.astype(np.uint64), samples)
    return samples


@kernel
def _probe(
    fanin: Fanin, population: Any, block: Block, drive: Array, voltages: Array, positions: Array, samples: Array
) -> None:
    cells = population.cells
    for neuron in range(len(samples)):
        _sum_drive(fanin, neuron, block.spikes, drive)
        kept, bias = cells[KEPT, neuron], cells[BIAS, neuron]
        voltage = recovery = filled(_load_step(voltages, 0, 0), 0)
        for step in range(block.n_steps):
            arriving = widen(_load_step(drive, step, 0), cells)
            voltage, recovery, _ = advance(population.constants, voltage, recovery, kept, bias, arriving)
            store(voltages, step, 0, voltage)
        for index, position in enumerate(positions):
            samples[neuron, index] = voltages[position // np.uint64(BLOCK_TRIALS), position % np.uint64(BLOCK_TRIALS)]
