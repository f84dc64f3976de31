"""SpikingClassifier with its default search, which sees training trials only. One seed."""

import numpy as np

import lavasp
from benchmarks.common import print_table, wall_seconds
from benchmarks.sets import nine_sets


def measure(X_train, y_train, X_test, y_test):
    model = lavasp.SpikingClassifier(random_state=0)
    search = lavasp.EvolutionSearchCV(model, random_state=0)
    seconds, _ = wall_seconds(lambda: search.fit(X_train, y_train))
    fitted = model.fit(X_train, y_train), search
    accuracies = [np.mean(lavasp.deploy.quantise(each).predict(X_test) == y_test) for each in fitted]
    return *accuracies, float(search.best_index_ != 0), seconds


def main():
    rows = [[name, *np.mean([measure(*split) for split in splits], axis=0)] for name, splits in nine_sets().items()]
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    rows = [[*row[:-1], f"{row[-1]:.0f}"] for row in rows]
    print_table(["Set", "Plain `fit`", "Searched", "Share of searches that left the defaults", "Seconds"], rows)
