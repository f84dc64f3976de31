"""Setting test trials aside before anything is fitted."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.grouping import count_groups, grouped
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.search.splits import Split, group_splits, hold_out, hold_out_rows
from lavasp.workflow.config import Config
from lavasp.workflow.usable import usable_trials

# A test side of fewer groups says too little alone. Blocks of one recording differ less than people or days do.
_ENOUGH_TEST_GROUPS = 5
_ENOUGH_TEST_BLOCKS = 3


class Turn(NamedTuple):
    """One split. The training side is grouped anew for the search's folds."""

    train: Dataset
    test: Dataset


class Plan(NamedTuple):
    """The usable trials and the indices of each turn's two sides. `account` is the summary's, of the first turn."""

    data: Dataset
    splits: list[Split]
    group_by: str | None
    account: dict[str, Any]

    def turn(self, index: int) -> Turn:
        train, test = map(self.data.take, self.splits[index])
        return Turn(grouped(train, self.group_by, narrow_if_needed=True), test)

    def tested(self, n_turns: int) -> Dataset:
        """The test sides of the first turns, one after the other."""
        return self.data.take(np.concatenate([test for _, test in self.splits[:n_turns]]))


def split(data: Dataset, config: Config) -> tuple[Dataset, Dataset, dict[str, Any]]:
    """The two sides of the first turn, and the summary's account of them."""
    plan = plan_turns(data, config)
    return *plan.turn(0), plan.account


def plan_turns(data: Dataset, config: Config) -> Plan:
    """One split or, where groups are few, several in which each group is tested once."""
    kept, left_out = usable_trials(data)
    if len(kept) < len(data):
        data = grouped(data.take(kept), config.data.group_by)
    plan = Plan(replace(data, is_screened=True), _splits(data, config), config.data.group_by, {})
    train, test = plan.turn(0)
    method = f"by {data.grouped_by or ('row' if data.is_table else 'trial')}" if data.is_test is None else "official"
    account: dict[str, Any] = {"method": method, "train_trials": len(train), "test_trials": len(test), **left_out}
    if len(plan.splits) > 1:
        account["turns"] = len(plan.splits)
    if unused := len(data) - len(train) - len(test):
        account["left_between_blocks"] = unused
    if test.groups is not None:
        account["test_groups"] = np.unique(test.groups)
    if method == "official" and "subject" in data.origins:
        account["subjects_on_both_sides"] = np.intersect1d(train.origins["subject"], test.origins["subject"])
    account["search_folds_by"] = train.grouped_by or "trial"
    account["test_indices"] = kept[plan.splits[0][1]]
    return plan._replace(account=account)


def _splits(data: Dataset, config: Config) -> list[Split]:
    share = config.evaluation.test_share
    if data.is_test is not None:
        return [(np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test))]
    if data.is_table:
        return [hold_out_rows(data.X, data.groups, share, config.seed)]
    if data.groups is None:
        return [hold_out(data.labels, None, share, config.seed)]
    try:
        splits = group_splits(data.labels, data.groups, share, config.seed)
    except InputError as error:
        if data.grouped_by == "block":
            raise
        raise InputError(
            f"{error} The groups are {data.grouped_by}s. data.group_by: block splits within them, but accuracy "
            f"can then come from telling {data.grouped_by}s apart."
        ) from None
    rotates = config.evaluation.rotate
    if rotates == "auto":
        rotates = _are_few(data.groups, data.grouped_by, round(1 / share))
    return splits if rotates and share <= 0.5 else splits[:1]


def _are_few(groups: Array, level: str | None, n_turns: int) -> bool:
    """Whether one turn's test side would hold too few groups to stand alone."""
    return count_groups(groups) < n_turns * (_ENOUGH_TEST_BLOCKS if level == "block" else _ENOUGH_TEST_GROUPS)
