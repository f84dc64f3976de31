"""The front end's spatial and temporal filters. `lavasp.network.encoders` describes them."""

import numpy as np

from lavasp.engine.compiling import kernel
from lavasp.engine.layout import row_span
from lavasp.network.encoders import N_SECTIONS, FrontEnd
from lavasp.network.fields import Array
from lavasp.network.trials import Trials

assert N_SECTIONS == 2, "the kernel keeps both sections' state in registers"


def filter_state(n_sources: int) -> Array:
    """For each source, its first value and two numbers for each section."""
    return np.zeros((n_sources, 1 + 2 * N_SECTIONS))


def run_front_end(
    front_end: FrontEnd | None, trials: Trials, state: Array | None = None, resume: bool = False
) -> Trials:
    """The sources of each trial. With `resume`, a trial goes on from where `state` was left."""
    sources = trials.blank(len(front_end or ()), np.float64)
    if front_end:
        dc_gain = (front_end.sections[..., :3].sum(axis=2) / front_end.sections[..., 3:].sum(axis=2)).prod(axis=1)
        state = filter_state(len(front_end)) if state is None else state
        _filter(
            trials.values, trials.starts, front_end.mixing, front_end.sections, dc_gain, state, resume, sources.values
        )
    return sources


@kernel
def _filter(
    values: Array,
    starts: Array,
    mixing: Array,
    sections: Array,
    dc_gain: Array,
    state: Array,
    resume: bool,
    sources: Array,
) -> None:
    n_sources, n_channels = mixing.shape
    for trial in range(len(starts) - 1):
        for index in range(n_sources):
            source = sources[row_span(starts, n_sources, trial, index)]
            for channel in range(n_channels):
                weight = mixing[index, channel]
                if weight:
                    samples = values[row_span(starts, n_channels, trial, channel)]
                    for step in range(len(source)):
                        source[step] += weight * samples[step]
            if not resume:
                state[index] = 0
                state[index, 0] = source[0]
            first, z0, z1, z2, z3 = state[index]
            b0, b1, b2, _, a1, a2 = sections[index, 0]
            d0, d1, d2, _, c1, c2 = sections[index, 1]
            settled = first * dc_gain[index]
            for step in range(len(source)):  # transposed direct form II
                x = source[step] - first
                y = b0 * x + z0
                z0, z1 = b1 * x + z1 - a1 * y, b2 * x - a2 * y
                out = d0 * y + z2
                z2, z3 = d1 * y + z3 - c1 * out, d2 * y - c2 * out
                source[step] = out + settled
            state[index, 1], state[index, 2], state[index, 3], state[index, 4] = z0, z1, z2, z3
