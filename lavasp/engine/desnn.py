"""The deSNN readout, in float64 or in int64. `lavasp.network.readouts` states the equations."""

import numpy as np

from lavasp.engine.activity import Activity
from lavasp.engine.compiling import kernel
from lavasp.network.fields import Array
from lavasp.network.readouts import DesnnReadout

INTEGER_ONE = 1 << 12  # the weight of rank 0 in integer arithmetic


def desnn_weights(
    activity: Activity, modulation: float, drift_up: float, drift_down: float, trial_steps: int, integer: bool = False
) -> Array:
    """The (trials, neurons) weights of each trial's output neuron, from activity in one window."""
    constants = np.empty(2 + activity.first_step.shape[1])
    constants[:2] = drift_up, drift_down
    constants[2:] = modulation ** np.arange(len(constants) - 2)
    if integer:
        constants = to_integers(constants)
    weights = np.empty(activity.first_step.shape, constants.dtype)
    _weigh(activity, constants, trial_steps, np.empty(activity.lengths.max() + 1, np.uint32), weights)
    return weights


def weights_for(readout: DesnnReadout, activity: Activity, integer: bool = False) -> Array:
    return desnn_weights(
        activity, readout.modulation, readout.drift_up, readout.drift_down, readout.trial_steps, integer
    )


def to_integers(weights: Array) -> Array:
    return np.round(weights * INTEGER_ONE).astype(np.int64)


def nearest(prototypes: Array, weights: Array) -> Array:
    """For each row of `weights`, the index of the nearest prototype. Of equally near ones, the first."""
    indices = np.empty(len(weights), np.int64)
    _nearest(prototypes.T.copy(), weights, np.empty(len(prototypes), weights.dtype), indices)
    return indices


def class_distances(readout: DesnnReadout, weights: Array) -> Array:
    """Each row's distance to the nearest prototype of each class, as (trials, classes)."""
    distances = np.empty((len(weights), len(readout.classes)))
    for index, column in enumerate(distances.T):
        prototypes = readout.prototypes[readout.prototype_class == index]
        column[:] = np.linalg.norm(prototypes[nearest(prototypes, weights)] - weights, axis=1)
    return distances


@kernel
def _weigh(activity: Activity, constants: Array, trial_steps: int, rank_of_step: Array, weights: Array) -> None:
    drift_up, drift_down, weight_of_rank = constants[0], constants[1], constants[2:]
    for trial in range(len(weights)):
        n_steps, first_steps = activity.lengths[trial], activity.first_step[trial]
        rank_of_step[: n_steps + 1] = 0
        for first in first_steps:
            rank_of_step[first] = 1
        rank, stretch = 0, trial_steps / n_steps
        for step in range(n_steps + 1):
            rank, rank_of_step[step] = rank + rank_of_step[step], rank
        for neuron, first in enumerate(first_steps):
            count = activity.counts[trial, 0, neuron]
            drift = (count - 1) * drift_up - (n_steps - first - count) * drift_down
            weights[trial, neuron] = weight_of_rank[rank_of_step[first]] + drift * stretch if count else 0


@kernel
def _nearest(prototypes_by_neuron: Array, weights: Array, distances: Array, indices: Array) -> None:
    for trial in range(len(weights)):
        distances[:] = 0
        for neuron in range(weights.shape[1]):
            weight, row = weights[trial, neuron], prototypes_by_neuron[neuron]
            for prototype in range(len(row)):
                distances[prototype] += (row[prototype] - weight) * (row[prototype] - weight)
        best = 0
        for prototype in range(len(distances)):
            if distances[prototype] < distances[best]:
                best = prototype
        indices[trial] = best
