"""Slips that are easy to make in Python either work or get a message that names the cause."""

import zipfile

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score

import lavasp
from lavasp import EvolutionSearchCV, InputError, SpikingClassifier, SpikingPCA, STDPClassifier
from lavasp.search.tradeoff import size_tradeoff

SLIPS = {
    "fit on a Dataset": (lambda model, data: STDPClassifier().fit(data), "data.trials"),
    "predict a Dataset": (lambda model, data: model.predict(data), "data.trials"),
    "PCA of a Dataset": (lambda model, data: SpikingPCA().fit(data), "data.trials"),
    "search a Dataset": (lambda model, data: EvolutionSearchCV(model).fit(data, data.y), "data.trials"),
    "a rate in words": (lambda model, data: STDPClassifier().fit(data.X, data.y, sfreq="fast"), "sfreq"),
    "a rate of NaN": (lambda model, data: model.stream(sfreq=np.nan), "sfreq"),
    "a rate of 0": (lambda model, data: model.stream(sfreq=0), "sfreq"),
    "a ragged chunk": (lambda model, data: model.stream().push([[1, 2], [3]]), "same number of steps"),
    "resume alone": (lambda model, data: EvolutionSearchCV(model).fit(data.X, data.y, resume=True), "journal"),
    "too few groups": (lambda model, data: size_tradeoff(SpikingClassifier(), data.X, data.y, [1, 2]), "groups"),
    "missing groups": (lambda model, data: EvolutionSearchCV(model).fit(data.X, data.y, [None] * len(data)), "missing"),
    "one fold": (lambda model, data: size_tradeoff(SpikingClassifier(), data.X, data.y, cv=1), "two folds"),
    "an empty path": (lambda model, data: lavasp.load_dataset(""), "empty"),
    "save onto a folder": (lambda model, data: model.save("."), "is a folder"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_slips_are_named(slip, stdp_model, demo):
    call, message = SLIPS[slip]
    with pytest.raises(InputError, match=message):
        call(stdp_model, demo)


def test_another_zip_is_no_model(tmp_path):
    zipfile.ZipFile(tmp_path / "data.zip", "w").close()
    with pytest.raises(InputError, match=r"has no model\.json"):
        lavasp.load(tmp_path / "data.zip")


def test_a_range_is_saved_as_its_numbers(demo, tmp_path):
    SpikingClassifier(8, lags=range(2)).fit(demo.X[:30], demo.y[:30]).save(tmp_path / "model.lavasp")
    assert lavasp.load(tmp_path / "model.lavasp").lags == [0, 1]


def test_groups_can_be_a_list(demo):
    arguments, groups = (SpikingClassifier(random_state=0), demo.X[:40], demo.y[:40]), ["a", "b"] * 20
    tables = [size_tradeoff(*arguments, given, max_neurons=[8]) for given in (groups, np.array(groups))]
    assert tables[0].equals(tables[1])


def test_scikit_learn_can_split_epochs(demo):
    mne = pytest.importorskip("mne")
    X, y, model = demo.X[:30], demo.y[:30], STDPClassifier(random_state=0)
    epochs = mne.EpochsArray(X, mne.create_info(list(demo.channels), demo.sfreq, "eeg"), verbose="error")
    assert cross_val_score(model, epochs, y, cv=2).tolist() == cross_val_score(model, X, y, cv=2).tolist()
