"""What quantising costs a network, and refusing one that it ruins.

A classifier's loss is in balanced accuracy. `SpikingPCA`'s is the share of its components' variance that is wrong.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np

from lavasp.engine import ridge
from lavasp.engine.activity import Activity
from lavasp.engine.readout import read_out, refit
from lavasp.errors import InputError, OutOfRangeWarning
from lavasp.network.fields import Array
from lavasp.network.readouts import DesnnReadout, LinearReadout, RateReadout, Readout

DEFAULT_MAX_LOSS = 0.05
# An output layer is another readout, which the user asked for and which is known to cost some accuracy.
DEFAULT_MAX_OUTPUT_LAYER_LOSS = 0.15
ENOUGH_TRIALS = 30
_CONCLUSIVE_ERRORS = 3
_N_FOLDS = 4
_MAX_FOLDED_TRIALS = 1000
# Set so that estimates err on the high side. docs/benchmarks.md has them beside true losses.
_LOSS_PER_COUNT_ERROR = 0.2
_LOSS_PER_SQUARED_CHANGE = 3.0
_DEVIATIONS_PER_RANGE = 8


class Loss(NamedTuple):
    """What quantising cost. `basis` says in words where the figure comes from."""

    value: float
    basis: str
    standard_error: float = 0.0
    n_trials: int = 0

    def settles(self, limit: float) -> bool:
        """Whether the trials are enough to say on which side of the limit the loss lies."""
        if self.value <= limit:
            return self.n_trials >= ENOUGH_TRIALS
        return self.value > _CONCLUSIVE_ERRORS * self.standard_error

    def report(self) -> dict[str, Any]:
        return {"loss": self.value, "loss_basis": self.basis}

    def require_within(self, limit: float, what: str, remedy: str) -> None:
        if self.value > limit:
            raise InputError(
                f"{what} costs {self.value:.2f} of {self.basis}, and the limit is {limit:g}. {remedy} To accept the "
                f"loss, set max_loss (--max-loss, or deploy.max_loss) to {min(np.ceil(self.value * 100) / 100, 1):g}."
            )


def measured_loss(truth: Array, before: Array, after: Array, where: str) -> Loss:
    """The balanced accuracy lost, from the labels that the trained and the quantised network give the same trials."""
    class_indices = np.unique(truth, return_inverse=True)[1]
    class_sizes = np.bincount(class_indices)
    weights = 1 / (len(class_sizes) * class_sizes[class_indices])
    lost = (before == truth).astype(float) - (after == truth)
    value = float(weights @ lost)
    error = float(np.linalg.norm(weights * (lost - value)))
    return Loss(value, f"balanced accuracy {where}", error, len(truth))


def folded_labels(
    readout: DesnnReadout | LinearReadout, activity: Activity, class_indices: Array
) -> tuple[Array, Array]:
    """Some trials' indices, and the label of each from a readout that was fitted without it."""
    by_class = np.argsort(class_indices, kind="stable")
    chosen = by_class[:: 1 + len(by_class) // _MAX_FOLDED_TRIALS]
    folds = np.arange(len(chosen)) % _N_FOLDS
    labels = readout.classes[class_indices[chosen]]
    for fold in np.unique(folds):
        fit, check = chosen[folds != fold], chosen[folds == fold]
        fitted = refit(readout, activity.take(fit), class_indices[fit])
        labels[folds == fold] = read_out(fitted, activity.take(check))
    return chosen, labels


def spike_count_error(before: Activity, after: Activity) -> float:
    """How far spike counts have moved, as a share of their variance between trials.

    It is taken on their square roots, and without each one's mean shift, of which a readout can be told.
    """
    wanted, got = np.sqrt(before.counts), np.sqrt(after.counts)
    return float((got - wanted).var(axis=0).sum() / (wanted.var(axis=0).sum() + 1e-9))


def estimated_loss(trained: Readout, quantised: Readout, before: Activity, after: Activity) -> Loss:
    """Estimate the loss without labels, from how far the spikes and the readout's outputs move."""
    if isinstance(trained, RateReadout):
        return component_loss(trained, before, after, "as estimated on generated input")
    value = _LOSS_PER_COUNT_ERROR * spike_count_error(before, after)
    if isinstance(trained, LinearReadout) and isinstance(quantised, LinearReadout):
        # Over the temperature, logits are the ridge's outputs, which it tries to put 1 apart.
        changes = (ridge.logits(quantised, after) - ridge.logits(trained, before)) / (trained.temperature or 1)
        squared_margin_change = 2 * float(changes.var(axis=1, ddof=1).mean())
        value = max(value, _LOSS_PER_SQUARED_CHANGE * squared_margin_change)
    return Loss(min(value, 1 - 1 / len(trained.classes)), "balanced accuracy, as estimated on generated input")


def component_loss(readout: RateReadout, before: Activity, after: Activity, where: str) -> Loss:
    """The components' squared error, over the variance that their range was made for."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", OutOfRangeWarning)
        errors = read_out(readout, after) - read_out(readout, before)
    deviations = readout.gain * np.ptp(readout.drive_of_count) / _DEVIATIONS_PER_RANGE
    share = float((errors**2).mean(axis=0).sum() / (deviations @ deviations))
    return Loss(min(share, 1.0), f"the components' variance, {where}")
