"""What the formats share: test vectors, and the features that several of them lack."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.deploy.placement import PlacedNetwork
from lavasp.deploy.proof import random_lines
from lavasp.engine.inference import Simulator
from lavasp.errors import ProofError
from lavasp.files import atomic_write
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.neurons import FixedLif
from lavasp.network.trials import Trials
from lavasp.network.wiring import Wiring

VECTORS_FILE = "test_vectors.npz"
N_VECTORS = 4
MOST_MATRIX_CELLS = 1 << 27


@dataclass(frozen=True, eq=False)
class Vectors:
    """A few trials of one length, spread over the data, and the engine's spikes. Random spikes have no `X`."""

    X: Array | None
    lines: Trials
    raster: Trials

    @classmethod
    def of(cls, placed: PlacedNetwork, trials: Trials | None) -> "Vectors":
        simulator, X = Simulator.of(placed.network), None
        if trials is None:
            lines = random_lines(placed.network, N_VECTORS)
        else:
            lengths, counts = np.unique(trials.lengths, return_counts=True)
            alike = np.flatnonzero(trials.lengths == lengths[counts.argmax()])
            chosen = trials.take(alike[np.linspace(0, len(alike) - 1, min(N_VECTORS, len(alike))).astype(int)])
            is_table = isinstance(placed.network.encoder, GradedEncoder)
            X, lines = chosen.padded()[:, :, 0] if is_table else chosen.padded(), simulator.encode(chosen)
        raster = simulator.layer.raster(lines)
        if not raster.values.any():
            raise ProofError("No neuron spikes on the test vectors, so they would prove nothing. Give other data.")
        return cls(X, lines, raster)

    @property
    def kind(self) -> str:
        return "random spikes" if self.X is None else "recordings"

    def write(self, folder: Path, wiring: Wiring) -> None:
        """For a format that has no encoder: its input ready made, and what each input stands for."""
        write_arrays(folder / VECTORS_FILE, inputs=wiring.spikes(self.lines.padded()), spikes=self.raster.padded())
        table = np.stack([np.arange(len(wiring)), wiring.line, wiring.rung, wiring.lag_steps], axis=1)
        with atomic_write(folder / "inputs.csv") as stream:
            np.savetxt(stream, table, "%d", ",", header="input,line,rung,lag_steps", comments="")


def write_arrays(path: Path, /, **arrays: Any) -> None:
    with atomic_write(path) as stream:
        np.savez_compressed(stream, **arrays)


def lif_of(placed: PlacedNetwork) -> FixedLif:
    assert isinstance(placed.network.neurons, FixedLif)
    return placed.network.neurons


def has_whole_weights(network: Network) -> bool:
    """Whether rounding each weight, as most programs do, is the same as rounding their sum, as Lava does."""
    return not (network.synapses.weight * 2.0 ** getattr(network.neurons, "weight_exponent", 0) % 1).any()


def lif_layer_only(placed: PlacedNetwork) -> Iterator[str]:
    if not isinstance(placed.network.neurons, FixedLif):
        yield "It has no Izhikevich neurons: train with neuron='lif'."
    if placed.output_layer is not None:
        yield "It cannot give the output layer's voltages: leave out decide_on_chip."


def no_refractory_period(placed: PlacedNetwork) -> Iterator[str]:
    if getattr(placed.network.neurons, "dead_steps", 0):
        yield "It has no refractory period: train with refractory_steps=0."


def loihi1_input_only(placed: PlacedNetwork) -> Iterator[str]:
    if isinstance(placed.network.encoder, GradedEncoder):
        yield "It has no graded spikes, which SpikingPCA takes: choose the format lava, or nir with neuron='lif'."
    elif isinstance(placed.network.neurons, FixedLif) and not has_whole_weights(placed.network):
        yield "It would round each weight after an exponent below -1: quantise the trained model again."


def small_matrix_only(placed: PlacedNetwork, wiring: Wiring) -> Iterator[str]:
    n_cells = len(wiring) * len(placed.network.neurons)
    if n_cells > MOST_MATRIX_CELLS:
        yield f"Its matrix would hold {n_cells:,} weights, which is too many: lower max_neurons or max_delay_steps."
