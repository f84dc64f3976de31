"""Kernels are compiled once wherever the package is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lavasp

SCRIPT = """
import sys, numpy as np
from lavasp.engine import events
assert events._count_bits(np.uint32([7, 1])) == 4
print("loaded" if events._count_bits.stats.cache_hits else "compiled", "scipy.linalg" in sys.modules)
"""


@pytest.fixture
def run_in_read_only_copy(tmp_path):
    shutil.copytree(Path(lavasp.__file__).parent, tmp_path / "lavasp", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "lavasp" / "engine" / "__pycache__").touch()  # a file in its place stops even root
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run(home):
        folders = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.run(command, cwd=tmp_path, env=environment | folders, capture_output=True, text=True)

    return run


def test_the_users_cache_takes_over_and_loading_needs_no_compiler(run_in_read_only_copy, tmp_path):
    first, second = (run_in_read_only_copy(tmp_path / "home") for _ in range(2))
    assert (first.stdout.split()[0], second.stdout, second.stderr) == ("compiled", "loaded False\n", "")


def test_with_no_cache_at_all_it_runs_and_says_so_once(run_in_read_only_copy, tmp_path):
    (tmp_path / "home").touch()
    result = run_in_read_only_copy(tmp_path / "home")
    assert result.stdout.startswith("compiled")
    assert result.stderr.count("UserWarning: No cache folder") == 1
