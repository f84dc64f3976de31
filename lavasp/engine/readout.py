"""From activity to outputs, for every kind of readout."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lavasp.engine import desnn, ridge
from lavasp.engine.activity import Activity
from lavasp.errors import InputError, OutOfRangeWarning
from lavasp.network.fields import Array
from lavasp.network.readouts import DesnnReadout, LinearReadout, OutputLayer, RateReadout, Readout
from lavasp.network.trials import Trials


class Decisions(NamedTuple):
    """Each trial's label, and its score for each of `classes`."""

    classes: Array
    labels: Array
    scores: Array

    @classmethod
    def join(cls, parts: Sequence["Decisions"]) -> "Decisions":
        labels = np.concatenate([part.labels for part in parts])
        return cls(parts[0].classes, labels, np.concatenate([part.scores for part in parts]))


def read_out(readout: Readout, activity: Activity) -> Array:
    """Each trial's label, or its row of components."""
    if isinstance(readout, RateReadout):
        return _components(readout, activity.counts[:, 0])
    if isinstance(readout, DesnnReadout):
        winners = readout.prototype_class[desnn.nearest(readout.prototypes, desnn.weights_for(readout, activity))]
    else:
        winners = ridge.logits(readout, activity).argmax(axis=1)
    labels: Array = readout.classes[winners]
    return labels


def class_scores(readout: DesnnReadout | LinearReadout, activity: Activity) -> Array:
    """(trials, classes) scores, of which the winner's is the highest: logits, or distances with a minus sign."""
    if isinstance(readout, DesnnReadout):
        return -desnn.class_distances(readout, desnn.weights_for(readout, activity))
    return ridge.logits(readout, activity)


def probabilities(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def refit(readout: DesnnReadout | LinearReadout, activity: Activity, class_indices: Array) -> Readout:
    """A readout with the same settings, fitted on other activity."""
    if isinstance(readout, DesnnReadout):
        return replace(readout, prototypes=desnn.weights_for(readout, activity), prototype_class=class_indices)
    targets = ridge.Targets.of(class_indices, readout.class_weights)
    features = ridge.Features.of(activity, targets)
    return ridge.fit_readout(readout.classes, features, targets, readout.penalty, readout.temperature)


def output_voltages(layer: OutputLayer, raster: Trials) -> Array:
    """The (trials, classes) voltages after each trial's last step."""
    weights, ends = layer.weights * float(layer.state_per_mantissa), []
    for trace in running_sums(raster, weights, layer.bias_mantissa << layer.bias_exponent):
        if np.abs(trace).max() > layer.most_voltage:
            raise InputError(
                f"A trial of {len(trace)} steps overflows the output layer's voltage. "
                "Calibrate on trials as long and as strong as this one."
            )
        ends.append(trace[-1])
    return np.array(ends, np.int64)


def running_sums(raster: Trials, weights: Array, bias: Array) -> Iterator[Array]:
    """For each trial, the (steps, classes) voltages of neurons that neither leak nor fire."""
    return (np.cumsum(spikes.T @ weights + bias, axis=0) for spikes in raster)


def _components(readout: RateReadout, counts: Array) -> Array:
    warn_of_saturation(
        ((counts == 0) | (counts >= len(readout.drive_of_count))).any(axis=1), "silence or saturate a neuron"
    )
    components: Array = readout.offset + readout.gain * readout.drive_of_count.take(counts, mode="clip")
    return components


def warn_of_saturation(rows: Array, effect: str) -> None:
    if rows.any():
        warnings.warn(
            f"{np.count_nonzero(rows)} of {len(rows)} rows, first row {rows.argmax()} (from 0), lie so far outside the "
            f"training range that they {effect}. Their components are limited to that range.",
            OutOfRangeWarning,
            stacklevel=2,
        )
