"""Labels as numbers where they all are numbers, and as text otherwise."""

import re
import unicodedata
from collections.abc import Collection, Iterable

import numpy as np

from lavasp.network.fields import Array
from lavasp.network.labels import spelling_key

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


def matching_name(label: str, names: Collection[str]) -> str | None:
    """The one of `names` that means `label`: the same text, or else the same number, or in another letter case."""
    if label in names:
        return label
    return next((name for name in names if _loose_key(name) == _loose_key(label)), None)


def _loose_key(label: str) -> float | str:
    is_exact_number = _PLAIN_NUMBER.fullmatch(label) and abs(float(label)) <= 2**53
    return float(label) if is_exact_number else spelling_key(unicodedata.normalize("NFC", label))


def in_one_case(names: Array) -> Array:
    """Names of people or sessions, of which those that differ only in letter case are made the same."""
    if names.dtype.kind != "U":
        return names
    distinct, indices = np.unique(names, return_inverse=True)
    first_spelling: dict[str, str] = {}
    return np.array([first_spelling.setdefault(spelling_key(name), name) for name in distinct.tolist()])[indices]
