"""What can be checked without the outside programs. `make proofs` runs each export in those."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import nir
import numpy as np
import pytest

import lavasp
from lavasp.data.dataset import Dataset
from lavasp.deploy import FORMATS, exports, quantise
from lavasp.deploy.exports import netx
from lavasp.engine.inference import Simulator
from lavasp.errors import InputError, LavaError
from lavasp.network.trials import as_trials
from lavasp.processes import compat
from lavasp.processes.supervisor import run_supervised
from lavasp.records import CHIP_FILE, DEPLOY_FILE
from lavasp.workflow import stages
from lavasp.workflow.deploying import DeployOptions, deploy
from tests import reference
from tests.networks import random_network, random_trials
from tests.test_cli import lavasp_command


@pytest.fixture
def without_lava(monkeypatch):
    monkeypatch.setattr(compat, "lava_is_installed", lambda: False)


def test_importing_deploy_is_light():
    code = "import sys, lavasp.deploy; sys.exit(any(m in sys.modules for m in ('lava', 'sklearn', 'matplotlib')))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", FORMATS)
def test_axons_give_the_same_spikes(name):
    chip, X = quantise(random_network(3)), random_trials(3, 1, lengths=(50,))  # shorter than the longest delay
    synapses = exports.wiring_of(chip.network_, name).synapses
    assert synapses.delay_steps.any() != (name in ("nir", "sanafe"))
    raster = reference.raster(synapses, chip.network_.neurons, chip.input_spikes(X, name)[0])
    np.testing.assert_array_equal(raster, chip.spikes(X)[0])


def test_a_bundle_runs_and_keeps_labels_as_text(tmp_path):
    network, X = random_network(1, n_neurons=6), np.array(random_trials(1, 3, lengths=(70,)))
    labels = np.array(['"""; raise SystemExit(7) #', "\u00e9\n"])
    chip = quantise(replace(network, readout=replace(network.readout, classes=labels)))
    chip.export(tmp_path, "lava", X)
    np.save(tmp_path / "X.npy", X)

    def run(*arguments):
        command = [sys.executable, tmp_path / "lava" / "run.py", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})

    assert run().returncode == 0
    assert list(map(json.loads, run("--input", tmp_path / "X.npy").stdout.splitlines())) == chip.predict(X).tolist()
    on_board = run("--hardware")
    assert (on_board.returncode, "Intel's extension" in on_board.stderr) == (1, True)


def test_a_bundle_prepares_trials_as_training_did(demo, tmp_path):
    data = lavasp.load_dataset("demo", band_hz=[6, 25], resample_hz=64).take(np.arange(40))
    chip = quantise(lavasp.SpikingClassifier(12, n_candidates=32, random_state=0).fit(data.trials, data.y))
    chip.export(tmp_path, "lava", data.X)

    def run(X, *arguments):
        np.save(tmp_path / "X.npy", X)
        command = [sys.executable, tmp_path / "lava" / "run.py", "--input", tmp_path / "X.npy", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})

    for result in (run(demo.X[:9]), run(data.X[:9], "--preprocessed")):
        assert list(map(json.loads, result.stdout.splitlines())) == chip.predict(data.X[:9]).tolist()
    assert "resampled already" in run(data.X[:2]).stderr
    assert "another unit" in run(demo.X[:2] * 1e-6).stderr
    assert "another unit" in run(demo.X[:3] * [[[1]], [[1]], [[1e-6]]]).stderr
    assert "trials [1] (counted from 0): The signal is flat" in run(demo.X[:2] * [[[1]], [[0]]]).stderr
    assert "the model takes" in run(demo.X[:2, :, :60]).stderr


def test_a_runs_own_chip_is_not_replaced(spiking_model, tmp_path):
    for name in ("summary.json", "chip.lavasp"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="holds a run"):
        deploy(spiking_model, "loihi1", None, tmp_path, True, DeployOptions())


def test_the_board_backend_says_what_is_missing():
    with pytest.raises(LavaError, match="Intel's extension"):
        quantise(random_network(1, n_neurons=6)).predict(random_trials(1, 1), backend="loihi2")


def test_the_board_path_never_passes_the_cpu_off_as_a_board():
    network = random_network(1, n_neurons=4, dense=True)
    with pytest.raises(LavaError, match="on the CPU, not the board"):
        run_supervised("tests.mock_board:run", network, np.ones((1, 10, 8), np.uint8))


