"""Delimited text as columns. pandas parses, and a fault is named by its line."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from lavasp.data.dialect import BLANK_OR_COMMENT, find_decimal_mark, find_delimiter, find_header, split_cells
from lavasp.data.labels import as_labels
from lavasp.data.roles import Roles, roles_of
from lavasp.errors import InputError
from lavasp.files import read_text
from lavasp.network.fields import Array

_SAMPLED_LINES = 200
_MOST_BATCH_BYTES = 1 << 21
# Also with groups of thousands, so that such a column is refused by line and not left out as text.
_MEANT_AS_NUMBER = re.compile(r"[-+]?((\d+|\d{1,3}([\s'\u2019]\d{3})+)([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_REPEAT_MARK = " (again)"


@dataclass(frozen=True, eq=False)
class Table:
    """Without a header, the columns are named "1", "2" and so on. A missing cell is NaN."""

    path: Path
    cells: dict[str, Array]
    line_numbers: Array
    has_header: bool
    preamble: list[str]
    decimal_mark: str
    rows_are_steps: bool = False

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    @cached_property
    def roles(self) -> Roles:
        return roles_of(self.cells, self.rows_are_steps)

    def rows(self, first: int, count: int) -> "Table":
        cells = {name: column[first : first + count] for name, column in self.cells.items()}
        return replace(self, cells=cells, line_numbers=self.line_numbers[first : first + count])

    def numbers(self, columns: Sequence[str]) -> Array:
        """Finite floats as (columns, rows)."""
        if repeated := [column for column in columns if column.endswith(_REPEAT_MARK)]:
            raise InputError(f"{self.path} has more than one column named '{repeated[0].split(_REPEAT_MARK)[0]}'.")
        values = np.array([self.loose_numbers(column) for column in columns], float)
        if not np.isfinite(values).all():
            row, index = np.argwhere(~np.isfinite(values.T))[0]
            self._refuse(row, columns[index], "a number")
        return values

    def loose_numbers(self, column: str) -> Array:
        """With NaN for every cell that is no number."""
        cells = self.cells[column]
        if cells.dtype.kind in "biuf":
            return cells
        with_points = np.array([str(cell).replace(self.decimal_mark, ".") for cell in cells], object)
        return np.asarray(pd.to_numeric(with_points, errors="coerce"), float)

    def is_text(self, column: str) -> bool:
        """Most filled cells are no numbers. A column with a few such cells is numbers with typos."""
        cells = self.cells[column]
        if cells.dtype.kind in "biuf":
            return cells.dtype.kind == "b"
        filled = cells[pd.notna(cells)]
        sample = filled[:: 1 + len(filled) // 1000]
        return 2 * sum(bool(_MEANT_AS_NUMBER.fullmatch(str(cell).strip())) for cell in sample) < len(sample)

    def n_distinct(self, column: str) -> int:
        return int(pd.notna(pd.unique(self.cells[column])).sum())

    def distinct(self, column: str) -> tuple[list[str], Array]:
        """A column's different cells as text, where a missing one is empty, and each row's index into them."""
        indices, found = pd.factorize(self.cells[column], use_na_sentinel=False)
        return ["" if pd.isna(cell) else str(cell).strip() for cell in found], indices

    def labels(self, column: str) -> Array:
        """A column as whole numbers if it can be, else as floats or text."""
        texts, indices = self.distinct(column)
        if "" in texts:
            self._refuse(int(np.argmax(indices == texts.index(""))), column, "a label")
        return np.asarray(as_labels(texts)[indices])

    def _refuse(self, row: int, column: str, expected: str) -> NoReturn:
        cell = self.cells[column][row]
        found = "a missing value" if pd.isna(cell) else f"'{cell}'"
        raise InputError(
            f"{self.path}, line {self.line_numbers[row]}, column {column}: {found} in place of {expected}."
        )


class _Rows(NamedTuple):
    """A file's rows of data, all of one width, and what stood above them."""

    path: Path
    content: bytes
    line_numbers: Array
    form: tuple[str, str, int]  # delimiter, decimal mark and width
    names: list[str]
    preamble: list[str]


def read_table(path: Path) -> Table:
    return read_tables([path])[0]


