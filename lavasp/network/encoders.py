"""Encoders, which turn samples into spikes on input lines. They run on the host."""

from dataclasses import dataclass

import numpy as np

from lavasp.network.fields import Array, Part

MOST_CHANNELS = 4096
MOST_SIGNALS = (1 << 15) - 1
MOST_LAG_STEPS = 4096
MOST_RUNGS = 32
MOST_HOLD_STEPS = 1_000_000
N_SECTIONS = 2


@dataclass(frozen=True, eq=False)
class FrontEnd(Part):
    """Causal filters. Source k is the channels mixed by `mixing[k]`, then passed through `sections[k]`.

    Sections are SciPy's second-order sections. They start as if a trial's first value had always been there.
    """

    mixing: Array
    sections: Array

    def __post_init__(self) -> None:
        self.check_array("mixing", np.float64, (None, None))
        self.check_array("sections", np.float64, (len(self.mixing), N_SECTIONS, 6))
        self.require(len(self) <= MOST_SIGNALS, f"there can be at most {MOST_SIGNALS:,} sources")
        a0, a1, a2 = np.moveaxis(self.sections[..., 3:], -1, 0)
        self.require(((a0 == 1) & (abs(a2) < 1) & (abs(a1) < 1 + a2)).all(), "filters must be stable, with a0 = 1")

    def __len__(self) -> int:
        return len(self.mixing)


@dataclass(frozen=True, eq=False)
class ThresholdEncoder(Part):
    """Address-event encoding with a ladder of thresholds. Signal s reads x = `source[s]`, which counts
    through the channels and then through the front end's sources:

        signal[t] = x[t] - x[max(t - lag_steps, 0)]    or, where lag_steps is 0,    x[t] - centre

    Line 2s carries one spike for each k in 1..n_rungs with signal > k * rung_height, and line 2s + 1
    one for each k with signal < -k * rung_height. On a chip each rung is an axon of its own.
    The encoder of Weerasinghe et al. is one rung on each channel's 1-step difference.
    """

    n_channels: int
    source: Array
    lag_steps: Array
    centre: Array
    rung_height: Array
    n_rungs: int = 1
    front_end: FrontEnd | None = None

    hold_steps = 1

    def __post_init__(self) -> None:
        self.check_number("n_channels", int, 1, MOST_CHANNELS)
        if self.front_end is not None:
            fits = isinstance(self.front_end, FrontEnd) and self.front_end.mixing.shape[1] == self.n_channels
            self.require(fits, "the front end must mix the encoder's channels")
        self.check_array("source", np.int64, (None,), 0, self.n_channels + len(self.front_end or ()) - 1)
        self.require(0 < len(self.source) <= MOST_SIGNALS, f"there must be 1 to {MOST_SIGNALS:,} signals")
        self.check_array("lag_steps", np.int64, self.source.shape, 0, MOST_LAG_STEPS)
        self.check_array("centre", np.float64, self.source.shape)
        self.check_array("rung_height", np.float64, self.source.shape, 0)
        self.check_number("n_rungs", int, 1, MOST_RUNGS)

    @property
    def n_lines(self) -> int:
        return 2 * len(self.source)

    @property
    def most_spikes_per_step(self) -> int:
        return self.n_rungs


@dataclass(frozen=True, eq=False)
class GradedEncoder(Part):
    """A table's row as 8-bit graded spikes, which are held for `hold_steps` steps.

    With level = round((value - centre) / level_height), column c's line 2c carries max(level, 0) and its
    line 2c + 1 carries max(-level, 0), up to 255.
    """

    centre: Array
    level_height: Array
    hold_steps: int

    most_spikes_per_step = 255

    def __post_init__(self) -> None:
        self.check_array("centre", np.float64, (None,))
        self.require(0 < self.n_channels <= MOST_CHANNELS, f"there must be 1 to {MOST_CHANNELS:,} columns")
        self.check_array("level_height", np.float64, self.centre.shape, np.finfo(float).tiny)
        self.check_number("hold_steps", int, 1, MOST_HOLD_STEPS)

    @property
    def n_channels(self) -> int:
        return len(self.centre)

    @property
    def n_lines(self) -> int:
        return 2 * len(self.centre)


Encoder = ThresholdEncoder | GradedEncoder
