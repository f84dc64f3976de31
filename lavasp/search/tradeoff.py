"""Accuracy against a network's size and against its synaptic operations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from lavasp.engine.threads import map_threads, one_blas_thread
from lavasp.models.checks import encode_labels, labels_of, seed_of
from lavasp.models.spiking.classifier import SpikingClassifier
from lavasp.network.trials import as_trials
from lavasp.search.splits import N_FOLDS, Split, as_groups, k_fold


@one_blas_thread()
def size_tradeoff(
    model: SpikingClassifier,
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    max_neurons: Sequence[int] = (8, 16, 32, 64, 128, 256),
    max_synaptic_ops: Sequence[int] = (),
    cv: int = N_FOLDS,
) -> pd.DataFrame:
    """Cross-validate `model` under each budget in turn. Give it training trials only.

    A row for each budget holds the neurons and the mean synaptic operations per trial that were used,
    and the mean and standard deviation of accuracy over the folds.
    """
    trials, labels = as_trials(X), np.asarray(labels_of(X, y))
    splits = k_fold(
        encode_labels(labels, len(trials))[1], as_groups(groups, len(trials)), cv, seed_of(model.random_state)
    )
    budgets = [{"max_neurons": n} for n in max_neurons] + [{"max_synaptic_ops": n} for n in max_synaptic_ops]

    def measure(job: tuple[dict[str, int], Split]) -> tuple[float, float, float]:
        budget, (train, test) = job
        fitted = clone(model).set_params(**budget).fit(trials.take(train), labels[train])
        accuracy = fitted.score(trials.take(test), labels[test])
        return len(fitted.network_.neurons), fitted.health_["mean_synaptic_ops"], accuracy

    jobs = [(budget, split) for budget in budgets for split in splits]
    results = np.reshape(list(map_threads(measure, jobs, model.n_jobs)), (len(budgets), len(splits), 3))
    table = pd.DataFrame(
        [{"max_neurons": model.max_neurons, "max_synaptic_ops": model.max_synaptic_ops, **b} for b in budgets]
    )
    table[["neurons", "synaptic_ops", "accuracy"]] = results.mean(axis=1)
    table["accuracy_sd"] = results[:, :, 2].std(axis=1)
    return table
