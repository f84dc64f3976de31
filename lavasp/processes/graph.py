"""Running the stock graph in a supervised worker. Only sources, sinks and Izhikevich neurons are lavasp's."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from lava.magma.core.run_configs import Loihi2SimCfg
from lava.proc.lif.process import LIF, LIFRefractory

from lavasp.errors import LavaError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.neurons import FixedIzhikevich, FixedLif, Izhikevich, Lif
from lavasp.network.readouts import OutputLayer
from lavasp.processes.blocks.io import FileSink, FileSinkModel, SpikeSource, SpikeSourceModel
from lavasp.processes.parameters import graph_parameters
from lavasp.processes.stock_graph import BoardError, StockGraph, build_delay_matrices_once
from lavasp.processes.worker import run_steps

# The raster with its steps packed in bits, the models used, and the output layer's voltages.
Results = tuple[Array, list[str], Array]


def simulate(network: Network, lines: Array, output_layer: OutputLayer | None = None) -> Results:
    """Run (trials, lines, steps) counts on the CPU."""
    build_delay_matrices_once()
    graph = _Graph(network, lines, output_layer)
    parameters, counts = graph.parameters, graph.padded_input(lines).transpose(2, 0, 1).copy()
    rungs = None if parameters["is_graded"] else parameters["axon_rung"]
    source = SpikeSource(counts, parameters["axon_line"], rungs)
    source.s_out.connect(graph.inputs)
    sink = FileSink(Path("spikes"), [len(lines) * len(members) for members, _ in graph.outputs], graph.n_steps)
    for (_, population), port in zip(graph.outputs, sink.inputs, strict=True):
        population.s_out.connect(port)

    # Named, or Lava would look for them by executing every file of their folder, which loads numba.
    models = {source: SpikeSourceModel, sink: FileSinkModel}
    tag = "fixed_pt" if network.is_fixed_point else "floating_pt"
    run_config = Loihi2SimCfg(select_tag=tag, exception_proc_model_map=models)
    run_steps(graph.processes[0], graph.n_steps, run_config, lambda: sink.steps_done)
    voltages = graph.voltages()
    graph.processes[0].stop()
    return np.packbits(graph.raster([spikes.T for spikes in sink.spikes]), axis=2), graph.model_names(), voltages


def run_on_board(network: Network, lines: Array, output_layer: OutputLayer | None = None) -> Results:
    """`simulate` on a Loihi 2 board. This has never been run on one."""
    graph = _Graph(network, lines, output_layer, one_output=True)
    try:
        raster, voltages = graph.run(lines, on_board=True)
    except BoardError as error:
        raise LavaError(str(error)) from None
    return np.packbits(raster, axis=2), graph.model_names(), voltages


class _Graph(StockGraph):
    """Also for floating-point and Izhikevich neurons."""

    def __init__(
        self, network: Network, lines: Array, output_layer: OutputLayer | None, one_output: bool = False
    ) -> None:
        self._neurons = network.neurons
        parameters = graph_parameters(network, output_layer)
        super().__init__(parameters, len(lines), lines.shape[2] * network.encoder.hold_steps, one_output)

    def neurons(self, members: Array) -> Any:
        if isinstance(self._neurons, FixedLif):
            return super().neurons(members)
        if isinstance(self._neurons, Lif):
            return self._float_lif(self._neurons, members)
        return self._izhikevich(self._neurons)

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
