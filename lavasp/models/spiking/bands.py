"""Finding bands whose power tells the classes apart, and spatial filters for them."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft, linalg, signal

from lavasp.models.spiking.labelled import N_FOLDS, Labelled
from lavasp.models.spiking.sources import GLITCH_SPREADS, Band, Source, chance_of_difference, inverse, shrunk
from lavasp.network.encoders import N_SECTIONS
from lavasp.network.fields import Array

MOST_BANDS = 8
_LEAST_STEPS_FOR_BANDS = 64
_MOST_SPECTRUM_STEPS = 2048
_MOST_SPECTRUM_VALUES = 1 << 23
_BAND_FALSE_ALARMS = 0.1  # how often labels that mean nothing may pass for a band of one width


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
        gains = inverse(np.median(np.sqrt(np.einsum("tcs,tcs->tc", steps, steps) / n_steps), axis=0))
        steps *= gains[:, None]
        scaled = steps.clip(-GLITCH_SPREADS, GLITCH_SPREADS, out=steps).astype(np.float32)
        strengths, axes = np.linalg.eigh(shrunk((scaled @ scaled.swapaxes(1, 2)).mean(axis=0, dtype=float), 0.02))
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
            shrunk(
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
            gains = np.sign(overlaps[0]) * inverse(np.sqrt(overlaps.diagonal().clip(0)))
            yield filters * gains[:, None] @ self.unmixing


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
