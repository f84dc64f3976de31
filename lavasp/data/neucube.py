"""NeuCube's layout: sam1.csv, sam2.csv and so on, each of (steps, channels), and labels in tar_class.csv."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from lavasp.data.columns import signal_columns
from lavasp.data.dataset import Dataset, stack_if_equal
from lavasp.data.folders import TEXT_SUFFIXES
from lavasp.data.tables import read_table
from lavasp.errors import InputError
from lavasp.files import read_text
from lavasp.network.fields import Array

_SAMPLE = re.compile(r"sam(?:ple)?[-_ ]?(\d+)(\D.*)?", re.IGNORECASE)


def _named(files: list[Path], pattern: str | re.Pattern[str]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in TEXT_SUFFIXES and re.fullmatch(pattern, path.stem.lower())]


def is_neucube(files: list[Path]) -> bool:
    return bool(_named(files, _SAMPLE))


def read_neucube(files: list[Path]) -> Dataset:
    samples = _named(files, _SAMPLE)
    numbers = [int(_SAMPLE.sub(r"\1", path.stem)) for path in samples]
    if repeated := [number for number, count in Counter(numbers).items() if count > 1]:
        twins = " and ".join(str(path) for path, n in zip(samples, numbers, strict=True) if n == repeated[0])
        raise InputError(f"{twins} are both sample {repeated[0]}, so labels cannot be matched to them.")
    samples = [path for _, path in sorted(zip(numbers, samples, strict=True))]
    trials, channels = read_trial_files(samples)

    y = None
    if label_files := _named(files, r"tar_class.*"):
        if len(label_files) > 1:
            raise InputError(f"There is more than one label file: {', '.join(map(str, label_files))}.")
        y = _read_labels(label_files[0], len(samples))
    if (name_files := _named(files, r"feature_names.*")) and channels is None:
        channels = tuple(name.strip() for name in re.split(r"[\n,;]", read_text(name_files[0])) if name.strip())
    return Dataset(stack_if_equal(trials), y, channels=channels, description="NeuCube layout")


def read_trial_files(paths: list[Path]) -> tuple[list[Array], tuple[str, ...] | None]:
    """Files of (steps, channels) as (channels, steps) arrays. Named channels are matched by name."""
    tables = [read_table(path) for path in paths]
    signals = [signal_columns(table) for table in tables]
    if not any(table.has_header for table in tables) and len({tuple(names) for names in signals}) > 1:
        signals = [table.columns for table in tables]  # a channel that rises evenly in a few trials is no clock
    named = next((names for table, names in zip(tables, signals, strict=True) if table.has_header), None)
    width = Counter(map(len, signals)).most_common(1)[0][0]
    trials = []
    for table, names in zip(tables, signals, strict=True):
        if len(names) != width or width == 0:
            raise InputError(f"{table.path} has {len(names)} channels, but most trials have {width}.")
        if named and table.has_header:
            if set(names) != set(named):
                raise InputError(f"{table.path} has the channels {names}, but another trial has {named}.")
            names = named
        trials.append(np.ascontiguousarray(table.numbers(names).T))
    return trials, tuple(named) if named else None


def _read_labels(path: Path, n_trials: int) -> Array:
    table = read_table(path)
    if len(table.frame) == 1:
        labels = np.concatenate([table.labels(column) for column in table.columns])
    elif len(table.columns) == 1:
        labels = table.labels(table.columns[0])
    else:
        raise InputError(f"{path} must hold one label a line, but has {len(table.columns)} columns.")
    if len(labels) == n_trials + 1 and str(labels[0]).lower() in ("class", "label", "labels", "target", "y"):
        labels = labels[1:]
    if len(labels) != n_trials:
        raise InputError(
            f"{path} holds {len(labels)} labels, the last on line {table.frame.index[-1]}, "
            f"but there are {n_trials} trial files."
        )
    return labels
