"""What a trial costs: NeuroBench's counts, and estimates of Loihi 1's energy and latency."""

from typing import Any, NamedTuple

import numpy as np

from lavasp.deploy.placement import PlacedNetwork
from lavasp.engine.activity import spikes_per_row
from lavasp.engine.inference import Simulator
from lavasp.network.description import Network
from lavasp.network.encoders import N_SECTIONS, GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.readouts import DesnnReadout, LinearReadout
from lavasp.network.trials import Trials
from lavasp.network.wiring import Wiring


class Price(NamedTuple):
    joules: float
    seconds: float


# Loihi 1's, as SANA-FE 2.2.9 gives them in loihi.yaml.
_SYNAPTIC_EVENT = Price(33.6e-12, 4.7e-9)
_NEURON_UPDATE = Price(72.8e-12, 9.7e-9)
_SPIKE = Price(69.3e-12, 30e-9)
_MESSAGE = Price(111e-12, 16e-9)
_HOP_X_JOULES, _HOP_Y_JOULES = 3.0e-12, 4.2e-12
_BARRIER_SECONDS = {1: 0.6e-6, 2: 1.0e-6, 4: 1.4e-6, 29: 1.8e-6}  # from this many tiles on

ESTIMATE_NOTE = (
    "Energy and latency are estimates for Loihi 1 from SANA-FE's cost per operation, not measurements. "
    "They leave out static power, the link to the host and the host's own work."
)
_BYTES_PER_NEURON = 10  # 24-bit voltage and current, 16-bit decay and bias


def energy_and_latency(placed: PlacedNetwork, wiring: Wiring, lines: Trials, raster: Trials) -> Price:
    """The mean over trials. A step lasts as long as its busiest core, and then all cores meet at a barrier."""
    from scipy import sparse  # slow to import

    def per_core(core: Array, sender: Array, n_senders: int) -> Any:
        return sparse.csr_matrix((np.ones(len(core), np.float32), (core, sender)), (placed.n_cores, n_senders))

    core_of, n_neurons = placed.core_of_neuron, len(placed.network.neurons)
    events = per_core(core_of[wiring.synapses.neuron], wiring.synapses.line, len(wiring))
    members = per_core(core_of, np.arange(n_neurons), n_neurons)
    onward = np.zeros(0, np.int64) if placed.output_layer is None else np.nonzero(placed.output_layer.weights)[0]
    events = sparse.hstack([events, per_core(np.full(len(onward), placed.n_cores - 1), onward, n_neurons)]).tocsr()
    messages = events.sign()

    sizes = np.array([core.usage.neurons for core in placed.cores])[:, None]
    message_joules = np.array(
        [_MESSAGE.joules + core.x * _HOP_X_JOULES + core.y * _HOP_Y_JOULES for core in placed.cores]
    )
    n_tiles = len({(core.chip, core.x, core.y) for core in placed.cores})
    barrier = max(seconds for least, seconds in _BARRIER_SECONDS.items() if n_tiles >= least)
    joules = seconds = 0.0
    for counts, spikes in zip(lines, raster, strict=True):
        sent = np.concatenate([wiring.spikes(counts) > 0, spikes]).astype(np.float32)
        n_events, n_messages, n_spikes = (
            one.astype(float) for one in (events @ sent, messages @ sent, members @ sent[len(wiring) :])
        )
        joules += (n_events * _SYNAPTIC_EVENT.joules + sizes * _NEURON_UPDATE.joules + n_spikes * _SPIKE.joules).sum()
        joules += message_joules @ n_messages.sum(axis=1)
        receiving = n_events * _SYNAPTIC_EVENT.seconds + n_messages * _MESSAGE.seconds
        updating = sizes * _NEURON_UPDATE.seconds + n_spikes * _SPIKE.seconds
        seconds += (np.maximum(receiving, updating).max(axis=0) + barrier).sum()
    return Price(float(joules / len(lines)), float(seconds / len(lines)))


