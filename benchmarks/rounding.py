"""What narrow number formats cost SpikingClassifier on the nine sets, and whether the refusals are the right ones."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import balanced_accuracy_score

import lavasp
from benchmarks.common import print_table
from benchmarks.sets import nine_sets
from lavasp.deploy import load_target, quantise

FORMATS = {
    **{f"{bits}-bit weights": {"weight_bits": bits} for bits in (6, 4, 3, 2)},
    **{f"{bits}-bit state": {"target": replace(load_target("loihi1"), state_bits=bits)} for bits in (18, 16, 14)},
}


def outcome(model, test, **options):
    """The true loss on the test trials, which quantising does not see, and whether the default limit accepts it."""
    X, y = test
    chip = quantise(model, **options, max_loss=1)
    loss = balanced_accuracy_score(y, model.predict(X)) - balanced_accuracy_score(y, chip.predict(X))
    try:
        quantise(model, **options)
    except lavasp.InputError:
        return loss, False
    return loss, True


def cells(outcomes):
    losses, is_accepted = map(np.array, zip(*outcomes, strict=True))
    worst = float(losses[is_accepted].max()) if is_accepted.any() else "-"
    return [float(losses.mean()), f"{is_accepted.sum()} of {len(losses)}", worst]


def main():
    cases = []
    for (X_train, y_train, X_test, y_test), *_ in nine_sets().values():
        model = lavasp.SpikingClassifier(random_state=0).fit(X_train, y_train)
        cases.append((model, (X_train, y_train), (X_test, y_test)))
    rows = []
    for name, options in FORMATS.items():
        alone = [outcome(model, test, **options) for model, _, test in cases]
        calibrated = [outcome(model, test, calibration=train, **options) for model, train, test in cases]
        rows.append([name, *cells(alone), *cells(calibrated)])
    verdicts = ["Accepted", "Worst accepted"]
    print_table(["Format", "No data: mean loss", *verdicts, "Calibrated: mean loss", *verdicts], rows)
