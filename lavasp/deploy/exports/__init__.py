"""A placed network in other programs' formats. Each module has `wiring_of`, `obstacles` and `write`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lavasp import __version__, drafts, records
from lavasp.deploy.exports import lava, loihi1, netx, nir, sanafe
from lavasp.deploy.exports.common import Vectors
from lavasp.deploy.placement import PlacedNetwork
from lavasp.errors import InputError, unknown_name
from lavasp.files import refuse_to_overwrite
from lavasp.network.description import Network
from lavasp.network.trials import Trials
from lavasp.network.wiring import Wiring

_MODULES = {"lava": lava, "loihi1": loihi1, "nir": nir, "netx": netx, "sanafe": sanafe}
FORMATS = tuple(_MODULES)

Formats = str | Sequence[str] | None


def format_names(formats: Formats) -> list[str]:
    """From a list, or text with commas. None means all."""
    if formats is None:
        return list(FORMATS)
    names = [str(name).strip().lower() for name in (formats.split(",") if isinstance(formats, str) else formats)]
    for name in names:
        if name not in FORMATS:
            raise InputError(unknown_name("format", name, FORMATS))
    return list(dict.fromkeys(names))


def wiring_of(network: Network, format_name: str) -> Wiring:
    wiring: Wiring = _MODULES[format_names([format_name])[0]].wiring_of(network)
    return wiring


def plan(placed: PlacedNetwork, formats: Formats) -> tuple[list[str], dict[str, str]]:
    """The formats to write, and why each other one is skipped. One that was asked for by name is refused instead."""
    names = format_names(formats)
    skipped = {name: reasons for name in names if (reasons := " ".join(_MODULES[name].obstacles(placed)))}
    if skipped and formats is not None:
        raise InputError(
            "\n".join(f"The format {name} cannot express this network. {why}" for name, why in skipped.items())
        )
    return [name for name in names if name not in skipped], skipped


def record_names(names: Sequence[str]) -> list[str]:
    """The file that lists each of these exports' files."""
    return [f"{name}/{records.ABOUT_FILE}" for name in names]


def check_room(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    """Refuse unless each export's folder is new or, with `overwrite`, an earlier export that no one has edited."""
    for name, record_name in zip(names, record_names(names), strict=True):
        path, listed = folder / name, records.listed_files(folder, record_name)
        if listed:
            refuse_to_overwrite(folder, [name], overwrite)
            records.check_room(folder, listed, [file for file, is_unchanged in listed.items() if is_unchanged])
        elif path.is_symlink() or (path.exists() and not _is_emptied(path)):
            raise InputError(
                f"{path} is not an earlier export, so it is not overwritten. Move it, or choose another folder."
            )


def _is_emptied(path: Path) -> bool:
    """Whether a folder holds only the cache that Python leaves in a bundle that has been run."""
    return path.is_dir() and {entry.name for entry in path.iterdir()} == {"__pycache__"}


def export(
    placed: PlacedNetwork, folder: Path, formats: Formats, trials: Trials | None, overwrite: bool
) -> dict[str, Any]:
    """Write the formats into a folder that may hold other files, all or none."""
    names = plan(placed, formats)[0]
    with drafts.claimed(folder):
        check_room(folder, names, overwrite)
        with drafts.drafting(folder) as draft:
            result = write(placed, draft, formats, trials)
            records.replace_result(folder, records.own_files(folder, record_names(names)))
    return result


def write(placed: PlacedNetwork, draft: Path, formats: Formats, trials: Trials | None) -> dict[str, Any]:
    """Write a folder for each format into a draft folder."""
    names, skipped = plan(placed, formats)
    vectors = Vectors.of(placed, trials)
    for name in names:
        folder = draft / name
        folder.mkdir()
        about = {"format": name, "lavasp": __version__, "target": placed.target.name, "test_vectors": vectors.kind}
        about |= _MODULES[name].write(placed, vectors, folder)
        records.write_record(folder / records.ABOUT_FILE, about, drafts.files_in(folder))
    return {"written": names, "skipped": skipped}
