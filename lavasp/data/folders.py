"""Listing the files of a folder or a zip as their owner sees them."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lavasp.drafts import scratch_folder
from lavasp.errors import InputError
from lavasp.files import naming_write_errors

MOST_UNPACKED_BYTES = 1 << 34
MOST_FILES = 200_000
MOST_DEPTH = 32
TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".tra", ".tes", ".data", ".train", ".test"}

_STRAY = re.compile(
    r"\..*|__MACOSX|lost\+found|~\$.*|thumbs\.db|desktop\.ini|(readme|licen[cs]e|changes|sha256sums|md5sums|records)(\..*)?",
    re.IGNORECASE,
)


def visible_files(folder: Path) -> list[Path]:
    """All files below `folder` but system litter, with numbers in names sorted as numbers."""
    names: list[str] = []
    for name in _walk(folder, "", ()):
        names.append(name)
        if len(names) > MOST_FILES:
            raise InputError(f"{folder} holds more than {MOST_FILES:,} files. Give the folder of the recordings alone.")
    return [folder / name for name in sorted(names, key=lambda name: (_natural_key(name), name))]


def _walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
    """Links are followed, since people gather subjects' folders with them, but never back up the tree."""
    if len(above) > MOST_DEPTH:
        raise InputError(f"{folder} lies more than {MOST_DEPTH} folders deep.")
    above = (*above, folder.resolve())
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not _STRAY.fullmatch(entry.name)]
    for entry in entries:
        if entry.is_file():
            yield prefix + entry.name
        elif entry.is_dir() and not any(path.is_relative_to(Path(entry).resolve()) for path in above):
            yield from _walk(Path(entry), f"{prefix}{entry.name}/", above)


def _natural_key(name: str) -> list[int | str]:
    return [int(part) if index % 2 else part.lower() for index, part in enumerate(re.split(r"(\d+)", name))]


def check_unpacked_size(archive: zipfile.ZipFile, path: Path) -> None:
    entries = archive.infolist()
    if len(entries) > MOST_FILES or sum(entry.file_size for entry in entries) > MOST_UNPACKED_BYTES:
        raise InputError(f"{path} unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB or {MOST_FILES:,} files.")


@contextmanager
def unpacked(archive_path: Path) -> Iterator[Path]:
    """A zip's files in a temporary folder. Errors name the zip, not that folder."""
    with scratch_folder() as folder:
        try:
            with zipfile.ZipFile(archive_path) as archive, naming_write_errors(folder):
                check_unpacked_size(archive, archive_path)
                archive.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{archive_path} cannot be unpacked: {error}") from error
        try:
            yield folder
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(archive_path))) from error
