"""DEAP's preprocessed files (Koelstra et al. 2012): one person's 40 videos, each with four ratings."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.options import Options
from lavasp.errors import InputError
from lavasp.network.fields import Array

SFREQ_HZ = 128.0
BASELINE_STEPS = 384
UNRATED = "neither"
_EEG = [
    "Fp1", "AF3", "F3", "F7", "FC5", "FC1", "C3", "T7", "CP5", "CP1", "P3", "P7", "PO3", "O1", "Oz", "Pz",
    "Fp2", "AF4", "Fz", "F4", "F8", "FC6", "FC2", "Cz", "C4", "T8", "CP6", "CP2", "P4", "P8", "PO4", "O2",
]  # fmt: skip
_PERIPHERAL = ["hEOG", "vEOG", "zEMG", "tEMG", "GSR", "Respiration", "Plethysmograph", "Temperature"]


def is_deap(arrays: Mapping[str, Array]) -> bool:
    data, ratings = (np.shape(arrays.get(name, ())) for name in ("data", "labels"))
    return len(data) == 3 and data[1] == 40 and data[2] > BASELINE_STEPS + 1 and ratings == (data[0], 4)


def from_deap(arrays: Mapping[str, Array], path: Path, options: Options) -> Dataset:
    ratings, task = np.asarray(arrays["labels"], float), options.task or "valence"
    if not np.isfinite(ratings).all():
        raise InputError(f"{path} has a missing rating.")
    valence, arousal = ratings[:, 0], ratings[:, 1]
    if task == "stress":  # the rule of Weerasinghe et al. 2021
        is_stress, is_calm = (valence < 3) & (arousal > 5), (valence > 4) & (valence < 6) & (arousal < 4)
        y = np.select([is_stress, is_calm], ["stress", "calm"], UNRATED)
    else:
        y = np.where((valence if task == "valence" else arousal) > 5, "high", "low")
    rows, names = options.changed(channels=options.channels or _EEG).pick(_EEG + _PERIPHERAL, 40, path)
    X = np.asarray(arrays["data"][:, rows, BASELINE_STEPS:], np.float32)
    data = Dataset(X, y, None, options.rate_hz(SFREQ_HZ, path), names, f"DEAP, {task}")
    data = data.noting("The 3 s baseline before each video is left out.")
    if ratings.min() < 1 or ratings.max() > 9:
        data = data.noting(f"{path.name} has ratings outside 1 to 9. Some copies of DEAP store 9 - rating: check them.")
    return data.with_origins(subject=path.stem, recording=[f"video {n + 1}" for n in range(len(X))])


class _Pickled:
    """Stands in for an array or a dtype and only keeps what the pickle says of it, so that NumPy runs none of it."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> Array:
        if self.state is None:
            content, kind, shape, order = self.arguments
        else:
            _, shape, kind, is_fortran, content = self.state
            order = "F" if is_fortran else "C"
        if kind.arguments[0] not in ("f4", "f8", "i2", "i4", "i8"):
            raise ValueError("an array holds something other than numbers")
        content = content.encode("latin1") if isinstance(content, str) else content
        dtype = np.dtype(kind.arguments[0]).newbyteorder(kind.state[1])
        return np.frombuffer(content, dtype).reshape(shape, order=order)


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in ("ndarray", "dtype", "_reconstruct", "_frombuffer"):
            # A class for each use, since a pickle can set attributes on what it is given.
            return type(name, (_Pickled,), {})
        if (module, name) == ("_codecs", "encode"):  # how Python 3 writes bytes in the older protocols
            return lambda text, _: text
        raise ValueError(f"it asks for {module}.{name}, which could run code")


def read_pickled_arrays(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as stream:
            content = _ArrayUnpickler(stream, encoding="latin1").load()
        arrays = {name: _Pickled.array(content[name]) for name in ("data", "labels")}
        if not is_deap(arrays):
            raise ValueError("data must be (trials, 40, steps) and labels (trials, 4)")
    except OSError:
        raise
    except Exception as error:  # a damaged pickle fails with errors of any kind
        raise InputError(f"{path} is not a DEAP file: {error}. If it holds text, name it .txt.") from error
    return arrays
