import pickle

import numpy as np
import pytest
from scipy import signal
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import cross_val_score

import lavasp
from lavasp import InputError, SpikingClassifier
from lavasp.engine import ridge
from lavasp.engine.activity import Activity
from lavasp.engine.encoding import StepEncoder, encode
from lavasp.engine.filtering import run_front_end
from lavasp.models.spiking import classifier, signals
from lavasp.network.trials import as_trials


def accuracy(X, y, **parameters):
    return SpikingClassifier(**parameters, random_state=0).fit(X[:100], y[:100]).score(X[100:], y[100:])


def flicker(n_trials=160, seed=0):
    """A weak 13 or 17 Hz rhythm that shows only in the difference of two channels."""
    rng = np.random.default_rng(seed)
    y, seconds = np.arange(n_trials) % 2, np.arange(384) / 128
    X = rng.normal(size=(n_trials, 4, 384)) + 6 * rng.normal(size=(n_trials, 1, 384))
    X[:, 0] += 0.5 * np.sin(2 * np.pi * ((13 + 4 * y[:, None]) * seconds + rng.random((n_trials, 1))))
    return X, y


def test_wrist(wrist):
    assert cross_val_score(SpikingClassifier(random_state=0), wrist.X, wrist.y).mean() > 0.95


def test_quantising_and_saving_change_nothing(demo, spiking_model, tmp_path):
    spiking_model.save(tmp_path / "model.lavasp")
    chip = lavasp.deploy.quantise(spiking_model, "loihi1", calibration=(demo.X, demo.y))
    assert (chip.n_neurons, len(set(chip.network_.neurons.decay)) > 2) == (64, True)
    np.testing.assert_array_equal(chip.predict(demo.X), spiking_model.predict(demo.X))
    for twin in (lavasp.load(tmp_path / "model.lavasp"), pickle.loads(pickle.dumps(spiking_model))):
        np.testing.assert_array_equal(twin.predict_proba(demo.X), spiking_model.predict_proba(demo.X))


def test_exact_on_stock_lava(demo, spiking_model):
    proof = lavasp.deploy.quantise(spiking_model).prove(demo.X[:4, :, :120])
    assert proof.spikes_compared > 1000
    assert all(model.startswith("lava.proc.") for model in proof.compared_with)


def test_threads_and_memory_limits_change_nothing(demo, spiking_model, monkeypatch):
    monkeypatch.setattr(signals, "_MOST_KEPT_BYTES", 0)
    twin = clone(spiking_model).set_params(n_jobs=5).fit(demo.X[:100], demo.y[:100])
    np.testing.assert_array_equal(twin.network_.readout.weights, spiking_model.network_.readout.weights)


def test_more_trials_than_pruning_looks_at(demo, monkeypatch):
    monkeypatch.setattr(classifier, "_MOST_PRUNING_TRIALS", 40)
    assert accuracy(demo.X, demo.y, max_neurons=12) > 0.85


def test_probabilities_are_calibrated(demo, spiking_model):
    probabilities = spiking_model.predict_proba(demo.X[100:])
    np.testing.assert_array_equal(
        spiking_model.classes_[probabilities.argmax(axis=1)], spiking_model.predict(demo.X[100:])
    )
    assert log_loss(demo.y[100:], probabilities) < 0.3


def test_meaningless_labels_give_chance_and_doubt():
    X, y = np.random.default_rng(0).normal(size=(500, 4, 128)), np.arange(500) % 2
    model = SpikingClassifier(random_state=0).fit(X[:100], y[:100])
    assert abs(model.score(X[100:], y[100:]) - 0.5) < 0.08
    assert log_loss(y[100:], model.predict_proba(X[100:])) < 0.8


def test_front_end_finds_narrow_bands():
    X, y = flicker()
    model = SpikingClassifier(sfreq=128, random_state=0).fit(X[:100], y[:100])
    for hertz in (13, 17):
        assert any(low < hertz < high < low + 4 for low, high in model.health_["bands_hz"])
    assert model.score(X[100:], y[100:]) > 0.95 > 0.75 > accuracy(X, y, bands=None)


def test_given_bands():
    assert accuracy(*flicker(), bands=[(12, 14), (16, 18)], sfreq=128) > 0.9
    with pytest.raises(InputError, match="sampling rate"):
        accuracy(*flicker(), bands=[(12, 14)])
    with pytest.raises(InputError, match="64 Hz"):
        accuracy(*flicker(), bands=[(12, 140)], sfreq=128)


