"""A placed network in other programs' formats. Each module has `wiring_of`, `obstacles` and `write`."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lavasp import __version__
from lavasp.deploy.exports import lava, loihi1, netx, nir, sanafe
from lavasp.deploy.exports.common import Vectors
from lavasp.deploy.placement import PlacedNetwork
from lavasp.errors import InputError, unknown_name
from lavasp.files import refuse_to_overwrite, write_json
from lavasp.network.description import Network
from lavasp.network.trials import Trials
from lavasp.network.wiring import Wiring

ABOUT_FILE = "about.json"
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


def check_room(folder: Path, names: Sequence[str], overwrite: bool) -> None:
    """Overwriting deletes whole folders, so it is only for those that an export made."""
    refuse_to_overwrite(folder, list(names), overwrite)
    for path in (folder / name for name in names):
        if path.is_symlink() or (path.exists() and not (path / ABOUT_FILE).is_file()):
            raise InputError(
                f"{path} is not an earlier export, so it is not overwritten. Move it, or choose another folder."
            )


def export(
    placed: PlacedNetwork, folder: Path, formats: Formats, trials: Trials | None, overwrite: bool
) -> dict[str, Any]:
    names, skipped = plan(placed, formats)
    check_room(folder, names, overwrite)
    vectors = Vectors.of(placed, trials)
    with _staged(folder) as draft:
        for name in names:
            (draft / name).mkdir()
            about = {"format": name, "lavasp": __version__, "target": placed.target.name, "test_vectors": vectors.kind}
            write_json(draft / name / ABOUT_FILE, about | _MODULES[name].write(placed, vectors, draft / name))
    return {"written": names, "skipped": skipped}


def remove(folder: Path, names: Sequence[str]) -> None:
    """Delete earlier exports, and nothing else of these names."""
    for path in (folder / name for name in names):
        if not path.is_symlink() and (path / ABOUT_FILE).is_file():
            shutil.rmtree(path)


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """A draft folder whose contents move into `folder` only once all of them are written."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.is_dir())
    with tempfile.TemporaryDirectory(prefix=".lavasp-", dir=nearest) as name:
        yield Path(name)
        folder.mkdir(parents=True, exist_ok=True)
        for entry in Path(name).iterdir():
            remove(folder, [entry.name])
            entry.rename(folder / entry.name)
