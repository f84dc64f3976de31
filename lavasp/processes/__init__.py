"""Lava Processes with their CPU models, and supervised Lava runs.

Import `lavasp` before anything from `lava`: that is what lets Lava load on Python 3.11 and later.
"""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "AEREncoder": "encoder",
    "DeSNNReadout": "desnn",
    "IzhikevichNeurons": "neurons",
    "RefractoryLIF": "neurons",
    "STDPSynapses": "stdp",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'lavasp.processes' has no attribute '{name}'")
    import_module("lavasp.processes.compat").require_lava()
    return getattr(import_module(f"lavasp.processes.blocks.{_MODULE_OF[name]}"), name)
