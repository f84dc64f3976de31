"""NumPy's .npz and MATLAB's .mat: X, and optionally y, sfreq, channels and where each trial comes from."""

import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data import deap
from lavasp.data.array_origins import may_be_origin, origins_of_arrays
from lavasp.data.dataset import Dataset
from lavasp.data.folders import check_unpacked_size
from lavasp.data.options import Options
from lavasp.errors import InputError
from lavasp.network.fields import Array

_NAMES = {
    "X": ("x", "data", "trials", "epochs", "eeg", "signals"),
    "y": ("y", "labels", "label", "classes", "target"),
    "sfreq": ("sfreq", "fs", "srate"),
    "channels": ("channels", "ch_names", "columns"),
}
_AXES = ("trials", "channels", "steps")
_SIDES = ("_train", "_test")


def read_arrays(path: Path, options: Options) -> list[Dataset]:
    """One set, or the two sides of a split that is saved as X_train, y_train, X_test and y_test."""
    read = {".npz": _read_npz, ".mat": _read_mat, ".dat": deap.read_pickled_arrays}[path.suffix.lower()]
    arrays = {name.lower(): values for name, values in read(path).items()}
    if deap.is_deap(arrays):
        return [deap.from_deap(arrays, path, options)]
    if "x_train" not in arrays or "x_test" not in arrays:
        return [_from_arrays(arrays, path, options)]
    shared = {name: values for name, values in arrays.items() if not name.endswith(_SIDES)}
    parts = []
    for side in _SIDES:
        own = {name.removesuffix(side): values for name, values in arrays.items() if name.endswith(side)}
        part = _from_arrays(shared | own, path, options)
        parts.append(part.with_origins(is_test=side == "_test", recording=part.origins.get("recording", side[1:])))
    return parts


def _read_npz(path: Path) -> dict[str, Array]:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            check_unpacked_size(archive.zip, path)
            return {key: np.asarray(archive[key]) if _is_known(key) else _blank(archive.zip, key) for key in archive}
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, MemoryError) as error:
        hint = " Save text with np.array(values, dtype=str): object arrays can run code." * ("pickle" in str(error))
        raise InputError(f"{path} cannot be read as .npz: {error}.{hint}") from error


def _is_known(key: str) -> bool:
    name = key.lower().removesuffix("_train").removesuffix("_test")
    return may_be_origin(name) or any(name in spellings for spellings in _NAMES.values())


def _blank(archive: zipfile.ZipFile, key: str) -> Array:
    """Stands in for an array of which only the shape matters, so that it takes no memory and may hold anything."""
    with suppress(KeyError, ValueError), archive.open(f"{key}.npy") as stream:
        np.lib.format.read_magic(stream)
        return np.broadcast_to(0, np.lib.format.read_array_header_1_0(stream)[0])
    return np.empty(0)


def _read_mat(path: Path) -> dict[str, Array]:
    from scipy.io import loadmat

    try:
        content = {name: values for name, values in loadmat(path).items() if not name.startswith("__")}
    except NotImplementedError:
        raise InputError(f"{path} is a MATLAB 7.3 file. Save it again with save(..., '-v7').") from None
    except Exception as error:  # SciPy fails on damaged files with errors of any kind
        raise InputError(f"{path} cannot be read as .mat: {error}.") from error
    for values in list(content.values()):
        if isinstance(values, np.ndarray) and values.dtype.names and values.size == 1:  # a struct
            content = {name: values[name].item() for name in values.dtype.names} | content
    return {name: _without_cells(np.asarray(values)) for name, values in content.items()}


def _without_cells(values: Array) -> Array:
    is_cell_of_scalars = values.dtype == object and all(
        np.size(cell) == 1 and np.asarray(cell).dtype.kind in "biufUS" for cell in values.flat
    )
    return np.array([np.asarray(cell).item() for cell in values.flat]) if is_cell_of_scalars else values


def _from_arrays(arrays: Mapping[str, Array], path: Path, options: Options) -> Dataset:
    found: dict[str, Any] = {}
    others = dict(arrays)
    for role, spellings in _NAMES.items():
        if keys := [name for name in spellings if name in arrays]:
            found[role] = others.pop(keys[0])
    X = found.get("X", np.empty(0))
    if X.ndim not in (2, 3) or X.size == 0 or X.dtype.kind not in "biuf":
        raise InputError(f"{path} needs an array X of (trials, channels, steps). It holds: {', '.join(arrays)}.")
    y, channels = (_flat(found[role]) if role in found else None for role in ("y", "channels"))
    if X.ndim == 3:
        X = X.transpose([[*(options.axes or _AXES)].index(axis) for axis in _AXES])
    for name, values, axis in (("labels", y, 0), ("channel names", channels, 1)):
        if values is not None and len(values) != X.shape[axis]:
            raise InputError(
                f"{path} has {len(values)} {name}, but X of shape {X.shape} has {X.shape[axis]} {_AXES[axis]}. "
                "If its axes are in another order, set data.axes, such as [channels, steps, trials]."
            )
    sfreq = found.get("sfreq")
    if sfreq is not None and not (sfreq.size == 1 and sfreq.dtype.kind in "iuf" and 0 < sfreq.item() < np.inf):
        raise InputError(f"{path}: the sampling rate must be one number above 0.")
    rate_hz = options.rate_hz(None if sfreq is None else float(sfreq.item()), path)
    if X.ndim == 2 and (options.layout == "signals" or rate_hz):
        X = X[:, None]
    data = Dataset(X, y, sfreq=rate_hz, description=f"{path.suffix.lower()} arrays")
    names = None if channels is None else channels.astype(str).tolist()
    data = data.with_channels(*options.pick(names, X.shape[1], path))
    return _with_origins(data, others, path)


def _with_origins(data: Dataset, arrays: Mapping[str, Array], path: Path) -> Dataset:
    """With what the other arrays say of each trial, and a note on any such array that goes unused."""
    named = {name: _flat(values) for name, values in arrays.items() if may_be_origin(name) and _is_plain_list(values)}
    origins, used = origins_of_arrays(named, len(data), path)
    data = data.with_origins(**origins)
    per_trial = [name for name, values in arrays.items() if len(data) in values.shape[:1] or values.size == len(data)]
    if len(data) > 1 and (unused := [name for name in per_trial if name not in used]):
        data = data.noting(
            f"Unused arrays with a value for each trial: {', '.join(unused)}. If one says whose trial it is, or gives "
            "a split into train and test, name it subject, session, run or split."
        )
    return data


def _is_plain_list(values: Array) -> bool:
    """Whether these are numbers or texts in a row or column, unlike MATLAB's structs and cells of arrays."""
    return values.dtype.kind in "biufUS" and values.size == max(values.shape, default=1)


def _flat(values: Array) -> Array:
    """MATLAB pads text with spaces and stores whole numbers as doubles."""
    values = values.ravel()
    if values.dtype.kind in "US":
        return np.char.strip(values.astype(str))
    is_whole = values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and (values == values.round()).all()
    return values.astype(np.int64) if is_whole else values
