"""Matching channels by name."""

import re
from collections.abc import Sequence

from lavasp.errors import InputError


def channel_rows(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted channel is among `names`. Failing an exact match, "EEG Fc5." and "FC5" are the same."""
    exact = {name: row for row, name in enumerate(names)}
    loose: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        loose.setdefault(_electrode(name), []).append(row)
    found = [[exact[name]] if name in exact else loose.get(_electrode(name), []) for name in wanted]
    if missing := [name for name, rows in zip(wanted, found, strict=True) if len(rows) != 1]:
        raise InputError(f"The data lacks channels that are needed: {', '.join(missing)}. It has: {', '.join(names)}.")
    if len({rows[0] for rows in found}) < len(found):
        raise InputError(f"Two of the channels {', '.join(wanted)} match the same channel of the data.")
    return [rows[0] for rows in found]


def _electrode(name: str) -> str:
    return re.sub(r"^eeg[ .]", "", name.casefold()).strip(" .")
