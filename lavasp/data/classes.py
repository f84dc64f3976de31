"""From the labels in the files to the classes of a data set."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lavasp.data import deap
from lavasp.data.dataset import Dataset
from lavasp.data.labels import as_labels, as_text, matching_name
from lavasp.data.options import Name, Options
from lavasp.errors import InputError, unknown_name
from lavasp.network.fields import Array
from lavasp.network.labels import is_missing, may_be_letters, rival_spellings


def with_classes(data: Dataset, options: Options, known_classes: Sequence[str] = ()) -> Dataset:
    """Only the chosen classes, under their new names and in one spelling. Labels that are all numbers become numbers.

    `known_classes` are those of a model, whose spellings are then used.
    """
    if data.y is None:
        return data
    if options.task == "stress":
        data = _keeping(data, data.y.astype(str) != deap.UNRATED, "No trial is rated as stress or calm.")
    if options.classes is not None:
        renaming = options.classes if isinstance(options.classes, dict) else {name: name for name in options.classes}
        return _renamed(data, renaming)
    if not data.is_table and (is_unlabelled := is_missing(data.labels)).any():
        raise InputError(
            f"{data.name_trials(is_unlabelled)}: The label is empty or NaN. Label these trials, or leave them out by "
            "listing the wanted labels in data.classes."
        )
    if data.labels.dtype.kind != "U":
        return replace(data, y=np.array(data.y))
    data = replace(data, y=as_labels(data.labels))
    return _in_one_spelling(data, known_classes) if data.labels.dtype.kind == "U" else data


def _renamed(data: Dataset, renaming: Mapping[Name, Name]) -> Dataset:
    new_name = {str(old): new for old, new in renaming.items()}
    labels, label_of_trial = np.unique(np.char.strip(as_text(data.labels)), return_inverse=True)
    matches = [matching_name(label, new_name) for label in labels.tolist()]
    missing = [name for name in new_name if name not in matches]
    is_wanted = np.array([match is not None for match in matches])[label_of_trial]
    refusal = unknown_name("class", missing[0], labels.tolist()) if missing else ""
    if missing:
        data = data.noting(f"No trial is of class {', '.join(missing)}.")
    y = [new_name[match] for index in label_of_trial if (match := matches[index]) is not None]
    return replace(_keeping(data, is_wanted, refusal), y=as_labels(y))


def _keeping(data: Dataset, is_kept: Array, refusal: str) -> Dataset:
    if is_kept.all():
        return data
    if not is_kept.any():
        raise InputError(refusal)
    return data.take(np.flatnonzero(is_kept)).noting(f"Left out {np.count_nonzero(~is_kept)} trials of other classes.")


def _in_one_spelling(data: Dataset, known_classes: Sequence[str]) -> Dataset:
    """The spelling that the model knows, or else the commonest."""
    by_count = [label for label, _ in Counter(data.labels.tolist()).most_common()]
    spelling: dict[str, str] = {}
    for rivals in rival_spellings([*known_classes, *by_count]):
        if may_be_letters(rivals) and not known_classes:
            raise InputError(
                f"The labels {rivals[0]} and {rivals[1]} may be one class or two. List both in data.classes to keep "
                f"them apart, or only {rivals[0]} to join them, along with the other classes."
            )
        spelling |= {other: rivals[0] for other in rivals[1:] if other not in known_classes}
    if not spelling:
        return data
    notes = [f"The label '{other}' is read as '{usual}'." for other, usual in spelling.items()]
    return replace(data, y=np.array([spelling.get(label, label) for label in data.labels.tolist()])).noting(*notes)
