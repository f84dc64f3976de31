"""A text recording's sampling rate and gaps, from its header and its time column."""

import re

import numpy as np
import pandas as pd

from lavasp.data.columns import columns_for, starts_with_clock
from lavasp.data.continuous import Event
from lavasp.data.options import Options
from lavasp.data.tables import Table
from lavasp.network.fields import Array

_STATED_RATE = re.compile(r"sampl(?:e|ing)[ _]?(?:rate|freq\w*)\W*(?:eeg_)?(\d+(?:\.\d+)?)|time:(\d+)hz", re.I)
_COMMON_RATES_HZ = np.array([50, 100, 125, 128, 160, 200, 220, 250, 256, 500, 512, 1000, 1024, 2000, 2048])
# Wireless headsets deliver samples in bursts, so a shorter wait is no gap.
_LEAST_GAP_S = 0.25


def is_timed(table: Table) -> bool:
    """Whether anything in the file says that its rows follow each other in time."""
    return bool(columns_for(table, "time", "marker") or _stated_rate_hz(table))


def _stated_rate_hz(table: Table) -> float | None:
    match = _STATED_RATE.search("\n".join(table.preamble))
    return float(match[1] or match[2]) or None if match else None


def timing(table: Table, options: Options, clock_allowed: bool) -> tuple[float | None, list[Event]]:
    """The sampling rate, and the places where the clock jumps."""
    stated_hz, times_s = _stated_rate_hz(table), _times_s(table, clock_allowed)
    if times_s is None:
        return options.rate_hz(stated_hz, table.path), []
    rises_s = np.diff(times_s)
    is_gap = np.abs(rises_s) > max(_LEAST_GAP_S, 5 * np.median(rises_s))
    gaps = [Event(int(step) + 1, 0, "a gap in the timestamps") for step in np.flatnonzero(is_gap)]
    elapsed_s = rises_s[~is_gap].sum()
    if stated_hz or elapsed_s <= 0:
        return options.rate_hz(stated_hz, table.path), gaps
    measured_hz = np.count_nonzero(~is_gap) / elapsed_s
    # Clocks drift and timestamps are rounded, so a nominal rate close by is the true one.
    tolerance = min(0.01 + 0.5 * np.ptp(rises_s[~is_gap]) / elapsed_s, 0.05)
    nearest_hz = _COMMON_RATES_HZ[np.abs(_COMMON_RATES_HZ - measured_hz).argmin()]
    for nominal_hz in (options.sfreq_hz, nearest_hz, round(measured_hz)):
        if nominal_hz and abs(measured_hz / nominal_hz - 1) <= tolerance:
            return options.rate_hz(float(nominal_hz), table.path), gaps
    if options.sfreq_hz and abs(1000 * measured_hz / options.sfreq_hz - 1) <= tolerance:  # the clock was in ms
        return options.sfreq_hz, []
    return options.rate_hz(float(f"{measured_hz:.5g}"), table.path), gaps


def _times_s(table: Table, clock_allowed: bool) -> Array | None:
    """The first time column in seconds, if its unit is clear."""
    unnamed = table.columns[:1] if clock_allowed and starts_with_clock(table) else []
    for column in columns_for(table, "time") or unnamed:
        cells = table.cells[column]
        if table.is_text(column):
            stamps = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
            times, unit_s = (stamps - stamps[0]).total_seconds().to_numpy(float), 1.0
        else:
            times = table.numbers([column])[0] if pd.notna(cells).any() else np.full(len(cells), np.nan)
            unit_s = _unit_s(column, times)
        if unit_s and len(times) > 1 and np.isfinite(times).all():
            return np.asarray((times - times[0]) * unit_s)
    return None


def _unit_s(name: str, times: Array) -> float:
    """0 where whole steps could be samples as well as milliseconds."""
    words = set(re.findall(r"[a-zµ]+", name.lower()))
    for unit_s, spellings in ((1e-3, "ms msec millis milliseconds"), (1e-6, "us µs"), (1.0, "s sec secs seconds")):
        if words & set(spellings.split()):
            return unit_s
    for unit_s in (1.0, 1e-3, 1e-6, 1e-9):
        if 5e8 < times[0] * unit_s < 5e9:  # Unix time
            return unit_s
    return 1.0 if len(times) > 1 and np.median(np.diff(times)) < 0.2 else 0.0
