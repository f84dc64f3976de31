"""Sharing work between threads. Kernels release the GIL, and no result depends on how work is shared."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeVar

from numba.core import config

from lavasp.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

_this_thread = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, or NUMBA_NUM_THREADS; -2 all but one. Work inside a worker stays there."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, or None, not {n_jobs!r}.")
    if getattr(_this_thread, "is_worker", False):
        return 1
    return n_jobs if n_jobs and n_jobs > 0 else max(1, config.NUMBA_NUM_THREADS + 1 + (n_jobs or -1))


def map_threads(function: Callable[[Job], Result], jobs: Sequence[Job], n_jobs: int | None) -> Iterator[Result]:
    """`function` of each job, in order. An error or Ctrl-C cancels the jobs that have not begun."""
    n_threads = min(thread_count(n_jobs), len(jobs))
    if n_threads <= 1:
        yield from map(function, jobs)
        return
    with ThreadPoolExecutor(n_threads, initializer=mark_as_worker) as pool:
        yield from pool.map(function, jobs)


def map_as_finished(
    function: Callable[[Job], Result], jobs: Sequence[Job], n_jobs: int | None
) -> Iterator[tuple[int, Result]]:
    """Like `map_threads`, but each result comes as soon as it is ready, with its job's index."""
    pool = ThreadPoolExecutor(thread_count(n_jobs), initializer=mark_as_worker)
    try:
        places = {pool.submit(function, job): index for index, job in enumerate(jobs)}
        for future in as_completed(places):
            yield places[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def mark_as_worker() -> None:
    _this_thread.is_worker = True


@functools.cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401 - SciPy has a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads only spin on matrices this small, and would make sums depend on their number.

    The limit is the whole process's, so code that fits models in threads must set it before it starts them.
    """
    with _blas().limit(limits=1, user_api="blas"):
        yield
