"""From a path to a `Dataset`: finding its files and what their names and listings say."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from lavasp.data import folders, named
from lavasp.data.assembling import assemble
from lavasp.data.continuous import Content, Continuous
from lavasp.data.dataset import Dataset
from lavasp.data.listings import Listing, find_listing, is_manifest, read_manifest
from lavasp.data.naming import facts_from_names, relative_names
from lavasp.data.options import Options
from lavasp.data.reading import data_files, read_files
from lavasp.data.repeating import Repeat
from lavasp.errors import InputError
from lavasp.network.description import Network

NAMES = ("demo", "wrist")


def load_dataset(path: str | os.PathLike[str], **options: Any) -> Dataset:
    """Read a file, a folder or a zip. The text "demo" is synthetic EEG, and "wrist" downloads that set.

    `options` are the keys of a config's `data` section. docs/data.md explains them.
    """
    return _load(path, Options.checked(options), None)


def load_for_model(path: str | os.PathLike[str], network: Network, labelled: bool = True) -> Dataset:
    """Read data as a model's training data was read. Unless `labelled`, no trial is left out for its label."""
    repeat = Repeat(network.recording, labelled, list(map(str, getattr(network.readout, "classes", ()))))
    return _load(path, repeat.options(), repeat)


def _load(path: str | os.PathLike[str], options: Options, repeat: Repeat | None) -> Dataset:
    if path == "":  # as from an unset shell variable; Path would take it for the current folder
        raise InputError("The path of the data is empty.")
    if path == "demo":
        demo = named.synthetic_eeg()
        options.rate_hz(demo.sfreq, path)
        demo = demo.with_channels(*options.pick(demo.channels, demo.n_channels, path))
        return assemble([(Path(path), demo, {"file": path})], options, repeat, "")
    source = named.fetch_wrist() if path == "wrist" else Path(path).expanduser()
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    files = folders.visible_files(source) if source.is_dir() else [source]
    if len(files) == 1 and files[0].suffix.lower() == ".zip":
        with folders.unpacked(files[0]) as folder:
            return _read(folder, folders.visible_files(folder), options, repeat)
    return _read(source, files, options, repeat)


def _read(source: Path, files: list[Path], options: Options, repeat: Repeat | None) -> Dataset:
    root, listing = source.parent, None
    if source.is_dir():
        root = Path(os.path.commonpath([path.parent for path in files])) if files else source
        listing = find_listing(files, root)
    elif source.suffix.lower() in folders.TEXT_SUFFIXES and is_manifest(source):
        listing = read_manifest(source, folders.visible_files(root))
    if listing is None:
        files, notes = data_files(files, source)
        listing = Listing(files, [{} for _ in files], "", None, tuple(notes))
    elif options.layout == "auto":
        options = options.changed(layout="signals")
    names = relative_names(listing.files, root, options.pattern)
    from_names, label_note = facts_from_names(names, options.pattern, repeat is None)
    facts = [
        {**guessed, **listed, "file": str(name), "is_listed": "label" in listed or "{label}" in (options.pattern or "")}
        | ({"name_parts": ()} if "session" in listed else {})
        for guessed, listed, name in zip(from_names, listing.facts, names, strict=True)
    ]
    contents = read_files(listing.files, facts, options.changed(channels=None) if listing.channels else options)
    items = [
        (path, _with_names(one, listing, options), known)
        for path, content, known in zip(listing.files, contents, facts, strict=True)
        for one in content
    ]
    data = assemble(items, options, repeat, label_note).noting(*listing.notes)
    count = f"{n_files} files" if (n_files := len({path for path, _, _ in items})) > 1 else ""
    return replace(data, description=", ".join(filter(None, [data.description, count, listing.description])))


def _with_names(content: Content, listing: Listing, options: Options) -> Content:
    """Channel names from a file of their own."""
    if listing.channels is None or not isinstance(content, Continuous):
        return content
    names, n_channels = content.channels or listing.channels, len(content.signals)
    if len(names) != n_channels:
        raise InputError(f"{content.path} has {n_channels} channels, but there are {len(names)} feature names.")
    rows, chosen = options.pick(names, n_channels, content.path)
    return replace(content, signals=content.signals[rows], channels=chosen)
