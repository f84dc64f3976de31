"""A model file back to the object that wrote it."""

import os
from typing import Any

import lavasp
from lavasp.errors import InputError
from lavasp.network.model_file import read_model

# Public estimators by the names that configs use.
ESTIMATORS = {"spiking": "SpikingClassifier", "stdp": "STDPClassifier", "pca": "SpikingPCA"}


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted estimator or quantised network in a model file. Loading runs no code from the file."""
    saved = read_model(path)
    try:
        if saved.saved_by == "QuantisedNetwork":
            return lavasp.deploy.QuantisedNetwork.from_saved(saved)
        if saved.saved_by in ESTIMATORS.values():
            return getattr(lavasp, saved.saved_by).from_saved(saved)
        raise KeyError(saved.saved_by)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: its {saved.saved_by} cannot be rebuilt ({error}).") from error
