"""A network in a chip's integers."""

import os
from dataclasses import dataclass
from typing import Any

from lavasp.deploy.proof import Proof, compare_with_lava
from lavasp.engine.activity import Activity
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import read_out
from lavasp.errors import InputError, LavaError, unknown_name
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.model_file import SavedModel, write_model
from lavasp.network.trials import Trials
from lavasp.processes.simulation import lava_raster

BACKENDS = ("native", "lava", "loihi2")


@dataclass(frozen=True, eq=False)
class QuantisedNetwork:
    """What `quantise` gives. `report` says what quantising changed.

    The backend "native" is lavasp's integer engine, and "lava" is Lava's fixed-point simulation.
    """

    network_: Network
    target: str
    report: dict[str, Any]

    @property
    def n_neurons(self) -> int:
        return len(self.network_.neurons)

    def predict(self, X: Any, backend: str = "native") -> Array:
        if backend == "native":
            return Simulator.of(self.network_).predict(X)
        readout = self.network_.readout
        return read_out(readout, Activity.of(self._raster(X, backend), readout.n_windows))

    transform = predict  # what a network from `SpikingPCA` gives are components

    def spikes(self, X: Any, backend: str = "native") -> Array:
        """A bool (trials, neurons, steps) raster, aligned across backends."""
        return self._raster(X, backend).padded()

    def prove(self, X: Any) -> Proof:
        """Compare every spike with Lava's. A difference raises `ProofError`."""
        simulator = Simulator.of(self.network_)
        proof, _ = compare_with_lava(simulator, simulator.encode(simulator.accept(X)))
        proof.require_match()
        return proof

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `lavasp.load` reads."""
        write_model(path, SavedModel(self.network_, type(self).__name__, {"target": self.target}, self.report))

    def _raster(self, X: Any, backend: str) -> Trials:
        if backend not in BACKENDS:
            raise InputError(unknown_name("backend", backend, BACKENDS))
        if backend == "loihi2":
            raise LavaError("lavasp cannot run on a Loihi 2 board. Use the backend 'lava' to simulate one.")
        simulator = Simulator.of(self.network_)
        lines = simulator.encode(simulator.accept(X))
        return simulator.layer.raster(lines) if backend == "native" else lava_raster(self.network_, lines)[0]

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "QuantisedNetwork":
        return cls(saved.network, saved.parameters["target"], saved.attributes)
