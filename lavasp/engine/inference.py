"""Running a `Network` on recordings."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from lavasp.engine.activity import Activity
from lavasp.engine.encoding import encode, graded_levels
from lavasp.engine.jobs import Result, map_spans
from lavasp.engine.layers import HeldLayer, Layer
from lavasp.engine.readout import Decisions, class_scores, output_voltages, probabilities, read_out, warn_of_saturation
from lavasp.errors import InputError
from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder
from lavasp.network.fields import Array
from lavasp.network.readouts import ClassReadout, LinearReadout, OutputLayer, RateReadout
from lavasp.network.rows import as_rows
from lavasp.network.training_trials import trial_numbers
from lavasp.network.trials import Trials, as_trials


class Simulator:
    """A network made ready to run. It holds no state between calls."""

    def __init__(self, network: Network) -> None:
        self.network, encoder = network, network.encoder
        parts = network.synapses, network.neurons, encoder.n_lines
        is_held = isinstance(encoder, GradedEncoder)
        self.layer = HeldLayer(*parts, encoder.hold_steps) if is_held else Layer(*parts, encoder.most_spikes_per_step)
        self._n_cells = len(network.neurons) * encoder.hold_steps  # of the raster, for each step of the input

    @staticmethod
    @lru_cache(maxsize=4)
    def of(network: Network) -> "Simulator":
        """The simulator of a network that may be run many times."""
        return Simulator(network)

    def accept(self, X: Any, for_decisions: bool = False) -> Trials:
        """Users' recordings, checked against what the network was trained on. See `screening.faults`."""
        recording, encoder = self.network.recording, self.network.encoder
        if isinstance(encoder, GradedEncoder):
            rows = recording.conform(as_rows(X), encoder.n_channels)
            clipped = np.abs(graded_levels(encoder, rows)).max(axis=1) > encoder.most_spikes_per_step
            warn_of_saturation(clipped, "pass the input's 8 bits")
            return rows
        trials = recording.conform(as_trials(X), self.network.encoder.n_channels)
        if for_decisions and not trials.is_screened:
            self.require_learning()
        if faults := recording.faults(trials, for_decisions):
            complaint, is_bad = next(iter(faults.items()))
            raise InputError(f"{trial_numbers(is_bad)}: {complaint}")
        return trials

    def require_learning(self) -> None:
        """Refuse a classifier that would give every trial the same class."""
        readout = self.network.readout
        if not isinstance(readout, RateReadout) and readout.is_blank:
            raise InputError(
                "This model has learnt nothing, since its neurons were silent, or the same, in all training trials. "
                "It would give every trial one class."
            )

    def require_probabilities(self, output_layer: OutputLayer | None) -> None:
        if output_layer is not None or not isinstance(self.network.readout, LinearReadout):
            raise InputError("Only a SpikingClassifier that decides on the host gives probabilities.")

    def encode(self, trials: Trials) -> Trials:
        return encode(self.network.encoder, trials)

    def activity(self, trials: Trials, n_jobs: int | None = None) -> Activity:
        layer, n_windows, n_lines = self.layer, self.network.readout.n_windows, self.network.encoder.n_lines
        pieces = map_spans(lambda span: layer.run(self.encode(span), n_windows), trials, n_lines, self._n_cells, n_jobs)
        return Activity.join(list(pieces))

    def map_rasters(
        self, function: Callable[[Trials, Trials], Result], trials: Trials, n_jobs: int | None = None
    ) -> Iterator[Result]:
        """`function` of the input lines and the neurons' spikes, a few trials at a time."""

        def on_span(span: Trials) -> Result:
            lines = self.encode(span)
            return function(lines, self.layer.raster(lines))

        return map_spans(on_span, trials, self.network.encoder.n_lines + self._n_cells, self._n_cells, n_jobs)

    def voltages(self, trials: Trials, output_layer: OutputLayer, n_jobs: int | None = None) -> Array:
        pieces = self.map_rasters(lambda _, raster: output_voltages(output_layer, raster), trials, n_jobs)
        return np.concatenate(list(pieces))

    def outputs(self, trials: Trials, n_jobs: int | None = None, output_layer: OutputLayer | None = None) -> Array:
        """Labels or components. With an `output_layer`, the chip decides in place of the readout."""
        readout = self.network.readout
        if output_layer is None:
            return read_out(readout, self.activity(trials, n_jobs))
        assert isinstance(readout, ClassReadout)
        return output_layer.decide(readout, self.voltages(trials, output_layer, n_jobs))

    def decide(self, trials: Trials, n_jobs: int | None = None, output_layer: OutputLayer | None = None) -> Decisions:
        """A classifier's labels, with the scores behind them."""
        readout = self.network.readout
        assert not isinstance(readout, RateReadout)
        if output_layer is not None:
            voltages = self.voltages(trials, output_layer, n_jobs)
            return Decisions(readout.classes, output_layer.decide(readout, voltages), voltages)
        activity = self.activity(trials, n_jobs)
        return Decisions(readout.classes, read_out(readout, activity), class_scores(readout, activity))

    def scores(self, trials: Trials, n_jobs: int | None = None) -> Array:
        """A classifier's (trials, classes) scores, of which the winner's is the highest."""
        assert not isinstance(self.network.readout, RateReadout)
        return class_scores(self.network.readout, self.activity(trials, n_jobs))

    def probabilities(self, trials: Trials, n_jobs: int | None = None) -> Array:
        """(trials, classes) probabilities, which need a linear readout."""
        return probabilities(self.scores(trials, n_jobs))

    def predict(self, X: Any, n_jobs: int | None = None, output_layer: OutputLayer | None = None) -> Array:
        return self.outputs(self.accept(X, for_decisions=True), n_jobs, output_layer)

    def spikes(self, X: Any) -> Array:
        """A bool (trials, neurons, steps) raster. Shorter trials are silent past their end."""
        return self.layer.raster(self.encode(self.accept(X))).padded()
