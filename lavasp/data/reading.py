"""Choosing the reader for each file. Readers are imported on use, since pandas and MNE are slow to load."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from lavasp.data import eeg
from lavasp.data.arrays import read_arrays
from lavasp.data.continuous import Continuous
from lavasp.data.dataset import Dataset
from lavasp.data.events import events_key, recording_key, with_events_file
from lavasp.data.folders import TEXT_SUFFIXES
from lavasp.data.naming import Facts
from lavasp.data.options import Options
from lavasp.data.uea import read_ts
from lavasp.errors import InputError

Content = Continuous | Dataset

# A folder is read as the first of these kinds that it holds. Later kinds are then notes and side files.
_KINDS = (set(eeg.FORMATS), {".ts"}, {".npz", ".mat"}, TEXT_SUFFIXES, {".dat"})
_LABEL_FILE = re.compile(r"(.*[-_ ])?(labels?|targets?|classes|y)([-_ ](train|test|data).*)?", re.IGNORECASE)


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
    from_text = _read_texts([files[i] for i in texts], [facts[i] for i in texts], options) if texts else []
    read = dict(zip(texts, from_text, strict=True))
    contents = [read[index] if index in read else _read_file(path, options) for index, path in enumerate(files)]
    beside = {
        (folder, key): path
        for folder in {path.parent for path in files}
        for path in sorted(folder.iterdir())
        if (key := events_key(path))
    }
    for path, content in zip(files, contents, strict=True):
        events_path = beside.get((path.parent, recording_key(path)))
        if events_path and options.events in ("auto", "file") and content and isinstance(content[0], Continuous):
            content[0] = with_events_file(content[0], events_path)
    return contents


def _read_file(path: Path, options: Options) -> list[Content]:
    suffix = path.suffix.lower()
    if suffix in eeg.FORMATS:
        return [eeg.read_eeg(path, options)]
    if suffix in (".npz", ".mat", ".dat"):
        return list(read_arrays(path, options))
    if suffix != ".ts":
        raise InputError(f"{path} is of no kind that lavasp reads.")
    data = replace(read_ts(path), sfreq=options.sfreq_hz)
    return [data.with_channels(*options.pick(None, data.n_channels, path))]


def _read_texts(files: list[Path], facts: list[Facts], options: Options) -> list[list[Content]]:
    from lavasp.data.columns import starts_with_clock
    from lavasp.data.signal_text import is_timed, read_signals
    from lavasp.data.tables import read_table

    tables = [read_table(path) for path in files]
    is_wide = [len(table.columns) > 1 and not _LABEL_FILE.fullmatch(table.path.stem) for table in tables]
    wide = [table for table, holds_data in zip(tables, is_wide, strict=True) if holds_data]
    n_label_files = len(tables) - len(wide)
    if options.layout == "auto":
        labels = Counter(known.get("label") for known in facts)
        # One file for each class, or for each side of a split, cannot be one trial each.
        are_few = len(wide) == 1 or (len(wide) == 2 and "is_test" in facts[0]) or max(labels.values()) == 1
        is_table = bool(wide) and are_few and not options.concerns_time and not any(map(is_timed, wide))
    else:
        is_table = options.layout == "table"
    if is_table:
        return _read_tables(tables, is_wide if wide else [True] * len(tables), facts, options)
    if n_label_files == 1 and len(wide) > 1:
        from lavasp.data.plain_tables import read_labels

        in_order = iter(read_labels(files[is_wide.index(False)], len(wide), "trial files").tolist())
        for known, holds_data in zip(facts, is_wide, strict=True):
            known.update({"label": next(in_order), "is_listed": True} if holds_data else {})
        tables_read = wide
    else:
        tables_read = tables
    # A channel that rises evenly in only a few trials is no clock.
    has_clock = all(table.has_header or starts_with_clock(table) for table in tables_read)
    read = {table.path: read_signals(table, options, has_clock) for table in tables_read}
    return [[read[path]] if path in read else [] for path in files]


def _read_tables(tables: list[Any], is_wide: list[bool], facts: list[Facts], options: Options) -> list[list[Content]]:
    from lavasp.data.plain_tables import find_label_column, read_labels, read_rows

    wide = [index for index, holds_data in enumerate(is_wide) if holds_data]
    narrow = [index for index, holds_data in enumerate(is_wide) if not holds_data]
    label_column = find_label_column(max((tables[i] for i in wide), key=lambda table: len(table.frame)), options)
    contents: list[list[Content]] = [[] for _ in tables]
    for index in wide:
        table = tables[index]
        if label_column is not None and label_column not in table.columns:
            raise InputError(f"{table.path} lacks the label column {label_column}, which another file has.")
        data = read_rows(table, options, label_column)
        if narrow:
            partners = [i for i in narrow if facts[i].get("is_test") == facts[index].get("is_test")]
            if len(partners) != 1 or len(narrow) != len(wide):
                names = ", ".join(tables[i].path.name for i in narrow)
                raise InputError(
                    f"It is unclear which of the one-column files holds the labels of {table.path}: {names}."
                )
            path = tables[partners[0]].path
            data = replace(data, y=read_labels(path, len(data), f"rows in {table.path.name}"))
            data = data.noting(f"Labels come from {path.name}.")
        elif "label" in facts[index] and len(wide) > 1 and not options.label_column:
            data = replace(data, y=None)  # the files are the classes
        contents[index] = [data]
    return contents
