from dataclasses import replace

import numpy as np
import pytest

import lavasp
from lavasp.deploy import DoesNotFitError, core_budget, load_target, quantise
from lavasp.deploy.resources import Usage, synapse_bits
from lavasp.errors import InputError
from lavasp.network.synapses import Synapses
from tests.networks import random_network, random_trials


def own_target(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return load_target(tmp_path / "mine.yaml")


def test_a_target_inherits_limits_and_survives_saving(tmp_path, stdp_model):
    target = own_target(tmp_path, "based_on: loihi2\nweight_bits: {value: 5, source: data sheet}\nchips: 1")
    assert (target.name, target.weight_bits, target.cores_per_chip) == ("mine", 5, 120)
    assert (target.sources["weight_bits"], target.sources["chips"]) == ("data sheet", "mine.yaml")
    assert load_target("loihi2").sources["chips"] != "mine.yaml"
    quantise(stdp_model, target).save(tmp_path / "chip.lavasp")
    assert lavasp.load(tmp_path / "chip.lavasp").target == target


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("weight_bit: 4", "Did you mean 'weight_bits'"),
        ("weight_bits: 9", r"in 2\.\.8, not 9"),
        ("chips: true", "whole number"),
        ("graded_spikes: 1", "true or false"),
        ("chips: {source: me}", "must be a value"),
        ("based_on: [xylo]", "Unknown based_on"),
        ("name: {a: b}", "one line of text"),
        ("", "mapping of limits"),
    ],
)
def test_bad_targets(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.yaml: .*{message}"):
        own_target(tmp_path, text)


def test_memory_of_the_papers_network():
    assert synapse_bits(np.full(128, 200), 200, 8) == 237_568  # nengo-loihi's count


@pytest.mark.parametrize(
    "limit",
    [
        "neurons: 50",
        "delay_slots: 512",
        "synapse_bits: 9000",
        "input_axons: 27",
        "output_axons: 9",
        "parameter_sets: 1",
    ],
)
def test_every_limit_is_kept_over_many_chips(tmp_path, limit):
    target = own_target(tmp_path, limit.replace(":", "_per_core:") + "\ncores_per_chip: 2\nchips: 500")
    network = random_network(0, n_neurons=300, n_signals=40)
    network = replace(network, synapses=network.synapses.select(np.arange(400)))
    placed = quantise(network, target).placement()
    assert sorted(np.concatenate([core.members for core in placed.cores])) == list(range(300))
    assert len({(core.chip, core.index) for core in placed.cores}) == placed.n_cores > 2
    assert all(core.usage.is_within(Usage.allowed_by(target)) for core in placed.cores)
    assert sum(core.n_synapses for core in placed.cores) == 3 * np.count_nonzero(network.synapses.weight)


def test_neurons_that_share_inputs_share_a_core():
    rng, network = np.random.default_rng(0), random_network(0, n_neurons=512, n_signals=20)
    neuron, lines_of_cluster = np.arange(512).repeat(4), rng.permutation(40).reshape(4, 10)
    line = lines_of_cluster[
        rng.permutation(512)[neuron] % 4, (rng.integers(10, size=512)[neuron] + np.arange(2048) % 4) % 10
    ]
    synapses = Synapses(line, neuron, np.full(2048, 100), np.full(2048, 62))
    placed = quantise(replace(network, synapses=synapses), "loihi1").placement()
    assert [core.usage.input_axons for core in placed.cores] == [30] * 4


def test_a_refusal_lists_every_broken_limit(tmp_path):
    target = own_target(
        tmp_path, "delay_steps: 15\ndead_steps: 0\ninput_axons_per_core: 9\ncores_per_chip: 2\nchips: 1"
    )
    with pytest.raises(DoesNotFitError) as refusal:
        quantise(random_network(0, dead_steps=3), target).placement()
    delay, refractory, axons, cores = refusal.value.problems
    assert "47 over the limit of 15. Train with max_delay_steps=15" in delay
    assert "refractory_steps=0" in refractory
    assert "input axons for one neuron" in axons
    assert f"is {refusal.value.n_cores}, which is {refusal.value.n_cores - 2} over" in cores


def test_the_default_classifier_takes_two_cores_or_one_on_request():
    X, y = np.random.default_rng(0).normal(size=(24, 32, 128)), np.arange(24) % 2
    chip = quantise(lavasp.SpikingClassifier(random_state=0).fit(X, y), "loihi1")
    assert (chip.n_neurons, chip.placement().n_cores) == (256, 2)
    with pytest.raises(DoesNotFitError, match="max_delay_steps=30"):
        chip.placement(max_cores=1)
    small = quantise(lavasp.SpikingClassifier(**core_budget(1), random_state=0).fit(X, y), "loihi1")
    assert (small.n_neurons, small.placement(max_cores=1).n_cores) == (256, 1)


def test_a_refractory_period_doubles_the_neurons_on_loihi2(stdp_model):
    assert [quantise(stdp_model, name).placement().cores[0].usage.neurons for name in ("loihi1", "loihi2")] == [40, 80]


def test_cost_counts_by_hand():
    network, X = random_network(0, dense=True, n_neurons=8), np.array(random_trials(0, 3))
    chip = quantise(network)
    cost, inputs, spikes = chip.cost(X), chip.input_spikes(X, "loihi1"), chip.spikes(X)
    n_operations = inputs.sum(axis=(0, 2)) @ np.count_nonzero(network.synapses.matrix(10, 8), axis=1) / 3
    assert cost["effective_acs_per_trial"] == pytest.approx(n_operations)
    assert (cost["dense_ops_per_trial"], cost["packed_bytes"]) == (10 * 8 * 90, 10 * 8 + 8 * 10)
    assert cost["footprint_bytes"] == 10 * 8 + 8 * 12
    assert cost["activation_sparsity"] == pytest.approx(1 - spikes.mean())
    picojoules = 33.6 * n_operations + 72.8 * 8 * 90 + 69.3 * spikes.sum() / 3 + 111 * inputs.sum() / 3
    assert cost["loihi1_energy_estimate_joules"] * 1e12 == pytest.approx(picojoules)


def test_dense_operations_count_the_networks_own_axons(spiking_model, demo):
    network = spiking_model.network_
    n_rungs, n_neurons = network.encoder.n_rungs, len(network.neurons)
    n_axons = n_rungs * len(set(network.synapses.line.tolist()))
    n_pairs = n_rungs * len(set(zip(network.synapses.line.tolist(), network.synapses.neuron.tolist(), strict=True)))
    cost = quantise(spiking_model).cost(demo.X[:2])
    assert cost["dense_ops_per_trial"] == n_axons * n_neurons * 256
    assert cost["connection_sparsity"] == pytest.approx(1 - n_pairs / (n_axons * n_neurons))
    assert cost["footprint_bytes"] > 2 * n_axons * n_neurons > cost["packed_bytes"]


def test_no_one_is_told_to_train_one_neuron(spiking_model):
    chip = quantise(spiking_model, replace(load_target("loihi1"), neurons_per_core=1))
    with pytest.raises(DoesNotFitError, match="allow more cores"):
        chip.placement(max_cores=1)
