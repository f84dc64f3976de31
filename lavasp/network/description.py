"""The value that fitting any estimator yields, and that everything later works on."""

import math
from dataclasses import dataclass, field

import numpy as np

from lavasp.network import loihi
from lavasp.network.encoders import Encoder, GradedEncoder
from lavasp.network.fields import Part
from lavasp.network.neurons import MOST_NEURONS, FixedLif, FixedNeurons, Neurons
from lavasp.network.readouts import RateReadout, Readout
from lavasp.network.recording import Recording
from lavasp.network.synapses import Synapses

_MOST_GRADED_PAIRS = 1 << 26  # of a line and a neuron, which the engine holds as a full matrix


@dataclass(frozen=True, eq=False)
class Network(Part):
    """encoder -> synapses -> neurons -> readout. All state is zero at the start of every trial."""

    encoder: Encoder
    synapses: Synapses
    neurons: Neurons
    readout: Readout
    recording: Recording = field(default_factory=Recording)

    def __post_init__(self) -> None:
        for name, kind in type(self).__annotations__.items():
            self.require(isinstance(getattr(self, name), kind), f"{name} is of the wrong kind")
        synapses, n_neurons = self.synapses, len(self.neurons)
        self.require(0 < n_neurons <= MOST_NEURONS, f"there must be 1 to {MOST_NEURONS:,} neurons")
        self.require(synapses.line.max(initial=0) < self.encoder.n_lines, "a synapse has no input line")
        self.require(synapses.neuron.max(initial=0) < n_neurons, "a synapse has no neuron")
        self.require(self.readout.n_neurons == n_neurons, "the readout is for another number of neurons")
        names = self.recording.channels
        self.require(names is None or len(names) == self.encoder.n_channels, "channel names do not match")
        if isinstance(self.encoder, GradedEncoder):
            fits = isinstance(self.readout, RateReadout) and not synapses.delay_steps.any()
            self.require(fits, "graded input needs undelayed synapses and a rate readout")
            self.require(self.encoder.n_lines * n_neurons <= _MOST_GRADED_PAIRS, "too many columns times neurons")
        has_integer_weights = synapses.weight.dtype == np.int32
        self.require(has_integer_weights == self.is_fixed_point, "weights and neurons differ in arithmetic")
        if isinstance(self.neurons, FixedNeurons):
            self._check_current_range(self.neurons.weight_exponent)

    def _check_current_range(self, weight_exponent: int) -> None:
        lowest, highest = self.synapses.extreme_drive(self.encoder.most_spikes_per_step)
        reach = max(-lowest, highest) * 2.0**weight_exponent
        self.require(
            reach <= loihi.DRIVE_MAX,
            f"one step's input can reach {reach:,.0f}, but the 24-bit current wraps past {loihi.DRIVE_MAX:,}",
        )
        # Lava would round each delay's share of the drive separately.
        self.require(
            weight_exponent >= 0 or not self.synapses.delay_steps.any(),
            "delays need a weight exponent of at least 0",
        )

    @property
    def is_fixed_point(self) -> bool:
        return isinstance(self.neurons, FixedNeurons)

    @property
    def refractory_force(self) -> int:
        """A drive that makes a `FixedLif` at rest fire whatever its input. Stock Lava's refractory period needs it."""
        neurons = self.neurons
        assert isinstance(neurons, FixedLif)
        lowest, _ = self.synapses.extreme_drive(self.encoder.most_spikes_per_step)
        bias = min(int(neurons.bias_mantissa.min()), 0) << neurons.bias_exponent >> loihi.MANTISSA_SHIFT
        return neurons.threshold_mantissa + 1 - math.floor(lowest * 2.0**neurons.weight_exponent) - bias
