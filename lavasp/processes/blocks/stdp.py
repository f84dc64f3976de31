"""All-to-all synapses that learn by STDP, as a Lava Process."""

from typing import Any

import numpy as np
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.ports.ports import InPort, OutPort
from lava.magma.core.process.process import AbstractProcess
from lava.magma.core.process.variable import Var

from lavasp.engine.events import Events
from lavasp.engine.lanes import aligned_zeros
from lavasp.engine.neurons import DRIVE, FIRED
from lavasp.engine.stdp import plastic_of, step_synapses
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.plasticity import StdpRule
from lavasp.network.trials import Trials
from lavasp.processes.blocks import common
from lavasp.processes.blocks.common import cpu_model, in_port, out_port, variable


class STDPSynapses(AbstractProcess):
    """Like Lava's Dense, with (neurons, lines) `weights` and one step from `s_in` to `a_out`.

    Connect the neurons' spikes back to `s_in_bap`. Float weights need the tag "floating_pt". Integer weights
    need "fixed_pt"; they and the rule's amounts count 256ths of a Loihi weight mantissa, and are sent as the
    nearest even mantissa. With `trial_steps`, spikes of different trials do not pair.
    """

    def __init__(self, weights: Array, rule: StdpRule, trial_steps: int | None = None, name: str | None = None) -> None:
        weights = np.asarray(weights)
        if weights.ndim != 2 or weights.size == 0:
            raise InputError(f"weights must have shape (neurons, lines), not {weights.shape}.")
        plastic = plastic_of(rule, weights.T.astype(np.float32 if weights.dtype.kind == "f" else np.int32))
        super().__init__(plastic=plastic, trial_steps=common.checked_trial_steps(trial_steps), name=name)
        self.s_in, self.s_in_bap = InPort(shape=weights.shape[1:]), InPort(shape=weights.shape[:1])
        self.a_out = OutPort(shape=weights.shape[:1])
        self.weights = Var(shape=weights.shape, init=np.ascontiguousarray(weights))


class _SynapsesModel(PyLoihiProcessModel):
    s_in: Any = None
    s_in_bap: Any = None
    a_out: Any = None
    weights: Any = None

    def __init__(self, proc_params: Any) -> None:
        super().__init__(proc_params)
        self.plastic = proc_params["plastic"]
        weights = self.plastic.weights
        common.require_arithmetic(self, weights.dtype.kind != "f", "weights")
        self.cells = aligned_zeros(FIRED + 1, weights.shape[1], weights.dtype)

    def run_spk(self) -> None:
        n_neurons = len(self.weights)
        self.a_out.send(self.cells[DRIVE, :n_neurons])
        [words] = Events.of(Trials.stack((self.s_in.recv() != 0).astype(np.uint8)[None, :, None])).words
        self.cells[FIRED, :n_neurons] = self.s_in_bap.recv() != 0
        self.plastic.weights[:, :n_neurons] = self.weights.T  # the user may have set them
        step_synapses(self.plastic, self.cells, words, common.step_of_trial(self) == 0)
        self.weights[:] = self.plastic.weights[:, :n_neurons].T


@cpu_model(STDPSynapses, "floating_pt")
class STDPSynapsesFloat(_SynapsesModel):
    s_in, s_in_bap, a_out = in_port(bool), in_port(bool), out_port(float)
    weights = variable(np.float32)


@cpu_model(STDPSynapses, "fixed_pt")
class STDPSynapsesFixed(_SynapsesModel):
    s_in, s_in_bap, a_out = in_port(bool), in_port(bool), out_port(np.int32)
    weights = variable(np.int32)
