"""Telling signals from the time, index, marker and label columns beside them."""

import re

import numpy as np

from lavasp.data.options import Options
from lavasp.data.roles import origins_in
from lavasp.data.tables import Table
from lavasp.errors import InputError, unknown_name
from lavasp.network.fields import Array

# Headsets put these before their electrodes' names, and other words before motion, quality and band power.
_ELECTRODE_PREFIX = re.compile(r"eeg\.|exg channel ", re.IGNORECASE)


def columns_for(table: Table, *roles: str) -> list[str]:
    """The columns that have one of these roles, in the order of the roles."""
    return [name for role in roles for name, found in table.roles.items() if found == role]


def given_label_column(table: Table, options: Options) -> str | None:
    """`label_column` is a name, or a position that counts from 1 or back from -1."""
    given, columns = options.label_column, table.columns
    if isinstance(given, str):
        if given not in columns:
            raise InputError(f"{table.path}: {unknown_name('label column', given, columns)}")
        return given
    if given and abs(given) > len(columns):
        raise InputError(f"{table.path} has {len(columns)} columns, so column {given} cannot hold its labels.")
    return columns[given - (given > 0)] if given else None


def origins_of(table: Table, label_column: str | None) -> dict[str, Array]:
    """An `id` column that was chosen as the labels makes no groups."""
    roles = {name: role for name, role in table.roles.items() if (name, role) != (label_column, "name")}
    return origins_in(roles, table.labels)


def signal_columns(table: Table, clock_allowed: bool = True) -> list[str]:
    if not table.has_header:
        return table.columns[1:] if clock_allowed and starts_with_clock(table) else table.columns
    signals = [name for name in table.columns if table.roles[name] is None]
    return [name for name in signals if _ELECTRODE_PREFIX.match(name)] or signals


def starts_with_clock(table: Table) -> bool:
    """An unnamed first column that rises evenly throughout counts time or rows."""
    values = table.cells[table.columns[0]]
    if table.has_header or values.dtype.kind not in "iuf" or len(values) < 8 or len(table.columns) < 2:
        return False
    rises = np.diff(values)
    return bool(rises.min() > 0 and rises.max() <= 1.5 * rises.min())
