"""Recognising trials that this process has preprocessed, by their values.

A mark on an array is lost when users join or copy it, and outlives their changes to it. Values are neither. Trials
that are not recognised here are judged by their spectrum: see `lavasp.network.screening`.
"""

import numpy as np

from lavasp.network.fields import Array
from lavasp.network.preprocessing import Preprocessing

_MAX_REMEMBERED_ROWS = 2_000_000  # about 150 MB
_steps_by_fingerprint: dict[int, Preprocessing] = {}


def remember(X: Array, steps: Preprocessing) -> None:
    """Note that each channel of (trials, channels, steps) values is a result of `steps`."""
    if len(_steps_by_fingerprint) > _MAX_REMEMBERED_ROWS:
        _steps_by_fingerprint.clear()
    for channel in range(X.shape[1]):
        fingerprints = filter(None, _fingerprints(X[:, channel]))
        _steps_by_fingerprint.update(dict.fromkeys(fingerprints, steps))


def recall(X: Array) -> list[Preprocessing | None]:
    """What each trial is known to be a result of, going by its first channel that is not flat."""
    if not _steps_by_fingerprint:
        return [None] * len(X)
    fingerprints = _fingerprints(X[:, 0])
    for trial, fingerprint in enumerate(fingerprints):
        if not fingerprint:
            fingerprints[trial] = next(filter(None, _fingerprints(X[trial])), 0)
    return [_steps_by_fingerprint.get(fingerprint) for fingerprint in fingerprints]


def _fingerprints(rows: Array) -> list[int]:
    """Equal in single and double precision. A flat row gets 0, since it looks the same before and after a filter."""
    with np.errstate(over="ignore"):
        rows = rows.astype(np.float32)
    is_flat = (rows == rows[:, :1]).all(axis=1)
    return [0 if flat else hash(row.tobytes()) for row, flat in zip(rows, is_flat.tolist(), strict=True)]
