"""Decisions on the chip: a linear readout folded into a layer of integer neurons."""

import numpy as np

from lavasp.deploy.headroom import allowed
from lavasp.deploy.rounding import split_bias, to_grid, weight_grid
from lavasp.deploy.targets import Target
from lavasp.engine import ridge
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import running_sums
from lavasp.errors import InputError
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.readouts import LinearReadout, OutputLayer
from lavasp.network.trials import Trials

# The calibration trials fill this share of the voltage's range. The rest is for stronger or longer ones.
_FILLED_SHARE = 0.4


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
    directions, sizes, _ = np.linalg.svd(features, full_matrices=False)
    weights = ridge.fit_weights(features.T, targets, ridge.choose_settings(sizes**2, directions, targets)[0])
    priors = targets.priors - targets.priors.mean()

    def peak(_: Trials, raster: Trials) -> float:
        return max(float(np.abs(trace).max()) for trace in running_sums(raster, weights, priors - mean @ weights))

    most_drive, most_state = allowed(target)
    most_voltage = int(most_state) << loihi.MANTISSA_SHIFT
    most_bias = loihi.BIAS_MANTISSA_MAX << loihi.BIAS_EXPONENT_MAX
    limits = [
        (-loihi.WEIGHT_MIN - weight_grid(weight_bits), np.abs(weights).max()),
        (_FILLED_SHARE * most_voltage / OutputLayer.state_per_mantissa, max(simulator.map_rasters(peak, trials))),
        (most_bias / 2 / OutputLayer.state_per_mantissa, np.abs(priors - mean @ weights).max()),
        (most_drive, np.abs(weights).sum(axis=0).max()),  # halved by the exponent, and at most doubled by rounding
    ]
    scale = min((most / needed for most, needed in limits if needed > 0), default=1.0)
    mantissas, _ = to_grid(weights * scale, weight_bits)
    if not mantissas.any():
        raise InputError(f"Every weight of the output layer rounds to zero on {target.name}. Decide on the host.")
    # From the rounded weights, so that the bias cancels their error at the mean rates.
    bias = (priors * scale - mean @ mantissas) * OutputLayer.state_per_mantissa
    return OutputLayer(mantissas, *split_bias(bias), most_voltage)
