"""The arrays beside X that say where each trial comes from. They go by the names that a table's columns do."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lavasp.data.roles import SIDE_COLUMNS, origin_columns, origins_in, role_of, roles_of
from lavasp.errors import InputError
from lavasp.network.fields import Array


def may_be_origin(name: str) -> bool:
    """Whether an array of this name could give subjects, sessions, trial numbers or a split."""
    column = _column_name(name)
    return role_of(column) in ("subject", "session", "trial") or column in ("id", *SIDE_COLUMNS)


def _column_name(name: str) -> str:
    """The singular of an array's name, which is often a plural such as subjects or run_ids."""
    return name.removesuffix("s")


def origins_of_arrays(arrays: Mapping[str, Array], n_trials: int, path: Path) -> tuple[dict[str, Array], set[str]]:
    """A `Dataset`'s origins, and the names of the arrays that gave them. One value stands for all trials."""
    array_of = {_column_name(name): name for name, values in arrays.items() if len(values) in (1, n_trials)}
    columns = {column: np.broadcast_to(arrays[name], n_trials) for column, name in array_of.items()}
    roles = roles_of(columns)
    origins, used = origins_in(roles, columns.__getitem__), set(origin_columns(roles).values())

    def unused(role: str) -> list[str]:
        return [column for column in columns if roles[column] == role and column not in used]

    if "group" in unused("subject"):
        # Groups that hold whole subjects, such as families, are the wider unit. Other groups lie within subjects.
        pairs = set(zip(origins["subject"].tolist(), columns["group"].tolist(), strict=True))
        holds_subjects = array_of["group"] == "groups" and 1 < len(pairs) == len(set(origins["subject"].tolist()))
        if holds_subjects or "session" not in origins:
            origins["subject" if holds_subjects else "session"] = columns["group"]
            used.add("group")
    # Runs within sessions, or the trials that windows were cut from.
    within = [*unused("session"), *(name for name in unused("trial") if len(np.unique(columns[name])) < n_trials)]
    if within:
        origins["recording"] = columns[within[0]]
        used.add(within[0])
    for column in used:
        if (is_blank := np.isin(np.char.lower(columns[column].astype(str)), ["", "nan"])).any():
            raise InputError(f"{path}: {array_of[column]} is empty or NaN for trial {is_blank.argmax() + 1}.")
    for name, values in arrays.items():
        if "subject" not in origins and role_of(_column_name(name)) == "subject" and len(values) not in (1, n_trials):
            raise InputError(f"{path} has {len(values)} values in {name}, but X has {n_trials} trials.")
    return origins, {array_of[column] for column in used}
