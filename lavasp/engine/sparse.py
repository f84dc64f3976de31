"""A frozen layer with sparse, delayed synapses.

Trials are laid side by side, step by step, so that a delay is an offset and a synapse a multiply-add, and a vector
holds one neuron in several trials. A few trials would leave most lanes empty. They run one at a time instead, with
the drive summed along the steps and then turned, so that a vector holds several neurons.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lavasp.engine.activity import NO_RASTER, Activity, window_start
from lavasp.engine.compiling import inline, kernel
from lavasp.engine.lanes import REGISTER_LANES, aligned_zeros, filled, keep_rolled, loader, round_up, store, widen
from lavasp.engine.layout import row_span
from lavasp.engine.neurons import BIAS, KEPT, Population, advance
from lavasp.network.fields import Array
from lavasp.network.loihi import DELAY_STEPS_MAX
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials

BLOCK_TRIALS = 2 * REGISTER_LANES
_LEAST_BLOCK_TRIALS = BLOCK_TRIALS // 2  # fewer are done sooner one at a time
_STRIDE = 8 * BLOCK_TRIALS  # values of the drive that are summed together
_load_step = loader(BLOCK_TRIALS)
_load_stride = loader(_STRIDE)


class Fanin(NamedTuple):
    """Synapses sorted by neuron. Those of neuron j are starts[j]..starts[j + 1]."""

    starts: Array
    line: Array
    lead_steps: Array  # the longest delay less the synapse's own
    weight: Array

    @classmethod
    def of(cls, synapses: Synapses, n_neurons: int, most_spikes_per_step: int) -> "Fanin":
        order = np.argsort(synapses.neuron, kind="stable")
        weight = synapses.weight[order]
        lowest, highest = synapses.extreme_drive(most_spikes_per_step)
        if weight.dtype == np.int32 and max(-lowest, highest) <= np.iinfo(np.int16).max:
            weight = weight.astype(np.int16)  # twice as many lanes per instruction
        starts = np.searchsorted(synapses.neuron[order], np.arange(n_neurons + 1)).astype(np.uint64)
        return cls(starts, synapses.line[order], DELAY_STEPS_MAX - synapses.delay_steps[order], weight)


class Block(NamedTuple):
    """Trials side by side, `width` values to a step."""

    trials: Array  # their indices
    n_steps: int  # of the longest
    width: int
    spikes: Array  # (lines, steps * width), after a silence as long as the longest delay

    @classmethod
    def of(cls, lines: Trials, trials: Array, width: int = BLOCK_TRIALS) -> "Block":
        n_steps = int(lines.lengths[trials].max())
        n_columns = DELAY_STEPS_MAX * width + round_up(n_steps * width, _STRIDE)
        block = cls(trials, n_steps, width, aligned_zeros(lines.n_rows, n_columns, np.uint8))
        _interleave(lines.values, lines.starts, block)
        return block


class _Scratch(NamedTuple):
    """With a column for each lane."""

    drive: Array  # a row for each step
    totals: Array  # row t holds the spikes before step t, and the last row the steps before the first spike
    edges: Array  # a row for each edge of a window

    @classmethod
    def of(cls, fanin: Fanin, block: Block, n_windows: int) -> "_Scratch":
        return cls(
            aligned_zeros(round_up(block.n_steps, _STRIDE // BLOCK_TRIALS), BLOCK_TRIALS, fanin.weight.dtype),
            aligned_zeros(block.n_steps + 2, BLOCK_TRIALS, np.int32),
            np.zeros((n_windows + 1, BLOCK_TRIALS), np.uint64),
        )


def run_sparse(
    fanin: Fanin, population: Population, lines: Trials, n_windows: int, raster: Array = NO_RASTER
) -> Activity:
    """Run every trial from rest. Spikes also go to a `Trials` buffer `raster`, if given."""
    activity = Activity.blank(lines.lengths, n_windows, population.size)
    for block in _blocks(lines):
        along_steps = aligned_zeros(1, round_up(block.n_steps, _STRIDE), fanin.weight.dtype)
        _run(
            fanin, population, block, _Scratch.of(fanin, block, n_windows), along_steps, activity, lines.starts, raster
        )
    return activity


def free_voltages(fanin: Fanin, population: Population, block: Block, steps: Array, lanes: Array) -> Array:
    """Voltages as (neurons, probes), where a probe is a step of one of the block's trials."""
    voltages = aligned_zeros(block.n_steps, BLOCK_TRIALS, population.cells.dtype)
    samples = np.empty((population.size, len(steps)), voltages.dtype)
    _probe(fanin, population, block, _Scratch.of(fanin, block, 0).drive, voltages, steps, lanes, samples)
    return samples


