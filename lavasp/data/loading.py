"""From a path to a `Dataset`: list, read, cut, preprocess, join, group."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data import deap, folders, named
from lavasp.data.continuous import Continuous, cut, cut_again, known_rate, settle_cutting
from lavasp.data.dataset import Dataset, join
from lavasp.data.grouping import grouped
from lavasp.data.labels import as_labels
from lavasp.data.listings import Listing, find_listing, is_manifest, read_manifest
from lavasp.data.naming import Facts, facts_from_names, relative_names
from lavasp.data.options import Options
from lavasp.data.reading import Content, data_files, read_files
from lavasp.data.repeating import Repeat
from lavasp.errors import InputError, unknown_name
from lavasp.network.preprocessing import Preprocessed, Preprocessing
from lavasp.network.recording import Recording

NAMES = ("demo", "wrist")


def load_dataset(path: str | os.PathLike[str], **options: Any) -> Dataset:
    """Read a file, a folder or a zip. The text "demo" is synthetic EEG, and "wrist" downloads that set.

    `options` are the keys of a config's `data` section. docs/data.md explains them.
    """
    return _load(path, Options.checked(options), None)


def load_for_model(path: str | os.PathLike[str], recording: Recording, labelled: bool = True) -> Dataset:
    """Read data as a model's training data was read. Unless `labelled`, no trial is left out for its label."""
    repeat = Repeat(recording, labelled)
    return _load(path, repeat.options(), repeat)


def _load(path: str | os.PathLike[str], options: Options, repeat: Repeat | None) -> Dataset:
    if path == "demo":
        demo = named.synthetic_eeg()
        options.rate_hz(demo.sfreq, path)
        demo = demo.with_channels(*options.pick(demo.channels, demo.n_channels, path))
        return _assemble([(Path(path), demo, {"file": path})], options, repeat, "")
    source = named.fetch_wrist() if path == "wrist" else Path(path).expanduser()
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    files = folders.visible_files(source) if source.is_dir() else [source]
    if len(files) == 1 and files[0].suffix.lower() == ".zip":
        with folders.unpacked(files[0]) as folder:
            return _read(folder, options, repeat)
    return _read(source, options, repeat)


def _read(source: Path, options: Options, repeat: Repeat | None) -> Dataset:
    root, files, listing = source.parent, [source], None
    if source.is_dir():
        files = folders.visible_files(source)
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
        for guessed, listed, name in zip(from_names, listing.facts, names, strict=True)
    ]
    contents = read_files(listing.files, facts, options.changed(channels=None) if listing.channels else options)
    items = [
        (path, _with_names(one, listing, options), known)
        for path, content, known in zip(listing.files, contents, facts, strict=True)
        for one in content
    ]
    data = _assemble(items, options, repeat, label_note).noting(*listing.notes)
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


def _assemble(
    items: list[tuple[Path, Content, Facts]], options: Options, repeat: Repeat | None, label_note: str
) -> Dataset:
    notes: list[str] = []
    if recordings := [content for _, content, _ in items if isinstance(content, Continuous)]:
        if repeat:
            options = repeat.cutting(recordings, options)
        elif options.events == "auto" and not options.stop_s and all(known.get("is_listed") for *_, known in items):
            options = options.changed(events="none")  # labels that the user gave to whole files come first
        options, notes = settle_cutting(recordings, options)
    parts = []
    for path, content, known in items:
        if isinstance(content, Continuous):
            part = cut(content, options)
            if len(part) == 0:
                notes += [*part.notes, f"{known['file']} gives no trials."]
                continue
        elif content.is_table:
            part = content
            if options.concerns_time:
                raise InputError(f"{path} is read as a table, which cannot be cut, filtered or resampled.")
        else:
            part = content if repeat and repeat.fits(content) else cut_again(content, options, path)
        if part.y is None and "label" in known and "label" not in part.origins:
            notes += [label_note] * bool(label_note and not known["is_listed"])
        parts.append(_preprocessed(_placed(part, known), options, path))
    if not parts:
        raise InputError(" ".join(["No whole trial can be cut from the data.", *notes[:4]]))

    if repeat and not repeat.labelled:
        data = join([replace(part, y=None) for part in parts])
    else:
        data = _with_classes(join(parts), options)
    if applied := getattr(parts[0].X[0], "preprocessing", None):
        data = replace(data, X=_marked(data.X, applied))
    if options.task and not data.description.startswith("DEAP") and not repeat:
        raise InputError("data.task is for DEAP's files, and these are not in its layout.")
    options = options.changed(layout="table" if data.is_table else "signals")
    reading = options.model_dump(exclude_defaults=True, exclude={"group_by"})
    return grouped(replace(data, reading=reading).noting(*notes), options.group_by)


