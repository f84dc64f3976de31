"""Files that a release wrote must open, and give the same outputs, in every later one. Never rewrite them."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lavasp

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