def cost_of(
    network: Network, weight_bits: int, trials: Trials, on_loihi1: PlacedNetwork | str, output_weights: Array | None
) -> dict[str, Any]:
    """Means per trial. `on_loihi1` is the placement to price, or the reason why there is none."""
    simulator, n_neurons = Simulator.of(network), len(network.neurons)
    # The network's own axons. Lava repeats some, but that is no part of the network or of Loihi 1.
    wiring = Wiring.of(network, parallel_synapses=True)
    onward = np.zeros((n_neurons, 0)) if output_weights is None else output_weights
    fan_out = np.bincount(wiring.synapses.line, minlength=len(wiring))
    onward_fan_out = np.count_nonzero(onward, axis=1)

    def totals(lines: Trials, raster: Trials) -> Array:
        sent = sum(np.count_nonzero(wiring.spikes(counts), axis=1) for counts in lines)
        fired = spikes_per_row(raster).sum(axis=0)
        price = Price(0, 0) if isinstance(on_loihi1, str) else energy_and_latency(on_loihi1, wiring, lines, raster)
        n_operations = fan_out @ sent + onward_fan_out @ fired
        return np.array(
            [raster.total_steps, np.sum(sent), np.sum(fired), n_operations, *np.multiply(price, len(lines))]
        )

    means = np.sum(list(simulator.map_rasters(totals, trials)), axis=0) / len(trials)
    n_steps, n_sent, n_fired, n_operations, joules, seconds = means.tolist()
    n_weights = len(wiring) * n_neurons + onward.size
    # An axon may reach a neuron at several delays, which is one place in the matrix.
    n_pairs = len(np.unique(wiring.synapses.line.astype(np.int64) * n_neurons + wiring.synapses.neuron))
    figures: dict[str, Any] = {
        "trials": len(trials),
        "steps_per_trial": n_steps,
        "footprint_bytes": _footprint_bytes(wiring, onward, len(wiring.synapses) - n_pairs),
        "packed_bytes": _packed_bytes(wiring, onward, weight_bits),
        "connection_sparsity": 1 - (n_pairs + int(onward_fan_out.sum())) / n_weights,
        "activation_sparsity": 1 - n_fired / (n_neurons * n_steps),
        "dense_ops_per_trial": n_weights * n_steps,
        "effective_acs_per_trial": 0.0 if wiring.is_graded else n_operations,
        "effective_macs_per_trial": n_operations if wiring.is_graded else 0.0,
        "input_spikes_per_trial": n_sent,
        "neuron_spikes_per_trial": n_fired,
    }
    if isinstance(on_loihi1, str):
        figures["estimates"] = f"There is no estimate of energy or latency. {on_loihi1}"
    else:
        figures["loihi1_cores"] = on_loihi1.n_cores
        figures["loihi1_synapse_memory_bytes"] = sum(core.usage.synapse_bits for core in on_loihi1.cores) // 8
        figures["loihi1_energy_estimate_joules"], figures["loihi1_latency_estimate_seconds"] = joules, seconds
        figures["estimates"] = ESTIMATE_NOTE
    return figures | _host_work(network, n_steps, output_weights is not None)


def _footprint_bytes(wiring: Wiring, output_weights: Array, n_parallel_synapses: int) -> int:
    """NeuroBench's footprint: every parameter and buffer at its stored type, zeros included.

    Weights and delays take a byte each. A neuron has a 32-bit voltage and current, and a 16-bit decay and bias. It also
    buffers a 16-bit input for each step of the longest delay.
    """
    n_neurons, n_classes = output_weights.shape
    longest_delay_steps = int(wiring.synapses.delay_steps.max(initial=0))
    n_synapse_bytes = (len(wiring) * n_neurons + n_parallel_synapses) * (2 if longest_delay_steps else 1)
    n_neuron_bytes = (n_neurons + n_classes) * (4 + 4 + 2 + 2)
    n_buffer_bytes = n_neurons * longest_delay_steps * 2
    return int(n_synapse_bytes + output_weights.size + n_neuron_bytes + n_buffer_bytes)


def _packed_bytes(wiring: Wiring, output_weights: Array, weight_bits: int) -> int:
    """At the chip's widths: the neurons, and the synapses as a matrix or as a list, whichever is smaller."""
    n_neurons, n_classes = output_weights.shape
    width = weight_bits + int(wiring.synapses.delay_steps.max(initial=0)).bit_length()
    index_bits = (len(wiring) - 1).bit_length() + (n_neurons - 1).bit_length()
    bits = min(len(wiring) * n_neurons * width, len(wiring.synapses) * (width + index_bits))
    return int(-(-(bits + output_weights.size * weight_bits) // 8) + _BYTES_PER_NEURON * (n_neurons + n_classes))


def _host_work(network: Network, n_steps: float, decides_on_chip: bool) -> dict[str, Any]:
    encoder, readout = network.encoder, network.readout
    n_filter_macs, n_comparisons, parts = 0.0, float(encoder.n_channels), ["encoder"]
    if not isinstance(encoder, GradedEncoder):
        n_comparisons = encoder.n_lines * encoder.n_rungs * n_steps
        if encoder.front_end:
            # A second-order section has five coefficients.
            n_filter_macs = (
                np.count_nonzero(encoder.front_end.mixing) + 5 * N_SECTIONS * len(encoder.front_end)
            ) * n_steps
            parts.insert(0, "filters")
    if decides_on_chip:
        n_readout_macs = 0
    elif isinstance(readout, LinearReadout):
        n_readout_macs = readout.weights.size
    else:
        n_readout_macs = readout.prototypes.size if isinstance(readout, DesnnReadout) else readout.n_neurons
    return {
        "on_the_host": ", ".join([*parts, "picking the highest voltage" if decides_on_chip else "readout"]),
        "host_filter_macs_per_trial": float(n_filter_macs),
        "host_encoder_ops_per_trial": n_comparisons,
        "host_readout_macs_per_trial": n_readout_macs,
    }
