"""Where candidates are scored: in local threads, or on a Dask cluster."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from lavasp.engine.threads import map_as_finished, mark_as_worker
from lavasp.errors import InputError
from lavasp.search.fitness import Fitness, Outcome

Job = tuple[dict[str, Any], float]  # parameters, and the score to beat
# Gives each job's index and outcome as it finishes. Closing the iterator cancels the rest.
Workers = Callable[[list[Job]], Iterator[tuple[int, Outcome]]]

_CONNECT_SECONDS = 10


@contextmanager
def workers_for(fitness: Fitness, n_jobs: int | None, scheduler: Any) -> Iterator[Workers]:
    """`scheduler` is None for threads, a Dask scheduler's address, or a `distributed.Client`."""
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
            yield lambda jobs: _on_cluster(client, name, jobs)
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)


def _on_cluster(client: Any, plugin_name: str, jobs: list[Job]) -> Iterator[tuple[int, Outcome]]:
    import distributed

    futures = client.map(_score_on_worker, [_Opaque(job) for job in jobs], plugin_name=plugin_name, pure=False)
    places = {future: index for index, future in enumerate(futures)}
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield places[future], future.result()
            except distributed.KilledWorker:
                yield places[future], Outcome(None, 0, "it killed every worker that tried it")
    finally:
        for future in futures:
            future.release()


class _Opaque:
    """Dask would search plain tuples and dicts for tasks of its own."""

    def __init__(self, job: Job) -> None:
        self.job = job


def _score_on_worker(wrapped: _Opaque, plugin_name: str) -> Outcome:
    import distributed

    mark_as_worker()
    outcome: Outcome = distributed.get_worker().plugins[plugin_name].fitness(*wrapped.job)
    return outcome
