"""A table's rows as trials of one step."""

from dataclasses import replace
from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.network.trials import Trials


def as_rows(X: Any, columns: Any = None) -> Trials:
    """Check a (rows, columns) array or data frame. Columns with names are matched by name later."""
    if isinstance(X, Trials):
        if X.total_steps != len(X):
            raise InputError("This model takes a table of (rows, columns), not recordings.")
        return X
    if columns is None and all(isinstance(name, str) for name in getattr(X, "columns", [0])):
        columns = X.columns
    try:
        if np.asarray(X).dtype.kind == "c":
            raise TypeError("it holds complex ones")
        table = np.asarray(X, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a dense table of real numbers: {error}.") from error
    if table.ndim != 2 or table.size == 0:
        raise InputError(f"X must have shape (rows, columns) and a value, but has {table.shape}.")
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(f"X holds NaN or infinity in row {row}, column {column} (counted from 0).")
    if columns is not None and not len(columns) == len(set(columns)) == table.shape[1]:
        raise InputError(f"Expected {table.shape[1]} distinct column names, but got {list(columns)}.")
    return replace(Trials.stack(table[:, :, None]), channels=None if columns is None else tuple(columns))
