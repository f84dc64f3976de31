"""The address-event encoder as a Lava Process."""

from typing import Any

import numpy as np
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess

from lavasp.engine.encoding import StepEncoder
from lavasp.network.encoders import ThresholdEncoder
from lavasp.processes.blocks.common import checked_trial_steps, cpu_model, in_port, out_port, step_of_trial


class AEREncoder(AbstractProcess):
    """Samples on `a_in` become spikes on `s_out` in the same step, one axon for each rung of each line.

    The fixed-point model takes integer samples, such as an ADC's. With `trial_steps`, the encoder forgets
    its past at the start of each trial.
    """

    def __init__(self, encoder: ThresholdEncoder, trial_steps: int | None = None, name: str | None = None) -> None:
        super().__init__(encoder=encoder, trial_steps=checked_trial_steps(trial_steps), name=name)
        self.a_in = InPort(shape=(encoder.n_channels,))
        self.s_out = OutPort(shape=(encoder.n_lines * encoder.n_rungs,))


class _EncoderModel(PyLoihiProcessModel):
    a_in: Any = None
    s_out: Any = None

    def __init__(self, proc_params: Any) -> None:
        super().__init__(proc_params)
        self.encoder = StepEncoder(proc_params["encoder"])
        self.rungs = np.arange(proc_params["encoder"].n_rungs)

    def run_spk(self) -> None:
        counts = self.encoder.step(self.a_in.recv(), starts_trial=step_of_trial(self) == 0)
        self.s_out.send((counts[:, None] > self.rungs).ravel())


@cpu_model(AEREncoder, "floating_pt")
class AEREncoderFloat(_EncoderModel):
    a_in = in_port(float)
    s_out = out_port(float)


@cpu_model(AEREncoder, "fixed_pt")
class AEREncoderFixed(_EncoderModel):
    a_in = in_port(np.int32)
    s_out = out_port(np.int32)
