"""What a network was trained on, so that other data cannot give a silent wrong answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.network.fields import Array, Part
from lavasp.network.preprocessing import Preprocessing, same_rate
from lavasp.network.trials import Trials

# Well beyond the spread between recordings, and well short of the 1,000 between two unit prefixes.
AMPLITUDE_TOLERANCE = 30.0


def channel_rows(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each wanted channel is among `names`. Failing an exact match, "EEG Fc5." and "FC5" are the same."""
    exact = {name: row for row, name in enumerate(names)}
    loose: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        loose.setdefault(_electrode(name), []).append(row)
    found = [[exact[name]] if name in exact else loose.get(_electrode(name), []) for name in wanted]
    if missing := [name for name, rows in zip(wanted, found, strict=True) if len(rows) != 1]:
        raise InputError(f"The data lacks channels that are needed: {', '.join(missing)}. It has: {', '.join(names)}.")
    if len({rows[0] for rows in found}) < len(found):
        raise InputError(f"Two of the channels {', '.join(wanted)} match the same channel of the data.")
    return [rows[0] for rows in found]


def _electrode(name: str) -> str:
    return re.sub(r"^eeg[ .]", "", name.casefold()).strip(" .")


@dataclass(frozen=True, eq=False)
class Recording(Part):
    """Names and rate are None where training did not know them. Amplitudes are those of `amplitudes`.

    The rate, amplitudes and steps are those after `preprocessing`. `reading` holds the data options of training.
    """

    channels: tuple[str, ...] | None = None
    sfreq_hz: float | None = None
    amplitude_low: float = 0.0
    amplitude_high: float = 0.0
    typical_steps: int = 0
    longest_steps: int = 0
    preprocessing: Preprocessing | None = None
    reading: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.channels is not None:
            object.__setattr__(self, "channels", tuple(map(str, self.channels)))
        if self.sfreq_hz is not None:
            self.check_number("sfreq_hz", float, 1e-12)
        self.check_number("amplitude_low", float, 0)
        self.check_number("amplitude_high", float, self.amplitude_low)
        self.check_number("typical_steps", int, 0)
        self.check_number("longest_steps", int, self.typical_steps)
        self.require(isinstance(self.preprocessing, Preprocessing | None), "preprocessing is of the wrong kind")
        self.require(isinstance(self.reading, dict | None), "reading must be a mapping")

    @classmethod
    def of(cls, trials: Trials, amplitudes: Array) -> "Recording":
        low, high = (amplitudes.min(), amplitudes.max()) if amplitudes.size else (0.0, 0.0)
        steps = int(np.median(trials.lengths)), int(trials.lengths.max())
        return cls(trials.channels, trials.sfreq_hz, low, high, *steps, trials.preprocessing, trials.reading)

    @property
    def input_hz(self) -> float | None:
        """The rate of the training data before any resampling."""
        return self.preprocessing.input_hz if self.preprocessing else self.sfreq_hz

    def conform(self, trials: Trials, n_channels: int) -> Trials:
        """The trials with the training channels in the training order, preprocessed as in training."""
        if self.channels and trials.channels and self.channels != trials.channels:
            rows = channel_rows(self.channels, trials.channels)
            picked = Trials.stack([trial[rows] for trial in trials])
            trials = replace(trials, values=picked.values, n_rows=len(rows), channels=self.channels)
        if trials.n_rows != n_channels:
            raise InputError(
                f"The data has {trials.n_rows} channels, but the model was trained on {n_channels}. "
                "X must have shape (trials, channels, steps)."
            )
        trials = self._preprocessed(trials)
        if self.sfreq_hz and trials.sfreq_hz and not same_rate(trials.sfreq_hz, self.sfreq_hz):
            raise InputError(
                f"The data is sampled at {trials.sfreq_hz:g} Hz, but the model was trained at "
                f"{self.sfreq_hz:g} Hz. Resample it, or train with data.resample_hz."
            )
        return trials

    def _preprocessed(self, trials: Trials) -> Trials:
        needed, applied = self.preprocessing, trials.preprocessing
        if needed is None:
            return trials
        if applied is not None:
            if needed.from_rate(applied.input_hz) != applied:
                raise InputError(f"The data has been through {applied}, but the model needs {needed}.")
            return trials
        resamples = not same_rate(needed.input_hz, needed.output_hz)
        if resamples and trials.sfreq_hz is None and (trials.lengths == self.typical_steps).all():
            raise InputError(
                f"The model resamples {needed.input_hz:g} Hz to {needed.output_hz:g} Hz, but trials of "
                f"{self.typical_steps} steps look resampled already. Pass them as recorded, or as Dataset.trials."
            )
        needed = needed.from_rate(trials.sfreq_hz or needed.input_hz)
        done = Trials.stack(list(map(needed.apply, trials)) if trials.is_ragged else needed.apply(trials.padded()))
        return replace(trials, values=done.values, starts=done.starts, sfreq_hz=needed.output_hz, preprocessing=needed)

    @property
    def amplitude_bounds(self) -> tuple[float, float]:
        """Data outside these is taken to be in another unit."""
        return self.amplitude_low / AMPLITUDE_TOLERANCE, self.amplitude_high * AMPLITUDE_TOLERANCE or np.inf

    def check_amplitudes(self, amplitudes: Array) -> None:
        if amplitudes.size == 0:
            return
        typical = float(np.sort(amplitudes)[len(amplitudes) // 2])
        least, most = self.amplitude_bounds
        if not least <= typical <= most:
            raise InputError(
                f"The data changes by about {typical:.3g} per step, but the training trials changed by "
                f"{self.amplitude_low:.3g} to {self.amplitude_high:.3g}. Is it in another unit, such as "
                "volts for microvolts?"
            )
