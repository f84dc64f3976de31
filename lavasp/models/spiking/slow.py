"""Finding spatial filters for slow potentials."""

import numpy as np
from scipy import linalg

from lavasp.models.spiking.labelled import Labelled
from lavasp.models.spiking.sources import GLITCH_SPREADS, Source, chance_of_difference, inverse, shrunk
from lavasp.network.encoders import MOST_LAG_STEPS, N_SECTIONS
from lavasp.network.fields import Array

_N_TIME_BINS = 4
_MOST_SLOW_FILTERS = 3
_SLOW_FALSE_ALARMS = 0.001  # how often labels that mean nothing may pass for a filter
_NO_FILTER = np.array([[1.0, 0, 0, 1, 0, 0]] * N_SECTIONS)


def slow_sources(data: Labelled) -> list[Source]:
    """Fisher's filters for the slow course of the level, and of the change since the trial began."""
    trials, shares = data.trials, data.class_shares()
    n_bins = min(_N_TIME_BINS, trials.lengths.min())
    levels, onsets = np.empty((len(trials), trials.n_rows, n_bins)), np.empty((len(trials), trials.n_rows, 1))
    for length in np.unique(trials.lengths):
        members = np.flatnonzero(trials.lengths == length)
        cube = (trials.take(members) if trials.is_ragged else trials).padded()
        edges = np.arange(n_bins + 1) * length // n_bins
        onsets[members] = cube[:, :, :1]
        for index in range(n_bins):
            levels[members, :, index] = cube[:, :, edges[index] : edges[index + 1]].mean(axis=2, dtype=float)

    levels, onsets, sources = levels[data.order], onsets[data.order], []
    for lag_steps, raw in ((0, levels), (min(trials.lengths.max(), MOST_LAG_STEPS), levels - onsets)):
        centred = raw - np.median(raw, axis=(0, 2))[:, None]
        # Measured against the level, so that rounding in a flat channel is not taken for a signal.
        spreads = np.quantile(np.abs(centred), 0.8, axis=(0, 2))
        gains = inverse(spreads * (spreads > 1e-12 * np.abs(levels).max(axis=(0, 2))))
        courses = (centred * gains[:, None]).clip(-GLITCH_SPREADS, GLITCH_SPREADS)
        filters = _fisher_filters(courses, shares)
        unseen = filters[1:][data.folds].swapaxes(1, 2) @ courses
        for index in np.flatnonzero(chance_of_difference(unseen.swapaxes(1, 2), data.classes) < _SLOW_FALSE_ALARMS):
            sources.append(Source(filters[:, :, index] * gains, _NO_FILTER, int(lag_steps)))
    return sources


def _fisher_filters(courses: Array, shares: Array) -> Array:
    """(1 + N_FOLDS, channels, filters), each fold's turned to match those of all trials."""
    n_channels = courses.shape[1]
    n_filters = min(n_channels, shares.shape[1] - 1, _MOST_SLOW_FILTERS)
    versions: list[Array] = []
    for members in shares:
        sizes, used = members.sum(axis=1), courses[members.any(axis=0)]
        centre = used.sum(axis=0) / max(len(used), 1)
        offsets = np.tensordot(members, courses, 1) - sizes[:, None, None] * centre
        offsets *= inverse(np.sqrt(sizes))[:, None, None]
        between, total = (np.tensordot(each, each, ((0, 2), (0, 2))) for each in (offsets, used - centre))
        noise = shrunk(total - between + 1e-6 * total, 0.005)
        filters = linalg.eigh(between, noise, subset_by_index=(n_channels - n_filters, n_channels - 1))[1][:, ::-1]
        if not versions:
            yardstick, reference = noise, filters
        filters = filters / np.sqrt(np.einsum("ci,ci->i", filters, yardstick @ filters))
        left, _, right = np.linalg.svd(filters.T @ yardstick @ reference)
        versions.append(filters @ left @ right)
    return np.array(versions)
