"""The nine classification sets, each as a list of (X_train, y_train, X_test, y_test)."""

import mne
import numpy as np
import pandas as pd
from aeon.datasets import load_from_ts_file
from sklearn.model_selection import StratifiedShuffleSplit

from benchmarks import common


def split(X, y, is_test):
    return X[~is_test], y[~is_test], X[is_test], y[is_test]


def wrist():
    data = common.wrist()
    splits = StratifiedShuffleSplit(10, test_size=0.3, random_state=0).split(data.X, data.y)
    return [(data.X[train], data.y[train], data.X[test], data.y[test]) for train, test in splits]


def official(name):
    """Unequal lengths are padded with the last value, which MiniRocket needs."""
    (X_train, y_train), (X_test, y_test) = (
        load_from_ts_file(str(common.data_folder() / name / f"{name}_{part}.ts")) for part in ("TRAIN", "TEST")
    )
    n_steps = max(trial.shape[1] for trial in [*X_train, *X_test])
    X_train, X_test = (
        np.array([np.pad(trial, [(0, 0), (0, n_steps - trial.shape[1])], "edge") for trial in X])
        for X in (X_train, X_test)
    )
    return [(X_train, y_train, X_test, y_test)]


def muse_ssvep():
    trials = []
    for run, path in enumerate(sorted((common.data_folder() / "muse_ssvep").glob("*.csv"))):
        table = pd.read_csv(path).to_numpy()
        onsets = [onset for onset in np.flatnonzero(table[:, -1]) if onset + 768 <= len(table)]
        trials += [(table[onset : onset + 768, 1:-1].T, int(table[onset, -1]), run >= 3) for onset in onsets]
    return [split(*map(np.array, zip(*trials, strict=True)))]


def ssvep_exoskeleton():
    splits = []
    for subject in sorted((common.data_folder() / "ssvep_exoskeleton").iterdir()):
        parts = []
        for path in sorted(subject.glob("*_raw.fif")):
            signals = mne.io.read_raw_fif(path, verbose="error").get_data()
            events = mne.read_events(str(path).replace("_raw", "-eve"), verbose="error")
            parts += [np.array([signals[:, onset + 512 : onset + 1280] for onset in events[:, 0]]), events[:, 2]]
        splits.append(tuple(parts))
    return splits


def myo_emg():
    trials = []
    for path in sorted((common.data_folder() / "myo_emg").glob("*/*.csv")):
        signals, is_test = np.loadtxt(path, delimiter=",").T, int(path.parent.name[-1]) > 3
        trials += [(signals[:, start : start + 40], int(path.stem[-1]), is_test) for start in range(0, 551, 50)]
    return [split(*map(np.array, zip(*trials, strict=True)))]


def nine_sets():
    return {
        "wrist": wrist(),
        "SelfRegulationSCP1": official("SelfRegulationSCP1"),
        "FingerMovements": official("FingerMovements"),
        "muse_ssvep": muse_ssvep(),
        "ssvep_exoskeleton": ssvep_exoskeleton(),
        "myo_emg": myo_emg(),
        "BasicMotions": official("BasicMotions"),
        "NATOPS": official("NATOPS"),
        "JapaneseVowels": official("JapaneseVowels"),
    }
