"""lava-dl's netx HDF5. A layer has one leak, so each leak gets a file, and all files take the same input."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.deploy.exports import common
from lavasp.deploy.headroom import bias_drive
from lavasp.deploy.placement import PlacedNetwork
from lavasp.deploy.proof import Proof
from lavasp.engine.inference import Simulator
from lavasp.files import write_bytes
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.neurons import FixedLif
from lavasp.network.wiring import Wiring


def wiring_of(network: Network) -> Wiring:
    return Wiring.of(network)


def obstacles(placed: PlacedNetwork) -> Iterator[str]:
    yield from common.lif_layer_only(placed)
    yield from common.no_refractory_period(placed)
    yield from common.small_matrix_only(placed, wiring_of(placed.network))
    neurons = placed.network.neurons
    if isinstance(placed.network.encoder, GradedEncoder):
        yield "It stores no weight exponent, which SpikingPCA needs: choose the format lava, or nir with neuron='lif'."
    elif isinstance(neurons, FixedLif):
        if neurons.weight_exponent > 0 or not common.has_whole_weights(placed.network):
            yield f"It stores no weight exponent, and this one is {neurons.weight_exponent}: choose the format lava."
        if np.abs(bias_drive(neurons)).max() > loihi.BIAS_MANTISSA_MAX:
            yield "It stores no bias exponent, and the bias is too large without one: choose the format lava."


def write(placed: PlacedNetwork, vectors: common.Vectors, folder: Path) -> dict[str, Any]:
    import h5py

    wiring, neurons = wiring_of(placed.network), _as_loaded(placed)
    synapses, shape = wiring.synapses, (len(neurons), len(wiring))
    weights, delays = np.zeros(shape, np.int32), np.zeros(shape, np.int32)
    weights[synapses.neuron, synapses.line] = synapses.weight * 2.0**neurons.weight_exponent
    delays[synapses.neuron, synapses.line] = synapses.delay_steps

    leaks, files = np.unique(neurons.decay), {}
    for leak in leaks:
        name, members = "network.net" if len(leaks) == 1 else f"leak-{leak}.net", np.flatnonzero(neurons.decay == leak)
        files[name] = members
        content = io.BytesIO()  # HDF5 does not survive a full disk
        with h5py.File(content, "w") as file:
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
        write_bytes(folder / name, content.getvalue())
    vectors.write(folder, wiring)

    loaded = Proof.of(
        vectors.raster, Simulator(replace(placed.network, neurons=neurons)).layer.raster(vectors.lines), []
    )
    loader_settings = {}
    if neurons.bias_mantissa.any():  # it acts a step before the first input does, which a reset undoes
        loader_settings = {"reset_interval": 1 << int(vectors.raster.lengths[0] + 2).bit_length(), "reset_offset": 1}
    return {
        "unrolled": False,
        "latency_steps": 1,
        "loader_settings": loader_settings,
        "spikes_compared": loaded.spikes_compared,
        "spikes_differing_through_rounding": loaded.spikes_differing,
        "neurons_of_file": files,
    }


def _as_loaded(placed: PlacedNetwork) -> FixedLif:
    """The neurons that the loader will build. Its bias counts whole units of drive."""
    neurons = common.lif_of(placed)
    bias = np.round(bias_drive(neurons)).astype(np.int32)
    return replace(neurons, bias_mantissa=bias, bias_exponent=loihi.MANTISSA_SHIFT)
