"""Whether text files are tables, signals or the labels of other files."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from lavasp.data.clock import is_timed
from lavasp.data.columns import starts_with_clock
from lavasp.data.continuous import Content
from lavasp.data.naming import Facts
from lavasp.data.options import Options
from lavasp.data.plain_tables import find_label_column, read_labels, read_rows
from lavasp.data.signal_text import read_signals
from lavasp.data.tables import Table, read_tables
from lavasp.errors import InputError

_LABEL_FILE = re.compile(r"(.*[-_ ])?(labels?|targets?|classes|y)([-_ ](train|test|data).*)?", re.IGNORECASE)


def read_texts(files: list[Path], facts: list[Facts], options: Options) -> list[list[Content]]:
    """What each file holds. A file of labels holds nothing of its own, and may add to the `facts` of the others."""
    tables = read_tables(files)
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
        return _as_tables(tables, is_wide if wide else [True] * len(tables), facts, options)
    if n_label_files == 1 and len(wide) > 1:
        in_order = iter(read_labels(files[is_wide.index(False)], len(wide), "trial files").tolist())
        for known, holds_data in zip(facts, is_wide, strict=True):
            known.update({"label": next(in_order), "is_listed": True} if holds_data else {})
        tables_read = wide
    else:
        tables_read = tables
    # A channel that rises evenly in only a few trials is no clock.
    has_clock = all(table.has_header or starts_with_clock(table) for table in tables_read)
    read = {table.path: read_signals(table, options, has_clock) for table in tables_read}
    return [read.get(path, []) for path in files]


def _as_tables(tables: list[Table], is_wide: list[bool], facts: list[Facts], options: Options) -> list[list[Content]]:
    wide = [index for index, holds_data in enumerate(is_wide) if holds_data]
    narrow = [index for index, holds_data in enumerate(is_wide) if not holds_data]
    label_column = find_label_column(max((tables[i] for i in wide), key=len), options)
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
