"""Finding trials that must not be learnt from: flat ones, and those in another unit than the rest."""

import numpy as np

from lavasp.errors import InputError, listed
from lavasp.network import screening
from lavasp.network.fields import Array
from lavasp.network.trials import Trials

# Gaps between neighbouring sizes. Classes such as rest and running can differ greatly, but trials of one class cannot.
_UNIT_GAP_WITHIN_CLASS = 100.0
_UNIT_GAP_BETWEEN_CLASSES = 10_000.0


def amplitudes_of(trials: Trials) -> screening.Amplitudes:
    if not trials.is_ragged:
        return screening.amplitudes(trials.padded())
    measured = trials.map_by_length(lambda X: np.column_stack(screening.amplitudes(X)))
    return screening.Amplitudes(*measured.T)


def sizes_of(amplitudes: screening.Amplitudes) -> Array:
    """One number for each trial that a glitch does not raise. It is 0 only for a flat trial."""
    return np.where(amplitudes.without_glitches > 0, amplitudes.without_glitches, amplitudes.mean)


def stray_flat_trials(amplitudes: screening.Amplitudes, class_indices: Array) -> Array:
    """A mask of the flat trials, apart from those of a class that is mostly still, such as "off" or sparse events."""
    is_still_class = 2 * np.bincount(class_indices, amplitudes.still_share > 0.5) >= np.bincount(class_indices)
    return np.asarray((amplitudes.mean == 0) & ~is_still_class[class_indices])


def off_scale(sizes: Array, class_indices: Array) -> Array:
    """A mask of the sizes that a wide gap parts from most others."""
    if sizes.max() <= _UNIT_GAP_WITHIN_CLASS * sizes.min():
        return np.zeros(len(sizes), bool)
    is_off = beyond_gap(sizes, _UNIT_GAP_BETWEEN_CLASSES)
    if is_off.any():
        return is_off
    for index in np.unique(class_indices):
        members = class_indices == index
        is_off[members] = beyond_gap(sizes[members], _UNIT_GAP_WITHIN_CLASS)
    return is_off


def beyond_gap(sizes: Array, gap: float) -> Array:
    """A mask of the sizes that a factor of more than `gap` parts from the largest cluster of sizes."""
    live = np.flatnonzero(sizes)
    is_off = np.zeros(len(sizes), bool)
    if len(live) > 1:
        rising = live[np.argsort(sizes[live])]
        cluster = np.r_[0, np.cumsum(sizes[rising[1:]] > gap * sizes[rising[:-1]])]
        is_off[rising] = cluster != np.bincount(cluster).argmax()
    return is_off


def check_training_trials(trials: Trials, amplitudes: screening.Amplitudes, class_indices: Array) -> None:
    """Refuse constant data, and trials that are flat or in another unit, unless they have been screened already."""
    sizes = sizes_of(amplitudes)
    if not sizes.any() and len({trial[:, 0].tobytes() for trial in trials}) == 1:
        raise InputError("The data is constant: every channel is flat, so there is nothing to learn from.")
    if sizes.min() == sizes.max() and all(np.array_equal(trial, trials[0]) for trial in trials):
        raise InputError("The data is constant: every trial holds the same signal, so there is nothing to learn from.")
    if trials.is_screened:
        return
    if (is_flat := stray_flat_trials(amplitudes, class_indices)).any():
        raise InputError(
            f"{trial_numbers(is_flat)}: The signal is flat on every channel, as from an unplugged sensor. "
            "Leave such trials out."
        )
    if (is_off := off_scale(sizes, class_indices)).any():
        raise InputError(f"{trial_numbers(is_off)}: {unit_complaint(sizes, is_off)}")


def unit_complaint(sizes: Array, is_off: Array) -> str:
    usual_size = np.median(sizes[~is_off & (sizes > 0)])
    return (
        f"The signal changes by about {np.median(sizes[is_off]):.3g} per step, but by {usual_size:.3g} elsewhere in "
        "the data. Is it in another unit, such as volts for microvolts? Convert it, or leave it out."
    )


def trial_numbers(mask: Array) -> str:
    """Such as "Trials 3, 7 (counted from 0)"."""
    numbers = np.flatnonzero(mask).tolist()
    return f"Trial{'s' * (len(numbers) > 1)} {listed(numbers)} (counted from 0)"
