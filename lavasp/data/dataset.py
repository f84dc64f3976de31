"""What every reader gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from lavasp.errors import InputError, listed
from lavasp.network.channels import channel_rows
from lavasp.network.fields import Array
from lavasp.network.preprocessing import Preprocessing, same_rate
from lavasp.network.rows import as_rows
from lavasp.network.trials import Trials, as_trials

_MAX_NAMED_FILES = 10


@dataclass(frozen=True, eq=False)
class Dataset:
    """`X` is (trials, channels, steps), a list of (channels, steps) arrays of unequal length, or (rows, columns).

    `y`, `groups`, `sfreq` (in Hz) and `channels` are None where the files do not give them.
    `origins` says for each trial what is known of: file, subject, name (an id, or a part that files' names share),
    session, recording, trial (its number), is_test (an official split), start_s and stop_s in its file, and for a
    window of a longer trial that trial's trial_start_s and trial_stop_s. Where ready-cut trials overlap, first_step and
    end_step place them all on one clock. label_run numbers runs of one label that blocks had to divide.
    `notes` lists what was assumed or left out, and `reading` the options that repeat the reading.
    `preprocessing` is what `X` has been through, and `is_screened` is as in `Trials`.
    """

    X: Any
    y: Array | None = None
    groups: Array | None = None
    sfreq: float | None = None
    channels: tuple[str, ...] | None = None
    description: str = ""
    origins: Mapping[str, Array] = field(default_factory=dict)
    grouped_by: str | None = None
    notes: tuple[str, ...] = ()
    reading: dict[str, Any] | None = None
    preprocessing: Preprocessing | None = None
    is_screened: bool = False

    def __post_init__(self) -> None:
        for name, values in {"y": self.y, "groups": self.groups, **self.origins}.items():
            if values is not None and values.shape != (len(self),):
                raise InputError(f"There are {len(self)} trials, but {name} has shape {values.shape}.")

    def __len__(self) -> int:
        return len(self.X)

    @property
    def is_table(self) -> bool:
        return isinstance(self.X, np.ndarray) and self.X.ndim == 2

    @property
    def n_channels(self) -> int:
        return len(self.X[0])

    @property
    def is_test(self) -> Array | None:
        """Which trials an official split sets aside, if the files hold both of its sides."""
        marks = self.origins.get("is_test")
        return marks if marks is not None and 0 < marks.sum() < len(marks) else None

    @property
    def trials(self) -> Trials:
        """`X` with its channel names, rate, preprocessing and way of reading, which a model saves and checks."""
        trials = as_rows(self.X, self.channels) if self.is_table else as_trials(self.X, self.channels, self.sfreq)
        preprocessing = self.preprocessing or trials.preprocessing
        return replace(trials, reading=self.reading, preprocessing=preprocessing, is_screened=self.is_screened)

    @property
    def labels(self) -> Array:
        if self.y is None:
            raise InputError(
                f"This needs labels, but the data ({self.description}) has none. They can come from events, a label "
                "column, a manifest, sub-folders or data.pattern: see docs/data.md."
            )
        return self.y

    def take(self, indices: Array) -> "Dataset":
        X = self.X[indices] if isinstance(self.X, np.ndarray) else [self.X[index] for index in indices]
        return self.with_trials(X, indices)

    def with_trials(self, X: Any, parents: Array) -> "Dataset":
        """Other trials, each with the label and origin of one of these."""
        y, groups = (None if values is None else values[parents] for values in (self.y, self.groups))
        return replace(self, X=X, y=y, groups=groups, origins={k: v[parents] for k, v in self.origins.items()})

    def with_origins(self, **origins: Any) -> "Dataset":
        """Each is one value for all trials, or a value for each."""
        added = {name: np.broadcast_to(values, len(self)) for name, values in origins.items()}
        return replace(self, origins={**self.origins, **added})

    def name_trials(self, mask: Array) -> str:
        """Some trials for a message: by file, and there by their time or their number from 1."""
        files = self.origins.get("file", np.full(len(self), "the data"))
        names = []
        for file in dict.fromkeys(files[mask].tolist()):
            members = np.flatnonzero(files == file)
            numbers = np.flatnonzero(mask[members]) + 1
            if len(numbers) == len(members):
                names.append(file)
            elif "start_s" in self.origins:
                starts_s = self.origins["start_s"][members[numbers - 1]]
                names.append(f"{file} at {listed([f'{start_s:g} s' for start_s in starts_s])}")
            else:
                names.append(f"trial{'s' * (len(numbers) > 1)} {listed(numbers.tolist())} (from 1) of {file}")
            if len(names) > _MAX_NAMED_FILES:
                return "; ".join(names[:-1]) + f"; and others, {np.count_nonzero(mask):,} trials in all"
        return "; ".join(names)

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def with_channels(self, rows: Sequence[int], names: tuple[str, ...] | None) -> "Dataset":
        if list(rows) == list(range(self.n_channels)):
            return replace(self, channels=names)
        X = self.X[:, rows] if isinstance(self.X, np.ndarray) else [trial[rows] for trial in self.X]
        return replace(self, X=X, channels=names)

    def facts(self) -> dict[str, Any]:
        """What was understood, as JSON data."""
        if self.is_table:
            shape: dict[str, Any] = {"rows": len(self), "columns": self.n_channels, "column_names": self.channels}
        else:
            lengths = self.trials.lengths
            shape = {"trials": len(self), "channels": self.n_channels, "channel_names": self.channels}
            shape |= {"steps": sorted({int(lengths.min()), int(lengths.max())}), "sfreq_hz": self.sfreq}
        is_test = self.is_test
        return {
            "description": self.description,
            **shape,
            "classes": _tally(self.y),
            "grouped_by": self.grouped_by,
            "groups": _tally(self.groups),
            "official_split": None if is_test is None else _tally(np.where(is_test, "test", "train")),
            "reading": self.reading or None,
            "notes": list(self.notes),
        }


def _tally(values: Array | None) -> dict[str, int] | None:
    if values is None:
        return None
    return {str(value): int(count) for value, count in zip(*np.unique(values, return_counts=True), strict=True)}


def stack_if_equal(trials: list[Array]) -> Any:
    return np.stack(trials) if len({trial.shape for trial in trials}) == 1 else trials


def join(parts: Sequence[Dataset]) -> Dataset:
    """The trials of many files as one set. Named channels are matched by name."""
    if len(parts) == 1:
        return parts[0]
    # The commonest shape leads, so that an error names the odd file.
    widths = [part.n_channels for part in parts]
    usual = max(set(widths), key=widths.count)
    model = max((part for part in parts if part.n_channels == usual), key=lambda part: part.channels is not None)
    parts = [_like(part, model) for part in parts]
    if all(isinstance(part.X, np.ndarray) and part.X.shape[1:] == parts[0].X.shape[1:] for part in parts):
        X = np.concatenate([part.X for part in parts])
    else:
        X = stack_if_equal([trial for part in parts for trial in part.X])
    labels = [part.y for part in parts if part.y is not None]
    if 0 < len(labels) < len(parts):
        unlabelled = next(part for part in parts if part.y is None)
        raise InputError(f"{_file_of(unlabelled)} has no labels, but other files have.")
    shared = [name for name in model.origins if all(name in part.origins for part in parts)]
    origins = {name: _concatenated([part.origins[name] for part in parts]) for name in shared}
    joined = replace(model, X=X, y=_concatenated(labels) if labels else None, origins=origins, notes=())
    return joined.noting(*(note for part in parts for note in part.notes))


def _concatenated(arrays: list[Array]) -> Array:
    has_text = any(array.dtype.kind in "OUS" for array in arrays)
    return np.concatenate([array.astype(str) if has_text else array for array in arrays])


def _file_of(part: Dataset) -> str:
    return str(part.origins["file"][0])


def _like(part: Dataset, model: Dataset) -> Dataset:
    name, other = _file_of(part), _file_of(model)
    if part.is_table != model.is_table:
        raise InputError(f"Of {name} and {other}, one is a table and one holds signals.")
    if part.n_channels != model.n_channels:
        raise InputError(
            f"{name} has {part.n_channels} channels, but {other} has {model.n_channels}. "
            "To use those that all files share, list them in data.channels."
        )
    if part.sfreq and model.sfreq and not same_rate(part.sfreq, model.sfreq):
        raise InputError(
            f"{name} is sampled at {part.sfreq:g} Hz, but {other} at {model.sfreq:g} Hz. Set data.resample_hz."
        )
    if not (part.channels and model.channels) or part.channels == model.channels:
        return part
    try:
        return part.with_channels(channel_rows(model.channels, part.channels), model.channels)
    except InputError as error:
        raise InputError(f"{name} differs from {other}. {error}") from None
