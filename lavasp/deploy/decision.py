"""Decisions on the chip: a linear readout folded into a layer of integer neurons."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lavasp.deploy.headroom import allowed
from lavasp.deploy.rounding import split_bias, to_grid, weight_grid
from lavasp.deploy.targets import Target
from lavasp.engine import ridge
from lavasp.engine.inference import Simulator
from lavasp.errors import InputError
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.fields import Array, Part
from lavasp.network.readouts import LinearReadout
from lavasp.network.trials import Trials

WEIGHT_EXPONENT = -1  # halving even mantissas is exact, and leaves room for trials twice as long
_STATE_PER_MANTISSA = 1 << loihi.MANTISSA_SHIFT + WEIGHT_EXPONENT
# The calibration trials fill this share of the voltage's range. The rest is for stronger or longer ones.
_FILLED_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class OutputLayer(Part):
    """A neuron for each class, which neither leaks nor fires. The highest voltage at a trial's end wins.

    Each step, v += 32 * (the hidden spikes' `weights`) + bias_mantissa * 2^bias_exponent.
    """

    weights: Array  # (hidden neurons, classes)
    bias_mantissa: Array
    bias_exponent: int
    most_voltage: int

    def __post_init__(self) -> None:
        self.check_array("weights", np.int32, (None, None), loihi.WEIGHT_MIN, loihi.WEIGHT_MAX)
        self.require(not (self.weights % loihi.WEIGHT_GRID).any(), "weights must be even")
        most_bias = loihi.BIAS_MANTISSA_MAX
        self.check_array("bias_mantissa", np.int32, self.weights.shape[1:], -most_bias, most_bias)
        self.check_number("bias_exponent", int, 0, loihi.BIAS_EXPONENT_MAX)
        self.check_number("most_voltage", int, 1, loihi.THRESHOLD_MANTISSA_MAX << loihi.MANTISSA_SHIFT)

    def __len__(self) -> int:
        return len(self.bias_mantissa)

    @staticmethod
    def decide(readout: LinearReadout, voltages: Array) -> Array:
        return np.asarray(readout.classes[voltages.argmax(axis=1)])

    def parameters(self) -> dict[str, Any]:
        """What the layer adds to `graph_parameters`."""
        return {
            "output_weights": self.weights,
            "output_weight_exponent": WEIGHT_EXPONENT,
            "output_bias_mantissa": self.bias_mantissa,
            "output_bias_exponent": self.bias_exponent,
            "output_most_voltage": self.most_voltage,
        }

    def voltages(self, raster: Trials) -> Array:
        """The (trials, classes) voltages after each trial's last step."""
        weights, ends = self.weights * float(_STATE_PER_MANTISSA), []
        for trace in _traces(raster, weights, self.bias_mantissa << self.bias_exponent):
            if np.abs(trace).max() > self.most_voltage:
                raise InputError(
                    f"A trial of {len(trace)} steps overflows the output layer's voltage. "
                    "Calibrate on trials as long and as strong as this one."
                )
            ends.append(trace[-1])
        return np.array(ends, np.int64)


def fold_readout(
    network: Network, trials: Trials, class_indices: Array, target: Target, weight_bits: int
) -> OutputLayer:
    """A chip's synapses add spikes: they take no square roots and know no windows. So the ridge is fitted anew."""
    simulator = Simulator.of(network)
    assert isinstance(network.readout, LinearReadout)
    activity = simulator.activity(trials)
    targets = ridge.Targets.of(class_indices, network.readout.class_weights)
    rates = activity.counts.sum(axis=1) / activity.lengths[:, None]
    mean = targets.shares @ rates
    features = (rates - mean) * np.sqrt(targets.shares)[:, None]
    # One scale for all neurons keeps the weights alike in size, which is what few bits need.
    gram = features @ features.T
    weights = features.T @ ridge.solve(gram, targets.values, ridge.choose_settings(gram, targets)[0])
    priors = targets.priors - targets.priors.mean()

    def peak(span: Trials) -> float:
        raster = simulator.layer.raster(simulator.encode(span))
        return max(float(np.abs(trace).max()) for trace in _traces(raster, weights, priors - mean @ weights))

    most_drive, most_state = allowed(target)
    most_voltage = int(most_state) << loihi.MANTISSA_SHIFT
    most_bias = loihi.BIAS_MANTISSA_MAX << loihi.BIAS_EXPONENT_MAX
    limits = [
        (-loihi.WEIGHT_MIN - weight_grid(weight_bits), np.abs(weights).max()),
        (_FILLED_SHARE * most_voltage / _STATE_PER_MANTISSA, max(simulator.map_spans(peak, trials, None))),
        (most_bias / 2 / _STATE_PER_MANTISSA, np.abs(priors - mean @ weights).max()),
        (most_drive, np.abs(weights).sum(axis=0).max()),  # halved by the exponent, and at most doubled by rounding
    ]
    scale = min((most / needed for most, needed in limits if needed > 0), default=1.0)
    mantissas, _ = to_grid(weights * scale, weight_bits)
    if not mantissas.any():
        raise InputError(f"Every weight of the output layer rounds to zero on {target.name}. Decide on the host.")
    # From the rounded weights, so that the bias cancels their error at the mean rates.
    bias = (priors * scale - mean @ mantissas) * _STATE_PER_MANTISSA
    return OutputLayer(mantissas, *split_bias(bias), most_voltage)


def _traces(raster: Trials, weights: Array, bias: Array) -> Iterator[Array]:
    return (np.cumsum(spikes.T @ weights + bias, axis=0) for spikes in raster)
