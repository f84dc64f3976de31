"""What each part of SpikingClassifier adds, as mean test accuracy on the nine sets."""

import numpy as np

import lavasp
from benchmarks.classifier import SEEDS
from benchmarks.common import print_table
from benchmarks.sets import nine_sets
from lavasp.engine import ridge
from lavasp.engine.activity import Activity
from lavasp.engine.encoding import encode
from lavasp.engine.readout import read_out
from lavasp.models.spiking.labelled import Labelled
from lavasp.models.spiking.signals import Signals
from lavasp.network.trials import Trials, as_trials


def encoder_alone(seed, X_train, y_train, X_test):
    """The same front end, ladders and readout, with every axon's spikes counted in place of the neurons'."""
    model, (classes, indices) = lavasp.SpikingClassifier(), np.unique(y_train, return_inverse=True)
    data = Labelled.dealt(as_trials(X_train), indices, np.random.default_rng(seed))
    signals = Signals(data, model.lags, model._sources(data), model.n_rungs, model.filtered_share)

    def activity(lines):
        axons = lines.padded()[:, :, None] > np.arange(model.n_rungs)[:, None]
        return Activity.of(Trials.stack(axons.reshape(len(lines), -1, axons.shape[3])), model.n_windows)

    targets = ridge.Targets.of(data.classes, np.ones(len(classes)))
    features = ridge.Features.of(activity(signals.training_lines(data)), targets)
    settings = ridge.choose_settings(*np.linalg.eigh(features.gram()), targets)
    readout = ridge.fit_readout(classes, features, targets, *settings)
    return read_out(readout, activity(encode(signals.encoder, as_trials(X_test))))


def classifier(**parameters):
    return lambda seed, X, y, X_test: (
        lavasp.SpikingClassifier(**parameters, random_state=seed).fit(X, y).predict(X_test)
    )


VARIANTS = {
    "Default": classifier(),
    "No spiking layer": encoder_alone,
    "No front end": classifier(bands=None, spatial_filters=0),
    "No delays": classifier(max_delay_steps=0),
    "No pruning": classifier(n_candidates=256, growth_rounds=0),
    "No regrowth": classifier(n_candidates=1152, growth_rounds=0),
}


def main():
    def accuracy(method, splits):
        return np.mean([np.mean(method(seed, *split[:3]) == split[3]) for seed in SEEDS for split in splits])

    rows = [[name, *(accuracy(method, splits) for method in VARIANTS.values())] for name, splits in nine_sets().items()]
    print_table(["Set", *VARIANTS], [*rows, ["Mean", *np.mean([row[1:] for row in rows], axis=0)]])
