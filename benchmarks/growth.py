"""How each feature's wall time and peak memory grow with ten times the trials, steps, channels or neurons."""

import tempfile
import tracemalloc
from dataclasses import replace

from benchmarks.common import in_ms, print_table
from benchmarks.workload import FEATURES, Size, Workload, seconds_of

BASE = Size(trials=200, channels=16, steps=256, neurons=128)
AXES = ("trials", "steps", "channels", "neurons")


def measure(size, axis=None):
    """Seconds and bytes for each feature that the axis concerns."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        workload = Workload(size, folder)
        for name, (needed, call) in FEATURES.items():
            is_of_table = needed in ("table", "pca")
            if (axis == "steps" and is_of_table) or (axis == "neurons" and (is_of_table or name.startswith("Load"))):
                continue
            seconds = seconds_of((needed, call), workload)
            tracemalloc.start()  # kernels allocate nothing, so this sees all but Lava's and pandas' own memory
            call(workload)
            results[name] = seconds, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
    return results


def main():
    base, grown = measure(BASE), [measure(replace(BASE, **{axis: 10 * getattr(BASE, axis)}), axis) for axis in AXES]
    rows = []
    for name, (seconds, n_bytes) in base.items():
        ratios = [f"{one[name][0] / seconds:.1f}, {one[name][1] / n_bytes:.1f}" if name in one else "" for one in grown]
        rows.append([name, in_ms(seconds), f"{n_bytes / 2**20:.1f}", *ratios])
    print_table(["Feature", "ms", "MiB", *(f"10x {axis}" for axis in AXES)], rows)
