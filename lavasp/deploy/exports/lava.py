"""A bundle that runs with nothing but Lava: the integers, the core map, encoder, readout and test vectors."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.deploy.exports.common import VECTORS_FILE, Vectors, write_arrays
from lavasp.deploy.placement import DoesNotFitError, PlacedNetwork, place
from lavasp.deploy.targets import load_target
from lavasp.engine.activity import Activity
from lavasp.engine.readout import output_voltages, read_out
from lavasp.files import write_bytes, write_json
from lavasp.network.fields import Array
from lavasp.network.neurons import FixedIzhikevich
from lavasp.network.readouts import LinearReadout
from lavasp.network.wiring import Wiring
from lavasp.processes.parameters import MOST_LEAK_CLASSES, graph_parameters

_SCRIPTS = Path(__file__).parents[1] / "bundle"
_STOCK_GRAPH = Path(__file__).parents[2] / "processes" / "stock_graph.py"
_BAND_PASS = Path(__file__).parents[2] / "network" / "band_pass.py"
_SCREENING = Path(__file__).parents[2] / "network" / "screening.py"


wiring_of = Wiring.of


def obstacles(placed: PlacedNetwork) -> Iterator[str]:
    if len(np.unique(getattr(placed.network.neurons, "decay", 0))) > MOST_LEAK_CLASSES:
        yield f"Its graph has a Process for each leak, and takes at most {MOST_LEAK_CLASSES}."


def write(placed: PlacedNetwork, vectors: Vectors, folder: Path) -> dict[str, Any]:
    """The scripts are the same for every network, so no label or channel name ever becomes code."""
    network, recording = placed.network, placed.network.recording
    is_stock = not isinstance(network.neurons, FixedIzhikevich)
    scripts = [_SCRIPTS / "run.py", _SCRIPTS / "host.py", _STOCK_GRAPH, _BAND_PASS, _SCREENING]
    for script in scripts if is_stock else [*scripts, _SCRIPTS / "izhikevich.py"]:
        write_bytes(folder / script.name, script.read_bytes())

    encoder = _fields(network.encoder) | {"n_channels": network.encoder.n_channels}
    if front_end := encoder.pop("front_end", None):
        encoder |= _fields(front_end)
    encoder |= recording.expectation._asdict() | {"typical_steps": recording.typical_steps}
    if steps := recording.preprocessing:
        encoder |= {"preprocessing_hz": steps.frequencies_hz, "band_pass_is_evident": steps.is_evident}
    parameters = graph_parameters(network, placed.output_layer)
    test_vectors = {
        "lines": vectors.lines.padded(),
        "spikes": vectors.raster.padded(),
        "outputs": _outputs(placed, vectors),
    }
    files: dict[str, dict[str, Any]] = {
        "network.npz": parameters | {"fits_board": _fits_board(placed)},
        "encoder.npz": encoder,
        "readout.npz": _fields(network.readout),
        VECTORS_FILE: test_vectors | ({} if vectors.X is None else {"X": vectors.X}),
    }
    for name, arrays in files.items():
        write_arrays(folder / name, **arrays)

    cores = placed.summary()["cores"]
    core_map = [facts | {"members": core.members} for facts, core in zip(cores, placed.cores, strict=True)]
    write_json(folder / "core_map.json", {"target": dataclasses.asdict(placed.target), "cores": core_map})
    return {
        "use": "python run.py, with lava-nc 0.10.0 installed",
        "processes": "stock" if is_stock else "stock connections and a custom Izhikevich neuron",
        "hardware": "python run.py --hardware has never been run on a board",
        "channels": recording.channels,
        "sfreq_hz": recording.input_hz,
        "preprocessing": steps and _fields(steps),
    }


def _fields(part: Any) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}


def _outputs(placed: PlacedNetwork, vectors: Vectors) -> Array:
    readout = placed.network.readout
    if isinstance(readout, LinearReadout) and placed.output_layer is not None:
        return placed.output_layer.decide(readout, output_voltages(placed.output_layer, vectors.raster))
    return read_out(readout, Activity.of(vectors.raster, readout.n_windows))


def _fits_board(placed: PlacedNetwork) -> bool:
    """A network that was placed for another target may not fit Loihi 2."""
    try:
        place(placed.network, load_target("loihi2"), placed.weight_bits, placed.output_layer)
    except DoesNotFitError:
        return False
    return True
