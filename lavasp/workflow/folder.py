"""A run's output folder: no result is replaced unasked, and no two runs share one."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lavasp.errors import InputError
from lavasp.files import lock_or_refuse, refuse_to_overwrite


@dataclass(frozen=True)
class RunOptions:
    """How a run is carried out. None of this changes its result."""

    overwrite: bool = False
    resume: bool = False
    n_jobs: int | None = None
    scheduler: Any = None


def unused_folder(name: str) -> Path:
    folders = (Path("runs", name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


@contextmanager
def claimed(out: Path, result_names: list[str], options: RunOptions) -> Iterator[None]:
    """A resumed run may replace results, since its journals refuse any other run than the one that wrote them."""
    made = list(itertools.takewhile(lambda folder: not folder.exists(), [out, *out.parents]))
    out.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(out, os.O_RDONLY)
    try:
        lock_or_refuse(descriptor, f"Another run is using {out}.")
        journals = sorted(out.glob("journal*.jsonl"))
        if not (options.resume and journals):
            if journals and not options.overwrite:
                raise InputError(
                    f"{out} holds an earlier search. Pass --resume or --overwrite, or choose another --out."
                )
            refuse_to_overwrite(out, result_names, options.overwrite)
            for journal in journals:
                journal.unlink()
        yield
    finally:
        with suppress(OSError):  # only folders that are still empty go
            for folder in made:
                folder.rmdir()
        os.close(descriptor)
