"""Checking what estimators are given: parameters, seeds and labels."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, validate_parameter_constraints

from lavasp.errors import InputError
from lavasp.network.fields import Array
from lavasp.network.labels import is_missing, may_be_letters, rival_spellings
from lavasp.network.training_trials import amplitudes_of, check_training_trials, trial_numbers
from lavasp.network.trials import Trials, as_trials, refuse_dataset


def whole(low: int, high: int | None = None) -> Any:
    return Interval(Integral, low, high, closed="left" if high is None else "both")


def check_parameters(estimator: Any) -> None:
    """scikit-learn's check against `_parameter_constraints`, with lavasp's error."""
    try:
        validate_parameter_constraints(estimator._parameter_constraints, vars(estimator), type(estimator).__name__)
    except ValueError as error:
        raise InputError(str(error)) from None


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(1 << 31))


def labels_of(X: Any, y: Any) -> Any:
    """`y`, or else the event codes of `mne.Epochs`."""
    refuse_dataset(X)
    if y is None and not hasattr(X, "events"):
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    return X.events[:, 2] if y is None else y


def encode_labels(y: Any, n_trials: int) -> tuple[Array, Array]:
    """The sorted classes, and each trial's index into them."""
    labels = np.asarray(y)
    if labels.shape not in ((n_trials,), (n_trials, 1)):
        raise InputError(f"There are {n_trials} trials, but the labels have shape {labels.shape}.")
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels == labels.round()).all()):
        raise InputError("Labels must be text or whole numbers, but these are continuous or missing.")
    try:
        classes, indices = np.unique(labels.ravel(), return_inverse=True)
    except TypeError as error:
        raise InputError("Labels must be all text or all numbers, with none missing.") from error
    if (is_blank := is_missing(classes)).any():
        raise InputError(f"{trial_numbers(is_blank[indices])}: The label is empty or missing. Leave such trials out.")
    for rivals in rival_spellings(map(str, classes)):
        if not may_be_letters(rivals):
            raise InputError(f"The labels {rivals[0]!r} and {rivals[1]!r} would be two classes. Spell them alike.")
    if len(classes) < 2:
        raise InputError(f"Fitting needs at least two classes, but there is only one class: {classes[0]}.")
    return classes, indices


def screened(X: Any, y: Any) -> Trials:
    """Trials that have been checked once as a whole, so that no fold of them is refused for an artefact."""
    trials = as_trials(X)
    check_training_trials(trials, amplitudes_of(trials), encode_labels(y, len(trials))[1])
    return replace(trials, is_screened=True)
