"""A sink that writes to a memory-mapped file. Reading Lava's own sink takes one message per element."""

from pathlib import Path

import numpy as np
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort
from lava.magma.core.process.process import AbstractProcess

from lavasp.processes.blocks.common import cpu_model, in_port


class FileSink(AbstractProcess):
    """`spikes` (steps, neurons) and `steps_done` can be read while the graph runs."""

    def __init__(self, path: Path, n_neurons: int, n_steps: int) -> None:
        mapped = np.memmap(path, np.uint8, "w+", shape=8 + n_steps * n_neurons)
        counter, spikes = mapped[:8].view(np.int64), mapped[8:].view(np.bool_).reshape(n_steps, n_neurons)
        super().__init__(counter=counter, spikes=spikes)
        self.s_in = InPort(shape=(n_neurons,))
        self.spikes = spikes

    @property
    def steps_done(self) -> int:
        return int(self.proc_params["counter"][0])


@cpu_model(FileSink, "floating_pt", "fixed_pt")
class FileSinkModel(PyLoihiProcessModel):
    s_in = in_port(bool)

    def run_spk(self) -> None:
        self.proc_params["spikes"][self.time_step - 1] = self.s_in.recv()
        self.proc_params["counter"][0] = self.time_step
