"""Files that a release wrote must open, and give the same outputs, in every later one. Never rewrite them."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import lavasp
from lavasp.processes import compat
from tests.test_cli import lavasp_command
from tests.test_folders import USERS_FILES, contents, write_files

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("name", ["spiking", "stdp", "stdp_chip", "izhikevich", "pca", "pca_chip"])
def test_model_format_1(name):
    model, expected = lavasp.load(RELEASED / f"{name}-1.lavasp"), np.load(RELEASED / "expected-1.npz")
    X = expected["table" if "pca" in name else "trials"]
    np.testing.assert_array_equal(model.spikes(X).sum(axis=2), expected[f"{name}_counts"])
    if "pca" in name:
        np.testing.assert_allclose(model.transform(X), expected[name], rtol=1e-12)
    else:
        np.testing.assert_array_equal(model.predict(X), expected[name])


@pytest.mark.parametrize("name", ["band_pass", "resampling", "own_target_chip"])
def test_models_of_the_demo_in_format_1(name):
    model, expected = lavasp.load(RELEASED / f"{name}-1.lavasp"), np.load(RELEASED / "expected-demo-1.npz")
    np.testing.assert_array_equal(model.spikes(expected["trials"]).sum(axis=2), expected[f"{name}_counts"])
    np.testing.assert_array_equal(model.predict(expected["trials"]), expected[name])


def test_a_chip_keeps_its_users_own_target():
    chip = lavasp.load(RELEASED / "own_target_chip-1.lavasp")
    assert (chip.target.name, chip.target.state_bits, chip.weight_bits) == ("my-chip", 22, 6)
    assert chip.target.sources["delay_steps"] == "data sheet"
    assert chip.placement().n_cores == 2


def test_a_chip_that_decides_opens_in_a_new_process(tmp_path):
    X, expected = np.load(RELEASED / "expected-1.npz")["trials"], np.load(RELEASED / "expected-deciding_chip-1.npz")
    path = RELEASED / "deciding_chip-1.lavasp"
    np.testing.assert_array_equal(lavasp.load(path).voltages(X), expected["voltages"])

    def labels_from(*arguments, rows=None):
        command = [sys.executable, "-c", "from lavasp.cli.main import main; main()", *arguments]
        return subprocess.check_output(command, input=rows, text=True).splitlines()[1:]

    np.savez(tmp_path / "trials.npz", X=X)
    assert labels_from("predict", path, tmp_path / "trials.npz") == expected["labels"].tolist()
    rows = "\n".join(",".join(map(str, row)) for row in np.hstack(X).T)
    assert labels_from("stream", path, rows=rows) == expected["labels"].tolist()


def released_search(**options):
    X = np.load(RELEASED / "expected-1.npz")["trials"]
    search = lavasp.EvolutionSearchCV(
        lavasp.STDPClassifier(), method="abc", population=4, generations=3, cv=2, n_jobs=1
    )
    return search.set_params(stop_at_score=None).fit(X, np.arange(len(X)) % 2, **options)


def test_journal_format_1(tmp_path):
    journal = shutil.copy(RELEASED / "journal-1.jsonl", tmp_path)
    assert released_search(journal=journal, resume=True).n_candidates_ == 12
    assert Path(journal).read_bytes() == (RELEASED / "journal-1.jsonl").read_bytes()


# What the released runs and searches were begun with.
SETTINGS = [
    *("--set=data.channels=[C3,Cz,C4]", "--set=data.stop_s=1"),
    *("--set=model.max_neurons=6", "--set=model.n_candidates=16"),
]
UNEVEN = "--set=data.classes={left hand: move, right hand: move, rest: rest}"
AS_IN_0_1 = ["--set=model.class_weight=null", "--set=search.scoring=accuracy"]


@pytest.mark.parametrize(("name", "settings"), [("half_search", []), ("half_uneven_search", [UNEVEN])])
def test_a_half_finished_search_says_what_differs_and_goes_on(tmp_path, name, settings):
    journal = Path(shutil.copy(RELEASED / f"{name}-1.jsonl", tmp_path / "journal.jsonl"))
    begun, command = journal.read_bytes(), ["optimise", "--out", tmp_path, "--resume", "--json", *SETTINGS, *settings]
    assert "class_weight was null" in lavasp_command(*command, code=2).stderr
    assert contents(tmp_path) == {"journal.jsonl": begun}
    assert json.loads(lavasp_command(*command, *AS_IN_0_1).stdout)["search"]["candidates"] == 12
    assert journal.read_bytes().startswith(begun)


def test_a_search_on_even_classes_goes_on_as_it_is(tmp_path):
    journal = Path(shutil.copy(RELEASED / "half_even_search-1.jsonl", tmp_path / "journal.jsonl"))
    begun = journal.read_bytes()
    printed = lavasp_command("optimise", "--out", tmp_path, "--resume", "--json", *SETTINGS[2:]).stdout
    assert json.loads(printed)["search"]["candidates"] == 12
    assert journal.read_bytes().startswith(begun)


@pytest.fixture
def released_run(tmp_path, monkeypatch):
    monkeypatch.setattr(compat, "lava_is_installed", lambda: False)
    shutil.unpack_archive(RELEASED / "run-1.zip", tmp_path)
    write_files(tmp_path / "run-1", USERS_FILES)
    return tmp_path / "run-1"


def test_a_released_run_is_reported_and_resumed(released_run, spiking_model):
    before = contents(released_run)
    lavasp_command("optimise", "--out", released_run, "--resume", *SETTINGS, *AS_IN_0_1)
    assert contents(released_run) == before
    lavasp_command("evaluate", released_run / "chip.lavasp", "demo")
    lavasp_command("report", released_run)
    balanced_accuracy = json.loads(before["summary.json"])["test"]["balanced_accuracy"]
    assert f"<strong>{balanced_accuracy:.1%}</strong>" in (released_run / "report.html").read_text()
    spiking_model.save(released_run / "model.lavasp")
    assert "another model" in lavasp_command("report", released_run, code=2).stderr


def test_an_edited_file_of_a_released_run_is_kept(released_run):
    write_files(released_run, {"lava/run.py": b"# mine", "nir/inputs.csv": b"mine"})
    os.utime(released_run / "nir" / "inputs.csv", (0, time.time() + 3600))
    lavasp_command("optimise", "--out", released_run, "--overwrite", *SETTINGS, "--set=search.enabled=false")
    assert {"lava/run.py", "nir/inputs.csv"} <= set(contents(released_run))


def test_released_results_are_overwritten_but_for_a_users_files(released_run, tmp_path):
    shutil.unpack_archive(RELEASED / "deployed-1.zip", tmp_path)
    lavasp_command(
        "deploy", released_run / "model.lavasp", "--out", tmp_path / "deployed-1", "--format=nir", "--overwrite"
    )
    assert {path.name for path in (tmp_path / "deployed-1").iterdir()} == {"chip.lavasp", "deploy.json", "nir"}
    lavasp_command("optimise", "--out", released_run, "--overwrite", *SETTINGS, "--set=search.enabled=false")
    assert set(contents(released_run)) == {*USERS_FILES, "model.lavasp", "summary.json"}
