"""A layer's raster from Lava. Trials run side by side, as copies of the network in one graph."""

from typing import NamedTuple

import numpy as np

from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.readouts import OutputLayer
from lavasp.network.trials import Trials
from lavasp.network.wiring import axons_per_line
from lavasp.processes.supervisor import STALL_SECONDS, run_supervised

# What one Lava run may hold, over all copies: synapses, and input or output values over all steps.
_MOST_SYNAPSES = 4_000_000
_MOST_VALUES = 100_000_000
# A board is shared, and reports nothing while a job waits for it.
_BOARD_STALL_SECONDS = 3600.0


class LavaResults(NamedTuple):
    """Spikes aligned with the engine's, the Lava models that computed them, and the output layer's voltages."""

    raster: Trials
    models: list[str]
    voltages: Array


def trials_per_run(network: Network, n_steps: int) -> int:
    n_rungs = axons_per_line(network)
    n_values = n_steps * network.encoder.hold_steps * (network.encoder.n_lines + len(network.neurons))
    return max(1, min(_MOST_SYNAPSES // max(len(network.synapses) * n_rungs, 1), _MOST_VALUES // n_values))


def run_in_lava(
    network: Network, lines: Trials, output_layer: OutputLayer | None = None, on_board: bool = False
) -> LavaResults:
    """On the CPU, or on a Loihi 2 board, which takes one trial at a time."""
    size = 1 if on_board else trials_per_run(network, lines.lengths.max())
    job, stall_seconds = ("run_on_board", _BOARD_STALL_SECONDS) if on_board else ("simulate", STALL_SECONDS)
    # Voltages are read when a run ends, so its trials must all end then.
    group_of = lines.lengths if output_layer else np.zeros(len(lines))
    blocks, ends, models = {}, {}, set()
    for group in np.unique(group_of):
        indices = np.flatnonzero(group_of == group)
        for batch in np.split(indices, range(size, len(indices), size)):
            counts = Trials.stack([lines[index] for index in batch]).padded()
            packed, used, voltages = run_supervised(
                f"lavasp.processes.graph:{job}", network, counts, output_layer, stall_seconds=stall_seconds
            )
            for index, spikes, end in zip(batch, np.unpackbits(packed, axis=2).view(np.bool_), voltages, strict=True):
                blocks[index], ends[index] = spikes[:, : lines.lengths[index] * network.encoder.hold_steps], end
            models.update(used)
    order = range(len(lines))
    return LavaResults(Trials.stack([blocks[i] for i in order]), sorted(models), np.array([ends[i] for i in order]))
