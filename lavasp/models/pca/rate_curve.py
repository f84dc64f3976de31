"""A neuron's spike count as a function of its drive, measured by simulation."""

import functools
from dataclasses import dataclass

import numpy as np

from lavasp.engine.held import run_held
from lavasp.engine.neurons import population_of
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.neurons import Izhikevich, Lif, Neurons

# Drives in pA. At the lower end the paper's neuron fires about three times a second.
LEAST_PA, MOST_PA = 55.0, 800.0
# The LIF variant barely leaks, so that its rate is nearly linear, and fires about as often.
_LIF_DECAY = 1 / 4096
_LIF_THRESHOLD_PA_MS = 7000.0
_N_DRIVES = 2048


def neurons_of(kind: str, bias_pa: Array, step_ms: float) -> Neurons:
    if kind == "izhikevich":
        return Izhikevich(bias_pa, step_ms)
    return Lif(np.full(len(bias_pa), _LIF_DECAY), bias_pa, _LIF_THRESHOLD_PA_MS / step_ms)


@dataclass(frozen=True)
class RateCurve:
    drives_pa: Array
    counts: Array

    def drive_of_count(self) -> Array:
        """For each count from 0 to the highest, the mean drive that gives it."""
        sizes = np.bincount(self.counts)
        seen = np.flatnonzero(sizes)
        return np.asarray(
            np.interp(np.arange(len(sizes)), seen, np.bincount(self.counts, self.drives_pa)[seen] / sizes[seen])
        )


@functools.lru_cache(maxsize=8)
def rate_curve(kind: str, step_ms: float, n_steps: int) -> RateCurve:
    drives_pa = np.linspace(LEAST_PA, MOST_PA, _N_DRIVES)
    counts = run_held(drives_pa[:, None], population_of(neurons_of(kind, np.zeros(1), step_ms)), n_steps)[:, 0]
    if counts.max() < 10:
        raise InputError(f"In {n_steps * step_ms:g} ms a neuron fires at most {counts.max()} times. Raise duration_ms.")
    return RateCurve(drives_pa, counts)
