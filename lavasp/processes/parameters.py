"""A network as the plain arrays from which `stock_graph` builds, and which a Lava bundle stores."""

import dataclasses
from typing import Any

import numpy as np

from lavasp.errors import LavaError
from lavasp.network.description import Network
from lavasp.network.neurons import FixedLif
from lavasp.network.readouts import OutputLayer
from lavasp.network.wiring import Wiring

MOST_LEAK_CLASSES = 32


def graph_parameters(network: Network, output_layer: OutputLayer | None = None) -> dict[str, Any]:
    """The axons and synapses, and the neurons' fields under their own names."""
    wiring, neurons = Wiring.of(network), network.neurons
    parameters = {
        "is_graded": wiring.is_graded,
        "hold_steps": wiring.hold_steps,
        "axon_line": wiring.line,
        "axon_rung": wiring.rung,
        "synapse_axon": wiring.synapses.line,
        "synapse_neuron": wiring.synapses.neuron,
        "synapse_weight": wiring.synapses.weight,
        "synapse_delay_steps": wiring.synapses.delay_steps,
        "decay": np.zeros(len(neurons), np.int32),
        **{field.name: getattr(neurons, field.name) for field in dataclasses.fields(neurons)},
    }
    if (n_leaks := len(np.unique(parameters["decay"]))) > MOST_LEAK_CLASSES:
        raise LavaError(f"the network has {n_leaks} leaks, but a core holds {MOST_LEAK_CLASSES}")
    if isinstance(neurons, FixedLif) and neurons.dead_steps:
        parameters["refractory_force"] = network.refractory_force
    if output_layer is not None:
        names = "weights", "weight_exponent", "bias_mantissa", "bias_exponent", "most_voltage"
        parameters |= {f"output_{name}": getattr(output_layer, name) for name in names}
    return parameters
