"""Where candidates are scored: in local threads, or on a Dask cluster."""

import queue
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

from lavasp.engine.threads import map_as_finished, mark_as_worker
from lavasp.errors import InputError
from lavasp.search.fitness import Fitness, Outcome

Job = tuple[dict[str, Any], float]  # parameters, and the score to beat
# Gives each job's index and outcome as it finishes, and None now and then while it waits on a cluster, so that the
# caller can look at the clock. Closing the iterator cancels the rest.
Workers = Callable[[list[Job]], Iterator[tuple[int, Outcome] | None]]

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.25
_WARN_AFTER_SECONDS = 10
_SCHEDULER_GONE = "The Dask scheduler has gone. A journal keeps the finished candidates, so the search can be resumed."


@contextmanager
def workers_for(fitness: Fitness, n_jobs: int | None, scheduler: Any, deadline: float) -> Iterator[Workers]:
    """`scheduler` is None for threads, a Dask scheduler's address, or a `distributed.Client`.

    A cluster without workers is waited for until `deadline`, which is on the clock of `time.monotonic`.
    """
    if scheduler is None:
        yield lambda jobs: map_as_finished(lambda job: fitness(*job), jobs, n_jobs)
        return
    try:
        import distributed
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Add it with: pip install distributed") from error

    class HeldFitness(distributed.WorkerPlugin):
        """A plugin reaches each worker once, and also those that join later or replace a dead one."""

        def __init__(self, held: Fitness) -> None:
            self.fitness = held

    with ExitStack() as stack:
        client = scheduler
        if isinstance(scheduler, str):
            try:
                client = stack.enter_context(
                    distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
                )
            except (OSError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from error
        name = f"lavasp-{uuid.uuid4().hex}"
        client.register_plugin(HeldFitness(fitness), name=name)
        try:
            yield lambda jobs: _on_cluster(client, name, jobs, deadline)
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)


def _on_cluster(
    client: Any, plugin_name: str, jobs: list[Job], deadline: float
) -> Iterator[tuple[int, Outcome] | None]:
    futures = client.map(_score_on_worker, [_Opaque(job) for job in jobs], plugin_name=plugin_name, pure=False)
    places = {future: index for index, future in enumerate(futures)}
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    last_sign_of_workers = time.monotonic()
    try:
        while places:
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                yield None
                if _has_workers(client):
                    last_sign_of_workers = time.monotonic()
                else:
                    _wait_for_workers(time.monotonic() - last_sign_of_workers, deadline)
            else:
                yield places.pop(future), _outcome_of(future)
    finally:
        for future in futures:
            future.release()


def _has_workers(client: Any) -> bool:
    try:
        return bool(client.nthreads())
    except (OSError, RuntimeError) as error:
        raise InputError(_SCHEDULER_GONE) from error


def _wait_for_workers(waited_seconds: float, deadline: float) -> None:
    """Workers may yet come, as from a batch queue."""
    if time.monotonic() > deadline:
        raise InputError("max_seconds has passed with no candidate scored, and the Dask scheduler has no workers.")
    if waited_seconds > _WARN_AFTER_SECONDS:
        warnings.warn("The Dask scheduler has no workers. The search waits for one, or for Ctrl-C.", stacklevel=1)


def _outcome_of(future: Any) -> Outcome:
    import distributed

    try:
        outcome: Outcome = future.result()
    except distributed.KilledWorker:
        return Outcome(None, 0, "it killed every worker that tried it")
    except CancelledError as error:
        raise InputError(_SCHEDULER_GONE) from error
    return outcome


class _Opaque:
    """Dask would search plain tuples and dicts for tasks of its own."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _score_on_worker(wrapped: _Opaque, plugin_name: str) -> Outcome:
    import distributed

    mark_as_worker()
    outcome: Outcome = distributed.get_worker().plugins[plugin_name].fitness(*wrapped.job)
    return outcome
