"""Wall time of every feature on a small and a large input, in Python and on the command line."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
from aeon.datasets import load_from_ts_file

from benchmarks.common import in_ms, print_table, wall_seconds
from benchmarks.workload import FEATURES, SFREQ_HZ, Size, Workload, seconds_of

SMALL, LARGE = Size(trials=60, channels=8, steps=128, neurons=64), Size(1000, 32, 512, 256)
LAVASP = Path(sys.executable).with_name("lavasp")

# They only parse: lavasp also finds the header, the labels and faulty rows.
PARSERS = {
    "Load a CSV for each trial": lambda w: [pd.read_csv(path, header=None) for path in w.csv_folder.glob("*/*")],
    "Load one long CSV": lambda w: pd.read_csv(w.long_csv),
    "Load `.ts`": lambda w: load_from_ts_file(str(w.ts)),
}
COMMANDS = {
    "`--help`": "--help",
    "`inspect`, a CSV for each trial": "inspect trials",
    "`optimise`, no search": "optimise --data trials.npz --out a --overwrite --set search.enabled=false",
    "`predict`, `.npz`": "predict model.lavasp trials.npz",
    "`predict`, one long CSV": "predict model.lavasp recording.csv",
    "`evaluate`": "evaluate model.lavasp trials.npz",
    "`stream`": "stream model.lavasp",
    "`simulate`": "simulate model.lavasp proved.npz",
    "`deploy`": "deploy model.lavasp --data proved.npz --out b --overwrite",
    "`report`": "report run",
    "`run`, no search": "run --data trials.npz --out c --overwrite --set search.enabled=false",
}


def command_seconds(arguments, folder, stdin=os.devnull, **environment):
    with Path(stdin).open("rb") as rows:
        settings = {"cwd": folder, "stdin": rows, "env": os.environ | environment, "capture_output": True}
        return wall_seconds(lambda: subprocess.run([LAVASP, *arguments.split()], check=True, **settings))[0]


def commands_on(workload):
    workload.model.save(workload.folder / "model.lavasp")
    np.savez(workload.folder / "proved.npz", X=workload.proved, sfreq=SFREQ_HZ)
    return [
        min(command_seconds(arguments, workload.folder, workload.long_csv) for _ in range(2))
        for arguments in COMMANDS.values()
    ]


def main():
    with ExitStack() as stack:
        small, large = (Workload(size, stack.enter_context(tempfile.TemporaryDirectory())) for size in (SMALL, LARGE))
        rows = []
        for name, feature in FEATURES.items():
            ours = seconds_of(feature, small), seconds_of(feature, large)
            peer = in_ms(seconds_of(("X", PARSERS[name]), large)) if name in PARSERS else ""
            rows.append([name, *map(in_ms, ours), peer])
        print_table(["In Python", "Small, ms", "Large, ms", "Large, parsing alone in pandas or aeon, ms"], rows)
        columns = [[f"{seconds:.2f}" for seconds in commands_on(workload)] for workload in (small, large)]
        print_table(["`lavasp`", "Small, s", "Large, s"], zip(COMMANDS, *columns, strict=True))
        cache = str(small.folder / "cache")
        cold, warm = (command_seconds("run", small.folder, NUMBA_CACHE_DIR=cache) for _ in range(2))
        print(f"The demo takes {cold:.0f} s with its first compilation, and {warm:.0f} s after it.")
