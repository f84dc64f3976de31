"""The trials that a run can use. An official test side stays whole, so only its training side loses any."""

from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.training_trials import amplitudes_of, off_scale, sizes_of, stray_flat_trials, unit_complaint

# A few trials far from all others are dropouts or artefacts. More are a part of the data in another unit.
_MAX_OFF_SCALE_SHARE = 0.02


def usable_trials(data: Dataset) -> tuple[Array, dict[str, Any]]:
    """The indices of the trials that a run uses, and the summary's account of those that it leaves out."""
    if data.is_table:
        return np.arange(len(data)), {}
    is_test = np.zeros(len(data), bool) if data.is_test is None else data.is_test
    class_indices = np.unique(data.labels, return_inverse=True)[1]
    amplitudes = amplitudes_of(data.trials)
    sizes = sizes_of(amplitudes)
    is_off_scale = off_scale(sizes, class_indices)
    if is_off_scale.mean() > _MAX_OFF_SCALE_SHARE:
        raise InputError(f"In {data.name_trials(is_off_scale)}: {unit_complaint(sizes, is_off_scale)}")
    reasons = {
        "as_flat": stray_flat_trials(amplitudes, class_indices),
        "as_off_scale": is_off_scale,
        "as_copies": _copies(data, class_indices, is_test) & (sizes > 0),  # flat trials are equal without being copies
        "for_overlapping_test_trials": _overlapping(data, is_test),
    }
    is_kept, account = np.ones(len(data), bool), {}
    for reason, applies in reasons.items():
        is_left_out = applies & is_kept & ~is_test
        if is_left_out.any():
            account[f"left_out_{reason}"] = int(is_left_out.sum())
            is_kept &= ~is_left_out
    if not (is_kept & ~is_test).any():
        raise InputError("Every training trial shares samples with the official test side, so no honest test exists.")
    if (is_faulty := (reasons["as_flat"] | is_off_scale) & ~is_test).any():
        return np.flatnonzero(is_kept), account | {"faulty_trials": data.name_trials(is_faulty)}
    return np.flatnonzero(is_kept), account


def _copies(data: Dataset, class_indices: Array, is_test: Array) -> Array:
    """A mask of all but one of each set of equal trials with one label. A test trial is the one, where there is any."""
    order = np.argsort(~is_test, kind="stable")
    keys = np.column_stack([data.trials.fingerprints().view(np.int64), class_indices])
    is_copy = np.ones(len(data), bool)
    is_copy[order[np.unique(keys[order], axis=0, return_index=True)[1]]] = False
    return is_copy


def _overlapping(data: Dataset, is_test: Array) -> Array:
    """A mask of the trials that share samples with a test trial."""
    origins, overlaps = data.origins, np.zeros(len(data), bool)
    if is_test.any() and "first_step" in origins:
        firsts, ends = origins["first_step"], origins["end_step"]
        n_begun_before_end = np.searchsorted(np.sort(firsts[is_test]), ends, "left")
        n_ended_before_start = np.searchsorted(np.sort(ends[is_test]), firsts, "right")
        overlaps = n_begun_before_end > n_ended_before_start
    return overlaps
