"""Stand-ins for the adapters of Intel's extension, so that the board's graph is at least built and run."""

from types import SimpleNamespace

import lava.proc
import numpy as np
from lava.magma.core import run_configs
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess

from lavasp.processes import graph, stock_graph
from lavasp.processes.blocks.common import cpu_model, in_port, out_port


class Adapter(AbstractProcess):
    def __init__(self, shape):
        super().__init__()
        self.inp, self.out = InPort(shape=shape), OutPort(shape=shape)


@cpu_model(Adapter, "fixed_pt")
class AdapterModel(PyLoihiProcessModel):
    inp, out = in_port(np.int32), out_port(np.int32)

    def run_spk(self):
        self.out.send(self.inp.recv())


def mocked_graph(network, lines):
    """A graph for the board, and the list that will hold its adapters."""
    stock = graph._Graph(network, lines, None, one_output=True)
    adapters = []

    def adapter(shape):
        adapters.append(Adapter(shape))
        stock.custom_models[adapters[-1]] = AdapterModel  # or Lava would execute every file in this folder
        return adapters[-1]

    lava.proc.embedded_io = SimpleNamespace(spike=SimpleNamespace(PyToNxAdapter=adapter, NxToPyAdapter=adapter))
    run_configs.CLoihiProcessModel = type("CLoihiProcessModel", (), {})  # the extension's too
    return stock, adapters


def run(network, lines):
    stock, _ = mocked_graph(network, lines)
    graph._Graph = lambda *_, **__: stock
    return graph.run_on_board(network, lines)


def run_as_if_on_board(network, lines):
    """The raster, with Lava's fixed-point models for the chip's, the adapters' shapes and the tags asked for."""
    stock, adapters = mocked_graph(network, lines)
    tags = []

    def config(select_tag=None, **options):
        tags.append(select_tag)
        return run_configs.Loihi2SimCfg(select_tag="fixed_pt", **options)

    stock_graph.Loihi2HwCfg, stock_graph.AbstractPyProcessModel = config, ()
    return stock.run(lines, on_board=True)[0], [one.inp.shape for one in adapters], tags
