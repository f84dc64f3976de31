"""An integer Izhikevich neuron for Lava's CPU. Lava has no stock one, and a board would need microcode for it."""

from typing import Any

import numpy as np
from lava.magma.core.decorator import implements, requires, tag
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.model.py.ports import PyInPort, PyOutPort
from lava.magma.core.model.py.type import LavaPyType
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess
from lava.magma.core.resources import CPU
from lava.magma.core.sync.protocols.loihi_protocol import LoihiProtocol
from stock_graph import StockGraph

STATE_MAX = (1 << 23) - 1
CONSTANTS = ("curvature", "recovery_rate", "coupling", "threshold", "peak", "reset", "jump")


class Izhikevich(AbstractProcess):
    def __init__(self, bias: Any, constants: list[int]) -> None:
        super().__init__(bias=bias, constants=constants)
        self.a_in, self.s_out = InPort(shape=bias.shape), OutPort(shape=bias.shape)


def scale(values: Any, fraction: int) -> Any:
    """values * fraction / 4096, rounded towards zero."""
    product = values * fraction
    return np.sign(product) * (np.abs(product) >> 12)


@implements(Izhikevich, LoihiProtocol)
@requires(CPU)
@tag("fixed_pt")
class IzhikevichModel(PyLoihiProcessModel):
    """x is the voltage above rest and u the recovery, both in 2^-15 mV."""

    a_in = LavaPyType(PyInPort.VEC_DENSE, np.int32)
    s_out = LavaPyType(PyOutPort.VEC_DENSE, np.int32)

    def run_spk(self) -> None:
        curvature, recovery_rate, coupling, threshold, peak, reset, jump = self.proc_params["constants"]
        current = (self.a_in.recv().astype(np.int64) << 6) + self.proc_params["bias"]
        if self.time_step == 1:  # no input has come through the connection yet
            self.state: Any = np.zeros_like(current), np.zeros_like(current)
            self.s_out.send(self.state[0])
            return
        x, u = self.state
        square = (x >> 8) * ((x - threshold) >> 8) >> 6
        new_x = np.clip(x + scale(square, curvature) - u + current, -STATE_MAX, STATE_MAX)
        new_u = u + ((scale(x, coupling) >> 8) - scale(u, recovery_rate) + 8 >> 4)
        fired = new_x > peak
        self.state = np.where(fired, reset, new_x), np.clip(new_u + fired * jump, -STATE_MAX, STATE_MAX)
        self.s_out.send(fired)


class IzhikevichGraph(StockGraph):
    def neurons(self, members: Any) -> Any:
        bias = np.tile(self.parameters["bias"][members], self.n_copies)
        process = Izhikevich(bias, [int(self.parameters[name]) for name in CONSTANTS])
        # Otherwise Lava would look for the model by executing every script in this folder.
        self.custom_models[process] = IzhikevichModel
        return process
