import os
import subprocess

import numpy as np
import pytest


def run_python(*arguments):
    """In the environment that has only Lava."""
    if not os.environ.get("LAVA_PYTHON"):
        pytest.fail("LAVA_PYTHON must name a Python that has only Lava. `make proofs` builds one.")
    return subprocess.run(
        [os.environ["LAVA_PYTHON"], "-E", *map(str, arguments)], capture_output=True, text=True, cwd="/"
    )


def test_the_environment_lacks_lavasp():
    assert "No module named 'lavasp'" in run_python("-c", "import lavasp").stderr


@pytest.mark.parametrize(
    "case",
    ["default", "default-deciding", "stdp", "pca", "pca-lif", "random-bias", "random-refractory", "random-saturating"],
)
def test_bundle_matches(export, note, case):
    result = run_python(export(case, "lava").folder / "run.py")
    assert result.returncode == 0, result.stdout + result.stderr
    note(result.stdout.splitlines()[0])


def test_a_changed_weight_fails(export):
    folder = export("random", "lava").folder
    with np.load(folder / "network.npz") as stored:
        arrays = dict(stored)
    arrays["synapse_weight"][arrays["synapse_weight"].argmax()] = -256
    np.savez(folder / "network.npz", **arrays)
    result = run_python(folder / "run.py")
    assert (result.returncode, "The first is in trial" in result.stdout) == (1, True)
