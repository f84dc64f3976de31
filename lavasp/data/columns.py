"""Telling signals from the time, index and marker columns beside them."""

import re

import numpy as np

from lavasp.data.tables import Table

_TIME = re.compile(r"(original ?)?(t|times?|time ?stamps?|secs?|seconds?|ms|date ?(time)?|elapsed)( .*)?")
_INDEX = re.compile(r"(sample|row|frame|packet)s?( ?(index|id|number|no|count(er)?))?|index|idx|id|counter|#|unnamed 1")
_MARKER = re.compile(
    r"(markers?|triggers?|events?|stim(ulus)?|status|labels?|class|target) ?(\d+|channel|value|id|code)?"
)


def _plain(name: str) -> str:
    return " ".join(re.sub(r"[_()\[\]./-]", " ", name).lower().split())


def is_time(name: str) -> bool:
    # "T 7" or "t_3" could be an electrode.
    return bool(_TIME.fullmatch(_plain(name))) and not re.fullmatch(r"t \d+.*", _plain(name))


def is_marker(name: str) -> bool:
    return bool(_MARKER.fullmatch(_plain(name)))


def signal_columns(table: Table) -> list[str]:
    if table.has_header:
        return [n for n in table.columns if not (is_time(n) or is_marker(n) or _INDEX.fullmatch(_plain(n)))]
    return table.columns[1:] if _is_clock(table, table.columns[0]) else table.columns


def _is_clock(table: Table, column: str) -> bool:
    """An unnamed first column that rises evenly throughout counts time or rows."""
    values = table.frame[column].to_numpy()
    if values.dtype.kind not in "iuf" or len(values) < 8 or len(table.columns) < 2:
        return False
    rises = np.diff(values)
    return bool(rises.min() > 0 and rises.max() <= 1.5 * rises.min())