@pytest.mark.parametrize("settings", [{}, {"dead_steps": 2, "bias": False}])
def test_a_board_gets_one_adapter_each_way_and_the_same_spikes(settings):
    simulator = Simulator(random_network(1, n_neurons=9, **settings))
    lines = simulator.encode(as_trials(random_trials(1, 1)))
    raster, shapes, tags = run_supervised("tests.mock_board:run_as_if_on_board", simulator.network, lines.padded())
    assert (shapes, tags) == ([(len(exports.wiring_of(simulator.network, "lava")),), (9,)], [None])
    np.testing.assert_array_equal(raster, simulator.layer.raster(lines).padded())


def test_more_neurons_than_a_chip_has_spike_counters_are_refused():
    with pytest.raises(LavaError, match="2,700 neurons, and there are 2,701"):
        quantise(random_network(1, n_neurons=2701)).spikes(random_trials(1, 1), backend="loihi2")


def test_nir_states_its_step_reset_and_integrator(tmp_path):
    quantise(random_network(1)).export(tmp_path, "nir")
    graph, about = nir.read(tmp_path / "nir" / "network.nir"), json.loads((tmp_path / "nir" / "about.json").read_text())
    for stated in (graph.metadata, graph.nodes["neurons"].metadata, about):
        assert (stated["step_seconds"], stated["reset"], stated["integrator"]) == (1e-4, "zero", "forward Euler")


def test_the_default_classifier_exports_to_everything(spiking_model, demo, tmp_path, without_lava):
    summary = deploy(spiking_model, "loihi1", demo.take(np.arange(100, 110)), tmp_path, False, DeployOptions())
    assert summary["exports"] == {"written": list(FORMATS), "skipped": {}}
    assert {path.name for path in tmp_path.iterdir()} == {*FORMATS, CHIP_FILE, DEPLOY_FILE}
    assert (summary["placement"]["fits"], "accuracy_note" in summary) == (True, False)
    assert summary["accuracy"]["float"] == summary["accuracy"]["fixed"]


def test_accuracy_on_calibration_trials_is_marked(stdp_model, demo, tmp_path, without_lava):
    options = DeployOptions("loihi1", demo.take(np.arange(100)), bits_table=True)
    summary = deploy(stdp_model, "loihi2", demo.take(np.arange(95, 110)), tmp_path, False, options)
    assert summary["accuracy_note"].startswith("5 of the 15 trials")
    assert summary["accuracy_against_bits"]["8 bits"]["accuracy"] == summary["accuracy"]["fixed"]


def test_pca_deploys_without_an_accuracy(tmp_path):
    X = np.random.default_rng(0).normal(size=(20, 4))
    model = lavasp.SpikingPCA(2, init="svd", duration_ms=100, random_state=0).fit(X)
    summary = deploy(model, "loihi2", Dataset(X, np.arange(20) % 2), tmp_path, False, DeployOptions())
    assert (summary["lava"]["spikes_differing"], "accuracy" in summary) == (0, False)
    assert summary["exports"]["written"] == ["lava"]
    assert "neuron='lif'" in summary["exports"]["skipped"]["nir"]

    stages.place_and_export(quantise(model, "loihi1"), Dataset(X), tmp_path / "other", summary)
    assert (summary["placement"]["fits"], len(summary["placement"]["problems"])) == (False, 2)
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "lava,nir"], "refractory_steps=0"),
        (["--format", "netx"], "refractory_steps=0"),
        (["--format", "onnx"], "Unknown format"),
        (["--max-cores", "0"], "max_cores"),
        (["--decide-on-chip"], "linear readout"),
        (["--bits-table"], "labelled trials"),
    ],
)
def test_a_refusal_leaves_nothing(stdp_model, tmp_path, arguments, message):
    stdp_model.save(tmp_path / "model.lavasp")
    result = lavasp_command("deploy", tmp_path / "model.lavasp", "--out", tmp_path / "out", *arguments, code=2)
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model.lavasp"]


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(netx, "write", fail)
    with pytest.raises(OSError, match="disk is full"):
        quantise(random_network(1)).export(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_overwriting_spares_a_users_own_folder(tmp_path):
    chip = quantise(random_network(1))
    chip.export(tmp_path, "loihi1")
    with pytest.raises(InputError, match="already exists"):
        chip.export(tmp_path, "loihi1")
    assert chip.export(tmp_path, "loihi1", overwrite=True)["written"] == ["loihi1"]
    (tmp_path / "lava").mkdir()
    with pytest.raises(InputError, match="not an earlier export"):
        chip.export(tmp_path, "lava", overwrite=True)
