"""How a text file is written: its comments, delimiter, header and decimal mark."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from lavasp.errors import InputError

# A spreadsheet's error, such as #DIV/0!, and a first column named # are no comments.
BLANK_OR_COMMENT = re.compile(r"""[\s,;|"\x1a]*$|\s*(%|#(?!N/A|[A-Z/0]+[!?]|#*[,;\t].*\w)|"?sep=)""")
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_MISSING = {"nan", "na", "n/a", "null", "none", "?", "inf", "-inf", "#n/a"}
# Among rows of nothing but text, only such a word tells a header from data.
_HEADING = re.compile(
    r"(file|path|label|class|target|subject|session|group|split|y)[ _]?(s|es|name|id)?", re.IGNORECASE
)
_MOST_JUDGED_LINES = 16


def _later(lines: list[str]) -> list[str]:
    """A few lines spread over the second half, where titles and headers have ended."""
    return lines[len(lines) // 2 :: 1 + len(lines) // (2 * _MOST_JUDGED_LINES)]


def split_cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = " ".join(line.split())
    if '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    reader = csv.reader([line[: csv.field_size_limit()].replace("\0", "")], delimiter=delimiter, skipinitialspace=True)
    return [field.strip() for field in next(reader)]


def find_delimiter(lines: list[str]) -> str:
    """Commas come late, since they may be decimal marks. Spaces separate numbers only, not words of a label."""
    body = [re.sub('"[^"]*"', "", line) for line in _later(lines)]
    for delimiter in "\t;|, ":
        having = [line for line in body if delimiter in line]
        if 2 * len(having) <= len(body):
            continue
        spaced = all(sum(bool(_NUMBER.fullmatch(word)) for word in line.split()) > 1 for line in having)
        if delimiter == "," and spaced and not any(", " in line or " ," in line for line in having):
            continue
        if delimiter != " " or spaced:
            return delimiter
    return ","


def find_header(lines: list[str], delimiter: str) -> tuple[int, list[str]]:
    """The index of the first row of data, and the column names above it, if any."""
    rows = (split_cells(line, delimiter) for line in lines)
    body = [split_cells(line, delimiter) for line in _later(lines)]
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == width]
    columns = enumerate(zip(*body, strict=True))
    numeric = {i for i, cells in columns if 2 * len(list(filter(_NUMBER.fullmatch, cells))) > len(body)}
    if not numeric:
        top = enumerate(islice(rows, 10), 1)
        return next(((i, row) for i, row in top if len(row) == width and any(map(_HEADING.fullmatch, row))), (0, []))
    above = []
    for row in rows:
        # A row with any number in a numeric column is data, so that a typo is reported and not skipped as a title.
        has_number = any(_NUMBER.fullmatch(cell) for i, cell in enumerate(row) if i in numeric)
        if has_number or (len(row) == width and all(row[i].lower() in _MISSING for i in numeric)):
            break
        above.append(row[: max(i for i, cell in enumerate(row) if cell or i == 0) + 1])
    if _is_column_count(row, body):
        return len(above) + 1, row
    # Rows of units repeat themselves, and titles are short.
    full = [row for row in above if len(row) > max(numeric)]
    distinct = [row for row in full if len(set(row)) == len(row)]
    return len(above), (distinct or full or [[]])[-1]


def _is_column_count(row: list[str], body: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on, after an empty cell if it also writes the index."""
    cells = row[1:] if row[0] == "" else row
    counts_up = any(cells == [str(start + i) for i in range(len(cells))] for start in (0, 1))
    if not counts_up or len(cells) < 2:
        return False
    return row[0] == "" or len(cells) > 4 or any("." in cell or "," in cell for other in body for cell in other)


def find_decimal_mark(path: Path, lines: list[str], delimiter: str) -> str:
    if not any(('"' if delimiter == "," else ",") in line for line in lines):
        return "."
    rows = [split_cells(line, delimiter) for line in lines]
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
