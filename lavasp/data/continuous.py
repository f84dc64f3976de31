"""A continuous recording and its events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.labels import matching_name
from lavasp.data.options import Options
from lavasp.errors import InputError
from lavasp.network.fields import Array

EVENT_SOURCES = ("file", "annotations", "markers")


class Event(NamedTuple):
    step: int
    n_steps: int  # 0 for an instant
    name: str


@dataclass(frozen=True, eq=False)
class Continuous:
    """`signals` is (channels, steps). `events` are listed by source, and no trial may touch one of `bad`."""

    path: Path
    signals: Array
    sfreq_hz: float | None
    channels: tuple[str, ...] | None
    description: str
    events: Mapping[str, list[Event]] = field(default_factory=dict)
    bad: Sequence[Event] = ()
    origins: Mapping[str, object] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    first_step: int = 0  # what MNE's events call the first sample
    steps_before: int = 0  # in a file of several recordings
    place: str = ""  # which of those it is, for messages

    @property
    def name(self) -> str:
        return self.path.name + self.place

    @property
    def n_steps(self) -> int:
        return int(self.signals.shape[1])

    def chosen_events(self, source: str, options: Options) -> list[Event]:
        events = set(self.events.get(source, ()))
        if options.classes is None:
            return sorted(events)
        classes = list(map(str, options.classes))
        wanted = {name for name in {event.name for event in events} if matching_name(name, classes) is not None}
        return sorted(event for event in events if event.name in wanted)


Content = Continuous | Dataset  # what a reader gives: a recording still to be cut, or trials or rows


def runs(values: Array) -> list[tuple[int, int]]:
    """The first step and the length of each run of equal values."""
    firsts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return list(zip(firsts.tolist(), np.diff(firsts, append=len(values)).tolist(), strict=True))


def known_rate(rate_hz: float | None, source: object) -> float:
    if rate_hz is None:
        raise InputError(f"{source} does not give its sampling rate, which this needs. Set data.sfreq_hz.")
    return rate_hz
