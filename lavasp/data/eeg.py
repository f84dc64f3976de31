"""EEG formats, which MNE parses. Values are in MNE's units: volts for EEG."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data.continuous import Continuous, Event, runs
from lavasp.data.dataset import Dataset
from lavasp.data.options import Options
from lavasp.data.roles import origins_in, roles_of
from lavasp.errors import InputError
from lavasp.network.fields import Array

FORMATS = {".edf": "EDF", ".bdf": "BDF", ".gdf": "GDF", ".vhdr": "BrainVision", ".fif": "FIF", ".set": "EEGLAB"}
# No living EEG stands still on every channel for this long.
_FLAT_S = 0.25
_BOOKKEEPING = re.compile(
    r"new segment.*|syncstatus.*|comment/.*|edge.*|recording (start|end|stop)\w*|(start|end|stop) (of )?recording|",
    re.IGNORECASE,
)
_BAD = re.compile(r"bad.*|boundary", re.IGNORECASE)
_BIOSEMI_TRIGGER_BITS = 0xFFFF


@contextmanager
def mne_reading(path: Path) -> Iterator[Any]:
    """MNE, quiet. Its parsers fail on damaged files with errors of any kind, which become one."""
    try:
        import mne
    except ImportError:
        raise InputError(f"Reading {path} needs MNE. Install it with: pip install mne") from None
    try:
        with mne.use_log_level("error"):
            yield mne
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split()) or type(error).__name__}") from error


def read_eeg(path: Path, options: Options) -> Continuous | Dataset:
    suffix = path.suffix.lower()
    with mne_reading(path) as mne:
        if suffix == ".fif" and mne.what(path) == "epochs":
            return _from_epochs(mne.read_epochs(path, proj=False), path, options)
        if suffix in (".edf", ".bdf"):
            # Labels such as "ECG ECG" give the type of a channel. MNE would take every one for EEG.
            reader = mne.io.read_raw_edf if suffix == ".edf" else mne.io.read_raw_bdf
            return _from_raw(mne, reader(path, infer_types=True), path, options)
        try:
            raw = mne.io.read_raw(path)
        except TypeError:
            if suffix != ".set":
                raise
            return _from_epochs(mne.read_epochs_eeglab(path), path, options)
        return _from_raw(mne, raw, path, options)


def _chosen(source: Any, path: Path, options: Options) -> tuple[list[int], tuple[str, ...] | None, tuple[str, ...]]:
    """Rows, names and notes. Unless channels are named, good brain channels are used where there are any."""
    names, kinds = [name.strip(" .") or name for name in source.ch_names], source.get_channel_types()
    names = names if len(set(names)) == len(names) else source.ch_names
    usable = [row for row, kind in enumerate(kinds) if kind != "stim"]
    notes: tuple[str, ...] = ()
    if options.channels is None:
        good = [row for row in usable if source.ch_names[row] not in source.info["bads"]]
        brain = [row for row in good if kinds[row] in ("eeg", "seeg", "ecog", "dbs", "mag", "grad", "csd")] or good
        if others := [names[row] for row in usable if row not in brain]:
            notes = (f"Left out channels that are marked bad or are not EEG: {', '.join(others)}.",)
        usable = brain
    if not usable:
        raise InputError(f"{path} has no good signal channels.")
    rows, chosen_names = options.pick([names[row] for row in usable], len(usable), path)
    return [usable[row] for row in rows], chosen_names, notes


def _from_raw(mne: Any, raw: Any, path: Path, options: Options) -> Continuous:
    rows, names, notes = _chosen(raw, path, options)
    signals, rate_hz = raw.get_data(rows), float(raw.info["sfreq"])
    marks = raw.annotations
    annotations = [
        Event(round((onset_s - raw.first_time) * rate_hz), round(duration_s * rate_hz), str(text).strip())
        for onset_s, duration_s, text in zip(marks.onset, marks.duration, marks.description, strict=True)
    ]
    bad = [event._replace(name=f"'{event.name}'") for event in annotations if _BAD.fullmatch(event.name)]
    bad += _stretches(~np.isfinite(signals).all(axis=0), 1, "missing samples")
    if len(rows) > 1 and set(raw.get_channel_types(rows)) == {"eeg"}:
        is_still = (signals[:, 1:] == signals[:, :-1]).all(axis=0)
        bad += _stretches(is_still, max(_FLAT_S * rate_hz, 16), "padding or a dropout, where every channel is flat")
    events = {
        # One sample is the least duration that some formats can store.
        "annotations": [
            event._replace(n_steps=event.n_steps * (event.n_steps > 1))
            for event in annotations
            if not (_BAD.fullmatch(event.name) or _BOOKKEEPING.fullmatch(event.name))
        ]
    }
    if "stim" in raw.get_channel_types():
        mask = _BIOSEMI_TRIGGER_BITS if path.suffix.lower() == ".bdf" else None
        found = mne.find_events(raw, consecutive=True, shortest_event=1, mask=mask)
        events["markers"] = [Event(int(step) - raw.first_samp, 0, str(code)) for step, _, code in found]
    description = f"{FORMATS[path.suffix.lower()]} recording"
    return Continuous(
        path, signals, options.rate_hz(rate_hz, path), names, description, events, bad, {}, notes, raw.first_samp
    )


def _stretches(marked: Array, least_steps: float, name: str) -> list[Event]:
    return [Event(first, n, name) for first, n in runs(marked) if n >= least_steps and marked[first]]


def _from_epochs(epochs: Any, path: Path, options: Options) -> Dataset:
    rows, names, notes = _chosen(epochs, path, options)
    name_of = {code: name for name, code in epochs.event_id.items()}
    y = np.array([name_of.get(code, str(code)) for code in epochs.events[:, 2].tolist()])
    rate_hz = float(epochs.info["sfreq"])
    data = Dataset(epochs.get_data(rows), y, None, options.rate_hz(rate_hz, path), names, "MNE epochs", notes=notes)
    if (metadata := epochs.metadata) is not None:
        cells = {str(name): np.array(metadata[name], str) for name in metadata}
        data = data.with_origins(**origins_in(roles_of(cells), cells.__getitem__))
    # Events count samples of the recording, which decimating the epochs does not change.
    starts_s = epochs.events[:, 0] / getattr(epochs, "_raw_sfreq", rate_hz)
    if len(starts_s) > 1 and np.median(np.diff(epochs.events[:, 0])) <= 1:  # numbered in turn, not timed
        return data
    return data.with_origins(start_s=starts_s, stop_s=starts_s + len(epochs.times) / rate_hz)
