"""From activity to outputs, for every kind of readout."""

from dataclasses import replace

from lavasp.engine import desnn
from lavasp.engine.activity import Activity
from lavasp.network.fields import Array
from lavasp.network.readouts import Readout


def read_out(readout: Readout, activity: Activity) -> Array:
    """Each trial's label."""
    weights = desnn.desnn_weights(activity, readout.modulation, readout.drift_up, readout.drift_down)
    labels: Array = readout.classes[readout.prototype_class[desnn.nearest(readout.prototypes, weights)]]
    return labels


def refit(readout: Readout, activity: Activity, class_indices: Array) -> Readout:
    """A readout with the same settings, fitted on other activity."""
    weights = desnn.desnn_weights(activity, readout.modulation, readout.drift_up, readout.drift_down)
    return replace(readout, prototypes=weights, prototype_class=class_indices)
