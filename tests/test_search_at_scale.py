import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier

from lavasp import EvolutionSearchCV, InputError, SpikingClassifier, SpikingPCA, STDPClassifier
from lavasp.search.journal import Identity, Journal, open_journal

X, Y = load_iris(return_X_y=True)


class Fickle(KNeighborsClassifier):
    """Does `event` at its nth fit in this process. Always fails with 13 to 20 neighbours."""

    fits, nth, event = 0, None, None

    def fit(self, X, y):
        Fickle.fits += 1
        if Fickle.fits == Fickle.nth:
            Fickle.event()
        if 13 <= self.n_neighbors <= 20:
            raise ArithmeticError("unlucky")
        return super().fit(X, y)


@pytest.fixture(autouse=True)
def calm():
    Fickle.fits, Fickle.nth = 0, None


def search(method="de", **settings):
    settings = {"population": 6, "generations": 4, "cv": 2, "n_jobs": 1, "random_state": 0, **settings}
    return EvolutionSearchCV(Fickle(), {"n_neighbors": (1, 70), "p": (1.0, 3.0)}, method=method, **settings)


def assert_same(one, other):
    np.testing.assert_equal(one.cv_results_, other.cv_results_)
    assert one.best_params_ == other.best_params_


def test_a_failing_candidate_is_recorded_and_the_search_goes_on():
    results = search().fit(X, Y).cv_results_
    failed = np.isnan(results["mean_test_score"])
    assert len(failed) == 24
    assert set(np.array(results["error"])[failed]) == {"ArithmeticError: unlucky"}


@pytest.mark.parametrize("method", ["de", "abc"])
def test_resuming_from_any_cut_gives_the_unbroken_result(tmp_path, method):
    path = tmp_path / "journal.jsonl"
    unbroken = search(method).fit(X, Y, journal=path)
    content, n_fits = path.read_bytes(), Fickle.fits
    for cut in (0, 9, len(content) // 2, len(content) - 1, len(content)):
        path.write_bytes(content[:cut])
        Fickle.fits = 0
        assert_same(search(method).fit(X, Y, journal=path, resume=True), unbroken)
        assert path.read_bytes() == content
    assert Fickle.fits == 1 < n_fits


@pytest.mark.parametrize(
    "ending",
    [
        "Fickle.nth, Fickle.event = 25, lambda: os.kill(os.getpid(), 9)",
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2500, 2500))",  # writes fail as on a full disk
    ],
)
def test_resuming_after_a_kill_or_a_full_disk(tmp_path, ending):
    path = tmp_path / "journal.jsonl"
    script = f"import resource\nfrom {__name__} import *\n{ending}\nsearch().fit(X, Y, journal={str(path)!r})"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], capture_output=True).returncode
    assert 5 < len(path.read_bytes().splitlines()) < 20
    assert_same(search(n_jobs=2).fit(X, Y, journal=path, resume=True), search().fit(X, Y))


def test_ctrl_c_leaves_the_best_so_far(tmp_path):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    Fickle.nth, Fickle.event = 20, lambda: os.kill(os.getpid(), signal.SIGINT)
    interrupted = search(random_state=None)
    with pytest.raises(KeyboardInterrupt):
        interrupted.fit(X, Y, journal=tmp_path / "journal")
    signal.signal(signal.SIGINT, previous)
    assert (interrupted.ended_by_, interrupted.n_candidates_ < 24, interrupted.score(X, Y) > 0.8) == (
        "interrupt",
        True,
        True,
    )
    seed = json.loads((tmp_path / "journal").read_text().splitlines()[0])["seed"]
    resumed = search(random_state=None).fit(X, Y, journal=tmp_path / "journal", resume=True)
    assert_same(resumed, search(random_state=seed).fit(X, Y))


def test_time_budget_ends_cleanly():
    brief = search(max_seconds=1e-9).fit(X, Y)
    assert (brief.ended_by_, brief.n_candidates_ < 4, len(brief.predict(X))) == ("time", True, 150)


def test_only_the_same_search_resumes(tmp_path):
    path = tmp_path / "journal"
    search().fit(X, Y, journal=path)
    content = path.read_bytes()
    for other, data, message in [
        (search(), X + 1, "differs: data"),
        (search(population=7), X, "differs: population"),
        (search(random_state=1), X, "differs: seed"),
        (search().set_params(estimator__weights="distance"), X, "differs: estimator"),
    ]:
        with pytest.raises(InputError, match=message):
            other.fit(data, Y, journal=path, resume=True)
    with pytest.raises(InputError, match="already exists"):
        search().fit(X, Y, journal=path)
    assert path.read_bytes() == content
    for changed, message in [
        (content.replace(b'"score": 0.9', b'"score": 0.8', 1), r"damaged at line \d+.*Delete that line"),
        (content.replace(b'"journal_format": 1', b'"journal_format": 2'), "newer lavasp"),
        (b"my notes", "not a lavasp journal"),
    ]:
        path.write_bytes(changed)
        with pytest.raises(InputError, match=message):
            search().fit(X, Y, journal=path, resume=True)


def test_two_searches_cannot_share_a_journal(tmp_path):
    with (
        open_journal(tmp_path / "journal", Identity({}), 0, 0, resume=False),
        pytest.raises(InputError, match="in use"),
    ):
        search().fit(X, Y, journal=tmp_path / "journal", resume=True)


@pytest.fixture(scope="module")
def client():
    import distributed  # not at the top, since the scripts above import this module

    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (STDPClassifier(), "de"),
        (SpikingClassifier(8, n_candidates=32), "abc"),
        (SpikingPCA(2, generations=20), "de"),
    ],
)
def test_a_cluster_gives_the_local_result(client, demo, estimator, method, tmp_path):
    data = (X[::3], None) if isinstance(estimator, SpikingPCA) else (demo.X[:24, :, :70], demo.y[:24])
    local, remote = (
        EvolutionSearchCV(estimator, method=method, population=6, generations=2, cv=2, random_state=0).fit(
            *data, **where
        )
        for where in ({}, {"scheduler": client.scheduler.address, "journal": tmp_path / "journal"})
    )
    assert not any(local.cv_results_["error"])
    assert_same(local, remote)


def test_a_dying_worker_changes_nothing(client):
    def doom():
        Fickle.fits, Fickle.nth, Fickle.event = 0, 3, lambda: os._exit(1)

    before = client.run(os.getpid)
    client.run(doom, workers=[min(before)])
    assert_same(search().fit(X, Y, scheduler=client), search().fit(X, Y))
    assert before[min(before)] not in client.run(os.getpid).values()


def test_a_damaged_line_can_be_deleted(tmp_path):
    path = tmp_path / "journal"
    unbroken = search().fit(X, Y, journal=path)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:5] + lines[6:]))
    assert_same(search().fit(X, Y, journal=path, resume=True), unbroken)


def test_max_seconds_holds_when_every_worker_is_gone(monkeypatch, tmp_path):
    import distributed

    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **addresses) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):

        def lose_workers(*_):
            cluster.scale(0)
            while client.nthreads():
                time.sleep(0.05)

        client.run(lambda: Fickle.fits)  # its imports are no part of the time limit
        monkeypatch.setattr(Journal, "sync", lose_workers)  # after the first generation
        ended = search(max_seconds=3).fit(X, Y, scheduler=client, journal=tmp_path / "journal")
        assert (ended.ended_by_, ended.n_candidates_ <= 6) == ("time", True)
        lose_workers()
        with pytest.raises(InputError, match="has no workers"):
            search(max_seconds=0.1).fit(X, Y, scheduler=client)
