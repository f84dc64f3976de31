"""Accuracy against a network's size and against its synaptic operations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from lavasp.engine.accuracy import accuracy, balanced_accuracy
from lavasp.engine.threads import map_threads, one_blas_thread
from lavasp.models.checks import encode_labels, labels_of, screened, seed_of
from lavasp.models.spiking.classifier import SpikingClassifier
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
    the mean and standard deviation of accuracy over the folds, and the mean balanced accuracy.
    """
    labels = np.asarray(labels_of(X, y))
    trials = screened(X, labels)
    splits = k_fold(
        encode_labels(labels, len(trials))[1], as_groups(groups, len(trials)), cv, seed_of(model.random_state)
    )
    budgets = [{"max_neurons": n} for n in max_neurons] + [{"max_synaptic_ops": n} for n in max_synaptic_ops]

    def measure(job: tuple[dict[str, int], Split]) -> tuple[float, float, float, float]:
        budget, (train, test) = job
        fitted = clone(model).set_params(**budget).fit(trials.take(train), labels[train])
        truth, predicted = labels[test].ravel(), fitted.predict(trials.take(test))
        size = len(fitted.network_.neurons), fitted.health_["mean_synaptic_ops"]
        return *size, accuracy(truth, predicted), balanced_accuracy(truth, predicted)

    jobs = [(budget, split) for budget in budgets for split in splits]
    results = np.reshape(list(map_threads(measure, jobs, model.n_jobs)), (len(budgets), len(splits), 4))
    table = pd.DataFrame(
        [{"max_neurons": model.max_neurons, "max_synaptic_ops": model.max_synaptic_ops, **b} for b in budgets]
    )
    table[["neurons", "synaptic_ops", "accuracy", "balanced_accuracy"]] = results.mean(axis=1)
    table["accuracy_sd"] = results[:, :, 2].std(axis=1)
    return table
