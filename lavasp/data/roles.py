"""Columns that are no signal, told by their names and, where a name is open, by their values."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from lavasp.network.fields import Array

Roles = Mapping[str, str | None]

SIDE_COLUMNS = ("split", "set", "subset")
_SIDE = re.compile(r"\s*((train|test)(ing)?|val(id(ation)?)?)\s*", re.IGNORECASE)
_ORIGINS = ("subject", "name", "session", "is_test")
_ROLES = {
    # "T 7" or "t_3" could be an electrode.
    "time": r"(?!t \d)(original|unix|lsl|host|device|system)? ?"
    r"(t|times?|time ?stamps?|secs?|seconds?|ms|millis(econds)?|date ?(time)?|elapsed|zeit|temps|tiempo)([ :].*)?",
    "index": r"(sample|row|frame|packet|package)s?( ?(index|idx|id|num(ber)?|no|nr|count(er)?))?"
    r"|index|idx|id|counter|#|unnamed:? [01]",
    "label": r"(class )?(labels?|class(es)?|targets?|conditions?|category|activity|gesture) ?(\d+|value|id|name|code)?",
    "marker": r"(markers?|triggers?|trig|events?|stim(ulus|ulation)?|sti|status|annotations?)"
    r" ?(\d+|channel|value ?(int)?|id|code|hardware)?",
    "subject": r"(subject|subj|sub|participant|patient|person|user|volunteer|group) ?(id|no|number|name|code)?|pid",
    "session": r"(session|run|recording) ?(id|no|number|name)?",
    "trial": r"(trial|epoch) ?(id|no|number|index)?",
    "status": r"not used.*|battery ?(percent)?|interpolated|raw ?cq|marker ?(index|type)|event (date|duration)",
}


@lru_cache(maxsize=4096)  # a folder's files repeat one header
def role_of(name: str) -> str | None:
    plain = " ".join(re.sub(r"[_()\[\]./-]", " ", re.sub(r"(?i)^eeg\.", "", name)).lower().split())
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, plain)), None)


def roles_of(columns: Mapping[str, Array], rows_are_steps: bool = False) -> Roles:
    return {name: _by_values(name, cells, rows_are_steps) for name, cells in columns.items()}


def _by_values(name: str, cells: Array, rows_are_steps: bool) -> str | None:
    """An `id` may count rows or tell people apart, and `pid` or `sub` may name a person or a sensor."""
    role = role_of(name)
    if name.lower() in SIDE_COLUMNS and all(_SIDE.fullmatch(str(cell)) for cell in set(cells.tolist())):
        return "is_test"
    if name.lower() not in ("id", "pid", "sub") or (cells != cells).any():  # only a missing cell is not itself
        return role
    has_fractions = cells.dtype.kind == "f" and (cells % 1 > 0).any()
    if has_fractions or (rows_are_steps and 2 * np.count_nonzero(cells[1:] != cells[:-1]) > len(cells)):
        return None if role == "subject" else role
    return "name" if role == "index" and len(set(cells.tolist())) < len(cells) else role


def origin_columns(roles: Roles) -> dict[str, str]:
    """The columns that say where a row comes from. Beside a column of subjects, one named group holds their cohorts.

    Beside a column of sessions, one of runs or recordings counts within them.
    """
    ranked = sorted(filter(roles.get, roles), key=lambda name: bool(re.search("(?i)group|run|recording", name)))
    found = {role: [name for name in ranked if roles[name] == role] for role in _ORIGINS}
    return {role: columns[0] for role, columns in found.items() if columns}


def origins_in(roles: Roles, values_of: Callable[[str], Array]) -> dict[str, Array]:
    """Those columns as a `Dataset` holds them. Validation rows are on the training side."""
    origins = {role: values_of(name) for role, name in origin_columns(roles).items()}
    if "is_test" in origins:
        sides, indices = np.unique(origins["is_test"], return_inverse=True)
        origins["is_test"] = np.array(["test" in side.lower() for side in sides])[indices]
    return origins
