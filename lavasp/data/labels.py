"""Labels as numbers where they all are numbers, and as text otherwise."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from lavasp.network.fields import Array

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def as_text(cells: Iterable[object]) -> Array:
    """In one Unicode form, since macOS names folders with letters and accents apart."""
    return np.array([unicodedata.normalize("NFC", str(cell)) for cell in cells], str)


def as_labels(cells: Iterable[object]) -> Array:
    text = np.char.strip(as_text(cells))
    if not all(_PLAIN_NUMBER.fullmatch(cell) for cell in set(text)):
        return text
    numbers = text.astype(float)
    if np.abs(numbers).max() > 2**53:
        return text
    return np.asarray(numbers.astype(np.int64) if (numbers == numbers.round()).all() else numbers)