def test_front_end_matches_scipy_and_streams(demo, spiking_model):
    encoder, trial = spiking_model.network_.encoder, demo.X[0] + 4000
    front_end = encoder.front_end
    for mixed, sections, ours in zip(
        front_end.mixing @ trial,
        front_end.sections.copy(),
        run_front_end(front_end, as_trials([trial]))[0],
        strict=True,
    ):
        expected, _ = signal.sosfilt(sections, mixed, zi=signal.sosfilt_zi(sections) * mixed[0])
        np.testing.assert_allclose(ours, expected, atol=1e-7)
    stepper = StepEncoder(encoder)
    for trial in demo.X[:2]:
        stepped = [stepper.step(sample, step == 0) for step, sample in enumerate(trial.T)]
        np.testing.assert_array_equal(np.transpose(stepped), encode(encoder, as_trials([trial]))[0])


@pytest.mark.parametrize("n_neurons", [3, 30])  # fewer and more features than trials
def test_readout_is_scikit_learns_weighted_ridge(n_neurons):
    rng = np.random.default_rng(0)
    activity = Activity(rng.poisson(5, (40, 2, n_neurons)).astype(np.int32), None, np.full(40, 50))
    classes, class_weights = np.arange(40) % 3, np.array([1.0, 2.0, 5.0])
    targets = ridge.Targets.of(classes, class_weights)
    features = ridge.Features.of(activity, targets)
    scaled = (ridge.rate_features(activity) * features.gain.T).reshape(40, -1)
    reference = Ridge(0.3 * np.trace(features.gram()) / 40).fit(scaled, np.eye(3)[classes], targets.shares)
    readout = ridge.fit_readout(np.arange(3), features, targets, penalty=0.3, temperature=1)
    np.testing.assert_allclose(ridge.logits(readout, activity), reference.predict(scaled), atol=1e-4)


def test_unit_and_offset_do_not_matter(demo, spiking_model):
    X = demo.X * 1e-6 + np.linspace(-0.3, 0.3, 8)[:, None]
    model = clone(spiking_model).fit(X[:100], demo.y[:100])
    np.testing.assert_array_equal(model.predict(X[100:]), spiking_model.predict(demo.X[100:]))


def test_flat_channels_and_glitches(demo):
    X = demo.X.copy()
    X[:, 0], X[:, 6] = 0, 4096.3
    X[[3, 40, 41], :, [0, 77, 200]] = 1e6
    assert accuracy(X, demo.y) > 0.9
    with pytest.raises(InputError, match="flat"):
        accuracy(0 * X + 3, demo.y)


def test_unequal_lengths(demo):
    trials = [trial[:, : 130 + 7 * (index % 18)] for index, trial in enumerate(demo.X)]
    model = SpikingClassifier(random_state=0).fit(trials[:100], demo.y[:100])
    assert model.score(trials[100:], demo.y[100:]) > 0.85
    np.testing.assert_allclose(model.predict_proba(trials[100:101]), model.predict_proba(trials[100:])[:1])


@pytest.mark.parametrize(("n_trials", "n_channels", "n_steps"), [(40, 1, 90), (40, 128, 90), (40, 3, 3), (4, 2, 90)])
def test_shapes_at_the_edges(n_trials, n_channels, n_steps):
    y = np.arange(2 * n_trials) % 2
    X = np.random.default_rng(0).normal(size=(len(y), n_channels, n_steps)) * (1 + 9 * y[:, None, None])
    assert SpikingClassifier(random_state=0).fit(X[:n_trials], y[:n_trials]).score(X[n_trials:], y[n_trials:]) > 0.9


def test_class_weights_find_the_rare_class():
    y = (np.arange(900) % 10 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(900, 2, 40)) * (1 + 0.2 * y[:, None, None])
    plain, balanced = (
        recall_score(
            y[300:], SpikingClassifier(class_weight=weight, random_state=0).fit(X[:300], y[:300]).predict(X[300:])
        )
        for weight in (None, "balanced")
    )
    assert balanced > plain + 0.1


@pytest.mark.parametrize("budget", [3_000, 60_000])
def test_synaptic_operations_keep_to_the_budget(demo, budget):
    model = SpikingClassifier(max_synaptic_ops=budget, bands=None, spatial_filters=0, random_state=0).fit(
        demo.X, demo.y
    )
    network = model.network_
    spikes = encode(network.encoder, demo.trials).padded().sum(axis=2)
    assert (
        budget / 2 < spikes[:, network.synapses.line].sum(axis=1).max() == model.health_["most_synaptic_ops"] <= budget
    )


def test_impossible_budget_is_named(demo):
    with pytest.raises(InputError, match="max_synaptic_ops"):
        SpikingClassifier(max_synaptic_ops=1, random_state=0).fit(demo.X, demo.y)


def test_size_tradeoff(demo):
    model = SpikingClassifier(random_state=0)
    table = lavasp.size_tradeoff(model, demo.X, demo.y, max_neurons=(1, 32), max_synaptic_ops=(40_000,), cv=2)
    assert table["neurons"].tolist()[:2] == [1, 32]
    assert table["synaptic_ops"][2] <= 40_000
    assert table["accuracy"][0] + 0.1 < table["accuracy"][1]
