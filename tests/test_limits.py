"""Each limit of docs/limits.md is refused before the work that it guards."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import lavasp
from lavasp import InputError
from lavasp.data import folders
from lavasp.network import model_file
from lavasp.workflow.config import load_config
from tests.test_cli import lavasp_command
from tests.test_model_file import rewritten


@pytest.fixture
def saved(stdp_model, tmp_path):
    stdp_model.save(tmp_path / "model.lavasp")
    return tmp_path / "model.lavasp"


@pytest.mark.parametrize(
    ("name", "read", "n_bytes"),
    [("a.csv", lavasp.load_dataset, 1 << 32), ("a.ts", lavasp.load_dataset, 1 << 32), ("a.yaml", load_config, 1 << 21)],
)
def test_large_text_is_not_read(tmp_path, name, read, n_bytes):
    with (tmp_path / name).open("wb") as stream:
        stream.truncate(n_bytes)  # a hole, which takes no room
    with pytest.raises(InputError, match="the limit for such a text file"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "read"), [("a.zip", lavasp.load_dataset), ("a.npz", lavasp.load_dataset), ("a.lavasp", lavasp.load)]
)
def test_archives_are_judged_by_their_listing(tmp_path, name, read):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("X.npy", b"")
        archive.infolist()[0].file_size = 1 << 40
    with pytest.raises(InputError, match="unpacks to more than"):
        read(tmp_path / name)


def test_folders(tmp_path, monkeypatch):
    deepest = tmp_path.joinpath(*"a" * 40)
    deepest.mkdir(parents=True)
    with pytest.raises(InputError, match="32 folders deep"):
        lavasp.load_dataset(tmp_path)
    monkeypatch.setattr(folders, "MOST_FILES", 2)
    for name in "abc":
        (deepest / f"{name}.csv").touch()
    with pytest.raises(InputError, match="more than 2 files"):
        lavasp.load_dataset(deepest)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("[" * 40 + "]" * 40, "nested more than 32 deep"),
        ("[" * 100_000 + "]" * 100_000, "damaged"),
        (json.dumps([{"array": "0.npy"}] * 2), "uses 0.npy twice"),
        (" " * (1 << 24) + "0", "larger than 16 MiB"),
    ],
    ids=["deep", "deeper", "repeated", "long"],
)
def test_manifests(saved, model, message):
    manifest = f'{{"format_version": 1, "model": {model}}}'
    with pytest.raises(InputError, match=message):
        lavasp.load(rewritten(saved, lambda entries: entries.update({"model.json": manifest})))


def test_a_model_too_large_to_read_is_not_written(saved, stdp_model, monkeypatch):
    monkeypatch.setattr(model_file, "MOST_UNPACKED_BYTES", 1000)
    before = saved.read_bytes()
    with pytest.raises(InputError, match="could not be read again"):
        stdp_model.save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


@pytest.mark.parametrize(
    ("model", "shape", "n_classes", "message"),
    [
        (lavasp.SpikingClassifier(), (4, 8064, 32), 2, "8,064 channels"),
        (lavasp.SpikingClassifier(), (2002, 1, 4), 1001, "1,001 classes"),
        (lavasp.SpikingClassifier(lags=list(range(20))), (4, 2000, 4), 2, "32,767 signals"),
        (lavasp.SpikingClassifier(20_001), (4, 1, 4), 2, "max_neurons"),
        (lavasp.STDPClassifier(100_000), (4, 4000, 4), 2, "134,217,728 synapses"),
        (lavasp.SpikingPCA(), (4, 4097), 2, "4,096 columns"),
    ],
)
def test_networks(model, shape, n_classes, message):
    with pytest.raises(InputError, match=message):
        model.fit(np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % n_classes)


def test_trials_cannot_promise_more_than_they_hold(demo, stdp_model):
    with pytest.raises(InputError, match="cannot have shape"):
        replace(demo.trials, n_rows=9)
    for trials in (demo.trials.take(np.arange(0)), lavasp.Dataset(demo.X[:, :, 0]).trials):
        with pytest.raises(InputError, match="two steps"):
            stdp_model.predict(trials)


def test_a_search_that_finds_nothing_leaves_nothing(tmp_path):
    np.savez(tmp_path / "flat.npz", X=np.ones((20, 2, 9)), y=np.arange(20) % 2)
    result = lavasp_command("run", "--data", tmp_path / "flat.npz", "--out", tmp_path / "a" / "b", code=2)
    assert "The data is constant" in result.stderr
    assert not (tmp_path / "a").exists()
