"""How much faster than real time 64 channels at 1 kHz stream on one core, and whether memory stays flat."""

import io
import tracemalloc

import numpy as np

import lavasp
from benchmarks import common
from lavasp.data.live import read_live
from lavasp.data.options import Options

N_CHANNELS, SFREQ_HZ, SECONDS = 64, 1000, 30


def main():
    rng = np.random.default_rng(0)
    y = np.arange(40) % 2
    X = rng.normal(size=(40, N_CHANNELS, SFREQ_HZ))
    X[y == 1, :8] += np.sin(2 * np.pi * 11 * np.arange(SFREQ_HZ) / SFREQ_HZ)
    model = lavasp.SpikingClassifier(n_jobs=1, random_state=0).fit(X, y, sfreq=SFREQ_HZ)
    signal = np.hstack(X[:SECONDS])
    text = io.BytesIO()
    np.savetxt(text, signal.T, "%.3f", ",")

    def chunks(size):
        return (signal[:, first : first + size] for first in range(0, signal.shape[1], size))

    cases = {f"Chunks of {size:,} ms": lambda size=size: list(model.stream(chunks(size))) for size in (1, 32, 1000)}
    cases["Chunks of 32 ms, with a decision every 250 ms"] = lambda: list(model.stream(chunks(32), step_steps=250))
    cases["CSV text, as `lavasp stream`"] = lambda: list(
        model.stream(read_live(io.BytesIO(text.getvalue()), Options(), N_CHANNELS))
    )
    rows = [[name, round(SECONDS / common.cpu_seconds(case, 3))] for name, case in cases.items()]
    common.print_table(["Input", "Times real time"], rows)

    def peak_mib(minutes):
        tracemalloc.start()
        stream = model.stream()
        for second in range(60 * minutes):
            stream.push(X[second % len(X)])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 2**20

    common.print_table(["Minutes streamed", "Peak MiB"], [[minutes, peak_mib(minutes)] for minutes in (1, 10)])
