"""95% intervals for accuracy and balanced accuracy, where trials come in subjects, sessions and the like.

Trials of one such cluster tend to be right or wrong together. So, as in Korn and Graubard (1998), the spread between
clusters gives a number of independent trials that would vary as much, and Student's t lowers that where clusters are
few. Wilson's interval is taken for that number. Each level of clusters gives an interval, and the widest holds.
"""

import math
from collections.abc import Iterable

import numpy as np

from lavasp.network.fields import Array

_Z_95 = 1.959963984540054
# A model often fails for one person in five. A handful of people may hold no such one, and then look more alike than
# people are. So a person counts for at most this many trials or, among many people, for a sixth of their number.
_MAX_TRIALS_PER_PERSON = 4


def interval_95(
    is_right: Array, strata: Array, levels: Iterable[Array] = (), people: Array | None = None
) -> list[float]:
    """The interval of the mean, over `strata`, of each one's share of right answers.

    For accuracy all trials are one stratum, and for balanced accuracy each class is one. Each of `levels` names every
    trial's cluster, and so does `people`.
    """
    strata = np.unique(strata, return_inverse=True)[1]
    sizes = np.bincount(strata)
    shares = np.bincount(strata, is_right) / sizes
    share = float(shares.mean())
    weights = 1 / (len(sizes) * sizes[strata])
    n_trials = float(1 / (weights @ weights))
    errors = weights * (is_right - shares[strata])
    n_effective = [_effective_trials(errors, weights, strata, clusters, share, n_trials) for clusters in levels]
    if people is not None:
        n_people = len(np.unique(people))
        n_effective.append(_effective_trials(errors, weights, strata, people, share, n_trials))
        n_effective.append(n_people * max(_MAX_TRIALS_PER_PERSON, n_people / 6))
    return _wilson(share, min([n_trials, *n_effective]))


def _effective_trials(
    errors: Array, weights: Array, strata: Array, clusters: Array, share: float, n_trials: float
) -> float:
    """The number of independent trials that would say as much as these clusters do."""
    clusters = np.unique(clusters, return_inverse=True)[1]
    if clusters.max() + 1 == len(clusters):
        return n_trials
    n_strata = int(strata.max()) + 1
    cells, cell_of_trial, cell_sizes = np.unique(clusters * n_strata + strata, return_inverse=True, return_counts=True)
    cell_cluster, cell_stratum = np.divmod(cells, n_strata)
    # A large cluster pulls the mean towards itself, which hides some of its error (Bell and McCaffrey 2002).
    leverages = cell_sizes / np.bincount(strata)[cell_stratum]
    cell_errors = np.bincount(cell_of_trial, errors) / np.sqrt(np.maximum(1 - leverages, 1e-12))
    variance = float(np.sum(np.bincount(cell_cluster, cell_errors) ** 2))

    cluster_weights = np.bincount(clusters, weights)
    n_clusters = float(1 / (cluster_weights @ cluster_weights))  # fewer than there are, if their sizes differ
    n_means = n_strata if len(cells) == len(cluster_weights) else 1  # where no cluster holds two strata
    if len(cluster_weights) <= n_means:
        return 0.0
    from scipy.special import stdtrit  # slow to import

    t_95 = float(stdtrit(max(n_clusters - n_means, 1), 0.975))
    n_alike = min(share * (1 - share) / variance, n_trials) if variance > 1e-15 else n_trials
    return n_alike * (_Z_95 / t_95) ** 2


def _wilson(share: float, n_trials: float) -> list[float]:
    if n_trials == 0:
        return [0.0, 1.0]
    pull = _Z_95**2 / n_trials
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return [min(max((share + pull / 2 + side * reach) / (1 + pull), 0.0), 1.0) for side in (-1, 1)]
