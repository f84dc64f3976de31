"""The engine's neurons as Lava Processes."""

from typing import Any

import numpy as np
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess
from lava.magma.core.process.variable import Var

from lavasp.engine.neurons import DRIVE, FIRED, RECOVERY, VOLTAGE, population_of, step_population
from lavasp.network.neurons import FixedNeurons, Neurons
from lavasp.processes.blocks import common
from lavasp.processes.blocks.common import cpu_model, in_port, out_port, variable


class _Population(AbstractProcess):
    def __init__(
        self,
        neurons: Neurons,
        trial_steps: int | None = None,
        latency_steps: int = 1,
        name: str | None = None,
    ) -> None:
        trial_steps = common.checked_trial_steps(trial_steps)
        super().__init__(neurons=neurons, trial_steps=trial_steps, latency_steps=latency_steps, name=name)
        shape = (len(neurons),)
        self.a_in, self.s_out = InPort(shape=shape), OutPort(shape=shape)
        self.v, self.recovery = Var(shape=shape, init=0), Var(shape=shape, init=0)


class RefractoryLIF(_Population):
    """`Lif` neurons (tag "floating_pt") or `FixedLif` neurons ("fixed_pt"), with their refractory period.

    `a_in` takes summed weights; a `FixedLif` applies its own weight exponent. `v` is the voltage, and
    `recovery` is above zero while a neuron is dead. The neurons rest until the first input has come
    through `latency_steps` connections, and return to rest every `trial_steps` steps from then on.
    """


class IzhikevichNeurons(_Population):
    """`Izhikevich` neurons ("floating_pt") or `FixedIzhikevich` ones ("fixed_pt"), timed like `RefractoryLIF`.

    `v` is the voltage above rest, and `recovery` is U as the voltage that it takes away in a step.
    """


class _PopulationModel(PyLoihiProcessModel):
    a_in: Any = None
    s_out: Any = None
    v: Any = None
    recovery: Any = None

    def __init__(self, proc_params: Any) -> None:
        super().__init__(proc_params)
        common.require_arithmetic(self, isinstance(proc_params["neurons"], FixedNeurons), "neurons")
        self.population = population_of(proc_params["neurons"])

    def run_spk(self) -> None:
        cells = self.population.cells[:, : self.population.size]
        step = common.step_of_trial(self, self.proc_params["latency_steps"])
        cells[DRIVE] = self.a_in.recv()
        if step >= 0:
            cells[VOLTAGE], cells[RECOVERY] = (self.v, self.recovery) if step else (0, 0)
            step_population(self.population)
            self.v[:], self.recovery[:] = cells[VOLTAGE], cells[RECOVERY]
        self.s_out.send(cells[FIRED])


class _FloatModel(_PopulationModel):
    a_in, s_out = in_port(float), out_port(float)
    v, recovery = variable(np.float32), variable(np.float32)


class _FixedModel(_PopulationModel):
    a_in, s_out = in_port(np.int32), out_port(np.int32)
    v, recovery = variable(np.int32), variable(np.int32)


@cpu_model(RefractoryLIF, "floating_pt")
class RefractoryLIFFloat(_FloatModel):
    pass


@cpu_model(RefractoryLIF, "fixed_pt")
class RefractoryLIFFixed(_FixedModel):
    pass


@cpu_model(IzhikevichNeurons, "floating_pt")
class IzhikevichFloat(_FloatModel):
    pass


@cpu_model(IzhikevichNeurons, "fixed_pt")
class IzhikevichFixed(_FixedModel):
    pass
