"""The output folder of a run or a study: what may be replaced there, and when."""

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lavasp import drafts, records
from lavasp.errors import InputError
from lavasp.search.journal import is_journal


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


class SearchFolder:
    """A claimed folder for a job's result and the journals of its searches.

    An earlier result keeps its journals until a new one replaces it. Meanwhile those of the new attempt have names such
    as journal.new-1.jsonl, and `resume` goes on with the latest attempt.
    """

    def __init__(self, path: Path, record_names: Sequence[str], journal_pattern: str, options: RunOptions) -> None:
        """`record_names` are those of all that the job replaces. `journal_pattern` matches its journals' stems."""
        self.path, self._record_names = path, record_names
        self._journal_name = re.compile(rf"(?P<stem>{journal_pattern})(\.new-(?P<attempt>\d+))?\.jsonl")
        attempts = [attempt for _, attempt in self._journals().values()]
        earlier = self.earlier_files()
        if options.resume and not attempts and (unread := self._unreadable_journals()):
            raise InputError(
                f"{path / unread[0]} is damaged at line 1 or is no journal of lavasp's, so it cannot be resumed. "
                "Move it away to start anew."
            )
        if options.resume and attempts:
            self._attempt = max(attempts)
        elif options.overwrite or not (attempts or earlier):
            self._attempt = max(attempts, default=0) + bool(attempts or earlier)
        elif attempts:
            raise InputError(f"{path} holds an earlier search. Pass --resume or --overwrite, or choose another --out.")
        else:
            raise InputError(f"{path / earlier[0]} already exists. Choose another --out, or pass --overwrite.")
        # An attempt beside an earlier result was begun with --overwrite.
        self.may_overwrite = options.overwrite or self._attempt > 0

    @property
    def is_beside_earlier_attempt(self) -> bool:
        return self._attempt > 0

    def earlier_files(self) -> list[str]:
        """The files of the result that is in the folder now, as far as they are still as lavasp wrote them."""
        return records.own_files(self.path, self._record_names)

    def check_room(self, names: Sequence[str], journal_stems: Sequence[str]) -> None:
        """Refuse, before any work is done, if other files than lavasp's have the names that the result needs."""
        journals = [name for stem in journal_stems for name in (f"{stem}.jsonl", self.journal(stem).name)]
        records.check_room(self.path, [*names, *journals], [*self.earlier_files(), *self._journals()])

    def journal(self, stem: str) -> Path:
        return self.path / (f"{stem}.new-{self._attempt}.jsonl" if self._attempt else f"{stem}.jsonl")

    @contextmanager
    def replacing_result(self) -> Iterator[Path]:
        """A draft folder whose files replace the earlier result, if the block ends without an error."""
        with drafts.drafting(self.path) as draft:
            yield draft
            journals = self._journals()
            outdated = [name for name, (_, attempt) in journals.items() if attempt != self._attempt]
            renamed = {
                f"{stem}.jsonl": name for name, (stem, attempt) in journals.items() if 0 < attempt == self._attempt
            }
            records.replace_result(self.path, [*self.earlier_files(), *outdated], renamed)
        self._attempt = 0

    def _unreadable_journals(self) -> list[str]:
        names = [path.name for path in self.path.iterdir() if self._journal_name.fullmatch(path.name)]
        return sorted(set(names) - set(self._journals()))

    def _journals(self) -> dict[str, tuple[str, int]]:
        """The stem and the attempt of each of the job's journals, by name."""
        matches = filter(None, (self._journal_name.fullmatch(path.name) for path in self.path.iterdir()))
        return {
            match[0]: (match["stem"], int(match["attempt"] or 0))
            for match in matches
            if is_journal(self.path / match[0])
        }
