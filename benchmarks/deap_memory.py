"""Both classifiers on generated data of DEAP's size: 1,280 trials of 32 channels and 8,064 steps."""

import tracemalloc

import numpy as np

import lavasp
from benchmarks.common import print_table, wall_seconds


def measure(model, X, y):
    model.fit(X[:8, :, :200], y[:8]).predict(X[:2])  # compiles
    tracemalloc.start()  # kernels allocate nothing, so NumPy's arrays are all there is
    fit_seconds, _ = wall_seconds(lambda: model.fit(X, y))
    predict_seconds, _ = wall_seconds(lambda: model.predict(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return type(model).__name__, f"{fit_seconds:.1f}", f"{predict_seconds:.1f}", peak / X.nbytes


def main():
    X, y = np.random.default_rng(0).standard_normal((1280, 32, 8064), np.float32), np.arange(1280) % 2
    X[y == 1, :4] *= 1.05
    rows = [measure(kind(random_state=0), X, y) for kind in (lavasp.STDPClassifier, lavasp.SpikingClassifier)]
    print_table(["Model", "`fit` s", "`predict` s", "Extra memory over the data's size"], rows)
