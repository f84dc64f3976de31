"""Events kept in a file of their own beside a recording: MNE's -eve.fif and .eve, or a table as in BIDS."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from lavasp.data.continuous import Continuous, Event, known_rate
from lavasp.data.eeg import mne_reading
from lavasp.errors import InputError

_EVENTS_NAME = re.compile(r"(.*?)([-_.](eve|events)\.(fif|tsv|csv|txt)|\.eve)", re.IGNORECASE)
_RECORDING_ENDING = re.compile(r"[-_](raw|eeg|ieeg|meg|emg)$")
_NAME_COLUMNS = ("trial_type", "label", "class", "condition", "description", "event", "type", "marker", "value", "code")


def events_key(path: Path) -> str | None:
    """For an events file, the `recording_key` of its recording."""
    match = _EVENTS_NAME.fullmatch(path.name)
    return _RECORDING_ENDING.sub("", match[1].lower()) if match else None


def recording_key(path: Path) -> str:
    return _RECORDING_ENDING.sub("", path.stem.lower())


def with_events_file(recording: Continuous, path: Path) -> Continuous:
    if path.suffix.lower() in (".fif", ".eve") or path.stem.lower().endswith("eve"):
        with mne_reading(path) as mne:
            found = mne.read_events(path)
        events = [Event(int(step) - recording.first_step, 0, str(code)) for step, _, code in found]
    else:
        events = _from_table(path, known_rate(recording.sfreq_hz, recording.path))
    return replace(recording, events={**recording.events, "file": events})


def _from_table(path: Path, rate_hz: float) -> list[Event]:
    from lavasp.data.tables import read_table

    table = read_table(path)
    columns = {name.lower().removesuffix("_s").removesuffix(" (s)").replace(" ", "_"): name for name in table.columns}
    onset = next((key for key in ("onset", "sample") if key in columns), None)
    name = next((columns[key] for key in _NAME_COLUMNS if key in columns), None)
    if onset is None or name is None:
        raise InputError(f"{path} needs a column onset (seconds) or sample, and one of: {', '.join(_NAME_COLUMNS)}.")
    steps = table.numbers([columns[onset]])[0] * (rate_hz if onset == "onset" else 1)
    durations_s = [0.0] * len(steps)
    if "duration" in columns:
        durations_s = np.nan_to_num(table.loose_numbers(columns["duration"])).clip(0, 1e6).tolist()
    return [
        Event(round(step), round(duration_s * rate_hz), str(label))
        for step, duration_s, label in zip(steps.clip(-1e15, 1e15), durations_s, table.labels(name), strict=True)
        if label != "n/a"
    ]
