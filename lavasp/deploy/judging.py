"""What quantising has cost, by the best evidence at hand: test trials, calibration trials or generated input."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lavasp.deploy import loss
from lavasp.deploy.loss import Loss
from lavasp.deploy.probes import probe_lines
from lavasp.deploy.scaling import activity_on_lines
from lavasp.engine.activity import Activity
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import read_out
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.readouts import ClassReadout, OutputLayer, RateReadout, Readout
from lavasp.network.synapses import Synapses
from lavasp.network.trials import Trials

_MAX_SCALING_TRIALS = 256
_MAX_SCALING_VALUES = 1 << 27


@dataclass(frozen=True, eq=False)
class Labelled:
    """Users' trials, accepted by the trained network. `labels` may be None."""

    trials: Trials
    labels: Array | None
    _activities: dict[Synapses, Activity] = field(default_factory=dict)

    @classmethod
    def of(cls, trained: Network, pair: Any, name: str) -> "Labelled | None":
        if pair is None:
            return None
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError(f"{name} must be a pair (X, y). For a table of rows, y is None.")
        trials = Simulator.of(trained).accept(pair[0])
        labels = None if pair[1] is None else np.asarray(pair[1]).ravel()
        if labels is not None and len(labels) != len(trials):
            raise InputError(f"There are {len(trials)} {name} trials, but {len(labels)} labels.")
        return cls(trials, labels)

    def activity(self, network: Network) -> Activity:
        """A network's activity on these trials. It is simulated once, whatever its readout."""
        if network.synapses not in self._activities:
            self._activities[network.synapses] = Simulator.of(network).activity(self.trials)
        return self._activities[network.synapses]

    def class_indices(self, readout: Readout) -> Array:
        assert isinstance(readout, ClassReadout)
        if self.labels is None or set(self.labels.tolist()) != set(readout.classes.tolist()):
            raise InputError(
                f"Calibration needs a label for each trial, and trials of exactly the classes {readout.classes}."
            )
        return np.asarray(np.searchsorted(readout.classes, self.labels.tolist()))


@dataclass(frozen=True, eq=False)
class Judge:
    """Compares roundings of a trained network with it, on whatever trials the user gave."""

    trained: Network
    calibration: Labelled | None
    test: Labelled | None
    _probe_activities: dict[Synapses, Activity] = field(default_factory=dict)

    @cached_property
    def _probes(self) -> Trials:
        return probe_lines(self.trained)

    def on_probes(self, network: Network) -> Activity:
        """A network's activity on generated input. It is simulated once, whatever its readout."""
        if network.synapses not in self._probe_activities:
            self._probe_activities[network.synapses] = activity_on_lines(network, self._probes)
        return self._probe_activities[network.synapses]

    def scaling_lines(self) -> Trials:
        """The input on which roundings are compared. Test trials have no part in it."""
        if self.calibration is None:
            return self._probes
        trials = self.calibration.trials
        n_values = trials.total_steps * self.trained.encoder.n_lines
        every = 1 + max(len(trials) // _MAX_SCALING_TRIALS, n_values // _MAX_SCALING_VALUES)
        return Simulator.of(self.trained).encode(trials.take(np.arange(0, len(trials), every)))

    def remedy(self) -> str:
        """What to try when the loss is too large."""
        if self.calibration is None:
            return "Calibrate on the training trials (--calibrate), or measure the loss on test trials (--data)."
        return "Use more bits, or prune less."

    def loss_of_rounding(self, network: Network, limit: float, is_limit_stated: bool) -> Loss:
        """The measured loss or, where luck could have put that on either side of the limit, the estimated one."""
        readout, rows = self.trained.readout, self.test or self.calibration
        if isinstance(readout, RateReadout) and rows is not None:
            return loss.component_loss(
                readout, rows.activity(self.trained), rows.activity(network), "on the given rows"
            )
        measured = None if isinstance(readout, RateReadout) else self._measured(network, None)
        if measured is not None and (measured.settles(limit) or (is_limit_stated and measured.value > limit)):
            return measured
        if measured is not None and measured.value <= limit and self.calibration is not None:
            return measured  # few as they are, these trials say more of a refitted readout than generated ones
        estimated = loss.estimated_loss(readout, network.readout, self.on_probes(self.trained), self.on_probes(network))
        return measured if measured is not None and min(measured.value, estimated.value) > limit else estimated

    def loss_of_output_layer(self, network: Network, layer: OutputLayer) -> Loss:
        measured = self._measured(network, layer)
        assert measured is not None  # an output layer needs calibration trials
        return measured

    def _measured(self, network: Network, layer: OutputLayer | None) -> Loss | None:
        """The loss on the test trials or, if those are few, on the calibration trials. None without labelled trials."""
        test, calibration, trained = self.test, self.calibration, self.trained
        if test is not None and test.labels is not None and (len(test.trials) >= loss.ENOUGH_TRIALS or not calibration):
            before = read_out(trained.readout, test.activity(trained))
            after = Simulator.of(network).outputs(test.trials, output_layer=layer)
            truth = test.labels
            if truth.dtype.kind in "OUS" or before.dtype.kind in "US":  # a model may know as "1" what a file gives as 1
                truth, before, after = truth.astype(str), before.astype(str), after.astype(str)
            return loss.measured_loss(truth, before, after, f"on the {len(truth):,} test trials")
        if calibration is None:
            return None
        readout = trained.readout
        assert not isinstance(readout, RateReadout)
        class_indices = calibration.class_indices(readout)
        chosen, before = loss.folded_labels(readout, calibration.activity(trained), class_indices)
        if layer is None:
            after = loss.folded_labels(readout, calibration.activity(network), class_indices)[1]
        else:
            after = Simulator.of(network).outputs(calibration.trials.take(chosen), output_layer=layer)
        return loss.measured_loss(readout.classes[class_indices[chosen]], before, after, "on the calibration trials")
