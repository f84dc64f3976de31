"""NumPy's .npz: X, and optionally y, groups, sfreq and channels."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.errors import InputError
from lavasp.network.fields import Array

_NAMES = {
    "X": ("x", "data", "trials", "epochs"),
    "y": ("y", "labels", "label", "classes", "target"),
    "groups": ("groups", "subjects"),
    "sfreq": ("sfreq", "fs", "srate"),
    "channels": ("channels", "ch_names"),
}


def read_npz(path: Path) -> Dataset:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            return _from_arrays(archive, path)
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, MemoryError) as error:
        hint = " Save text with np.array(values, dtype=str): object arrays can run code." * ("pickle" in str(error))
        raise InputError(f"{path} cannot be read as .npz: {error}.{hint}") from error


def _from_arrays(arrays: Mapping[str, Array], path: Path) -> Dataset:
    found = {}
    for role, names in _NAMES.items():
        if keys := [key for name in names for key in arrays if key.lower() == name]:
            found[role] = np.asarray(arrays[keys[0]])
    if "X" not in found or found["X"].ndim not in (2, 3):
        raise InputError(f"{path} needs an array X of (trials, channels, steps). It holds: {', '.join(arrays)}.")
    y, groups, channels = (found[role].ravel() if role in found else None for role in ("y", "groups", "channels"))
    sfreq = float(found["sfreq"].item()) if "sfreq" in found else None
    channel_names = None if channels is None else tuple(name.strip() for name in channels.astype(str).tolist())
    return Dataset(found["X"], y, groups, sfreq, channel_names, f"{path.suffix.lower()} arrays")
