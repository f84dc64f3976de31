"""A layer's raster from Lava. Trials run side by side, as copies of the network in one graph."""

import numpy as np

from lavasp.network.description import Network
from lavasp.network.trials import Trials
from lavasp.processes.supervisor import run_supervised

# What one Lava run may hold, over all copies: synapses, and input or output values over all steps.
_MOST_SYNAPSES = 4_000_000
_MOST_VALUES = 100_000_000


def trials_per_run(network: Network, n_steps: int) -> int:
    n_rungs = getattr(network.encoder, "n_rungs", 1)
    n_values = n_steps * network.encoder.hold_steps * (network.encoder.n_lines + len(network.neurons))
    return max(1, min(_MOST_SYNAPSES // max(len(network.synapses) * n_rungs, 1), _MOST_VALUES // n_values))


def lava_raster(network: Network, lines: Trials) -> tuple[Trials, list[str]]:
    """The spikes that encoded trials cause, aligned with the engine's, and the Lava models that computed them."""
    size, blocks, models = trials_per_run(network, lines.lengths.max()), [], set()
    for first in range(0, len(lines), size):
        span = lines.span(first, first + size)
        packed, used = run_supervised("lavasp.processes.graph:simulate", network, span.padded())
        spikes = np.unpackbits(packed, axis=2).view(np.bool_)
        blocks += [
            trial[:, :length] for trial, length in zip(spikes, span.lengths * network.encoder.hold_steps, strict=True)
        ]
        models.update(used)
    return Trials.stack(blocks), sorted(models)
