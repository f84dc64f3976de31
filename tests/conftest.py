import os
from pathlib import Path

import pytest
from hypothesis import settings

import lavasp

settings.register_profile("lavasp", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("lavasp")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("LAVASP_DATA"):
        pytest.skip("needs real recordings: set LAVASP_DATA to their folder")
    return Path(os.environ["LAVASP_DATA"])


@pytest.fixture(scope="session")
def wrist(real_data):
    return lavasp.load_dataset(real_data / "wrist" / "wrist_movement_eeg.zip")


@pytest.fixture(scope="session")
def demo():
    return lavasp.load_dataset("demo")


@pytest.fixture(scope="session")
def stdp_model(demo):
    return lavasp.STDPClassifier(n_hidden=40, random_state=0).fit(demo.trials, demo.y)


@pytest.fixture(scope="session")
def spiking_model(demo):
    """Fitted on the first 100 trials."""
    return lavasp.SpikingClassifier(64, n_jobs=1, random_state=0).fit(demo.X[:100], demo.y[:100])
