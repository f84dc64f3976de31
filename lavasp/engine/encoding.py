"""Samples to spike counts on input lines. `lavasp.network.encoders` states the equations."""

import numpy as np

from lavasp.engine.compiling import inline, kernel
from lavasp.engine.filtering import filter_state, run_front_end
from lavasp.engine.layout import row_span
from lavasp.network.encoders import Encoder, GradedEncoder, ThresholdEncoder
from lavasp.network.fields import Array
from lavasp.network.trials import Trials


def encode(encoder: Encoder, trials: Trials) -> Trials:
    """uint8 spike counts, a row per input line. A table's rows are trials of one step, and stay so."""
    if isinstance(encoder, ThresholdEncoder):
        return encode_sources(encoder, trials, run_front_end(encoder.front_end, trials))
    levels = graded_levels(encoder, trials)
    lines = np.stack([levels, -levels], axis=2).clip(0, encoder.most_spikes_per_step).astype(np.uint8)
    return Trials(lines.ravel(), trials.starts, encoder.n_lines)


def graded_levels(encoder: GradedEncoder, rows: Trials) -> Array:
    """Signed (rows, columns) levels, not yet limited to 8 bits."""
    levels: Array = np.round((rows.values.reshape(len(rows), -1) - encoder.centre) / encoder.level_height)
    return levels


def encode_sources(encoder: ThresholdEncoder, trials: Trials, filtered: Trials) -> Trials:
    """`encode`, given what the front end made of the trials."""
    lines, scratch = trials.blank(encoder.n_lines, np.uint8), np.empty(trials.lengths.max())
    ladders = encoder.lag_steps, encoder.centre, encoder.rung_height, encoder.n_rungs
    for rows, first_source in ((trials, 0), (filtered, trials.n_rows)):
        if rows.n_rows:
            _encode(
                rows.values, rows.starts, rows.n_rows, encoder.source - first_source, *ladders, scratch, lines.values
            )
    return lines


class StepEncoder:
    """Encodes one sample at a time, exactly as `encode` does a whole trial."""

    def __init__(self, encoder: ThresholdEncoder) -> None:
        self._encoder, n_filtered = encoder, len(encoder.front_end or ())
        self._filter_state = filter_state(n_filtered)
        self._recent = np.zeros((1, encoder.n_channels + n_filtered, encoder.lag_steps.max() + 1))

    def step(self, sample: Array, starts_trial: bool) -> Array:
        encoder, recent = self._encoder, self._recent
        one_step = Trials.stack(sample.astype(np.float64)[None, :, None])
        filtered = run_front_end(encoder.front_end, one_step, self._filter_state, resume=not starts_trial)
        sources = np.concatenate([one_step.values, filtered.values])
        recent[0, :, :-1] = sources[:, None] if starts_trial else recent[0, :, 1:]
        recent[0, :, -1] = sources
        return encode_sources(encoder, *map(Trials.stack, np.split(recent, [len(sample)], axis=1)))[0][:, -1]


def signal_values(trials: Trials, source: int, lag_steps: int) -> tuple[Array, Array]:
    """One signal over all trials, end to end and not yet centred, and its variance within each trial."""
    values, variances = np.empty(trials.total_steps), np.empty(len(trials))
    _concatenate_signal(trials.values, trials.starts, trials.n_rows, source, lag_steps, values, variances)
    return values, variances


@inline
def _write_signal(samples: Array, lag_steps: int, centre: float, signal: Array) -> None:
    n_steps = len(samples)
    n_early = min(lag_steps, n_steps) if lag_steps else n_steps
    reference = np.float64(samples[0]) if lag_steps else centre
    for step in range(n_early):
        signal[step] = samples[step] - reference
    now, later_signal = samples[n_early:], signal[n_early:]
    for step in range(n_steps - n_early):
        later_signal[step] = np.float64(now[step]) - samples[step]


@kernel
def _concatenate_signal(
    values: Array,
    starts: Array,
    n_channels: int,
    source: int,
    lag_steps: int,
    signals: Array,
    variances: Array,
) -> None:
    for trial in range(len(starts) - 1):
        signal = signals[starts[trial] : starts[trial + 1]]
        _write_signal(values[row_span(starts, n_channels, trial, source)], lag_steps, 0.0, signal)
        total = total_square = 0.0
        for value in signal:
            total, total_square = total + value, total_square + value * value
        variances[trial] = max(total_square / len(signal) - (total / len(signal)) ** 2, 0.0)


@kernel
def _encode(
    values: Array,
    starts: Array,
    n_channels: int,
    source: Array,
    lag_steps: Array,
    centre: Array,
    rung_height: Array,
    n_rungs: int,
    signal: Array,
    lines: Array,
) -> None:
    n_lines = 2 * len(source)
    for trial in range(len(starts) - 1):
        for index in range(len(source)):
            if not 0 <= source[index] < n_channels:
                continue
            samples = values[row_span(starts, n_channels, trial, source[index])]
            _write_signal(samples, lag_steps[index], centre[index], signal)
            up = lines[row_span(starts, n_lines, trial, 2 * index)]
            down = lines[row_span(starts, n_lines, trial, 2 * index + 1)]
            for rung in range(1, n_rungs + 1):
                height = rung * rung_height[index]
                for step in range(len(samples)):
                    up[step] += signal[step] > height
                    down[step] += signal[step] < -height
