"""One run on a headset's export, and what its saved model then does: predict, evaluate, stream and report."""

import base64
import json
import re
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

import lavasp
from lavasp.cli.main import main
from lavasp.workflow.config import Config
from tests.test_cli import lavasp_command
from tests.test_recordings import write_rows

NAMES = ["F3", "F4", "<b>$C3_$", "Cz", "C4", "P3", "Pz", "P4"]
OPTIONS = {"channels": NAMES[2:5], "band_hz": [6, 25], "resample_hz": 64}


@pytest.fixture(scope="module")
def columns(demo):
    markers = np.full((40, 256), "", object)
    markers[:, 0] = np.char.replace(demo.y[:40], "rest", "=<i>$^$")
    signals = dict(zip(NAMES, np.hstack(demo.X[:40]).round(3), strict=True))
    return {"time": np.arange(40 * 256) / 128, **signals, "marker": markers.ravel()}


@pytest.fixture(scope="module")
def folder(columns, tmp_path_factory):
    path = write_rows(tmp_path_factory.mktemp("applying") / "a.csv", columns)
    settings = {f"data.{key}": value for key, value in OPTIONS.items()}
    settings |= {"search.enabled": False, "model.max_neurons": 24, "model.n_candidates": 64}
    sets = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    lavasp_command("optimise", "--data", path, "--out", path.parent, *sets)
    return path.parent


@pytest.fixture(scope="module")
def expected(folder):
    return lavasp.load(folder / "model.lavasp").predict(lavasp.load_dataset(folder / "a.csv", **OPTIONS).X)


def labels_in(printed):
    return [line.split(",")[0].lstrip("'") for line in printed.splitlines()[1:]]


def test_prediction_repeats_the_reading(folder, columns, expected, tmp_path):
    model = folder / "model.lavasp"
    assert len(set(expected)) == 3
    assert lavasp.load(model).predict(lavasp.load_dataset(folder / "a.csv").X[:, 2:5]).tolist() == expected.tolist()
    reordered = dict(reversed(columns.items()))
    unmarked = {name: values for name, values in columns.items() if name != "marker"}
    remarked = unmarked | {"marker": ["headset on"] + [""] * (40 * 256 - 1)}
    for changed in (reordered, unmarked, remarked):
        printed = lavasp_command("predict", model, write_rows(tmp_path / "b.csv", changed)).stdout
        assert labels_in(printed) == expected.tolist()
        assert "\n=" not in printed
    figures = json.loads(lavasp_command("evaluate", model, folder / "a.csv", "--json").stdout)
    assert min(figures["accuracy"], figures["baseline"]["accuracy"]) > figures["chance"]


def test_other_data_gives_no_silent_answer(folder, columns, tmp_path):
    in_volts = {name: values * 1e-6 if name in NAMES else values for name, values in columns.items()}
    lacking = {name: values for name, values in columns.items() if name != "Cz"}
    for changed, message in ((in_volts, "another unit"), (lacking, "lacks channels that are needed: Cz")):
        path = write_rows(tmp_path / "b.csv", changed)
        assert message in lavasp_command("predict", folder / "model.lavasp", path, code=2).stderr


def test_another_rate_is_refused(stdp_model, demo, tmp_path):
    stdp_model.save(tmp_path / "m.lavasp")
    np.savez(tmp_path / "a.npz", X=demo.X[:3], sfreq=256)
    assert "256 Hz" in lavasp_command("predict", tmp_path / "m.lavasp", tmp_path / "a.npz", code=2).stderr


@pytest.mark.parametrize("step", [37, 256, 300])
@pytest.mark.parametrize("size", [1, 100, 5000])
def test_streaming_equals_predict(folder, demo, step, size):
    model, signal = lavasp.load(folder / "model.lavasp"), np.hstack(demo.X[:12, 2:5])
    windows = np.array([signal[:, first : first + 256] for first in range(0, signal.shape[1] - 255, step)])
    chunks = (signal[:, first : first + size] for first in range(0, signal.shape[1], size))
    assert list(model.stream(chunks, step_steps=step)) == model.predict(windows).tolist()


def test_a_streams_memory_stays_flat(spiking_model, demo):
    stream, held = spiking_model.stream(), []
    tracemalloc.start()
    for _ in range(3):
        assert sum(len(stream.push(trial)) for trial in demo.X[:100]) == 100
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] - held[1] < 50_000


def test_stream_command(folder, expected):
    command, text = ["stream", str(folder / "model.lavasp")], (folder / "a.csv").read_text()
    assert labels_in(CliRunner().invoke(main, command, text).stdout) == expected.tolist()
    result = CliRunner().invoke(main, command, "1,2,3\n\n4,,6\n")
    assert (result.exit_code, "line 3, column 2: a missing value" in result.stderr) == (2, True)


def test_the_page_is_self_contained_and_text_stays_text(folder):
    summary = json.loads((folder / "summary.json").read_text())
    core = {"core": 0, "chip": 0, "x": 0, "y": 0, "neurons": 24, "synapses": 100}
    summary["placement"] = {"fits": False, "n_cores": 1, "problems": ["too <many>"], "cores": [core]}
    (folder / "summary.json").write_text(json.dumps(summary | {"cost": {"energy_joules": 1.5e-6}}))
    lavasp_command("report", folder)
    page = (folder / "report.html").read_text()
    assert all(text in page for text in ("&lt;b&gt;$C3_$", "too &lt;many&gt;", "Core map", "1.5e-06"))
    assert not re.search(r"<b>|<i>|<script|https?:", page)
    figures = [ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(r'base64,([^"]*)', page)]
    assert {"<b>$C3_$", "=<i>$^$"} <= {text for figure in figures for text in figure.itertext()}


def test_a_table_runs_as_pca(tmp_path):
    table = np.random.default_rng(0).uniform(size=(60, 4)).round(3) * [4, 3, 2, 1]
    path = write_rows(tmp_path / "t.csv", {**dict(zip("abcd", table.T, strict=True)), "kind": np.arange(60) % 3})
    lavasp_command("init", path, "--out", tmp_path / "c.yaml")
    lavasp_command("optimise", tmp_path / "c.yaml", "--out", tmp_path, "--set", "model.init=svd")
    lines = lavasp_command("predict", tmp_path / "model.lavasp", path).stdout.splitlines()
    assert lines[0] == "pc1,pc2,pc3"
    np.testing.assert_array_equal(
        np.loadtxt(lines[1:], delimiter=","), lavasp.load(tmp_path / "model.lavasp").transform(table)
    )
    assert (
        json.loads(lavasp_command("evaluate", tmp_path / "model.lavasp", path, "--json").stdout)["variance_explained"]
        > 0.9
    )
    lavasp_command("report", tmp_path)
    assert "Clusters" in (tmp_path / "report.html").read_text()


def test_every_config_key_and_command_is_documented():
    manual = (Path(__file__).parents[1] / "docs" / "config.md").read_text()
    keys = [key for field in Config.model_fields.values() for key in getattr(field.annotation, "model_fields", ())]
    assert [key for key in keys if f"`{key}`" not in manual] == []
    assert [name for name in main.commands if f"`lavasp {name}" not in manual] == []
