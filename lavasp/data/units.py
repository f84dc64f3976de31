"""Refusing a recording that is in another unit than the rest of the data."""

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.errors import InputError, listed
from lavasp.network.training_trials import amplitudes_of, beyond_gap, off_scale, sizes_of, unit_complaint

_GAP_BETWEEN_FILES = 300.0


def check_units(data: Dataset) -> None:
    """Compare the files, subjects and sessions by their median trial of each class, which no artefact moves."""
    levels = [level for level in ("file", "subject", "session") if len(np.unique(data.origins.get(level, 0))) > 1]
    if data.is_table or not levels:
        return
    sizes = sizes_of(amplitudes_of(data.trials))
    live = np.flatnonzero(sizes)
    if not len(live):
        return
    columns = [np.zeros(len(data)) if data.y is None else data.y, *(data.origins[level] for level in levels)]
    codes = np.column_stack([np.unique(column[live], return_inverse=True)[1] for column in columns])
    cells, cell_of_trial, counts = np.unique(codes, axis=0, return_inverse=True, return_counts=True)
    rising = live[np.lexsort((sizes[live], cell_of_trial.ravel()))]
    median_trials = rising[np.cumsum(counts) - counts + counts // 2]
    is_off = off_scale(sizes[median_trials], cells[:, 0])
    if not is_off.any():
        # A unit that goes with the class. A sensor at rest also changes little, but keeps its offset, such as gravity.
        magnitudes = np.array([np.abs(data.X[trial], dtype=float).mean() for trial in median_trials])
        is_off = beyond_gap(sizes[median_trials], _GAP_BETWEEN_FILES) & beyond_gap(magnitudes, _GAP_BETWEEN_FILES)
    if is_off.any():
        places = [" ".join(f"{level} {data.origins[level][trial]}" for level in levels) for trial in median_trials]
        odd_places = list(dict.fromkeys(np.array(places)[is_off].tolist()))
        raise InputError(f"In {listed(odd_places)}: {unit_complaint(sizes[median_trials], is_off)}")