def read_tables(paths: Sequence[Path]) -> list[Table]:
    """Short files of one form are parsed together, since starting pandas costs more than parsing one."""
    tables: list[Table] = []
    batch: list[_Rows] = []
    for rows in map(_find_rows, paths):
        if batch and (rows.form != batch[0].form or (len(batch) + 1) * len(rows.content) > _MOST_BATCH_BYTES):
            tables += _tables_of(batch)
            batch = []
        batch.append(rows)
    return tables + _tables_of(batch)


def _find_rows(path: Path) -> _Rows:
    all_lines = read_text(path).replace("\N{MINUS SIGN}", "-").split("\n")
    line_numbers = np.flatnonzero([not BLANK_OR_COMMENT.match(line) for line in all_lines]) + 1
    lines = [all_lines[index].strip(" ") for index in (line_numbers - 1).tolist()]
    if not lines:
        raise InputError(f"{path} holds no rows.")
    delimiter = find_delimiter(lines[:_SAMPLED_LINES])
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    first, names = find_header(lines[:_SAMPLED_LINES], delimiter)
    if first == len(lines):
        raise InputError(f"{path} holds a header but no rows.")
    preamble, lines, line_numbers = all_lines[: line_numbers[first] - 1], lines[first:], line_numbers[first:]

    widths = [len(split_cells(line, delimiter)) if '"' in line else line.count(delimiter) + 1 for line in lines]
    width = int(np.bincount(widths).argmax())
    if (odd := np.flatnonzero(np.not_equal(widths, width))).size:
        raise InputError(
            f"{path}, line {line_numbers[odd[0]]}: {widths[odd[0]]} values, but the other rows have {width}."
        )
    if len(names) > width:
        raise InputError(f"{path}, line {line_numbers[0]}: {width} values, but the header names {len(names)}.")
    form = delimiter, find_decimal_mark(path, lines[:_SAMPLED_LINES], delimiter), width
    return _Rows(path, "\n".join(lines).encode(), line_numbers, form, names, preamble)


def _tables_of(batch: list[_Rows]) -> list[Table]:
    columns = _parse(batch)
    # Alone, a file's text cannot change the type of another's column, and a fault can be named.
    if len(batch) > 1 and not (columns and all(column.dtype.kind in "iuf" for column in columns)):
        return [table for rows in batch for table in _tables_of([rows])]
    if not columns:
        raise InputError(f"{batch[0].path} cannot be read as a table. Is a quote left open?")
    tables, first = [], 0
    for path, _, line_numbers, (_, decimal_mark, _), names, preamble in batch:
        own = [column[first : first + len(line_numbers)] for column in columns]
        if len(names) < len(own) > 1 and pd.isna(own[-1]).all():  # each line ends in a delimiter
            own.pop()
        cells = dict(zip(_column_names(names, len(own)), own, strict=True))
        tables.append(Table(path, cells, line_numbers, bool(names), preamble, decimal_mark))
        first += len(line_numbers)
    return tables


def _parse(batch: list[_Rows]) -> list[Array]:
    """The columns of all files, end to end, or none if pandas does not find the rows that were counted."""
    delimiter, decimal_mark, width = batch[0].form
    try:
        frame = pd.read_csv(
            io.BytesIO(b"\n".join(rows.content for rows in batch)),
            sep=delimiter,
            header=None,
            skipinitialspace=True,
            decimal=decimal_mark,
            keep_default_na=False,  # "None" and "NA" are fine labels
            na_values=["", "nan", "NaN", "#N/A"],
            low_memory=False,
        )
    except (ValueError, OverflowError):
        return []
    is_whole = frame.shape == (sum(len(rows.line_numbers) for rows in batch), width)
    return [column.to_numpy() for _, column in frame.items()] if is_whole else []


def _column_names(names: list[str], width: int) -> list[str]:
    if not names:
        return [str(index + 1) for index in range(width)]
    names = [name or f"unnamed {index + 1}" for index, name in enumerate(names + [""] * (width - len(names)))]
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        # Devices repeat fillers such as "Not Used", so a repeat is refused only once it is read.
        names[index] += _REPEAT_MARK * seen[name]
        seen[name] += 1
    return names
