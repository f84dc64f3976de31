"""Seeded random networks that reach the edges of Loihi's ranges."""

import numpy as np

from lavasp.network.description import Network
from lavasp.network.encoders import ThresholdEncoder
from lavasp.network.neurons import FixedLif
from lavasp.network.readouts import DesnnReadout
from lavasp.network.synapses import Synapses


def random_encoder(rng, n_channels=3, n_signals=5, n_rungs=3):
    lags = rng.choice([0, 1, 4], n_signals)
    sources, heights = rng.integers(n_channels, size=n_signals), rng.uniform(0.2, 1, n_signals)
    return ThresholdEncoder(n_channels, sources, lags, rng.normal(size=n_signals), heights, n_rungs)


def random_network(seed, *, dense=False, n_neurons=37, n_signals=5, bias=True, **neuron_settings):
    rng = np.random.default_rng(seed)
    encoder = random_encoder(rng, n_signals=n_signals, n_rungs=1 if dense else 3)
    if dense:
        synapses = Synapses.from_matrix(2 * rng.integers(-128, 128, (encoder.n_lines, n_neurons)))
    else:
        size = 6 * n_neurons
        weights = rng.choice([-256, 254, *range(-200, 200, 26)], size)
        delays = rng.choice([0, 62, *range(0, 62, 5)], size)
        synapses = Synapses(
            rng.integers(encoder.n_lines, size=size), rng.integers(n_neurons, size=size), weights, delays
        )
    settings = {"threshold_mantissa": int(rng.integers(100, 900)), "bias_exponent": 1, **neuron_settings}
    neurons = FixedLif(rng.choice([0, 410, 4095], n_neurons), bias * rng.integers(-4095, 4096, n_neurons), **settings)
    readout = DesnnReadout(np.array(["a", "b"]), rng.normal(size=(4, n_neurons)), np.arange(4) % 2, 0.8, 0.1, 0.01, 90)
    return Network(encoder, synapses, neurons, readout)


def random_trials(seed, n_trials=5, lengths=(90,)):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(3, rng.choice(lengths))) for _ in range(n_trials)]
