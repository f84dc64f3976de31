"""lava-dl's netx HDF5. A layer has one leak, so each leak gets a file, and all files take the same input."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.deploy.exports import common
from lavasp.deploy.headroom import allowed, bias_drive, reach
from lavasp.deploy.placement import PlacedNetwork
from lavasp.deploy.proof import Proof
from lavasp.engine.inference import Simulator
from lavasp.network import loihi
from lavasp.network.neurons import FixedLif
from lavasp.processes.wiring import Wiring

_GRADED_BITS = 16


def obstacles(placed: PlacedNetwork) -> Iterator[str]:
    yield from common.lif_layer_only(placed)
    yield from common.no_refractory_period(placed)
    yield from common.small_matrix_only(placed, unrolled=False)
    neurons = placed.network.neurons
    if not isinstance(neurons, FixedLif):
        return
    gain = _gain(placed)
    sizes = {
        "weights": (np.abs(placed.network.synapses.weight).any() * 2.0**neurons.weight_exponent, 1),
        "threshold": (neurons.threshold_mantissa * gain, loihi.THRESHOLD_MANTISSA_MAX),
        "bias": (np.abs(bias_drive(neurons)).max() * gain, loihi.BIAS_MANTISSA_MAX),
        "input": (reach(placed.network)[0] * gain, allowed(placed.target)[0]),
    }
    if too_large := [name for name, (needed, most) in sizes.items() if needed > most]:
        yield f"Without exponents, the {' and '.join(too_large)} would not fit: choose the format lava or nir."


def write(placed: PlacedNetwork, vectors: common.Vectors, folder: Path) -> dict[str, Any]:
    import h5py

    wiring, neurons = Wiring.of(placed.network), _as_loaded(placed)
    synapses, shape = wiring.synapses, (len(neurons), len(wiring))
    weights, delays = np.zeros(shape, np.int32), np.zeros(shape, np.int32)
    weights[synapses.neuron, synapses.line] = synapses.weight * 2.0**neurons.weight_exponent
    delays[synapses.neuron, synapses.line] = synapses.delay_steps

    leaks, files = np.unique(neurons.decay), {}
    for leak in leaks:
        name, members = "network.net" if len(leaks) == 1 else f"leak-{leak}.net", np.flatnonzero(neurons.decay == leak)
        files[name] = members
        with h5py.File(folder / name, "w") as file:
            layer = file.create_group("layer/0")
            layer["type"], layer["shape"] = np.bytes_("dense"), [len(members)]
            layer.create_dataset("weight", data=weights[members], compression="gzip")
            if delays[members].any():
                layer.create_dataset("delay", data=delays[members], compression="gzip")
            if neurons.bias_mantissa.any():
                layer["bias"] = neurons.bias_mantissa[members]
            layer["neuron/type"], layer["neuron/refDelay"] = np.bytes_("CUBA"), 1
            layer["neuron/iDecay"], layer["neuron/vDecay"] = loihi.DECAY_ONE, int(leak)
            layer["neuron/vThMant"] = neurons.threshold_mantissa
    vectors.write(folder, wiring)

    loaded = Proof.of(
        vectors.raster, Simulator(replace(placed.network, neurons=neurons)).layer.raster(vectors.lines), []
    )
    loader_settings = {"input_message_bits": _GRADED_BITS * wiring.is_graded}
    if neurons.bias_mantissa.any():  # it acts a step before the first input does, which a reset undoes
        loader_settings |= {"reset_interval": 1 << int(vectors.raster.lengths[0] + 2).bit_length(), "reset_offset": 1}
    return {
        "unrolled": False,
        "latency_steps": 1,
        "loader_settings": loader_settings,
        "spikes_compared": loaded.spikes_compared,
        "spikes_differing_through_rounding": loaded.spikes_differing,
        "neurons_of_file": files,
    }


def _gain(placed: PlacedNetwork) -> int:
    """The file's weights are whole, so fractions of a weight need the whole state scaled up."""
    return 1 if common.has_whole_weights(placed.network) else 1 << -common.lif_of(placed).weight_exponent


def _as_loaded(placed: PlacedNetwork) -> FixedLif:
    """The neurons that the loader will build. Its bias counts whole units of drive."""
    neurons, gain = common.lif_of(placed), _gain(placed)
    return replace(
        neurons,
        bias_mantissa=np.round(bias_drive(neurons) * gain).astype(np.int32),
        bias_exponent=loihi.MANTISSA_SHIFT,
        threshold_mantissa=neurons.threshold_mantissa * gain,
        weight_exponent=neurons.weight_exponent if gain == 1 else 0,
    )
