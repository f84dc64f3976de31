"""Generated input for when there is no data: noise that fills a network's encoder as its training trials did."""

import numpy as np

from lavasp.network.description import Network
from lavasp.network.encoders import GradedEncoder, ThresholdEncoder
from lavasp.network.fields import Array
from lavasp.network.trials import Trials

_MOST_PROBES, _FEWEST_PROBES = 128, 16
_MAX_STEPS = 512
_MAX_VALUES = 1 << 25
_MEMORY = 0.8  # of a channel, from one step to the next
_TRIAL_SPREAD = 0.3  # of a trial's log gain, and of its offset in standard deviations
# A ladder reaches the 98th percentile of its signal's size. The first paper's one rung is half a standard deviation.
_DEVIATIONS_PER_LADDER, _DEVIATIONS_PER_LONE_RUNG = 2.33, 0.5
_GRADED_LEVELS_PER_DEVIATION = 50


def probe_lines(network: Network) -> Trials:
    """Seeded spike counts on the network's input lines."""
    rng, encoder = np.random.default_rng(0), network.encoder
    if isinstance(encoder, GradedEncoder):
        levels = rng.normal(0, _GRADED_LEVELS_PER_DEVIATION, (_MOST_PROBES, encoder.n_channels, 1))
        return Trials.stack(_as_lines(levels, encoder.most_spikes_per_step))
    n_steps = min(network.recording.typical_steps or _MAX_STEPS, _MAX_STEPS)
    n_probes = int(np.clip(_MAX_VALUES // (encoder.n_lines * n_steps), _FEWEST_PROBES, _MOST_PROBES))
    rungs_per_deviation = encoder.n_rungs / (
        _DEVIATIONS_PER_LADDER if encoder.n_rungs > 1 else _DEVIATIONS_PER_LONE_RUNG
    )
    lines = np.empty((n_probes, len(encoder.source), 2, n_steps), np.uint8)
    for source in np.unique(encoder.source).tolist():
        noise = _source_noise(encoder, source, (n_probes, n_steps), rng)
        for signal in np.flatnonzero(encoder.source == source):
            lag_steps = encoder.lag_steps[signal] % n_steps
            values = noise - np.roll(noise, lag_steps, axis=1) if lag_steps else noise
            lines[:, signal] = _as_lines(values[:, None] * (rungs_per_deviation / values.std()), encoder.n_rungs)
    return Trials.stack(lines.reshape(n_probes, encoder.n_lines, n_steps))


def _source_noise(encoder: ThresholdEncoder, source: int, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """(probes, steps) of noise: slow for a channel, and in its filter's band for a source of the front end."""
    one_step_back = np.exp(-2j * np.pi * np.fft.rfftfreq(shape[1]))
    is_channel = source < encoder.n_channels
    response = 1 / (1 - _MEMORY * one_step_back)
    if encoder.front_end is not None and not is_channel:
        powers = one_step_back ** np.arange(3)[:, None]
        sections = encoder.front_end.sections[source - encoder.n_channels]
        response = np.prod((sections[:, :3] @ powers) / (sections[:, 3:] @ powers), axis=0)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(shape)) * response, shape[1])
    gains, offsets = rng.lognormal(0, _TRIAL_SPREAD, (shape[0], 1)), rng.normal(0, _TRIAL_SPREAD, (shape[0], 1))
    return np.asarray(noise / (noise.std() or 1) * gains + offsets * is_channel + 1e-9 * rng.standard_normal(shape))


def _as_lines(levels: Array, most_spikes: int) -> Array:
    """From signed (probes, signals, steps) levels, the counts on each signal's up line and down line."""
    lines = np.stack([levels, -levels], axis=2).clip(0, most_spikes).astype(np.uint8)
    return lines.reshape(len(levels), -1, levels.shape[2])
