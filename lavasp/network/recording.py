"""What a network was trained on, so that other data cannot give a silent wrong answer."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.network import preprocessed, screening
from lavasp.network.channels import channel_rows
from lavasp.network.fields import Array, Part
from lavasp.network.preprocessing import Preprocessing, same_rate
from lavasp.network.trials import Trials

# How far a trial's length may lie outside those of training, where these were all alike and where they varied.
_FIXED_LENGTH_TOLERANCE = 1.1
_VARIED_LENGTH_TOLERANCE = 1.5
_MAX_SPECTRUM_TRIALS = 256


@dataclass(frozen=True, eq=False)
class Recording(Part):
    """The training trials' channels, rate, amplitudes, lengths and spectrum, all after `preprocessing`.

    None, 0 and an empty spectrum mean that something is not known. `reading` holds the data options of training.
    `lavasp.network.screening` defines the amplitudes and the spectrum.
    """

    channels: tuple[str, ...] | None = None
    sfreq_hz: float | None = None
    amplitude_low: float = 0.0
    amplitude_high: float = 0.0
    typical_steps: int = 0
    longest_steps: int = 0
    preprocessing: Preprocessing | None = None
    reading: dict[str, Any] | None = None
    shortest_steps: int = 0
    max_still_share: float = screening.NEARLY_FLAT
    spectrum: Array = field(default_factory=lambda: np.zeros((0, screening.N_LEVELS)))

    def __post_init__(self) -> None:
        if self.channels is not None:
            object.__setattr__(self, "channels", tuple(map(str, self.channels)))
        if self.sfreq_hz is not None:
            self.check_number("sfreq_hz", float, 1e-12)
        self.check_number("amplitude_low", float, 0)
        self.check_number("amplitude_high", float, self.amplitude_low)
        self.check_number("typical_steps", int, 0)
        self.check_number("longest_steps", int, self.typical_steps)
        self.check_number("shortest_steps", int, 0, self.typical_steps)
        self.check_array("spectrum", np.float64, (None, screening.N_LEVELS))
        self.require(len(self.spectrum) in (0, 2), "the spectrum must have two rows or none")
        self.check_number("max_still_share", float, 0, 1)
        self.require(isinstance(self.preprocessing, Preprocessing | None), "preprocessing is of the wrong kind")
        self.require(isinstance(self.reading, dict | None), "reading must be a mapping")

    @classmethod
    def of(cls, trials: Trials, amplitudes: screening.Amplitudes, class_indices: Array) -> "Recording":
        """Describe training trials. Each class counts by itself, since a rare one may be unlike the rest."""
        by_class = [np.flatnonzero(class_indices == index) for index in range(class_indices.max() + 1)]
        usual_still_share = max(np.sort(amplitudes.still_share[members])[len(members) * 4 // 5] for members in by_class)
        amplitude_range, spectrum = (0.0, 0.0), np.zeros((0, screening.N_LEVELS))
        if live_by_class := [live for members in by_class if len(live := members[amplitudes.mean[members] > 0])]:
            n_of_each = max(_MAX_SPECTRUM_TRIALS // len(live_by_class), 4)
            sampled = np.concatenate([members[:: 1 + len(members) // n_of_each] for members in live_by_class])
            amplitude_range = _amplitude_range(amplitudes, live_by_class)
            powers = trials.map_by_length(screening.band_powers, sampled if len(sampled) < len(trials) else None)
            spectrum = screening.spectrum_of(powers)
        lengths = np.sort(trials.lengths).tolist()
        return cls(
            trials.channels,
            trials.sfreq_hz,
            *amplitude_range,
            typical_steps=(lengths[len(lengths) // 2] + lengths[(len(lengths) - 1) // 2]) // 2,
            longest_steps=lengths[-1],
            shortest_steps=lengths[0],
            preprocessing=trials.preprocessing,
            reading=trials.reading,
            max_still_share=min(usual_still_share + 0.5, 1.0),
            spectrum=spectrum,
        )

    @property
    def input_hz(self) -> float | None:
        """The rate of the training data before any resampling."""
        return self.preprocessing.input_hz if self.preprocessing else self.sfreq_hz

    @cached_property
    def expectation(self) -> screening.Expectation:
        """What `screening.faults` holds new trials to."""
        shortest, longest = self.shortest_steps, self.longest_steps
        if not shortest:  # model format 1 does not hold it
            shortest = longest if longest == self.typical_steps else self.typical_steps // 2
        tolerance = _FIXED_LENGTH_TOLERANCE if longest <= 1.05 * shortest else _VARIED_LENGTH_TOLERANCE
        return screening.Expectation(
            self.amplitude_low,
            self.amplitude_high,
            fewest_steps=math.floor(shortest / tolerance),
            most_steps=math.ceil(longest * tolerance) or 1 << 62,
            max_still_share=self.max_still_share if self.amplitude_high else 1.0,
            spectrum=self.spectrum,
        )

    def faults(self, trials: Trials, for_decisions: bool = True) -> dict[str, Array]:
        """`screening.faults` of trials that have been conformed."""
        found: dict[str, Array] = {}
        if trials.is_screened:
            return found
        for indices, X in trials.by_length():
            for complaint, is_bad in screening.faults(X, self.expectation, for_decisions).items():
                found.setdefault(complaint, np.zeros(len(trials), bool))[indices[is_bad]] = True
        return found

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
        trials = self.preprocess(trials)
        if self.sfreq_hz and trials.sfreq_hz and not same_rate(trials.sfreq_hz, self.sfreq_hz):
            raise InputError(
                f"The data is sampled at {trials.sfreq_hz:g} Hz, but the model was trained at "
                f"{self.sfreq_hz:g} Hz. Resample it, or train with data.resample_hz."
            )
        return trials

    def preprocess(self, trials: Trials) -> Trials:
        """The trials after the training's band-pass and resampling, which none of them goes through twice."""
        needed, applied = self.preprocessing, trials.preprocessing
        if applied is not None:
            self._check_applied(trials, applied)
            return trials
        if needed is None:
            return trials
        needed = needed.from_rate(trials.sfreq_hz or needed.input_hz)
        if needed.resamples and trials.sfreq_hz is None and (trials.lengths == self.typical_steps).all():
            raise InputError(
                f"The model resamples {needed.input_hz:g} Hz to {needed.output_hz:g} Hz, but trials of "
                f"{self.typical_steps} steps look resampled already. Pass them as recorded, or as Dataset.trials."
            )
        done = trials.with_values(lambda X: self._apply_once(needed, X))
        return replace(done, sfreq_hz=needed.output_hz, preprocessing=needed)

    def _apply_once(self, steps: Preprocessing, X: Array) -> Array:
        result = steps.apply(X)
        if steps.filters and result.shape == X.shape:
            is_done = np.array([known == steps for known in preprocessed.recall(X)])
            if steps.is_evident:
                is_done |= screening.is_band_passed(X, self.spectrum)
            result[is_done] = X[is_done]
        return result

    def _check_applied(self, trials: Trials, applied: Preprocessing) -> None:
        if self.preprocessing is not None:
            if self.preprocessing.from_rate(applied.input_hz) != applied:
                raise InputError(f"The data has been through {applied}, but the model needs {self.preprocessing}.")
        elif applied.filters and self.spectrum.size:
            shortfall_db = trials.map_by_length(lambda X: screening.shortfall_db(X, self.spectrum))
            if np.median(shortfall_db) > screening.SPECTRUM_TOLERANCE_DB:
                raise InputError(f"The data has been through {applied}, but the model's training trials had not.")


def _amplitude_range(amplitudes: screening.Amplitudes, by_class: list[Array]) -> tuple[float, float]:
    """The range of each class's middle nine tenths, widened only as far as the others need in order to be taken.

    One odd trial must not stretch the range so far that another unit fits into it.
    """
    rising = [np.sort(amplitudes.mean[members]) for members in by_class]
    usual_low = min(means[len(means) // 20] for means in rising)
    usual_high = max(means[-1 - len(means) // 20] for means in rising)
    room = screening.AMPLITUDE_TOLERANCE / 2
    least = min(means[0] for means in rising)
    return min(usual_low, least * room), max(usual_high, amplitudes.without_glitches.max() / room)
