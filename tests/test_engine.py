import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lavasp.deploy.rounding import in_floating_point
from lavasp.engine import desnn, stdp
from lavasp.engine.activity import Activity
from lavasp.engine.encoding import encode
from lavasp.engine.events import Events
from lavasp.engine.inference import Simulator
from lavasp.engine.layers import Layer
from lavasp.engine.neurons import population_of
from lavasp.network.neurons import FixedLif, Lif
from lavasp.network.plasticity import StdpRule
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials, as_trials
from tests import reference
from tests.networks import random_encoder, random_network, random_trials

seeds = st.integers(0, 10_000)


def spike_steps(neurons, weight, n_steps=12, delay=0):
    """The steps at which one neuron fires when its one line spikes at every step."""
    layer = Layer(Synapses([0], [0], np.array([weight]), [delay]), neurons, 1, 1)
    return np.flatnonzero(layer.raster(Trials.stack(np.ones((1, 1, n_steps), np.uint8)))[0]).tolist()


def test_float_neuron_by_hand():
    # v is 1, 1.5, 1.75: above 1.6 at step 2, then dead for two steps.
    assert spike_steps(Lif([0.5], [0.0], 1.6, dead_steps=2), 1.0) == [2, 7]
    assert spike_steps(Lif([0.5], [0.0], 1.6, dead_steps=2), 1.0, delay=3) == [5, 10]


def test_fixed_neuron_by_hand():
    # v / 64 is 100, 150, 175. Equality with the threshold is not enough.
    assert spike_steps(FixedLif([2048], [0], 149), 100) == [1, 3, 5, 7, 9, 11]
    assert spike_steps(FixedLif([2048], [0], 150), 100) == [2, 5, 8, 11]


@given(seeds, st.sampled_from([np.float32, np.float64]))
def test_encoder_matches_reference(seed, dtype):
    encoder = random_encoder(np.random.default_rng(seed))
    trials = [trial.astype(dtype) for trial in random_trials(seed, lengths=(2, 3, 50))]
    for trial, lines in zip(trials, encode(encoder, as_trials(trials)), strict=True):
        np.testing.assert_array_equal(lines, reference.encode(encoder, trial))


@given(
    seeds, st.booleans(), st.integers(0, 5), st.integers(0, 3), st.sampled_from([1, 17, 70]), st.sampled_from([5, 21])
)
def test_fixed_point_matches_reference(seed, dense, dead_steps, exponent, n_neurons, n_signals):
    network = random_network(
        seed,
        dense=dense,
        n_neurons=n_neurons,
        n_signals=n_signals,
        dead_steps=dead_steps,
        weight_exponent=exponent - dense,
    )
    simulator = Simulator(network)
    lines = simulator.encode(as_trials(random_trials(seed, n_trials=19, lengths=(7, 64, 90))))
    raster = simulator.layer.raster(lines)
    for spikes, trial in zip(raster, lines, strict=True):
        np.testing.assert_array_equal(spikes, reference.raster(network.synapses, network.neurons, trial))
    for ours, from_raster in zip(simulator.layer.run(lines, 3), Activity.of(raster, 3), strict=True):
        np.testing.assert_array_equal(ours, from_raster)


def test_voltage_saturates_and_wide_sums_do_not_overflow():
    # 400 synapses of -256 pin v to its floor; 400 of +254 then need exactly two steps, not nine, to fire.
    line = np.repeat([0, 1], 400)
    synapses = Synapses(line, 0 * line, np.where(line, 254, -256), np.ones_like(line))
    lines = np.zeros((1, 2, 12), np.uint8)
    lines[0, 0, :8] = lines[0, 1, 8:] = 1
    spikes = Layer(synapses, FixedLif([0], [0], 1000), 2, 1).raster(Trials.stack(lines))[0]
    assert np.flatnonzero(spikes).tolist() == [10, 11]


@pytest.mark.parametrize("dense", [True, False])
def test_floating_point_matches_reference(dense):
    network = in_floating_point(random_network(3, dense=dense, dead_steps=2))
    network = replace(network, neurons=replace(network.neurons, threshold=333.333))
    simulator = Simulator(network)
    lines = simulator.encode(as_trials(random_trials(3)))
    expected = np.array([reference.raster(network.synapses, network.neurons, trial) for trial in lines])
    assert expected.sum() > 500
    np.testing.assert_array_equal(simulator.layer.raster(lines).padded(), expected)


def learnt(weights, neurons, rule, trials):
    plastic = stdp.plastic_of(rule, weights)
    stdp.learn(plastic, population_of(neurons), Events.of(Trials.stack(trials)), np.arange(len(trials)))
    return plastic.weights[:, : len(neurons)]


