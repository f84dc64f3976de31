"""The .ts format of the UEA and UCR archives: a trial on each line, channels between colons, the label last."""

import re
from pathlib import Path

import numpy as np

from lavasp.data.dataset import Dataset, stack_if_equal
from lavasp.data.options import Options
from lavasp.errors import InputError
from lavasp.files import read_text
from lavasp.network.fields import Array


def read_ts(path: Path, options: Options) -> Dataset:
    # The header's lengths and dimensions are ignored: published files get them wrong.
    header: dict[str, list[str]] = {}
    trials: list[Array] = []
    labels = []
    for number, raw_line in enumerate(read_text(path).split("\n"), 1):
        line, place = raw_line.strip(), f"{path}, line {number}"
        if not line or line[0] in "#%":
            continue
        if "@data" not in header:
            if not line.startswith("@"):
                raise InputError(f"{place}: a .ts file needs a line @data before its trials.")
            key, *words = line.lower().split()
            header[key] = words
            if key in ("@timestamps", "@targetlabel") and words[:1] == ["true"]:
                raise InputError(f"{place}: .ts files with timestamps or regression targets are not supported.")
            continue
        fields = line.split(":")
        if header.get("@classlabel", [])[:1] == ["true"]:
            labels.append(fields.pop().strip())
            if not _is_declared(labels[-1], header["@classlabel"][1:]):
                raise InputError(f"{place}: '{labels[-1][:40]}' is not one of the labels in @classLabel.")
        trials.append(_trial(fields, place))
        if len(trials[-1]) != len(trials[0]):
            raise InputError(f"{place}: {len(fields)} channels, but the first trial has {len(trials[0])}.")
    if not trials:
        raise InputError(f"{path} holds no trials.")
    data = Dataset(
        stack_if_equal(trials), np.array(labels) if labels else None, None, options.sfreq_hz, None, "UEA .ts"
    )
    return data.with_channels(*options.pick(None, data.n_channels, path))


def _is_declared(label: str, declared: list[str]) -> bool:
    return not declared or label.lower().removesuffix(".0") in {name.removesuffix(".0") for name in declared}


def _trial(fields: list[str], place: str) -> Array:
    if len({field.count(",") for field in fields}) != 1 or not all(map(str.strip, fields)):
        raise InputError(f"{place}: a trial needs one or more channels, all of one length.")
    try:
        values = np.loadtxt([field.replace("?", "nan") for field in fields], delimiter=",", comments=None, ndmin=2)
    except ValueError as error:
        # NumPy's rows are channels, and count from 0.
        fault = re.sub(r"at row (\d+), column", lambda row: f"in channel {int(row[1]) + 1}, step", str(error))
        raise InputError(f"{place}: {fault}") from None
    if not (is_whole := np.isfinite(values).all(axis=1)).all():
        raise InputError(f"{place}, channel {is_whole.argmin() + 1}: a missing value in place of a number.")
    return values