def _placed(part: Dataset, known: Facts) -> Dataset:
    """With its file's label and origins. Sessions and recordings get names that are unique in the whole set."""
    origins: Facts = {name: known[name] for name in ("file", "subject", "session", "is_test") if name in known}
    origins |= part.origins
    label = origins.pop("label", known.get("label"))
    if label is not None and (part.y is None or known.get("is_listed")):
        part = replace(part, y=np.broadcast_to(label, len(part)))
    if "subject" in origins and "session" in origins:
        origins["session"] = _joined_text(origins["subject"], origins["session"])
    if not part.is_table:
        origins["recording"] = (
            _joined_text(known["file"], origins["recording"]) if "recording" in origins else known["file"]
        )
    return replace(part, origins={}).with_origins(**origins)


def _joined_text(first: Any, second: Any) -> Any:
    return np.char.add(np.char.add(np.asarray(first).astype(str), "/"), np.asarray(second).astype(str))


def _preprocessed(part: Dataset, options: Options, path: Path) -> Dataset:
    try:
        if part.is_table and not np.isfinite(part.X).all():
            raise InputError(f"row {np.isfinite(part.X).all(axis=1).argmin() + 1} holds a missing value.")
        if not part.is_table:
            part.trials  # noqa: B018 (checked here, where the file can be named)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    low_hz, high_hz = options.band_hz or (None, None)
    if not (low_hz or high_hz or options.resample_hz):
        return part
    steps = Preprocessing(known_rate(part.sfreq, path), low_hz, high_hz, options.resample_hz)
    X = steps.apply(part.X) if isinstance(part.X, np.ndarray) else list(map(steps.apply, part.X))
    return replace(part, X=_marked(X, steps), sfreq=steps.output_hz)


def _marked(X: Any, steps: Preprocessing) -> Any:
    return Preprocessed.mark(X, steps) if isinstance(X, np.ndarray) else [Preprocessed.mark(one, steps) for one in X]


def _with_classes(data: Dataset, options: Options) -> Dataset:
    """Only the chosen classes, under their new names. Labels that are all numbers become numbers."""
    if data.y is None:
        return data
    y = as_labels(data.y) if data.y.dtype.kind == "U" else np.array(data.y)
    keep = y.astype(str) != deap.UNRATED if options.task == "stress" else np.ones(len(y), bool)
    if options.classes is not None:
        given = (
            options.classes
            if isinstance(options.classes, dict)
            else dict(zip(options.classes, options.classes, strict=True))
        )
        new_name = {str(old): new for old, new in given.items()}
        names = y.astype(str) if set(y.astype(str)) & set(new_name) else data.y.astype(str)
        keep &= np.isin(names, list(new_name))
        if missing := [name for name in new_name if name not in names]:
            message = unknown_name("class", missing[0], set(names.tolist()))
            if not keep.any():
                raise InputError(message)
            data = data.noting(f"No trial is of class {', '.join(missing)}.")
        y = as_labels([new_name.get(name, next(iter(new_name.values()))) for name in names])
    data = replace(data, y=y)
    if keep.all():
        return data
    if not keep.any():
        raise InputError("No trial is rated as stress or calm.")
    return data.take(np.flatnonzero(keep)).noting(f"Left out {np.count_nonzero(~keep)} trials of other classes.")
