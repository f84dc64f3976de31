"""One fit of the paper's network: STDP over 42 wrist trials, then all 60 with frozen weights."""

import statistics

import numpy as np

import lavasp
from benchmarks import brian_stdp
from benchmarks.common import cpu_seconds, print_table, wall_seconds, wrist
from lavasp.engine.encoding import encode
from lavasp.models.stdp import _Lesson
from lavasp.network.trials import as_trials
from lavasp.search.splits import hold_out


def in_brian(model, trials, n_train, seed):
    """Brian2's median CPU seconds for this fit, and the share of neurons whose spike counts equal ours."""
    lesson = _Lesson.of(trials, n_train, model.encoder_factor, model.n_hidden, seed)
    lines = encode(lesson.encoder, trials).padded()
    run = brian_stdp.build(
        lines, lesson.order, lesson.initial_weights, model._neurons(lesson, model.n_hidden), model._rule(lesson)
    )
    runs = [run() for _ in range(9)]
    ours = model._learn(lesson)[1].counts.sum(axis=(0, 1))
    return statistics.median(seconds for seconds, _, _ in runs), float(np.mean(runs[0][2] == ours))


def row(data, pairing):
    train, test = hold_out(data.y, None, 0.3, seed=0)
    trials, model = as_trials(data.X[np.r_[train, test]]), lavasp.STDPClassifier(pairing=pairing, random_state=0)
    brian, agreement = in_brian(model, trials, len(train), seed=0)
    predict = model.fold_predictor(trials, data.y[train], seed=0)
    X_train, y_train, X_test = data.X[train], data.y[train], data.X[test]
    searching = cpu_seconds(lambda: predict(model), 500)
    plain = cpu_seconds(lambda: model.fit(X_train, y_train).predict(X_test), 500)
    ours = [f"{seconds * 1e3:.2f} ms (1/{brian / seconds:.0f})" for seconds in (searching, plain)]
    return [pairing, f"{brian * 1e3:.1f} ms", *ours, agreement]


def main():
    data = wrist()
    header = ["Pairing", "Brian2 C++", "In the search", "`fit` and `predict`", "Neurons with Brian2's spike count"]
    print_table(header, [row(data, pairing) for pairing in ("adjacent", "all")])
    chip = lavasp.deploy.quantise(lavasp.STDPClassifier(random_state=0).fit(data.X, data.y))
    seconds, proof = wall_seconds(lambda: chip.prove(data.X))
    print(f"Lava proves all 60 trials in {seconds:.1f} s of wall time, with {proof.spikes_differing} spikes differing.")
