"""What readouts need to know of a raster."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lavasp.engine.compiling import inline, kernel
from lavasp.engine.layout import row_span
from lavasp.network.fields import Array
from lavasp.network.trials import Trials

NO_RASTER = np.zeros(0, np.bool_)  # tells a kernel to count spikes without keeping them


class Activity(NamedTuple):
    counts: Array  # (trials, windows, neurons) spikes in equal parts of each trial
    first_step: Array  # (trials, neurons); the trial's length for a silent neuron, -1 under held input
    lengths: Array  # (trials,) steps

    @classmethod
    def blank(cls, lengths: Array, n_windows: int, n_neurons: int) -> "Activity":
        shape = len(lengths), n_windows, n_neurons
        return cls(np.zeros(shape, np.int32), np.zeros(shape[::2], np.int32), lengths)

    @classmethod
    def join(cls, pieces: Sequence["Activity"]) -> "Activity":
        return pieces[0] if len(pieces) == 1 else cls(*map(np.concatenate, zip(*pieces, strict=True)))

    @classmethod
    def of(cls, raster: Trials, n_windows: int) -> "Activity":
        activity = cls.blank(raster.lengths, n_windows, raster.n_rows)
        _summarise(raster.values, activity)
        return activity

    def take(self, trials: Array) -> "Activity":
        return Activity(*(part[trials] for part in self))

    @property
    def spikes_per_step(self) -> Array:
        """Each neuron's firing rate over all trials."""
        rates: Array = self.counts.sum(axis=(0, 1)) / self.lengths.sum()
        return rates


@inline
def window_start(window: int, n_windows: int, n_steps: int) -> int:
    return n_steps * window // n_windows


@kernel
def _summarise(raster: Array, activity: Activity) -> None:
    n_trials, n_windows, n_neurons = activity.counts.shape
    position = 0
    for trial in range(n_trials):
        n_steps = activity.lengths[trial]
        for neuron in range(n_neurons):
            first = 0
            while first < n_steps and not raster[position + first]:
                first += 1
            activity.first_step[trial, neuron] = first
            for window in range(n_windows):
                start, end = (
                    window_start(window, n_windows, n_steps),
                    window_start(window + 1, n_windows, n_steps),
                )
                for step in range(start, end):
                    activity.counts[trial, window, neuron] += raster[position + step]
            position += n_steps


def spikes_per_row(spikes: Trials) -> Array:
    """Totals as (trials, rows)."""
    totals = np.zeros((len(spikes), spikes.n_rows), np.int64)
    _total(spikes.values, spikes.starts, totals)
    return totals


@kernel
def _total(values: Array, starts: Array, totals: Array) -> None:
    for trial in range(len(totals)):
        for row in range(totals.shape[1]):
            counts, total = values[row_span(starts, totals.shape[1], trial, row)], 0
            for step in range(len(counts)):
                total += counts[step]
            totals[trial, row] = total
