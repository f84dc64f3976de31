"""STDPClassifier on the wrist EEG: under the paper's protocol, and on trials that nothing saw."""

from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit

import lavasp
from benchmarks.common import print_table, timed, wrist
from lavasp.workflow.config import load_config


def paper_search(seed, **changes):
    config = load_config(Path(__file__).parents[1] / "configs" / "paper-wrist.yaml", [f"seed={seed}"])
    return config.build_search(n_jobs=None).set_params(**changes)


def scores(data, n_splits, fit):
    """Mean test accuracy in floating and fixed point, and its standard error over splits."""
    results = []
    splits = StratifiedShuffleSplit(n_splits, test_size=0.3, random_state=0).split(data.X, data.y)
    for seed, (train, test) in enumerate(splits):
        model = fit(data.X[train], data.y[train], (data.X[test], data.y[test]), seed)
        chip = lavasp.deploy.quantise(model, calibration=(data.X[train], data.y[train]))
        results.append([np.mean(each.predict(data.X[test]) == data.y[test]) for each in (model, chip)])
    return [n_splits, *np.mean(results, axis=0), np.std(results, axis=0, ddof=1)[0] / np.sqrt(n_splits)]


def main():
    data = wrist()

    def fitting(**parameters):
        return lambda X, y, _, seed: lavasp.STDPClassifier(**parameters, random_state=seed).fit(X, y)

    def honest_search(X, y, unseen, seed):
        return paper_search(seed).fit(X, y, unseen=unseen)

    def default_search(X, y, _, seed):
        return lavasp.EvolutionSearchCV(lavasp.STDPClassifier(), random_state=seed).fit(X, y)

    # As in the paper, nothing is unseen here: the search gets all 60 trials, and its unseen score is ignored.
    leaky = paper_search(seed=0).fit(data.X, data.y, unseen=(data.X, data.y))
    rows = [
        ["The paper's fitness, after its search on all 60 trials", 10, leaky.best_score_, "", ""],
        [
            "That winner on new splits of the same 60 trials, as the paper reports",
            *scores(data, 30, fitting(**leaky.best_params_)),
        ],
        ["The paper's search on the training trials; unseen test trials", *scores(data, 20, honest_search)],
        ["The default search on the training trials; unseen test trials", *scores(data, 20, default_search)],
        ["No search", *scores(data, 200, fitting())],
        ['No search, `n_hidden="auto"`', *scores(data, 200, fitting(n_hidden="auto"))],
        ["No search and no STDP", *scores(data, 200, fitting(potentiation=0, depression=0))],
    ]
    print_table(["Method", "Splits", "Floating point", "Fixed point", "Standard error"], rows)
    self_sizing = [timed(partial(fitting(n_hidden="auto"), data.X, data.y, None, seed)) for seed in range(50)]
    seconds, n_neurons = np.mean([(seconds, len(model.network_.neurons)) for seconds, model in self_sizing], axis=0)
    print(
        f"On all 60 trials, a layer that sizes itself ends with {n_neurons:.0f} neurons after {1e3 * seconds:.0f} ms."
    )
