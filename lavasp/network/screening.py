"""Telling trials that are unlike those of training, on which a network's answer would mean nothing.

Lava bundles get a copy of this file, so it imports nothing of lavasp. `X` is (trials, channels, steps) throughout.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Well beyond the spread between recordings, and well short of the 1,000 between two unit prefixes.
AMPLITUDE_TOLERANCE = 30.0
# A new person's EEG came up to 28 dB above one other person's. A band-pass mostly takes 50 dB or more.
SPECTRUM_TOLERANCE_DB = 35.0
# Rounding fills an empty band too, but only faintly.
_FAINT_DB = -30.0
# Slow waves that rise this far above those of training, and above its strong bands, would swamp the encoder.
_DRIFT_TOLERANCE_DB = 20.0
_SWAMPING_DB = 5.0
NEARLY_FLAT = 0.999
# Between the 13 dB that band-passed test trials have reached and the 30 dB that `Preprocessing.is_evident` asks for.
_BAND_PASSED_BELOW_DB = 20.0

# In cycles per step. One more level, the last, is that of the signal's offset from zero.
_BAND_EDGES = np.array([0, 1 / 256, 1 / 128, 1 / 64, 1 / 32, 1 / 16, 1 / 8, 0.18, 0.25, 0.35, 0.43, 0.5])
N_LEVELS = len(_BAND_EDGES)
# A level that no training trial reached counts as filtered out.
_EMPTY_BELOW_DB = np.array([-40.0] * (N_LEVELS - 1) + [-10.0])
_ROUNDING_DB = -95.0  # anything fainter may be the rounding of a saved file
_FAINT_OFFSET_DB = -30.0  # a trial's mean can be this large by chance
_STRONG_WITHIN_DB = 10.0
_MAX_SPECTRUM_CHANNELS = 4
_MAX_SPECTRUM_STEPS = 1024
_SAMPLED_STEPS = 32
_STILL_BELOW_SHARE = 1e-4  # of a trial's larger changes, as after a change of unit within it


class Amplitudes(NamedTuple):
    """Each trial's mean absolute change per step, which is 0 only for a flat trial."""

    mean: Array
    without_glitches: Array  # without the largest tenth of the steps
    still_share: Array  # of the steps at which no channel changes, or of the channels that never do; 1 only if flat


class Expectation(NamedTuple):
    """What the training trials were like. `spectrum` is that of `spectrum_of`, or empty where it is not known."""

    amplitude_low: float
    amplitude_high: float
    fewest_steps: int
    most_steps: int
    max_still_share: float
    spectrum: Array


def amplitudes(X: Array) -> Amplitudes:
    """Measure trials on about 32 steps each, which is enough to tell one unit from another."""
    stride = 1 + X.shape[2] // _SAMPLED_STEPS
    changes = np.subtract(X[:, :, 1::stride], X[:, :, :-1:stride], dtype=float)
    by_step = np.einsum("tcs->ts", np.abs(changes, out=changes)) / X.shape[1]
    by_step.sort(axis=1)
    n_steps = by_step.shape[1]
    n_kept = n_steps - n_steps // 10
    mean = by_step.sum(axis=1) / n_steps
    still_share = (by_step <= _STILL_BELOW_SHARE * by_step[:, n_kept - 1, None]).sum(axis=1) / n_steps
    by_channel = np.einsum("tcs->tc", changes)
    if not by_channel.all():
        still_share = np.maximum(still_share, (by_channel == 0).mean(axis=1))
        missed = mean == 0  # a sparse signal may change only between the sampled steps
        mean[missed] = np.abs(np.diff(X[missed].astype(float))).mean(axis=(1, 2))
        still_share[missed & (mean > 0)] = NEARLY_FLAT
    return Amplitudes(mean, by_step[:, :n_kept].sum(axis=1) / n_kept, still_share)


