"""What a run does differently for SpikingPCA: splitting rows, and comparing with exact PCA."""

from typing import Any

import numpy as np

from lavasp.errors import InputError
from lavasp.models.pca.quality import ExactComparison
from lavasp.models.pca.transformer import SpikingPCA
from lavasp.network.fields import Array
from lavasp.search.splits import Split


def split_rows(table: Array, groups: Array | None, test_share: float, seed: int) -> Split:
    """Set about `test_share` of the rows aside. Rows of one group, or else equal rows, stay together."""
    units = np.unique(table if groups is None else groups, axis=0, return_inverse=True)[1].ravel()
    n_units = units.max() + 1
    if n_units < 2:
        raise InputError("No rows can be set aside for testing: they are all equal, or all in one group.")
    is_test = np.random.default_rng(seed).permutation(n_units)[units] < np.clip(
        round(test_share * n_units), 1, n_units - 1
    )
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def compare_with_exact(
    model: SpikingPCA, train: Array, test: Array, labels: Array | None, stages: dict[str, Any]
) -> tuple[dict[str, Any], Array]:
    """Figures on the test rows for each stage, such as {"float": model, "fixed": chip}, and exact PCA's outputs."""
    comparison = ExactComparison(model, train, test)
    return {name: comparison.figures(stage.transform(test), labels) for name, stage in stages.items()}, comparison.exact
