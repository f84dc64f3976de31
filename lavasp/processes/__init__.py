"""Lava Processes with their CPU models, and supervised Lava runs.

Import `lavasp` before anything from `lava`: that is what lets Lava load on Python 3.11 and later.
"""

from lavasp.lazy import lazy_names
from lavasp.processes.compat import require_lava

_PLACES = {
    "AEREncoder": "blocks.encoder:AEREncoder",
    "DeSNNReadout": "blocks.desnn:DeSNNReadout",
    "IzhikevichNeurons": "blocks.neurons:IzhikevichNeurons",
    "RefractoryLIF": "blocks.neurons:RefractoryLIF",
    "STDPSynapses": "blocks.stdp:STDPSynapses",
}
__all__ = list(_PLACES)
__getattr__ = lazy_names(__name__, _PLACES, first=require_lava)
