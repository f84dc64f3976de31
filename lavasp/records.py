"""Knowing which files in a folder lavasp wrote, since it removes or replaces no others.

Each result has a record, such as summary.json or an export's about.json. Its key `files` gives the SHA-256 of the files
that were written with it, so a file that someone has changed or put there since is not taken for lavasp's.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lavasp import __version__, drafts
from lavasp.errors import InputError
from lavasp.files import write_json

SUMMARY_FILE, DEPLOY_FILE, STUDY_FILE, ABOUT_FILE = "summary.json", "deploy.json", "study.json", "about.json"
MODEL_FILE, CHIP_FILE, REPORT_FILE = "model.lavasp", "chip.lavasp", "report.html"
STUDY_FILES = ["study.md", "figure-7.png", "figure-10.png", "figure-11.png", "figure-13.png"]

# The keys by which each kind of record is known.
_KEYS = {
    SUMMARY_FILE: {"lavasp", "config", "split"},
    DEPLOY_FILE: {"target", "quantisation", "placement"},
    STUDY_FILE: {"config", "split", "networks"},
    ABOUT_FILE: {"lavasp", "format", "test_vectors"},
}
_SEAL = b"\n<!-- SHA-256 of all that is above: "
_LAYER_FILES = ["inputs.csv", "test_vectors.npz"]
# The records of 0.1 list no files, but what was written with them always had these names.
_UNLISTED_FILES = {
    SUMMARY_FILE: [MODEL_FILE],
    DEPLOY_FILE: [CHIP_FILE],
    STUDY_FILE: STUDY_FILES,
    "lava": [
        *("run.py", "host.py", "stock_graph.py", "band_pass.py", "izhikevich.py", "core_map.json"),
        *("network.npz", "encoder.npz", "readout.npz", "test_vectors.npz"),
    ],
    "loihi1": ["parameters.npz", *_LAYER_FILES],
    "nir": ["network.nir", *_LAYER_FILES],
    "netx": _LAYER_FILES,
    "sanafe": ["network.yaml", *_LAYER_FILES],
}
_UNLISTED_SCRIPTS = {"5995356f18ba97ea", "56cc614ac801000e", "4960479c78894896", "fefee3ff07c020ed", "38d0961b0cb27354"}
_COPYING_SECONDS = 60  # a folder's copy gets its files' times in any order


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_record(path: Path, content: dict[str, Any], names: Iterable[str]) -> None:
    """Add `files` to `content` for those of `names` that lie beside `path`, and write it."""
    content.setdefault("lavasp", __version__)
    content["files"] = {name: digest(path.parent / name) for name in names if (path.parent / name).exists()}
    write_json(path, content)


def read_record(path: Path) -> dict[str, Any] | None:
    """None unless the file is a record of lavasp's."""
    if _is_plain_file(path):
        with suppress(ValueError, RecursionError):
            content = json.loads(path.read_bytes())
            if isinstance(content, dict) and _KEYS[path.name] <= content.keys():
                return content
    return None


def own_files(folder: Path, record_names: Iterable[str]) -> list[str]:
    """Records such as "nir/about.json" and the files that are still as they list them, relative to `folder`."""
    return [name for one in record_names for name, is_unchanged in listed_files(folder, one).items() if is_unchanged]


def listed_files(folder: Path, record_name: str) -> dict[str, bool]:
    """A record and those of its files that exist, each with whether it is unchanged. A report is its own record."""
    path = folder / record_name
    if path.name == REPORT_FILE:
        return {record_name: is_own_page(path)} if _is_plain_file(path) else {}
    record = None if path.parent != folder and path.parent.is_symlink() else read_record(path)
    if record is None:
        return {}
    is_listed = isinstance(record.get("files"), dict)
    names: Any = record["files"] if is_listed else _unlisted(path, record)
    files = {record_name: True}
    for one in sorted(path.parent.iterdir()):
        if one.name in names:
            is_unchanged = _is_plain_file(one) and (
                names[one.name] == digest(one) if is_listed else _seems_unchanged(one, path)
            )
            files[one.relative_to(folder).as_posix()] = is_unchanged
    return files


def sealed(page: bytes) -> bytes:
    """A report with its digest. It can be written again at any time, so its summary does not list it."""
    return page + _SEAL + hashlib.sha256(page).hexdigest().encode() + b" -->\n"


def is_own_page(path: Path) -> bool:
    if not _is_plain_file(path):
        return False
    content = path.read_bytes()
    if _SEAL in content:
        return sealed(content.rpartition(_SEAL)[0]) == content
    return b"<title>lavasp report: " in content and content.endswith(b"</html>")  # as 0.1 wrote it


def _unlisted(path: Path, record: dict[str, Any]) -> list[str]:
    if path.name == ABOUT_FILE:
        return [*_UNLISTED_FILES.get(str(record["format"]), ()), *record.get("neurons_of_file", ())]
    return _UNLISTED_FILES[path.name] + [CHIP_FILE] * ("quantisation" in record)


def _seems_unchanged(path: Path, record_path: Path) -> bool:
    """For a file that no record lists: a script is known by its digest, and any other is no newer than its record."""
    if path.suffix == ".py":
        return digest(path)[:16] in _UNLISTED_SCRIPTS
    return path.stat().st_mtime <= record_path.stat().st_mtime + _COPYING_SECONDS


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def check_room(folder: Path, names: Iterable[str], own: Collection[str]) -> None:
    """Refuse if any of `names`, which are about to be written, is taken by something other than `own` files."""
    for name in names:
        path = folder / name
        if name not in own and (path.is_symlink() or path.exists()):
            raise InputError(
                f"{path} was not written by lavasp with a result in this folder, or has changed since, so it is not "
                "replaced. Move it, or choose another --out."
            )


def replace_result(folder: Path, own: Collection[str], renamed: Mapping[str, str] | None = None) -> None:
    """Put the files of the folder's draft in the place of the earlier result's `own` files.

    `renamed` maps new names to files of the folder that become part of the result. Whatever describes other files goes
    first and comes last, so that it never stands beside files that it does not describe.
    """

    def describes_others(name: str) -> bool:
        return Path(name).name in (*_KEYS, REPORT_FILE)

    drafted = drafts.files_in(folder / drafts.DRAFT_FOLDER)
    moves = {name: f"{drafts.DRAFT_FOLDER}/{name}" for name in drafted} | dict(renamed or {})
    check_room(folder, moves, own)
    drafts.publish(
        folder,
        {name: moves[name] for name in sorted(moves, key=describes_others)},
        sorted(set(own) - set(moves.values()), key=lambda name: (not describes_others(name), name)),
    )
