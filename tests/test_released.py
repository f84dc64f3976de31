"""Files that a release wrote must open, and give the same outputs, in every later one. Never rewrite them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import lavasp

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("name", ["spiking", "stdp", "stdp_chip", "izhikevich", "pca", "pca_chip"])
def test_model_format_1(name):
    model, expected = lavasp.load(RELEASED / f"{name}-1.lavasp"), np.load(RELEASED / "expected-1.npz")
    X = expected["table" if "pca" in name else "trials"]
    np.testing.assert_array_equal(model.spikes(X).sum(axis=2), expected[f"{name}_counts"])
    if "pca" in name:
        np.testing.assert_allclose(model.transform(X), expected[name], rtol=1e-12)
    else:
        np.testing.assert_array_equal(model.predict(X), expected[name])


def released_search(**options):
    X = np.load(RELEASED / "expected-1.npz")["trials"]
    search = lavasp.EvolutionSearchCV(
        lavasp.STDPClassifier(), method="abc", population=4, generations=3, cv=2, n_jobs=1
    )
    return search.set_params(stop_at_score=None).fit(X, np.arange(len(X)) % 2, **options)


def test_journal_format_1(tmp_path):
    journal = shutil.copy(RELEASED / "journal-1.jsonl", tmp_path)
    assert released_search(journal=journal, resume=True).n_candidates_ == 12
    assert Path(journal).read_bytes() == (RELEASED / "journal-1.jsonl").read_bytes()
