"""What a network was trained on, so that other data cannot give a silent wrong answer."""

from dataclasses import dataclass, replace

import numpy as np

from lavasp.errors import InputError
from lavasp.network.fields import Array, Part
from lavasp.network.trials import Trials

# Well beyond the spread between recordings, and well short of the 1,000 between two unit prefixes.
AMPLITUDE_TOLERANCE = 30.0


@dataclass(frozen=True, eq=False)
class Recording(Part):
    """Names and rate are None where training did not know them. Amplitudes are those of `amplitudes`."""

    channels: tuple[str, ...] | None = None
    sfreq_hz: float | None = None
    amplitude_low: float = 0.0
    amplitude_high: float = 0.0

    def __post_init__(self) -> None:
        if self.channels is not None:
            object.__setattr__(self, "channels", tuple(map(str, self.channels)))
        if self.sfreq_hz is not None:
            self.check_number("sfreq_hz", float, 1e-12)
        self.check_number("amplitude_low", float, 0)
        self.check_number("amplitude_high", float, self.amplitude_low)

    @classmethod
    def of(cls, trials: Trials, amplitudes: Array) -> "Recording":
        low, high = (amplitudes.min(), amplitudes.max()) if amplitudes.size else (0.0, 0.0)
        return cls(trials.channels, trials.sfreq_hz, low, high)

    def conform(self, trials: Trials, n_channels: int) -> Trials:
        """The trials with the training channels in the training order."""
        if self.sfreq_hz and trials.sfreq_hz and abs(trials.sfreq_hz / self.sfreq_hz - 1) > 0.005:
            raise InputError(
                f"The data is sampled at {trials.sfreq_hz:g} Hz, but the model was trained at "
                f"{self.sfreq_hz:g} Hz. Resample it."
            )
        if self.channels and trials.channels and self.channels != trials.channels:
            if missing := [name for name in self.channels if name not in trials.channels]:
                raise InputError(f"The data lacks channels that the model needs: {', '.join(missing)}.")
            rows = [trials.channels.index(name) for name in self.channels]
            picked = Trials.stack([trial[rows] for trial in trials])
            return replace(picked, channels=self.channels, sfreq_hz=trials.sfreq_hz)
        if trials.n_rows != n_channels:
            raise InputError(
                f"The data has {trials.n_rows} channels, but the model was trained on {n_channels}. "
                "X must have shape (trials, channels, steps)."
            )
        return trials

    def check_amplitudes(self, amplitudes: Array) -> None:
        if amplitudes.size == 0 or self.amplitude_high == 0:
            return
        typical = float(np.sort(amplitudes)[len(amplitudes) // 2])
        if not self.amplitude_low / AMPLITUDE_TOLERANCE <= typical <= self.amplitude_high * AMPLITUDE_TOLERANCE:
            raise InputError(
                f"The data changes by about {typical:.3g} per step, but the training trials changed by "
                f"{self.amplitude_low:.3g} to {self.amplitude_high:.3g}. Is it in another unit, such as "
                "volts for microvolts?"
            )
