"""What the Processes' CPU models share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from lava.magma.core.decorator import implements, requires, tag
from lava.magma.core.model.py.ports import PyInPort, PyOutPort
from lava.magma.core.model.py.type import LavaPyType
from lava.magma.core.resources import CPU
from lava.magma.core.sync.protocols.loihi_protocol import LoihiProtocol

from lavasp.errors import InputError


def cpu_model(process: type, *tags: str) -> Callable[[Any], Any]:
    return lambda model: implements(process, LoihiProtocol)(requires(CPU)(tag(*tags)(model)))


def in_port(dtype: type) -> Any:
    return LavaPyType(PyInPort.VEC_DENSE, dtype)


def out_port(dtype: type) -> Any:
    return LavaPyType(PyOutPort.VEC_DENSE, dtype)


def variable(dtype: type) -> Any:
    return LavaPyType(np.ndarray, dtype)


def checked_trial_steps(trial_steps: int | None) -> int:
    """A stream without trials is one trial that never ends."""
    if trial_steps is not None and trial_steps < 1:
        raise InputError(f"trial_steps must be at least 1, not {trial_steps}.")
    return 1 << 62 if trial_steps is None else int(trial_steps)


def step_of_trial(model: Any, latency_steps: int = 0) -> int:
    """The step within the trial, from 0, that reaches `model` now. Negative before the first one does."""
    step: int = model.time_step - 1 - latency_steps
    return step if step < 0 else step % int(model.proc_params["trial_steps"])


def require_arithmetic(model: Any, is_fixed_point: bool, what: str) -> None:
    if is_fixed_point != ("fixed_pt" in model.tags):
        kind, right_tag = ("integer", "fixed_pt") if is_fixed_point else ("floating-point", "floating_pt")
        raise InputError(f"{model.implements_process.__name__} has {kind} {what}: select the tag '{right_tag}'.")