@pytest.mark.parametrize(("pairing", "earlier_pairs"), [("adjacent", 0), ("all", np.exp(-0.4))])
def test_stdp_by_hand(pairing, earlier_pairs):
    # Line 0 at step 3 makes the neuron fire at step 4. Line 1 spikes at steps 0 and 2, and line 2 at step 7.
    lines = np.zeros((3, 10), np.uint8)
    lines[0, 3] = lines[1, [0, 2]] = lines[2, 7] = 1
    rule = StdpRule(0.01, 0.02, weight_bound=2, pairing=pairing)
    weights = learnt(np.float32([[1], [0], [0]]), Lif([0.1], [0.0], 0.5), rule, [lines])
    expected = [1 + 0.01 * np.exp(-0.1), 0.01 * (np.exp(-0.2) + earlier_pairs), -0.02 * np.exp(-0.3)]
    np.testing.assert_allclose(weights.ravel(), expected, rtol=1e-5)


@pytest.mark.parametrize("pairing", ["adjacent", "all"])
@pytest.mark.parametrize("n_lines", [6, 40])
def test_stdp_matches_sums_over_spike_pairs(pairing, n_lines):
    rng = np.random.default_rng(n_lines)
    trials = [(rng.random((n_lines, length)) < 1.5 / n_lines).astype(np.uint8) for length in (60, 45, 70)]
    weights = rng.uniform(-0.05, 0.1, (n_lines, 35)).astype(np.float32)
    neurons = Lif(np.full(35, 0.1), np.zeros(35), 0.21, dead_steps=2)
    rule = StdpRule(0.02, 0.015, pairing=pairing, homeostasis_gain=0.002, homeostasis_steps=30, target_rate=0.1)
    expected = reference.learn(weights, neurons, rule, trials)
    assert np.abs(expected - weights).mean() > 0.01
    assert np.abs(expected).max() > 0.095
    np.testing.assert_allclose(learnt(weights, neurons, rule, trials), expected, atol=2e-6)


@pytest.mark.parametrize("pairing", ["adjacent", "all"])
def test_integer_stdp_follows_floating_point(pairing):
    rng = np.random.default_rng(0)
    trials = [(rng.random((8, 60)) < 0.2).astype(np.uint8)]
    weights = 512 * rng.integers(0, 100, (8, 20))
    rule = StdpRule(600, 500, 65_024, pairing=pairing, homeostasis_gain=50, homeostasis_steps=20)
    fixed = learnt(weights.astype(np.int32), FixedLif([410] * 20, [0] * 20, 500, 2), rule, trials)
    exact = reference.learn(weights, Lif([410 / 4096] * 20, [0.0] * 20, 500 * 256, 2), rule, trials)
    assert np.median(np.abs(fixed - exact)) < 0.02 * np.median(np.abs(exact - weights))


@given(seeds)
def test_desnn_matches_step_by_step_drift(seed):
    rng = np.random.default_rng(seed)
    spikes = rng.random((6, 20, 30)) < rng.random((6, 20, 1)) ** 4
    weights = desnn.desnn_weights(Activity.of(Trials.stack(spikes), 1), 0.8, 0.3, 0.02, 30)
    np.testing.assert_allclose(weights, [reference.desnn(trial, 0.8, 0.3, 0.02) for trial in spikes], atol=1e-12)
    distances = np.linalg.norm(weights[:2, None] - weights[2:], axis=2)
    assert desnn.nearest(weights[2:], weights[:2]).tolist() == distances.argmin(axis=1).tolist()


DIGEST = """
import hashlib, lavasp
from lavasp.engine import lanes
{prelude}
from lavasp.engine.inference import Simulator
from tests.networks import random_network, random_trials
data = lavasp.load_dataset("demo")
model = lavasp.STDPClassifier(random_state=0).fit(data.X, data.y)
arrays = model.network_.synapses.weight, model.spikes(data.X), Simulator(random_network(0)).spikes(random_trials(0, 40))
print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())
"""


def test_results_do_not_depend_on_the_processor(tmp_path):
    def digest(prelude="", **environment):
        command = [sys.executable, "-c", DIGEST.format(prelude=prelude)]
        root = Path(__file__).parents[1]
        return subprocess.check_output(command, env={**os.environ, **environment}, cwd=root)

    # No vector extensions beyond the architecture's least, and the layout that AVX-512 would get.
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert digest() == digest("lanes.REGISTER_LANES = 16", **plain)
