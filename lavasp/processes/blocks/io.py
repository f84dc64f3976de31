"""Getting spikes into and out of a graph. Lava's own source and sink cost more than the simulation."""

from pathlib import Path
from typing import Any

import numpy as np
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess

from lavasp.network.fields import Array
from lavasp.processes.blocks.common import cpu_model, in_port, out_port

MOST_INPUTS = 32


class SpikeSource(AbstractProcess):
    """From (steps, copies, lines) counts: each copy's axon k spikes when line `line[k]` is above `rung[k]`.

    Without rungs, the counts themselves go out as graded spikes.
    """

    def __init__(self, counts: Array, line: Array, rung: Array | None) -> None:
        super().__init__(counts=counts, line=line, rung=None if rung is None else rung.astype(counts.dtype))
        self.s_out = OutPort(shape=(counts.shape[1] * len(line),))


@cpu_model(SpikeSource, "floating_pt", "fixed_pt")
class SpikeSourceModel(PyLoihiProcessModel):
    s_out = out_port(np.uint8)

    def run_spk(self) -> None:
        counts = self.proc_params["counts"][self.time_step - 1].take(self.proc_params["line"], axis=1)
        rung = self.proc_params["rung"]
        self.s_out.send((counts if rung is None else counts > rung).ravel())


class FileSink(AbstractProcess):
    """Writes each of `inputs` to a memory-mapped (steps, neurons) array in `spikes`, readable during the run."""

    def __init__(self, path: Path, sizes: list[int], n_steps: int) -> None:
        mapped = np.memmap(path, np.uint8, "w+", shape=8 + n_steps * sum(sizes))
        self.spikes = np.split(mapped[8:].view(np.bool_).reshape(n_steps, -1), np.cumsum(sizes)[:-1], axis=1)
        super().__init__(counter=mapped[:8].view(np.int64), spikes=self.spikes)
        # A model's ports are fixed by its class, so the spare ones stay unconnected.
        for index in range(MOST_INPUTS):
            setattr(self, f"s_in{index}", InPort(shape=(sizes[min(index, len(sizes) - 1)],)))
        self.inputs = [getattr(self, f"s_in{index}") for index in range(len(sizes))]

    @property
    def steps_done(self) -> int:
        return int(self.proc_params["counter"][0])


_SinkPorts: Any = type("_SinkPorts", (PyLoihiProcessModel,), {f"s_in{i}": in_port(bool) for i in range(MOST_INPUTS)})


@cpu_model(FileSink, "floating_pt", "fixed_pt")
class FileSinkModel(_SinkPorts):
    def run_spk(self) -> None:
        for index, spikes in enumerate(self.proc_params["spikes"]):
            spikes[self.time_step - 1] = getattr(self, f"s_in{index}").recv()
        self.proc_params["counter"][0] = self.time_step
