"""Splits that keep classes balanced and never put one group on both sides."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.trials import BETWEEN_BLOCKS

Split = tuple[Array, Array]

TEST_SHARE = 0.3
PAPER_NETWORKS = 10
N_FOLDS = 5


@dataclass(frozen=True)
class Fold:
    """One fit that counts towards a candidate's fitness. All candidates get the same folds and seeds."""

    train: Array
    test: Array
    weight: float
    seed: int


def as_groups(groups: Any, n_trials: int) -> Array | None:
    if groups is None:
        return None
    if np.shape(groups) != (n_trials,):
        raise InputError(f"There are {n_trials} trials, but the groups have shape {np.shape(groups)}.")
    if pd.isna(names := np.asarray(groups)).any():
        raise InputError("Every trial needs a group, but some are missing.")
    return names


def k_fold(y: Array, groups: Array | None, n_folds: int, seed: int) -> list[Split]:
    """Fewer folds than asked for where a class or the groups are too few."""
    if not isinstance(n_folds, Integral) or n_folds < 2:
        raise InputError(f"cv must be two folds or more, not {n_folds!r}.")
    if groups is not None and groups.dtype.kind in "OU" and (is_between := groups == BETWEEN_BLOCKS).any():
        used = np.flatnonzero(~is_between)
        return [(used[train], used[test]) for train, test in k_fold(y[used], groups[used], n_folds, seed)]
    classes, sizes = np.unique(y, return_counts=True)
    if sizes.min() < 2:
        raise InputError(f"Class {classes[sizes.argmin()]} has one trial to split. Each class needs two or more.")
    if groups is None:
        return list(StratifiedKFold(min(n_folds, sizes.min()), shuffle=True, random_state=seed).split(y, y))
    names, codes = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise InputError("Splitting by group needs at least two groups.")
    # Shuffled here, since scikit-learn's own shuffle spoils the stratification before version 1.8.
    shuffled = np.random.default_rng(seed).permutation(len(names))[codes]
    splitter = StratifiedGroupKFold(min(n_folds, len(names), sizes.min()))
    return [(train, test) for train, test in splitter.split(y, y, shuffled) if len(train) and len(test)]


def hold_out(y: Array, groups: Array | None, test_share: float, seed: int) -> Split:
    """Set aside about `test_share` of each class. Every class keeps a trial to train on."""
    if groups is None:
        rng, is_test = np.random.default_rng(seed), np.zeros(len(y), bool)
        for label in np.unique(y):
            members = rng.permutation(np.flatnonzero(y == label))
            is_test[members[: min(max(round(test_share * len(members)), 1), len(members) - 1)]] = True
        if not is_test.any():
            raise InputError("No trial can be set aside for testing: every class has only one.")
        return np.flatnonzero(~is_test), np.flatnonzero(is_test)
    return group_splits(y, groups, test_share, seed)[0]


def group_splits(y: Array, groups: Array, test_share: float, seed: int) -> list[Split]:
    """Ways to set whole groups aside, the best first. Up to a share of one half, no two test the same group."""
    smaller_share = min(test_share, 1 - test_share)
    splits = [pair if test_share <= 0.5 else pair[::-1] for pair in k_fold(y, groups, round(1 / smaller_share), seed)]
    usable = [(train, test) for train, test in splits if len(np.unique(y[train])) == len(np.unique(y))]
    if not usable:
        raise InputError("No group can be set aside for testing without taking a whole class out of training.")
    # A test side that lacks a class says nothing about that class, so it is the last resort.
    return sorted(usable, key=lambda pair: -len(np.unique(y[pair[1]])))


def hold_out_rows(table: Array, groups: Array | None, test_share: float, seed: int) -> Split:
    """Set about `test_share` of the rows aside. Rows of one group, or else equal rows, stay together."""
    units = np.unique(table if groups is None else groups, axis=0, return_inverse=True)[1].ravel()
    n_units = units.max() + 1
    if n_units < 2:
        raise InputError("No rows can be set aside for testing: they are all equal, or all in one group.")
    n_set_aside = np.clip(round(test_share * n_units), 1, n_units - 1)
    is_test = np.random.default_rng(seed).permutation(n_units)[units] < n_set_aside
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def weighted(splits: list[Split], total_weight: float, rng: np.random.Generator) -> list[Fold]:
    return [Fold(train, test, total_weight / len(splits), draw_seed(rng)) for train, test in splits]


def cross_validation_folds(y: Array, groups: Array | None, n_folds: int, rng: np.random.Generator) -> list[Fold]:
    """k-fold, repeated on small sets until about 200 predictions are scored, lest luck pick the winner."""
    n_repeats = min(max(round(200 / len(y)), 1), 5)
    return weighted([split for _ in range(n_repeats) for split in k_fold(y, groups, n_folds, draw_seed(rng))], 1, rng)


def paper_folds(y: Array, groups: Array | None, rng: np.random.Generator) -> list[Fold]:
    """Weerasinghe et al.: over ten 70/30 splits, half 5-fold accuracy on the 70% and half accuracy on the 30%."""
    folds = []
    for _ in range(PAPER_NETWORKS):
        train, test = hold_out(y, groups, TEST_SHARE, draw_seed(rng))
        inner = k_fold(y[train], None if groups is None else groups[train], N_FOLDS, draw_seed(rng))
        folds += weighted([(train[fit], train[check]) for fit, check in inner], 0.5 / PAPER_NETWORKS, rng)
        folds += weighted([(train, test)], 0.5 / PAPER_NETWORKS, rng)
    return folds


def draw_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 31))
