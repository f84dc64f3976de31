"""A saved model on new data, which is read as the training data was."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.data.loading import load_for_model
from lavasp.engine.inference import Simulator
from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.model_file import read_model
from lavasp.network.readouts import ClassReadout
from lavasp.network.recording import Recording
from lavasp.network.trials import Trials
from lavasp.workflow import baseline
from lavasp.workflow.evaluation import evaluate

BASELINE_KEY = "baseline"


def predict(model_path: Path, data_path: str) -> tuple[Dataset, Array]:
    # Straight from the network: importing scikit-learn takes longer than most predictions.
    network = read_model(model_path).network
    data = load_for_model(data_path, network.recording, labelled=False)
    return data, Simulator(network).predict(data.trials)


def load_side(data_path: str, recording: Recording, side: Literal["test", "training"]) -> Dataset:
    """Data read as the model's was. Of an official split, only one side."""
    data = load_for_model(data_path, recording)
    if data.is_test is None:
        return data
    return data.take(np.flatnonzero(data.is_test == (side == "test"))).noting(
        f"Only the {side} side of the official split is used."
    )


def score(model_path: Path, data_path: str) -> dict[str, Any]:
    """Where the files hold an official split, only its test side counts."""
    saved = read_model(model_path)
    data = load_side(data_path, saved.network.recording, "test")
    simulator = Simulator(saved.network)
    if not isinstance(saved.network.readout, ClassReadout):
        return _score_components(model_path, data) | {"notes": list(data.notes)}
    trials, fitted = simulator.accept(data.trials), saved.attributes.get(BASELINE_KEY)
    try:
        rival = fitted and baseline.Baseline(**fitted)
    except TypeError as error:
        raise InputError(f"{model_path} is damaged: its baseline cannot be rebuilt.") from error
    return figures(data, simulator.predict(trials), rival, trials) | {"notes": list(data.notes)}


def figures(test: Dataset, predicted: Array, rival: baseline.Baseline | None, trials: Trials) -> dict[str, Any]:
    """The model's figures, with the baseline's on the same trials."""
    clusters = _clusters(test)
    result = evaluate(test.labels, predicted, clusters)
    if rival:
        theirs = evaluate(test.labels, rival.predict(trials), clusters)
        shown = "accuracy", "accuracy_interval_95", "balanced_accuracy", "kappa", "f1"
        result["baseline"] = {"model": baseline.NAME, **{name: theirs[name] for name in shown}}
    return result


def _clusters(test: Dataset) -> Array | None:
    """The widest unit of which the test trials hold more than one."""
    units = (test.groups, test.origins.get("recording"), test.origins.get("trial_start_s"))
    return next((unit for unit in units if unit is not None and len(np.unique(unit)) > 1), None)


def _score_components(model_path: Path, data: Dataset) -> dict[str, Any]:
    from lavasp.loading import load

    model = load(model_path)
    if not hasattr(model, "score"):
        raise InputError("A quantised PCA network cannot be scored alone. Evaluate the run's model.lavasp.")
    return {"rows": len(data), "variance_explained": model.score(data.trials)}
