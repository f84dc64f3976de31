"""Finding the front end: bands whose power tells the classes apart, and spatial filters.

A spatial filter flatters the trials it was fitted on, and the readout would then trust it too much. So each
is also fitted without each of a few folds, and training trials are seen through the version that lacks them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, linalg, signal, special

from lavasp.network.encoders import MOST_LAG_STEPS, N_SECTIONS
from lavasp.network.fields import Array
from lavasp.network.trials import Trials

N_FOLDS = 4
MOST_BANDS = 8
_LEAST_STEPS_FOR_BANDS = 64
_MOST_SPECTRUM_STEPS = 2048
_MOST_SPECTRUM_VALUES = 1 << 23
_N_TIME_BINS = 4
_MOST_SLOW_FILTERS = 3
# How often labels that mean nothing may pass for a band of one width, or for a slow filter.
_BAND_FALSE_ALARMS = 0.1
_SLOW_FALSE_ALARMS = 0.001
_GLITCH_SPREADS = 8
_NO_FILTER = np.array([[1.0, 0, 0, 1, 0, 0]] * N_SECTIONS)

Band = tuple[float, float]  # in cycles per step


@dataclass(frozen=True)
class Source:
    mixings: Array  # (1 + N_FOLDS, channels): fitted on all trials, then without each fold
    sections: Array
    lag_steps: int = 0
    band: Band | None = None


@dataclass(frozen=True)
class Labelled:
    """Training trials in an order of which every beginning holds all classes evenly. `trials` is not copied."""

    trials: Trials
    order: Array
    classes: Array  # indices, like `folds` in that order
    folds: Array

    @classmethod
    def dealt(cls, trials: Trials, classes: Array, rng: np.random.Generator) -> "Labelled":
        by_class, sizes = np.lexsort((rng.random(len(classes)), classes)), np.bincount(classes)
        place_in_class = (np.arange(len(classes)) - (sizes.cumsum() - sizes).repeat(sizes)) / sizes.repeat(sizes)
        dealing = np.argsort(place_in_class, kind="stable")
        return cls(trials, by_class[dealing], classes[by_class[dealing]], dealing % N_FOLDS)

    def __len__(self) -> int:
        return len(self.order)

    def first(self, count: int) -> "Labelled":
        return self.part(slice(count))

    def part(self, which: slice | Array) -> "Labelled":
        return Labelled(self.trials, self.order[which], self.classes[which], self.folds[which])

    def gathered(self) -> Trials:
        return self.trials.take(self.order)

    def class_shares(self) -> Array:
        """(1 + N_FOLDS, classes, trials): 1 where a trial is of that class and outside that fold."""
        outside = self.folds != np.arange(-1, N_FOLDS)[:, None]
        return np.asarray(outside[:, None] & (self.classes == np.unique(self.classes)[:, None]), float)


def chance_of_difference(values: Array, classes: Array) -> Array:
    """One-way ANOVA's p-value for the strongest entry along axis 1 of (trials, entries, ...) values."""
    one_hot = (classes == np.unique(classes)[:, None]).astype(values.dtype)
    centred = (values - values.mean(axis=0)).reshape(len(values), -1)
    between = ((one_hot @ centred) ** 2 / one_hot.sum(axis=1, keepdims=True)).sum(axis=0)
    within = np.maximum(np.einsum("ti,ti->i", centred, centred) - between, 0) + 1e-12
    freedom = max(len(one_hot) - 1, 1), max(len(values) - len(one_hot), 1)
    ratios = (between / within * (freedom[1] / freedom[0])).reshape(values.shape[1:])
    return np.asarray(special.fdtrc(*freedom, ratios.max(axis=0).astype(float)) * values.shape[1])


def _shrunk(covariance: Array, share: float) -> Array:
    size = covariance.shape[-1]
    mean_variance = np.trace(covariance, axis1=-2, axis2=-1)[..., None, None] / size
    return np.asarray((1 - share) * covariance + (share * mean_variance + 1e-12) * np.eye(size))


