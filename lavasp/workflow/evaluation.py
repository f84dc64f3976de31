"""Figures of merit for predictions on trials that fitting never saw."""

from typing import Any

import numpy as np
from scipy.stats import binomtest

from lavasp.errors import InputError
from lavasp.network.fields import Array


def evaluate(truth: Array, predicted: Array) -> dict[str, Any]:
    if (truth.dtype.kind in "OUS") != (predicted.dtype.kind in "OUS"):
        raise InputError(f"The data has labels such as '{truth[0]}', but the model gives '{predicted[0]}'.")
    n_right = int(np.count_nonzero(truth == predicted))
    return {
        "trials": len(truth),
        "accuracy": n_right / len(truth),
        "accuracy_interval_95": list(binomtest(n_right, len(truth)).proportion_ci(method="wilson")),
        "chance": float(np.unique(truth, return_counts=True)[1].max() / len(truth)),
    }
