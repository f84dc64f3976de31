"""A SANA-FE network with its mapping onto that program's Loihi 1. Delays are unrolled into its inputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from lavasp.deploy.cost import ESTIMATE_NOTE, energy_and_latency
from lavasp.deploy.exports.common import Vectors, lif_layer_only, lif_of, loihi1_input_only
from lavasp.deploy.placement import DoesNotFitError, PlacedNetwork, mesh_sites, place
from lavasp.deploy.targets import load_target
from lavasp.files import atomic_write
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.wiring import Wiring


def wiring_of(network: Network) -> Wiring:
    return Wiring.of(network, unrolled=True)


def obstacles(placed: PlacedNetwork) -> Iterator[str]:
    reasons = [*lif_layer_only(placed), *loihi1_input_only(placed)]
    if not reasons and lif_of(placed).bias_mantissa.any():
        reasons.append("Its bias would act a step before the input: train a classifier, which has none.")
    yield from reasons
    if reasons:
        return
    try:
        on_loihi1 = _on_loihi1(placed)
    except DoesNotFitError as error:
        yield f"It models Loihi 1. {' '.join(error.problems)}"
        return
    target = on_loihi1.target
    n_cores = on_loihi1.n_cores + -(-len(wiring_of(placed.network)) // target.neurons_per_core)
    if n_cores > target.cores_per_chip:
        yield (
            f"It models one chip of {target.cores_per_chip} cores, and neurons and inputs take {n_cores}: "
            "lower max_neurons or max_delay_steps."
        )


def write(placed: PlacedNetwork, vectors: Vectors, folder: Path) -> dict[str, Any]:
    placed, wiring = _on_loihi1(placed), wiring_of(placed.network)
    with atomic_write(folder / "network.yaml") as stream:
        stream.writelines(f"{line}\n".encode() for part in (_network, _mappings) for line in part(placed, wiring))
    vectors.write(folder, wiring)
    price = energy_and_latency(placed, wiring, vectors.lines, vectors.raster)
    return {
        "unrolled": True,
        "latency_steps": 1,
        "use": "sanafe.load_net(path, sanafe.load_loihi()), then set each input's attribute 'spikes'.",
        "energy_estimate_joules": price.joules,
        "latency_estimate_seconds": price.seconds,
        "estimates": f"Per test vector, with the extra messages of unrolled delays. {ESTIMATE_NOTE}",
    }


def _on_loihi1(placed: PlacedNetwork) -> PlacedNetwork:
    target = load_target("loihi1")
    return placed if placed.target == target else place(placed.network, target, placed.weight_bits)


def _network(placed: PlacedNetwork, wiring: Wiring) -> Iterator[str]:
    """In units of drive. Only numbers go in, and Python's own notation keeps them exact."""
    neurons, synapses = lif_of(placed), wiring.synapses
    floor = -loihi.STATE_MAX / (1 << loihi.MANTISSA_SHIFT)
    yield "network:\n  name: lavasp\n  groups:"
    yield f"    - name: inputs\n      attributes: {{log_spikes: false}}\n      neurons:\n        - 0..{len(wiring) - 1}"
    yield (
        f"    - name: neurons\n      attributes: {{log_spikes: true, threshold: {neurons.threshold_mantissa}, "
        f"reset_mode: hard, input_decay: 0.0, refractory_delay: {neurons.dead_steps + 1}, "
        f"reverse_threshold: {floor}, reverse_reset_mode: saturate}}\n      neurons:"
    )
    for neuron, kept in enumerate((1 - neurons.decay / loihi.DECAY_ONE).tolist()):
        yield f"        - {neuron}: {{leak_decay: {kept}}}"
    yield "  edges:" if len(synapses) else "  edges: []"
    weights = (synapses.weight * 2.0**neurons.weight_exponent).astype(np.int64)
    for axon, neuron, weight in zip(synapses.line.tolist(), synapses.neuron.tolist(), weights.tolist(), strict=True):
        yield f"    - inputs.{axon} -> neurons.{neuron}: {{weight: {weight}}}"


def _mappings(placed: PlacedNetwork, wiring: Wiring) -> Iterator[str]:
    """SANA-FE's inputs are neurons too, each with a unit of its own. They take the next free cores."""
    target = placed.target
    addresses = ["{}.{}".format(*divmod(index, target.cores_per_tile)) for index, _, _ in mesh_sites(target)]
    yield "mappings:"
    for neuron, position in enumerate(placed.core_of_neuron):
        yield f'  - neurons.{neuron}: {{core: "{addresses[position]}", soma: loihi_lif, synapse: loihi_sparse_synapse}}'
    for axon in range(len(wiring)):
        position, unit = divmod(axon, target.neurons_per_core)
        yield f'  - inputs.{axon}: {{core: "{addresses[placed.n_cores + position]}", soma: "loihi_inputs[{unit}]"}}'
