import pickle

import mne
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import lavasp
from lavasp import InputError, STDPClassifier


def test_beats_the_papers_framework_on_the_wrist_eeg(wrist):
    splits = StratifiedShuffleSplit(20, test_size=0.3, random_state=0)
    assert cross_val_score(STDPClassifier(random_state=0), wrist.X, wrist.y, cv=splits).mean() > 0.87


def test_works_in_a_pipeline_with_text_labels(demo):
    pipeline = make_pipeline(FunctionTransformer(np.negative), STDPClassifier(random_state=0))
    assert cross_val_score(pipeline, demo.X, demo.y.astype(object), cv=3).mean() > 0.7


def test_clones_and_pickles_predict_alike(demo, stdp_model):
    for twin in (clone(stdp_model).fit(demo.X, demo.y), pickle.loads(pickle.dumps(stdp_model))):
        np.testing.assert_array_equal(twin.spikes(demo.X[:5]), stdp_model.spikes(demo.X[:5]))


def test_threads_and_trial_order_change_nothing(demo):
    model = STDPClassifier(500, random_state=0).fit(demo.X[:50], demo.y[:50])
    order = np.random.default_rng(0).permutation(len(demo))
    alone = model.set_params(n_jobs=1).predict(demo.X)
    np.testing.assert_array_equal(model.set_params(n_jobs=3).predict(demo.X[order]), alone[order])
    assert model.predict(demo.X[77:78])[0] == alone[77]


@pytest.mark.parametrize("pairing", ["adjacent", "all"])
@pytest.mark.parametrize(("n_channels", "n_steps"), [(1, 200), (8, 20), (128, 100)])
def test_default_network_is_alive_at_any_size(pairing, n_channels, n_steps):
    X = np.random.default_rng(0).normal(size=(40, n_channels, n_steps))
    health = STDPClassifier(pairing=pairing, random_state=0).fit(X, np.arange(40) % 2).health_
    assert 0.005 < health["mean_firing_rate"] < 0.08
    assert health["silent_share"] < 0.2
    assert health["weights_at_bounds_share"] < 0.2
    assert len(health["firing_rates"]) == 111


def test_unit_and_offset_do_not_matter(demo, stdp_model):
    in_volts = demo.X * 1e-6 + 0.004
    model = clone(stdp_model).fit(in_volts, demo.y)
    np.testing.assert_array_equal(model.spikes(in_volts[:9]), stdp_model.spikes(demo.X[:9]))


def test_a_glitch_and_a_flat_channel_do_no_harm(demo):
    X = demo.X.copy()
    X[3, :, 100], X[:, 0] = 1e7, 5.0
    assert STDPClassifier(random_state=0).fit(X[:100], demo.y[:100]).score(X[100:], demo.y[100:]) > 0.7


def test_epochs_are_matched_by_channel_name(demo, stdp_model):
    def epochs(rows, sfreq=128):
        info = mne.create_info([demo.channels[row] for row in rows], sfreq, "eeg")
        return mne.EpochsArray(demo.X[:, rows], info, verbose=False)

    np.testing.assert_array_equal(stdp_model.spikes(epochs([7, 6, 5, 4, 3, 2, 1, 0])), stdp_model.spikes(demo.X))
    with pytest.raises(InputError, match=r"lacks channels.*F3"):
        stdp_model.predict(epochs([1, 2, 3, 4, 5, 6, 7]))
    with pytest.raises(InputError, match="256 Hz"):
        stdp_model.predict(epochs(list(range(8)), 256))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X[:, :5], "5 channels"),
        (lambda X: X * 1e-6, "another unit"),
        (lambda X: X * 1e3, "another unit"),
        (lambda X: X[:0], "a trial"),
        (lambda X: X[:, :, :1], "two steps"),
        (lambda X: X[0, 0], "shape"),
        (lambda X: X.astype(complex), "real numbers"),
        (lambda X: np.where(np.arange(256) == 9, np.nan, X), "trial 0, channel 0, step 9"),
    ],
)
def test_bad_recordings_are_refused(demo, stdp_model, spoil, message):
    with pytest.raises(InputError, match=message):
        stdp_model.predict(spoil(demo.X))


@pytest.mark.parametrize(
    ("y", "message"), [([0, 1], "3 trials"), ([1, 1, 1], "two classes"), ([0.5, 1, 2], "continuous")]
)
def test_bad_labels_are_refused(demo, y, message):
    with pytest.raises(InputError, match=message):
        STDPClassifier().fit(demo.X[:3], y)


def test_misuse_is_named(demo):
    with pytest.raises(NotFittedError):
        STDPClassifier().predict(demo.X)
    with pytest.raises(InputError, match="n_hidden"):
        STDPClassifier(0).fit(demo.X, demo.y)
    with pytest.raises(InputError, match="fitted"):
        lavasp.deploy.quantise(STDPClassifier())


def test_sizing_itself_grows_more_when_neurons_fire_less(demo):
    lively, quiet = (
        STDPClassifier("auto", target_rate=rate, random_state=0).fit(demo.X[:100, :, :128], demo.y[:100])
        for rate in (0.04, 0.004)
    )
    assert 64 <= len(lively.network_.neurons) < len(quiet.network_.neurons)
    assert quiet.health_["silent_share"] == 0
    assert lively.score(demo.X[100:, :, :128], demo.y[100:]) > 0.7


def test_a_trials_length_does_not_decide_its_class(demo):
    lengths = {"left hand": 256, "right hand": 128, "rest": 192}
    cropped = [trial[:, : lengths[label]] for trial, label in zip(demo.X[:100], demo.y[:100], strict=True)]
    assert STDPClassifier(random_state=0).fit(cropped, demo.y[:100]).score(demo.X[100:], demo.y[100:]) > 0.75
