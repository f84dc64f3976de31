"""Cutting a recording into trials, by its events or into windows."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lavasp.data.continuous import EVENT_SOURCES, Continuous, Event, known_rate
from lavasp.data.dataset import Dataset, stack_if_equal
from lavasp.data.options import Options
from lavasp.errors import InputError
from lavasp.network.fields import Array

DEFAULT_WINDOW_S = 2.0
LONGEST_DEFAULT_TRIAL_S = 5
# Anything longer is taken for a state to be cut into windows, not for one trial.
LONGEST_WHOLE_TRIAL_S = 15.0
MOST_CUT_BYTES = 1 << 33


def settle_cutting(recordings: Sequence[Continuous], options: Options) -> tuple[Options, list[str]]:
    """Decide once for all recordings what the options leave open, and say what was decided."""
    if options.events == "auto":
        source = _event_source(recordings, options)
        if source == "none":  # misspelt classes must not turn events into unlabelled windows
            source = _event_source(recordings, options.changed(classes=None))
        options = options.changed(events=source)
    if options.events == "none":
        longest_s = max(one.n_steps / one.sfreq_hz if one.sfreq_hz else 0 for one in recordings)
        if options.window_s or options.stop_s or longest_s <= LONGEST_WHOLE_TRIAL_S:
            return options, []
        note = f"There are no events, so trials are windows of {DEFAULT_WINDOW_S:g} s. data.window_s changes that."
        return options.changed(window_s=DEFAULT_WINDOW_S), [note]

    durations_s, gaps_s = [], []
    for one in recordings:
        events, rate_hz = one.chosen_events(options.events, options), known_rate(one.sfreq_hz, one.path)
        durations_s += [event.n_steps / rate_hz for event in events]
        gaps_s += (np.diff(np.unique([event.step for event in events])) / rate_hz).tolist()
    if not durations_s:
        found = sorted({event.name for one in recordings for event in one.events.get(options.events, ())})
        raise InputError(
            f"{recordings[0].path} has no events in its {options.events} to cut trials by."
            + (f" data.classes can choose from: {', '.join(found[:50])}." if found else "")
        )
    have_durations = min(durations_s) > 0
    if options.stop_s is not None or (options.window_s and have_durations):
        return options, []
    if have_durations:
        usual_s = float(np.median(durations_s))
        if usual_s > LONGEST_WHOLE_TRIAL_S or max(durations_s) > 2 * usual_s:
            window_s = min(DEFAULT_WINDOW_S, usual_s)
            return options.changed(window_s=window_s), [f"Long events are cut into windows of {window_s:g} s."]
        stop_s = min(duration for duration in durations_s if duration >= 0.75 * usual_s)
    else:
        # Whole seconds within the usual gap, so that a trial rarely runs into the next.
        stop_s = min(max(math.floor(np.quantile(gaps_s or [1], 0.1)), 1), LONGEST_DEFAULT_TRIAL_S)
    if stop_s <= options.start_s:
        raise InputError(f"Trials would end {stop_s:g} s after their events, before data.start_s. Set data.stop_s.")
    note = f"Trials run from {options.start_s:g} to {stop_s:g} s after each event. data.stop_s changes that."
    return options.changed(stop_s=float(stop_s)), [note]


def is_short(recording: Continuous) -> bool:
    """Whether a recording is short enough to be one trial. One of unknown rate is taken to be."""
    return recording.n_steps <= LONGEST_WHOLE_TRIAL_S * (recording.sfreq_hz or np.inf)


def _event_source(recordings: Sequence[Continuous], options: Options) -> str:
    """The source with most events. A lone instant in each file is bookkeeping, not an experiment."""
    counts: Counter[str] = Counter()
    for source in EVENT_SOURCES:
        for one in recordings:
            events = one.chosen_events(source, options)
            if len(events) > 1 or (events and (events[0].n_steps or options.classes or options.stop_s)):
                counts[source] += len(events)
    return "file" if "file" in counts else max(counts, key=counts.__getitem__, default="none")


def cut(recording: Continuous, options: Options) -> Dataset:
    """`options` are those of `settle_cutting`. The result may hold no trials."""
    whole = Dataset(recording.signals[None], None, None, recording.sfreq_hz, recording.channels, recording.description)
    whole = whole.with_origins(**recording.origins).noting(*recording.notes)
    by_events = options.events != "none"
    if not (by_events or options.window_s or options.start_s or options.stop_s):
        return whole
    rate_hz = known_rate(recording.sfreq_hz, recording.path)
    events = recording.chosen_events(options.events, options) if by_events else [Event(0, recording.n_steps, "")]
    spans = np.array([_span(event, options, rate_hz) for event in events], np.int64).reshape(-1, 2)
    parents, pieces = _windows(spans, options, rate_hz, len(recording.signals))

    lasts = np.array([event.n_steps for event in events], np.int64)[parents]
    # Annotations often give an instant a nominal duration. A label column's runs are real, however short.
    longest_instant = 0 if options.events == "markers" else rate_hz / 2
    reasons = {
        "beyond an end of the recording": (pieces[:, 0] < 0) | (pieces[:, 1] > recording.n_steps),
        "with an event less than 3/4 as long as the trial": by_events
        & (lasts > longest_instant)
        & (lasts < 0.75 * np.median(lasts if len(lasts) else 0))
        & (lasts < 0.75 * (options.stop_s or 0) * rate_hz),
    }
    for bad in recording.bad:
        touches = (pieces[:, 0] < bad.step + bad.n_steps) & (pieces[:, 1] > bad.step)
        reasons[f"touching {bad.name}"] = reasons.get(f"touching {bad.name}", False) | touches
    keep, notes = np.ones(len(pieces), bool), []
    for reason, applies in reasons.items():
        if count := np.count_nonzero(applies & keep):
            notes.append(f"{recording.name}: left out {count} of {len(pieces)} trials, {reason}.")
        keep &= ~applies
    if too_short := len(events) - len(set(parents.tolist())):
        notes.append(f"{recording.name}: left out {too_short} stretches shorter than a window.")
    parents, pieces = parents[keep], pieces[keep]

    X = stack_if_equal([recording.signals[:, first:end] for first, end in pieces])
    data = whole.with_trials(X, np.zeros(len(pieces), int)).noting(*notes)
    pieces, spans = pieces + recording.steps_before, spans + recording.steps_before
    data = data.with_origins(start_s=pieces[:, 0] / rate_hz, stop_s=pieces[:, 1] / rate_hz)
    if by_events:
        data = replace(data, y=np.array([event.name for event in events], str)[parents])
        data = data.with_origins(trial_start_s=spans[parents, 0] / rate_hz, trial_stop_s=spans[parents, 1] / rate_hz)
    return data


def cut_again(data: Dataset, options: Options, source: Path) -> Dataset:
    """Crop trials that came ready cut, counting from their first sample, and cut them into windows."""
    if not (options.window_s or options.start_s or options.stop_s):
        return data
    rate_hz = known_rate(data.sfreq, source)
    lengths = np.array([trial.shape[1] for trial in data.X])
    spans = np.array([_span(Event(0, length, ""), options, rate_hz) for length in lengths])
    parents, pieces = _windows(spans, options, rate_hz, data.n_channels)
    if spans.min() < 0 or (spans[:, 1] > lengths).any() or len(set(parents.tolist())) < len(data):
        raise InputError(
            f"{source} has a trial of {lengths.min() / rate_hz:g} s. data.start_s, stop_s and window_s must fit "
            "into it, counted from its first sample."
        )
    X = stack_if_equal([data.X[parent][:, first:end] for parent, (first, end) in zip(parents, pieces, strict=True)])
    # Without times, trials are laid end to end, which keeps each one's windows together in a split.
    starts_s = data.origins.get("start_s", (np.cumsum(lengths) - lengths) / rate_hz)[parents]
    return data.with_trials(X, parents).with_origins(
        start_s=starts_s + pieces[:, 0] / rate_hz,
        stop_s=starts_s + pieces[:, 1] / rate_hz,
        trial_start_s=starts_s,
        trial_stop_s=starts_s + lengths[parents] / rate_hz,
    )


def _span(event: Event, options: Options, rate_hz: float) -> tuple[int, int]:
    first = event.step + round(options.start_s * rate_hz)
    if options.stop_s is None:
        return first, event.step + event.n_steps
    return first, first + round((options.stop_s - options.start_s) * rate_hz)


def _windows(spans: Array, options: Options, rate_hz: float, n_channels: int) -> tuple[Array, Array]:
    """The span that each piece comes from, and the pieces' first and end steps."""
    lengths, counts, step = spans[:, 1] - spans[:, 0], np.ones(len(spans), np.int64), 0
    if options.window_s:
        width = round(options.window_s * rate_hz)
        step = max(round((options.step_s or options.window_s) * rate_hz), 1)
        lengths, counts = np.full(len(spans), width), np.maximum((lengths - width) // step + 1, 0)
    if lengths.min(initial=2) < 2:
        raise InputError(f"At {rate_hz:g} Hz these trials or windows are shorter than two steps.")
    if 8.0 * n_channels * (lengths.astype(float) @ counts) > MOST_CUT_BYTES:
        raise InputError(
            f"The trials of one file would take more than {MOST_CUT_BYTES >> 30} GiB. "
            "Choose a longer data.step_s, shorter trials or fewer channels."
        )
    parents = np.repeat(np.arange(len(spans)), counts)
    firsts = spans[parents, 0] + step * (np.arange(len(parents)) - (np.cumsum(counts) - counts)[parents])
    return parents, np.column_stack([firsts, firsts + lengths[parents]])
