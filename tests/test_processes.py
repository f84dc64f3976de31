import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import lavasp
from lavasp.engine.encoding import encode
from lavasp.errors import LavaError
from lavasp.models.stdp import fit_aer_encoder
from lavasp.network.neurons import FixedLif, Lif
from lavasp.network.plasticity import StdpRule
from lavasp.network.trials import as_trials
from lavasp.processes.supervisor import run_supervised
from tests.test_engine import learnt

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def adc(demo):
    """Integer samples, which the floating-point and the fixed-point encoder both take."""
    return np.round(8 * demo.X[:24, :, :50])


@pytest.mark.parametrize(("tag", "pairing"), [("floating_pt", "adjacent"), ("fixed_pt", "all")])
def test_learning_in_lava_gives_the_engines_weights(adc, tag, pairing):
    trials = as_trials(adc[:6])
    encoder, weights = fit_aer_encoder(trials, 0.5), np.random.default_rng(0).uniform(-0.05, 0.1, (16, 20))
    if tag == "fixed_pt":
        unit, weights, neurons = 650_240, (weights * 650_240).astype(np.int32), FixedLif([410] * 20, [9] * 20, 1300, 3)
    else:
        unit, weights, neurons = 1, weights.astype(np.float32), Lif([0.1] * 20, [0.001] * 20, 0.5, 3)
    rule = StdpRule(0.004 * unit, 0.003 * unit, 0.1 * unit, 10, pairing, 0.001 * unit, 32)
    expected = learnt(weights, neurons, rule, list(encode(encoder, trials)))
    in_lava = run_supervised("tests.lava_graphs:learn", np.hstack(adc[:6]), encoder, weights.T, rule, neurons, 50, tag)
    assert np.abs(expected - weights).mean() > 0.005 * unit
    np.testing.assert_array_equal(in_lava.T, expected)


@pytest.mark.parametrize("tag", ["floating_pt", "fixed_pt"])
def test_processes_classify_beside_stock_ones(adc, demo, tag):
    model = lavasp.STDPClassifier(30, random_state=0).fit(adc[:16], demo.y[:16])
    model = lavasp.deploy.quantise(model) if tag == "fixed_pt" else model
    decisions = run_supervised("tests.lava_graphs:classify", np.hstack(adc[16:]), model.network_, 50, tag)
    steps, classes = np.nonzero(decisions.T)
    assert steps.tolist() == list(range(50, 401, 50))
    assert len(set(classes)) > 1
    np.testing.assert_array_equal(model.network_.readout.classes[classes], model.predict(adc[16:]))


def test_the_wrong_tag_is_named(adc, stdp_model):
    with pytest.raises(LavaError, match="select the tag 'floating_pt'"):
        run_supervised("tests.lava_graphs:classify", adc[0], stdp_model.network_, 50, "fixed_pt")


def leftovers(report):
    """The live processes of the worker's group, and what remains of its shared memory."""
    worker, alive = json.loads(report.read_text()), []
    assert worker["segments"]
    for process in psutil.process_iter():
        with contextlib.suppress(ProcessLookupError, psutil.Error):
            if os.getpgid(process.pid) == worker["group"] and process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive + [segment for segment in worker["segments"] if Path(segment).exists()]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


@pytest.mark.parametrize(("how", "message"), [("raise", "ZeroDivisionError"), ("die", "exit code 3"), ("hang", "hung")])
def test_a_faulty_run_ends_cleanly(tmp_path, how, message):
    report = tmp_path / "group"
    with pytest.raises(LavaError, match=message):
        run_supervised("tests.lava_graphs:misbehave", how, report, stall_seconds=15 if how == "hang" else 60)
    assert eventually(lambda: not leftovers(report))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_caller_ends_the_run(tmp_path, ending):
    report = tmp_path / "group"
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from lavasp.processes.supervisor import run_supervised\n"
        f"run_supervised('tests.lava_graphs:misbehave', 'hang', {str(report)!r})"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.DEVNULL) as caller:
        assert eventually(report.exists)
        assert leftovers(report)
        caller.send_signal(ending)
    assert eventually(lambda: not leftovers(report))


def test_script_without_main_guard_after_threads_and_joblib(tmp_path):
    (tmp_path / "script.py").write_text("""
import joblib, numba, numpy as np, lavasp
numba.njit(parallel=True)(lambda x: (x * x).sum())(np.ones(9))
joblib.Parallel(2)(joblib.delayed(abs)(i) for i in range(2))
data = lavasp.load_dataset("demo")
chip = lavasp.deploy.quantise(lavasp.STDPClassifier(20, random_state=0).fit(data.X, data.y))
print(chip.prove(data.X[:2]).spikes_differing)
from lava.proc.lif.process import LIF
from lava.magma.runtime.runtime import Runtime
""")
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, timeout=120) == b"0\n"
