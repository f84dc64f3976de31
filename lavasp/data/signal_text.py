"""Delimited text of (steps, channels): a headset's export, one trial, or many trials with a trial column."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lavasp.data.columns import columns_for, given_label_column, signal_columns, starts_with_clock
from lavasp.data.continuous import Continuous, Event, runs
from lavasp.data.dataset import Dataset, stack_if_equal
from lavasp.data.options import Options
from lavasp.data.roles import role_of
from lavasp.data.tables import Table
from lavasp.errors import InputError
from lavasp.network.fields import Array

_STATED_RATE = re.compile(r"sampl(?:e|ing)[ _]?(?:rate|freq\w*)\W*(?:eeg_)?(\d+(?:\.\d+)?)|time:(\d+)hz", re.I)
_COMMON_RATES_HZ = np.array([50, 100, 125, 128, 160, 200, 220, 250, 256, 500, 512, 1000, 1024, 2000, 2048])
# Wireless headsets deliver samples in bursts, so a shorter wait is no gap.
_LEAST_GAP_S = 0.25
_LEAST_STATE_S = 0.5


def is_timed(table: Table) -> bool:
    """Whether anything in the file says that its rows follow each other in time."""
    return bool(columns_for(table, "time", "marker") or _stated_rate_hz(table))


def read_signals(table: Table, options: Options, clock_allowed: bool) -> Continuous | Dataset:
    label_column = given_label_column(table, options)
    if options.channels and table.has_header and isinstance(options.channels[0], str):
        candidates = [name for name in table.columns if role_of(name) is None or name in options.channels]
    else:
        candidates = signal_columns(table, clock_allowed)
    if label_column is None and options.label_column is None and table.has_header:
        label_column = _event_column(table, candidates)
    candidates = [name for name in candidates if name != label_column]
    remarks = [name for name in candidates if table.has_header and table.is_text(name)]
    candidates = [name for name in candidates if name not in remarks]
    if not candidates:
        raise InputError(f"{table.path} has no signal columns, only: {', '.join(table.columns)}.")
    names = [re.sub(r"^EEG\.", "", name) for name in candidates] if table.has_header else None
    rows, channels = options.pick(names, len(candidates), table.path)
    signals = np.ascontiguousarray(table.numbers([candidates[row] for row in rows]).T)

    origins = {role: table.labels(found[0]) for role in ("subject", "session") if (found := columns_for(table, role))}
    keys = [*origins.values(), *(table.labels(name) for name in columns_for(table, "trial")[:1])]
    part_of_row = np.cumsum(np.r_[False, np.any([key[1:] != key[:-1] for key in keys], axis=0)]) if keys else None
    parts = [(0, signals.shape[1])] if part_of_row is None else runs(part_of_row)
    rate_hz, gaps = _timing(replace(table, frame=table.frame.iloc[: parts[0][1]]), options, clock_allowed)
    if len(parts) > 1 and not (label_column and role_of(label_column) == "marker"):
        return _trials(table, signals, parts, label_column, Dataset([], None, None, rate_hz, channels), origins)
    events = {} if label_column is None else {"markers": _events(table, label_column, rate_hz)}
    if any(len(set(values)) > 1 for values in origins.values()):
        raise InputError(f"{table.path} holds more than one subject or session. Save each in a file of its own.")
    first = {role: values[0] for role, values in origins.items()}
    notes = (f"Left out columns of text: {', '.join(remarks)}.",) if remarks else ()
    events_of = events.get("markers", [])
    if len(events_of) == 1 and events_of[0].n_steps == signals.shape[1]:  # one label throughout is the file's
        events, first = {}, {**first, "label": events_of[0].name}
    return Continuous(table.path, signals, rate_hz, channels, "delimited text", events, gaps, first, notes)


def _trials(
    table: Table,
    signals: Array,
    parts: list[tuple[int, int]],
    label_column: str | None,
    empty: Dataset,
    origins: dict[str, Array],
) -> Dataset:
    firsts, y = np.array([first for first, _ in parts]), None
    if label_column is not None:
        labels = table.labels(label_column)
        y = labels[firsts]
        if (changed := labels != np.repeat(y, [n_steps for _, n_steps in parts])).any():
            raise InputError(
                f"{table.path}, line {table.frame.index[changed.argmax()]}: the label changes within a trial. "
                "Give each trial its own number in a column named trial, or each recording its own file."
            )
    X = stack_if_equal([signals[:, first : first + n_steps] for first, n_steps in parts])
    data = replace(empty, X=X, y=y, description="delimited text with a trial column")
    return data.with_origins(**{role: values[firsts] for role, values in origins.items()})


def _event_column(table: Table, signals: list[str]) -> str | None:
    """The first label or marker column that holds anything, or else the only column of text."""
    named = [
        name for name in columns_for(table, "label", "marker") if role_of(name) == "label" or _cells(table, name).any()
    ]
    texts = [name for name in signals if table.is_text(name)]
    return named[0] if named else texts[0] if len(texts) == 1 else None


def _cells(table: Table, column: str) -> Array:
    """A column as text, with nothing where a marker column holds 0."""
    cells = (
        table.frame[column]
        .astype(object)
        .mask(table.frame[column].isna(), "")
        .astype(str)
        .str.strip()
        .str.replace(r"^(-?\d+)\.0*$", r"\1", regex=True)
    )
    return np.array((cells.replace("0", "") if role_of(column) == "marker" else cells).tolist(), object)


def _events(table: Table, column: str, rate_hz: float | None) -> list[Event]:
    cells = _cells(table, column)
    if (
        2 * np.count_nonzero(cells == "0") > len(cells)
        and np.median([n for f, n in runs(cells) if cells[f] != "0"] or [2]) < 2
    ):
        cells[cells == "0"] = ""  # single rows among zeros are markers, whatever the column is called
    found = [(first, n_steps) for first, n_steps in runs(cells) if cells[first]]
    lengths = [n_steps for _, n_steps in found] or [0]
    are_states = sum(lengths) == len(cells) or np.median(lengths) >= max(_LEAST_STATE_S * (rate_hz or 0), 2)
    return [Event(first, n_steps if are_states else 0, cells[first]) for first, n_steps in found]


def _stated_rate_hz(table: Table) -> float | None:
    match = _STATED_RATE.search("\n".join(table.preamble))
    return float(match[1] or match[2]) or None if match else None


def _timing(table: Table, options: Options, clock_allowed: bool) -> tuple[float | None, list[Event]]:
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
        cells = table.frame[column]
        if table.is_text(column):
            stamps = pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)
            times, unit_s = (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy(float), 1.0
        else:
            times = table.numbers([column])[:, 0] if cells.count() else np.full(len(cells), np.nan)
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
