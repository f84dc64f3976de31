"""Placing neurons on cores, and cores on the mesh. Counts are estimates: only Intel's compiler knows the real ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lavasp.deploy import rules
from lavasp.deploy.resources import Demand, Usage, synapse_bits
from lavasp.deploy.targets import Target, check_whole
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.readouts import OutputLayer

_SORTING_ROUNDS = 12

_Filled = list[tuple[Array, Usage]]


class DoesNotFitError(InputError):
    """`problems` holds every broken limit, and `n_cores` the cores that the network would take."""

    def __init__(self, target_name: str, problems: list[str], n_cores: int) -> None:
        super().__init__(target_name, problems, n_cores)
        self.target_name, self.problems, self.n_cores = target_name, problems, n_cores

    def __str__(self) -> str:
        return "\n- ".join([f"The network does not fit {self.target_name}:", *self.problems])

    def summary(self) -> dict[str, Any]:
        return {"fits": False, "n_cores": self.n_cores, "problems": self.problems, "cores": []}


@dataclass(frozen=True, eq=False)
class Core:
    """`index` counts within the chip, tile by tile up each column of the mesh. An output core has no `members`."""

    chip: int
    index: int
    x: int
    y: int
    members: Array
    n_synapses: int
    usage: Usage


@dataclass(frozen=True, eq=False)
class PlacedNetwork:
    """A quantised network within every limit of its target. An output layer has the last core to itself."""

    network: Network
    target: Target
    weight_bits: int
    cores: tuple[Core, ...]
    output_layer: OutputLayer | None = None

    @property
    def n_cores(self) -> int:
        return len(self.cores)

    @property
    def core_of_neuron(self) -> Array:
        """Each neuron's position in `cores`."""
        positions = np.empty(len(self.network.neurons), np.int64)
        for position, core in enumerate(self.cores):
            positions[core.members] = position
        return positions

    def summary(self) -> dict[str, Any]:
        """As JSON data."""
        cores = [
            {"core": core.index, "chip": core.chip, "x": core.x, "y": core.y, "synapses": core.n_synapses}
            | core.usage._asdict()
            for core in self.cores
        ]
        return {"fits": True, "n_cores": self.n_cores, "problems": [], "cores": cores}


def place(
    network: Network,
    target: Target,
    weight_bits: int,
    output_layer: OutputLayer | None = None,
    max_cores: int | None = None,
) -> PlacedNetwork:
    """Of several orders in which to fill cores, keep the one with the fewest cores and then the fewest axons.

    A spike is sent once to each core that listens to it, so axons summed over cores measure the traffic.
    """
    most_cores = target.chips * target.cores_per_chip
    if max_cores is not None:
        check_whole("max_cores", max_cores, 1)
        most_cores = min(most_cores, max_cores)
    demand = Demand(network, target, weight_bits, 1 + (output_layer is not None))
    filled = min(
        (_fill(demand, order) for order in _orders(demand)),
        key=lambda cores: (len(cores), sum(usage.input_axons for _, usage in cores)),
    )
    filled.sort(key=lambda core: -core[1].input_axons)  # the busiest go nearest to where spikes enter
    n_synapses = [int(demand.fan_in[members].sum()) * demand.n_rungs for members, _ in filled]

    worst = Usage(*map(max, zip(*(usage for _, usage in filled), strict=True)))
    problems = [*rules.broken_by_network(network, target), *rules.broken_by_core("one neuron", worst, target)]
    if output_layer is not None:
        filled.append((np.zeros(0, np.int64), _output_usage(output_layer, target, weight_bits)))
        n_synapses.append(int(np.count_nonzero(output_layer.weights)))
        problems += rules.broken_by_core("the output layer", filled[-1][1], target)
    problems += rules.broken_by_size([usage for _, usage in filled], len(network.neurons), target, most_cores)
    if problems:
        raise DoesNotFitError(target.name, problems, len(filled))

    sites, cores = mesh_sites(target), []
    for position, ((members, usage), count) in enumerate(zip(filled, n_synapses, strict=True)):
        chip, site = divmod(position, len(sites))
        members.flags.writeable = False
        cores.append(Core(chip, *sites[site], members, count, usage))
    return PlacedNetwork(network, target, weight_bits, tuple(cores), output_layer)


def mesh_sites(target: Target) -> list[tuple[int, int, int]]:
    """A chip's cores as (index, x, y), nearest first to tile (0, 0), where spikes are taken to enter."""
    tiles = (divmod(index // target.cores_per_tile, target.mesh_height) for index in range(target.cores_per_chip))
    return sorted(((index, x, y) for index, (x, y) in enumerate(tiles)), key=lambda site: site[1] + site[2])


def _orders(demand: Demand) -> Iterator[Array]:
    nearness = _nearness(demand)
    yield np.argsort(nearness)
    if np.ptp(demand.delay_slots):
        yield np.lexsort((nearness, -demand.delay_slots))
    if len(np.unique(demand.decay)) + demand.has_counters > demand.target.parameter_sets_per_core:
        yield np.lexsort((nearness, -demand.delay_slots, demand.decay))


def _nearness(demand: Demand) -> Array:
    """Ranks in which neurons that share lines are close: lines and neurons move in turn to each other's centre."""
    line, neuron, n_neurons = demand.synapses.line, demand.synapses.neuron, len(demand.fan_in)
    fan_out = np.maximum(np.bincount(line), 1)
    line_position, ranks = np.arange(len(fan_out), dtype=float), np.empty(n_neurons)
    for _ in range(_SORTING_ROUNDS):
        position = np.bincount(neuron, line_position[line], n_neurons) / np.maximum(demand.fan_in, 1)
        ranks[np.argsort(position, kind="stable")] = np.arange(n_neurons)
        line_position = np.bincount(line, ranks[neuron]) / fan_out
    return ranks


def _fill(demand: Demand, order: Array) -> _Filled:
    """Give each core as many of the next neurons as fit. One that fits nowhere gets a core to itself."""
    limits, cores = Usage.allowed_by(demand.target), []
    while len(order):
        slots = np.maximum.accumulate(demand.delay_slots[order[: limits.neurons]])
        low, high = 1, max(int(np.count_nonzero(slots * np.arange(1, len(slots) + 1) <= limits.delay_slots)), 1)
        size = high  # most cores are bound by neurons or slots alone
        while low < high:
            low, high = (size, high) if demand.usage(order[:size]).is_within(limits) else (low, size - 1)
            size = (low + high + 1) // 2
        cores.append((np.sort(order[:low]), demand.usage(order[:low])))
        order = order[low:]
    return cores


def _output_usage(layer: OutputLayer, target: Target, weight_bits: int) -> Usage:
    fan_out = np.count_nonzero(layer.weights, axis=1)
    fan_out = fan_out[fan_out > 0]
    bits = synapse_bits(fan_out, len(layer), weight_bits)
    return Usage(len(layer), len(layer) * target.least_delay_slots, bits, len(fan_out), 0, 1)
