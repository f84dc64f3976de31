"""A network's input as a chip sees it: an axon for each rung of each line, and no synapse of weight zero."""

from dataclasses import dataclass, replace

import numpy as np

from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.synapses import Synapses


@dataclass(frozen=True, eq=False)
class Wiring:
    """Axon k spikes when `line[k]` was above `rung[k]`, `lag_steps[k]` steps ago. `synapses.line` counts axons.

    A graded axon carries its line's value instead.
    """

    line: Array
    rung: Array
    lag_steps: Array
    synapses: Synapses
    is_graded: bool
    hold_steps: int

    @classmethod
    def of(cls, network: Network, unrolled: bool = False, parallel_synapses: bool = False) -> "Wiring":
        """With `unrolled`, the host delays the axons, for programs whose synapses cannot.

        Without `parallel_synapses`, an axon is repeated where it would reach one neuron twice.
        """
        encoder = network.encoder
        n_rungs = axons_per_line(network)
        synapses = live_synapses(network).per_rung(n_rungs)
        n_lags = int(synapses.delay_steps.max(initial=0)) + 1 if unrolled else 1
        if unrolled:
            lagged = synapses.line * n_lags + synapses.delay_steps
            synapses = replace(synapses, line=lagged, delay_steps=np.zeros_like(lagged))
        axons, synapses = on_axons(synapses, parallel_synapses)
        line, rung = np.divmod(axons // n_lags, n_rungs)
        return cls(line, rung, axons % n_lags, synapses, isinstance(encoder, GradedEncoder), encoder.hold_steps)

    def __len__(self) -> int:
        return len(self.line)

    def spikes(self, lines: Array) -> Array:
        """From (..., lines, steps) counts, what the axons carry, as uint8 (..., axons, steps)."""
        values = lines.take(self.line, axis=-2)
        if self.is_graded:
            return values.repeat(self.hold_steps, axis=-1)
        values = (values > self.rung[:, None].astype(np.uint8)).view(np.uint8)
        for lag in np.unique(self.lag_steps[self.lag_steps > 0]):
            late = self.lag_steps == lag
            values[..., late, lag:] = values[..., late, :-lag]
            values[..., late, :lag] = 0
        return values


def on_axons(synapses: Synapses, parallel_synapses: bool) -> tuple[Array, Synapses]:
    return synapses.without_unused_lines() if parallel_synapses else synapses.with_one_synapse_per_pair()


def axons_per_line(network: Network) -> int:
    return 1 if isinstance(network.encoder, GradedEncoder) else network.encoder.n_rungs


def live_synapses(network: Network) -> Synapses:
    return network.synapses.select(network.synapses.weight != 0)
