"""A table's rows as trials of one step."""

from dataclasses import replace
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.network.trials import UNUSABLE, Trials, as_floats, first_unusable


def as_rows(X: Any, columns: Any = None) -> Trials:
    """Check a (rows, columns) array or data frame. Columns with names are matched by name later."""
    if isinstance(X, Trials):
        if len(X) == 0 or (X.lengths != 1).any():
            raise InputError("This model takes a table of (rows, columns), not recordings.")
        return X
    if columns is None and all(isinstance(name, str) for name in getattr(X, "columns", [0])):
        columns = X.columns
    table = as_floats(X).astype(np.float64, copy=False)
    if table.ndim != 2 or table.size == 0:
        raise InputError(f"X must have shape (rows, columns) and a value, but has {table.shape}.")
    if (position := first_unusable(table)) is not None:
        row, column = divmod(position, table.shape[1])
        raise InputError(f"X holds {UNUSABLE} in row {row}, column {column} (counted from 0).")
    if columns is not None and not len(columns) == len(set(columns)) == table.shape[1]:
        raise InputError(f"Expected {table.shape[1]} distinct column names, but got {list(columns)}.")
    return replace(Trials.stack(table[:, :, None]), channels=None if columns is None else tuple(columns))
