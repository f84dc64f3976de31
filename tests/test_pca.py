import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import lavasp
from lavasp import InputError, SpikingPCA
from lavasp.deploy import quantise
from lavasp.engine.inference import HeldLayer, Layer
from lavasp.errors import OutOfRangeWarning
from lavasp.models.pca.quality import ExactComparison, centroid_mse
from lavasp.network.neurons import Izhikevich
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials
from lavasp.optimisers import OPTIMISERS, Budget
from lavasp.search.splits import hold_out_rows
from tests import reference

RNG = np.random.default_rng(0)
TABLE = RNG.uniform(-1, 1, (900, 6)) * [9, 5, 3, 1, 1, 0.5] @ np.linalg.qr(RNG.normal(size=(6, 6)))[0] + 40
TRAIN, TEST = TABLE[:600], TABLE[600:]


@pytest.fixture(scope="module")
def pca():
    return SpikingPCA(random_state=0).fit(TRAIN)


def spike_steps(neurons, weight, n_steps):
    layer = HeldLayer(Synapses([0], [0], np.array([weight]), [0]), neurons, 1, n_steps)
    return np.flatnonzero(layer.raster(Trials.stack(np.ones((1, 1, 1), np.uint8)))[0]).tolist()


@pytest.mark.parametrize(("current_pa", "n_spikes"), [(50, 0), (55, 3), (200, 35), (800, 122)])
def test_izhikevich_follows_the_papers_equations(current_pa, n_spikes):
    steps = spike_steps(Izhikevich([current_pa], step_ms=0.1), 0.0, 10_000)
    assert abs(len(steps) - n_spikes) <= 1
    np.testing.assert_allclose(steps, reference.izhikevich_spike_steps(current_pa, 0.1, 10_000), atol=2)


def test_fixed_izhikevich_keeps_to_its_integers_at_the_extremes(pca):
    neurons = quantise(pca).network_.neurons
    neurons = replace(neurons, bias=neurons.bias[:1], weight_exponent=4)
    lines = np.random.default_rng(0).integers(0, 2, (1, 2, 30)).repeat(40, axis=2) * RNG.integers(0, 32, (1, 2, 1200))
    layer = Layer(Synapses([0, 1], [0, 0], np.array([254, -256]), [0, 0]), neurons, 2, 32)
    steps = np.flatnonzero(layer.raster(Trials.stack(lines.astype(np.uint8)))[0]).tolist()
    assert len(steps) > 100
    assert steps == reference.fixed_izhikevich_spike_steps(neurons, (254 * lines[0, 0] - 256 * lines[0, 1]).tolist())


def rastrigin(x):
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x), axis=1)


def rosenbrock(x):
    return np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2, axis=1)


def griewank(x):
    return 1 + np.sum(x**2, axis=1) / 4000 - np.prod(np.cos(x / np.sqrt(np.arange(1, x.shape[1] + 1))), axis=1)


@pytest.mark.parametrize(
    ("function", "bound", "goal"), [(rastrigin, 5.12, 1e-9), (griewank, 600, 0.02), (rosenbrock, 2.048, 0.5)]
)
def test_bee_colony_on_standard_functions(function, bound, goal):
    best = OPTIMISERS["abc"](lambda x, _: function(bound * (2 * x - 1)), 10, Budget(40, 1200), np.random.default_rng(0))
    assert function(bound * (2 * best[None] - 1))[0] < goal


def test_scouts_replace_exhausted_sources_and_the_budget_is_exact():
    batches = []

    def flat(points, _):
        batches.append(len(points))
        return np.zeros(len(points))

    OPTIMISERS["abc"](flat, 3, Budget(8, 30, abandonment_limit=5), np.random.default_rng(0))
    assert (sum(batches), batches.count(1) > 10) == (240, True)


@pytest.mark.parametrize("settings", [{}, {"neuron": "lif"}, {"method": "de"}, {"init": "svd"}])
def test_components_are_scikit_learns(settings):
    model, exact = SpikingPCA(**settings, random_state=0).fit(TRAIN), PCA(3).fit(TRAIN)
    np.testing.assert_allclose(model.components_, exact.components_, atol=0.02)
    np.testing.assert_allclose(model.explained_variance_ratio_, exact.explained_variance_ratio_, atol=0.003)
    for outputs in (model.transform(TEST), quantise(model).transform(TEST)):
        assert (np.abs(outputs - exact.transform(TEST)).mean(axis=0) < 0.04 * np.sqrt(exact.explained_variance_)).all()
    np.testing.assert_allclose(
        model.inverse_transform(outputs), exact.inverse_transform(exact.transform(TEST)), atol=0.4
    )
    assert model.conductances_.min() >= 0


