"""The journal of a search: a header line, then one line of JSON for each candidate as it finishes.

A search is a function of its seed and of the scores that it gets. So resuming is running it again with
the journal's scores, and no optimiser's state is stored. docs/search.md specifies the format.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from lavasp.errors import InputError
from lavasp.files import lock_or_refuse, naming_write_errors
from lavasp.search.fitness import Outcome

FORMAT_VERSION = 1
_FIRST_BYTES = b'{"journal_format"'
_MAX_SHOWN_CHARACTERS = 40


class Identity(NamedTuple):
    """What a search depends on, as `describe` gives it. For a seed, `equivalents` gives values that score alike."""

    described: dict[str, str]
    equivalents: Callable[[int], dict[str, list[Any]]] = lambda seed: {}


def is_journal(path: Path) -> bool:
    """Whether a file is a journal, or the beginning of one that was cut short."""
    if not path.is_file() or path.is_symlink():
        return False
    with path.open("rb") as stream:
        return _FIRST_BYTES.startswith(stream.read(len(_FIRST_BYTES)))


class Journal:
    """An open journal. A `seed` of None takes the journal's, or else `spare_seed`."""

    def __init__(self, stream: IO[bytes], identity: Identity, seed: int | None, spare_seed: int, resume: bool) -> None:
        self._stream, self._path = stream, stream.name
        lock_or_refuse(stream, f"{self._path} is in use by another search.")
        stream.seek(0)
        content = stream.read()
        if content and not resume:
            raise InputError(f"{self._path} already exists. Resume it, or remove it to start again.")
        # What follows the last line break was being written when the search was ended.
        *lines, torn = content.split(b"\n")
        if not _FIRST_BYTES.startswith(content[: len(_FIRST_BYTES)]):
            raise InputError(f"{self._path} is not a lavasp journal.")
        self.seed = spare_seed if seed is None else seed
        self.is_worth_keeping = bool(lines)
        self._finished: dict[int, tuple[str, Outcome]] = {}
        if lines:
            self._read(lines, identity, seed)
        stream.truncate(len(content) - len(torn))
        if not lines:
            self._append({"journal_format": FORMAT_VERSION, "seed": self.seed, "identity": identity.described})

    def _read(self, lines: list[bytes], identity: Identity, seed: int | None) -> None:
        with self._naming_damage(line_number=1):
            header = json.loads(lines[0])
            if header["journal_format"] > FORMAT_VERSION:
                raise InputError(
                    f"{self._path} has journal format {header['journal_format']}, which needs a newer lavasp."
                )
            self.seed = int(header["seed"])
            changed = {
                name: str(was) for name, was in header["identity"].items() if identity.described.get(name) != was
            }
        equivalents = identity.equivalents(self.seed) if changed else {}
        differences = [
            _difference(name, was, identity.described.get(name, ""))
            for name, was in changed.items()
            if was not in map(describe, equivalents.get(name, ()))
        ]
        if seed not in (None, self.seed):
            differences.append(f"seed (was {self.seed})")
        if differences:
            raise InputError(
                f"{self._path} is of another search, whose candidates would not score the same. What differs: "
                f"{', '.join(differences)}. It is left as it is. Resume with those settings, or start a new search."
            )
        for line_number, line in enumerate(lines[1:], 2):
            with self._naming_damage(line_number):
                record = json.loads(line)
                if record.pop("check") != _check(record):
                    raise ValueError("its checksum is wrong")
                outcome = Outcome(record["score"], record["folds"], record["error"])
                self._finished[record["candidate"]] = record["parameters"], outcome

    @contextmanager
    def _naming_damage(self, line_number: int) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
            remedy = "Delete that line and resume: its candidate is then scored again, and the others are kept."
            if line_number == 1:
                remedy = "That line says which search this is, so it cannot go on. Move the file away to start anew."
            raise InputError(f"{self._path} is damaged at line {line_number}: {error}. {remedy}") from error

    def recall(self, candidate: int, parameters: dict[str, Any]) -> Outcome | None:
        if candidate not in self._finished:
            return None
        recorded, outcome = self._finished[candidate]
        if recorded != describe(parameters):
            raise InputError(
                f"Candidate {candidate} is not the one in {self._path}. Resume with the versions of lavasp, NumPy and "
                "SciPy that began the search."
            )
        return outcome

    def record(self, candidate: int, parameters: dict[str, Any], outcome: Outcome) -> None:
        score, folds, error = outcome
        record = {
            "candidate": candidate,
            "parameters": describe(parameters),
            "score": score,
            "folds": folds,
            "error": error,
        }
        self._append({**record, "check": _check(record)})
        self.is_worth_keeping |= score is not None

    def sync(self) -> None:
        """Records survive the end of this process at once, and a power cut after this."""
        with naming_write_errors(self._path):
            os.fsync(self._stream.fileno())

    def _append(self, record: dict[str, Any]) -> None:
        line = json.dumps(record).encode() + b"\n"
        with naming_write_errors(self._path):
            while line:  # a full disk takes part of a line before it refuses the rest
                line = line[self._stream.write(line) :]


def _difference(name: str, was: str, now: str) -> str:
    """A setting's name, with its earlier value where that is short, or with the parameters that differ."""
    if name == "scoring" and was == "null":
        return "scoring (was the estimator's own: accuracy for a classifier)"
    if len(was) <= _MAX_SHOWN_CHARACTERS:
        return f"{name} (was {was or 'not given'})"
    if name == "estimator":
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            before, after = json.loads(was)[1], json.loads(now)[1]
            changes = [f"{key} was {json.dumps(value)}" for key, value in before.items() if after[key] != value]
            return f"estimator ({'; '.join(changes)})"
    return name


@contextmanager
def open_journal(path: Path, identity: Identity, seed: int | None, spare_seed: int, resume: bool) -> Iterator[Journal]:
    """A new journal in which no candidate got a score is removed, since it would only block the next attempt."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b", buffering=0) as stream:
        journal = Journal(stream, identity, seed, spare_seed, resume)
        try:
            yield journal
        finally:
            if not journal.is_worth_keeping:
                path.unlink()


def describe(value: Any) -> str:
    """Text that is equal for equal settings in any process, which the repr of a function is not."""

    def plain(other: Any) -> Any:
        if hasattr(other, "tolist"):
            return other.tolist()
        name = getattr(other, "__qualname__", type(other).__qualname__)
        if hasattr(other, "get_params") and not isinstance(other, type):
            return [name, {key: item for key, item in other.get_params(deep=False).items() if key != "n_jobs"}]
        return [name, {} if hasattr(other, "__qualname__") else getattr(other, "__dict__", {})]

    return json.dumps(value, default=plain, skipkeys=True)


def _check(record: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(record).encode())
