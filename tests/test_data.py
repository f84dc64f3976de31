import shutil

import numpy as np
import pytest

from lavasp import InputError, load_dataset

X = np.round(np.random.default_rng(0).normal(size=(12, 3, 10)), 3)
Y = np.arange(12) // 4 + 1


def rows(trial, delimiter=","):
    return [delimiter.join(map(str, row)) for row in trial.T]


def write_neucube(folder, text=lambda trial: "\n".join(rows(trial)), name="sam{}_eeg.csv"):
    folder.mkdir(exist_ok=True)
    for number, trial in enumerate(X, 1):
        (folder / name.format(number)).write_bytes(text(trial).encode())
    (folder / "tar_class.csv").write_text("\n".join(map(str, Y)))
    return folder


def test_wrist_zip(wrist):
    assert wrist.X.shape == (60, 14, 128)
    assert wrist.X[0, :2, :2].tolist() == [[3985.1, 3998.5], [4393.3, 4398.5]]
    assert wrist.y.tolist() == [1] * 20 + [2] * 20 + [3] * 20


@pytest.mark.parametrize(
    "text",
    [
        lambda t: "\n".join(rows(t)),
        lambda t: "\ufeff" + "\r\n".join(rows(t)) + "\r\n\r\n,,\r\n",
        lambda t: "\n".join(rows(t, ";")).replace(".", ","),
        lambda t: "\n".join(rows(t, "\t")).replace(".", ","),
        lambda t: "\n".join(rows(t, "   ")),
        lambda t: "\n".join(rows(t, " , ")),
        lambda t: ",\n".join(rows(t)) + ",\n",
        lambda t: "\n".join(["Wrist study, day 2", "", "C3,Cz,C4", *rows(t)]),
        lambda t: "\n".join(["C3,Cz,C4", "uV,uV,uV", *rows(t)]),
        lambda t: "\n".join(["#,C3,Cz,C4", *(f"{i},{row}" for i, row in enumerate(rows(t)))]),
        lambda t: "\n".join(rows(t)).replace("-", "\N{MINUS SIGN}"),
        lambda t: "\n".join(["0,1,2", *rows(t)]),
        lambda t: "\n".join([",C3,Cz,C4", *(f"{i},{row}" for i, row in enumerate(rows(t)))]),
        lambda t: "\n".join(["Time (s),C3,Cz,C4,Marker", *(f"{i / 8},{row},0" for i, row in enumerate(rows(t)))]),
        lambda t: "\n".join(f"{i / 8},{row}" for i, row in enumerate(rows(t))),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    data = load_dataset(write_neucube(tmp_path, text))
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.y, Y)


def test_zip_with_litter_and_upper_case(tmp_path):
    folder = write_neucube(tmp_path / "set", name="SAM{}.CSV")
    (folder / "._SAM1.CSV").write_bytes(b"\0\xff")
    (folder / "Thumbs.db").write_bytes(b"\0\xff")
    np.testing.assert_array_equal(load_dataset(shutil.make_archive(tmp_path / "set", "zip", folder)).X, X)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sam3_eeg.csv", "1,2,7\n4,5\n7,8,9", r"sam3_eeg.csv, line 2: 2 values"),
        ("sam3_eeg.csv", "1,2,7\n\n4,,6\n7,8,9", r"sam3_eeg.csv, line 3, column 2: a missing value"),
        ("sam3_eeg.csv", "1,x,7\n4,5,6\n7,8,9", r"line 1, column 2: 'x'"),
        ("sam3_eeg.csv", "1,2,7\n#DIV/0!,5,6\n7,8,9", r"line 2, column 1: '#DIV/0!'"),
        ("sam3_eeg.csv", "1,7\n4,5", "2 channels"),
        ("sam3_eeg.csv", "", "no rows"),
        ("sam03.csv", "1,2,3", "both sample 3"),
        ("tar_class.csv", "1\n2", "2 labels.*12 trial files"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    (write_neucube(tmp_path) / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path)


def test_npz(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=Y, groups=Y % 2, sfreq=128, channels=["a", "b", "c"])
    data = load_dataset(tmp_path / "a.npz")
    assert (data.X.shape, data.sfreq, data.channels, data.groups.sum()) == (X.shape, 128, ("a", "b", "c"), 8)
    np.savez(tmp_path / "b.npz", X=X, y=Y.astype(object))
    with pytest.raises(InputError, match="can run code"):
        load_dataset(tmp_path / "b.npz")


def test_linked_folders_are_read_and_loops_are_not_followed(tmp_path):
    for label, trials in {"left": X[:6], "right": X[6:]}.items():
        (tmp_path / "store" / label).mkdir(parents=True)
        for number, trial in enumerate(trials):
            (tmp_path / "store" / label / f"{number}.csv").write_text("\n".join(rows(trial)))
    (tmp_path / "set").mkdir()
    (tmp_path / "store" / "left").rename(tmp_path / "set" / "left")
    (tmp_path / "set" / "right").symlink_to(tmp_path / "store" / "right")
    (tmp_path / "set" / "left" / "up").symlink_to(tmp_path)
    data = load_dataset(tmp_path / "set")
    np.testing.assert_array_equal(data.X, X)
    assert data.y.tolist() == ["left"] * 6 + ["right"] * 6


@pytest.mark.parametrize(("odd_row", "others", "line"), [("1,5;typo", "2,5;3,5", 6), ("1,5;2 000,5", "2,5;1 234,5", 2)])
def test_a_column_of_faulty_numbers_is_refused_and_not_left_out(tmp_path, odd_row, others, line):
    (tmp_path / "table.csv").write_text("\n".join(["a;b", *[others] * 4, odd_row, *[others] * 4]))
    with pytest.raises(InputError, match=f"line {line}, column b"):
        load_dataset(tmp_path / "table.csv", label_column=False)


def test_one_label_in_two_unicode_forms(tmp_path):
    labels = ["caf\u00e9", "cafe\u0301", "tea"] * 3
    text = "a,b,label\n" + "".join(f"{i}.5,{i % 4}.25,{label}\n" for i, label in enumerate(labels))
    (tmp_path / "table.csv").write_text(text, encoding="utf-8")
    assert set(load_dataset(tmp_path / "table.csv").y) == {"caf\u00e9", "tea"}
