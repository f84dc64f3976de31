"""SpikingClassifier beside MiniRocket on the nine sets: accuracy of the quantised network, and CPU time."""

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from threadpoolctl import threadpool_limits

import lavasp
from benchmarks.common import in_ms, print_table, timed
from benchmarks.sets import nine_sets

SEEDS = range(3)


def minirocket(seed, X_train, y_train, X_test):
    scale = X_train.std()
    X_train, X_test = X_train / scale, X_test / scale
    fit_seconds, model = timed(lambda: MiniRocketClassifier(random_state=seed).fit(X_train, y_train))
    return fit_seconds, *timed(lambda: model.predict(X_test))


def spiking(seed, X_train, y_train, X_test, **parameters):
    model = lavasp.SpikingClassifier(**parameters, n_jobs=1, random_state=seed)
    fit_seconds, _ = timed(lambda: model.fit(X_train, y_train))
    chip = lavasp.deploy.quantise(model)
    return fit_seconds, *timed(lambda: chip.predict(X_test))


def measure(method, splits, **parameters):
    """Mean accuracy, and median CPU seconds to fit and to predict."""
    runs = [(*method(seed, *split[:3], **parameters), split[3]) for seed in SEEDS for split in splits]
    accuracy = np.mean([np.mean(predicted == truth) for _, _, predicted, truth in runs])
    return accuracy, *np.median([run[:2] for run in runs], axis=0)


@threadpool_limits.wrap(limits=1)
def main():
    rows = []
    for name, splits in nine_sets().items():
        for method in (minirocket, spiking):
            method(0, *splits[0][:3])  # compiles
        peer, ours, small = (
            measure(minirocket, splits),
            measure(spiking, splits),
            measure(spiking, splits, max_neurons=64),
        )
        rows.append([name, peer[0], ours[0], small[0], ours[1], peer[1] / ours[1], ours[2], peer[2] / ours[2]])
    figures = np.array([row[1:] for row in rows])
    rows.append(
        ["Mean (geometric for times)", *figures[:, :3].mean(axis=0), *np.exp(np.log(figures[:, 3:]).mean(axis=0))]
    )
    print_table(
        ["Set", "MiniRocket", "256 neurons", "64 neurons", "`fit` ms", "Times faster", "`predict` ms", "Times faster"],
        [
            [*accuracies, in_ms(fit_seconds), f"{fit_ratio:.1f}", in_ms(predict_seconds), f"{predict_ratio:.1f}"]
            for *accuracies, fit_seconds, fit_ratio, predict_seconds, predict_ratio in rows
        ],
    )
