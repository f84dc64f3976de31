"""Band-passing and resampling what has been read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lavasp.data.continuous import known_rate
from lavasp.data.dataset import Dataset
from lavasp.data.options import Options
from lavasp.network import preprocessed, screening
from lavasp.network.preprocessing import Preprocessing
from lavasp.network.recording import Recording
from lavasp.network.trials import Trials

_EVIDENT_DB = 30.0
_MAX_COMPARED_TRIALS = 256


def preprocess(part: Dataset, options: Options, trained: Recording | None) -> Dataset:
    """One file's trials after the band-pass and resampling of `options`, or of the training that is `trained`."""
    low_hz, high_hz = options.band_hz or (None, None)
    if not (low_hz or high_hz or options.resample_hz):
        return part
    steps = Preprocessing(known_rate(part.sfreq, part.origins["file"][0]), low_hz, high_hz, options.resample_hz)
    if trained is None:
        X = steps.apply(part.X) if isinstance(part.X, np.ndarray) else list(map(steps.apply, part.X))
    else:  # the file may hold trials that were filtered before they were saved
        trials = trained.preprocess(part.trials)
        X = list(trials) if trials.is_ragged else trials.padded()
    return replace(part, X=X, sfreq=steps.output_hz, preprocessing=steps)


def remembering_preprocessing(data: Dataset, as_recorded: Sequence[Dataset]) -> Dataset:
    """Make sure that a model can tell these trials from recorded ones, however users pass them on."""
    steps = data.preprocessing
    if steps is None or not (steps.filters or steps.resamples):
        return data
    trials = data.trials
    if not steps.resamples:  # resampled trials are told by their length
        steps = replace(steps, is_evident=_is_evident(trials, as_recorded))
    for _, X in trials.by_length():
        preprocessed.remember(X, steps)
    return replace(data, preprocessing=steps)


def _is_evident(filtered: Trials, as_recorded: Sequence[Dataset]) -> bool:
    """Whether trials as recorded have far more of some frequency than any filtered trial."""
    every = 1 + len(filtered) // _MAX_COMPARED_TRIALS
    powers = filtered.map_by_length(screening.band_powers, np.arange(0, len(filtered), every))
    spectrum = screening.spectrum_of(powers)
    recorded = [trial for part in as_recorded for trial in part.X][::every]
    excesses_db = [screening.excess_db(trial[None], spectrum)[0] for trial in recorded if np.diff(trial).any()]
    return bool(min(excesses_db, default=0) > _EVIDENT_DB)
