"""What a set of neurons takes of a core. Synapse memory is counted as nengo-loihi 1.1.0 counts Loihi 1's."""

from typing import NamedTuple

import numpy as np

from lavasp.deploy.targets import Target
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.wiring import axons_per_line, live_synapses, on_axons

_WORD_BITS = 64
_SYNAPSES_PER_BLOCK = 64
_BLOCK_HEADER_BITS = 10
_LEAST_INDEX_BITS = 6
# Without refractory neurons each one has a counter, and three connections join the two.
_COUNTER_CONNECTIONS = 3


class Usage(NamedTuple):
    """Each field has its limit in the `Target` field of the same name, with "_per_core" added."""

    neurons: int
    delay_slots: int
    synapse_bits: int
    input_axons: int
    output_axons: int
    parameter_sets: int

    @classmethod
    def allowed_by(cls, target: Target) -> "Usage":
        return cls(*(getattr(target, f"{name}_per_core") for name in cls._fields))

    def is_within(self, limits: "Usage") -> bool:
        return all(used <= most for used, most in zip(self, limits, strict=True))


class Demand:
    """A network's needs, neuron by neuron. A line stands for all its rungs, which have the same synapses."""

    def __init__(self, network: Network, target: Target, weight_bits: int, n_output_axons: int = 1) -> None:
        self.target, self.weight_bits, self.n_output_axons = target, weight_bits, n_output_axons
        self.n_rungs, n_neurons = axons_per_line(network), len(network.neurons)
        _, self.synapses = on_axons(live_synapses(network), target.parallel_synapses)
        self.fan_in = np.bincount(self.synapses.neuron, minlength=n_neurons)
        self._lines = self.synapses.line[np.argsort(self.synapses.neuron, kind="stable")]
        self._starts = np.cumsum(self.fan_in) - self.fan_in
        self.decay = getattr(network.neurons, "decay", np.zeros(n_neurons, np.int32))

        dead_steps = getattr(network.neurons, "dead_steps", 0)
        self.has_counters = dead_steps > 0 and not target.refractory_neurons
        self._input_delay_steps = np.zeros(n_neurons, np.int32)
        np.maximum.at(self._input_delay_steps, self.synapses.neuron, self.synapses.delay_steps)
        self.delay_steps = np.maximum(self._input_delay_steps, (dead_steps - 1) * self.has_counters)
        self.delay_slots = target.delay_slots(self.delay_steps)

    def usage(self, members: Array) -> Usage:
        counts = self.fan_in[members]
        offsets = np.repeat(self._starts[members] - (np.cumsum(counts) - counts), counts)
        fan_out = np.unique(self._lines[offsets + np.arange(len(offsets))], return_counts=True)[1]
        bits = synapse_bits(fan_out, len(members), self.weight_bits, int(self._input_delay_steps[members].max()))
        n_neurons = len(members) * (1 + self.has_counters)
        n_loops = len(members) * _COUNTER_CONNECTIONS * self.has_counters
        return Usage(
            n_neurons,
            n_neurons * int(self.delay_slots[members].max()),
            bits * self.n_rungs + n_loops * _WORD_BITS,
            len(fan_out) * self.n_rungs + n_loops,
            len(members) * self.n_output_axons + n_loops,
            len(np.unique(self.decay[members])) + self.has_counters,
        )


def synapse_bits(fan_out: Array, n_neurons: int, weight_bits: int, longest_delay_steps: int = 0) -> int:
    """The memory for axons with these numbers of synapses, stored with indices or without, whichever is less.

    Delayed synapses keep their indices, since an axon may hold several for one neuron.
    """
    width = (8 if weight_bits == 7 else weight_bits) + longest_delay_steps.bit_length()  # there is no 7-bit format
    index_bits = max((n_neurons - 1).bit_length(), _LEAST_INDEX_BITS)
    indexed = _packed_bits(fan_out, width + index_bits)
    return indexed if longest_delay_steps else min(indexed, len(fan_out) * _packed_bits(np.array([n_neurons]), width))


def _packed_bits(fan_out: Array, width: int) -> int:
    def words(n_synapses: Array | int) -> Array | int:
        return -(-(n_synapses * width + _BLOCK_HEADER_BITS) // _WORD_BITS)

    n_full, rest = np.divmod(fan_out, _SYNAPSES_PER_BLOCK)
    return _WORD_BITS * int(np.sum(n_full * words(_SYNAPSES_PER_BLOCK) + (rest > 0) * words(rest)))
