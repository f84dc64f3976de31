from dataclasses import replace

import numpy as np
import pytest

import lavasp
from lavasp.deploy import accuracy_against_bits, load_target, quantise
from lavasp.errors import InputError


@pytest.fixture(scope="module")
def train(demo):
    return demo.X[:100], demo.y[:100]


@pytest.mark.parametrize("bits", [2, 4, 7])
def test_weights_keep_to_their_bits_and_changes_are_counted(stdp_model, train, bits):
    chip = quantise(stdp_model, calibration=train, weight_bits=bits)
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
    chip, sizes = quantise(stdp_model, prune=0.5), np.abs(stdp_model.network_.synapses.weight)
    kept = chip.network_.synapses.weight != 0
    assert chip.report["weights_pruned"] == np.count_nonzero(~kept) == len(sizes) // 2
    assert sizes[kept].min() >= sizes[~kept].max()


def test_a_narrow_target_cannot_overflow(spiking_model):
    chip = quantise(spiking_model, replace(load_target("loihi1"), state_bits=20, input_bits=12))
    assert min(chip.report["voltage_headroom_bits"], chip.report["input_headroom_bits"]) >= 0
    assert (chip.report["rounded"], chip.placement().n_cores) == (True, 1)
    with pytest.raises(InputError, match="Every weight rounds to zero"):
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
        chip.predict(np.tile(X[:4], 200))
