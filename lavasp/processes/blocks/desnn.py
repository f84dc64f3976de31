"""The deSNN readout as a Lava Process."""

from typing import Any

import numpy as np
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess

from lavasp.engine import desnn
from lavasp.engine.activity import Activity
from lavasp.network.readouts import DesnnReadout
from lavasp.network.trials import Trials
from lavasp.processes.blocks.common import checked_trial_steps, cpu_model, in_port, out_port, step_of_trial


class DeSNNReadout(AbstractProcess):
    """Classifies each `trial_steps` steps of `s_in`, which begin after `latency_steps` connections.

    `s_out` has one line for each of `readout.classes`, and the winner's spikes in a trial's last step.
    The fixed-point model holds weights and prototypes as integers that count 4096ths.
    """

    def __init__(
        self, readout: DesnnReadout, trial_steps: int, latency_steps: int = 1, name: str | None = None
    ) -> None:
        trial_steps = checked_trial_steps(trial_steps)
        super().__init__(readout=readout, trial_steps=trial_steps, latency_steps=latency_steps, name=name)
        self.s_in, self.s_out = InPort(shape=(readout.n_neurons,)), OutPort(shape=readout.classes.shape)


class _ReadoutModel(PyLoihiProcessModel):
    s_in: Any = None
    s_out: Any = None

    def __init__(self, proc_params: Any) -> None:
        super().__init__(proc_params)
        self.readout = readout = proc_params["readout"]
        self.integer = "fixed_pt" in self.tags
        self.prototypes = desnn.to_integers(readout.prototypes) if self.integer else readout.prototypes
        self.raster = np.zeros((1, readout.n_neurons, proc_params["trial_steps"]), np.bool_)

    def run_spk(self) -> None:
        readout, step = self.readout, step_of_trial(self, self.proc_params["latency_steps"])
        self.raster[0, :, max(step, 0)] = self.s_in.recv()
        decision = np.zeros(len(readout.classes), np.int32)
        if step == self.raster.shape[2] - 1:
            activity = Activity.of(Trials.stack(self.raster), n_windows=1)
            weights = desnn.weights_for(readout, activity, self.integer)
            decision[readout.prototype_class[desnn.nearest(self.prototypes, weights)]] = 1
        self.s_out.send(decision)


@cpu_model(DeSNNReadout, "floating_pt")
class DeSNNReadoutFloat(_ReadoutModel):
    s_in, s_out = in_port(bool), out_port(float)


@cpu_model(DeSNNReadout, "fixed_pt")
class DeSNNReadoutFixed(_ReadoutModel):
    s_in, s_out = in_port(bool), out_port(np.int32)
