"""Tables whose rows are independent observations, as PCA takes them."""

from pathlib import Path

import numpy as np

from lavasp.data.columns import columns_for, given_label_column, origins_of, signal_columns
from lavasp.data.dataset import Dataset
from lavasp.data.labels import as_labels
from lavasp.data.options import Options
from lavasp.data.tables import Table, read_table
from lavasp.errors import InputError
from lavasp.network.fields import Array

_MOST_CLASSES = 50


def read_rows(table: Table, options: Options, label_column: str | None) -> Dataset:
    """`label_column` is that of `find_label_column`."""
    usual = [name for name in signal_columns(table) if name != label_column and not table.is_text(name)]
    names = table.columns if options.channels else usual
    by_name = options.channels and not table.has_header and not all(str(one).isdigit() for one in options.channels)
    rows, chosen = options.pick(None if by_name else names, len(usual if by_name else names), table.path)
    columns = [(usual if by_name else names)[row] for row in rows]
    if label_column in columns:
        raise InputError(f"{table.path}: column {label_column} is both the label and one of data.channels.")
    if not columns:
        raise InputError(f"{table.path} has no columns of numbers to use.")
    y = None if label_column is None else table.labels(label_column)
    data = Dataset(np.ascontiguousarray(table.numbers(columns).T), y, channels=chosen, description="table")
    if label_column and options.label_column is None:
        data = data.noting(f"Column {label_column} holds labels and is no feature. data.label_column changes that.")
    if not options.channels and (others := [name for name in table.columns if name not in (*columns, label_column)]):
        data = data.noting(f"Left out columns of text, time or ids: {', '.join(others)}.")
    return data.with_origins(**origins_of(table, label_column))


def find_label_column(table: Table, options: Options) -> str | None:
    """The given column, or one named like a label, or one of text, or an outer one of a few whole numbers."""
    if options.label_column is not None:
        return given_label_column(table, options)
    kept = {
        table.columns[one - 1] if isinstance(one, int) and 0 < one <= len(table.columns) else one
        for one in options.channels or ()
    }
    free = [name for name in signal_columns(table) if name not in kept]
    n_values = {name: table.n_distinct(name) for name in table.columns}
    few = [name for name in free if n_values[name] <= min(_MOST_CLASSES, len(table) / 2)]
    outer = [name for name in (table.columns[-1], *signal_columns(table)[:1]) if name in few]
    counted = [
        name
        for name in outer
        if not table.is_text(name)
        and table.labels(name).dtype.kind == "i"
        and (n_values[name] < np.median(list(n_values.values())) / 2 or name.lower() == "y")
    ]
    named = [name for name in columns_for(table, "label") if name not in kept]
    texts = [name for name in few if table.is_text(name) and n_values[name] > 1]
    if len(texts) > 1 and not named:
        raise InputError(f"{table.path}: any of {', '.join(texts)} could hold the labels. Set data.label_column.")
    return next(iter([*named, *texts, *counted]), None)


def read_labels(path: Path, n_expected: int, of_what: str) -> Array:
    """A file of one label for each trial or row, down a column or along a row."""
    table = read_table(path)
    if len(table) == 1 and len(table.columns) > 1:
        labels = as_labels([table.labels(column)[0] for column in table.columns])
    else:
        columns = columns_for(table, "label") or signal_columns(table) or table.columns
        if len(columns) > 1:
            raise InputError(f"{path} has {len(columns)} columns, but must have one label on each line.")
        labels = table.labels(columns[0])
    if len(labels) != n_expected:
        raise InputError(
            f"{path} holds {len(labels)} labels, the last on line {table.line_numbers[-1]}, "
            f"but there are {n_expected} {of_what}."
        )
    return labels
