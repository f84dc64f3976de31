"""What must hold for any network and any input. The engine's and the model file's are beside their other tests."""

from dataclasses import replace

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from lavasp import InputError
from lavasp.deploy import DoesNotFitError, load_target, quantise
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import refit
from lavasp.engine.streaming import Stream
from lavasp.network.neurons import Lif
from tests.networks import random_network, random_trials

seeds = st.integers(0, 10_000)


@given(seeds, st.booleans(), st.integers(2, 70), st.integers(1, 90), st.lists(st.integers(0, 400), max_size=12))
def test_a_stream_gives_the_labels_of_its_windows(seed, dense, window_steps, step_steps, cuts):
    network, [signal] = random_network(seed, dense=dense), random_trials(seed, 1, (400,))
    simulator = Simulator(network)
    windows = np.array([signal[:, first : first + window_steps] for first in range(0, 401 - window_steps, step_steps)])
    # A class for each window, so that a window which is a step off gets another label.
    readout = replace(network.readout, classes=np.arange(len(windows) + 1), trial_steps=window_steps)
    network = replace(
        network, readout=refit(readout, simulator.activity(simulator.accept(windows)), np.arange(len(windows)))
    )
    streamed = list(Stream(network, np.split(signal, sorted(cuts), axis=1), window_steps, step_steps))
    assert streamed == Simulator(network).predict(windows).tolist()


@given(seeds, st.booleans(), st.integers(1, 40))
def test_a_trial_spikes_alike_alone_and_among_others(seed, in_integers, n_trials):
    network = random_network(seed, dead_steps=seed % 3)
    simulator, trials = Simulator(network if in_integers else floating(network, seed)), random_trials(seed, n_trials)
    np.testing.assert_array_equal(simulator.spikes(trials)[-1], simulator.spikes(trials[-1:])[0])


def floating(network, seed, unit=1.0):
    rng, n_neurons = np.random.default_rng(seed), len(network.neurons)
    weights = unit * rng.standard_t(3, len(network.synapses))
    bias = unit * rng.normal(size=n_neurons) * (seed % 2)
    neurons = Lif(rng.uniform(0.02, 1, n_neurons), bias, unit * rng.uniform(0.1, 20), network.neurons.dead_steps)
    return replace(network, synapses=replace(network.synapses, weight=weights), neurons=neurons)


@given(seeds, st.booleans(), st.integers(-6, 6), st.integers(2, 8), st.integers(18, 24), st.integers(11, 18))
def test_quantised_values_keep_to_the_targets_ranges(seed, dense, decades, weight_bits, state_bits, input_bits):
    trained = floating(random_network(seed, dense=dense, dead_steps=seed % 3), seed, 10.0**decades)
    target = replace(load_target("loihi1"), weight_bits=weight_bits, state_bits=state_bits, input_bits=input_bits)
    try:
        network = quantise(trained, target, max_loss=1).network_
    except InputError as error:
        assume("rounds to zero" not in str(error))
        raise
    synapses, neurons = network.synapses, network.neurons
    levels = synapses.weight / (512 >> weight_bits)
    assert set(levels) <= set(range(-(2 ** (weight_bits - 1)), 2 ** (weight_bits - 1)))
    assert 64 * neurons.threshold_mantissa < 2 ** (state_bits - 1)
    assert np.abs(neurons.bias_mantissa).max() < 2**12
    assert 0 <= neurons.decay.min() <= neurons.decay.max() < 2**12

    # Loud input, so that most steps reach the top rung.
    simulator = Simulator(network)
    for lines in simulator.encode(simulator.accept(100 * np.array(random_trials(seed)))):
        drive = np.zeros((len(neurons), 90 + 62))
        for line, neuron, weight, delay in zip(*vars(synapses).values(), strict=True):
            drive[neuron, delay : delay + 90] += weight * 2.0**neurons.weight_exponent * lines[line]
        assert np.abs(drive).max() < 2 ** (input_bits - 1)


@given(seeds, st.integers(1, 300), st.integers(1, 64), st.integers(20, 200), st.integers(1, 3), st.integers(1, 400))
def test_placements_keep_to_the_limits(seed, n_neurons, most_neurons, most_axons, most_leaks, most_cores):
    limits = {"neurons": most_neurons, "input_axons": most_axons, "parameter_sets": most_leaks, "delay_slots": 1024}
    target = replace(load_target("loihi1"), **{f"{name}_per_core": value for name, value in limits.items()})
    network = random_network(seed, n_neurons=n_neurons, n_signals=30)
    chip, synapses = quantise(network, target), network.synapses
    try:
        cores = chip.placement(most_cores).cores
    except DoesNotFitError as error:
        n_cores, cores = error.n_cores, None
    if cores is None:
        fan_in = max(len(set(synapses.line[synapses.neuron == neuron])) for neuron in range(n_neurons))
        assert n_cores > most_cores or 3 * fan_in > most_axons
        return
    assert len({(core.chip, core.index) for core in cores}) == len(cores) <= most_cores
    assert sorted(np.concatenate([core.members for core in cores])) == list(range(n_neurons))
    for core in cores:
        own = np.isin(synapses.neuron, core.members) & (synapses.weight != 0)
        assert len(core.members) <= most_neurons
        assert 3 * len(set(synapses.line[own])) <= most_axons
        assert len(set(network.neurons.decay[core.members])) <= most_leaks
        assert len(core.members) * (synapses.delay_steps[own].max(initial=0) + 2) <= 1024
