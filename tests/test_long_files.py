"""One text file that holds many trials or recordings."""

import io

import numpy as np
import pandas as pd
import pytest

from lavasp import load_dataset
from lavasp.data.live import read_live
from lavasp.data.options import Options
from lavasp.data.tables import read_table
from lavasp.errors import InputError
from tests.test_cli import lavasp_command
from tests.test_leaks import QUICK
from tests.test_recordings import write_rows


def test_an_id_for_each_trial_parts_trials_of_one_class(tmp_path):
    row = np.arange(400)
    columns = {"id": row // 50, "time": row % 50 / 50, "a": row, "label": row // 200}
    np.testing.assert_array_equal(load_dataset(write_rows(tmp_path / "a.csv", columns)).X.ravel(), row)


@pytest.mark.parametrize(("is_timed", "unit"), [(True, 1), (True, 0.1), (False, 0.1)])
def test_a_sensor_named_like_a_person_is_a_channel(tmp_path, is_timed, unit):
    row = np.arange(400)
    columns = {"PID": row * 7 % 90 * unit, "CO": np.sin(row)} | ({"time": row / 50} if is_timed else {})
    assert load_dataset(write_rows(tmp_path / "a.csv", columns)).channels == ("PID", "CO")


def test_a_sensor_named_like_a_person_is_streamed():
    rows = io.BytesIO(b"time,PID,CO\n" + b"".join(b"%d,%d.5,7\n" % (row, row) for row in range(30)))
    chunks = read_live(rows, Options(channels=["PID", "CO"]), 2)
    assert np.hstack(list(chunks)).tolist() == [[row + 0.5 for row in range(30)], [7] * 30]


def test_several_recordings_in_a_file_are_predicted_as_each_alone_is(tmp_path):
    row = np.arange(3000)
    frame = pd.DataFrame({"subject": row // 1000, "time": row % 1000 / 50, "a": np.sin(row * (1 + row // 100 % 2))})
    frame.assign(label=row // 100 % 2 + 1).to_csv(tmp_path / "train.csv", index=False)
    lavasp_command("optimise", "--data", tmp_path / "train.csv", "--out", tmp_path / "run", *QUICK)

    def predicted(rows):
        rows.to_csv(tmp_path / "new.csv", index=False)
        printed = lavasp_command("predict", tmp_path / "run" / "model.lavasp", tmp_path / "new.csv", "--origins")
        return pd.read_csv(io.StringIO(printed.stdout))

    together, alone = predicted(frame), pd.concat([predicted(rows) for _, rows in frame.groupby("subject")])
    assert together.label.tolist() == alone.label.tolist()
    assert together.subject.tolist() == (row[::100] // 1000).tolist()
    assert together.start_s.tolist() == (row[::100] / 50).tolist()


@pytest.mark.parametrize("trials", [{}, {"trial": np.arange(200) // 50}])
def test_two_rates_in_one_file_are_refused_by_line(tmp_path, trials):
    row = np.arange(200)
    columns = trials | {"subject": row // 100, "time": row % 100 / 50 * (1 + row // 100), "a": np.sin(row)}
    with pytest.raises(InputError, match="line 102: the rate is 25 Hz"):
        load_dataset(write_rows(tmp_path / "a.csv", columns))


@pytest.mark.parametrize("labels", [["up", "down"], ["007", "x"], ["", "up"], ["True", "False"], ["1", "2.5"]])
def test_a_file_that_is_parsed_in_pieces_gives_what_pandas_gives_whole(tmp_path, monkeypatch, labels):
    monkeypatch.setattr("lavasp.data.tables._PIECE_BYTES", 64)
    rows = [f"{row},{row / 7},{labels[row // 50]}" for row in range(100)]
    (tmp_path / "a.csv").write_text("\n".join(["a,b,c", *rows[:30], "# a remark", "", *rows[30:]]))
    table = read_table(tmp_path / "a.csv")
    pd.testing.assert_frame_equal(pd.DataFrame(table.cells), pd.read_csv(tmp_path / "a.csv", comment="#"))
    assert table.line_numbers[[29, 30]].tolist() == [31, 34]


def test_a_brief_label_gives_no_trial_of_the_rows_after_it(tmp_path):
    row = np.arange(800)
    labels = np.array(["café", "rest"], object)[row // 100 % 2]
    labels[300], labels[50] = "blink", "cafe\N{COMBINING ACUTE ACCENT}"
    pd.DataFrame({"time": row / 50, "a": row // 100 % 2, "label": labels}).to_csv(tmp_path / "a.csv", index=False)
    data = load_dataset(tmp_path / "a.csv")
    assert data.y.tolist() == ["café", "rest"] * 4
    assert "left out 1 of 9 trials" in " ".join(data.notes)


def test_a_row_of_totals_is_named(tmp_path):
    rows = [f"{row // 20},{row % 20 / 50},{row}" for row in range(80)]
    (tmp_path / "a.csv").write_text("\n".join(["trial,time,a", *rows, "Total,15.2,3160"]))
    with pytest.raises(InputError, match="line 82"):
        load_dataset(tmp_path / "a.csv")
