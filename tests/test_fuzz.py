"""Spoilt files either work or give one InputError. Kernels check no bounds, so a miss here would be a crash."""

import contextlib
import json
import random
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

import lavasp
from lavasp import InputError
from lavasp.workflow.config import load_config
from tests.test_data import write_neucube
from tests.test_model_file import rewritten

RELEASED = Path(__file__).parent / "released"
JUNK = [
    None,
    -1,
    0,
    3,
    10**12,
    0.5,
    float("nan"),
    "text",
    [],
    {},
    {"tuple": []},
    *({"array": f"{i}.npy"} for i in range(12)),
]


def places(node):
    """Every (container, key) in a tree of JSON data."""
    for key in range(len(node)) if isinstance(node, list) else list(node):
        yield node, key
        if isinstance(node[key], list | dict):
            yield from places(node[key])


def spoilt(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content))
        patch = rng.choice([b"", b"\n", b",", b":", b'"', b"\0", b"\xff", b"-", b"[", b"@", b"1e999", b"?", b" "])
        content[start : start + rng.choice([0, 1, 9])] = patch
    return bytes(content)


@pytest.mark.parametrize("name", ["spiking", "stdp", "pca"])
def test_model_manifests(name, tmp_path):
    path, rng, n_refused = tmp_path / "model.lavasp", random.Random(0), 0
    path.write_bytes((RELEASED / f"{name}-1.lavasp").read_bytes())
    X = np.load(RELEASED / "expected-1.npz")["table" if name == "pca" else "trials"][:2]
    for _ in range(150):
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("model.json"))
        container, key = rng.choice(list(places(manifest["model"]["SavedModel"]["network"])))
        container[key] = rng.choice(JUNK)
        changed = rewritten(
            path, lambda entries, manifest=manifest: entries.update({"model.json": json.dumps(manifest)})
        )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                assert len(lavasp.load(changed).spikes(X)) == 2
        except InputError:
            n_refused += 1
    assert 75 < n_refused < 150


def count_refusals(path, read):
    original, rng, n_read = path.read_bytes(), random.Random(0), 0
    for _ in range(120):
        path.write_bytes(spoilt(original, rng))
        with contextlib.suppress(InputError):
            read()
            n_read += 1
    return 120 - n_read


def test_configs(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_bytes((Path(__file__).parents[1] / "configs" / "paper-wrist.yaml").read_bytes())
    assert 20 < count_refusals(path, lambda: load_config(path)) < 120


@pytest.mark.parametrize("name", ["sam2_eeg.csv", "tar_class.csv"])
def test_trial_folders(tmp_path, name):
    for path in write_neucube(tmp_path).glob("sam*"):
        if path.name not in ("sam1_eeg.csv", "sam2_eeg.csv"):
            path.unlink()
    (tmp_path / "tar_class.csv").write_text("left\nright\n")
    assert 20 < count_refusals(tmp_path / name, lambda: lavasp.load_dataset(tmp_path).trials) < 120


def test_ts_files(tmp_path):
    path = tmp_path / "set.ts"
    path.write_text(
        "@problemName x\n@univariate false\n@classLabel true a b\n@data\n" + "1,2,3:4,5,6.5:a\n3,2,1:7,5,6:b\n" * 2
    )
    assert 20 < count_refusals(path, lambda: lavasp.load_dataset(path).trials) < 120
