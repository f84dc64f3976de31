"""Setting test trials aside before anything is fitted."""

from typing import Any

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.grouping import grouped
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.search.splits import hold_out, hold_out_rows
from lavasp.workflow.config import Config


def split(data: Dataset, config: Config) -> tuple[Dataset, Dataset, dict[str, Any]]:
    """The training side, grouped anew for the search's folds, the test side, and the summary's account of both."""
    n_given, kept = len(data), np.arange(len(data)) if data.is_table else _without_copies(data)
    if len(kept) < n_given:
        data = grouped(data.take(kept), config.data.group_by)
    share, method = config.evaluation.test_share, f"by {data.grouped_by or ('row' if data.is_table else 'trial')}"
    if data.is_test is not None:
        train_indices, test_indices, method = np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test), "official"
    elif data.is_table:
        train_indices, test_indices = hold_out_rows(data.X, data.groups, share, config.seed)
    else:
        try:
            train_indices, test_indices = hold_out(data.labels, data.groups, share, config.seed)
        except InputError as error:
            if data.grouped_by in (None, "block"):
                raise
            raise InputError(
                f"{error} The groups are {data.grouped_by}s. data.group_by: block splits within them, but accuracy "
                f"can then come from telling {data.grouped_by}s apart."
            ) from None
    train, test = data.take(train_indices), data.take(test_indices)
    train = grouped(train, config.data.group_by, narrow_if_needed=True)
    account: dict[str, Any] = {"method": method, "train_trials": len(train), "test_trials": len(test)}
    if len(kept) < n_given:
        account["left_out_as_copies"] = n_given - len(kept)
    if unused := len(data) - len(train) - len(test):
        account["left_between_blocks"] = unused
    if test.groups is not None:
        account["test_groups"] = np.unique(test.groups)
    if method == "official" and "subject" in data.origins:
        account["subjects_on_both_sides"] = np.intersect1d(train.origins["subject"], test.origins["subject"])
    return train, test, {**account, "search_folds_by": train.grouped_by or "trial", "test_indices": kept[test_indices]}


def _without_copies(data: Dataset) -> Array:
    """One of each set of equal trials, lest a copy of a test trial be trained on. An official test side stays whole."""
    is_test = np.zeros(len(data), bool) if data.is_test is None else data.is_test
    trials, order = data.trials, np.argsort(~is_test, kind="stable")
    keys = np.column_stack([trials.fingerprints().view(np.int64), np.unique(data.labels, return_inverse=True)[1]])
    is_kept = is_test.copy()
    is_kept[order[np.unique(keys[order], axis=0, return_index=True)[1]]] = True
    for index in np.flatnonzero(~is_kept):  # flat trials are equal without being copies
        is_kept[index] = not np.diff(trials[index]).any()
    return np.flatnonzero(is_kept)
