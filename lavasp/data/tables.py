"""Delimited text as columns. pandas parses, and a fault is named by its line."""

import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from lavasp.data.labels import as_labels, as_text
from lavasp.data.roles import Roles, roles_of
from lavasp.data.text_rows import Rows, find_rows
from lavasp.errors import InputError
from lavasp.network.fields import Array

_PIECE_BYTES = 1 << 21
_MOST_BATCH_BYTES = 1 << 25
_MOST_THREADS = 8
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
        if count == len(self):
            return self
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
        texts = as_text("" if pd.isna(cell) else str(cell).strip() for cell in found)
        merged, different = pd.factorize(texts)
        return different.tolist(), merged[indices]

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


def read_table(path: Path) -> Table:
    return read_tables([path])[0]


def read_tables(paths: Sequence[Path]) -> list[Table]:
    """Short files of one form are parsed together, since starting pandas costs more than parsing one."""
    tables: list[Table] = []
    batch: list[Rows] = []
    for rows in map(find_rows, paths):
        if batch and (rows.form != batch[0].form or (len(batch) + 1) * len(rows.content) > _MOST_BATCH_BYTES):
            tables += _tables_of(batch)
            batch = []
        batch.append(rows)
    return tables + _tables_of(batch)


def _tables_of(batch: list[Rows]) -> list[Table]:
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


def _parse(batch: list[Rows]) -> list[Array]:
    """The columns of all files, end to end, or none if pandas does not find the rows that were counted."""
    content, parse = b"".join(rows.content for rows in batch), partial(_parse_piece, *batch[0].form)
    n_bytes = _PIECE_BYTES * (1 + batch[0].form[2] // 64)  # pandas pays for each column of each piece
    ends = [content.index(b"\n", at) + 1 for at in range(n_bytes, len(content) - n_bytes, n_bytes)]
    columns: list[Array] = []
    try:
        if ends:
            cuts = pairwise(sorted({0, *ends, len(content)}))
            with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
                columns = _joined(list(pool.map(lambda cut: parse(content[slice(*cut)]), cuts)))
        columns = columns or parse(content)
    except (ValueError, OverflowError):
        return []
    return columns if len(columns[0]) == sum(len(rows.line_numbers) for rows in batch) else []


def _parse_piece(delimiter: str, decimal_mark: str, width: int, content: bytes) -> list[Array]:
    frame = pd.read_csv(
        io.BytesIO(content),
        sep=delimiter,
        header=None,
        skipinitialspace=True,
        decimal=decimal_mark,
        keep_default_na=False,  # "None" and "NA" are fine labels
        na_values=["", "nan", "NaN", "#N/A"],
        low_memory=False,
    )
    if frame.shape[1] != width:
        raise ValueError("pandas finds another width.")
    return [column.to_numpy() for _, column in frame.items()]


def _joined(pieces: list[list[Array]]) -> list[Array]:
    """No columns if a column's type depends on the piece, as where 007 is a number in one and text in another."""
    columns = list(zip(*pieces, strict=True))
    for parts in columns:
        kinds = {part.dtype.kind for part in parts}
        are_words = all(pd.api.types.infer_dtype(part) == "string" or pd.isna(part).all() for part in parts)
        if not (kinds <= {"i", "f"} or kinds == {"b"} or are_words):
            return []
    return [np.concatenate(parts) for parts in columns]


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
