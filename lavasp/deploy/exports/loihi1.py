"""The integers in Loihi 1's conventions, as brian2-loihi and nengo-loihi take them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lavasp.deploy.exports.common import Vectors, lif_layer_only, lif_of, loihi1_input_only, write_arrays
from lavasp.deploy.placement import PlacedNetwork
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.wiring import Wiring


def wiring_of(network: Network) -> Wiring:
    return Wiring.of(network, parallel_synapses=True)


def obstacles(placed: PlacedNetwork) -> Iterator[str]:
    yield from lif_layer_only(placed)
    yield from loihi1_input_only(placed)


def write(placed: PlacedNetwork, vectors: Vectors, folder: Path) -> dict[str, Any]:
    neurons, wiring = lif_of(placed), wiring_of(placed.network)
    write_arrays(
        folder / "parameters.npz",
        synapse_input=wiring.synapses.line,
        synapse_neuron=wiring.synapses.neuron,
        weight_mantissa=wiring.synapses.weight,
        delay_steps=wiring.synapses.delay_steps,
        weight_exponent=neurons.weight_exponent,
        voltage_decay=neurons.decay,
        current_decay=loihi.DECAY_ONE,
        threshold_mantissa=neurons.threshold_mantissa,
        bias_mantissa=neurons.bias_mantissa,
        bias_exponent=neurons.bias_exponent,
        refractory_delay=neurons.dead_steps + 1,  # Loihi counts the step of the spike too
        voltage_min=-loihi.STATE_MAX,
        core=placed.core_of_neuron,
    )
    vectors.write(folder, wiring)
    return {
        "unrolled": False,
        "sign_mode": "mixed",
        "use": "current_decay is the decay that acts. The chip's register, and nengo-loihi's decay_u, hold one less.",
    }
