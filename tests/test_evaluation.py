import json

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from lavasp import InputError, load_dataset
from lavasp.search.splits import k_fold
from lavasp.workflow.config import load_config
from lavasp.workflow.evaluation import evaluate
from lavasp.workflow.folder import RunOptions
from lavasp.workflow.run import run
from lavasp.workflow.splitting import split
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
