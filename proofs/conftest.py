"""Networks to export: trained on real recordings, or seeded at the edges of Loihi's ranges."""

import functools
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import lavasp
from lavasp.deploy import QuantisedNetwork, quantise
from tests.networks import random_network, random_trials

_FIGURES = []


def _data(*parts):
    if not os.environ.get("LAVASP_DATA"):
        pytest.skip("needs real recordings: set LAVASP_DATA to their folder")
    return Path(os.environ["LAVASP_DATA"], *parts)


def _wrist(model, **options):
    data = lavasp.load_dataset(_data("wrist", "wrist_movement_eeg.zip"))
    return quantise(model.fit(data.X, data.y), "loihi1", (data.X, data.y), **options), data.X


def _wine(neuron):
    X = np.loadtxt(next(_data("wine_quality").glob("*red*.csv")), delimiter=";", skiprows=1)[:, :11]
    model = lavasp.SpikingPCA(neuron=neuron, scaling="standard", init="svd", duration_ms=250, random_state=0)
    return quantise(model.fit(X)), X[:8]


def _random(seed, **settings):
    return quantise(random_network(seed, **{"bias": False, **settings}), "loihi1"), np.array(random_trials(seed, 8))


def _saturating():
    """Voltages sink to their floor and must climb back from there, so the floor shows in the spikes."""
    network = random_network(5, n_neurons=20, bias=False, weight_exponent=2)
    encoder = replace(network.encoder, lag_steps=0 * network.encoder.lag_steps, centre=0 * network.encoder.centre)
    weights = np.where(network.synapses.line % 2, -256, 254)
    neurons = replace(network.neurons, decay=0 * network.neurons.decay)
    network = replace(network, encoder=encoder, synapses=replace(network.synapses, weight=weights), neurons=neurons)
    X = np.array(random_trials(5, 4, (260,))) + np.where(np.arange(260) < 110, -5, 5)
    return quantise(network, "loihi1"), X


_CASES = {
    "default": lambda: _wrist(lavasp.SpikingClassifier(random_state=0)),
    "default-deciding": lambda: _wrist(lavasp.SpikingClassifier(64, random_state=0), decide_on_chip=True),
    "default-4-bits": lambda: _wrist(lavasp.SpikingClassifier(64, random_state=0), weight_bits=4),
    "stdp": lambda: _wrist(lavasp.STDPClassifier(random_state=0)),
    "stdp-no-refractory": lambda: _wrist(lavasp.STDPClassifier(refractory_steps=0, random_state=0)),
    "stdp-several-cores": lambda: _wrist(lavasp.STDPClassifier(2500, random_state=0)),
    "pca": lambda: _wine("izhikevich"),
    "pca-lif": lambda: _wine("lif"),
    "random": lambda: _random(1),
    "random-refractory": lambda: _random(2, dead_steps=62, weight_exponent=2),
    "random-dense": lambda: _random(3, dense=True, dead_steps=1, weight_exponent=-1),
    "random-bias": lambda: _random(4, bias=True),
    "random-saturating": _saturating,
}
_case = functools.cache(lambda name: _CASES[name]())


@dataclass(frozen=True)
class Export:
    """`inputs` and `spikes` are for all of the case's trials, of which the test vectors are a few."""

    chip: QuantisedNetwork
    X: np.ndarray
    folder: Path

    @functools.cached_property
    def about(self):
        return json.loads((self.folder / "about.json").read_text())

    @functools.cached_property
    def vectors(self):
        with np.load(self.folder / "test_vectors.npz") as arrays:
            return dict(arrays)

    def trials(self, most):
        """The inputs and the expected spikes of the test vectors, and then of other trials."""
        X = self.X[1 :: max(len(self.X) // most, 1)][: most - len(self.vectors["spikes"])]
        inputs = np.concatenate([self.vectors["inputs"], self.chip.input_spikes(X, self.about["format"])])
        return inputs, np.concatenate([self.vectors["spikes"], self.chip.spikes(X)])


@pytest.fixture
def export(tmp_path):
    def write(case, format_name):
        chip, X = _case(case)
        chip.export(tmp_path, [format_name], X)
        return Export(chip, X, tmp_path / format_name)

    return write


@pytest.fixture
def note(request):
    """Keeps a measured figure for the table at the end of the run."""
    return lambda text: _FIGURES.append(f"{request.node.name}: {text}")


@pytest.fixture
def share_differing(note):
    def compare(theirs, ours):
        assert theirs.shape == ours.shape
        assert ours.sum() > 50
        n_differing, n_compared = np.count_nonzero(theirs != ours), np.count_nonzero(theirs | ours)
        note(f"{n_differing:,} of {n_compared:,} spikes differ in {len(ours)} trials")
        return n_differing / n_compared

    return compare


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("measured")
    for line in _FIGURES:
        terminalreporter.line(line)
