"""Ways in which test trials could reach training from an array file, or from trials that came ready cut."""

import json

import numpy as np
import pytest
from scipy import signal as filters
from scipy.io import savemat

from lavasp import InputError, load_dataset
from lavasp.search.splits import k_fold
from lavasp.workflow.config import Config
from lavasp.workflow.splitting import plan_turns, split
from tests.test_cli import lavasp_command
from tests.test_leaks import QUICK
from tests.test_recordings import write_rows

NOISE = np.random.default_rng(0).normal(size=(60, 2, 40))
Y = np.arange(60) % 2
TENS = np.arange(60) // 10


def save(path, **arrays):
    np.savez(path, **arrays) if path.suffix == ".npz" else savemat(path, arrays)
    return path


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize(
    ("key", "level"),
    [
        *(
            (key, "subject")
            for key in ("subject_id", "Subjects", "subjID", "PARTICIPANT", "patient_no", "pid", "groups")
        ),
        *((key, "session") for key in ("session", "Session_ID", "runs", "recording_id")),
        ("id", "name"),
    ],
)
def test_every_name_of_a_column_works_for_an_array(tmp_path, suffix, key, level):
    data = load_dataset(save(tmp_path / f"a{suffix}", X=NOISE, y=Y, **{key: TENS}))
    assert (data.grouped_by, data.groups.tolist(), data.notes) == (level, TENS.tolist(), ())


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("key", ["split", "Set", "SUBSET"])
def test_a_split_array_gives_the_official_split(tmp_path, suffix, key):
    sides = np.array(["train", "val", "Test"])[np.arange(60) // 20]
    test = split(load_dataset(save(tmp_path / f"a{suffix}", X=NOISE, y=Y, **{key: sides})), Config())[1]
    np.testing.assert_array_equal(test.X, NOISE[40:])


def test_the_widest_unit_leads_whatever_the_order_of_the_arrays(tmp_path):
    def groups(**arrays):
        return len(set(load_dataset(save(tmp_path / "a.npz", X=NOISE, y=Y, **arrays)).groups))

    assert groups(run=TENS % 3, session=TENS // 3) == 2
    assert groups(groups=TENS % 3, subject=TENS // 3) == 2
    assert groups(groups=TENS // 2, subject=TENS) == 3
    assert groups(groups=TENS, subject=1) == groups(run=TENS, session=1) == groups(trial=TENS) == 6
    assert groups(subject=np.array(["ada", "Ada", "ben", "BEN", "cy", "cy"])[TENS]) == 3


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_an_unused_array_is_named(tmp_path, suffix):
    path = save(tmp_path / f"a{suffix}", X=NOISE, y=Y, animal=TENS.astype(object), split=Y, times=np.arange(40))
    [note] = load_dataset(path).notes
    assert "each trial: animal, split." in note


@pytest.mark.parametrize(
    "others",
    [
        {"session": {"date": "x", "n": 3}, "info": {"recording": {"gain": 3, "amplifier": "a"}}},
        {"run": np.array([np.arange(2), np.arange(3)], object)},
        {"participants": ["ada", "ben", "cy"]},
        {"trial_id": np.r_[np.nan, 1:60]},
    ],
)
def test_other_things_of_those_names_do_no_harm(tmp_path, others):
    assert load_dataset(save(tmp_path / "a.mat", X=NOISE, y=Y, groups=TENS, **others)).groups.tolist() == TENS.tolist()


def test_a_missing_subject_is_refused(tmp_path):
    with pytest.raises(InputError, match="subject is empty or NaN for trial 51"):
        load_dataset(save(tmp_path / "a.npz", X=NOISE, y=Y, subject=np.where(TENS < 5, TENS, np.nan)))


@pytest.mark.parametrize("name", ["bci4_2b", "eegmmidb", "gtec_p300", "ceolini_emg", "hapt", "fsdd"])
def test_the_field_sets_open_as_they_are(real_data, name):
    path = real_data / "field" / f"{name}.npz"
    data, arrays = load_dataset(path), np.load(path)
    account = split(data, Config())[2]
    assert account["test_indices"].tolist() == np.flatnonzero(arrays["split"] == "test").tolist()
    assert (data.groups.tolist(), account["search_folds_by"]) == (arrays["subject"].tolist(), "subject")
    assert ("first_step" in data.origins) == (name in ("gtec_p300", "hapt"))


def windows(step, n_channels=3, seed=0, n_steps=6000):
    """Windows of 100 steps in a random order, their labels in blocks of 500 steps, and their first steps."""
    rng = np.random.default_rng(seed)
    signal, firsts = rng.normal(size=(n_channels, n_steps)), rng.permutation(np.arange(0, n_steps - 99, step))
    return np.stack([signal[:, first : first + 100] for first in firsts]), firsts // 500 % 2, firsts


def assert_no_split_shares_samples(data, firsts):
    plan = plan_turns(data.with_origins(truth=firsts), Config())
    for index in range(len(plan.splits)):
        train, test = plan.turn(index)
        folds = [(train.take(fit), train.take(check)) for fit, check in k_fold(train.y, train.groups, 5, 0)]
        for one, other in [(train, test), *folds]:
            assert np.abs(one.origins["truth"][:, None] - other.origins["truth"]).min() >= 100
    assert len(train) > 0.35 * len(data)


CHANGES = {
    "as cut": lambda X: X,
    "in integers": lambda X: (20 * X).astype(np.int16),
    "one channel": lambda X: X[:, :1],
    "less a baseline": lambda X: X - X[:, :, :20].mean(axis=2, keepdims=True),
    "detrended and rounded": lambda X: filters.detrend(X).round(2),
    "standardised": lambda X: ((X - X.mean(axis=2, keepdims=True)) / X.std(axis=2, keepdims=True)).astype(np.float32),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("step", [10, 75])
def test_windows_that_share_samples_stay_on_one_side(tmp_path, step, change):
    X, y, firsts = windows(step)
    assert_no_split_shares_samples(load_dataset(save(tmp_path / "a.npz", X=CHANGES[change](X), y=y)), firsts)


@pytest.mark.parametrize("form", ["random labels", "one run each", "band-passed", "idle groups", "files", "rows"])
def test_shared_samples_are_found_in_every_form(tmp_path, form):
    X, y, firsts = windows(40)
    y = {"random labels": np.arange(len(y)) % 2, "one run each": firsts // 3000}.get(form, y)
    if form == "files":
        for number, (trial, label) in enumerate(zip(X, y, strict=True)):
            write_rows(tmp_path / ["left", "right"][label] / f"{number}.csv", dict(zip("abc", trial, strict=True)))
        firsts = np.r_[firsts[y == 0], firsts[y == 1]]
    elif form == "rows":
        columns = dict(zip("abc", np.hstack(X), strict=True))
        write_rows(tmp_path / "a.csv", columns | {"trial": np.arange(len(y)).repeat(100), "label": y.repeat(100)})
    else:
        save(tmp_path / "a.npz", X=X, y=y, **({"groups": np.arange(len(y)) % 7} if form == "idle groups" else {}))
    options = {"band_hz": [5, 30]} if form == "band-passed" else {}
    assert_no_split_shares_samples(load_dataset(tmp_path, sfreq_hz=100, **options), firsts)


def test_windows_that_were_each_filtered_stay_on_one_side(tmp_path):
    X, y, firsts = windows(20)
    X = filters.sosfiltfilt(filters.butter(4, [3, 40], "band", fs=100, output="sos"), X)
    assert_no_split_shares_samples(load_dataset(save(tmp_path / "a.npz", X=X, y=y)), firsts)


def test_a_window_across_two_peoples_data_does_not_join_them(tmp_path):
    X, y, firsts = windows(50)
    data = load_dataset(save(tmp_path / "a.npz", X=X, y=y, subject=firsts // 1000))
    assert data.grouped_by == "subject"
    assert_no_split_shares_samples(data, firsts)


def test_an_official_split_loses_the_training_trials_that_overlap_its_test_side(tmp_path):
    X, y, firsts = windows(20)
    path = save(tmp_path / "a.npz", X=X, y=y, split=np.where(firsts >= 4000, "test", "train"))
    train, test, account = split(load_dataset(path).with_origins(truth=firsts), Config())
    assert (train.origins["truth"].max(), test.origins["truth"].min()) == (3900, 4000)
    assert account["left_out_for_overlapping_test_trials"] == 4


def test_independent_trials_are_not_grouped(tmp_path):
    tones = np.sin(np.arange(60)[:, None, None] + np.arange(40) / 3)
    times = np.arange(200) + np.random.default_rng(0).uniform(0, 100, (60, 1, 1))
    chords = np.sin(times * 0.9) + np.sin(times * 1.8) + np.random.default_rng(0).normal(0, 0.02, (60, 3, 200))
    for X, y in ((NOISE, Y), (chords, Y), (NOISE, np.sort(Y)), (tones, Y), (NOISE > 2, Y)):
        assert load_dataset(save(tmp_path / "a.npz", X=X, y=y)).groups is None


def drifting(seed):
    """Ten minutes of drifting noise at 20 Hz, labelled in blocks of 30 s, as a recording and as 2 s trials."""
    rng = np.random.default_rng(seed)
    signal = rng.normal(size=(4, 12000)) + 0.1 * rng.normal(size=(4, 12000)).cumsum(axis=1)
    labels = np.arange(12000) // 600 % 2
    return signal, labels, signal.reshape(4, 300, 40).swapaxes(0, 1), labels[::40]


def test_ready_cut_trials_get_the_blocks_of_their_recording(tmp_path):
    signal, labels, X, y = drifting(0)
    recording = write_rows(tmp_path / "a.csv", dict(zip("abcd", signal, strict=True)) | {"label": labels})
    expected = load_dataset(recording, sfreq_hz=20).groups.tolist()
    assert load_dataset(save(tmp_path / "a.npz", X=X, y=y)).groups.tolist() == expected
    by_class = np.argsort(y, kind="stable")
    assert load_dataset(save(tmp_path / "a.npz", X=X[by_class], y=y[by_class])).grouped_by == "block"
    for number, (trial, label) in enumerate(zip(X, y, strict=True)):
        write_rows(
            tmp_path / "files" / ["left", "right"][label] / f"{number}.csv", dict(zip("abcd", trial, strict=True))
        )
    assert load_dataset(tmp_path / "files", sfreq_hz=20).groups.tolist() == np.array(expected)[by_class].tolist()


def test_one_drifting_block_for_each_class_shows_nothing(tmp_path):
    path = save(tmp_path / "a.npz", X=drifting(0)[2], y=np.arange(300) // 150)
    printed = lavasp_command("optimise", "--data", path, "--out", tmp_path / "out", *QUICK, "--json")
    assert json.loads(printed.stdout)["test"]["balanced_accuracy_interval_95"] == [0, 1]


@pytest.mark.parametrize("seed", range(6))
def test_drift_does_not_beat_chance(tmp_path, seed):
    _, _, X, y = drifting(seed)
    path = save(tmp_path / "a.npz", X=X, y=y)
    printed = lavasp_command("optimise", "--data", path, "--out", tmp_path / "out", *QUICK, "--json")
    assert not json.loads(printed.stdout)["test"]["beats_chance"]
