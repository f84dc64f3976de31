"""Synapses from input lines to neurons."""

from dataclasses import dataclass, replace

import numpy as np

from lavasp.network import loihi
from lavasp.network.fields import FLOAT32_MAX, Array, Part
from lavasp.network.neurons import MOST_NEURONS

MOST_SYNAPSES = 1 << 27


@dataclass(frozen=True, eq=False)
class Synapses(Part):
    """One entry per synapse. Each spike of `line` at step t adds `weight` to `neuron` at t + `delay_steps`.

    Weights are float32, or integers on Loihi's grid: even, in -256..254.
    """

    line: Array
    neuron: Array
    weight: Array
    delay_steps: Array

    def __post_init__(self) -> None:
        self.check_array("line", np.int32, (None,), 0, np.iinfo(np.int32).max)
        self.require(len(self) <= MOST_SYNAPSES, f"there can be at most {MOST_SYNAPSES:,}")
        self.check_array("neuron", np.int32, self.line.shape, 0, MOST_NEURONS - 1)
        self.check_array("delay_steps", np.int32, self.line.shape, 0, loihi.DELAY_STEPS_MAX)
        if np.asarray(self.weight).dtype.kind == "f":
            self.check_array("weight", np.float32, self.line.shape, -FLOAT32_MAX, FLOAT32_MAX)
        else:
            self.check_array("weight", np.int32, self.line.shape, loihi.WEIGHT_MIN, loihi.WEIGHT_MAX)
            self.require(not (self.weight % loihi.WEIGHT_GRID).any(), "integer weights must be even")

    @classmethod
    def from_matrix(cls, weights: Array) -> "Synapses":
        """Undelayed all-to-all synapses from a (lines, neurons) matrix."""
        line, neuron = np.indices(weights.shape, np.int32).reshape(2, -1)
        return cls(line, neuron, weights.ravel(), np.zeros_like(line))

    def __len__(self) -> int:
        return len(self.line)

    def select(self, which: Array) -> "Synapses":
        return Synapses(self.line[which], self.neuron[which], self.weight[which], self.delay_steps[which])

    def onto(self, members: Array) -> "Synapses":
        """The synapses of some neurons, given in rising order, which are numbered anew from 0."""
        kept = self.select(np.isin(self.neuron, members))
        return replace(kept, neuron=np.searchsorted(members, kept.neuron))

    def per_rung(self, n_rungs: int) -> "Synapses":
        """The synapses of binary axons, where rung k of line i is axon i * n_rungs + k."""
        repeated = self.select(np.arange(len(self)).repeat(n_rungs))
        return replace(repeated, line=repeated.line * n_rungs + np.tile(np.arange(n_rungs), len(self)))

    def without_unused_lines(self) -> tuple[Array, "Synapses"]:
        """Gives the old line of each new one, and the synapses from the new lines."""
        return self._with_lines(np.zeros(len(self), np.int64))

    def with_one_synapse_per_pair(self) -> tuple[Array, "Synapses"]:
        """Lava holds one synapse for each pair of line and neuron, so a line is repeated where it needs more.

        Gives the old line of each new one, and the synapses from the new lines. Unused lines are left out.
        """
        order = np.lexsort((self.line, self.neuron))
        pairs = (self.neuron.astype(np.int64) << 32 | self.line)[order]
        repeat = np.empty(len(self), np.int64)
        repeat[order] = np.arange(len(self)) - np.searchsorted(pairs, pairs)
        return self._with_lines(repeat)

    def _with_lines(self, repeat: Array) -> tuple[Array, "Synapses"]:
        lines, renumbered = np.unique(self.line.astype(np.int64) << 32 | repeat, return_inverse=True)
        return lines >> 32 if len(self) else np.zeros(1, np.int64), replace(self, line=renumbered)

    def matrix(self, n_lines: int, n_neurons: int) -> Array:
        """The (lines, neurons) weights, summed over delays."""
        summed = np.bincount(self.line * np.int64(n_neurons) + self.neuron, self.weight, n_lines * n_neurons)
        return summed.reshape(n_lines, n_neurons).astype(self.weight.dtype)

    def extreme_drive(self, most_spikes_per_step: int) -> tuple[float, float]:
        """The lowest and the highest sum of weights that any neuron can receive in one step."""
        inhibition = np.bincount(self.neuron, np.minimum(self.weight, 0), 1).min()
        excitation = np.bincount(self.neuron, np.maximum(self.weight, 0), 1).max()
        return inhibition * most_spikes_per_step, excitation * most_spikes_per_step
