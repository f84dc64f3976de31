"""Labels as numbers where they all are numbers, and as text otherwise."""

import re
from collections.abc import Iterable

import numpy as np

from lavasp.network.fields import Array

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def as_labels(cells: Iterable[object]) -> Array:
    text = np.array([str(cell).strip() for cell in cells])
    if not all(_PLAIN_NUMBER.fullmatch(cell) for cell in set(text)):
        return text
    numbers = text.astype(float)
    if np.abs(numbers).max() > 2**53:
        return text
    return np.asarray(numbers.astype(np.int64) if (numbers == numbers.round()).all() else numbers)
