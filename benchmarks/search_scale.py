"""The first paper's whole search beside Brian2, and how a search scales over threads and Dask workers."""

import distributed
import numpy as np
from sklearn.dummy import DummyClassifier

import lavasp
from benchmarks.common import print_table, timed, wall_seconds, wrist
from benchmarks.stdp_accuracy import paper_search
from benchmarks.stdp_speed import in_brian
from lavasp.network.trials import as_trials
from lavasp.search.splits import paper_folds


def beside_brian(data):
    search = paper_search(seed=0, stop_at_score=None, n_jobs=1)
    seconds, _ = timed(lambda: search.fit(data.X, data.y, unseen=(data.X, data.y)))
    # Brian2 would take hours, so it runs both sizes of fit for every 1,000th candidate, and that is scaled up.
    *inner, outer = paper_folds(data.y, None, np.random.default_rng(0))[:6]
    samples = []
    for parameters in search.cv_results_["params"][500::1000]:
        model = lavasp.STDPClassifier(**parameters)
        small, large = (
            in_brian(model, as_trials(data.X[np.r_[fold.train, fold.test]]), len(fold.train), 0)[0]
            for fold in (inner[0], outer)
        )
        samples.append(50 * small + 10 * large)
    brian, share = search.n_candidates_ * np.mean(samples), search.cv_results_["n_splits_run"].mean() / 60
    row = [f"{search.n_candidates_:,}", f"{share:.2f}", f"{seconds:.0f}", f"{brian:,.0f}", f"1/{brian / seconds:.0f}"]
    print_table(["Candidates", "Share of the fits that were run", "CPU s", "Brian2, CPU s", "Ratio"], [row])


def search_seconds(search, data, scheduler=None):
    return wall_seconds(lambda: search.fit(data.X, data.y, unseen=(data.X, data.y), scheduler=scheduler))[0]


def scaling(data):
    local, remote = [], []
    for n_workers in (1, 2):
        search = paper_search(seed=0, generations=4, n_jobs=n_workers)
        local.append(search_seconds(search, data))
        addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with distributed.Client(n_workers=n_workers, threads_per_worker=1, **addresses) as client:
            search_seconds(paper_search(seed=0, generations=1, population=6), data, client)  # imports and loads kernels
            remote.append(search_seconds(search, data, client))
            settings = {
                "population": 50,
                "generations": 10,
                "cv": [(np.arange(59), np.array([59]))],
                "stop_at_score": None,
            }
            idle = lavasp.EvolutionSearchCV(DummyClassifier(), {"constant": (0, 9)}, **settings, n_jobs=1)
            overhead_ms = (search_seconds(idle, data, client) - search_seconds(idle, data) / n_workers) / 500 * 1e3
    rows = [[name, *times, times[0] / times[1]] for name, times in (("Threads", local), ("Dask", remote))]
    print_table(["200 candidates", "One worker, s", "Two workers, s", "Speed-up"], rows)
    print(f"Dask costs {overhead_ms:.1f} ms per candidate; a candidate takes {local[0] / 200 * 1e3:.0f} ms.")


def main():
    data = wrist()
    search_seconds(paper_search(seed=0, generations=1, population=6), data)
    beside_brian(data)
    scaling(data)
