"""Finding a text file's rows of data, without a step of Python for each of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from lavasp.data.dialect import BLANK_OR_COMMENT, find_decimal_mark, find_delimiter, find_header, split_cells
from lavasp.errors import InputError
from lavasp.files import read_text
from lavasp.network.fields import Array

_SAMPLED_LINES = 200
_BLOCK_BYTES = 1 << 18
# The bytes that begin no blank line and no comment, of which "sep=" is one.
_BEGINS_A_ROW = np.array(
    [code < 128 and code != ord("s") and not BLANK_OR_COMMENT.match(chr(code)) for code in range(256)]
)


class Rows(NamedTuple):
    """A file's rows of data, all of one width, and what stood above them."""

    path: Path
    content: bytes
    line_numbers: Array
    form: tuple[str, str, int]  # delimiter, decimal mark and width
    names: list[str]
    preamble: list[str]


class _Lines:
    """Each line of `content` ends in a newline."""

    def __init__(self, content: bytes) -> None:
        self.content, self.codes = content, np.frombuffer(content, np.uint8)
        self.ends = np.flatnonzero(self.codes == ord("\n"))
        self.starts = np.append(0, self.ends[:-1] + 1)

    def texts(self, indices: Array) -> list[str]:
        spans = zip(self.starts[indices].tolist(), self.ends[indices].tolist(), strict=True)
        return [self.content[start:end].decode() for start, end in spans]

    def counts(self, character: str) -> Array:
        if character.encode() not in self.content:
            return np.zeros(len(self.ends), np.int32)
        # In blocks, since NumPy first widens all that it is to add.
        step = 1 + len(self.starts) * _BLOCK_BYTES // len(self.codes)
        counts = []
        for first in range(0, len(self.starts), step):
            starts, end = self.starts[first : first + step], self.ends[first : first + step][-1]
            is_match = self.codes[starts[0] : end + 1] == ord(character)
            counts.append(np.add.reduceat(is_match, starts - starts[0], dtype=np.int32))
        return np.concatenate(counts)

    def joined(self, indices: Array) -> bytes:
        breaks = np.flatnonzero(np.diff(indices) > 1)
        firsts, lasts = indices[np.append(0, breaks + 1)], indices[np.append(breaks, -1)]
        whole = memoryview(self.content)
        return b"".join(
            whole[start : end + 1] for start, end in zip(self.starts[firsts], self.ends[lasts], strict=True)
        )


def find_rows(path: Path) -> Rows:
    content = read_text(path).replace("\N{MINUS SIGN}", "-").encode()
    lines = _Lines(content if content.endswith(b"\n") else content + b"\n")
    is_row = _BEGINS_A_ROW[lines.codes[lines.starts]]
    is_row[~is_row] = [not BLANK_OR_COMMENT.match(line) for line in lines.texts(np.flatnonzero(~is_row))]
    indices = np.flatnonzero(is_row)
    if not len(indices):
        raise InputError(f"{path} holds no rows.")
    sample = [line.strip(" ") for line in lines.texts(indices[:_SAMPLED_LINES])]
    delimiter = find_delimiter(sample)
    first, names = find_header(sample, delimiter)
    if first == len(indices):
        raise InputError(f"{path} holds a header but no rows.")
    indices = indices[first:]
    preamble = lines.texts(np.arange(indices[0]))
    if delimiter == " " or (lines.codes[lines.ends[indices] - 1] == ord(" ")).any():
        tidy = (lambda line: " ".join(line.split())) if delimiter == " " else (lambda line: line.strip(" "))
        lines = _Lines("\n".join(map(tidy, lines.content.decode().split("\n"))).encode())

    width = _common_width(path, lines, indices, delimiter)
    if len(names) > width:
        raise InputError(f"{path}, line {indices[0] + 1}: {width} values, but the header names {len(names)}.")
    sample = sample[first:] + lines.texts(indices[len(sample) - first : _SAMPLED_LINES])
    form = delimiter, find_decimal_mark(path, sample, delimiter), width
    return Rows(path, lines.joined(indices), indices + 1, form, names, preamble)


def _common_width(path: Path, lines: _Lines, indices: Array, delimiter: str) -> int:
    widths, has_quotes = lines.counts(delimiter)[indices] + 1, lines.counts('"')[indices] > 0
    widths[has_quotes] = [len(split_cells(line, delimiter)) for line in lines.texts(indices[has_quotes])]
    width = int(np.bincount(widths).argmax())
    if (odd := np.flatnonzero(widths != width)).size:
        raise InputError(
            f"{path}, line {indices[odd[0]] + 1}: {widths[odd[0]]} values, but the other rows have {width}."
        )
    return width
