"""Ways in which one person, or one trial, could reach both sides of a split under default settings."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from lavasp import load_dataset
from lavasp.errors import InputError
from lavasp.workflow.config import Config
from lavasp.workflow.splitting import split
from tests.test_cli import lavasp_command
from tests.test_recordings import write_rows

PEOPLE = ["ada", "ben", "cy", "dee", "eli", "fay"]
QUICK = ["--set=search.enabled=false", "--set=model.max_neurons=8", "--set=model.n_candidates=16"]


def write_study(folder, name, is_between_people, marked=False):
    """Each trial's first channel holds its person's number, and its second its class's."""
    rng = np.random.default_rng(0)
    for number, person in enumerate(PEOPLE, 1):
        for label in [number % 2] if is_between_people else [0, 1]:
            for n in range(1, 4):
                columns = {"time": np.arange(40) / 10, "a": [number] * 40, "b": [label] * 40, "c": rng.random(40)}
                columns |= {"marker": (["up"] + [""] * 19 + ["down"] + [""] * 19)} if marked else {}
                path = name.format(person=person, number=number, label=["left", "right"][label], n=n)
                write_rows(folder / path, columns)


def people_on_both_sides(data):
    train, test, _ = split(data, Config())
    return set(train.X[:, 0, 0]) & set(test.X[:, 0, 0])


@pytest.mark.parametrize(
    ("name", "is_between_people"),
    [
        ("{label}/P{number:02}_run{n}.csv", True),
        ("{label}/P{number:02}/trial{n}.csv", True),
        ("{label}/P{number:02}/trial{n}.csv", False),
        ("{label}/{person}/trial{n}.csv", True),
        ("{label}/{person}/trial{n}.csv", False),
        ("{label}/{number:03}/{n}.csv", True),
        ("{label}/{person}_{n}.csv", True),
        ("{label}/{number:03}-{n}.csv", True),
        ("{label}/{person}_day{n}.csv", True),
        ("P{number}_{label}_{n}.csv", True),
        ("P{number:02}/{label}/trial{n}.csv", False),
        ("{person}/{label}/trial{n}.csv", False),
        ("{number:02}/{label}/trial{n}.csv", False),
        ("{person}/day{n}/{label}/x.csv", False),
    ],
)
def test_people_named_in_any_way_stay_on_one_side(tmp_path, name, is_between_people):
    write_study(tmp_path, name, is_between_people)
    data = load_dataset(tmp_path)
    assert data.y.tolist() == [["left", "right"][int(label)] for label in data.X[:, 1, 0]]
    assert not people_on_both_sides(data)


@pytest.mark.parametrize("name", ["{person}/run{n}.csv", "{person}_{n}.csv", "P{number}_run{n}.csv"])
def test_names_that_events_leave_unused_keep_people_apart(tmp_path, name):
    write_study(tmp_path, name, True, marked=True)
    data = load_dataset(tmp_path)
    assert set(data.y) == {"up", "down"}
    assert not people_on_both_sides(data)


@pytest.mark.parametrize("name", ["{label}/{number}{n}.csv", "{label}/{label}_{number}{n}.csv", "P{n}/x{number}.csv"])
def test_labels_and_running_numbers_make_no_groups(tmp_path, name):
    write_study(tmp_path, name, False)
    assert load_dataset(tmp_path).groups is None


@pytest.mark.parametrize("is_between_people", [True, False])
def test_a_person_beside_the_class_is_not_taken_into_the_label(tmp_path, is_between_people):
    write_study(tmp_path, "{person}_{label}_{n}.csv", is_between_people)
    with pytest.raises(InputError, match=r"ada, ben, cy; left, right.*data\.pattern"):
        load_dataset(tmp_path)
    assert "ada right" in load_dataset(tmp_path, pattern="{label}_{label}_*").y


def test_two_words_that_both_name_a_class_make_one_label(tmp_path):
    for limb in ("hand", "foot"):
        write_study(tmp_path, "{label}_" + limb + "_{number}{n}.csv", False)
    assert set(load_dataset(tmp_path).y) == {"left hand", "left foot", "right hand", "right foot"}


