"""From what the files hold to one `Dataset`: cut, label, preprocess, join, group."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.data.classes import with_classes
from lavasp.data.continuous import Content, Continuous
from lavasp.data.cutting import cut, cut_again, is_short, settle_cutting
from lavasp.data.dataset import Dataset, join
from lavasp.data.grouping import grouped, with_ids_settled, with_shared_names
from lavasp.data.labels import in_one_case
from lavasp.data.naming import Facts
from lavasp.data.options import Options
from lavasp.data.overlap import first_steps_on_one_clock
from lavasp.data.preprocessing import preprocess, remembering_preprocessing
from lavasp.data.repeating import Repeat
from lavasp.data.units import check_units
from lavasp.errors import InputError
from lavasp.network.trials import as_trials

_NAMED_LEVELS = ("subject", "name", "session")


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
        parts.append(_checked(_placed(part, known), path))
    if not parts:
        raise InputError(" ".join(["No whole trial can be cut from the data.", *notes[:4]]))

    is_labelled = repeat is None or repeat.labelled
    trained = repeat.recording if repeat else None
    data = join([preprocess(part if is_labelled else replace(part, y=None), options, trained) for part in parts])
    data = data.with_origins(**{key: in_one_case(data.origins[key]) for key in _NAMED_LEVELS if key in data.origins})
    # What was cut here from long recordings has its times already.
    long_ones = [one for one in recordings if not is_short(one)]
    if is_labelled and not data.is_table and (len(long_ones) < len(items) or "start_s" not in data.origins):
        data = _with_overlaps(data, parts)
    data = with_classes(data, options, repeat.classes if repeat else ())
    if repeat is None:
        check_units(data)
        data = remembering_preprocessing(data, parts)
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


def _checked(part: Dataset, path: Path) -> Dataset:
    """Refuse missing or unusable values here, where the file can be named."""
    try:
        if part.is_table and not np.isfinite(part.X).all():
            raise InputError(f"row {np.isfinite(part.X).all(axis=1).argmin() + 1} holds a missing value.")
        if not part.is_table:
            part.trials  # noqa: B018
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return part


def _with_overlaps(data: Dataset, as_recorded: list[Dataset]) -> Dataset:
    """With the steps that say which trials share samples, if any do. A filter would hide that."""
    if data.preprocessing is None:
        trials = as_trials(data.X)
    else:
        trials = as_trials([trial for part in as_recorded for trial in part.X])
    first_steps = first_steps_on_one_clock(trials)
    if first_steps is None:
        return data
    data = data.with_origins(first_step=first_steps, end_step=first_steps + trials.lengths)
    return data.noting("Some trials share samples, so no split puts them on different sides.")
