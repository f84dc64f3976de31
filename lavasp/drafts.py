"""Changing several files of a folder as one step, whatever ends the process meanwhile.

New files are written to a hidden draft folder. Once all are there, a plan of the moves is written beside them, and from
then on the change counts as made. A draft without a plan is deleted. `settle` does the one or the other, and is called
by the process itself, by a watcher if that is killed, and by the next command in the folder after a power cut.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from lavasp.errors import InputError
from lavasp.files import lock_or_refuse, write_json

DRAFT_FOLDER = ".lavasp-draft"
_PLAN_FILE = ".plan.json"
_PATIENCE_SECONDS = 0.5  # for the watcher of a killed process to let go of the folder


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make a folder and keep other lavasp commands out of it. If nothing is written, it goes again."""
    made = list(itertools.takewhile(lambda path: not path.exists(), [folder, *folder.parents]))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder):
            settle(folder)
            yield
    finally:
        with suppress(OSError):  # only folders that are still empty go
            for path in made:
                path.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if os.name != "posix":
        yield
        return
    descriptor, refusal = os.open(folder, os.O_RDONLY), f"Another run is using {folder}."
    try:
        try:
            lock_or_refuse(descriptor, refusal)
        except InputError:
            time.sleep(_PATIENCE_SECONDS)
            lock_or_refuse(descriptor, refusal)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """The draft folder of a `claimed` folder. What it holds is lost unless `publish` is called within the block."""
    draft = folder / DRAFT_FOLDER
    with _unless_killed(sys.executable, "-m", __name__, os.fspath(folder.absolute())):
        try:
            draft.mkdir()
            yield draft
        except OSError as error:
            if error.filename:  # users know the file by the place that it was meant for
                error.filename = str(error.filename).replace(str(draft), str(folder))
            raise
        finally:
            settle(folder)


def files_in(draft: Path) -> list[str]:
    return sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())


def publish(folder: Path, moves: Mapping[str, str], removals: Iterable[str]) -> None:
    """Delete files and then move others, in the order given. `moves` maps new names to old ones within `folder`."""
    write_json(folder / DRAFT_FOLDER / _PLAN_FILE, {"removals": list(removals), "moves": moves})
    settle(folder)


def settle(folder: Path) -> None:
    """Carry out a draft's plan, if it has one, and delete the draft. This can be cut short and begun again."""
    draft = folder / DRAFT_FOLDER
    if (draft / _PLAN_FILE).is_file() and not draft.is_symlink():
        plan = json.loads((draft / _PLAN_FILE).read_bytes())
        moves = {_within(folder, name): _within(folder, source) for name, source in plan["moves"].items()}
        removals = [_within(folder, name) for name in plan["removals"]]
        for path in removals:
            if path not in moves or moves[path].exists():  # otherwise this is the new file already
                path.unlink(missing_ok=True)
        for path, source in moves.items():
            if source.exists():
                path.parent.mkdir(exist_ok=True)
                source.replace(path)
        for parent in {path.parent for path in removals} - {folder}:
            with suppress(OSError):  # it is not empty
                parent.rmdir()
        (draft / _PLAN_FILE).unlink()
    shutil.rmtree(draft, ignore_errors=True)


def _within(folder: Path, name: str) -> Path:
    """The path of a name in a plan. A plan in a folder that came from someone else must not reach beyond it."""
    if not (folder / name).parent.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder / DRAFT_FOLDER} names a file outside {folder}, so lavasp did not write it.")
    return folder / name


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that goes even if this process is killed."""
    name = tempfile.mkdtemp(prefix="lavasp-")
    # The pause lets the programs that work in it notice that their parent is gone.
    with _unless_killed("sh", "-c", 'rm -rf "$0"; sleep 1; rm -rf "$0"', name):
        try:
            yield Path(name)
        finally:
            shutil.rmtree(name, ignore_errors=True)


@contextmanager
def _unless_killed(*command: str) -> Iterator[None]:
    """Run `command` only if this process dies within the block. A waiting shell then sees its input end unanswered."""
    if os.name != "posix":
        yield
        return
    silent = subprocess.DEVNULL
    arguments = ["sh", "-c", 'read -r answer || exec "$@"', "lavasp-watcher", *command]
    # In the package's parent folder, so that Python finds this very lavasp.
    watcher = subprocess.Popen(
        arguments,
        stdin=subprocess.PIPE,
        stdout=silent,
        stderr=silent,
        cwd=Path(__file__).parents[1],
        start_new_session=True,
    )
    try:
        yield
    finally:
        watcher.communicate(b"done\n")


if __name__ == "__main__":
    with suppress(InputError), claimed(Path(sys.argv[1])):  # whoever else holds the folder has settled it
        pass
