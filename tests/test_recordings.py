import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.io import savemat

from lavasp import InputError, load_dataset

RNG = np.random.default_rng(0)
SIGNAL = RNG.normal(size=(3, 4000)).round(3)


def write_rows(path, columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [",".join(columns), *(",".join(map(str, row)) for row in zip(*columns.values(), strict=True))]
    path.write_text("\n".join(lines))
    return path


def electrodes(n_steps=4000):
    return dict(zip(["C3", "Cz", "C4"], SIGNAL[:, :n_steps], strict=True))


@pytest.mark.parametrize(
    ("name", "shape", "n_classes", "grouped_by"),
    [
        ("ssvep_exoskeleton", (192, 8, 1280), 4, "subject"),
        ("muse_ssvep", (192, 5, 768), 2, "recording"),
        ("eegmat", (360, 20, 1000), 2, "subject"),
        ("myo_emg", (60, 8), 5, "session"),
        ("wrist", (60, 14, 128), 3, None),
        ("EyesOpenShut", (98, 14, 128), 2, "block"),
        ("JapaneseVowels", (640, 12), 9, None),
        ("wine_quality", (6497, 11), 2, None),
        ("wine_quality/winequality-red.csv", (1599, 11), 6, None),
        ("pendigits", (10992, 16), 10, None),
        ("twin_gas_reduced", (631, 80), 4, None),
        ("formats/edf/S001R03.edf", (30, 64, 656), 3, "block"),
        ("formats/edf/test_utf8.edf", (5, 1, 640), 4, None),
        ("formats/bdf/test.bdf", (1, 72, 2048), 0, None),
        ("formats/bdf/test_bdf_stim_channel.bdf", (8, 3, 500), 3, "block"),
        ("formats/brainvision/test.vhdr", (11, 26, 1000), 4, "block"),
        ("formats/brainvision/test_old_layout_latin1_software_filter.vhdr", (1, 29, 251), 0, None),
        ("formats/fif", (28, 31, 501), 28, "block"),
        ("formats/openbci", (44, 8, 500), 0, "block"),
        ("formats/emotiv", (1, 14, 5), 0, None),
    ],
)
def test_real_files_open_as_they_are(real_data, name, shape, n_classes, grouped_by):
    data = load_dataset(real_data / name)
    assert getattr(data.X, "shape", (len(data), data.n_channels)) == shape
    assert (len(data.facts()["classes"] or ()), data.grouped_by) == (n_classes, grouped_by)


def test_markers_cut_trials_and_are_no_signal(tmp_path):
    markers = np.zeros(4000, int)
    markers[[100, 900, 1700, 2500, 3950]] = 1, 2, 1, 9, 2
    path = write_rows(tmp_path / "a.csv", {"timestamps": np.arange(4000) / 200, **electrodes(), "Marker0": markers})
    data = load_dataset(path, start_s=-0.1, stop_s=1, classes={1: "left", 2: "right"}, channels=["c4", "C3"])
    assert (data.sfreq, data.y.tolist()) == (200, ["left", "right", "left"])
    np.testing.assert_array_equal(data.X[1], SIGNAL[[2, 0], 880:1100])
    assert "left out 1 of 4" in data.notes[0]
    with pytest.raises(InputError, match="can choose from: 1, 2, 9"):
        load_dataset(path, classes=["left"])


def test_windows_stay_within_a_state_and_clear_of_gaps(tmp_path):
    times_ms = np.arange(4000) * 10 + 5000 * (np.arange(4000) >= 3100)
    path = write_rows(tmp_path / "a.csv", {"Time (ms)": times_ms, **electrodes(), "label": np.arange(4000) >= 1900})
    data = load_dataset(path)
    assert (data.sfreq, data.y.tolist()) == (100, ["False"] * 9 + ["True"] * 10)
    np.testing.assert_array_equal(data.X[9], SIGNAL[:, 1900:2100])
    assert len(load_dataset(path, window_s=2.5)) == 7 + 8 - 1


def test_a_trial_column(tmp_path):
    trial = np.arange(400) // 50
    data = load_dataset(
        write_rows(
            tmp_path / "a.csv",
            {"time": np.arange(400) % 50 / 100, "epoch": trial, "class": trial % 2, **electrodes(400)},
        )
    )
    assert (data.X.shape, data.sfreq, data.y.tolist()) == ((8, 3, 50), 100, [0, 1] * 4)


def test_annotations_count_from_a_cropped_start_and_bad_spans_are_left_out(tmp_path):
    mne = pytest.importorskip("mne")
    raw = mne.io.RawArray(
        SIGNAL, mne.create_info(["C3", "Cz", "EOG"], 100, ["eeg", "eeg", "eog"]), 500, verbose="error"
    )
    raw.set_annotations(mne.Annotations([2, 6, 10, 10.5], [2, 2, 2, 0.1], ["a", "b", "a", "BAD_blink"]))
    raw.save(tmp_path / "x_raw.fif", fmt="double", verbose="error")
    data = load_dataset(tmp_path)
    assert (data.y.tolist(), data.channels) == (["a", "b"], ("C3", "Cz"))
    np.testing.assert_array_equal(data.X[1], SIGNAL[:2, 600:800])
    (tmp_path / "x_events.tsv").write_text("onset\tduration\ttrial_type\n20\t1\tgo\n30\t1\tstop\n")
    np.testing.assert_array_equal(load_dataset(tmp_path).X[1], SIGNAL[:2, 3000:3100])


def test_class_folders_come_before_events_of_one_kind(tmp_path):
    marks = np.where(np.arange(4000) % 900 == 5, "blink", "")
    for label in ("open", "shut"):
        write_rows(tmp_path / label / "a.csv", {**electrodes(), "marker": marks})
    assert load_dataset(tmp_path, sfreq_hz=100).facts()["classes"] == {"open": 20, "shut": 20}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("{label}/s{subject}_{n}.csv", {}),
        ("subject{subject}/{label}/{n}.CSV", {}),
        ("S{subject}_{label}_{n}.csv", {}),
        ("{subject}-{n}-{label}.txt", {"pattern": "{subject}-*-{label}"}),
        ("{n}.csv", None),
    ],
)
def test_trial_files_are_labelled_by_folder_name_or_manifest(tmp_path, name, options):
    truth = {n: (["up", "down"][n % 2], n // 4) for n in range(12)}
    names = {n: name.format(label=label, subject=subject, n=n) for n, (label, subject) in truth.items()}
    for n in truth:
        write_rows(tmp_path / names[n], {"C3": [n, 0.5, 0.25], "C4": [0.5, 0.1, 0.3]})
    if options is None:
        labels, subjects = zip(*truth.values(), strict=True)
        write_rows(tmp_path / "list.csv", {"file": names.values(), "label": labels, "subject": subjects})
    data = load_dataset(tmp_path, **(options or {}))
    found = {
        int(trial[0, 0]): (label, int(str(group)[-1]))
        for trial, label, group in zip(data.X, data.y, data.groups, strict=True)
    }
    assert found == truth


def test_a_generated_eeglab_file(tmp_path):
    pytest.importorskip("mne")
    places = np.array([(name,) for name in electrodes()], [("labels", object)])
    shared = {"nbchan": 3, "srate": 100.0, "xmin": 0.0, "chanlocs": places}
    events = np.array([("a", 101.0, 0.0), ("b", 301.0, 0.0)], [(n, object) for n in ("type", "latency", "duration")])
    savemat(tmp_path / "a.set", {"EEG": {**shared, "data": SIGNAL, "trials": 1, "pnts": 4000, "event": events}}, False)
    data = load_dataset(tmp_path / "a.set")
    assert data.y.tolist() == ["a", "b"]
    np.testing.assert_allclose(data.X[1], SIGNAL[:, 300:500] * 1e-6)


def test_mat_in_another_axis_order(tmp_path):
    X = SIGNAL[:, :200].reshape(3, 20, 10)
    savemat(tmp_path / "a.mat", {"data": X, "labels": np.arange(10.0) % 2, "fs": 50})
    with pytest.raises(InputError, match=r"data\.axes"):
        load_dataset(tmp_path / "a.mat")
    data = load_dataset(tmp_path / "a.mat", axes=["channels", "steps", "trials"])
    np.testing.assert_array_equal(data.X[4], X[..., 4])


@pytest.mark.parametrize(
    ("row", "message"), [("1,?,3:a", "line 4, channel 1: a missing"), ("1,2:3,4:a", "line 4: 2 channels")]
)
def test_faults_in_ts_files_are_named(tmp_path, row, message):
    (tmp_path / "a.ts").write_text(f"@classLabel true a\n@data\n1,2,3:a\n{row}\n")
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "a.ts")


@pytest.mark.parametrize("protocol", [0, 1, 2, 4, 5, "mat"])
def test_a_file_generated_in_deaps_layout(tmp_path, protocol):
    """DEAP itself cannot be shared."""
    ratings = np.array([[2, 7, 5, 5], [5, 3, 5, 5], [8, 8, 5, 5], [3, 6, 5, 5]], float)
    content, path = {"data": RNG.normal(size=(4, 40, 512)), "labels": ratings}, tmp_path / "s01.dat"
    if protocol == "mat":
        savemat(path := path.with_suffix(".mat"), content)
    else:
        path.write_bytes(pickle.dumps(content, protocol))
    stress = load_dataset(path, task="stress")
    assert stress.y.tolist() == ["stress", "calm"]
    np.testing.assert_array_equal(stress.X, content["data"][:2, :32, 384:].astype(np.float32))
    assert load_dataset(path, task="arousal").y.tolist() == ["high", "low", "high", "high"]
    assert load_dataset(path).y.tolist() == ["low", "low", "high", "low"]


def test_a_pickle_cannot_run_code(tmp_path):
    (tmp_path / "s01.dat").write_text(f"cos\nmkdir\n(V{tmp_path / 'made'}\ntR.")
    with pytest.raises(InputError, match="could run code"):
        load_dataset(tmp_path / "s01.dat")
    assert not (tmp_path / "made").exists()


def test_band_pass_and_resampling_keep_the_band(tmp_path):
    times_s = np.arange(1000) / 250
    wanted = np.sin(2 * np.pi * 12 * times_s)
    np.savez(tmp_path / "a.npz", X=[[4000 + wanted + np.sin(2 * np.pi * 60 * times_s)]], sfreq=250)
    data = load_dataset(tmp_path / "a.npz", band_hz=[5, 25], resample_hz=125)
    np.testing.assert_allclose(data.X[0, 0, 100:-100], wanted[::2][100:-100], atol=0.01)
    assert pickle.loads(pickle.dumps(data)).trials.preprocessing.resample_hz == data.sfreq == 125


def test_reading_arrays_imports_nothing_heavy(tmp_path):
    np.savez(tmp_path / "a.npz", X=SIGNAL[None])
    code = (
        "import sys, lavasp.cli.main, lavasp.workflow.applying; lavasp.load_dataset(sys.argv[1]);"
        "print({'sklearn', 'mne', 'matplotlib', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.npz"], text=True) == "set()\n"
