"""Decisions on a signal that arrives piece by piece. Each window is one trial, exactly as `predict` takes it."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from lavasp.engine.inference import Simulator
from lavasp.errors import InputError
from lavasp.network import preprocessed, screening
from lavasp.network.description import Network
from lavasp.network.fields import Array
from lavasp.network.readouts import ClassReadout, OutputLayer
from lavasp.network.trials import UNUSABLE, Trials, as_rate_hz, as_trials, first_unusable

NO_DECISION = "no decision"
MOST_WINDOW_STEPS = 1_000_000
MOST_WINDOW_VALUES = 1 << 27
_MOST_BATCH_VALUES = 1 << 20


class Stream:
    """`push` chunks of (channels, steps), or iterate to get the labels of the `chunks` given.

    Window k covers steps k * `step_steps` up to that plus `window_steps`, counted before any resampling.
    A window that `predict` would refuse, such as a flat one, gives `NO_DECISION`, and `faults` lists the reasons met.
    With `probabilities`, a window gives a probability for each class in place of a label, or else NaN for each.
    """

    def __init__(
        self,
        network: Network,
        chunks: Iterable[Any] = (),
        window_steps: int | None = None,
        step_steps: int | None = None,
        channels: Sequence[str] | None = None,
        sfreq: float | None = None,
        output_layer: OutputLayer | None = None,
        probabilities: bool = False,
    ) -> None:
        if not isinstance(network.readout, ClassReadout):
            raise InputError("Only a classifier can stream. This model takes the rows of a table: use predict.")
        recording = network.recording
        self.sfreq = recording.input_hz if sfreq is None else as_rate_hz(sfreq)
        if window_steps is None:
            ratio = self.sfreq / recording.sfreq_hz if self.sfreq and recording.sfreq_hz else 1
            window_steps = round(recording.typical_steps * ratio)
        step_steps = window_steps if step_steps is None else step_steps
        for name, value, least in (("window", window_steps, 2), ("step", step_steps, 1)):
            if not (isinstance(value, Integral) and least <= value <= MOST_WINDOW_STEPS):
                raise InputError(f"The {name} must be {least} to {MOST_WINDOW_STEPS:,} whole steps, not {value!r}.")
        self.window_steps, self.step_steps = int(window_steps), int(step_steps)
        self._simulator, self._chunks, self._channels = Simulator.of(network), chunks, channels
        self.classes, self._output_layer = network.readout.classes, output_layer
        self.faults: list[str] = []
        self._simulator.require_learning()
        self._gives_probabilities = probabilities
        self._no_labels = self.classes[:0]
        if probabilities:
            self._simulator.require_probabilities(output_layer)
            self._no_labels = np.zeros((0, len(self.classes)))
        n_channels = network.encoder.n_channels if channels is None else len(channels)
        if n_channels * self.window_steps > MOST_WINDOW_VALUES:
            raise InputError(f"A window can hold {MOST_WINDOW_VALUES:,} values, not {n_channels * window_steps:,}.")
        # Room for a batch of windows, so that memory does not grow with a chunk's size or the overlap.
        n_batched = max(_MOST_BATCH_VALUES // (n_channels * max(self.window_steps, self.step_steps)), 1)
        self._buffer = np.zeros((n_channels, self.window_steps + (n_batched - 1) * self.step_steps))
        resamples = recording.preprocessing and recording.preprocessing.resamples
        self._resampled_trial_steps = recording.typical_steps if resamples else None
        self._n_held = 0  # below 0 while the steps between two windows pass
        self._try_a_window()

    def _try_a_window(self) -> None:
        """Refuse a wrong rate, channel or length at once, and load the kernels before the first window waits."""
        trials = self._conformed(self._buffer[None, :, : self.window_steps])
        if complaint := screening.length_complaint(trials.total_steps, self._simulator.network.recording.expectation):
            raise InputError(f"The window does not suit the model. {complaint}")
        self._outputs(trials)

    def __iter__(self) -> Iterator[Any]:
        for chunk in self._chunks:
            if len(labels := self.push(chunk)):
                yield from labels

    def push(self, chunk: Any) -> Array:
        """The labels of the windows that this chunk completes. A 1-D chunk is one step."""
        rest, buffer, labels = self._checked(chunk), self._buffer, [self._no_labels]
        if 0 <= self._n_held < self.window_steps - rest.shape[1]:  # most small chunks complete no window
            buffer[:, self._n_held : self._n_held + rest.shape[1]] = rest
            self._n_held += rest.shape[1]
            return self._no_labels
        while rest.shape[1]:
            n_taken = min(rest.shape[1], -self._n_held if self._n_held < 0 else buffer.shape[1] - self._n_held)
            if self._n_held >= 0:
                buffer[:, self._n_held : self._n_held + n_taken] = rest[:, :n_taken]
            rest, self._n_held = rest[:, n_taken:], self._n_held + n_taken
            if self._n_held >= self.window_steps:
                windows = np.lib.stride_tricks.sliding_window_view(buffer[:, : self._n_held], self.window_steps, axis=1)
                labels.append(self._decide(windows[:, :: self.step_steps].swapaxes(0, 1)))
                n_done = len(labels[-1]) * self.step_steps
                self._n_held -= n_done
                if self._n_held > 0:
                    buffer[:, : self._n_held] = buffer[:, n_done : n_done + self._n_held]
        return np.concatenate(labels)

    def _checked(self, chunk: Any) -> Array:
        try:
            values, n_channels = np.asarray(chunk), len(self._buffer)
        except ValueError as error:
            raise InputError("A chunk's channels must all have the same number of steps.") from error
        if values.ndim == 1:
            values = values[None] if n_channels == 1 else values[:, None]
        if values.ndim != 2 or len(values) != n_channels:
            raise InputError(f"A chunk must have shape ({n_channels} channels, steps), but has {values.shape}.")
        if values.dtype.kind not in "iuf" or first_unusable(values) is not None:
            raise InputError(f"A chunk must hold real numbers, without {UNUSABLE}.")
        if values.shape[1] == self._resampled_trial_steps and preprocessed.recall(values[None])[0]:
            raise InputError("A stream takes samples as recorded, but this chunk is resampled already.")
        return values

    def _conformed(self, windows: Array) -> Trials:
        network = self._simulator.network
        trials = as_trials(np.array(windows, order="C"), self._channels, self.sfreq)
        return network.recording.conform(trials, network.encoder.n_channels)

    def _outputs(self, trials: Trials) -> Array:
        if self._gives_probabilities:
            return self._simulator.probabilities(trials, 1)
        return self._simulator.outputs(trials, 1, self._output_layer)

    def _decide(self, windows: Array) -> Array:
        trials = self._conformed(windows)
        faults = self._simulator.network.recording.faults(trials)
        if not faults:
            return self._outputs(trials)
        self.faults += [complaint for complaint in faults if complaint not in self.faults]
        outputs: Array
        if self._gives_probabilities:
            outputs = np.full((len(trials), len(self.classes)), np.nan)
        else:
            outputs = np.full(len(trials), NO_DECISION, object)
        good = np.flatnonzero(~np.any(list(faults.values()), axis=0))
        if len(good):
            outputs[good] = self._outputs(trials.take(good))
        return outputs
