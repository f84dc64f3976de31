"""Timing, tables and the data folder."""

import os
import resource
import statistics
import sys
import time
from pathlib import Path

import lavasp


def data_folder():
    if not os.environ.get("LAVASP_DATA"):
        sys.exit("Set LAVASP_DATA to the folder of data sets that docs/benchmarks.md describes.")
    return Path(os.environ["LAVASP_DATA"])


def wrist():
    return lavasp.load_dataset(data_folder() / "wrist" / "wrist_movement_eeg.zip")


def timed(function, clock=time.process_time):
    """The seconds that one call takes, and its result."""
    started = clock()
    result = function()
    return clock() - started, result


def wall_seconds(function):
    return timed(function, time.perf_counter)


def cpu_seconds(function, repeats):
    """The median over calls, after one that compiles."""
    function()
    return statistics.median(timed(function)[0] for _ in range(repeats))


def child_cpu_seconds(function):
    """The CPU time of the programs that `function` starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    function()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def in_ms(seconds):
    return f"{seconds * 1e3:,.{0 if seconds >= 0.01 else 2}f}"


def print_table(header, rows):
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)
