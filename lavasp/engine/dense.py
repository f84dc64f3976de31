"""A frozen layer with binary inputs and no delays. Each vector holds neighbouring neurons of one trial.

The drive of every pattern of eight lines is summed in advance, so a step is a few look-ups and no branch.
"""

import numpy as np

from lavasp.engine.activity import NO_RASTER, Activity, window_start
from lavasp.engine.compiling import inline, kernel
from lavasp.engine.events import Events
from lavasp.engine.lanes import (
    REGISTER_LANES,
    Vector,
    aligned_zeros,
    filled,
    keep_rolled,
    loader,
    round_up,
    store,
    widen,
)
from lavasp.engine.neurons import BIAS, KEPT, LANES, Population, advance
from lavasp.network.fields import Array

# Two registers' worth: with more, a step's state no longer fits in the registers.
_LANES = 2 * REGISTER_LANES
load = loader(_LANES)

_BYTE = 8
_TOTAL, _SILENT_STEPS = range(2)


def padded_weights(weights: Array) -> Array:
    """A copy of (lines, neurons) weights whose rows are whole, aligned vectors."""
    padded = aligned_zeros(len(weights), round_up(weights.shape[1], LANES), weights.dtype)
    padded[:, : weights.shape[1]] = weights
    return padded


def run_dense(
    weights: Array, population: Population, events: Events, n_windows: int, raster: Array = NO_RASTER
) -> Activity:
    """Run every trial from rest on `padded_weights`. Spikes also go to a `Trials` buffer `raster`, if given."""
    lengths = events.trial_starts[1:] - events.trial_starts[:-1]
    activity = Activity.blank(lengths, n_windows, population.size)
    tallies = np.zeros((2, _LANES), np.int32)
    sums = aligned_zeros(events.words.shape[1] * 1024, _LANES, weights.dtype)
    _run(weights, population, events, sums, tallies, activity, raster)
    return activity


@inline
def _tabulate(weights: Array, column: int, sums: Array) -> None:
    """Row 256 b + p of `sums` becomes the drive when byte b of the events holds the pattern p."""
    for line in range(len(weights)):
        first, n_known = line // _BYTE << _BYTE, 1 << line % _BYTE
        row = load(weights, line, column)
        for pattern in range(first, first + n_known):
            store(sums, pattern + n_known, 0, load(sums, pattern, 0) + row)


@inline
def _word_drive(sums: Array, word: int, bits: int) -> Vector:
    first = word << 10
    low = load(sums, first + (bits & 255), 0) + load(sums, first + 256 + (bits >> 8 & 255), 0)
    return low + (load(sums, first + 512 + (bits >> 16 & 255), 0) + load(sums, first + 768 + (bits >> 24), 0))


@kernel
def _run(
    weights: Array,
    population: Population,
    events: Events,
    sums: Array,
    tallies: Array,
    activity: Activity,
    raster: Array,
) -> None:
    n_trials, n_windows, n_neurons = activity.counts.shape
    for column in range(0, n_neurons, _LANES):
        _tabulate(weights, column, sums)
        n_used = min(_LANES, n_neurons - column)
        kept, bias = load(population.cells, KEPT, column), load(population.cells, BIAS, column)
        for trial in range(n_trials):
            start, n_steps = events.trial_starts[trial], activity.lengths[trial]
            voltage = recovery = filled(kept, 0)
            total = silent_steps = filled(load(tallies, _TOTAL, 0), 0)
            for window in range(n_windows):
                earlier = total
                end = window_start(window + 1, n_windows, n_steps)
                for step in range(window_start(window, n_windows, n_steps), end):
                    words = events.words[np.uint64(start + step)]
                    drive = _word_drive(sums, 0, words[0])
                    for word in range(1, len(words)):
                        keep_rolled()
                        drive = drive + _word_drive(sums, word, words[word])
                    voltage, recovery, fired = advance(population.constants, voltage, recovery, kept, bias, drive)
                    total = total + widen(fired, total)
                    silent_steps = silent_steps + widen(total == 0, total)
                    if len(raster):
                        store(tallies, _TOTAL, 0, widen(fired, total))
                        for lane in range(n_used):
                            raster[start * n_neurons + (column + lane) * n_steps + step] = tallies[_TOTAL, lane]
                store(tallies, _TOTAL, 0, total - earlier)
                for lane in range(n_used):
                    activity.counts[trial, window, column + lane] = tallies[_TOTAL, lane]
            store(tallies, _SILENT_STEPS, 0, silent_steps)
            for lane in range(n_used):
                activity.first_step[trial, column + lane] = tallies[_SILENT_STEPS, lane]
