"""Running a Lava job in a disposable process group.

Lava hangs when a model raises, and leaks shared memory when killed outright. It also forks, which is
unsafe in a program that has threads. So it runs in a fresh interpreter, which is ended with SIGTERM.
"""

import contextlib
import os
import pickle
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from lavasp.drafts import scratch_folder
from lavasp.errors import LavaError
from lavasp.files import naming_write_errors
from lavasp.processes.compat import require_lava

JOB_FILE, RESULT_FILE, FAILURE_FILE, PULSE_FILE = "job.pickle", "result.pickle", "failure.txt", "pulse"
STALL_SECONDS = 120.0
_GRACE_SECONDS = 5.0


def run_supervised(function: str, *arguments: Any, stall_seconds: float = STALL_SECONDS) -> Any:
    """Call "module:name" with `arguments` in a worker, whose working folder is its own scratch space.

    The job counts as hung once `worker.run_steps` has seen no progress for `stall_seconds`.
    """
    require_lava()
    with scratch_folder() as folder:
        with naming_write_errors(folder / JOB_FILE):
            (folder / JOB_FILE).write_bytes(pickle.dumps((function, arguments)))
        (folder / PULSE_FILE).touch()
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path),
            "OPENBLAS_NUM_THREADS": "1",
        }
        with subprocess.Popen(
            [sys.executable, "-m", "lavasp.processes.worker"],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,  # never written: it closes, and the worker ends, if this process dies
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as worker:
            try:
                output = _watch(worker, folder / PULSE_FILE, stall_seconds)
            finally:
                _end_group(worker)
        if worker.returncode == 0:
            return pickle.loads((folder / RESULT_FILE).read_bytes())
        failure = folder / FAILURE_FILE
        reason = failure.read_text() if failure.exists() else f"exit code {worker.returncode}. {output[-2000:]}"
        raise LavaError(f"The Lava run failed: {reason}".strip())


def _read_output(worker: "subprocess.Popen[bytes]", timeout_seconds: float) -> bytes | None:
    """What the group has printed, or None once all its members have ended and so closed the pipe."""
    assert worker.stdout is not None
    if not select.select([worker.stdout], [], [], timeout_seconds)[0]:
        return b""
    return os.read(worker.stdout.fileno(), 1 << 16) or None


def _watch(worker: "subprocess.Popen[bytes]", pulse: Path, stall_seconds: float) -> str:
    output, last_pulse, last_change = b"", 0, time.monotonic()
    while worker.poll() is None:
        output += _read_output(worker, 0.05) or b""
        if (this_pulse := pulse.stat().st_mtime_ns) != last_pulse:
            last_pulse, last_change = this_pulse, time.monotonic()
        if time.monotonic() - last_change > stall_seconds:
            raise LavaError(f"The Lava run hung: it made no progress for {stall_seconds:g} s, and was ended.")
    return (output + (_read_output(worker, 0) or b"")).decode(errors="replace")


def _end_group(worker: "subprocess.Popen[bytes]") -> None:
    # Python's resource tracker outlives SIGTERM, and frees the shared memory of those that did not.
    for ending in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, ending)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline:
            if _read_output(worker, 0.05) is None:
                return