def _inverse(spreads: Array) -> Array:
    """A flat channel gets no weight."""
    return np.asarray(np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0))


class Spectra:
    """The spectra of the trials' whitened steps, which have neither offsets nor glitches."""

    def __init__(self, data: Labelled) -> None:
        trials = data.trials
        self.n_steps = n_steps = min(int(np.median(trials.lengths)) - 1, _MOST_SPECTRUM_STEPS)
        n_trials = min(len(trials), max(_MOST_SPECTRUM_VALUES // (trials.n_rows * n_steps), 64))
        self.data = data.first(n_trials)
        steps = np.zeros((n_trials, trials.n_rows, n_steps))
        for row, trial in zip(steps, map(trials.__getitem__, self.data.order), strict=True):
            middle = trial[:, max(trial.shape[1] - n_steps - 1, 0) // 2 :][:, : n_steps + 1]
            np.subtract(middle[:, 1:], middle[:, :-1], out=row[:, : middle.shape[1] - 1])
        gains = _inverse(np.median(np.sqrt(np.einsum("tcs,tcs->tc", steps, steps) / n_steps), axis=0))
        scaled = (
            np.multiply(steps, gains[:, None], out=steps)
            .clip(-_GLITCH_SPREADS, _GLITCH_SPREADS, steps)
            .astype(np.float32)
        )
        strengths, axes = np.linalg.eigh(_shrunk((scaled @ scaled.swapaxes(1, 2)).mean(axis=0, dtype=float), 0.02))
        whitening = axes / np.sqrt(strengths / n_steps) @ axes.T
        self.unmixing = whitening * gains
        tapered = whitening.astype(np.float32) @ scaled * signal.windows.tukey(n_steps, 0.25).astype(np.float32)
        self.n_padded = fft.next_fast_len(n_steps, real=True)
        self.values = fft.rfft(tapered, self.n_padded)

    def telling_bands(self) -> list[Band]:
        """Bands of 3, 9, 27... bins in which power differs between classes, strongest first, none overlapping."""
        n_bins, found, width = self.values.shape[2], [], 3
        power = (self.values.real**2 + self.values.imag**2)[:, :, 2:] + np.float32(1e-12)
        while width <= n_bins // 4:
            # `power` holds thirds of this width, so bands that overlap by two thirds are sums of three.
            in_band = power[:, :, :-2] + power[:, :, 1:-1] + power[:, :, 2:]
            either = in_band, in_band.sum(axis=1, keepdims=True)
            chances = np.minimum(*(chance_of_difference(np.log(each), self.data.classes) for each in either))
            chances *= 2 * n_bins / width
            starts = 2 + np.flatnonzero(passed := chances < _BAND_FALSE_ALARMS) * (width // 3)
            found += [(p, low, low + width) for p, low in zip(chances[passed], starts, strict=True) if 2 * low >= width]
            power, width = in_band[:, :, ::3], 3 * width
        chosen: list[tuple[int, int]] = []
        for _, low, high in sorted(found):
            if len(chosen) < MOST_BANDS and all(high <= start or low >= end for start, end in chosen):
                chosen.append((low, high))
        return [((low - 0.5) / self.n_padded, min((high - 0.5) / self.n_padded, 0.4999)) for low, high in chosen]

    def spatial_filters(self, band: Band, n_filters: int, shrinkage: float) -> Iterator[Array]:
        """Common spatial patterns of one class against the rest, the most lopsided first."""
        low, high = (round(edge * self.n_padded + 0.5) for edge in band)
        low = min(low, self.values.shape[2] - 1)
        parts = np.ascontiguousarray(self.values[:, :, low : max(high, low + 1)]).view(np.float32)
        covariances, own = parts @ parts.swapaxes(1, 2), self.data.class_shares()
        inside, outside = (
            _shrunk(
                np.tensordot(np.float32(shares / (shares.sum(axis=2, keepdims=True) + 1e-9)), covariances, 1), shrinkage
            )
            for shares in (own, own.sum(axis=1, keepdims=True) - own)
        )
        both, n_contrasts = inside + outside, own.shape[1] if own.shape[1] > 2 else 1
        lopsided = [
            linalg.eigh(inside[0, k], both[0, k], eigvals_only=True, check_finite=False) for k in range(n_contrasts)
        ]
        pooled = covariances.mean(axis=0, dtype=float)
        for place in np.argsort(-np.abs(np.ravel(lopsided) - 0.5), kind="stable")[:n_filters]:
            k, index = divmod(place, len(pooled))
            filters = np.array([
                linalg.eigh(a, b, subset_by_index=(index, index), check_finite=False)[1][:, 0]
                for a, b in zip(inside[:, k], both[:, k], strict=True)
            ])  # fmt: skip
            overlaps = filters @ pooled @ filters.T
            yield (
                filters * (np.sign(overlaps[0]) * _inverse(np.sqrt(overlaps.diagonal().clip(0))))[:, None]
            ) @ self.unmixing


def band_sources(data: Labelled, bands: Sequence[Band] | None, n_filters: int, shrinkage: float) -> list[Source]:
    """Sources for the given bands, or else for those found. Without spatial filters, each channel is one."""
    if bands is None and np.median(data.trials.lengths) < _LEAST_STEPS_FOR_BANDS:
        return []
    spectra, sources = Spectra(data), []
    for band in spectra.telling_bands() if bands is None else bands:
        sections = signal.butter(N_SECTIONS, band, "bandpass", output="sos", fs=1)
        channelwise = (np.tile(row, (1 + N_FOLDS, 1)) for row in np.eye(data.trials.n_rows))
        mixings = spectra.spatial_filters(band, n_filters, shrinkage) if n_filters else channelwise
        sources += [Source(mixing, sections, band=band) for mixing in mixings]
    return sources


def slow_sources(data: Labelled) -> list[Source]:
    """Fisher's filters for the slow course of the level, and of the change since the trial began."""
    trials, shares = data.trials, data.class_shares()
    n_bins = min(_N_TIME_BINS, trials.lengths.min())
    levels, onsets = np.empty((len(trials), trials.n_rows, n_bins)), np.empty((len(trials), trials.n_rows, 1))
    for length in np.unique(trials.lengths):
        members = np.flatnonzero(trials.lengths == length)
        cube, edges = (
            (trials.take(members) if trials.is_ragged else trials).padded(),
            np.arange(n_bins + 1) * length // n_bins,
        )
        onsets[members] = cube[:, :, :1]
        for index in range(n_bins):
            levels[members, :, index] = cube[:, :, edges[index] : edges[index + 1]].mean(axis=2, dtype=float)

    levels, onsets, sources = levels[data.order], onsets[data.order], []
    for lag_steps, raw in ((0, levels), (min(trials.lengths.max(), MOST_LAG_STEPS), levels - onsets)):
        centred = raw - np.median(raw, axis=(0, 2))[:, None]
        # Measured against the level, so that rounding in a flat channel is not taken for a signal.
        spreads = np.quantile(np.abs(centred), 0.8, axis=(0, 2))
        gains = _inverse(spreads * (spreads > 1e-12 * np.abs(levels).max(axis=(0, 2))))
        courses = (centred * gains[:, None]).clip(-_GLITCH_SPREADS, _GLITCH_SPREADS)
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
        offsets = (np.tensordot(members, courses, 1) - sizes[:, None, None] * centre) * _inverse(np.sqrt(sizes))[
            :, None, None
        ]
        between, total = (np.tensordot(each, each, ((0, 2), (0, 2))) for each in (offsets, used - centre))
        noise = _shrunk(total - between + 1e-6 * total, 0.005)
        filters = linalg.eigh(between, noise, subset_by_index=(n_channels - n_filters, n_channels - 1))[1][:, ::-1]
        if not versions:
            yardstick, reference = noise, filters
        filters = filters / np.sqrt(np.einsum("ci,ci->i", filters, yardstick @ filters))
        left, _, right = np.linalg.svd(filters.T @ yardstick @ reference)
        versions.append(filters @ left @ right)
    return np.array(versions)
