"""Choosing the reader for a path."""

import os
from pathlib import Path

from lavasp.data import folders, named
from lavasp.data.arrays import read_npz
from lavasp.data.dataset import Dataset
from lavasp.data.neucube import is_neucube, read_neucube
from lavasp.errors import InputError

NAMES = ("demo", "wrist")


def load_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Read a file, a folder or a zip. The text "demo" is synthetic EEG, and "wrist" downloads that set."""
    if path == "demo":
        return named.synthetic_eeg()
    source = named.fetch_wrist() if path == "wrist" else Path(path).expanduser()
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    if source.is_dir():
        return _read_files(folders.visible_files(source), source)
    if source.suffix.lower() == ".zip":
        with folders.unpacked(source) as folder:
            return _read_files(folders.visible_files(folder), folder)
    return _read_files([source], source)


def _read_files(files: list[Path], source: Path) -> Dataset:
    if is_neucube(files):
        return read_neucube(files)
    if len(files) == 1 and files[0].suffix.lower() == ".npz":
        return read_npz(files[0])
    raise InputError(f"{source} is neither an .npz file nor a NeuCube folder of sam1.csv, ... and tar_class.csv.")
