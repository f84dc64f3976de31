"""Reading text, and writing a file so that it is either whole or untouched."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from lavasp.errors import InputError

MOST_TEXT_BYTES = 1 << 31


def read_text(path: Path, most_bytes: int = MOST_TEXT_BYTES) -> str:
    if (n_bytes := path.stat().st_size) > most_bytes:
        raise InputError(f"{path} has {n_bytes:,} bytes, and the limit for such a text file is {most_bytes:,}.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def refuse_to_overwrite(folder: Path, names: list[str], overwrite: bool) -> None:
    if not overwrite and (present := [name for name in names if (folder / name).exists()]):
        raise InputError(f"{folder / present[0]} already exists. Choose another --out, or pass --overwrite.")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a binary file that replaces `path` only once the block has ended without an error."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file to write.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with naming_write_errors(target), draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def naming_write_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Add the file's name to any OSError in the block. The system's error for a full disk has none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error


def write_bytes(path: str | os.PathLike[str], content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)


def to_json(value: Any) -> str:
    """JSON text in which NumPy values appear as their Python equivalents."""
    return json.dumps(value, indent=2, default=lambda numpy_value: numpy_value.tolist())


def write_json(path: str | os.PathLike[str], value: Any) -> None:
    write_bytes(path, to_json(value).encode() + b"\n")


def lock_or_refuse(file: IO[bytes] | int, refusal: str) -> None:
    """Hold a file against other processes until it is closed. The lock ends with its holder, however that ends."""
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(refusal) from error
