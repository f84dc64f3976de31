"""From activity to outputs, for every kind of readout."""

from dataclasses import replace

from lavasp.engine import desnn, ridge
from lavasp.engine.activity import Activity
from lavasp.network.fields import Array
from lavasp.network.readouts import DesnnReadout, Readout


def read_out(readout: Readout, activity: Activity) -> Array:
    """Each trial's label."""
    if isinstance(readout, DesnnReadout):
        winners = readout.prototype_class[desnn.nearest(readout.prototypes, _desnn_weights(readout, activity))]
    else:
        winners = ridge.logits(readout, activity).argmax(axis=1)
    labels: Array = readout.classes[winners]
    return labels


def refit(readout: Readout, activity: Activity, class_indices: Array) -> Readout:
    """A readout with the same settings, fitted on other activity."""
    if isinstance(readout, DesnnReadout):
        return replace(readout, prototypes=_desnn_weights(readout, activity), prototype_class=class_indices)
    targets = ridge.Targets.of(class_indices, readout.class_weights)
    features = ridge.Features.of(activity, targets)
    return ridge.fit_readout(readout.classes, features, targets, readout.penalty, readout.temperature)


def _desnn_weights(readout: DesnnReadout, activity: Activity) -> Array:
    return desnn.desnn_weights(activity, readout.modulation, readout.drift_up, readout.drift_down)
