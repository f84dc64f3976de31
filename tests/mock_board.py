"""Stand-ins for the adapters of Intel's extension, so that the board's graph is at least built and run."""

from types import SimpleNamespace

import lava.proc
import numpy as np
from lava.magma.core import run_configs
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess

from lavasp.processes import graph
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


def run(network, lines):
    models = {}

    def adapter(shape):
        models[process := Adapter(shape)] = AdapterModel  # or Lava would execute every file in this folder
        return process

    class Graph(graph._Graph):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.custom_models = models

    lava.proc.embedded_io = SimpleNamespace(spike=SimpleNamespace(PyToNxAdapter=adapter, NxToPyAdapter=adapter))
    run_configs.CLoihiProcessModel = type("CLoihiProcessModel", (), {})  # the extension's too
    graph._Graph = Graph
    return graph.run_on_board(network, lines)
