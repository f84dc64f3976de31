"""Input on which a model's answer would mean nothing gets no answer."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lavasp
from lavasp import InputError, SpikingClassifier, STDPClassifier, load_dataset
from lavasp.cli.main import main
from lavasp.errors import SilentNetworkWarning
from lavasp.network import preprocessed
from lavasp.workflow.config import Config, load_config
from lavasp.workflow.splitting import split
from tests.test_cli import lavasp_command
from tests.test_leaks import QUICK
from tests.test_recordings import write_rows


def small():
    return SpikingClassifier(24, n_candidates=64, random_state=0)


@pytest.fixture(scope="module")
def model_file(spiking_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("screening") / "model.lavasp"
    spiking_model.save(path)
    return path


@pytest.fixture
def forgetful(monkeypatch):
    """Gives a function after which arrays are as new to lavasp as in another process."""
    monkeypatch.setattr(preprocessed, "_steps_by_fingerprint", {})
    return preprocessed._steps_by_fingerprint.clear


KEEPING_VALUES = {
    "concatenate": lambda X: np.concatenate([X[:50], X[50:]]),
    "list": list,
    "single precision": lambda X: np.array(X, np.float32),
    "pickle": lambda X: pickle.loads(pickle.dumps(X)),
}


@pytest.mark.parametrize("options", [{"band_hz": [8, 30]}, {"band_hz": [0.5, None]}, {"resample_hz": 64}])
@pytest.mark.parametrize("change", KEEPING_VALUES)
def test_a_model_saves_its_band_pass_however_the_array_was_handled(demo, forgetful, options, change):
    data = load_dataset("demo", **options)
    X = KEEPING_VALUES[change](data.X)
    model = small().fit(X[:100], data.y[:100])
    expected = model.decision_function(data.trials)
    np.testing.assert_array_equal(model.decision_function(demo.X), expected)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=0.3 * (change == "single precision"))


@pytest.mark.parametrize(
    "change", [lambda X: 2 * X, lambda X: X + 1e-3 * X[::-1], lambda X: X.round(), lambda X: X.clip(-20, 20)]
)
def test_a_model_that_cannot_know_its_band_pass_refuses_recordings(demo, forgetful, tmp_path, change):
    X = change(load_dataset("demo", band_hz=[8, 30]).X)
    model = small().fit(X[:100], demo.y[:100])
    assert model.score(X[100:], demo.y[100:]) > 0.9
    model.save(tmp_path / "model.lavasp")
    assert "were filtered" in lavasp_command("evaluate", tmp_path / "model.lavasp", "demo", code=2).stderr
    assert "no decision" in model.stream(demo.X[:5])


def test_nothing_is_filtered_twice(demo, forgetful, tmp_path):
    data = load_dataset("demo", band_hz=[8, 30])
    model = small().fit(data.trials, data.y)
    expected = model.predict_proba(data.trials)
    forgetful()
    np.testing.assert_array_equal(model.predict_proba(data.X), expected)
    np.testing.assert_array_equal(model.predict_proba(np.concatenate([demo.X[:70], data.X[70:]])), expected)
    model.save(tmp_path / "model.lavasp")
    np.savez(tmp_path / "filtered.npz", X=data.X)
    printed = lavasp_command("predict", tmp_path / "model.lavasp", tmp_path / "filtered.npz", "--probabilities").stdout
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed)).iloc[:, 1:], expected, atol=1e-12)


def test_filtered_trials_are_refused_where_they_do_not_belong(spiking_model, forgetful):
    with pytest.raises(InputError, match="training trials had not"):
        spiking_model.predict(load_dataset("demo", band_hz=[8, 30]).X)
    data = load_dataset("demo", resample_hz=64)
    model = small().fit(data.trials, data.y)
    with pytest.raises(InputError, match="resampled already"):
        list(model.stream(data.X))
    with pytest.raises(InputError, match="resampled already"):
        model.predict(2 * data.X)


@pytest.mark.parametrize(("factor", "message"), [(1e-6, "another unit"), (1e3, "another unit"), (0, "flat")])
def test_a_batch_names_its_bad_trials_and_a_stream_goes_on(spiking_model, demo, factor, message):
    X = demo.X[100:110].copy()
    X[[3, 7]] *= factor
    for call in (spiking_model.predict, spiking_model.predict_proba, lavasp.deploy.quantise(spiking_model).predict):
        with pytest.raises(InputError, match=rf"Trials 3, 7 \(counted from 0\).*{message}"):
            call(X)
    with pytest.raises(InputError, match=rf"Trials 3, 7 .*{message}"):
        small().fit(X, np.arange(10) // 5)
    expected = spiking_model.predict(demo.X[100:110]).tolist()
    expected[3] = expected[7] = lavasp.NO_DECISION
    assert list(spiking_model.stream(X)) == list(spiking_model.stream([np.hstack(X)])) == expected
    chances = spiking_model.stream(probabilities=True).push(np.hstack(X))
    assert np.isnan(chances).all(axis=1).nonzero()[0].tolist() == [3, 7]
    np.testing.assert_array_equal(chances[:3], spiking_model.predict_proba(X[:3]))


def test_a_mostly_dead_trial_gets_no_class(spiking_model, demo):
    X = demo.X[100:104].copy()
    X[1, :, 40:], X[2, 2:], X[3, 0] = 0, 0, 0
    X[0, :, 60:] *= 1e-6
    with pytest.raises(InputError, match=r"Trials 0, 1, 2 \(.*unplugged"):
        spiking_model.predict(X)


def test_sparse_events_may_leave_a_trial_empty():
    y = np.arange(80) % 2
    X = np.random.default_rng(0).random((80, 2, 60)) < np.where(y, 0.01, 0.06)[:, None, None]
    assert not X.any(axis=(1, 2)).all()
    assert small().fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.7


@pytest.mark.parametrize("factor", [0.02, 50])
def test_one_odd_training_trial_does_not_let_another_unit_in(demo, factor):
    X = demo.X * np.r_[factor, np.ones(149)][:, None, None]
    model = small().fit(X, demo.y)
    assert len(model.predict(X)) == 150
    with pytest.raises(InputError, match="another unit"):
        model.predict(demo.X[:1] * (1e3 if factor > 1 else 1e-3))


def test_a_unit_that_goes_with_the_class_is_refused(demo, tmp_path):
    for number, factor in enumerate([1, 1, 1000, 1000]):
        np.savez(tmp_path / f"{number}.npz", X=demo.X[number::4] * factor, y=np.full(len(demo.X[number::4]), factor))
    with pytest.raises(InputError, match="another unit"):
        load_dataset(tmp_path)


def test_rounding_a_filtered_trial_does_not_make_it_unfiltered(demo, forgetful):
    X = 2 * load_dataset("demo", band_hz=[8, 30]).X
    assert small().fit(X[:100], demo.y[:100]).score(X[100:].round(), demo.y[100:]) > 0.9


def test_a_glitch_is_no_change_of_unit(spiking_model, demo):
    X = demo.X[100:110].copy()
    X[:, :, 1] = 1e6
    assert len(spiking_model.predict(X)) == 10


@pytest.mark.parametrize("factor", [1e-6, 1e3])
def test_one_file_in_another_unit_is_named(demo, model_file, tmp_path, factor):
    for number, name in enumerate(["a", "odd", "c"]):
        part = slice(30 * number, 30 * number + 30)
        np.savez(tmp_path / f"{name}.npz", X=demo.X[part] * (factor if name == "odd" else 1), y=demo.y[part])
    for command in (["predict", model_file], ["evaluate", model_file], ["inspect"]):
        assert "odd.npz: The signal" in lavasp_command(*command, tmp_path, code=2).stderr
    labels = lavasp_command("predict", model_file, tmp_path, "--skip-bad").stdout.splitlines()[1:]
    assert [label == "no decision" for label in labels] == [False] * 60 + [True] * 30
    assert "trials: 60" in lavasp_command("evaluate", model_file, tmp_path, "--skip-bad").stdout


def test_the_stream_command_says_why_it_gives_no_decision(demo, model_file):
    signal = np.hstack([demo.X[100], 0 * demo.X[100], demo.X[101] * 1e-6, demo.X[102]])
    rows = "\n".join(",".join(map(str, row)) for row in signal.T)
    result = CliRunner().invoke(main, ["stream", str(model_file), "--probabilities"], rows)
    table = pd.read_csv(io.StringIO(result.stdout))
    assert table.label.tolist() == [demo.y[100], "no decision", "no decision", demo.y[102]]
    assert table.iloc[:, 1:].sum(axis=1).round(9).tolist() == [1, 0, 0, 1]
    assert (list(table)[1], result.exit_code, "another unit" in result.stderr) == ("p_left hand", 0, True)


def test_a_run_leaves_out_dropouts_but_refuses_two_units(demo, tmp_path):
    def account(X):
        np.savez(tmp_path / "a.npz", X=X, y=demo.y)
        return split(load_dataset(tmp_path / "a.npz"), Config())[2]

    factors = np.ones((150, 1, 1))
    factors[[4, 9]], factors[20] = 0, 1e-5
    assert account(demo.X * factors)["faulty_trials"] == "trials 5, 10, 21 (from 1) of a.npz"
    factors[100:] = 1e-3
    with pytest.raises(InputError, match="another unit"):
        account(demo.X * factors)


def test_a_class_may_be_flat(demo):
    X = demo.X * (demo.y != "rest")[:, None, None]
    assert small().fit(X[:100], demo.y[:100]).score(X[100:], demo.y[100:]) > 0.9


@pytest.mark.parametrize("n_steps", [32, 200, 512])
def test_another_length_is_refused(spiking_model, stdp_model, demo, model_file, tmp_path, n_steps):
    X = np.concatenate([demo.X[:4], demo.X[4:8]], axis=2)[:, :, :n_steps]
    for model in (spiking_model, stdp_model):
        with pytest.raises(InputError, match=f"{n_steps} steps, but the model takes 232 to 282"):
            model.predict(X)
        with pytest.raises(InputError, match="window does not suit"):
            model.stream(window_steps=n_steps)
    np.savez(tmp_path / "a.npz", X=X)
    assert "a.npz" in lavasp_command("predict", model_file, tmp_path / "a.npz", code=2).stderr
    assert spiking_model.spikes(X).shape == (4, 64, n_steps)


def test_trials_of_varied_lengths_may_be_somewhat_longer_or_shorter(real_data):
    train, test, _ = split(load_dataset(real_data / "JapaneseVowels"), Config())
    assert small().fit(train.X, train.y).score(test.X, test.y) > 0.8


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        ("{0: yes, 1: no}", ["yes", "no"]),
        ("{0: On, 1: off}", ["On", "off"]),
        ("{0: true, 1: null}", ["true", "null"]),
        ("{0: 1:30, 1: 2020-01-01}", ["1:30", "2020-01-01"]),
        ("{0: 010, 1: 7}", [10, 7]),
    ],
)
def test_class_names_in_yaml_stay_as_typed(demo, tmp_path, classes, expected):
    np.savez(tmp_path / "a.npz", X=demo.X[:2], y=[0, 1])
    (tmp_path / "c.yaml").write_text(f"data: {{path: a.npz, classes: {classes}}}\nsearch: {{enabled: no}}")
    for config in (load_config(tmp_path / "c.yaml"), load_config(None, [f"data.classes={classes}"])):
        assert load_dataset(tmp_path / "a.npz", **config.data.options()).y.tolist() == expected
    assert not load_config(tmp_path / "c.yaml").search.enabled


def test_true_and_false_can_be_chosen_and_renamed(demo, tmp_path):
    np.savez(tmp_path / "a.npz", X=demo.X[:2], y=[True, False])
    assert load_dataset(tmp_path / "a.npz", classes={True: "hit", "false": "miss"}).y.tolist() == ["hit", "miss"]


def test_letter_case_makes_no_second_class(demo, model_file, tmp_path):
    y = np.where(np.arange(150) % 4, demo.y, np.char.title(demo.y))
    np.savez(tmp_path / "a.npz", X=demo.X, y=y)
    assert load_dataset(tmp_path / "a.npz").y.tolist() == demo.y.tolist()
    assert len(load_dataset(tmp_path / "a.npz", classes=["REST", "left hand"])) == 100
    with pytest.raises(InputError, match="'Left Hand' and 'left hand'"):
        small().fit(demo.X, y)
    np.savez(tmp_path / "a.npz", X=demo.X, y=np.char.upper(demo.y))
    assert "classes: left hand, rest, right hand" in lavasp_command("evaluate", model_file, tmp_path / "a.npz").stdout
    np.savez(tmp_path / "a.npz", X=demo.X[:3], y=["a", "A", "b"])
    with pytest.raises(InputError, match="one class or two"):
        load_dataset(tmp_path / "a.npz")
    assert load_dataset(tmp_path / "a.npz", classes=["a", "A", "b"]).y.tolist() == ["a", "A", "b"]


@pytest.mark.parametrize(
    "labels", [["a", "b", ""], ["a", "b", " "], ["a", "b", "nan"], [1, 2, np.nan], ["a", "b", "NA"]]
)
def test_a_missing_label_is_no_class(demo, tmp_path, labels):
    np.savez(tmp_path / "a.npz", X=demo.X[:6], y=labels * 2)
    with pytest.raises(InputError, match=r"trials 3, 6 \(from 1\) of a.npz: The label is empty"):
        load_dataset(tmp_path / "a.npz")
    assert load_dataset(tmp_path / "a.npz", classes=labels[:2]).y.tolist() == labels[:2] * 2
    with pytest.raises(InputError, match="missing"):
        small().fit(demo.X[:6], labels * 2)


@pytest.mark.parametrize("blank", ["", "nan", "NaN", "n/a"])
def test_unlabelled_rows_of_a_recording_are_no_class(demo, tmp_path, blank):
    labels = np.where(np.arange(12) % 3 == 2, blank, demo.y[:12]).repeat(256)
    path = write_rows(tmp_path / "a.csv", {"C3": demo.X[:12, 2].ravel(), "C4": demo.X[:12, 4].ravel(), "label": labels})
    assert set(load_dataset(path, sfreq_hz=128).y) <= set(demo.y)


@pytest.mark.parametrize(
    ("settings", "message"), [({"encoder_factor": 50}, "encoder gave no spikes"), ({"threshold": 1e5}, "Every neuron")]
)
def test_a_silent_network_says_so_and_decides_nothing(demo, tmp_path, settings, message):
    with pytest.warns(SilentNetworkWarning, match=message):
        model = STDPClassifier(30, **settings).fit(demo.X, demo.y)
    with pytest.raises(InputError, match="learnt nothing"):
        model.predict(demo.X)
    sets = [f"--set=model.{key}={value}" for key, value in {"kind": "stdp", **settings}.items()]
    assert message in lavasp_command("run", "--out", tmp_path / "out", QUICK[0], *sets, code=2).stderr


@pytest.mark.parametrize("kind", [SpikingClassifier, STDPClassifier])
def test_constant_data_is_refused(demo, kind):
    for X in (np.ones((20, 2, 50)), np.broadcast_to(demo.X[0], (20, 8, 256))):
        with pytest.raises(InputError, match="data is constant"):
            kind().fit(X, np.arange(20) % 2)
