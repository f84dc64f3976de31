"""SpikingPCA on the second paper's three tables, and its `transform` beside Brian2's C++ mode."""

import tempfile
import warnings

import brian2 as b2
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import lavasp
from benchmarks.common import child_cpu_seconds, cpu_seconds, data_folder, print_table, timed
from lavasp.engine.inference import Simulator
from lavasp.errors import OutOfRangeWarning
from lavasp.models.pca.quality import ExactComparison


def tables():
    """Each as (X_train, X_test, y_test)."""
    folder = data_folder()
    # Repeated wines are dropped, or the split would put copies on both sides.
    wines = [pd.read_csv(folder / "wine_quality" / f"winequality-{colour}.csv", sep=";") for colour in ("red", "white")]
    wine = pd.concat(wines, keys=["red", "white"]).drop(columns="quality").drop_duplicates()
    gas = np.loadtxt(folder / "twin_gas_reduced" / "Phase_1_X_data.txt").reshape(-1, 10, 8)[:, 5]
    gases = np.loadtxt(folder / "twin_gas_reduced" / "y_data_10_Half.txt")
    train, test = (np.loadtxt(folder / "pendigits" / f"pendigits.{part}", delimiter=",") for part in ("tra", "tes"))
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(7000, 64)) * 0.9 ** np.arange(64) @ np.linalg.qr(rng.normal(size=(64, 64)))[0]

    def split(X, y):
        X_train, X_test, _, y_test = train_test_split(X, y, test_size=0.3, random_state=0)
        return X_train, X_test, y_test

    return {
        "Wine": split(wine.to_numpy(), wine.index.get_level_values(0).to_numpy()),
        "Pen digits": (train[:, :-1], test[:, :-1], test[:, -1]),
        "Gas": split(gas, gases),
        "64 columns, generated": split(wide, np.zeros(len(wide))),
    }


def quality(train, test, labels, **parameters):
    """The worst of three seeds."""
    results = []
    for seed in range(3):
        model = lavasp.SpikingPCA(scaling="range", **parameters, random_state=seed)
        seconds, _ = timed(lambda model=model: model.fit(train))
        comparison = ExactComparison(model, train, test)
        floating, fixed = (
            comparison.figures(each.transform(test), labels) for each in (model, lavasp.deploy.quantise(model))
        )
        shares = floating["share_of_exact_pca"], fixed["share_of_exact_pca"], np.abs(floating["correlations"]).min()
        results.append([*shares, -floating["centroid_mse"], -seconds])
    *least, error, seconds = np.abs(np.min(results, axis=0))
    return [*(f"{value:.4f}" for value in least), f"{error:.6f}", f"{seconds:.1f}"]


def speed(train, test):
    model = lavasp.SpikingPCA(scaling="range", n_jobs=1, random_state=0).fit(train)
    network, simulator = model.network_, Simulator(model.network_)
    rows = simulator.accept(test)
    weights = network.synapses.matrix(network.encoder.n_lines, len(network.neurons))
    currents_pa = simulator.encode(rows).padded()[:, :, 0] @ weights + network.neurons.bias_pa

    b2.device.reinit()
    b2.set_device("cpp_standalone", build_on_run=False)
    b2.prefs.core.default_float_dtype = np.float32
    b2.defaultclock.dt = model.step_ms * b2.ms
    group = b2.NeuronGroup(
        currents_pa.size,
        "dx/dt = (0.7 * x * (x - 20) - u + I) / (100 * ms) : 1\n"
        "du/dt = 0.03 * (-2 * x - u) / ms : 1\nI : 1 (constant)\nn : 1",
        threshold="x > 95",
        reset="x = 10; u += 100; n += 1",
        method="euler",
    )
    group.I = currents_pa.ravel()
    b2.Network(group).run(model.duration_ms * b2.ms)
    with tempfile.TemporaryDirectory() as folder:
        b2.device.build(directory=folder, run=False, with_output=False)
        brian = np.median([child_cpu_seconds(lambda: b2.device.run(folder, with_output=False)) for _ in range(5)])
        agreement = np.mean(group.n[:] == simulator.activity(rows).counts.ravel())
    ours = cpu_seconds(lambda: model.transform(test), 9)
    row = [f"{len(test):,} pen-digit rows", f"{ours:.4f}", brian, f"{brian / ours:.1f}", f"{agreement:.4f}"]
    print_table(["`transform`", "Seconds", "Brian2, s", "Times faster", "Share of equal spike counts"], [row])


def main():
    warnings.simplefilter("ignore", OutOfRangeWarning)
    variants = {
        "Default": {},
        "LIF": {"neuron": "lif"},
        "DE": {"method": "de"},
        "Paper's objective": {"objective": "paper"},
    }
    data = tables()
    speed(*data["Pen digits"][:2])
    rows = [
        [name, variant, *quality(*table, **variants[variant])] for name, table in data.items() for variant in variants
    ]
    print_table(
        ["Table", "Variant", "Share", "Share, fixed point", "Least correlation", "Centroid MSE", "`fit` s"], rows
    )
