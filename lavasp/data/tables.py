"""Delimited text as people save it. pandas parses; this finds the delimiter, the header and the bad line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from lavasp.data.labels import as_labels
from lavasp.data.roles import BLANK_OR_COMMENT
from lavasp.errors import InputError
from lavasp.files import read_text
from lavasp.network.fields import Array

_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_MISSING = {"", "nan", "na", "n/a", "null", "none", "?", "inf", "-inf", "#n/a"}
# Among rows of nothing but text, only such a word tells a header from data.
_HEADING = re.compile(
    r"(file|path|label|class|target|subject|session|group|split|y)[ _]?(s|es|name|id)?", re.IGNORECASE
)
_SAMPLED_LINES = 200
_REPEAT_MARK = " (again)"
MOST_TEXT_BYTES = 1 << 31


@dataclass(frozen=True, eq=False)
class Table:
    """Without a header, the columns are named "1", "2" and so on. The frame's index holds line numbers."""

    path: Path
    frame: pd.DataFrame
    has_header: bool
    preamble: list[str]

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def numbers(self, columns: Sequence[str]) -> Array:
        """These columns as finite floats."""
        if repeated := [column for column in columns if column.endswith(_REPEAT_MARK)]:
            raise InputError(f"{self.path} has more than one column named '{repeated[0].split(_REPEAT_MARK)[0]}'.")
        values = np.empty((len(self.frame), len(columns)))
        for index, column in enumerate(columns):
            values[:, index] = pd.to_numeric(self.frame[column], errors="coerce")
        if not np.isfinite(values).all():
            row, index = np.argwhere(~np.isfinite(values))[0]
            self._refuse(row, columns[index], "a number")
        return values

    def is_text(self, column: str) -> bool:
        """Most filled cells are no numbers. A column with a few such cells is numbers with typos."""
        cells = self.frame[column].dropna()
        return cells.dtype.kind not in "iuf" and (
            cells.dtype.kind == "b" or 2 * pd.to_numeric(cells, errors="coerce").count() < len(cells)
        )

    def labels(self, column: str) -> Array:
        """A column as whole numbers if it can be, else as floats or text."""
        cells = self.frame[column]
        missing = cells.isna().to_numpy() | (cells.astype(str).str.strip() == "").to_numpy()
        if missing.any():
            self._refuse(int(missing.argmax()), column, "a label")
        return as_labels(cells.tolist())

    def _refuse(self, row: int, column: str, expected: str) -> None:
        cell = self.frame[column].iloc[row]
        found = "a missing value" if pd.isna(cell) else f"'{cell}'"
        raise InputError(f"{self.path}, line {self.frame.index[row]}, column {column}: {found} in place of {expected}.")


def read_table(path: Path) -> Table:
    if path.stat().st_size > MOST_TEXT_BYTES:
        raise InputError(f"{path} is larger than {MOST_TEXT_BYTES >> 30} GiB of text. Save it as FIF, EDF or .npz.")
    all_lines = read_text(path).replace("\N{MINUS SIGN}", "-").split("\n")
    line_numbers = [number for number, line in enumerate(all_lines, 1) if not BLANK_OR_COMMENT.match(line)]
    lines = [all_lines[number - 1].strip(" ") for number in line_numbers]
    if not lines:
        raise InputError(f"{path} holds no rows.")
    delimiter = _delimiter(lines[:_SAMPLED_LINES])
    if delimiter == " ":
        lines = [" ".join(line.split()) for line in lines]
    sample = [_fields(line, delimiter) for line in lines[:_SAMPLED_LINES]]
    first, names = _find_header(sample)
    if first == len(lines):
        raise InputError(f"{path} holds a header but no rows.")
    preamble = all_lines[: line_numbers[first] - 1]
    lines, line_numbers, sample = lines[first:], line_numbers[first:], sample[first:]

    widths = [len(_fields(line, delimiter)) if '"' in line else line.count(delimiter) + 1 for line in lines]
    width = Counter(widths).most_common(1)[0][0]
    for number, line_width in zip(line_numbers, widths, strict=True):
        if line_width != width:
            raise InputError(f"{path}, line {number}: {line_width} values, but the other rows have {width}.")
    if names and len(names) > width:
        raise InputError(f"{path}, line {line_numbers[0]}: {width} values, but the header names {len(names)}.")
    try:
        frame = pd.read_csv(
            io.StringIO("\n".join(lines)),
            sep=delimiter,
            header=None,
            skipinitialspace=True,
            decimal=_decimal_mark(path, sample),
            keep_default_na=False,  # "None" and "NA" are fine labels
            na_values=["", "nan", "NaN", "#N/A"],
            low_memory=False,
        )
        frame.index = line_numbers
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path} cannot be read as a table: {error}") from error
    frame.columns = _column_names(names, width)
    unnamed_and_empty = [
        column
        for index, column in enumerate(frame.columns)
        if 0 < index == width - 1 and len(names) < width and frame[column].isna().all()
    ]
    return Table(path, frame.drop(columns=unnamed_and_empty), bool(names), preamble)


