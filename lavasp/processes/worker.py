"""The inside of a supervised run: `python -m lavasp.processes.worker`, in the job's scratch folder."""

import multiprocessing
import os
import pickle
import pkgutil
import signal
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lavasp.errors import LavaError
from lavasp.processes.supervisor import FAILURE_FILE, JOB_FILE, PULSE_FILE, RESULT_FILE


def run_steps(process: Any, n_steps: int, run_config: Any, steps_done: Callable[[], int]) -> None:
    """Run the graph that holds `process`, and raise where Lava would hang. The caller stops it."""
    from lava.magma.core.run_conditions import RunSteps

    process.run(RunSteps(n_steps, blocking=False), run_config)
    last_done = -1
    while (done := steps_done()) < n_steps:
        if done > last_done:
            last_done = done
            Path(PULSE_FILE).touch()
        actors = process.runtime._messaging_infrastructure.actors
        if not all(actor.is_alive() for actor in actors):
            raise LavaError(f"a Process ended at step {done + 1} with {_cause_of_end(actors)}")
        time.sleep(0.02)
    process.wait()


def _cause_of_end(actors: list[Any]) -> str:
    # Lava's own service may end, quietly, before the model that raised has sent its error.
    for _ in range(100):
        for actor in actors:
            if actor.exception or actor.exitcode:
                return repr(actor.exception[0]) if actor.exception else f"exit code {actor.exitcode}"
        time.sleep(0.05)
    return "no message"


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGTERM)


def _main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # multiprocessing would make a pymp-* folder for its sockets, which only an ordinary exit removes. TMPDIR could
    # move that here too, but a socket's whole path must fit in about 100 characters.
    vars(multiprocessing.current_process())["_config"]["tempdir"] = os.curdir
    exit_code = 1
    try:
        function, arguments = pickle.loads(Path(JOB_FILE).read_bytes())
        Path(RESULT_FILE).write_bytes(pickle.dumps(pkgutil.resolve_name(function)(*arguments)))
        exit_code = 0
    except LavaError as error:
        Path(FAILURE_FILE).write_text(str(error))
    except Exception:
        Path(FAILURE_FILE).write_text(traceback.format_exc(limit=-3))
    finally:
        os._exit(exit_code)  # an ordinary exit would wait for Lava's stuck processes


if __name__ == "__main__":
    _main()
