import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import lavasp
from lavasp.cli.main import main
from lavasp.deploy import proof
from lavasp.drafts import claimed
from lavasp.processes import compat
from lavasp.search.journal import Journal

CONFIGS = Path(__file__).parents[1] / "configs"
QUICK = ["--set", "model.kind=stdp", "--set", "search.population=6", "--set", "search.generations=2"]


def command_result(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def lavasp_command(*arguments, code=0):
    result = command_result(*arguments)
    assert result.exit_code == code, result.output
    return result


@pytest.fixture(scope="module")
def npz(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "data.npz"
    np.savez(path, X=demo.X[:40, :, :100], y=np.char.replace(demo.y[:40], "rest", "=rest"), channels=demo.channels)
    return path


@pytest.fixture(scope="module")
def model(npz):
    lavasp_command("optimise", "--data", npz, "--out", npz.with_name("run"), *QUICK)
    return npz.with_name("run") / "model.lavasp"


def test_the_papers_job(real_data, tmp_path):
    data = real_data / "wrist" / "wrist_movement_eeg.zip"
    printed = lavasp_command("run", CONFIGS / "paper-wrist.yaml", "--data", data, "--out", tmp_path, *QUICK, "--json")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary == json.loads(printed.stdout)
    assert summary["accuracy"]["lava"] == summary["accuracy"]["fixed"]
    assert summary["lava"]["spikes_differing"] == 0 < summary["lava"]["spikes_compared"]
    assert (summary["search"]["candidates"], summary["search"]["fits_per_candidate"]) == (12, 60)
    assert summary["search"]["unseen_score"] == summary["accuracy"]["float"]
    assert lavasp.load(tmp_path / "model.lavasp").n_hidden == summary["search"]["best"]["n_hidden"]


def test_test_trials_do_not_touch_the_model(npz, model, tmp_path):
    arrays = dict(np.load(npz))
    arrays["X"][json.loads(model.with_name("summary.json").read_text())["split"]["test_indices"]] *= 3
    np.savez(tmp_path / "changed.npz", **arrays)
    lavasp_command("optimise", "--data", tmp_path / "changed.npz", "--out", tmp_path, *QUICK)
    assert (tmp_path / "model.lavasp").read_bytes() == model.read_bytes()


def test_predict_evaluate_and_inspect(model, npz):
    arrays = np.load(npz)
    expected = lavasp.load(model).predict(arrays["X"])
    printed = lavasp_command("predict", model, npz).stdout
    assert printed.splitlines() == ["label", *np.char.replace(expected, "=", "'=")]
    figures = json.loads(lavasp_command("evaluate", model, npz, "--json").stdout)
    assert figures["accuracy"] == np.mean(expected == arrays["y"])
    assert "C3" in lavasp_command("inspect", model).stdout
    assert "trials: 40" in lavasp_command("inspect", npz).stdout


def test_simulate_in_floating_point(model, npz):
    figures = json.loads(lavasp_command("simulate", model, npz, "--precision", "float", "--json").stdout)["lava"]
    assert figures["spikes_differing"] < 0.01 * figures["spikes_compared"]


def test_deploy_without_data(model, tmp_path):
    figures = json.loads(lavasp_command("deploy", model, "--out", tmp_path, "--json").stdout)
    assert (figures["lava"]["input"], figures["lava"]["spikes_differing"]) == ("random spikes", 0)
    assert lavasp.load(tmp_path / "chip.lavasp").n_neurons == figures["neurons"]


def test_a_differing_spike_fails_the_run(npz, tmp_path, monkeypatch):
    def one_spike_off(network, lines):
        raster = proof.Simulator(network).layer.raster(lines)
        raster[2][5, 7] ^= True
        return raster, [], None

    monkeypatch.setattr(proof, "run_in_lava", one_spike_off)
    result = lavasp_command("run", "--data", npz, "--out", tmp_path, "--set", "search.enabled=false", code=1)
    assert "trial 2, step 7, neuron 5" in result.stderr
    assert json.loads((tmp_path / "summary.json").read_text())["lava"]["spikes_differing"] == 1


def test_without_lava_the_rest_runs_and_says_so(npz, tmp_path, monkeypatch):
    monkeypatch.setattr(compat, "lava_is_installed", lambda: False)
    result = lavasp_command("run", "--data", npz, "--out", tmp_path, "--set", "search.enabled=false")
    assert compat.install_command() in result.stdout
    assert set(json.loads((tmp_path / "summary.json").read_text())["accuracy"]) == {"float", "fixed"}


def test_init_writes_a_config_that_runs(npz, tmp_path):
    lavasp_command("init", npz, "--out", tmp_path / "my.yaml")
    lavasp_command("optimise", tmp_path / "my.yaml", "--out", tmp_path, "--set", "search.enabled=false")
    assert (tmp_path / "model.lavasp").exists()
    assert "--overwrite" in lavasp_command("init", npz, "--out", tmp_path / "my.yaml", code=2).stderr


def test_an_earlier_result_is_kept(npz, model):
    assert "--overwrite" in lavasp_command("optimise", "--data", npz, "--out", model.parent, code=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("serch: {}", "Unknown key 'serch'. Did you mean 'search'?"),
        ("search: {generatons: 3}", "Did you mean 'generations'?"),
        ("model: {kind: stdp, n_hiden: 3}", "Did you mean 'n_hidden'?"),
        ("model: {kind: stdp, n_hidden: -3}", "n_hidden"),
        ("search: {space: {n_hidden: {low: 1, hihg: 2}}}", "Did you mean 'high'?"),
        ("seed: 1\nseed: 2", "second time on line 2"),
        ("seed: [", "not valid YAML"),
        ("seed: 1", "names no data"),
        ("data: nowhere", "does not exist"),
    ],
)
def test_bad_configs_get_one_clear_line(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    result = lavasp_command("run", tmp_path / "bad.yaml", "--out", tmp_path / "out", code=2)
    assert message in result.stderr
    assert (result.stderr.count("\n"), (tmp_path / "out").exists()) == (1, False)


def test_ctrl_c_keeps_a_model_and_resume_finishes_the_run(npz, model, tmp_path, monkeypatch):
    def interrupt(journal):
        raise KeyboardInterrupt

    command = "optimise", "--data", npz, "--out", tmp_path, *QUICK
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "sync", interrupt)
        assert "--resume" in lavasp_command(*command, code=130).stderr
    assert json.loads((tmp_path / "summary.json").read_text())["search"]["candidates"] == 6
    assert len(lavasp.load(tmp_path / "model.lavasp").classes_) == 3
    assert "differs" in lavasp_command(*command, "--resume", "--seed", 5, code=2).stderr
    with claimed(tmp_path):
        assert "Another run" in lavasp_command(*command, "--resume", code=2).stderr
    lavasp_command(*command, "--resume")
    assert (tmp_path / "model.lavasp").read_bytes() == model.read_bytes()


def test_study(npz, tmp_path):
    printed = lavasp_command("study", "--data", npz, "--out", tmp_path, *QUICK, "--set", "search.folds=2", "--json")
    sizes = [network["neurons"] for network in json.loads(printed.stdout).values()]
    assert sizes == [int(factor * sizes[1] + 0.5) for factor in (0.5, 1, 1.5, 1)]
    control = json.loads((tmp_path / "study.json").read_text())["networks"]["no STDP"]
    assert (len(control["unseen"]["kappa"]), control["parameters"]["potentiation"]) == (30, 0)
    assert ((tmp_path / "study.md").read_text().count("## Table"), len(list(tmp_path.glob("figure-*.png")))) == (3, 4)