def test_pen_digits(real_data):
    train, test = (np.loadtxt(real_data / "pendigits" / f"pendigits.{part}", delimiter=",") for part in ("tra", "tes"))
    model = SpikingPCA(scaling="range", random_state=0).fit(train[:, :-1])
    figures = ExactComparison(model, train[:, :-1], test[:, :-1]).figures(model.transform(test[:, :-1]), test[:, -1])
    assert min(figures["share_of_exact_pca"], *figures["correlations"]) > 0.99
    assert figures["centroid_mse"] < 0.009


def test_the_papers_objective_whitens_instead():
    model = SpikingPCA(objective="paper", random_state=0).fit(TRAIN)
    assert (model.components_ >= 0).all()
    assert np.abs(ExactComparison(model, TRAIN, TEST).figures(model.transform(TEST))["correlations"]).min() < 0.9


def test_centroid_mse_by_hand():
    # Scaled to 0..1, distances to the centroid are (1/2, 0, 1/2) and (1/3, 1/3, 2/3).
    error = centroid_mse(np.array([[0.0], [1], [2]]), np.array([[0.0], [0], [5]]), np.zeros(3))
    assert error == pytest.approx((1 / 36 + 1 / 9 + 1 / 36) / 3)


@pytest.mark.parametrize("neuron", ["lif", "izhikevich"])
def test_exact_in_lava(neuron):
    proof = quantise(SpikingPCA(neuron=neuron, duration_ms=150, generations=50, random_state=0).fit(TRAIN)).prove(
        TEST[:9]
    )
    assert proof.spikes_compared > 100
    assert all(model.startswith("lava.proc.") for model in proof.compared_with) == (neuron == "lif")


def test_saving_cloning_and_row_order(pca, tmp_path):
    pca.save(tmp_path / "pca.lavasp")
    for twin in (lavasp.load(tmp_path / "pca.lavasp"), pickle.loads(pickle.dumps(pca)), clone(pca).fit(TRAIN)):
        np.testing.assert_array_equal(twin.transform(TEST[::-1])[::-1], pca.transform(TEST))
        assert twin.score(TEST) == pca.score(TEST)


def test_rows_out_of_range_are_noticed_and_do_not_wrap(pca):
    far = pca.mean_ + np.array([[-1e6], [1e6]]) * pca.components_[0]
    for model in (pca, quantise(pca)):
        with pytest.warns(OutOfRangeWarning, match="2 of 2 rows"):
            low, high = model.transform(far)[:, 0]
        assert low < pca.transform(TEST)[:, 0].min() < pca.transform(TEST)[:, 0].max() < high


def test_named_columns_flat_columns_and_all_components():
    frame = pd.DataFrame(np.c_[TRAIN[:, :2], TRAIN[:, 0], np.full(600, 0.1)], columns=list("abcd"))
    model = SpikingPCA(4, generations=200, random_state=0).fit(frame)
    assert model.explained_variance_ratio_[:2].sum() == pytest.approx(1, abs=0.003)
    np.testing.assert_array_equal(model.transform(frame[list("dcba")]), model.transform(frame))
    with pytest.raises(InputError, match="5 components"):
        SpikingPCA(5).fit(frame)


def test_in_a_pipeline_and_a_search():
    y, small = TABLE[:, 0] > 40, SpikingPCA(generations=100, duration_ms=500, random_state=0)
    assert make_pipeline(small, LogisticRegression()).fit(TRAIN, y[:600]).score(TEST, y[600:]) > 0.9
    search = lavasp.EvolutionSearchCV(small, {"n_components": [1, 3]}, method="abc", cv=2, random_state=0).fit(TRAIN)
    assert search.transform(TEST).shape == (300, 3)


def test_equal_rows_stay_on_one_side():
    table = TABLE[:50].repeat(3, axis=0)
    train, test = hold_out_rows(table, None, 0.3, seed=0)
    assert (len(test), set(table[train, 0]) & set(table[test, 0])) == (45, set())


def test_stdp_with_izhikevich_neurons(demo):
    model = lavasp.STDPClassifier(neuron="izhikevich", random_state=0).fit(demo.X[:100], demo.y[:100])
    assert model.score(demo.X[100:], demo.y[100:]) > 0.75
    assert quantise(model).spikes(demo.X).mean() == pytest.approx(model.spikes(demo.X).mean(), rel=0.02)
