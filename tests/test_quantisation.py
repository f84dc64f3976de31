from dataclasses import replace

import numpy as np
import pytest

import lavasp
from lavasp.data.named import synthetic_eeg
from lavasp.deploy import accuracy_against_bits, load_target, quantise
from lavasp.errors import InputError
from lavasp.processes import compat
from tests.test_cli import lavasp_command


@pytest.fixture(scope="module")
def train(demo):
    return demo.X[:100], demo.y[:100]


@pytest.mark.parametrize("bits", [2, 4, 7])
def test_weights_keep_to_their_bits_and_changes_are_counted(stdp_model, train, bits):
    chip = quantise(stdp_model, calibration=train, weight_bits=bits, max_loss=1)
    weights, grid = chip.network_.synapses.weight, 512 >> bits
    assert not (weights % grid).any()
    errors = np.abs(weights - stdp_model.network_.synapses.weight * chip.report["weight_scale"])
    assert np.count_nonzero(errors > grid / 2 + 1e-3) == chip.report["weights_clipped"]
    assert np.count_nonzero(weights == 0) == chip.report["weights_rounded_to_zero"]
    assert chip.report["input_headroom_bits"] >= 0


def test_few_bits_keep_accuracy_with_calibration(spiking_model, demo, train):
    rows = accuracy_against_bits(spiking_model, (demo.X[100:], demo.y[100:]), train)
    assert [row["weight_bits"] for row in rows] == [8, 7, 6, 5, 4, 3, 2]
    assert rows[0]["accuracy"] == spiking_model.score(demo.X[100:], demo.y[100:])
    assert rows[4]["accuracy"] >= rows[0]["accuracy"] - 0.1


def test_an_integer_network_is_left_alone(spiking_model, train):
    assert quantise(spiking_model, calibration=train).network_ is spiking_model.network_


def test_pruning_takes_the_smallest_weights(stdp_model):
    chip, sizes = quantise(stdp_model, prune=0.5, max_loss=1), np.abs(stdp_model.network_.synapses.weight)
    kept = chip.network_.synapses.weight != 0
    assert chip.report["weights_pruned"] == np.count_nonzero(~kept) == len(sizes) // 2
    assert sizes[kept].min() >= sizes[~kept].max()


def test_a_narrow_target_cannot_overflow(spiking_model):
    chip = quantise(spiking_model, replace(load_target("loihi1"), state_bits=20, input_bits=12))
    assert min(chip.report["voltage_headroom_bits"], chip.report["input_headroom_bits"]) >= 0
    assert (chip.report["rounded"], chip.placement().n_cores) == (True, 1)
    with pytest.raises(InputError, match="Every weight rounds to zero"):
        quantise(spiking_model, replace(load_target("loihi1"), state_bits=12, weight_bits=4))
    with pytest.raises(InputError, match=r"the limit is 0\.05"):
        quantise(spiking_model, replace(load_target("loihi1"), state_bits=12))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight_bits": 1}, r"in 2\.\.8"),
        ({"prune": 1}, "below 1"),
        ({"target": "loihi3"}, "Unknown target"),
        ({"calibration": np.zeros((2, 3))}, "a pair"),
        ({"decide_on_chip": True}, "needs calibration"),
    ],
)
def test_bad_options(spiking_model, options, message):
    with pytest.raises(InputError, match=message):
        quantise(spiking_model, **options)


def test_deciding_on_the_chip(spiking_model, demo, train, tmp_path):
    quantise(spiking_model, calibration=train, decide_on_chip=True).save(tmp_path / "chip.lavasp")
    chip, X, y = lavasp.load(tmp_path / "chip.lavasp"), demo.X[100:], demo.y[100:]
    assert np.mean(chip.predict(X) == y) >= spiking_model.score(X, y) - 0.15
    assert chip.placement().cores[-1].usage.neurons == len(spiking_model.classes_)
    ragged = [X[0, :, :40], X[1, :, :30], X[2, :, :40]]
    np.testing.assert_array_equal(chip.voltages(ragged, "lava"), chip.voltages(ragged))
    with pytest.raises(InputError, match="overflows the output layer"):
        chip.voltages(np.tile(X[:4], 200))


@pytest.fixture(scope="module")
def full_size(train):
    return lavasp.SpikingClassifier(random_state=0).fit(*train)


@pytest.mark.parametrize("is_calibrated", [True, False])
def test_a_state_of_16_bits_keeps_the_accuracy(full_size, demo, train, is_calibrated):
    target = replace(load_target("loihi1"), state_bits=16)
    chip = quantise(full_size, target, train if is_calibrated else None, test=(demo.X[100:], demo.y[100:]))
    assert np.mean(chip.predict(demo.X[100:]) == demo.y[100:]) >= full_size.score(demo.X[100:], demo.y[100:]) - 0.05
    assert chip.report["voltage_headroom_bits"] >= 0
    assert chip.report["neurons_weakened"] > 0


@pytest.mark.parametrize("kind", ["full_size", "spiking_model", "stdp_model"])
@pytest.mark.parametrize(
    "options", [{"weight_bits": 2}, {"weight_bits": 3}, {"weight_bits": 6}, {"prune": 0.9}, {"state_bits": 14}]
)
def test_without_data_a_network_is_kept_well_or_refused(request, kind, options):
    model, fresh = request.getfixturevalue(kind), synthetic_eeg(300, seed=1)
    if "state_bits" in options:
        options = {"target": replace(load_target("loihi1"), **options)}
    chip = quantise(model, **options, max_loss=1)
    true_loss = model.score(fresh.X, fresh.y) - np.mean(chip.predict(fresh.X) == fresh.y)
    assert chip.report["loss"] > 0.05 or true_loss < 0.06
    assert chip.report["loss"] <= 0.05 or options != {"weight_bits": 6}


@pytest.mark.parametrize("data", [[], ["--data", "demo"], ["--calibrate", "demo"]])
def test_deploy_refuses_a_ruined_network_unless_the_loss_is_accepted(spiking_model, tmp_path, monkeypatch, data):
    monkeypatch.setattr(compat, "lava_is_installed", lambda: False)
    spiking_model.save(tmp_path / "model.lavasp")
    command = [
        "deploy",
        tmp_path / "model.lavasp",
        "--out",
        tmp_path / "out",
        "--prune=0.995",
        "--format=loihi1",
        *data,
    ]
    refusal = lavasp_command(*command, code=2).stderr
    assert not (tmp_path / "out").exists()
    assert "loss_basis" in lavasp_command(*command, "--max-loss", refusal.split()[-1].rstrip(".")).stdout


def test_test_trials_do_not_change_the_chip(stdp_model, demo):
    chips = [quantise(stdp_model, weight_bits=4, test=test, max_loss=1) for test in (None, (demo.X, demo.y))]
    np.testing.assert_array_equal(chips[0].network_.readout.prototypes, chips[1].network_.readout.prototypes)
    np.testing.assert_array_equal(chips[0].network_.synapses.weight, chips[1].network_.synapses.weight)


def test_ruined_components_are_refused():
    X = np.random.default_rng(0).normal(size=(200, 6)) * [5, 3, 2, 1, 1, 1]
    model = lavasp.SpikingPCA(3, init="svd", duration_ms=500, random_state=0).fit(X)
    assert quantise(model).report["loss"] < 0.01
    with pytest.raises(InputError, match="the components' variance"):
        quantise(model, calibration=(X, None), prune=0.95)
