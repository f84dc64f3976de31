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
from tests.test_cli import command_result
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


@pytest.mark.parametrize("name", ["spiking", "stdp", "izhikevich", "pca", "pca_chip", "deciding_chip"])
def test_model_manifests(name, tmp_path):
    path, rng, n_refused = tmp_path / "model.lavasp", random.Random(0), 0
    path.write_bytes((RELEASED / f"{name}-1.lavasp").read_bytes())
    X = np.load(RELEASED / "expected-1.npz")["table" if "pca" in name else "trials"][:2]
    for _ in range(150):
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("model.json"))
        container, key = rng.choice(list(places(manifest["model"]["SavedModel"])))
        container[key] = rng.choice(JUNK)
        changed = rewritten(
            path, lambda entries, manifest=manifest: entries.update({"model.json": json.dumps(manifest)})
        )
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                model = lavasp.load(changed)
                assert len(model.spikes(X)) == len((model.transform if "pca" in name else model.predict)(X)) == 2
        except InputError:
            n_refused += 1
    assert 50 < n_refused < 150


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


@pytest.mark.parametrize("name", ["config.yaml", "set.ts"])
def test_a_run_on_spoilt_files_gives_one_line_and_leaves_nothing(tmp_path, name):
    rng = random.Random(0)
    rows = [f"{rng.random():.1f},2,3,{i}:4,{rng.random():.1f},6,1:{'ab'[i % 2]}" for i in range(8)]
    (tmp_path / "set.ts").write_text("@classLabel true a b\n@data\n" + "\n".join(rows))
    search = "{population: 6, generations: 1, folds: 2}"
    (tmp_path / "config.yaml").write_text(f"data: set.ts\nmodel: {{kind: stdp, n_hidden: 9}}\nsearch: {search}")
    original, codes = (tmp_path / name).read_bytes(), []
    for attempt in range(40):
        (tmp_path / name).write_bytes(spoilt(original, rng) if attempt else original)
        out = tmp_path / f"runs{attempt}" / "run"
        result = command_result("optimise", tmp_path / "config.yaml", "--out", out)
        codes.append(result.exit_code)
        assert (out / "model.lavasp").exists() == out.parent.exists() == (result.exit_code == 0)
        assert result.stderr.count("Error: ") == (result.exit_code != 0)
    assert set(codes) == {0, 2}


ODD_ARRAYS = {
    "huge": lambda X: X * 1e300,
    "huge in float32": lambda X: (X * 5e37).astype(np.float32),
    "tiny": lambda X: X * 1e-300,
    "denormal": lambda X: X * 1e-320,
    "one huge value": lambda X: np.where(X.max() == X, 1e200, X),
    "flat": np.ones_like,
    "bool": lambda X: X > 0,
    "int8": lambda X: (30 * X).astype(np.int8),
    "float16": lambda X: X.astype(np.float16),
    "big-endian": lambda X: X.astype(">f4"),
    "Fortran order": np.asfortranarray,
    "reversed": lambda X: X[..., ::-1],
    "read-only": lambda X: np.broadcast_to(X[:1], X.shape),
    "masked": lambda X: np.ma.masked_greater(X, 2),
    "objects": lambda X: X.astype(object),
    "text": lambda X: np.full(X.shape, "a"),
    "complex": lambda X: X + 1j,
    "no last axis": lambda X: X[..., :0],
    "a last axis of one": lambda X: X[..., :1],
    "an axis more": lambda X: X[..., None, None],
    "nothing": lambda X: None,
}


@pytest.mark.filterwarnings("error", "ignore::lavasp.errors.OutOfRangeWarning")
@pytest.mark.parametrize("odd", ODD_ARRAYS)
@pytest.mark.parametrize("kind", [lavasp.SpikingClassifier, lavasp.STDPClassifier, lavasp.SpikingPCA])
def test_odd_arrays_work_or_are_refused(kind, odd):
    is_table, y = kind is lavasp.SpikingPCA, np.arange(12) % 2
    X = np.random.default_rng(0).normal(size=(12, 4) if is_table else (12, 3, 70))
    model = kind(2, generations=20, random_state=0) if is_table else kind(8, random_state=0)
    for train in (X, ODD_ARRAYS[odd](X)):
        with contextlib.suppress(InputError):
            outputs = getattr(model.fit(train, y), "transform" if is_table else "predict")(ODD_ARRAYS[odd](X))
            assert len(outputs) == 12
            assert np.isfinite(outputs).all()
