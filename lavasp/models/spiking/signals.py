"""The signals that neurons can listen to, their ladders, and the training trials as spikes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from lavasp.engine.activity import Activity, spikes_per_row
from lavasp.engine.encoding import encode, signal_values
from lavasp.engine.filtering import run_front_end
from lavasp.engine.jobs import job_spans
from lavasp.engine.layers import Layer
from lavasp.engine.threads import map_threads
from lavasp.errors import InputError
from lavasp.models.quantiles import quantile_in_place
from lavasp.models.spiking.labelled import N_FOLDS, Labelled
from lavasp.models.spiking.sources import Source
from lavasp.network.encoders import FrontEnd, ThresholdEncoder
from lavasp.network.fields import Array
from lavasp.network.neurons import Neurons
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials

_TOP_RUNG_QUANTILE = 0.98
# Keeps rungs off the values of quantised data, where a change of unit could tip the comparison.
_OFF_THE_GRID = 1.01371
_LADDER_STEPS = 8000
_LEAST_LADDER_TRIALS = 16
_MOST_KEPT_BYTES = 1 << 28
_TYPICAL_NEURONS = 512

Result = TypeVar("Result")


class Signals:
    """A neuron listens within one family: one lag on the channels, the bands, or one kind of slow source."""

    def __init__(
        self, data: Labelled, lags: Sequence[int], sources: list[Source], n_rungs: int, filtered_share: float
    ) -> None:
        n_channels, self._sources = data.trials.n_rows, sources
        table = [(channel, lag, family) for family, lag in enumerate(lags) for channel in range(n_channels)]
        self.band_family = len(lags)
        for index, one in enumerate(sources, n_channels):
            table.append((index, one.lag_steps, self.band_family + (0 if one.band else 2 if one.lag_steps else 1)))
        source, lag_steps, family = np.array(table).T
        unfitted = ThresholdEncoder(n_channels, source, lag_steps, 0 * source, 0 * source, n_rungs, self._front_end(0))
        centre, top = _ladders(unfitted, data)
        live = top > 0
        if not live.any():
            raise InputError("Every channel is flat, so there is nothing to learn from.")
        heights = top[live] / n_rungs * _OFF_THE_GRID
        self.encoder = replace(
            unfitted, source=source[live], lag_steps=lag_steps[live], centre=centre[live], rung_height=heights
        )
        self._fold_encoders = [
            replace(self.encoder, front_end=self._front_end(1 + fold)) for fold in range(N_FOLDS * bool(sources))
        ]
        self.family: Array = family[live]
        family_shares = [(1 - filtered_share) / len(lags)] * len(lags)
        family_shares += [filtered_share * part for part in (1, 0.4, 0.4)]
        self.shares: Array = np.array(family_shares)[self.family] / np.bincount(self.family)[self.family]

    def _front_end(self, version: int) -> FrontEnd | None:
        if not self._sources:
            return None
        mixing = np.array([source.mixings[version] for source in self._sources])
        return FrontEnd(mixing, np.array([source.sections for source in self._sources]))

    def training_lines(self, data: Labelled) -> Trials:
        """Trials as spikes, each through the filters that were fitted without it."""
        if not self._sources:
            return encode(self.encoder, data.gathered())
        lines: dict[int, Array] = {}
        for fold in np.unique(data.folds):
            members = np.flatnonzero(data.folds == fold)
            lines.update(zip(members, encode(self._fold_encoders[fold], data.part(members).gathered()), strict=True))
        return Trials.stack([lines[index] for index in range(len(data))])

    def bands(self, used: Array) -> Array:
        """The (low, high) edges, in cycles per step, of the bands among these signals."""
        indices = self.encoder.source[used] - self.encoder.n_channels
        return np.array(sorted({band for index in indices[indices >= 0] if (band := self._sources[index].band)}))

    def encoder_for(self, used: Array) -> ThresholdEncoder:
        """The encoder of these signals alone, without the filters that they do not need."""
        encoder, n_channels = self.encoder, self.encoder.n_channels
        source = encoder.source[used]
        needed = np.unique(source[source >= n_channels])
        front_end, rows = encoder.front_end, needed - n_channels
        return ThresholdEncoder(
            n_channels,
            np.where(source < n_channels, source, n_channels + np.searchsorted(needed, source)),
            encoder.lag_steps[used],
            encoder.centre[used],
            encoder.rung_height[used],
            encoder.n_rungs,
            FrontEnd(front_end.mixing[rows], front_end.sections[rows]) if front_end and len(rows) else None,
        )


class TrainingSpikes:
    """Training trials as spikes, in pieces that are kept while they are small and else encoded anew."""

    def __init__(self, signals: Signals, data: Labelled, n_jobs: int | None) -> None:
        self._signals, self.data, self._n_jobs = signals, data, n_jobs
        n_lines = signals.encoder.n_lines
        self._pieces = [
            data.part(span) for span in job_spans(len(data), data.trials, n_lines, _TYPICAL_NEURONS, n_jobs)
        ]
        self._kept: dict[int, Trials] = {}
        self._keeps = data.trials.total_steps * n_lines <= _MOST_KEPT_BYTES

    def _map(self, function: Callable[[Trials], Result]) -> list[Result]:
        def on_piece(index: int) -> Result:
            lines = self._kept.get(index) or self._signals.training_lines(self._pieces[index])
            if self._keeps:
                self._kept[index] = lines
            return function(lines)

        return list(map_threads(on_piece, range(len(self._pieces)), self._n_jobs))

    def signal_spikes(self) -> Array:
        """Spikes on both lines of each signal, as (trials, signals)."""
        per_line = np.concatenate(self._map(spikes_per_row), dtype=float)
        return np.asarray(per_line[:, ::2] + per_line[:, 1::2])

    def activity(self, synapses: Synapses, neurons: Neurons, n_windows: int) -> Activity:
        layer = Layer(synapses, neurons, self._signals.encoder.n_lines, self._signals.encoder.n_rungs)
        return Activity.join(self._map(lambda lines: layer.run(lines, n_windows)))


def _ladders(encoder: ThresholdEncoder, data: Labelled) -> tuple[Array, Array]:
    """Each signal's centre and the height of its top rung, from the first trials."""
    trials = data.first(max(_LEAST_LADDER_TRIALS, _LADDER_STEPS * len(data) // data.trials.total_steps)).gathered()
    filtered = run_front_end(encoder.front_end, trials)
    centre, top = np.zeros((2, len(encoder.source)))
    for index, (source, lag_steps) in enumerate(zip(encoder.source, encoder.lag_steps, strict=True)):
        rows, row = (trials, source) if source < trials.n_rows else (filtered, source - trials.n_rows)
        values = signal_values(rows, row, lag_steps)[0]
        centre[index] = 0 if lag_steps else quantile_in_place(values, 0.5)
        sizes = np.abs(values - centre[index])
        top[index] = quantile_in_place(sizes, _TOP_RUNG_QUANTILE) or sizes.max()
    return centre, top