def _blocks(lines: Trials) -> Iterator[Block]:
    by_length = np.argsort(lines.lengths, kind="stable")
    for first in range(0, len(lines), BLOCK_TRIALS):
        trials = by_length[first : first + BLOCK_TRIALS]
        lengths = lines.lengths[trials]
        if lengths.sum() >= _LEAST_BLOCK_TRIALS * lengths[-1]:
            yield Block.of(lines, trials)
        else:
            yield from (Block.of(lines, trial, width=1) for trial in trials[:, None])


@kernel
def _interleave(values: Array, starts: Array, block: Block) -> None:
    n_lines, width = len(block.spikes), np.uint64(block.width)
    for line in range(n_lines):
        for lane, trial in enumerate(block.trials):
            row = values[row_span(starts, n_lines, trial, line)]
            target = block.spikes[line, DELAY_STEPS_MAX * block.width + lane :]
            for step in range(len(row)):
                target[np.uint64(step) * width] = row[step]


@inline
def _sum_drive(fanin: Fanin, neuron: int, spikes: Array, width: int, drive: Array) -> None:
    """Fill all of `drive`, row after row, in the layout of `spikes`."""
    for position in range(0, drive.size, _STRIDE):
        total = filled(_load_stride(drive, 0, 0), 0)
        for synapse in range(fanin.starts[neuron], fanin.starts[neuron + 1]):
            keep_rolled()
            arriving = _load_stride(spikes, fanin.line[synapse], fanin.lead_steps[synapse] * width + position)
            total = total + widen(arriving, drive) * fanin.weight[synapse]
        store(drive, 0, position, total)


@kernel
def _run(
    fanin: Fanin,
    population: Any,
    block: Block,
    scratch: _Scratch,
    along_steps: Array,
    activity: Activity,
    starts: Array,
    raster: Array,
) -> None:
    (drive, totals, edges), cells, is_alone = scratch, population.cells, block.width == 1
    _, n_windows, n_neurons = activity.counts.shape
    for lane, trial in enumerate(block.trials):
        for window in range(n_windows + 1):
            edges[window, lane] = window_start(window, n_windows, activity.lengths[trial])
    for first in range(0, n_neurons, BLOCK_TRIALS if is_alone else 1):
        if is_alone:
            n_lanes = min(BLOCK_TRIALS, n_neurons - first)
            for lane in range(n_lanes):
                _sum_drive(fanin, first + lane, block.spikes, 1, along_steps)
                for step in range(block.n_steps):
                    drive[step, lane] = along_steps[0, step]
            kept, bias = _load_step(cells, KEPT, first), _load_step(cells, BIAS, first)
        else:
            n_lanes = len(block.trials)
            _sum_drive(fanin, first, block.spikes, BLOCK_TRIALS, drive)
            like = _load_step(cells, KEPT, 0)
            kept, bias = filled(like, cells[KEPT, first]), filled(like, cells[BIAS, first])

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

        for lane in range(n_lanes):
            place, neuron = (0, np.uint64(first + lane)) if is_alone else (lane, np.uint64(first))
            trial = np.uint64(block.trials[place])
            n_steps = activity.lengths[trial]
            activity.first_step[trial, neuron] = min(totals[-1, lane], n_steps)
            for window in range(n_windows):
                keep_rolled()
                count = totals[edges[window + 1, place], lane] - totals[edges[window, place], lane]
                activity.counts[trial, window, neuron] = count
            if len(raster):
                spikes = raster[row_span(starts, n_neurons, block.trials[place], np.int64(neuron))]
                for step in range(n_steps):
                    spikes[step] = totals[step + 1, lane] > totals[step, lane]


@kernel
def _probe(
    fanin: Fanin,
    population: Any,
    block: Block,
    drive: Array,
    voltages: Array,
    steps: Array,
    lanes: Array,
    samples: Array,
) -> None:
    cells = population.cells
    for neuron in range(len(samples)):
        _sum_drive(fanin, neuron, block.spikes, BLOCK_TRIALS, drive)
        kept, bias = cells[KEPT, neuron], cells[BIAS, neuron]
        voltage = recovery = filled(_load_step(voltages, 0, 0), 0)
        for step in range(block.n_steps):
            arriving = widen(_load_step(drive, step, 0), cells)
            voltage, recovery, _ = advance(population.constants, voltage, recovery, kept, bias, arriving)
            store(voltages, step, 0, voltage)
        for probe in range(len(steps)):
            samples[neuron, probe] = voltages[steps[probe], lanes[probe]]
