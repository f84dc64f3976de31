"""Columns that are no signal, told by their names and, where a name is open, by their values."""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from lavasp.network.fields import Array

Roles = Mapping[str, str | None]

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
    """An `id` may count rows, trials or people, and `pid` or `sub` may name a person or a sensor."""
    roles = {name: role_of(name) for name in columns}
    for name, cells in columns.items():
        if name.lower() not in ("id", "pid", "sub") or (cells != cells).any():  # only a missing cell is not itself
            continue
        changes = cells[1:] != cells[:-1]
        has_fractions = cells.dtype.kind == "f" and (cells % 1 > 0).any()
        if has_fractions or (rows_are_steps and 2 * changes.sum() > len(cells)):
            roles[name] = None if roles[name] == "subject" else "index"
        elif roles[name] == "index" and rows_are_steps:
            events = [columns[other] for other, role in roles.items() if role in ("label", "marker")]
            spans_events = any((~changes & (one[1:] != one[:-1])).any() for one in events)
            roles[name] = "name" if spans_events or "trial" in roles.values() else "trial"
        elif roles[name] == "index" and len(np.unique(cells.astype(str))) < len(cells):
            roles[name] = "name"
    return roles


def origin_columns(roles: Roles) -> dict[str, str]:
    """The columns that say who was recorded, and when. Beside a column of subjects, one named group holds cohorts."""
    ranked = sorted(filter(roles.get, roles), key=lambda name: "group" in name.lower())
    found = {role: [name for name in ranked if roles[name] == role] for role in ("subject", "name", "session")}
    return {role: columns[0] for role, columns in found.items() if columns}