def _fields(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return [field.strip() for field in line.split(delimiter)]
    reader = csv.reader([line[: csv.field_size_limit()].replace("\0", "")], delimiter=delimiter, skipinitialspace=True)
    return [field.strip() for field in next(reader)]


def _delimiter(lines: list[str]) -> str:
    """Commas come late, since they may be decimal marks. Spaces separate numbers only, not words of a label."""
    body = [re.sub('"[^"]*"', "", line) for line in lines[len(lines) // 2 :]]
    for delimiter in "\t;|, ":
        having = [line for line in body if delimiter in line]
        spaced = all(sum(bool(_NUMBER.fullmatch(word)) for word in line.split()) > 1 for line in having)
        if delimiter == "," and spaced and not any(", " in line or " ," in line for line in having):
            continue
        if 2 * len(having) > len(body) and (delimiter != " " or spaced):
            return delimiter
    return ","


def _find_header(rows: list[list[str]]) -> tuple[int, list[str]]:
    """The index of the first row of data, and the column names above it, if any."""
    body = rows[len(rows) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == width]
    numeric = [i for i in range(width) if 2 * sum(bool(_NUMBER.fullmatch(row[i])) for row in body) > len(body)]
    if not numeric:
        headed = [i for i, row in enumerate(rows[:10]) if len(row) == width and any(map(_HEADING.fullmatch, row))]
        return (headed[0] + 1, rows[headed[0]]) if headed else (0, [])
    # A row with any number in a numeric column is data, so that a typo is reported and not skipped as a title.
    first = next(
        index
        for index, row in enumerate(rows)
        if any(_NUMBER.fullmatch(cell) for i, cell in enumerate(row) if i in numeric)
        or (len(row) == width and all(row[i].lower() in _MISSING - {""} for i in numeric))
    )
    if _is_column_count(rows[first], body):
        return first + 1, rows[first]
    above = [row[: max(i for i, cell in enumerate(row) if cell or i == 0) + 1] for row in rows[:first]]
    # Rows of units repeat themselves, and titles are short.
    full = [row for row in above if len(row) > max(numeric)]
    distinct = [row for row in full if len(set(row)) == len(row)]
    return first, (distinct or full or [[]])[-1]


def _is_column_count(row: list[str], body: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on, after an empty cell if it also writes the index."""
    cells = row[1:] if row[0] == "" else row
    counts_up = any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))
    has_fractions = any("." in cell or "," in cell for other in body for cell in other)
    return counts_up and len(cells) > 1 and (row[0] == "" or has_fractions or len(cells) > 4)


def _decimal_mark(path: Path, rows: list[list[str]]) -> str:
    numbers = [cell for row in rows for cell in row if ("," in cell) and _NUMBER.fullmatch(cell)]
    if not numbers:
        return "."
    has_points = any("." in cell and re.fullmatch(r"[-+]?\d*\.\d+", cell) for row in rows for cell in row)
    if has_points or any("." in cell or cell.count(",") > 1 for cell in numbers):
        raise InputError(
            f"{path} mixes commas and points in numbers, such as '{numbers[0]}'. "
            "Save it with one decimal mark and no thousands separator."
        )
    return ","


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
