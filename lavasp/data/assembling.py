"""From what the files hold to one `Dataset`: cut, label, preprocess, join, group."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data import deap
from lavasp.data.continuous import Content, Continuous, known_rate
from lavasp.data.cutting import cut, cut_again, settle_cutting
from lavasp.data.dataset import Dataset, join
from lavasp.data.grouping import grouped, with_ids_settled, with_shared_names
from lavasp.data.labels import as_labels
from lavasp.data.naming import Facts
from lavasp.data.options import Options
from lavasp.data.repeating import Repeat
from lavasp.errors import InputError, unknown_name
from lavasp.network.preprocessing import Preprocessed, Preprocessing


def assemble(
    items: list[tuple[Path, Content, Facts]], options: Options, repeat: Repeat | None, label_note: str
) -> Dataset:
    notes: list[str] = []
    if recordings := [content for _, content, _ in items if isinstance(content, Continuous)]:
        if repeat:
            options = repeat.cutting(recordings, options)
        elif options.events == "auto" and not options.stop_s and _labels_are_the_files(items, recordings):
            options = options.changed(events="none")
        options, notes = settle_cutting(recordings, options)
        if options.events != "none" and "sub-folders" in label_note and not (repeat or items[0][2]["is_listed"]):
            notes.append("Labels come from events. For the sub-folders' names as labels, set data.events: none.")
    parts = []
    for path, content, known in items:
        if isinstance(content, Continuous):
            part = cut(content, options)
            if len(part) == 0:
                notes += [*part.notes, f"{known['file']}{content.place} gives no trials."]
                continue
        elif content.is_table:
            part = content
            if options.concerns_time:
                raise InputError(f"{path} is read as a table, which cannot be cut, filtered or resampled.")
        else:
            part = content if repeat and repeat.fits(content) else cut_again(content, options, path)
        if part.y is None and "label" in known and "label" not in part.origins:
            if known.get("doubt") and not (known["is_listed"] or repeat or part.is_table):
                raise InputError(known["doubt"])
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
    named = data
    if options.group_by in (None, "name") and not any("session" in content.origins for _, content, _ in items):
        named = with_shared_names(data, {known["file"]: known.get("name_parts", ()) for *_, known in items})
    is_settled = named is not data or options.group_by or repeat
    data = named if is_settled else with_ids_settled(data, recordings if options.events == "none" else [])
    options = options.changed(layout="table" if data.is_table else "signals")
    reading = options.model_dump(exclude_defaults=True, exclude={"group_by"})
    return grouped(replace(data, reading=reading).noting(*notes), options.group_by)


def _labels_are_the_files(items: list[tuple[Path, Content, Facts]], recordings: list[Continuous]) -> bool:
    """Labels that the user gave to whole files come before events, and guessed ones before events of one kind."""
    if all(known.get("is_listed") for *_, known in items):
        return True
    kinds = {event.name for one in recordings for events in one.events.values() for event in events}
    return len(kinds) == 1 and len({known.get("label") for *_, known in items}) > 1


def _placed(part: Dataset, known: Facts) -> Dataset:
    """With its file's label and origins. Sessions and recordings get names that are unique in the whole set."""
    origins: Facts = {name: known[name] for name in ("file", "subject", "name", "session", "is_test") if name in known}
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
        renaming = options.classes if isinstance(options.classes, dict) else {name: name for name in options.classes}
        new_name = {str(old): new for old, new in renaming.items()}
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
