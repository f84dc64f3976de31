"""Measurements that only the page needs."""

from dataclasses import replace

import numpy as np

from lavasp.engine import ridge
from lavasp.engine.encoding import signal_values
from lavasp.engine.filtering import run_front_end
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import probabilities, read_out
from lavasp.network.encoders import ThresholdEncoder
from lavasp.network.fields import Array
from lavasp.network.readouts import LinearReadout
from lavasp.network.trials import Trials

_MOST_PROBED_VALUES = 3e8


def encoded_signal(simulator: Simulator, trial: Trials) -> tuple[int, Array, Array, Array]:
    """For the encoder's most connected signal: its index, values, net spikes, and what the spikes say of it."""
    network, encoder = simulator.network, simulator.network.encoder
    assert isinstance(encoder, ThresholdEncoder)
    uses = np.bincount(network.synapses.line // 2, minlength=len(encoder.source))
    index = int(uses.argmax())
    source, lag_steps = int(encoder.source[index]), int(encoder.lag_steps[index])
    if source >= encoder.n_channels:
        values = signal_values(run_front_end(encoder.front_end, trial), source - encoder.n_channels, lag_steps)[0]
    else:
        values = signal_values(trial, source, lag_steps)[0]
    up, down = simulator.encode(trial)[0][2 * index : 2 * index + 2].astype(int)
    spikes = up - down
    rebuilt = (spikes + np.sign(spikes) / 2) * encoder.rung_height[index]  # the middle of the rung reached
    return index, values, spikes, rebuilt + (0 if lag_steps else encoder.centre[index])


def channel_importance(simulator: Simulator, trials: Trials, truth: Array) -> tuple[Array, str]:
    """What is lost when each channel in turn is swapped for the same channel of another trial, and its unit."""
    readout = simulator.network.readout
    most_trials = int(np.clip(_MOST_PROBED_VALUES / (trials.n_rows * trials.values.size / len(trials)), 16, 300))
    kept = np.random.default_rng(0).permutation(len(trials))[:most_trials]
    trials, truth = trials.take(kept), truth[kept]

    def merit(probed: Trials) -> float:
        activity = simulator.activity(probed)
        if not isinstance(readout, LinearReadout):
            return float(np.mean(read_out(readout, activity) == truth))
        is_true = readout.classes == truth[:, None]
        return float(np.mean((probabilities(ridge.logits(readout, activity)) * is_true).sum(axis=1)))

    whole, losses = merit(trials), []
    for channel in range(trials.n_rows):
        swapped = replace(trials, values=trials.values.copy())
        for index, trial in enumerate(swapped):
            other = trials[(index + 1) % len(trials)][channel]
            trial[channel] = np.pad(other, (0, max(trial.shape[1] - len(other), 0)), "edge")[: trial.shape[1]]
        losses.append(whole - merit(swapped))
    return np.array(losses), "Probability of the true class" if isinstance(readout, LinearReadout) else "Accuracy"
