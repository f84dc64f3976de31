"""From labelled recordings to a small spiking network, proven spike for spike in Lava."""

from lavasp.lazy import lazy_names
from lavasp.processes.compat import fix_lava_on_import

__version__ = "0.2.0"

fix_lava_on_import()

_PLACES = {
    "Dataset": "data.dataset:Dataset",
    "EvolutionSearchCV": "search.evolution:EvolutionSearchCV",
    "InputError": "errors:InputError",
    "NO_DECISION": "engine.streaming:NO_DECISION",
    "Range": "models.space:Range",
    "STDPClassifier": "models.stdp:STDPClassifier",
    "SpikingClassifier": "models.spiking.classifier:SpikingClassifier",
    "SpikingPCA": "models.pca.transformer:SpikingPCA",
    "deploy": "deploy:",
    "load": "loading:load",
    "load_dataset": "data.loading:load_dataset",
    "size_tradeoff": "search.tradeoff:size_tradeoff",
}
__all__ = list(_PLACES)
__getattr__ = lazy_names(__name__, _PLACES)


def __dir__() -> list[str]:
    return __all__