@pytest.mark.parametrize("person_column", ["id", "subject"])
@pytest.mark.parametrize("form", ["trial", "label", "marker"])
def test_people_in_one_long_file_stay_on_one_side(tmp_path, person_column, form):
    row = np.arange(6 * 400)
    person, label = row // 400 + 1, row // 50 % 2 + 1
    columns = {person_column: person, "time": row % 400 / 50, "a": person, "b": label}
    columns |= {"marker": label * (row % 50 == 0)} if form == "marker" else {"label": label}
    columns |= {"trial": row // 50 % 8} if form == "trial" else {}
    data = load_dataset(write_rows(tmp_path / "a.csv", columns | {"c": np.sin(row)}))
    assert data.X.shape == (48, 3, 50)
    np.testing.assert_array_equal(data.X[:, 1].mean(axis=1), data.y)
    np.testing.assert_array_equal(data.X[:, 0].mean(axis=1), data.groups.astype(int))
    assert not people_on_both_sides(data)


def test_an_id_that_repeats_in_a_table_or_a_manifest_gives_groups(tmp_path):
    rng = np.random.default_rng(0)
    columns = {"id": rng.integers(0, 9, 60), "a": rng.random(60), "b": rng.random(60)}
    np.testing.assert_array_equal(load_dataset(write_rows(tmp_path / "a.csv", columns)).groups, columns["id"])
    assert load_dataset(tmp_path / "a.csv", label_column="id").groups is None
    assert load_dataset(write_rows(tmp_path / "a.csv", columns | {"id": range(60)})).groups is None
    write_study(tmp_path / "study", "{number}{label}{n}.csv", False)
    names = sorted(path.name for path in (tmp_path / "study").iterdir())
    listed = {"file": names, "id": [name[0] for name in names], "label": [name[1] for name in names]}
    write_rows(tmp_path / "study" / "labels.csv", listed)
    assert not people_on_both_sides(load_dataset(tmp_path / "study"))


@pytest.mark.parametrize("in_files", [True, False])
def test_an_id_that_recurs_across_sessions_keeps_people_apart_or_is_asked_about(tmp_path, in_files):
    def write(n_steps):
        row = np.arange(12 * n_steps)
        person = row // n_steps % 6
        columns = {"id": person, "time": row % n_steps / 10, "a": person, "b": np.sin(row), "label": person % 2}
        frame = pd.DataFrame(columns | {"session": row // (6 * n_steps)})
        for number, part in frame.groupby("session") if in_files else [(0, frame)]:
            part.drop(columns=["session"] * in_files).to_csv(tmp_path / f"session{number}.csv", index=False)

    write(200)
    data = load_dataset(tmp_path)
    assert data.X.shape == (120, 2, 20)
    assert not people_on_both_sides(data)
    write(20)
    with pytest.raises(InputError, match="people or trials"):
        load_dataset(tmp_path)
    assert load_dataset(tmp_path, group_by="name").groups.tolist() == [*range(6)] * 2
    assert load_dataset(tmp_path, group_by="session").grouped_by == "session"


def write_numbered_trials(path, person, n_steps, first_id):
    row = np.arange(8 * n_steps)
    columns = {"id": first_id + row // n_steps, "time": row / 10, "a": [person] * len(row), "b": np.sin(row + person)}
    write_rows(path, columns | {"label": row // n_steps % 2})


@pytest.mark.parametrize("n_steps", [20, 200])
def test_ids_that_number_trials_do_not_outrank_each_persons_file(tmp_path, n_steps):
    for number, person in enumerate(PEOPLE):
        write_numbered_trials(tmp_path / "onward" / f"{person}.csv", number, n_steps, 8 * number)
        write_numbered_trials(tmp_path / "anew" / f"{person}.csv", number, n_steps, 0)
    assert not people_on_both_sides(load_dataset(tmp_path / "onward"))
    with pytest.raises(InputError, match="people or trials"):
        load_dataset(tmp_path / "anew")
    assert not people_on_both_sides(load_dataset(tmp_path / "anew", group_by="recording"))


def test_ids_that_start_anew_on_the_official_test_side_raise_no_question(tmp_path):
    for number, side in enumerate(["train", "test"]):
        write_numbered_trials(tmp_path / f"{side}.csv", number, 20, 0)
    assert split(load_dataset(tmp_path), Config())[1].X[:, 0, 0].tolist() == [1] * 8


@pytest.mark.parametrize("layout", [{}, {"trial": np.arange(400) // 20, "time": np.arange(400) % 20 / 50}])
def test_a_split_column_gives_the_official_split(tmp_path, layout):
    row = np.arange(400)
    sides = np.array(["train", "val", "Test", "train"])[row // 100]
    columns = layout | {"a": np.sin(row), "b": row + 0.5, "split": sides, "kind": np.array(["x", "y"])[row // 20 % 2]}
    data = load_dataset(write_rows(tmp_path / "a.csv", columns))
    np.testing.assert_array_equal(split(data, Config())[1].X[:, 1].ravel(), row[200:300] + 0.5)
    assert set(data.y) == {"x", "y"}


def test_a_pattern_needs_no_quotes_on_the_command_line(tmp_path):
    write_study(tmp_path, "{person}_{label}_{n}.csv", False)
    facts = json.loads(lavasp_command("inspect", tmp_path, "--set", "pattern={subject}_{label}_*", "--json").stdout)
    assert list(facts["groups"]) == PEOPLE


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_the_metadata_of_epochs_gives_subjects(tmp_path):
    mne = pytest.importorskip("mne")
    metadata = pd.DataFrame({"group": ["ill", "well"] * 6, "participant_id": PEOPLE * 2})
    X = np.random.default_rng(0).normal(size=(12, 2, 20))
    epochs = mne.EpochsArray(X, mne.create_info(2, 100, "eeg"), metadata=metadata, verbose="error")
    epochs.save(tmp_path / "a-epo.fif", verbose="error")
    assert load_dataset(tmp_path).groups.tolist() == PEOPLE * 2


def test_a_copied_file_counts_once(tmp_path):
    write_study(tmp_path, "{label}/{number}{n}.csv", False)
    for path in list(tmp_path.glob("*/*")):
        shutil.copy(path, path.with_stem(f"copy{path.stem}"))
    data = load_dataset(tmp_path, group_by="recording")
    train, test, account = split(data, Config())
    assert len(set(train.X[:, 2, 0]) | set(test.X[:, 2, 0])) == len(train) + len(test) == account["left_out_as_copies"]
    np.testing.assert_array_equal(data.X[account["test_indices"]], test.X)


def test_an_official_test_side_stays_whole_and_is_not_trained_on(demo, tmp_path):
    np.savez(tmp_path / "a.npz", X_train=demo.X[:20], y_train=demo.y[:20], X_test=demo.X[15:30], y_test=demo.y[15:30])
    train, test, _ = split(load_dataset(tmp_path / "a.npz"), Config())
    np.testing.assert_array_equal(np.concatenate([train.X, test.X]), demo.X[:30])
    assert len(test) == 15


def test_evaluate_tells_training_trials_and_unknown_classes(demo, tmp_path):
    np.savez(tmp_path / "a.npz", X=demo.X[:30], y=demo.y[:30])
    lavasp_command("optimise", "--data", tmp_path / "a.npz", "--out", tmp_path, *QUICK)
    summary, model = json.loads((tmp_path / "summary.json").read_text()), tmp_path / "model.lavasp"
    figures = json.loads(lavasp_command("evaluate", model, tmp_path / "a.npz", "--json").stdout)
    assert figures["accuracy_on_unseen_trials"] == summary["test"]["accuracy"]
    assert f"{summary['split']['train_trials']} of the 30 trials were trained on" in figures["notes"][-1]
    np.savez(tmp_path / "b.npz", X=demo.X[30:32], y=["rest", "blink"])
    [note] = json.loads(lavasp_command("evaluate", model, tmp_path / "b.npz", "--json").stdout)["notes"]
    assert "knows no class blink" in note
