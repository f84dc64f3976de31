"""Choosing the groups that a split must keep whole."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lavasp.data.blocks import candidate_blocks, without_shared_samples
from lavasp.data.continuous import Continuous
from lavasp.data.cutting import is_short
from lavasp.data.dataset import Dataset
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.trials import BETWEEN_BLOCKS

LEVELS = ("subject", "name", "session", "recording", "block")
_DIVIDED_RUNS_NOTE = (
    "Each class is one run of trials whose neighbours are alike, so drift cannot be told from the class. If the trials "
    "were sorted by class, save them in their recorded order, or with their subject or session."
)


def grouped(data: Dataset, first_level: str | None = None, narrow_if_needed: bool = False) -> Dataset:
    """Grouped by the widest level that has two groups or, with `narrow_if_needed`, two for each of two classes."""
    if first_level and first_level not in (*data.origins, "block"):
        raise InputError(f"data.group_by is {first_level}, but the data does not say each trial's {first_level}.")
    data = replace(data, groups=None, grouped_by=None)
    for level in LEVELS[LEVELS.index(first_level or LEVELS[0]) : -1]:
        if level not in data.origins:
            continue
        groups = without_shared_samples(data, data.origins[level])
        n_groups = count_groups(groups)
        are_sides = level == "recording" and n_groups == 2 and data.is_test is not None
        are_trials = level != "subject" and len(np.unique(data.origins[level])) == len(data)
        if n_groups > 1 and not (are_sides or are_trials) and (not narrow_if_needed or _separates(data.y, groups)):
            return replace(data, groups=groups, grouped_by=level)
    return _in_blocks(data)


def count_groups(groups: Array) -> int:
    """The number of groups that a split can use."""
    return len(set(groups.tolist()) - {BETWEEN_BLOCKS})


def _in_blocks(data: Dataset) -> Dataset:
    """Grouped in the safest blocks that can put two classes on both sides of a split, or else in the last kind."""
    result = data
    for blocks, divided_runs in candidate_blocks(data):
        groups = without_shared_samples(data, blocks)
        n_groups = len(np.unique(groups))
        if n_groups == len(data):
            return data
        if n_groups > max(len(np.unique(blocks)) // 2, 1):
            result = replace(data, groups=groups, grouped_by="block")
            if divided_runs is not None:
                result = result.with_origins(label_run=divided_runs).noting(_DIVIDED_RUNS_NOTE)
            if _separates(data.y, groups):
                break
    return result


def with_shared_names(data: Dataset, parts_of: Mapping[str, Sequence[str]]) -> Dataset:
    """Where no subject is known, the first part of their names that files of one class share may well be one."""
    if "subject" in data.origins or data.y is None or len(parts_of) < 2:
        return data
    files, file_of_trial = np.unique(data.origins["file"], return_inverse=True)
    for values in zip(*(parts_of[file] for file in files), strict=False):
        names = np.array(values)[file_of_trial]
        # A few files that share a part by chance make no group.
        if _separates(data.y, names) and len(_pairs(data.y, names)) <= 0.9 * len(_pairs(data.y, file_of_trial)):
            return data.with_origins(name=names).noting(
                f"Files that share a part of their name, such as '{names[0]}', may be of one person, so a split keeps "
                "them together. data.pattern or data.group_by changes that."
            )
    return data


def with_ids_settled(data: Dataset, without_events: Sequence[Continuous]) -> Dataset:
    """An `id` column may number people or trials. Often one split is right for both, and otherwise the user is asked.

    It is taken for people where it recurs across known sessions, unless each id is a short recording `without_events`.
    """
    if "name" not in data.origins or "subject" in data.origins or data.is_table:
        return data
    training = slice(None) if data.is_test is None else ~data.is_test
    ids, files, sessions = (
        data.origins.get(level, np.zeros(len(data)))[training].astype(str) for level in ("name", "file", "session")
    )
    places = np.char.add(files, np.char.add("/", sessions))
    n_ids, n_files, n_sessions, n_places = (len(np.unique(values)) for values in (ids, files, sessions, places))
    if min(n_ids, n_places) < 2:
        return data
    are_trials = bool(without_events) and all("name" in one.origins and is_short(one) for one in without_events)
    if len(_pairs(ids, places)) == n_ids:  # whatever keeps a file or session whole does so for its ids
        wider = {level: values for level, values in data.origins.items() if level != "name"}
        can_widen = are_trials or _separates(None if data.y is None else data.y[training], places)
        return replace(data, origins=wider) if can_widen else data
    files_are_sessions = n_sessions > 1 and n_places == n_files
    if are_trials or (len(_pairs(ids, files)) > max(n_ids, n_files) and not files_are_sessions):
        raise InputError(
            "The column id repeats across sessions or files, so it may number people or trials. To keep each id on "
            "one side of a split, set data.group_by: name. If it numbers trials, set data.group_by: "
            f"{'session' if 'session' in data.origins else 'recording'}."
        )
    return data


def _separates(y: Array | None, groups: Array) -> bool:
    if y is None:
        return True
    used = groups != BETWEEN_BLOCKS if groups.dtype.kind == "U" else slice(None)
    return bool(np.count_nonzero(np.bincount(_pairs(y[used], groups[used])[:, 0]) > 1) >= min(2, len(np.unique(y))))


def _pairs(y: Array, groups: Array) -> Array:
    """The pairs of class and group that occur, as indices."""
    return np.unique(np.column_stack([np.unique(values, return_inverse=True)[1] for values in (y, groups)]), axis=0)
