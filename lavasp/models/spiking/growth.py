"""Growing neurons: a few delayed taps on the signals, scaled so that the common threshold suits them."""

from typing import NamedTuple

import numpy as np

from lavasp.engine.neurons import population_of
from lavasp.engine.sparse import Block, Fanin, free_voltages
from lavasp.models.spiking.signals import Signals
from lavasp.network import loihi
from lavasp.network.fields import FLOAT32_MAX, Array
from lavasp.network.neurons import FixedLif, Lif
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials

THRESHOLD_MANTISSA = 400
# In 4096ths: from no memory to a time constant of 20 steps. Band power needs one of the last three.
DECAYS = np.array([4095, 2458, 1229, 614, 205])
N_PROBED_TRIALS = 16  # one block holds them on any processor
_N_PROBES = 128
_MOST_PROBED_STEPS = 512


class Taps(NamedTuple):
    """Neurons in rows. A tap is a pair of synapses, from a signal's up line and from its down line."""

    signal: Array  # (neurons, taps)
    delay_steps: Array
    weight: Array
    down_sign: Array  # (neurons,): -1 follows the signal, and +1 rectifies it
    decay: Array

    def synapses(self) -> Synapses:
        weights = np.stack([self.weight, self.weight * self.down_sign[:, None]], axis=2)
        neuron, tap, direction = np.nonzero(weights)
        line = 2 * self.signal[neuron, tap] + direction
        return Synapses(line, neuron, weights[neuron, tap, direction], self.delay_steps[neuron, tap])

    def neurons(self) -> FixedLif:
        return FixedLif(self.decay, np.zeros_like(self.decay), THRESHOLD_MANTISSA)


class Nursery:
    def __init__(
        self, signals: Signals, probe: Trials, n_taps: int, fan_in: int, max_delay_steps: int, rng: np.random.Generator
    ) -> None:
        """`probe` is a few encoded trials. A neuron reads up to `fan_in` signals."""
        self._signals, self._n_taps, self._fan_in, self._rng = signals, n_taps, fan_in, rng
        self._longest_span = min(max_delay_steps + 1, max(4, int(np.median(probe.lengths)) // 2))
        # The same trials and steps, however many trials the processor takes at a time.
        probe = Trials.stack([trial[:, :_MOST_PROBED_STEPS] for trial in probe])
        self._block = Block.of(probe, np.argsort(probe.lengths, kind="stable"))
        lanes = rng.integers(len(probe), size=_N_PROBES)
        self._probes = rng.integers(probe.lengths[self._block.trials[lanes]]), lanes

    def grow(self, count: int, shares: Array) -> Taps:
        """New neurons that draw their signals in proportion to `shares`."""
        rng, family, shape = self._rng, self._signals.family, (count, self._n_taps)
        first = rng.choice(len(shares), count, p=shares / shares.sum())
        choices = np.repeat(first[:, None], self._fan_in, axis=1)
        for kind in np.unique(family[first]):
            rows, odds = family[first] == kind, shares * (family == kind)
            choices[rows, 1:] = rng.choice(len(shares), (rows.sum(), self._fan_in - 1), p=odds / odds.sum())
        signal = np.take_along_axis(
            choices, rng.integers(rng.integers(self._fan_in, size=(count, 1)) + 1, size=shape), 1
        )

        spans = np.exp(rng.uniform(np.log(min(3, self._longest_span)), np.log(self._longest_span), (count, 1)))
        delays = (rng.random(shape) * spans).astype(int)
        delays -= delays.min(axis=1, keepdims=True)

        # Half of the neurons see only shape, since their weights sum to zero.
        weights = rng.normal(size=shape)
        weights -= weights.mean(axis=1, keepdims=True) * (rng.random((count, 1)) < 0.5) * (self._n_taps > 1)
        # A neuron on a band weighs its power against that of other bands.
        on_band = family[first] == self._signals.band_family
        weights[on_band] = (np.abs(weights) * np.where(signal == first[:, None], 1, -0.5))[on_band]
        decay = np.where(on_band, rng.choice(DECAYS[-3:], count), rng.choice(DECAYS, count))
        quiet_share = np.where(on_band, rng.uniform(0.3, 0.9, count), rng.uniform(0.5, 0.97, count))
        taps = Taps(signal, delays, _merged(signal, delays, weights), np.where(on_band, 1, -1), decay)
        return self._with_homeostasis(taps, quiet_share)

    def _with_homeostasis(self, taps: Taps, quiet_share: Array) -> Taps:
        """Integer weights with which each neuron's free voltage is below the threshold for that share of steps."""
        count = len(quiet_share)
        never_firing = population_of(Lif(taps.decay / loihi.DECAY_ONE, np.zeros(count), FLOAT32_MAX))
        fanin = Fanin.of(taps.synapses(), count, self._signals.encoder.n_rungs)
        voltages = np.sort(free_voltages(fanin, never_firing, self._block, *self._probes), axis=1)
        ranks = (quiet_share * _N_PROBES).astype(int)
        level, mirrored = voltages[np.arange(count), ranks], -voltages[np.arange(count), _N_PROBES - 1 - ranks]
        flipped = (level <= 0) | ((mirrored > level) & (taps.down_sign > 0))
        level = np.maximum(np.where(flipped, mirrored, level), 1e-9)
        scale = np.minimum(THRESHOLD_MANTISSA / level, loihi.WEIGHT_MAX / (np.abs(taps.weight).max(axis=1) + 1e-9))
        grid_steps = np.round(taps.weight * np.where(flipped, -scale, scale)[:, None] / loihi.WEIGHT_GRID)
        return taps._replace(weight=loihi.WEIGHT_GRID * grid_steps.astype(np.int32))


def _merged(signal: Array, delays: Array, weights: Array) -> Array:
    """Taps on one signal with one delay are one tap: the first takes their sum."""
    place = signal * (loihi.DELAY_STEPS_MAX + 1) + delays
    same = place[:, :, None] == place[:, None, :]
    sums = np.einsum("nab,nb->na", same, weights)
    return np.where((same.argmax(axis=2) == np.arange(place.shape[1])) & (np.abs(sums) > 1e-6), sums, 0)
