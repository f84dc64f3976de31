import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lavasp
from lavasp import InputError
from lavasp.engine.inference import Simulator
from lavasp.network.model_file import SavedModel, read_model, write_model
from lavasp.network.synapses import Synapses
from tests.networks import random_network, random_trials


@pytest.fixture(scope="module")
def saved(stdp_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.lavasp"
    stdp_model.save(path)
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    change(entries)
    with zipfile.ZipFile(path.with_name("changed.lavasp"), "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path.with_name("changed.lavasp")


def test_round_trip(saved, stdp_model, demo, tmp_path):
    loaded = lavasp.load(saved)
    assert loaded.get_params() == stdp_model.get_params()
    assert loaded.network_.recording.channels == demo.channels
    np.testing.assert_array_equal(loaded.predict(demo.X), stdp_model.predict(demo.X))
    loaded.save(tmp_path / "again.lavasp")
    assert (tmp_path / "again.lavasp").read_bytes() == saved.read_bytes()


@given(st.integers(0, 1000))
def test_delays_and_mixed_leaks_survive(saved, seed):
    network, path = random_network(seed, dead_steps=seed % 4), saved.with_name("random.lavasp")
    write_model(path, SavedModel(network, "test", {}, {}))
    trials = random_trials(seed)
    np.testing.assert_array_equal(Simulator(read_model(path).network).spikes(trials), Simulator(network).spikes(trials))


def test_newer_format_is_refused(saved):
    path = rewritten(saved, lambda entries: entries.update({"model.json": json.dumps({"format_version": 99})}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        lavasp.load(path)


def test_pickled_arrays_are_refused(saved):
    buffer = io.BytesIO()
    np.save(buffer, np.array([print], object))
    with pytest.raises(InputError, match="damaged"):
        lavasp.load(rewritten(saved, lambda entries: entries.update({"0.npy": buffer.getvalue()})))


@given(st.data())
def test_damage_is_refused_or_harmless(saved, stdp_model, demo, data):
    content = bytearray(saved.read_bytes())
    position = data.draw(st.integers(0, len(content) - 1))
    content[position] ^= data.draw(st.integers(1, 255))
    path = saved.with_name("damaged.lavasp")
    path.write_bytes(content[:position] if data.draw(st.booleans()) else content)
    try:
        loaded = lavasp.load(path)
    except InputError:
        return
    np.testing.assert_array_equal(loaded.spikes(demo.X[:2]), stdp_model.spikes(demo.X[:2]))


def test_failed_write_keeps_the_old_file(saved, stdp_model, tmp_path):
    path = tmp_path / "model.lavasp"
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match="pickle"):
        write_model(path, SavedModel(stdp_model.network_, "test", {}, {"bad": np.array([print], object)}))
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("model.lavasp", b"old")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (([99], [0], [2], [0]), "no input line"),
        (([0], [99], [2], [0]), "no neuron"),
        (([-1], [0], [2], [0]), "line spans"),
        (([0], [0], [2], [63]), "delay_steps"),
        (([0], [0], [3], [0]), "even"),
        (([0], [0], [0.5], [0]), "arithmetic"),
        (([0] * 999, [0] * 999, [254] * 999, [0] * 999), "wraps"),
    ],
)
def test_no_bad_index_or_range_can_reach_a_kernel(fields, message):
    with pytest.raises(InputError, match=message):
        replace(random_network(0), synapses=Synapses(*fields))
