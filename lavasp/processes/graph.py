"""A network as a graph of Lava's stock Processes. Only sources, sinks and Izhikevich neurons are lavasp's.

This module runs in a supervised worker. The graph holds one copy of the network for each trial.
"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from lava.magma.core.run_configs import Loihi2SimCfg
from lava.proc.lif.process import LIF, LIFRefractory, LIFReset
from lava.proc.sparse.models import AbstractPyDelaySparseModel
from lava.proc.sparse.process import DelaySparse, Sparse
from lava.utils.weightutils import SignMode
from scipy import sparse

from lavasp.errors import LavaError
from lavasp.network import loihi
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.neurons import FixedIzhikevich, FixedLif, FixedNeurons, Izhikevich, Lif
from lavasp.processes.blocks.io import FileSink, SpikeSource
from lavasp.processes.worker import run_steps

MOST_LEAK_CLASSES = 32
_NO_CURRENT_MEMORY = loihi.DECAY_ONE - 1  # Loihi adds one to the current's decay
_MOST_FORCE = loihi.WEIGHT_MAX << loihi.WEIGHT_EXPONENT_MAX


def simulate(network: Network, lines: Array) -> tuple[Array, list[str]]:
    """From (trials, lines, steps) counts, the raster with its steps packed in bits, and the models used."""
    _build_delay_matrices_once()
    lines = lines.repeat(network.encoder.hold_steps, axis=2)
    n_trials, _, n_steps = lines.shape
    graph = _Graph(network, lines)
    run_config = Loihi2SimCfg(select_tag="fixed_pt" if network.is_fixed_point else "floating_pt")
    run_steps(graph.processes[0], graph.n_steps, run_config, lambda: graph.sink.steps_done)
    graph.processes[0].stop()
    raster = np.zeros((n_trials, len(network.neurons), n_steps), np.bool_)
    for members, spikes in zip(graph.populations, graph.sink.spikes, strict=True):
        raster[:, members] = spikes[graph.latency_steps :].T.reshape(n_trials, len(members), n_steps)
    models = {process.model_class for process in graph.processes}
    return np.packbits(raster, axis=2), [f"{model.__module__}.{model.__name__}" for model in models]


class _Graph:
    def __init__(self, network: Network, lines: Array) -> None:
        self.network, self.n_copies = network, len(lines)
        self.processes: list[Any] = []
        neurons = network.neurons
        # A connection takes a step, and so does the counter that stands in for a refractory period.
        self.latency_steps = 2 if isinstance(neurons, FixedLif) and neurons.dead_steps else 1
        self.n_steps = lines.shape[2] + self.latency_steps

        self._lines = np.pad(lines, [(0, 0), (0, 0), (0, self.latency_steps)]).transpose(2, 0, 1).copy()

        decay = neurons.decay if isinstance(neurons, Lif | FixedLif) else np.zeros(len(neurons))
        leaks = np.unique(decay)
        if len(leaks) > MOST_LEAK_CLASSES:
            raise LavaError(f"the network has {len(leaks)} leaks, but a core holds {MOST_LEAK_CLASSES}")
        populations = [np.flatnonzero(decay == leak) for leak in leaks]
        self.sink = FileSink(Path("spikes"), [self.n_copies * len(members) for members in populations], self.n_steps)
        for members, port in zip(populations, self.sink.inputs, strict=True):
            self._add_population(members).s_out.connect(port)
        self.populations = populations

    def _add(self, process: Any) -> Any:
        self.processes.append(process)
        return process

    def _connect(self, sender: Any, connection: Any, receiver: Any) -> None:
        sender.s_out.connect(self._add(connection).s_in)
        connection.a_out.connect(receiver.a_in)

    def _add_population(self, members: Array) -> Any:
        """Gives the Process that emits these neurons' spikes."""
        neurons = self.network.neurons
        if isinstance(neurons, FixedLif):
            population = self._add(self._fixed_lif(neurons, members))
            output = self._add_refractory_period(neurons, population) if neurons.dead_steps else population
        elif isinstance(neurons, Lif):
            output = population = self._add(self._float_lif(neurons, members))
        else:
            output = population = self._add(self._izhikevich(neurons))
        self._connect(*self._input(members), population)
        return output

    def _izhikevich(self, neurons: Izhikevich | FixedIzhikevich) -> Any:
        from lavasp.processes.blocks.neurons import IzhikevichNeurons  # brings numba, which stock graphs do without

        if isinstance(neurons, Izhikevich):
            return IzhikevichNeurons(replace(neurons, bias_pa=np.tile(neurons.bias_pa, self.n_copies)))
        # The connection applies the exponent.
        return IzhikevichNeurons(replace(neurons, bias=np.tile(neurons.bias, self.n_copies), weight_exponent=0))

    def _float_lif(self, neurons: Lif, members: Array) -> Any:
        decay, bias = float(neurons.decay[members[0]]), np.tile(neurons.bias[members], self.n_copies)
        # Input arrives from step 2 on. This voltage cancels the bias of step 1.
        start = -bias.astype(float) / max(1 - decay, 1e-30)
        settings = {"shape": bias.shape, "du": 1.0, "dv": decay, "v": start, "vth": neurons.threshold}
        if neurons.dead_steps:
            return LIFRefractory(**settings, bias_mant=bias, refractory_period=neurons.dead_steps)
        return LIF(**settings, bias_mant=bias)

    def _fixed_lif(self, neurons: FixedLif, members: Array) -> Any:
        bias = np.tile(neurons.bias_mantissa[members], self.n_copies)
        settings = {
            "shape": bias.shape,
            "du": _NO_CURRENT_MEMORY,
            "dv": int(neurons.decay[members[0]]),
            "vth": neurons.threshold_mantissa,
        }
        if not bias.any():
            return LIF(**settings)
        # Input arrives from step 2 on, so what the bias did in step 1 is kept from firing and then erased.
        return LIFReset(
            **settings,
            v=-loihi.STATE_MAX,
            bias_mant=bias,
            bias_exp=neurons.bias_exponent,
            reset_interval=1 << self.n_steps.bit_length(),
            reset_offset=2,
        )

    def _add_refractory_period(self, neurons: FixedLif, core: Any) -> Any:
        """Lava has no fixed-point refractory LIF, so one is made of stock parts. Gives the part that spikes.

        A spike makes the core neuron force its own next spike, and every spike zeroes its voltage. A counter
        passes on the first of each dead_steps + 1 spikes, and cancels the force once the period is over.
        """
        shape, dead_steps = core.s_out.shape, neurons.dead_steps
        one_to_one = sparse.identity(shape[0], dtype=int, format="csr")
        counter = self._add(LIF(shape=shape, du=_NO_CURRENT_MEMORY, dv=0, vth=2 * dead_steps + 1, v=128 * dead_steps))
        self._connect(core, Sparse(weights=2 * one_to_one, sign_mode=SignMode.MIXED), counter)

        force = self.network.refractory_force
        n_parallel = math.ceil(force / _MOST_FORCE)
        mantissa = 2 * math.ceil(force / n_parallel / (2 << loihi.WEIGHT_EXPONENT_MAX))
        number_format = {"weight_exp": loihi.WEIGHT_EXPONENT_MAX, "sign_mode": SignMode.MIXED}
        for _ in range(n_parallel):
            self._connect(core, Sparse(weights=mantissa * one_to_one, **number_format), core)
            cancel = DelaySparse(weights=-mantissa * one_to_one, delays=(dead_steps - 1) * one_to_one, **number_format)
            self._connect(counter, cancel, core)
        return counter

    def _input(self, members: Array) -> tuple[SpikeSource, Any]:
        neurons, is_graded = self.network.neurons, isinstance(self.network.encoder, GradedEncoder)
        n_rungs = 1 if is_graded else self.network.encoder.most_spikes_per_step
        axons, synapses = self.network.synapses.onto(members).per_rung(n_rungs).with_one_synapse_per_pair()

        def copies(values: Array) -> Any:
            values = values.astype(float if values.dtype.kind == "f" else int)
            block = sparse.csr_matrix((values, (synapses.neuron, synapses.line)), (len(members), len(axons)))
            return sparse.block_diag([block] * self.n_copies, format="csr")

        settings = {"weights": copies(synapses.weight), "num_message_bits": 16 * is_graded}
        if isinstance(neurons, FixedNeurons):
            settings |= {"weight_exp": neurons.weight_exponent, "sign_mode": SignMode.MIXED}
        source = SpikeSource(self._lines, axons // n_rungs, None if is_graded else axons % n_rungs)
        if synapses.delay_steps.any():
            return source, DelaySparse(delays=copies(synapses.delay_steps), **settings)
        return source, Sparse(**settings)


def _build_delay_matrices_once() -> None:
    """DelaySparse rebuilds one constant matrix at every step. Remembering it changes no arithmetic."""
    build = AbstractPyDelaySparseModel.get_delay_wgts_mat
    built: list[Any] = []

    def remembered(*arguments: Any) -> Any:
        if not built:  # each model is forked into a process of its own, and so has its own list
            built.append(build(*arguments).tocsr())
        return built[0]

    AbstractPyDelaySparseModel.get_delay_wgts_mat = staticmethod(remembered)
