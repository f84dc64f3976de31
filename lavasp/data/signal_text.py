"""Delimited text of (steps, channels): a headset's export, one trial, or many trials with a trial column."""

import re
from dataclasses import replace

import numpy as np

from lavasp.data.clock import timing
from lavasp.data.columns import columns_for, given_label_column, signal_columns
from lavasp.data.continuous import Content, Continuous, Event, runs
from lavasp.data.dataset import Dataset, stack_if_equal
from lavasp.data.options import Options
from lavasp.data.roles import origin_columns, role_of
from lavasp.data.tables import Table
from lavasp.errors import InputError
from lavasp.network.fields import Array

_LEAST_STATE_S = 0.5


def read_signals(table: Table, options: Options, clock_allowed: bool) -> list[Content]:
    """Trials, or else a recording for each person and session."""
    table = replace(table, rows_are_steps=True)
    label_column = given_label_column(table, options)
    if options.channels and table.has_header and isinstance(options.channels[0], str):
        candidates = [name for name in table.columns if table.roles[name] is None or name in options.channels]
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
    signals = table.numbers([candidates[row] for row in rows])

    origins = {role: table.labels(name) for role, name in origin_columns(table.roles).items()}
    trial_keys = [table.labels(name) for name in columns_for(table, "trial")[:1]]
    parts = _stretches([*origins.values(), *trial_keys], len(table))
    if len(parts) > 1 and (lone := [first for first, n_steps in parts if n_steps < 2]):
        raise InputError(f"{table.path}, line {table.line_numbers[lone[0]]}: a trial, subject or session of one row.")
    if len(parts) > 1 and _are_trials(table, parts, label_column):
        rate_hz = timing(table.rows(*parts[0]), options, clock_allowed)[0]
        return [_trials(table, signals, parts, label_column, Dataset([], None, None, rate_hz, channels), origins)]
    notes = (f"Left out columns of text: {', '.join(remarks)}.",) if remarks else ()
    stretches = _stretches(list(origins.values()), len(table))
    recordings: list[Content] = []
    for first, n_steps in stretches:
        part = table if len(stretches) == 1 else table.rows(first, n_steps)
        rate_hz, gaps = timing(part, options, clock_allowed)
        known = {role: values[first] for role, values in origins.items()}
        known |= {"recording": f"line {part.line_numbers[0]}"} if len(stretches) > 1 else {}
        events = {} if label_column is None else {"markers": _events(part, label_column, rate_hz)}
        if [event.n_steps for event in events.get("markers", ())] == [n_steps] and len(stretches) == 1:
            known["label"] = events.pop("markers")[0].name  # one label throughout is the file's
        own = signals[:, first : first + n_steps]
        recordings.append(Continuous(table.path, own, rate_hz, channels, "delimited text", events, gaps, known, notes))
    return recordings


def _stretches(keys: list[Array], n_rows: int) -> list[tuple[int, int]]:
    """The runs of rows in which no key changes."""
    if not keys:
        return [(0, n_rows)]
    return runs(np.cumsum(np.r_[False, np.any([key[1:] != key[:-1] for key in keys], axis=0)]))


def _are_trials(table: Table, parts: list[tuple[int, int]], label_column: str | None) -> bool:
    if label_column is None:
        return True
    if role_of(label_column) == "marker":
        return False
    changes = {first for first, _ in runs(table.distinct(label_column)[1])}
    return bool(columns_for(table, "trial")) or changes <= {first for first, _ in parts}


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
                f"{table.path}, line {table.line_numbers[changed.argmax()]}: the label changes within a trial. "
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
    texts, indices = table.distinct(column)
    texts = [re.sub(r"^(-?\d+)\.0*$", r"\1", text) for text in texts]
    nothing = "0" if role_of(column) == "marker" else ""
    return np.asarray(np.array(["" if text == nothing else text for text in texts], object)[indices])


def _events(table: Table, column: str, rate_hz: float | None) -> list[Event]:
    cells = _cells(table, column)
    is_mostly_zero = 2 * np.count_nonzero(cells == "0") > len(cells)
    if is_mostly_zero and np.median([n_steps for first, n_steps in runs(cells) if cells[first] != "0"] or [2]) < 2:
        cells[cells == "0"] = ""  # single rows among zeros are markers, whatever the column is called
    found = [(first, n_steps) for first, n_steps in runs(cells) if cells[first]]
    lengths = [n_steps for _, n_steps in found] or [0]
    are_states = sum(lengths) == len(cells) or np.median(lengths) >= max(_LEAST_STATE_S * (rate_hz or 0), 2)
    return [Event(first, n_steps if are_states else 0, cells[first]) for first, n_steps in found]
