"""Reading new data as a model's training data was read, though it may come in another form."""

from collections.abc import Sequence
from dataclasses import dataclass

from lavasp.data.continuous import EVENT_SOURCES, Continuous, Event
from lavasp.data.dataset import Dataset
from lavasp.data.options import Options
from lavasp.errors import InputError
from lavasp.network.recording import Recording


@dataclass(frozen=True)
class Repeat:
    recording: Recording
    labelled: bool
    classes: Sequence[str] = ()

    def options(self) -> Options:
        recording = self.recording
        options = Options.checked(
            {"layout": "signals" if recording.typical_steps else "table", **(recording.reading or {})}
        )
        if recording.channels and not all(isinstance(one, int) for one in options.channels or [""]):
            options = options.changed(channels=list(recording.channels))
        if options.layout == "table":
            return options if self.labelled or options.channels is None else options.changed(label_column=False)
        if steps := recording.preprocessing:
            options = options.changed(band_hz=(steps.low_hz, steps.high_hz), resample_hz=steps.resample_hz)
        # A file that gives no rate is taken to have that of training, unless training could take any.
        return options if options.resample_hz else options.changed(sfreq_hz=recording.input_hz)

    def cutting(self, recordings: Sequence[Continuous], options: Options) -> Options:
        """Cut by events if training was and there are any. Otherwise into windows as long as the model's trials."""
        trained, first = self.recording, recordings[0]
        rate_hz = trained.sfreq_hz or first.sfreq_hz
        if rate_hz is None and len(recordings) == 1 and first.n_steps >= 2 * trained.longest_steps > 0:
            raise InputError(
                f"{first.path} has {first.n_steps:,} rows, but training trials had up to {trained.longest_steps:,}. "
                "For a label on each window of it, give it to lavasp stream."
            )
        if not (rate_hz and trained.typical_steps):
            return options
        trial_s = trained.typical_steps / rate_hz
        if options.events != "none":
            for source in dict.fromkeys([options.events, *EVENT_SOURCES]):
                if any(self._are_trials(one.chosen_events(source, options), options) for one in recordings):
                    has_length = options.stop_s is not None or options.window_s
                    stop_s = options.stop_s if has_length else options.start_s + trial_s
                    return options.changed(events=source, stop_s=stop_s)
            options = options.changed(events="none", start_s=0, stop_s=None)
        longest_s = max(one.n_steps / (one.sfreq_hz or rate_hz) for one in recordings)
        if options.window_s or options.stop_s or longest_s <= trained.expectation.most_steps / rate_hz:
            return options
        return options.changed(window_s=trial_s)

    def _are_trials(self, events: list[Event], options: Options) -> bool:
        """A lone instant is a stray remark, unless it names a class."""
        return len(events) > 1 or any(one.n_steps or options.classes or one.name in self.classes for one in events)

    def fits(self, data: Dataset) -> bool:
        """Whether trials are already as long as the model's, so that they must not be cut again."""
        ratio = self.recording.sfreq_hz / data.sfreq if self.recording.sfreq_hz and data.sfreq else 1
        return all(abs(trial.shape[1] * ratio - self.recording.typical_steps) <= 1 for trial in data.X)
