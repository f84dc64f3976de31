"""Cutting trials into jobs that bound memory and share the work between threads."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

from lavasp.engine.lanes import round_up
from lavasp.engine.sparse import BLOCK_TRIALS
from lavasp.engine.threads import map_threads, thread_count
from lavasp.network.trials import Trials

Result = TypeVar("Result")

# Less work than this, in neuron updates, is done sooner than a thread starts.
_LEAST_UPDATES_PER_JOB = 1 << 21
_MOST_BYTES_PER_JOB = 1 << 24


def job_spans(
    n_trials: int, like: Trials, bytes_per_step: int, updates_per_step: int, n_jobs: int | None
) -> list[slice]:
    """Runs of consecutive trials, which are as long as those of `like`."""
    steps_per_trial = like.total_steps / len(like)
    even_share = max(n_trials * steps_per_trial / thread_count(n_jobs), _LEAST_UPDATES_PER_JOB / updates_per_step)
    size = round_up(math.ceil(min(even_share, _MOST_BYTES_PER_JOB / bytes_per_step) / steps_per_trial), BLOCK_TRIALS)
    return [slice(first, first + size) for first in range(0, n_trials, size)]


def map_spans(
    function: Callable[[Trials], Result], trials: Trials, bytes_per_step: int, updates_per_step: int, n_jobs: int | None
) -> Iterator[Result]:
    spans = job_spans(len(trials), trials, bytes_per_step, updates_per_step, n_jobs)
    return map_threads(function, [trials.span(span.start, span.stop) for span in spans], n_jobs)
