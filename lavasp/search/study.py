"""The structural-plasticity study of Weerasinghe et al. 2021, on any data set."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import accuracy_score, cohen_kappa_score, f1_score

from lavasp.engine.threads import map_threads
from lavasp.models.space import as_space
from lavasp.network.fields import Array
from lavasp.network.trials import Trials
from lavasp.search.evolution import EvolutionSearchCV
from lavasp.search.splits import TEST_SHARE, hold_out

N_INITIALISATIONS = 30
_SIZES = {"undergrown": 0.5, "overgrown": 1.5}
SEARCHED_NETWORKS = ("optimised", *_SIZES)

Labelled = tuple[Trials, Array]


def structural_study(
    search: EvolutionSearchCV,
    train: Labelled,
    groups: Array | None,
    unseen: Labelled,
    journal_of: Callable[[str], Path],
    say: Callable[[str], None],
    **fit_options: Any,
) -> dict[str, Any]:
    """Each network's parameters and figures. `search` is experiment 1's, over an `STDPClassifier`'s `n_hidden` too."""

    def tuned(name: str, experiment: EvolutionSearchCV) -> dict[str, Any]:
        say(f"Searching for the {name} network.")
        experiment.fit(*train, groups, unseen, journal=journal_of(name), **fit_options)
        return {
            "parameters": {"n_hidden": experiment.best_estimator_.n_hidden, **experiment.best_params_},
            "fitness": experiment.best_score_,
            "candidates": experiment.n_candidates_,
        }

    networks = {"optimised": tuned("optimised", clone(search))}
    best = networks["optimised"]["parameters"]
    space = {name: values for name, values in as_space(search.search_space or {}).items() if name != "n_hidden"}
    for name, factor in _SIZES.items():
        n_hidden = int(factor * best["n_hidden"] + 0.5)
        networks[name] = tuned(name, clone(search).set_params(search_space=space, estimator__n_hidden=n_hidden))
    networks["no STDP"] = {"parameters": {**best, "potentiation": 0.0, "depression": 0.0}}
    for network in networks.values():
        model = clone(search.estimator).set_params(**network["parameters"])
        network.update(_initialisations(model, train, groups, unseen, search.n_jobs))
    return {name: networks[name] for name in ("undergrown", "optimised", "overgrown", "no STDP")}


def _initialisations(
    model: Any, train: Labelled, groups: Array | None, unseen: Labelled, n_jobs: int | None
) -> dict[str, Any]:
    """As in the paper, on new splits of the searched trials, and then on the unseen ones."""
    trials, y = train

    def one(seed: int) -> tuple[dict[str, float], dict[str, float], dict[str, Any]]:
        fit, check = hold_out(y, groups, TEST_SHARE, seed)
        fresh = clone(model).set_params(random_state=seed)
        searched = _figures(y[check], fresh.fit(trials.take(fit), y[fit]).predict(trials.take(check)))
        return searched, _figures(unseen[1], fresh.fit(trials, y).predict(unseen[0])), fresh.health_

    searched, on_unseen, health = zip(*map_threads(one, range(N_INITIALISATIONS), n_jobs), strict=True)
    return {
        "searched": {name: [run[name] for run in searched] for name in searched[0]},
        "unseen": {name: [run[name] for run in on_unseen] for name in on_unseen[0]},
        "inactive_share": float(np.mean([run["silent_share"] for run in health])),
        "spike_counts": np.round(health[0]["firing_rates"] * trials.total_steps).astype(int).tolist(),
    }


def _figures(truth: Array, predicted: Array) -> dict[str, float]:
    return {
        "accuracy": float(accuracy_score(truth, predicted)),
        "kappa": float(cohen_kappa_score(truth, predicted)),
        "f1": float(f1_score(truth, predicted, average="macro")),
    }
