"""An integer network as a graph of Lava's stock Processes, with a copy of the network for each trial.

Every Lava bundle holds this file as it is, so it imports nothing of lavasp.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from lava.magma.core.model.py.model import AbstractPyProcessModel
from lava.magma.core.run_conditions import RunSteps
from lava.magma.core.run_configs import Loihi2HwCfg, Loihi2SimCfg
from lava.proc.io import sink, source
from lava.proc.lif.process import LIF, LIFReset
from lava.proc.sparse.models import AbstractPyDelaySparseModel
from lava.proc.sparse.process import DelaySparse, Sparse
from lava.utils.weightutils import SignMode
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]

_NO_CURRENT_MEMORY = 4095  # Loihi adds one to the current's decay
_STATE_MAX = (1 << 23) - 1
_THRESHOLD_MAX = (1 << 17) - 1
_FORCE_EXPONENT = 7
_MOST_FORCE = 254 << _FORCE_EXPONENT
_GRADED_BITS = 16
# A chip's three embedded cores have 900 spike counters each, by Lava's subcompilers/constants.py.
_MAX_BOARD_OUTPUTS = 3 * 900


class BoardError(RuntimeError):
    """The graph cannot run on a Loihi 2 board."""


class StockGraph:
    """Lava's LIF has one leak, so each leak gets a population.

    `inputs` are ports that each take all axons of all copies. `outputs` pairs each population's neurons with the
    Process that emits their spikes, which come `latency_steps` after the input that caused them.
    With `one_output`, a relay gathers all spikes, so that a board needs one adapter each way, as in Intel's examples.
    """

    def __init__(
        self, parameters: Mapping[str, Any], n_copies: int, n_trial_steps: int, one_output: bool = False
    ) -> None:
        self.parameters, self.n_copies, self.n_trial_steps = parameters, n_copies, n_trial_steps
        self.processes: list[Any] = []
        self.custom_models: dict[Any, type] = {}
        # A connection takes a step, and so does the counter that stands in for a refractory period.
        self.latency_steps = 1 + ("refractory_force" in parameters)
        needs_relay = one_output and len(np.unique(parameters["decay"])) > 1
        self.n_steps = n_trial_steps + self.latency_steps + ("output_weights" in parameters or needs_relay)
        self.inputs: list[Any] = []
        self.outputs: list[tuple[Array, Any]] = []
        for leak in np.unique(parameters["decay"]):
            members = np.flatnonzero(parameters["decay"] == leak)
            population = self._add(self.neurons(members))
            self._add_input(members, population)
            is_refractory = "refractory_force" in parameters
            self.outputs.append((members, self._add_refractory_period(population) if is_refractory else population))
        self.output_layer = self._add_output_layer() if "output_weights" in parameters else None
        if needs_relay:
            self.outputs = [(np.arange(len(parameters["decay"])), self._add_relay())]
            self.latency_steps += 1

    def neurons(self, members: Array) -> Any:
        parameters = self.parameters
        bias = np.tile(parameters["bias_mantissa"][members], self.n_copies)
        settings = {
            "shape": bias.shape,
            "du": _NO_CURRENT_MEMORY,
            "dv": int(parameters["decay"][members[0]]),
            "vth": int(parameters["threshold_mantissa"]),
        }
        if not bias.any():
            return LIF(**settings)
        # Input arrives from step 2 on, so what the bias did in step 1 is kept from firing and then erased.
        return LIFReset(
            **settings,
            v=-_STATE_MAX,
            bias_mant=bias,
            bias_exp=int(parameters["bias_exponent"]),
            reset_interval=1 << self.n_steps.bit_length(),
            reset_offset=2,
        )

    def padded_input(self, lines: Array) -> Array:
        """(trials, lines, steps) counts, with a value for every step of the run."""
        held = lines.repeat(int(self.parameters["hold_steps"]), axis=2)
        return np.pad(held, [(0, 0), (0, 0), (0, self.n_steps - self.n_trial_steps)])

    def raster(self, recorded: list[Array]) -> Array:
        """From each output's (neurons of all copies, steps) spikes, a (trials, neurons, steps) raster."""
        raster = np.zeros((self.n_copies, len(self.parameters["decay"]), self.n_trial_steps), np.bool_)
        for (members, _), spikes in zip(self.outputs, recorded, strict=True):
            aligned = spikes[:, self.latency_steps : self.latency_steps + self.n_trial_steps]
            raster[:, members] = aligned.reshape(self.n_copies, len(members), -1)
        return raster

    def voltages(self) -> Array:
        """The output layer's, as (trials, classes). Lava gives them only before it is stopped."""
        ends = np.zeros(0) if self.output_layer is None else self.output_layer.v.get()
        return ends.astype(np.int64).reshape(self.n_copies, -1)

    def model_names(self) -> list[str]:
        return sorted({f"{one.model_class.__module__}.{one.model_class.__name__}" for one in self.processes})

    def run(self, lines: Array, on_board: bool) -> tuple[Array, Array]:
        """The raster and the output voltages, through Lava's own sources and sinks."""
        parameters, sinks = self.parameters, []
        if on_board and (n_outputs := self.n_copies * len(parameters["decay"])) > _MAX_BOARD_OUTPUTS:
            raise BoardError(
                f"A chip can send the host the spikes of {_MAX_BOARD_OUTPUTS:,} neurons, and there are {n_outputs:,}."
            )
        adapters = board_adapters() if on_board else None
        values = self.padded_input(lines)[:, parameters["axon_line"]]
        if not parameters["is_graded"]:
            values = values > parameters["axon_rung"][:, None]
        port = source.RingBuffer(data=values.reshape(-1, self.n_steps).astype(np.int32)).s_out
        if adapters:
            bits = {"num_message_bits": _GRADED_BITS} if parameters["is_graded"] else {}
            port = _through(port, adapters.PyToNxAdapter(shape=port.shape, **bits))
        port.connect(self.inputs)
        for _, population in self.outputs:
            port = population.s_out
            if adapters:
                port = _through(port, adapters.NxToPyAdapter(shape=port.shape))
            sinks.append(sink.RingBuffer(shape=port.shape, buffer=self.n_steps))
            port.connect(sinks[-1].a_in)

        # Tags choose among CPU models. Intel's examples give a board none.
        config = Loihi2HwCfg if on_board else partial(Loihi2SimCfg, select_tag="fixed_pt")
        self.processes[0].run(RunSteps(self.n_steps), config(exception_proc_model_map=self.custom_models))
        results = self.raster([one.data.get() for one in sinks]), self.voltages()
        self.processes[0].stop()
        # Loihi2HwCfg takes a CPU model, without a word, wherever it finds none for the chip.
        if on_board and any(issubclass(one.model_class, AbstractPyProcessModel) for one in self.processes):
            raise BoardError(
                f"Lava ran parts of the network on the CPU, not the board: {', '.join(self.model_names())}."
            )
        return results

    def _add(self, process: Any) -> Any:
        self.processes.append(process)
        return process

    def _connect(self, sender: Any, connection: Any, receiver: Any) -> None:
        sender.s_out.connect(self._add(connection).s_in)
        connection.a_out.connect(receiver.a_in)

    def _copies(self, block: Any) -> Any:
        block = sparse.csr_matrix(block, dtype=float if block.dtype.kind == "f" else int)
        return sparse.block_diag([block] * self.n_copies, format="csr")

    def _add_input(self, members: Array, population: Any) -> None:
        parameters = self.parameters
        chosen = np.isin(parameters["synapse_neuron"], members)
        shape = len(members), len(parameters["axon_line"])
        places = np.searchsorted(members, parameters["synapse_neuron"][chosen]), parameters["synapse_axon"][chosen]
        weights, delays = (
            self._copies(sparse.csr_matrix((parameters[name][chosen], places), shape))
            for name in ("synapse_weight", "synapse_delay_steps")
        )
        settings = {"weights": weights, "num_message_bits": _GRADED_BITS * bool(parameters["is_graded"])}
        if "weight_exponent" in parameters:
            settings |= {"weight_exp": int(parameters["weight_exponent"]), "sign_mode": SignMode.MIXED}
        connection = DelaySparse(delays=delays, **settings) if delays.max() else Sparse(**settings)
        self._add(connection).a_out.connect(population.a_in)
        self.inputs.append(connection.s_in)

    def _add_refractory_period(self, core: Any) -> Any:
        """Lava has no fixed-point refractory LIF, so one is made of stock parts. Gives the part that spikes.

        A spike makes the core neuron force its own next spike, and every spike zeroes its voltage. A counter
        passes on the first of each dead_steps + 1 spikes, and cancels the force once the period is over.
        """
        shape, dead_steps = core.s_out.shape, int(self.parameters["dead_steps"])
        one_to_one = sparse.identity(shape[0], dtype=int, format="csr")
        counter = self._add(LIF(shape=shape, du=_NO_CURRENT_MEMORY, dv=0, vth=2 * dead_steps + 1, v=128 * dead_steps))
        self._connect(core, Sparse(weights=2 * one_to_one, sign_mode=SignMode.MIXED), counter)

        force = int(self.parameters["refractory_force"])
        n_parallel = math.ceil(force / _MOST_FORCE)
        mantissa = 2 * math.ceil(force / n_parallel / (2 << _FORCE_EXPONENT))
        number_format = {"weight_exp": _FORCE_EXPONENT, "sign_mode": SignMode.MIXED}
        for _ in range(n_parallel):
            self._connect(core, Sparse(weights=mantissa * one_to_one, **number_format), core)
            cancel = DelaySparse(weights=-mantissa * one_to_one, delays=(dead_steps - 1) * one_to_one, **number_format)
            self._connect(counter, cancel, core)
        return counter

    def _add_relay(self) -> Any:
        """One population that repeats every neuron's spikes a step later."""
        n_neurons = len(self.parameters["decay"])
        relay = self._add(LIF(shape=(self.n_copies * n_neurons,), du=_NO_CURRENT_MEMORY, dv=0, vth=1))
        for members, population in self.outputs:
            weights = 2 * sparse.identity(n_neurons, dtype=int, format="csr")[:, members]
            self._connect(population, Sparse(weights=self._copies(weights), sign_mode=SignMode.MIXED), relay)
        return relay

    def _add_output_layer(self) -> Any:
        parameters = self.parameters
        bias, exponent = (
            np.tile(parameters["output_bias_mantissa"], self.n_copies),
            int(parameters["output_bias_exponent"]),
        )
        # The bias acts from step 1, before any spike arrives. The first voltage cancels that.
        start = -(self.n_steps - self.n_trial_steps) * (bias << exponent)
        layer = self._add(
            LIF(
                shape=bias.shape,
                du=_NO_CURRENT_MEMORY,
                dv=0,
                vth=_THRESHOLD_MAX,
                v=start,
                bias_mant=bias,
                bias_exp=exponent,
            )
        )
        number_format = {"weight_exp": int(parameters["output_weight_exponent"]), "sign_mode": SignMode.MIXED}
        for members, population in self.outputs:
            weights = self._copies(parameters["output_weights"][members].T)
            self._connect(population, Sparse(weights=weights, **number_format), layer)
        return layer


def _through(port: Any, adapter: Any) -> Any:
    port.connect(adapter.inp)
    return adapter.out


def board_adapters() -> Any:
    """The Processes that carry spikes between the host and a chip, as Lava's own networks use them."""
    try:
        from lava.proc import embedded_io
    except ImportError:
        raise BoardError(
            "A Loihi 2 board needs Intel's extension of Lava (lava-loihi, with lava.proc.embedded_io), which is not "
            "installed. Intel gives it to members of its Neuromorphic Research Community."
        ) from None
    return embedded_io.spike


def build_delay_matrices_once() -> None:
    """DelaySparse rebuilds one constant matrix at every step. Remembering it changes no arithmetic."""
    build = AbstractPyDelaySparseModel.get_delay_wgts_mat
    built: list[Any] = []

    def remembered(*arguments: Any) -> Any:
        if not built:  # each model is forked into a process of its own, and so has its own list
            built.append(build(*arguments).tocsr())
        return built[0]

    AbstractPyDelaySparseModel.get_delay_wgts_mat = staticmethod(remembered)