def band_powers(X: Array) -> Array:
    """(trials, N_LEVELS): each trial's power density in bands of frequency, and then its `_offset_ratios`."""
    excerpt = _excerpt(X)
    offsets = _offsets(excerpt)
    powers = np.empty((len(X), N_LEVELS))
    powers[:, -1] = _offset_ratios(excerpt, offsets)
    taper, bands = _taper_and_bands(excerpt.shape[2])
    excerpt -= offsets[:, :, None]
    excerpt *= taper
    parts = np.fft.rfft(excerpt).view(float)  # real and imaginary, in turn
    powers[:, :-1] = np.einsum("tcf,tcf->tf", parts, parts) @ bands
    return powers


def _excerpt(X: Array) -> Array:
    """A few channels from the middle of each trial, which is enough to tell whether it was filtered."""
    channel_stride = -(-X.shape[1] // _MAX_SPECTRUM_CHANNELS)
    first_step = max(X.shape[2] - _MAX_SPECTRUM_STEPS, 0) // 2
    return X[:, ::channel_stride, first_step : first_step + _MAX_SPECTRUM_STEPS].astype(float, order="C")


def _offsets(X: Array) -> Array:
    return np.asarray(np.einsum("tcs->tc", X) / X.shape[2])


def _offset_ratios(X: Array, offsets: Array) -> Array:
    """The power of each trial's offset from zero, over that of the rest of it."""
    offset_power = np.einsum("tc,tc->t", offsets, offsets)
    total_power = np.einsum("tcs,tcs->t", X, X) / X.shape[2]
    return np.asarray(offset_power / np.maximum(total_power - offset_power, 1e-12 * total_power + 1e-300))


@lru_cache(maxsize=8)
def _taper_and_bands(n_steps: int) -> tuple[Array, Array]:
    """A window of unit energy, and a matrix that averages the spectrum's lines, in two parts each, by band."""
    taper = np.blackman(n_steps + 2)[1:-1]
    lines = np.arange(n_steps // 2 + 1)[:, None]
    edges = np.minimum(np.round(_BAND_EDGES * n_steps), n_steps // 2)
    # A band that is narrower than a line takes the nearest one.
    is_inside = (lines >= edges[:-1]) & (lines < np.maximum(edges[1:], edges[:-1] + 1))
    return taper / np.sqrt(taper @ taper), (is_inside / is_inside.sum(axis=0)).repeat(2, axis=0)


def spectrum_of(powers: Array) -> Array:
    """Two rows of levels in dB, from trials' `band_powers`: those of the typical trial, and the highest of any."""
    densities = powers[:, :-1]
    shares = densities / (densities.sum(axis=1, keepdims=True) + 1e-300)
    typical = np.append(shares.mean(axis=0), np.sort(powers[:, -1])[len(powers) // 2])
    typical_db = _levels_db(typical[None], _decibels(typical))[0]
    highest_db = _levels_db(powers, typical_db).max(axis=0)
    highest_db[-1] = max(highest_db[-1], _FAINT_OFFSET_DB)
    return np.stack([typical_db, highest_db])


def _decibels(powers: Array) -> Array:
    return np.asarray(10 * np.log10(powers + 1e-300))


def _levels_db(powers: Array, typical_db: Array) -> Array:
    """`band_powers` in dB. Bands are relative to those that are typically strong, so a trial's size does not count."""
    is_strong = typical_db[:-1] >= typical_db[:-1].max() - _STRONG_WITHIN_DB
    levels_db = _decibels(powers)
    levels_db[:, :-1] -= _decibels(powers[:, :-1][:, is_strong].mean(axis=1, keepdims=True))
    return np.asarray(np.maximum(levels_db, _ROUNDING_DB))


def excess_db(X: Array, spectrum: Array) -> Array:
    """How far each trial rises above all training trials, at the levels that were empty in those."""
    if spectrum.size == 0 or not (is_empty := spectrum[1] < _EMPTY_BELOW_DB).any():
        return np.zeros(len(X))
    typical_db, highest_db = spectrum
    return np.asarray((_levels_db(band_powers(X), typical_db) - highest_db)[:, is_empty].max(axis=1))


def _is_unfiltered(X: Array, spectrum: Array) -> Array:
    """A mask of the trials that have much of what every training trial lacked."""
    if spectrum.size == 0:
        return np.zeros(len(X), bool)
    typical_db, highest_db = spectrum
    limits_db = np.where(
        highest_db < _EMPTY_BELOW_DB, np.maximum(highest_db + SPECTRUM_TOLERANCE_DB, _FAINT_DB), np.inf
    )
    # Recorded signals are seldom weaker at their lowest frequencies than above them.
    is_high_passed = (np.arange(N_LEVELS) < typical_db[:-1].argmax()) & (typical_db < -_STRONG_WITHIN_DB)
    drift_limits_db = np.maximum(highest_db + _DRIFT_TOLERANCE_DB, _SWAMPING_DB)
    limits_db = np.where(is_high_passed, np.minimum(limits_db, drift_limits_db), limits_db)
    if np.isfinite(limits_db[:-1]).any():
        return np.asarray((_levels_db(band_powers(X), typical_db) > limits_db).any(axis=1))
    if np.isfinite(limits_db[-1]):  # which needs no Fourier transform
        excerpt = _excerpt(X)
        return np.asarray(_decibels(_offset_ratios(excerpt, _offsets(excerpt))) > limits_db[-1])
    return np.zeros(len(X), bool)


def is_band_passed(X: Array, spectrum: Array) -> Array:
    """A mask of the trials that lack what the training trials lacked after their band-pass."""
    return excess_db(X, spectrum) < _BAND_PASSED_BELOW_DB


def shortfall_db(X: Array, spectrum: Array) -> Array:
    """How far each trial falls below the typical training trial, in the band in which it falls furthest."""
    typical_db = spectrum[0]
    return np.asarray((typical_db - _levels_db(band_powers(X), typical_db))[:, :-1].max(axis=1))


def faults(X: Array, expected: Expectation, for_decisions: bool = True) -> dict[str, Array]:
    """What is wrong with these trials: each complaint, with a mask of the trials that it is about.

    Spikes can be simulated for any input in the right unit. Decisions also need a live signal like that of training.
    """
    measured = amplitudes(X)
    is_flat = measured.mean == 0
    too_small = measured.mean < expected.amplitude_low / AMPLITUDE_TOLERANCE
    too_large = measured.without_glitches > (expected.amplitude_high * AMPLITUDE_TOLERANCE or np.inf)
    found = {}
    if (is_off_scale := (too_small | too_large) & ~is_flat).any():
        complaint = (
            f"The signal is far {'smaller' if is_off_scale[too_small].any() else 'larger'} than in training, where it "
            f"changed by {expected.amplitude_low:.3g} to {expected.amplitude_high:.3g} per step. Is it in another "
            "unit, such as volts for microvolts?"
        )
        found[complaint] = is_off_scale
    if not for_decisions:
        return found
    if (is_dead := measured.still_share > expected.max_still_share).any():
        complaint = "The signal is flat, throughout or in most of its steps or channels, as from an unplugged sensor."
        found[complaint] = is_dead
    if complaint := length_complaint(X.shape[2], expected):
        found[complaint] = np.ones(len(X), bool)
    elif (is_unfiltered := _is_unfiltered(X, expected.spectrum) & ~(is_flat | is_dead)).any():
        complaint = (
            "The signal has frequencies or an offset that the training trials lacked, as if those were filtered and it "
            "is not. Filter it in the same way, as the last step, or fit on Dataset.trials, so that the model saves "
            "its band-pass."
        )
        found[complaint] = is_unfiltered
    return found


def length_complaint(n_steps: int, expected: Expectation) -> str:
    """Empty if the network can decide on a trial of this length."""
    if expected.fewest_steps <= n_steps <= expected.most_steps:
        return ""
    return (
        f"There are {n_steps:,} steps, but the model takes {expected.fewest_steps:,} to {expected.most_steps:,}, as "
        "in training. Cut the signal to that length, or train on trials as long as this."
    )
