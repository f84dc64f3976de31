"""Delimited text of (steps, channels): a headset's export, one trial, or many trials with a trial column."""

import re
from dataclasses import replace

import numpy as np

from lavasp.data.clock import timing
from lavasp.data.columns import columns_for, given_label_column, origins_of, signal_columns
from lavasp.data.continuous import Content, Continuous, Event, runs
from lavasp.data.dataset import Dataset, stack_if_equal
from lavasp.data.options import Options
from lavasp.data.roles import role_of
from lavasp.data.tables import Table
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.labels import is_missing

_LEAST_STATE_S = 0.5
# A short stretch's timestamps give its rate only roughly.
_RATE_TOLERANCE = 0.2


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

    notes = (f"Left out columns of text: {', '.join(remarks)}.",) if remarks else ()
    origins = origins_of(table, label_column)
    is_marked = label_column is not None and role_of(label_column) == "marker"
    numbers = [table.labels(name) for name in columns_for(table, "trial")[:1] if not is_marked]
    stretches = _stretches(table, list(origins.values()))
    if numbers and len(trials := _stretches(table, [*origins.values(), *numbers])) > 1:
        lengths = dict(trials)
        rate_hz = _timing(table, [(first, lengths[first]) for first, _ in stretches], options, clock_allowed)[0]
        empty = Dataset([], None, None, rate_hz, channels, notes=notes)
        return [_trials(table, signals, trials, label_column, empty, origins | {"trial": numbers[0]})]
    rate_hz, gaps = _timing(table, stretches, options, clock_allowed)
    whole = Continuous(table.path, signals, rate_hz, channels, "delimited text", notes=notes)
    return _recordings(table, whole, stretches, gaps, label_column, origins)


def _timing(
    table: Table, parts: list[tuple[int, int]], options: Options, clock_allowed: bool
) -> tuple[float | None, list[list[Event]]]:
    """The file's one rate, and each part's gaps."""
    rates_hz, gaps = zip(*(timing(table.rows(*part), options, clock_allowed) for part in parts), strict=True)
    rate_hz = rates_hz[np.argmax([n_steps for _, n_steps in parts])]
    for (first, _), own_hz in zip(parts, rates_hz, strict=True):
        if rate_hz and own_hz and abs(own_hz / rate_hz - 1) > _RATE_TOLERANCE:
            raise InputError(
                f"{table.path}, line {table.line_numbers[first]}: the rate is {own_hz:g} Hz from here, but "
                f"{rate_hz:g} Hz elsewhere. Save each rate in a file of its own, and set data.resample_hz."
            )
    return rate_hz, list(gaps)


def _recordings(
    table: Table,
    whole: Continuous,
    parts: list[tuple[int, int]],
    gaps: list[list[Event]],
    label_column: str | None,
    origins: dict[str, Array],
) -> list[Content]:
    """Each part is read as if it were a file of its own."""
    events = [_events(table.rows(*part), label_column, whole.sfreq_hz) if label_column else [] for part in parts]
    have_one_label = [[event.n_steps for event in own] for own in events] == [[n_steps] for _, n_steps in parts]
    return [
        replace(
            whole,
            signals=whole.signals[:, first : first + n_steps],
            events={"markers": own} if label_column and not have_one_label else {},
            bad=bad,
            origins={role: values[first] for role, values in origins.items()}
            | ({"label": own[0].name} if have_one_label else {}),
            steps_before=first,
            place=f" from line {table.line_numbers[first]}" if len(parts) > 1 else "",
        )
        for (first, n_steps), own, bad in zip(parts, events, gaps, strict=True)
    ]


def _stretches(table: Table, keys: list[Array]) -> list[tuple[int, int]]:
    """The first row and the length of each run in which no key changes."""
    if not keys:
        return [(0, len(table))]
    found = runs(np.cumsum(np.r_[False, np.any([key[1:] != key[:-1] for key in keys], axis=0)]))
    if lone := [first for first, n_steps in found if n_steps < 2]:
        raise InputError(f"{table.path}, line {table.line_numbers[lone[0]]}: a trial, subject or session of one row.")
    return found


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
    """A column as text, with nothing where it says "n/a" or the like, or where a marker column holds 0."""
    texts, indices = table.distinct(column)
    texts = [re.sub(r"^(-?\d+)\.0*$", r"\1", text) for text in texts]
    nothing = "0" if role_of(column) == "marker" else ""
    cells = np.array(texts, object)
    cells[(cells == nothing) | is_missing(cells)] = ""
    return np.asarray(cells[indices])


def _events(table: Table, column: str, rate_hz: float | None) -> list[Event]:
    cells = _cells(table, column)
    is_mostly_zero = 2 * np.count_nonzero(cells == "0") > len(cells)
    if is_mostly_zero and np.median([n_steps for first, n_steps in runs(cells) if cells[first] != "0"] or [2]) < 2:
        cells[cells == "0"] = ""  # single rows among zeros are markers, whatever the column is called
    found = [(first, n_steps) for first, n_steps in runs(cells) if cells[first]]
    lengths = [n_steps for _, n_steps in found] or [0]
    are_states = sum(lengths) == len(cells) or np.median(lengths) >= max(_LEAST_STATE_S * (rate_hz or 0), 2)
    return [Event(first, n_steps if are_states else 0, cells[first]) for first, n_steps in found]
