"""Listing the files of a folder or a zip as their owner sees them."""

import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lavasp.errors import InputError

MOST_UNPACKED_BYTES = 1 << 34
MOST_ZIPPED_FILES = 200_000
TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".tra", ".tes", ".data", ".train", ".test"}

_STRAY = re.compile(
    r"\..*|__MACOSX|~\$.*|thumbs\.db|desktop\.ini|(readme|licen[cs]e|changes|sha256sums|md5sums|records)(\..*)?",
    re.IGNORECASE,
)


def visible_files(folder: Path) -> list[Path]:
    """All files below `folder` but system litter, with numbers in names sorted as numbers."""
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(_STRAY.fullmatch(part) for part in path.relative_to(folder).parts)
    ]
    return sorted(files, key=lambda path: (natural_key(str(path.relative_to(folder))), path))


def natural_key(name: str) -> list[int | str]:
    return [int(part) if index % 2 else part.lower() for index, part in enumerate(re.split(r"(\d+)", name))]


@contextmanager
def unpacked(archive_path: Path) -> Iterator[Path]:
    """A zip's files in a temporary folder. Errors name the zip, not that folder."""
    with tempfile.TemporaryDirectory(prefix="lavasp-") as folder:
        try:
            with zipfile.ZipFile(archive_path) as archive:
                entries = archive.infolist()
                if len(entries) > MOST_ZIPPED_FILES or sum(e.file_size for e in entries) > MOST_UNPACKED_BYTES:
                    raise InputError(
                        f"{archive_path} unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB or "
                        f"{MOST_ZIPPED_FILES:,} files. Unpack it yourself and give the folder."
                    )
                archive.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{archive_path} cannot be unpacked: {error}") from error
        try:
            yield Path(folder)
        except InputError as error:
            raise InputError(str(error).replace(folder, str(archive_path))) from error
