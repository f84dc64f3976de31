"""Telling labels that are missing, or that are one label in two spellings."""

from collections.abc import Iterable

import numpy as np

from lavasp.network.fields import Array

# "None" and "null" are names of real classes, and "na" is a syllable.
_MISSING = {"", "nan", "n/a", "#n/a", "<na>"}


def spelling_key(label: object) -> str:
    """The same for labels that differ only in letter case or in the spaces around them."""
    return str(label).strip().casefold()


def is_missing(labels: Array) -> Array:
    """A mask of the labels that are empty, NaN or a spreadsheet's word for that."""
    if labels.dtype.kind in "biu":
        return np.zeros(len(labels), bool)
    cells = labels.astype(str).tolist() if labels.dtype.kind == "S" else labels.tolist()
    return np.array([cell is None or cell == "NA" or spelling_key(cell) in _MISSING for cell in cells], bool)


def rival_spellings(labels: Iterable[str]) -> list[list[str]]:
    """The sets of distinct labels that share a `spelling_key`, each in the order given."""
    by_key: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        by_key.setdefault(spelling_key(label), []).append(label)
    return [spellings for spellings in by_key.values() if len(spellings) > 1]


def may_be_letters(spellings: list[str]) -> bool:
    """Whether spellings could be two classes after all, as "a" and "A" are in handwriting."""
    return all(len(spelling) == 1 for spelling in spellings)
