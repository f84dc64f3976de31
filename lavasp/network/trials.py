"""Trials of any lengths in one buffer, and the one place where users' arrays become such trials."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.network import preprocessed
from lavasp.network.fields import Array
from lavasp.network.preprocessing import Preprocessing

# The group of windows that overlap two blocks of a recording. lavasp's splits use them on neither side.
BETWEEN_BLOCKS = "between blocks"
LARGEST_VALUE = 1e100
UNUSABLE = f"NaN or infinity (or a number past {LARGEST_VALUE:g})"


@dataclass(frozen=True, eq=False)
class Trials:
    """Trial k is a C-ordered (rows, steps) block of `values` that covers steps starts[k]..starts[k + 1].

    Rows are channels for recordings, input lines for encoded trials and neurons for rasters.
    A C-ordered (trials, rows, steps) array already has this layout, so it is never copied.
    `preprocessing` has been applied already, and `reading` holds the data options that gave these trials.
    `is_screened` marks trials that were checked as one set, so that a model fitted on some takes all the others.
    """

    values: Array
    starts: Array
    n_rows: int
    channels: tuple[str, ...] | None = None
    sfreq_hz: float | None = None
    preprocessing: Preprocessing | None = None
    reading: dict[str, Any] | None = None
    is_screened: bool = False

    def __post_init__(self) -> None:
        # Kernels find every row from these numbers, and check no bounds.
        if self.values.shape != (self.n_rows * self.total_steps,) or self.starts[0]:
            raise InputError(f"{self.total_steps} steps of {self.n_rows} rows cannot have shape {self.values.shape}.")

    @classmethod
    def stack(cls, blocks: Array | Sequence[Array]) -> "Trials":
        """From a (trials, rows, steps) array or a list of (rows, steps) arrays."""
        if isinstance(blocks, np.ndarray):
            n_trials, n_rows, n_steps = blocks.shape
            return cls(blocks.ravel(), np.arange(n_trials + 1, dtype=np.int64) * n_steps, n_rows)
        starts = np.cumsum([0, *(block.shape[1] for block in blocks)], dtype=np.int64)
        return cls(np.concatenate([block.ravel() for block in blocks]), starts, len(blocks[0]))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Array:
        first, end = self.starts[index : index + 2] * self.n_rows
        return self.values[first:end].reshape(self.n_rows, -1)

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    @cached_property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    @property
    def total_steps(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def is_ragged(self) -> bool:
        return bool(self.lengths.max() * len(self) != self.total_steps)

    def blank(self, n_rows: int, dtype: type) -> "Trials":
        """Zeroed trials of the same lengths."""
        return Trials(np.zeros(self.total_steps * n_rows, dtype), self.starts, n_rows)

    def span(self, first: int, end: int) -> "Trials":
        """Consecutive trials, without a copy."""
        if first == 0 and end >= len(self):
            return self
        starts = self.starts[first : end + 1]
        values = self.values[starts[0] * self.n_rows : starts[-1] * self.n_rows]
        return replace(self, values=values, starts=starts - starts[0])

    def take(self, indices: Array) -> "Trials":
        picked = Trials.stack([self[i] for i in indices] if self.is_ragged else self.padded()[indices])
        return replace(self, values=picked.values, starts=picked.starts)

    def by_length(self, chosen: Array | None = None) -> Iterator[tuple[Array, Array]]:
        """The trials of each length, or the `chosen` ones, as their indices and a (trials, rows, steps) array."""
        if not self.is_ragged:
            yield (np.arange(len(self)), self.padded()) if chosen is None else (chosen, self.padded()[chosen])
            return
        order = np.arange(len(self)) if chosen is None else chosen
        order = order[np.argsort(self.lengths[order], kind="stable")]
        for indices in np.split(order, np.flatnonzero(np.diff(self.lengths[order])) + 1):
            yield indices, np.stack([self[index] for index in indices])

    def map_by_length(self, measure: Callable[[Array], Array], chosen: Array | None = None) -> Array:
        """A result for each trial, in their order, from a function of (trials, rows, steps) arrays."""
        if not self.is_ragged:
            return measure(self.padded() if chosen is None else self.padded()[np.sort(chosen)])
        indices, results = zip(*((indices, measure(X)) for indices, X in self.by_length(chosen)), strict=True)
        return np.asarray(np.concatenate(results)[np.argsort(np.concatenate(indices))])

    def with_values(self, change: Callable[[Array], Array]) -> "Trials":
        """The same trials after a function of (trials, rows, steps) arrays, which may change their lengths."""
        changed = Trials.stack([change(trial[None])[0] for trial in self] if self.is_ragged else change(self.padded()))
        return replace(self, values=changed.values, starts=changed.starts)

    def fingerprints(self) -> Array:
        """A number for each trial that its copies share, also those in single precision."""
        with np.errstate(over="ignore"):
            digests = [hashlib.sha256(trial.astype("<f4").data).digest()[:8] for trial in self]
        return np.frombuffer(b"".join(digests), "<u8")

    def padded(self) -> Array:
        """A (trials, rows, steps) array. Shorter trials end in zeros."""
        if not self.is_ragged:
            return self.values.reshape(len(self), self.n_rows, -1)
        result = np.zeros((len(self), self.n_rows, self.lengths.max()), self.values.dtype)
        for slot, block in zip(result, self, strict=True):
            slot[:, : block.shape[1]] = block
        return result


def as_trials(X: Any, channels: Sequence[str] | None = None, sfreq_hz: float | None = None) -> Trials:
    """Check recordings and give them as float32 or float64 trials.

    `X` is a (trials, channels, steps) array, a (trials, steps) array of one channel, a list of
    (channels, steps) arrays of any lengths, or `mne.Epochs`, of which the good data channels are used.
    """
    if isinstance(X, list) and X and hasattr(X[0], "ch_names"):  # as scikit-learn's splitters pass epochs on
        pieces = list(map(as_trials, X))
        if len({(piece.channels, piece.sfreq_hz) for piece in pieces}) > 1:
            raise InputError("The epochs differ in their channels or their sampling rate.")
        X, channels, sfreq_hz = [trial for piece in pieces for trial in piece], pieces[0].channels, pieces[0].sfreq_hz
    elif hasattr(X, "ch_names") and hasattr(X, "get_data"):
        epochs = X.copy().load_data().pick("data", exclude="bads")
        X, channels, sfreq_hz = epochs.get_data(copy=False), epochs.ch_names, epochs.info["sfreq"]
    trials = X if isinstance(X, Trials) else _checked(X)
    if len(trials) == 0 or trials.n_rows < 1 or trials.lengths.min() < 2:
        raise InputError("There must be a trial, and every trial needs at least one channel and two steps.")
    if channels is not None:
        if len(channels) != trials.n_rows or len(set(channels)) != len(channels):
            raise InputError(f"Expected {trials.n_rows} distinct channel names, but got {list(channels)}.")
        trials = replace(trials, channels=tuple(map(str, channels)))
    return trials if sfreq_hz is None else replace(trials, sfreq_hz=as_rate_hz(sfreq_hz))


def as_rate_hz(sfreq: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 < float(sfreq) < np.inf:
            return float(sfreq)
    raise InputError(f"sfreq must be a sampling rate in Hz, above 0, not {sfreq!r}.")


def _checked(X: Any) -> Trials:
    is_list = isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 1)
    trials = Trials.stack(_as_blocks(X) if is_list else _as_cube(X))
    if (position := first_unusable(trials.values)) is not None:
        trial = int(np.searchsorted(trials.starts * trials.n_rows, position, side="right")) - 1
        channel, step = divmod(position - trials.starts[trial] * trials.n_rows, trials.lengths[trial])
        raise InputError(
            f"X holds {UNUSABLE} in trial {trial}, channel {channel}, step {step} (counted from 0). "
            "Give trials of unequal length as a list of (channels, steps) arrays, without padding."
        )
    return _with_known_preprocessing(trials)


def _with_known_preprocessing(trials: Trials) -> Trials:
    """Trials that `load_dataset` preprocessed say so, whatever copies and joins they have been through."""
    if trials.n_rows == 0 or trials.lengths.min() == 0 or not (steps := preprocessed.recall(trials[0][None])[0]):
        return trials
    if all(set(preprocessed.recall(X)) == {steps} for _, X in trials.by_length()):
        return replace(trials, preprocessing=steps, sfreq_hz=steps.output_hz)
    return trials


def first_unusable(values: Array) -> int | None:
    """The first flat position that holds NaN, infinity or a number whose square could overflow."""
    if values.size == 0 or -LARGEST_VALUE <= float(values.min()) <= float(values.max()) <= LARGEST_VALUE:
        return None
    return int(np.argmin(np.abs(values, dtype=float) <= LARGEST_VALUE))


def refuse_dataset(X: Any) -> None:
    if hasattr(type(X), "with_origins"):
        raise InputError("X is a whole Dataset. Pass data.trials or data.X, and data.y for the labels.")


def as_floats(values: Any) -> Array:
    refuse_dataset(values)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("it holds complex ones")
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a dense array of real numbers: {error}.") from error


def _as_cube(X: Any) -> Array:
    cube = as_floats(X)
    if cube.ndim not in (2, 3) or len(cube) == 0:
        raise InputError(f"X must have shape (trials, channels, steps) and a trial, but has {cube.shape}.")
    return cube[:, None] if cube.ndim == 2 else cube


def _as_blocks(X: Any) -> list[Array]:
    blocks = [as_floats(trial) for trial in X]
    if not blocks:
        raise InputError("X holds no trials.")
    blocks = [block[None] if block.ndim == 1 else block for block in blocks]
    for index, block in enumerate(blocks):
        if block.ndim != 2 or len(block) != len(blocks[0]):
            raise InputError(
                f"Trial {index} has shape {block.shape}, but trials must be (channels, steps) arrays "
                "with the same number of channels."
            )
    return blocks
