"""Choosing the reader for each file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from lavasp.data import eeg
from lavasp.data.arrays import read_arrays
from lavasp.data.continuous import Content, Continuous
from lavasp.data.events import events_key, recording_key, with_events_file
from lavasp.data.folders import TEXT_SUFFIXES
from lavasp.data.naming import Facts
from lavasp.data.options import Options
from lavasp.data.uea import read_ts
from lavasp.errors import InputError

Reader = Callable[[Path, Options], Sequence[Content]]

# A new format is an entry here. Delimited text is not, since its files are judged together.
READERS: dict[str, Reader] = {
    **dict.fromkeys(eeg.FORMATS, lambda path, options: [eeg.read_eeg(path, options)]),
    ".ts": lambda path, options: [read_ts(path, options)],
    **dict.fromkeys([".npz", ".mat", ".dat"], read_arrays),
}
# A folder is read as the first of these kinds that it holds. Later kinds are then notes and side files.
_KINDS = (set(eeg.FORMATS), {".ts"}, set(READERS) - {*eeg.FORMATS, ".ts", ".dat"}, TEXT_SUFFIXES, {".dat"})


def data_files(files: list[Path], source: Path) -> tuple[list[Path], list[str]]:
    """The files to read, and a note on any of another readable kind."""
    files = [path for path in files if events_key(path) is None]
    # Derived copies and original exports lie beside the recordings of a BIDS set.
    files = [path for path in files if not {"derivatives", "sourcedata"} & set(path.parts[len(source.parts) :])]
    by_kind = [found for kind in _KINDS if (found := [path for path in files if path.suffix.lower() in kind])]
    if not by_kind:
        suffixes = sorted(suffix for kind in _KINDS for suffix in kind)
        raise InputError(f"{source} holds no recordings that lavasp reads: {', '.join(suffixes)} or a zip of them.")
    chosen = by_kind[0]
    if chosen[0].suffix.lower() in TEXT_SUFFIXES and len(by_kind) > 1 and len(by_kind[1]) > len(chosen):
        chosen = by_kind[1]
    others = [path.name for found in by_kind if found is not chosen for path in found]
    return chosen, [f"Left out {len(others)} files of another kind, such as {others[0]}."] if others else []


def read_files(files: list[Path], facts: list[Facts], options: Options) -> list[list[Content]]:
    """What each file holds. A file of labels for another file holds nothing of its own."""
    texts = [index for index, path in enumerate(files) if path.suffix.lower() in TEXT_SUFFIXES]
    read: dict[int, list[Content]] = {}
    if texts:
        from lavasp.data.text_files import read_texts  # brings pandas

        read = dict(zip(texts, read_texts([files[i] for i in texts], [facts[i] for i in texts], options), strict=True))
    contents = [read[index] if index in read else _read_file(path, options) for index, path in enumerate(files)]
    beside = {
        (folder, key): path
        for folder in {path.parent for path in files}
        for path in sorted(folder.iterdir())
        if (key := events_key(path))
    }
    for path, content in zip(files, contents, strict=True):
        events_path = beside.get((path.parent, recording_key(path)))
        if (
            events_path
            and options.events in ("auto", "file")
            and len(content) == 1
            and isinstance(content[0], Continuous)
        ):
            content[0] = with_events_file(content[0], events_path)
    return contents


def _read_file(path: Path, options: Options) -> list[Content]:
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path} is of no kind that lavasp reads.")
    return list(READERS[path.suffix.lower()](path, options))
