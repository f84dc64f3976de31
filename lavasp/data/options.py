"""How files are read: the options of `load_dataset` and of a config's `data`. docs/config.md describes each."""

from collections.abc import Sequence
from typing import Any, Literal

import pydantic
from pydantic import Field, PositiveFloat

from lavasp.errors import InputError
from lavasp.network.channels import channel_rows
from lavasp.network.preprocessing import same_rate
from lavasp.sections import Section, explain

Name = int | str


class Options(Section):
    layout: Literal["auto", "signals", "table"] = "auto"
    axes: list[Literal["trials", "channels", "steps"]] | None = None
    channels: list[Name] | None = Field(default=None, min_length=1)
    sfreq_hz: PositiveFloat | None = None
    label_column: Name | Literal[False] | None = None
    pattern: str | None = Field(default=None, max_length=200)
    classes: list[Name] | dict[Name, Name] | None = Field(default=None, min_length=1)
    task: Literal["valence", "arousal", "stress"] | None = None
    events: Literal["auto", "file", "annotations", "markers", "none"] = "auto"
    start_s: float = Field(default=0, ge=-1e6, le=1e6)
    stop_s: float | None = Field(default=None, ge=-1e6, le=1e6)
    window_s: float | None = Field(default=None, gt=0, le=1e6)
    step_s: float | None = Field(default=None, gt=0, le=1e6)
    band_hz: tuple[PositiveFloat | None, PositiveFloat | None] | None = None
    resample_hz: PositiveFloat | None = None
    group_by: Literal["subject", "name", "session", "recording", "block"] | None = None

    @pydantic.field_validator("classes", mode="before")
    @classmethod
    def _keep_true_and_false_as_words(cls, classes: Any) -> Any:
        """pydantic would turn them into the classes 1 and 0."""

        def name(given: Any) -> Any:
            return str(given) if isinstance(given, bool) else given

        if isinstance(classes, dict):
            return {name(old): name(new) for old, new in classes.items()}
        return list(map(name, classes)) if isinstance(classes, list | tuple) else classes

    @pydantic.model_validator(mode="after")
    def _check(self) -> "Options":
        if self.stop_s is not None and self.stop_s <= self.start_s:
            raise ValueError(f"stop_s must come after start_s, which is {self.start_s:g}.")
        if self.step_s and not self.window_s:
            raise ValueError("step_s needs window_s.")
        if self.axes is not None and sorted(self.axes) != ["channels", "steps", "trials"]:
            raise ValueError("axes must name trials, channels and steps once each.")
        if self.channels and len(set(self.channels)) < len(self.channels):
            raise ValueError("channels names one channel twice.")
        return self

    @staticmethod
    def checked(given: dict[str, Any]) -> "Options":
        try:
            return Options.model_validate(given)
        except pydantic.ValidationError as error:
            raise InputError(f"Data option {explain(error)}") from error

    def changed(self, **changes: Any) -> "Options":
        return self.model_copy(update=changes)

    @property
    def concerns_time(self) -> bool:
        timed = self.sfreq_hz, self.start_s, self.stop_s, self.window_s, self.band_hz, self.resample_hz
        return any(timed) or self.events != "auto"

    def rate_hz(self, stated_hz: float | None, source: object) -> float | None:
        """The rate that a file states, or else the given one."""
        if stated_hz and self.sfreq_hz and not same_rate(stated_hz, self.sfreq_hz):
            raise InputError(f"{source} is sampled at {stated_hz:g} Hz, but {self.sfreq_hz:g} Hz is expected.")
        return stated_hz or self.sfreq_hz

    def pick(
        self, names: Sequence[str] | None, n_channels: int, source: object
    ) -> tuple[list[int], tuple[str, ...] | None]:
        """The rows of the chosen channels, and their names. Numbers count from 1. Unnamed channels take the names."""
        if self.channels is None:
            return list(range(n_channels)), None if names is None else tuple(names)
        if all(isinstance(one, int) for one in self.channels):
            rows = [int(number) - 1 for number in self.channels]
            if not 0 <= min(rows) <= max(rows) < n_channels:
                raise InputError(f"{source} has channels 1 to {n_channels}, so it lacks some of {self.channels}.")
            return rows, None if names is None else tuple(names[row] for row in rows)
        wanted = tuple(map(str, self.channels))
        if names is None and len(wanted) != n_channels:
            raise InputError(f"{source} has {n_channels} unnamed channels, but needs {', '.join(wanted)}.")
        try:
            return list(range(n_channels)) if names is None else channel_rows(wanted, names), wanted
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
