import numpy as np
import pytest

import lavasp
from lavasp.deploy import Proof, quantise
from lavasp.engine.inference import Simulator
from lavasp.errors import ProofError
from lavasp.network.trials import Trials, as_trials
from lavasp.processes import simulation
from lavasp.processes.supervisor import run_supervised
from tests.networks import random_network, random_trials


def test_quantising_keeps_the_network_as_it_was(demo, stdp_model, tmp_path):
    chip = quantise(stdp_model, calibration=(demo.X, demo.y))
    weights = chip.network_.synapses.weight
    assert (chip.n_neurons, np.abs(weights).max()) == (40, 254)
    assert np.abs(weights - stdp_model.network_.synapses.weight * chip.report["weight_scale"]).max() <= 1.001
    assert chip.report["firing_rate_after"] == pytest.approx(chip.report["firing_rate_before"], rel=0.02)
    chip.save(tmp_path / "chip.lavasp")
    np.testing.assert_array_equal(lavasp.load(tmp_path / "chip.lavasp").spikes(demo.X), chip.spikes(demo.X))


def test_wrist_network_is_exact_on_stock_models(wrist):
    proof = quantise(lavasp.STDPClassifier(random_state=0).fit(wrist.X, wrist.y)).prove(wrist.X)
    assert (proof.cells_compared, proof.spikes_differing) == (60 * 111 * 128, 0)
    assert proof.spikes_compared > 10_000
    assert all(model.startswith("lava.proc.") and model.endswith("BitAcc") for model in proof.compared_with)


@pytest.mark.parametrize(
    "settings",
    [
        {"dense": True, "dead_steps": 1, "weight_exponent": -1},
        {"dense": True, "dead_steps": 62, "n_signals": 300, "bias": False},  # needs parallel forcing synapses
        {"dense": False, "dead_steps": 0, "weight_exponent": 4, "threshold_mantissa": 9000},  # saturates
        {"dense": False, "dead_steps": 3},
    ],
)
def test_random_networks_are_exact_in_lava(settings):
    chip, trials = quantise(random_network(1, **settings)), random_trials(1, lengths=(40, 100))
    expected = chip.spikes(trials)
    assert expected.sum() > 50
    np.testing.assert_array_equal(chip.spikes(trials, backend="lava"), expected)


def test_remembering_delay_matrices_changes_nothing():
    simulator = Simulator(random_network(2, n_neurons=6))
    lines = simulator.encode(as_trials(random_trials(2, 1, lengths=(72,))))
    packed = run_supervised("tests.lava_graphs:simulate_without_remembered_matrices", simulator.network, lines.padded())
    np.testing.assert_array_equal(np.unpackbits(packed, axis=2), simulator.layer.raster(lines).padded())


def test_trials_that_need_several_runs(demo, stdp_model, monkeypatch):
    monkeypatch.setattr(simulation, "_MOST_SYNAPSES", 4 * len(stdp_model.network_.synapses))
    chip = quantise(stdp_model)
    np.testing.assert_array_equal(chip.predict(demo.X[:6], backend="lava"), chip.predict(demo.X[:6]))


def test_a_mismatch_names_its_place():
    ours = np.zeros((3, 4, 10), bool)
    theirs = ours.copy()
    theirs[1, 0, 8] = theirs[1, 3, 5] = theirs[2, 0, 0] = True
    same, different = (Proof.of(Trials.stack(ours), Trials.stack(other), []) for other in (ours, theirs))
    with pytest.raises(ProofError, match=r"3 of 3 spikes differ.*trial 4, step 5, neuron 3"):
        same.followed_by(different).require_match()
    with pytest.raises(ProofError, match="proves nothing"):
        same.require_match()
