"""Finding rows in the buffer of a `Trials`, inside kernels."""

from lavasp.engine.compiling import inline
from lavasp.network.fields import Array


@inline
def row_span(starts: Array, n_rows: int, trial: int, row: int) -> slice:
    """Where one row of one trial lies in the buffer of a `Trials`."""
    n_steps = starts[trial + 1] - starts[trial]
    first = starts[trial] * n_rows + row * n_steps
    return slice(first, first + n_steps)
