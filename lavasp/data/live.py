"""Rows of text that are still being written, such as standard input, as chunks of (channels, steps)."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from lavasp.data.dialect import BLANK_OR_COMMENT, split_cells
from lavasp.data.options import Options
from lavasp.data.roles import role_of
from lavasp.errors import InputError
from lavasp.network.fields import Array

_READ_BYTES = 1 << 21
_PIPE_BYTES = 1 << 20
_LEAST_LINES_FOR_PANDAS = 400
_MOST_LINE_CHARACTERS = 1 << 20
_MOST_HEADER_LINES = 50
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")

Line = tuple[int, str]


def read_live(source: io.BufferedIOBase, options: Options, n_channels: int) -> Iterator[Array]:
    """Each chunk is what has arrived so far, so that no decision waits for more input."""
    _widen_pipe(source)
    batches = _batches(source)
    above: list[str] = []
    for batch in batches:
        for index, (_, line) in enumerate(batch):
            delimiter = next((mark for mark in "\t;|," if mark in line), " ")
            cells = split_cells(line, delimiter)
            is_number = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
            if all(is_number) if delimiter == " " else sum(is_number) >= min(n_channels, 2):
                # Rows of units repeat themselves, and titles are short.
                rows = [split_cells(text, delimiter) for text in above]
                names = max(
                    (row for row in rows if len(row) == len(cells)), key=lambda row: len(set(row)), default=None
                )
                columns = _columns(names, is_number, options, n_channels)
                for lines in filter(None, chain([batch[index:]], batches)):
                    yield _numbers(lines, delimiter, len(cells), columns)
                return
            above.append(line)
            if len(above) > _MOST_HEADER_LINES:
                raise InputError(f"The first {_MOST_HEADER_LINES} lines of the input hold no row of numbers.")


def _widen_pipe(source: io.BufferedIOBase) -> None:
    """A writer that is ahead can then hand over large blocks, which are quicker to parse."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # no pipe
            fcntl.fcntl(source, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _batches(source: io.BufferedIOBase) -> Iterator[list[Line]]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True)
    unfinished, n_lines, has_ended = "", 0, False
    while not has_ended:
        block = source.read1(_READ_BYTES)
        has_ended = not block
        try:
            text = decoder.decode(block, has_ended).replace("\N{MINUS SIGN}", "-")
        except UnicodeError as error:
            raise InputError("The input is not UTF-8 text.") from error
        *lines, unfinished = (unfinished + text + "\n" * has_ended).split("\n")
        if len(unfinished) > _MOST_LINE_CHARACTERS:
            raise InputError(f"Line {n_lines + 1} of the input has more than {_MOST_LINE_CHARACTERS:,} characters.")
        yield [(number, line) for number, line in enumerate(lines, n_lines + 1) if not BLANK_OR_COMMENT.match(line)]
        n_lines += len(lines)


def _columns(names: list[str] | None, is_number: list[bool], options: Options, n_channels: int) -> list[int]:
    wanted = [name in (options.channels or ()) or (name and not role_of(name)) for name in names or ()]
    signals = [column for column in range(len(is_number)) if not names or wanted[column]]
    if names and len(signals) > n_channels:
        signals = [column for column in signals if is_number[column]]
    rows, _ = options.pick(names and [names[column] for column in signals], len(signals), "The input")
    if len(rows) != n_channels:
        raise InputError(f"The input has {len(rows)} channels, but the model was trained on {n_channels}.")
    return [signals[row] for row in rows]


def _numbers(lines: list[Line], delimiter: str, width: int, columns: list[int]) -> Array:
    texts = [line if delimiter == "," else line.replace(",", ".") for _, line in lines]
    try:
        if all((len(text.split()) if delimiter == " " else text.count(delimiter) + 1) == width for text in texts):
            values = _parsed(texts, delimiter, columns)
            if np.isfinite(values).all():
                return values.T
    except ValueError:
        pass  # the slow way below names the line
    return np.array([_row(number, split_cells(line, delimiter), width, columns) for number, line in lines]).T


def _parsed(texts: list[str], delimiter: str, columns: list[int]) -> Array:
    """pandas is twice as fast as NumPy on each line, but slow to start."""
    if len(texts) < _LEAST_LINES_FOR_PANDAS or delimiter == " ":
        return np.loadtxt(texts, delimiter=delimiter.strip(" ") or None, usecols=columns, ndmin=2, comments=None)
    import pandas as pd

    content = io.BytesIO("\n".join(texts).encode())
    frame = pd.read_csv(content, sep=delimiter, header=None, usecols=columns, dtype=float, na_filter=False)
    return np.asarray(frame[columns].to_numpy()).reshape(len(texts), len(columns))


def _row(number: int, cells: list[str], width: int, columns: list[int]) -> list[float]:
    if len(cells) != width:
        raise InputError(f"The input, line {number}: {len(cells)} values, but the first row has {width}.")
    for column in columns:
        if not _NUMBER.fullmatch(cells[column]):
            found = f"'{cells[column][:40]}'" if cells[column] else "a missing value"
            raise InputError(f"The input, line {number}, column {column + 1}: {found} in place of a number.")
    return [float(cells[column].replace(",", ".")) for column in columns]
