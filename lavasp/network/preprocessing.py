"""Band-pass and resampling. Each trial is treated alone, so nothing passes from one trial to another."""

from dataclasses import dataclass, field, replace

from lavasp.errors import InputError
from lavasp.network.fields import Array, Part

MOST_UPSAMPLING = 16
RATE_TOLERANCE = 0.005


def same_rate(one_hz: float, other_hz: float) -> bool:
    return abs(one_hz / other_hz - 1) <= RATE_TOLERANCE


@dataclass(frozen=True)
class Preprocessing(Part):
    """A zero-phase Butterworth filter from `low_hz` to `high_hz`, then polyphase resampling. None leaves one out.

    `is_evident` says that the spectrum of each training trial showed whether it had been filtered yet.
    """

    input_hz: float
    low_hz: float | None = None
    high_hz: float | None = None
    resample_hz: float | None = None
    is_evident: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("input_hz", "low_hz", "high_hz", "resample_hz"):
            if name == "input_hz" or getattr(self, name) is not None:
                self.check_number(name, float, 1e-6, 1e9)
        self.require(isinstance(self.is_evident, bool), "is_evident must be true or false")
        nyquist_hz = min(self.input_hz, self.output_hz) / 2
        edges_hz = [edge for edge in (self.low_hz, self.high_hz, nyquist_hz) if edge is not None]
        self.require(edges_hz == sorted(set(edges_hz)), f"the band must have low < high < {nyquist_hz:g} Hz")
        self.require(
            1e-3 <= self.output_hz / self.input_hz <= MOST_UPSAMPLING,
            f"resampling can raise the rate {MOST_UPSAMPLING} times or lower it 1,000 times, "
            f"not take {self.input_hz:g} Hz to {self.output_hz:g} Hz",
        )

    @property
    def output_hz(self) -> float:
        return self.resample_hz or self.input_hz

    @property
    def filters(self) -> bool:
        return bool(self.low_hz or self.high_hz)

    @property
    def resamples(self) -> bool:
        return not same_rate(self.input_hz, self.output_hz)

    def from_rate(self, input_hz: float) -> "Preprocessing":
        return replace(self, input_hz=input_hz)

    @property
    def frequencies_hz(self) -> tuple[float, float, float, float]:
        """As `filter_and_resample` takes them."""
        return self.input_hz, self.low_hz or 0.0, self.high_hz or 0.0, self.output_hz

    def apply(self, signals: Array) -> Array:
        """`signals` has steps on its last axis."""
        from lavasp.network.band_pass import filter_and_resample  # brings scipy.signal

        result: Array = filter_and_resample(signals, *self.frequencies_hz)
        if result.shape[-1] < 2:
            raise InputError(f"At {self.output_hz:g} Hz a trial would be shorter than two steps.")
        return result
