"""The arithmetic of `Preprocessing`. Lava bundles get a copy of this file, so it imports nothing of lavasp."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import signal

FILTER_ORDER = 4


def filter_and_resample(signals: Any, input_hz: float, low_hz: float, high_hz: float, output_hz: float) -> Any:
    """`signals` has steps on its last axis. An edge of 0 leaves that side of the band open."""
    signals = np.asarray(signals, np.float64)
    if low_hz or high_hz:
        # A mirror image keeps the level at a trial's ends, where SciPy's default would add a step.
        n_padded = min(signals.shape[-1] - 1, round(3 * input_hz / (low_hz or high_hz)))
        mean = signals.mean(axis=-1, keepdims=True)
        sections = _sections(low_hz, high_hz, input_hz)
        signals = signal.sosfiltfilt(sections, signals - mean, padtype="even", padlen=n_padded)
        signals = signals if low_hz else signals + mean
    ratio = Fraction(output_hz / input_hz).limit_denominator(1000)
    if ratio != 1:
        # The filter's phases differ slightly in gain, which would turn an electrode's offset into ripple.
        mean = signals.mean(axis=-1, keepdims=True)
        signals = mean + signal.resample_poly(signals - mean, *ratio.as_integer_ratio(), axis=-1, padtype="edge")
    return np.ascontiguousarray(signals)


@lru_cache(maxsize=8)
def _sections(low_hz: float, high_hz: float, rate_hz: float) -> Any:
    if low_hz and high_hz:
        return signal.butter(FILTER_ORDER, (low_hz, high_hz), "bandpass", fs=rate_hz, output="sos")
    kind = "highpass" if low_hz else "lowpass"
    return signal.butter(FILTER_ORDER, low_hz or high_hz, kind, fs=rate_hz, output="sos")
