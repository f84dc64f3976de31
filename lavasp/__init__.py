"""From labelled recordings to a small spiking network, proven spike for spike in Lava."""

from importlib import import_module
from typing import Any

from lavasp.processes.compat import fix_lava_on_import

__version__ = "0.1.0"

fix_lava_on_import()

# Imported on first use, so that the command line and Lava workers load only what they need.
_MODULE_OF = {
    "Dataset": "lavasp.data.dataset",
    "EvolutionSearchCV": "lavasp.search.evolution",
    "InputError": "lavasp.errors",
    "Range": "lavasp.models.space",
    "STDPClassifier": "lavasp.models.stdp",
    "SpikingClassifier": "lavasp.models.spiking.classifier",
    "SpikingPCA": "lavasp.models.pca.transformer",
    "load": "lavasp.loading",
    "size_tradeoff": "lavasp.search.tradeoff",
    "load_dataset": "lavasp.data.loading",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "deploy":
        return import_module("lavasp.deploy")
    if name in _MODULE_OF:
        return getattr(import_module(_MODULE_OF[name]), name)
    raise AttributeError(f"module 'lavasp' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "deploy"]
