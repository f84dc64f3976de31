"""Columns whose names say that they are no signal."""

import re
from collections.abc import Sequence
from functools import lru_cache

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


def origin_columns(names: Sequence[str]) -> dict[str, str]:
    """The columns that give subject and session. Beside a column of subjects, one named group holds their cohorts."""
    ranked = sorted(names, key=lambda name: "group" in name.lower())
    found = {role: [name for name in ranked if role_of(name) == role] for role in ("subject", "session")}
    return {role: columns[0] for role, columns in found.items() if columns}
