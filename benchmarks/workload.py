"""Generated recordings of any size, in each form that users hand over, and every feature as a call on them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import lavasp
from benchmarks.common import wall_seconds
from lavasp.deploy import quantise
from lavasp.engine.inference import Simulator
from lavasp.workflow.config import load_config
from lavasp.workflow.folder import RunOptions
from lavasp.workflow.reporting import report_on
from lavasp.workflow.run import run

SFREQ_HZ = 128
ROWS_PER_TRIAL = 20
PROVED_SHARE = 0.1


@dataclass(frozen=True)
class Size:
    trials: int
    channels: int
    steps: int
    neurons: int


class Workload:
    """Everything is made on first use, so that a feature pays only for what it needs."""

    def __init__(self, size, folder):
        self.size, self.folder = size, Path(folder)
        rng = np.random.default_rng(0)
        self.y = np.arange(size.trials) % 3
        self.X = lfilter([1], [1, -0.8], rng.standard_normal((size.trials, size.channels, size.steps)))
        phases = np.arange(size.steps) / SFREQ_HZ * (9 + 4 * self.y[:, None]) + rng.random((size.trials, 1))
        self.X[:, ::4] += 0.15 * np.sin(2 * np.pi * phases)[:, None]
        self.proved = self.X[: round(PROVED_SHARE * size.trials)]
        spreads = 1 / np.arange(1, size.channels + 1)
        self.table = rng.uniform(-1, 1, (ROWS_PER_TRIAL * size.trials, size.channels)) * spreads
        self.table = self.table @ np.linalg.qr(rng.standard_normal((size.channels, size.channels)))[0]

    def fit(self, kind=lavasp.SpikingClassifier):
        return kind(self.size.neurons, random_state=0).fit(self.X, self.y, sfreq=SFREQ_HZ)

    def fit_pca(self):
        return lavasp.SpikingPCA(random_state=0).fit(self.table)

    def search(self):
        model = lavasp.SpikingClassifier(self.size.neurons)
        settings = {"population": 6, "generations": 1, "cv": 2, "stop_at_score": None, "confirm": False}
        return lavasp.EvolutionSearchCV(model, **settings, random_state=0).fit(self.X, self.y)

    model = cached_property(fit)
    pca = cached_property(fit_pca)

    @cached_property
    def stdp(self):
        return self.fit(lavasp.STDPClassifier)

    @cached_property
    def chip(self):
        return quantise(self.model)

    @cached_property
    def npz(self):
        np.savez(self.folder / "trials.npz", X=self.X, y=self.y, sfreq=SFREQ_HZ)
        return self.folder / "trials.npz"

    @cached_property
    def csv_folder(self):
        for index, (trial, label) in enumerate(zip(self.X, self.y, strict=True)):
            path = self.folder / "trials" / "abc"[label] / f"{index}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(path, trial.T, "%.4f", ",")
        return self.folder / "trials"

    @cached_property
    def long_csv(self):
        """One continuous recording under a header."""
        header = ",".join(f"E{channel}" for channel in range(self.size.channels))
        np.savetxt(self.folder / "recording.csv", np.hstack(self.X).T, "%.4f", ",", header=header, comments="")
        return self.folder / "recording.csv"

    @cached_property
    def ts(self):
        row = ":".join([",".join(["%.4f"] * self.size.steps)] * self.size.channels) + ":%d"
        rows = np.column_stack([self.X.reshape(len(self.X), -1), self.y])
        header = "@problemName generated\n@univariate false\n@equalLength true\n@classLabel true 0 1 2\n@data"
        np.savetxt(self.folder / "trials.ts", rows, row, header=header, comments="")
        return self.folder / "trials.ts"

    @cached_property
    def run_folder(self):
        config = load_config(None, ["search.enabled=false", f"model.max_neurons={self.size.neurons}"], str(self.npz))
        run(config, self.folder / "run", RunOptions(), lambda _: None, deploy=False)
        return self.folder / "run"


# Each has what it needs made beforehand, and the call that is timed.
FEATURES = {
    "Load `.npz`": ("npz", lambda w: lavasp.load_dataset(w.npz)),
    "Load a CSV for each trial": ("csv_folder", lambda w: lavasp.load_dataset(w.csv_folder)),
    "Load one long CSV": ("long_csv", lambda w: lavasp.load_dataset(w.long_csv, sfreq_hz=SFREQ_HZ)),
    "Load `.ts`": ("ts", lambda w: lavasp.load_dataset(w.ts)),
    "Encode": ("model", lambda w: (simulator := Simulator.of(w.model.network_)).encode(simulator.accept(w.X))),
    "Fit": ("X", Workload.fit),
    "Fit `STDPClassifier`": ("X", lambda w: w.fit(lavasp.STDPClassifier)),
    "Fit `SpikingPCA`": ("table", Workload.fit_pca),
    "Search": ("X", Workload.search),
    "Predict": ("model", lambda w: w.model.predict(w.X)),
    "Predict one trial": ("model", lambda w: w.model.predict(w.X[:1])),
    "Predict with `STDPClassifier`": ("stdp", lambda w: w.stdp.predict(w.X)),
    "Transform": ("pca", lambda w: w.pca.transform(w.table)),
    "Stream": ("model", lambda w: list(w.model.stream(w.X))),
    "Simulate in Lava": ("chip", lambda w: w.chip.prove(w.proved)),
    "Quantise to 4 bits": ("model", lambda w: quantise(w.model, calibration=(w.X, w.y), weight_bits=4, max_loss=1)),
    "Decide on the chip": (
        "model",
        lambda w: quantise(w.model, calibration=(w.X, w.y), decide_on_chip=True, max_loss=1),
    ),
    "Place": ("chip", lambda w: w.chip.placement()),
    "Cost": ("chip", lambda w: w.chip.cost(w.X)),
    "Export": ("chip", lambda w: w.chip.export(w.folder / "exports", X=w.X, overwrite=True)),
    "Report": ("run_folder", lambda w: report_on(w.run_folder, None, None, True)),
}


def seconds_of(feature, workload):
    """The least wall time of two calls, or of as many as fit into a second. The first may compile."""
    needed, call = feature
    getattr(workload, needed)
    times = []
    while len(times) < 2 or sum(times) < 1:
        times.append(wall_seconds(lambda: call(workload))[0])
    return min(times)
