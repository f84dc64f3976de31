"""What every reader gives."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.trials import Trials, as_trials


@dataclass(frozen=True, eq=False)
class Dataset:
    """`X` is (trials, channels, steps), or a list of (channels, steps) arrays where lengths differ.

    `y`, `groups`, `sfreq` (in Hz) and `channels` are None where the files do not give them.
    """

    X: Any
    y: Array | None = None
    groups: Array | None = None
    sfreq: float | None = None
    channels: tuple[str, ...] | None = None
    description: str = ""

    def __post_init__(self) -> None:
        for name in ("y", "groups"):
            values = getattr(self, name)
            if values is not None and values.shape != (len(self),):
                raise InputError(f"There are {len(self)} trials, but {name} has shape {values.shape}.")

    def __len__(self) -> int:
        return len(self.X)

    @property
    def trials(self) -> Trials:
        """`X` with its channel names and sampling rate, which a model saves and checks."""
        return as_trials(self.X, self.channels, self.sfreq)

    @property
    def labels(self) -> Array:
        if self.y is None:
            raise InputError(f"This needs labels, but the data ({self.description}) has none.")
        return self.y

    def take(self, indices: Array) -> "Dataset":
        X = self.X[indices] if isinstance(self.X, np.ndarray) else [self.X[index] for index in indices]
        y, groups = (None if values is None else values[indices] for values in (self.y, self.groups))
        return replace(self, X=X, y=y, groups=groups)

    def facts(self) -> dict[str, Any]:
        """What was understood, as JSON data."""
        trials = self.trials
        return {
            "description": self.description,
            "trials": len(self),
            "channels": trials.n_rows,
            "channel_names": self.channels,
            "steps": sorted({int(trials.lengths.min()), int(trials.lengths.max())}),
            "sfreq_hz": self.sfreq,
            "classes": _tally(self.y),
            "groups": _tally(self.groups),
        }


def _tally(values: Array | None) -> dict[str, int] | None:
    if values is None:
        return None
    return {str(value): int(count) for value, count in zip(*np.unique(values, return_counts=True), strict=True)}


def stack_if_equal(trials: list[Array]) -> Any:
    return np.stack(trials) if len({trial.shape for trial in trials}) == 1 else trials
