import json

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import lavasp
from benchmarks.intervals import POPULATIONS, coverage
from lavasp import InputError, load_dataset
from lavasp.engine.readout import Decisions
from lavasp.search.splits import k_fold
from lavasp.workflow.config import load_config
from lavasp.workflow.evaluation import area_under_roc, evaluate
from lavasp.workflow.folder import RunOptions
from lavasp.workflow.intervals import interval_95
from lavasp.workflow.run import run
from lavasp.workflow.splitting import plan_turns, split
from tests.test_cli import lavasp_command
from tests.test_leaks import QUICK
from tests.test_recordings import electrodes, write_rows

DEFAULTS = load_config(None)


def overlap(one, other):
    starts_s, stops_s = one.origins["start_s"][:, None], one.origins["stop_s"][:, None]
    return ((starts_s < other.origins["stop_s"] - 1e-9) & (stops_s - 1e-9 > other.origins["start_s"])).any()


def test_figures_equal_scikit_learns():
    truth, predicted = np.random.default_rng(0).choice(["a", "b", "c"], (2, 80), p=[0.6, 0.3, 0.1])
    figures = evaluate(truth, predicted)
    assert figures["kappa"] == pytest.approx(metrics.cohen_kappa_score(truth, predicted))
    assert figures["f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert figures["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert figures["confusion"] == metrics.confusion_matrix(truth, predicted).tolist()
    wilson = binomtest(int(np.sum(truth == predicted)), 80).proportion_ci(method="wilson")
    assert figures["accuracy_interval_95"] == pytest.approx(list(wilson))


def test_windows_that_fail_together_widen_the_interval():
    clusters = np.arange(400) // 100
    low, high = evaluate(np.zeros(400, int), clusters % 2, clusters)["accuracy_interval_95"]
    assert low < 0.2 < 0.8 < high


@pytest.mark.parametrize("state_steps", [400, 2000])
def test_overlapping_windows_never_cross_a_split(tmp_path, state_steps):
    path = write_rows(tmp_path / "a.csv", {**electrodes(), "label": np.arange(4000) // state_steps % 2})
    train, test, account = split(load_dataset(path, sfreq_hz=100, window_s=0.5, step_s=0.1), DEFAULTS)
    assert (account["method"], set(test.y), overlap(train, test)) == ("by block", {0, 1}, False)
    for fit, check in k_fold(train.y, train.groups, 5, 0):
        assert not overlap(train.take(fit), train.take(check))


def test_subjects_stay_on_one_side_in_the_search_too(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.ones((60, 2, 4)), y=np.arange(60) % 2, groups=np.arange(60) // 10)
    train, test, _ = split(load_dataset(tmp_path / "a.npz"), DEFAULTS)
    assert not set(train.groups) & set(test.groups)
    assert all(not set(train.groups[a]) & set(train.groups[b]) for a, b in k_fold(train.y, train.groups, 5, 0))


def test_one_recording_for_each_class_is_refused_unless_blocks_are_asked_for(tmp_path):
    for name in ("rest", "task"):
        write_rows(tmp_path / f"{name}.csv", {"time": np.arange(4000) / 100, **electrodes()})
    with pytest.raises(InputError, match="group_by: block"):
        split(load_dataset(tmp_path), DEFAULTS)
    assert set(split(load_dataset(tmp_path, group_by="block"), DEFAULTS)[1].y) == {"rest", "task"}


def test_an_official_split_is_used_as_such(real_data):
    _, test, account = split(load_dataset(real_data / "BasicMotions"), DEFAULTS)
    assert (account["method"], set(test.origins["file"]), len(test)) == ("official", {"BasicMotions_TEST.ts"}, 40)


def test_shuffled_labels_score_at_chance_through_the_search(demo, tmp_path):
    X = demo.X[:, 2:5].reshape(150, 3, 4, 64).swapaxes(1, 2).reshape(600, 3, 64)
    np.savez(tmp_path / "a.npz", X=X, y=np.random.default_rng(0).permutation(demo.y.repeat(4)))
    settings = ["model.max_neurons=16", "model.n_candidates=32", "evaluation.test_share=0.8", "search.folds=2"]
    config = load_config(None, [*settings, "search.population=6", "search.generations=2"], str(tmp_path / "a.npz"))
    run(config, tmp_path, RunOptions(), print, deploy=False)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["search"]["candidates"] == 12
    assert summary["test"]["accuracy"] == pytest.approx(1 / 3, abs=0.06)
    assert summary["test"]["baseline"]["accuracy"] == pytest.approx(1 / 3, abs=0.06)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_auc_equals_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    truth = rng.integers(n_classes, size=200)
    scores = rng.normal(size=(40, n_classes)).repeat(5, axis=0) + np.eye(n_classes)[truth]  # with ties
    chances = softmax(scores, axis=1)
    expected = metrics.roc_auc_score(truth, chances[:, 1] if n_classes == 2 else chances, multi_class="ovr")
    assert area_under_roc(truth, Decisions(np.arange(n_classes), truth, scores)) == pytest.approx(expected)


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("n_people", [2, 3, 5, 8])
def test_the_interval_covers_the_truth(population, n_people):
    assert coverage(POPULATIONS[population], n_people, n_studies=400)[0].min() >= 0.93


def test_a_narrower_level_can_widen_the_interval():
    sessions = np.arange(1200) // 100
    alone = interval_95(sessions % 2 == 0, 0 * sessions, [sessions // 2])
    both = interval_95(sessions % 2 == 0, 0 * sessions, [sessions // 2, sessions])
    assert both[0] < 0.25 < 0.4 < alone[0]


@pytest.mark.parametrize(("n_people", "n_turns"), [(2, 2), (3, 3), (14, 3), (15, 1)])
def test_few_people_are_each_tested_once(tmp_path, n_people, n_turns):
    people = np.arange(8 * n_people) // 8
    X = np.random.default_rng(0).normal(size=(len(people), 2, 9))
    np.savez(tmp_path / "a.npz", X=X, y=np.arange(len(people)) % 2, subject=people)
    splits = plan_turns(load_dataset(tmp_path / "a.npz"), DEFAULTS).splits
    tested = np.concatenate([test for _, test in splits])
    assert (len(splits), len(set(tested))) == (n_turns, len(tested))
    assert (len(tested) == len(people)) == (n_turns > 1)
    assert not any(set(people[train]) & set(people[test]) for train, test in splits)


def test_a_rotated_run_reports_all_turns_and_keeps_the_first(demo, tmp_path):
    people = np.arange(150) // 50
    y = np.where(people == 2, np.roll(demo.y, 1), demo.y)  # nothing holds for the third
    np.savez(tmp_path / "a.npz", X=demo.X[:, 2:5], y=y, subject=people)
    search = ["--set=search.population=6", "--set=search.generations=1", *QUICK[1:]]
    command = ["run", "--data", tmp_path / "a.npz", "--out", tmp_path / "out", *search, "--json"]
    summary = json.loads(lavasp_command(*command).stdout)
    turns = list(summary["test"]["turns"].values())
    assert sorted(turn["test_groups"] for turn in turns) == [[0], [1], [2]]
    assert summary["test"]["trials"] == summary["lava"]["trials"] == 150
    assert list(summary["accuracy"].values()) == pytest.approx([np.mean([turn["accuracy"] for turn in turns])] * 3)
    tested = summary["split"]["test_indices"]
    assert lavasp.load(tmp_path / "out" / "model.lavasp").score(demo.X[tested, 2:5], y[tested]) == turns[0]["accuracy"]
    assert "is that of turn 1" in (tmp_path / "out" / "report.html").read_text()
    journals = {path: path.read_bytes() for path in tmp_path.glob("out/journal*")}
    assert json.loads(lavasp_command("optimise", *command[1:], "--resume").stdout) == summary
    assert (len(journals), {path: path.read_bytes() for path in journals}) == (3, journals)

    alone = lavasp_command("optimise", *command[1:], "--overwrite", "--set=evaluation.rotate=false").stdout
    assert json.loads(alone)["test"]["accuracy_interval_95"] == [0, 1]


def test_eegmat_gives_one_answer_on_any_seed(real_data, tmp_path):
    for seed in (0, 1):
        command = ["optimise", "--data", real_data / "eegmat", "--out", tmp_path / str(seed), f"--seed={seed}", *QUICK]
        figures = json.loads(lavasp_command(*command, "--json").stdout)["test"]
        low, high = figures["accuracy_interval_95"]
        assert (figures["trials"], figures["beats_chance"], low < 0.4 < 0.8 < high) == (360, False, True)


@pytest.fixture(scope="module")
def oddball():
    """One trial in six holds a faint bump."""
    rng, y = np.random.default_rng(0), (np.random.default_rng(1).permutation(900) % 6 == 0).astype(int)
    return rng.normal(size=(900, 4, 48)) + 0.3 * y[:, None, None] * np.exp(-((np.arange(48) - 20) ** 2) / 40), y


def test_a_rare_class_is_found_and_judged_by_balanced_accuracy(oddball, tmp_path):
    np.savez(tmp_path / "a.npz", X=oddball[0], y=oddball[1])
    command = ["optimise", "--data", tmp_path / "a.npz", "--out", tmp_path, "--json", "--set=model.max_neurons=32"]
    summary = json.loads(lavasp_command(*command, QUICK[0]).stdout)
    figures, (missed, found) = summary["test"], summary["test"]["confusion"][1]
    assert found > missed
    assert figures["accuracy"] < figures["chance"]
    assert (figures["beats_chance"], figures["auc"] > 0.7, figures["baseline"]["balanced_accuracy"] > 0.65) == (1, 1, 1)
    lavasp_command("report", tmp_path)
    assert "beats chance" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(("scoring", "expected"), [(None, "balanced_accuracy"), ("roc_auc",) * 2, ("accuracy",) * 2])
def test_the_search_ranks_by_balanced_accuracy_unless_told(oddball, scoring, expected):
    X, y, folds = oddball[0].mean(axis=1), oddball[1], StratifiedKFold(3)
    settings = {"population": 6, "generations": 2, "cv": folds, "scoring": scoring, "random_state": 0}
    search = lavasp.EvolutionSearchCV(KNeighborsClassifier(), {"n_neighbors": (1, 30)}, **settings).fit(X, y)
    assert search.best_score_ == pytest.approx(
        cross_val_score(search.best_estimator_, X, y, cv=folds, scoring=expected).mean()
    )


def test_scoring_is_a_config_key(tmp_path):
    command = ["optimise", "--out", tmp_path, "--set=model.kind=stdp", "--set=data.classes=[rest,left hand]", "--json"]
    assert "Did you mean 'roc_auc'" in lavasp_command(*command, "--set=search.scoring=rocauc", code=2).stderr
    search = json.loads(lavasp_command(*command, "--set=search.scoring=roc_auc").stdout)["search"]
    assert (search["scoring"], search["failed_candidates"], search["score"] > 0.8) == ("roc_auc", 0, True)
