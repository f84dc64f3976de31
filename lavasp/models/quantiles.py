"""Order statistics for setting thresholds."""

from lavasp.network.fields import Array


def quantile_in_place(values: Array, share: float) -> float:
    """One of the values, found at a fraction of the cost of `np.quantile`."""
    rank = int(share * len(values))
    values.partition(rank)
    return float(values[rank])
