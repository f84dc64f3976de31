"""A network in a chip's integers."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lavasp.deploy import exports
from lavasp.deploy.cost import cost_of
from lavasp.deploy.placement import DoesNotFitError, PlacedNetwork, place
from lavasp.deploy.proof import Proof, compare_with_lava
from lavasp.deploy.targets import TARGETS, Target, load_target
from lavasp.engine.activity import Activity
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import output_voltages, read_out
from lavasp.errors import InputError, unknown_name
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.model_file import SavedModel, write_model
from lavasp.network.neurons import FixedIzhikevich
from lavasp.network.readouts import LinearReadout, OutputLayer
from lavasp.network.trials import Trials
from lavasp.processes.simulation import LavaResults, run_in_lava

BACKENDS = ("native", "lava", "loihi2")


@dataclass(frozen=True, eq=False)
class QuantisedNetwork:
    """What `quantise` gives. `report` says what quantising changed. With an `output_layer`, the chip decides.

    The backend "native" is lavasp's integer engine, and "lava" is Lava's fixed-point simulation. "loihi2" is a
    real board: it needs Intel's extension of Lava, and has never been run on one.
    """

    network_: Network
    target: Target
    report: dict[str, Any]
    output_layer: OutputLayer | None = None

    def __post_init__(self) -> None:
        if not self.network_.is_fixed_point:
            raise InputError("A QuantisedNetwork needs an integer network. Call quantise.")
        if self.output_layer is not None:
            self.output_layer.check_fit(self.network_.readout)

    @property
    def n_neurons(self) -> int:
        return len(self.network_.neurons)

    @property
    def weight_bits(self) -> int:
        return int(self.report.get("weight_bits", self.target.weight_bits))

    def predict(self, X: Any, backend: str = "native") -> Array:
        if backend == "native":
            return Simulator.of(self.network_).predict(X, output_layer=self.output_layer)
        readout, X = self.network_.readout, Simulator.of(self.network_).accept(X, for_decisions=True)
        if isinstance(readout, LinearReadout) and self.output_layer is not None:
            return self.output_layer.decide(readout, self.voltages(X, backend))
        return read_out(readout, Activity.of(self._raster(X, backend), readout.n_windows))

    transform = predict  # what a network from `SpikingPCA` gives are components

    def spikes(self, X: Any, backend: str = "native") -> Array:
        """A bool (trials, neurons, steps) raster, aligned across backends."""
        return self._raster(X, backend).padded()

    def voltages(self, X: Any, backend: str = "native") -> Array:
        """The output layer's (trials, classes) voltages at the end of each trial."""
        layer, simulator = self.output_layer, Simulator.of(self.network_)
        if layer is None:
            raise InputError("This network has no output layer. Quantise it with decide_on_chip=True.")
        if backend == "native":
            return simulator.voltages(simulator.accept(X), layer)
        raster, _, voltages = self._run_in_lava(X, backend, layer)
        output_voltages(layer, raster)  # raises where Lava would overflow in silence
        return voltages

    def input_spikes(self, X: Any, format_name: str) -> Array:
        """What to feed the export in that format, as (trials, inputs, steps)."""
        return exports.wiring_of(self.network_, format_name).spikes(self._lines(X).padded())

    def prove(self, X: Any) -> Proof:
        """Compare every spike with Lava's. A difference raises `ProofError`."""
        proof, _ = compare_with_lava(Simulator.of(self.network_), self._lines(X))
        proof.require_match()
        return proof

    def placement(self, max_cores: int | None = None) -> PlacedNetwork:
        """The network on the target's cores. `DoesNotFitError` lists every limit that it breaks."""
        return place(self.network_, self.target, self.weight_bits, self.output_layer, max_cores)

    def cost(self, X: Any) -> dict[str, Any]:
        """NeuroBench's counts, Loihi 1 estimates and the host's work, as means over the trials."""
        on_loihi1: PlacedNetwork | str
        try:
            on_loihi1 = place(self.network_, load_target("loihi1"), self.weight_bits, self.output_layer)
        except DoesNotFitError as error:
            on_loihi1 = f"Costs are known only for Loihi 1, which this network does not fit: {error.problems[0]}"
        output_weights = None if self.output_layer is None else self.output_layer.weights
        return cost_of(
            self.network_, self.weight_bits, Simulator.of(self.network_).accept(X), on_loihi1, output_weights
        )

    def export(
        self,
        folder: str | os.PathLike[str],
        formats: str | Sequence[str] | None = None,
        X: Any = None,
        overwrite: bool = False,
    ) -> dict[str, Any]:
        """Write a folder for each format, with a few trials of `X` as test vectors, or else random spikes.

        A format that cannot express the network is refused if it was asked for, and otherwise listed as skipped.
        """
        trials = None if X is None else Simulator.of(self.network_).accept(X)
        return exports.export(self.placement(), Path(folder), formats, trials, overwrite)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `lavasp.load` reads."""
        target = self.target
        is_built_in = target.name in TARGETS and target == load_target(target.name)
        parameters = {"target": target.name if is_built_in else dataclasses.asdict(target)}
        attributes = self.report | ({} if self.output_layer is None else {"output_layer": self.output_layer})
        write_model(path, SavedModel(self.network_, type(self).__name__, parameters, attributes))

    @classmethod
    def from_saved(cls, saved: SavedModel) -> "QuantisedNetwork":
        target = saved.parameters["target"]
        report = {name: value for name, value in saved.attributes.items() if name != "output_layer"}
        # A name is never taken as a path here: a model file must not make lavasp read another file.
        target = load_target(target) if target in TARGETS else Target(**target)
        return cls(saved.network, target, report, saved.output_layer)

    def _lines(self, X: Any) -> Trials:
        simulator = Simulator.of(self.network_)
        return simulator.encode(simulator.accept(X))

    def _raster(self, X: Any, backend: str) -> Trials:
        if backend == "native":
            return Simulator.of(self.network_).layer.raster(self._lines(X))
        return self._run_in_lava(X, backend, None).raster

    def _run_in_lava(self, X: Any, backend: str, layer: OutputLayer | None) -> LavaResults:
        if backend not in BACKENDS:
            raise InputError(unknown_name("backend", backend, BACKENDS))
        if backend == "loihi2":
            if isinstance(self.network_.neurons, FixedIzhikevich):
                raise InputError("On a board, Izhikevich neurons need microcode of their own. Train with neuron='lif'.")
            place(self.network_, load_target("loihi2"), self.weight_bits, layer)  # raises unless it fits
        return run_in_lava(self.network_, self._lines(X), layer, on_board=backend == "loihi2")
