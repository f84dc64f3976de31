"""lavasp removes or replaces only what it wrote, and an earlier result stays whole until the new one is complete."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import lavasp
from lavasp import drafts, records
from lavasp.processes import compat
from lavasp.search.journal import Journal
from tests.test_cli import lavasp_command

SMALL = ["--set=data.channels=[C3,Cz,C4]", "--set=data.stop_s=0.5", "--workers=1"]
RUN = [*SMALL, "--set=model.max_neurons=6", "--set=model.n_candidates=16", "--set=search.folds=2"]
STUDY = [*SMALL, "--set=model.kind=stdp", "--set=search.generations=1", "--set=search.folds=2"]
USERS_FILES = {
    "journal_lab_notes.jsonl": b'{"day": 1}\n',
    "journal-backup.jsonl": b'{"journal_format": 1}\n',
    "lava/my_board_results.csv": b"1,2\n",
    "figure-1.png": b"mine",
}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.fixture(scope="module", autouse=True)
def without_lava():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compat, "lava_is_installed", lambda: False)
        yield


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A folder for each command, with its result and a user's own files."""
    root = tmp_path_factory.mktemp("finished")
    lavasp_command("run", "--out", root / "run", *RUN)
    lavasp_command("deploy", root / "run" / "model.lavasp", "--out", root / "deploy")
    lavasp_command("study", "--out", root / "study", *STUDY)
    for name in ("run", "deploy", "study"):
        write_files(root / name, USERS_FILES)
    return root


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished / "run", tmp_path / "out")


def test_overwriting_replaces_the_result_and_nothing_else(out):
    before = contents(out)
    lavasp_command("run", "--out", out, *RUN, "--seed=1", "--overwrite")
    after = contents(out)
    assert USERS_FILES.items() <= after.items()
    assert all(after[name] != before[name] for name in ("model.lavasp", "journal.jsonl", "lava/network.npz"))
    lavasp_command("optimise", "--out", out, *RUN, "--overwrite")
    assert set(contents(out)) == {*USERS_FILES, "model.lavasp", "summary.json", "journal.jsonl"}


def test_a_data_folder_is_not_taken_for_an_export(tmp_path):
    users = {"nir/about.json": b'{"format": "nir", "what": "near-infrared"}', "nir/s1.csv": b"1\n", "report.html": b"x"}
    write_files(tmp_path, users)
    lavasp_command("optimise", "--out", tmp_path, *RUN, "--overwrite")
    assert "report.html" in lavasp_command("report", tmp_path, code=2).stderr
    assert users.items() <= contents(tmp_path).items()
    (tmp_path / "report.html").unlink()
    before = contents(tmp_path)
    assert "not an earlier export" in lavasp_command("run", "--out", tmp_path, *RUN, "--overwrite", code=2).stderr
    lavasp_command("deploy", tmp_path / "model.lavasp", "--out", tmp_path, "--overwrite", code=2)
    lavasp_command("deploy", tmp_path / "model.lavasp", "--out", tmp_path, "--overwrite", "--format=loihi1")
    assert before.items() <= contents(tmp_path).items()


@pytest.mark.parametrize("name", ["lava/run.py", "model.lavasp", "report.html", "summary.json", "journal.jsonl"])
def test_a_file_that_is_no_longer_lavasps_is_not_replaced(out, name):
    (out / name).write_bytes(b"# mine\n" + (out / name).read_bytes())
    before = contents(out)
    assert "Move it" in lavasp_command("run", "--out", out, *RUN, "--overwrite", code=2).stderr
    assert contents(out) == before


def test_resuming_a_finished_run_costs_nothing(out):
    before = contents(out)
    assert "nothing is changed" in lavasp_command("optimise", "--out", out, *RUN, "--resume").stderr
    assert "seed (was 0)" in lavasp_command("optimise", "--out", out, *RUN, "--resume", "--seed=5", code=2).stderr
    other_target = "--set=deploy.target=loihi1"
    assert "--overwrite" in lavasp_command("run", "--out", out, *RUN, "--resume", other_target, code=2).stderr
    assert contents(out) == before
    lavasp_command("run", "--out", out, *RUN, "--resume")
    assert (set(contents(out)), contents(out)["model.lavasp"]) == (set(before), before["model.lavasp"])


def test_a_stray_journal_does_not_let_resume_replace_a_model(out, tmp_path):
    (out / "journal.jsonl").rename(out / "journal-old.jsonl")
    before = contents(out)
    lavasp_command("optimise", "--out", out, *RUN, "--resume", "--seed=5", code=2)
    assert contents(out) == before
    lavasp_command("optimise", "--out", tmp_path / "other", *RUN, "--seed=5")
    shutil.copy(tmp_path / "other" / "journal.jsonl", out)
    assert "another search" in lavasp_command("optimise", "--out", out, *RUN, "--resume", "--seed=5", code=2).stderr
    assert before.items() <= contents(out).items()


def test_a_search_that_ran_out_of_time_goes_on_without_orphaning_its_chip(tmp_path):
    lavasp_command("run", "--out", tmp_path, *RUN, "--set=search.max_seconds=1e-9")
    chip = contents(tmp_path)["chip.lavasp"]
    assert "lavasp run" in lavasp_command("optimise", "--out", tmp_path, *RUN, "--resume", code=2).stderr
    assert contents(tmp_path)["chip.lavasp"] == chip
    summary = json.loads(lavasp_command("run", "--out", tmp_path, *RUN, "--resume", "--json").stdout)
    assert summary["search"]["candidates"] == 12


@pytest.mark.parametrize("setting", ["model.bands=[[90,100]]", "search.population=1", "deploy.target=narrow.yaml"])
def test_an_overwrite_that_fails_leaves_the_earlier_run(out, setting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("narrow.yaml").write_text("state_bits: 12")
    before = contents(out)
    lavasp_command("run", "--out", out, *RUN, "--overwrite", "--seed=1", "--set", setting, code=2)
    assert before.items() <= contents(out).items()


def test_an_interrupted_overwrite_keeps_the_earlier_run_and_resumes(out, tmp_path, monkeypatch):
    def interrupt(journal):
        raise KeyboardInterrupt

    before, command = contents(out), ["optimise", *RUN, "--seed=1", "--out"]
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "sync", interrupt)
        assert "is unchanged" in lavasp_command(*command, out, "--overwrite", code=130).stderr
    assert set(contents(out)) - set(before) == {"journal.new-1.jsonl"}
    assert before.items() <= contents(out).items()
    assert "chip and exports" in lavasp_command(*command, out, "--resume", code=2).stderr
    lavasp_command(*command, out, "--resume", "--overwrite")
    lavasp_command(*command, tmp_path / "unbroken")
    after, unbroken = contents(out), contents(tmp_path / "unbroken")
    assert set(after) == {*unbroken, *USERS_FILES}
    assert (after["model.lavasp"], after["journal.jsonl"]) == (unbroken["model.lavasp"], unbroken["journal.jsonl"])


def test_a_summary_is_never_shown_beside_another_model(out, spiking_model):
    spiking_model.save(out / "model.lavasp")
    assert "another model" in lavasp_command("report", out, code=2).stderr


def test_a_run_folder_takes_no_deployment_of_another_model(tmp_path, spiking_model):
    lavasp_command("optimise", "--out", tmp_path, *RUN)
    spiking_model.save(tmp_path / "other.lavasp")
    assert "another model" in lavasp_command("deploy", tmp_path / "other.lavasp", "--out", tmp_path, code=2).stderr


def test_report_and_init_replace_only_their_own_kind_of_file(out):
    before = contents(out)
    for name in ("model.lavasp", "summary.json", "figure-1.png"):
        lavasp_command("report", out, "--out", out / name, "--overwrite", code=2)
        lavasp_command("init", "--out", out / name, "--overwrite", code=2)
    assert contents(out) == before
    for _ in range(2):
        lavasp_command("init", "--out", out / "my.yaml", "--overwrite")
    lavasp_command("report", out, "--out", out / "report.html", "--overwrite")


# Runs a command that is killed, or finds the disk full, as the nth call of a function begins.
DOOMED = """
import os, pkgutil, resource, sys
from lavasp.cli.main import main
from lavasp.processes import compat

place, nth, ending, *arguments = sys.argv[1:]
owner_name, name = place.rsplit(".", 1)
owner, calls = pkgutil.resolve_name(owner_name), []
original = getattr(owner, name)

def doomed(*given, **named):
    calls.append(given)
    if len(calls) == int(nth) and ending == "kill":
        os.kill(os.getpid(), 9)
    if len(calls) == int(nth):
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
    return original(*given, **named)

setattr(owner, name, doomed)
compat.lava_is_installed = lambda: "supervisor" in place
main(arguments)
"""
STAGES = [
    ("run", "lavasp.search.journal:Journal.record", 3),
    ("run", "lavasp.workflow.run.quantise", 1),
    ("run", "lavasp.processes.supervisor._read_output", 2),
    ("run", "lavasp.deploy.exports.nir.write", 1),
    ("run", "lavasp.report.page.write_page", 1),
    ("deploy", "lavasp.workflow.deploying.check_in_lava", 1),
    ("deploy", "lavasp.deploy.exports.netx.write", 1),
    ("deploy", "lavasp.records.replace_result", 1),
    ("study", "lavasp.search.journal:Journal.record", 9),
    ("study", "lavasp.workflow.study.study_figures", 1),
]


def overwrite_until(finished, tmp_path, command, place, nth, ending):
    out, scratch = shutil.copytree(finished / command, tmp_path / "out"), tmp_path / "scratch"
    scratch.mkdir()
    arguments = {
        "run": [*RUN, "--seed=1"],
        "deploy": [finished / "run" / "model.lavasp", "--target=loihi1"],
        "study": [*STUDY, "--seed=1"],
    }[command]
    result = subprocess.run(
        [sys.executable, "-c", DOOMED, place, str(nth), ending, command, *arguments, "--out", out, "--overwrite"],
        env=os.environ | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline and (any(scratch.iterdir()) or (out / drafts.DRAFT_FOLDER).exists()):
        time.sleep(0.05)
    assert not list(scratch.iterdir())
    assert not list(out.glob(".*"))
    return result, {name: content for name, content in contents(out).items() if ".new-1." not in name}


@pytest.mark.parametrize(("command", "place", "nth"), STAGES)
def test_a_kill_at_any_stage_leaves_the_earlier_result_and_no_litter(finished, tmp_path, command, place, nth):
    result, left = overwrite_until(finished, tmp_path, command, place, nth, "kill")
    assert result.returncode == -signal.SIGKILL, result.stderr
    assert left == contents(finished / command)


@pytest.mark.parametrize(
    ("command", "place", "file"),
    [
        ("run", "lavasp.search.journal:Journal.record", "journal.new-1.jsonl"),
        ("deploy", "lavasp.deploy.exports.nir.write", "nir/network.nir"),
        ("study", "lavasp.workflow.study.study_tables", "study.md"),
    ],
)
def test_a_full_disk_names_the_file_and_leaves_the_earlier_result(finished, tmp_path, command, place, file):
    result, left = overwrite_until(finished, tmp_path, command, place, 1, "full disk")
    assert (result.returncode, f"{tmp_path / 'out' / file}: " in result.stderr) == (2, True), result.stderr
    assert left == contents(finished / command)


def test_a_kill_while_files_are_moved_in_ends_with_the_new_result(finished, tmp_path):
    result, left = overwrite_until(finished, tmp_path, "deploy", "lavasp.drafts._within", 5, "kill")
    assert result.returncode == -signal.SIGKILL
    assert USERS_FILES.items() <= left.items()
    assert (
        lavasp.load(tmp_path / "out" / "chip.lavasp").target.name
        == json.loads(left["deploy.json"])["target"]
        == "loihi1"
    )


@pytest.mark.parametrize("n_steps", range(7))
def test_a_power_cut_between_any_two_moves_is_made_good(tmp_path, monkeypatch, n_steps):
    def write_result(folder, text):
        write_files(folder, {"model.lavasp": text, "chip.lavasp": text})
        record = {"config": {}, "split": {}}
        records.write_record(folder / "summary.json", record, ["model.lavasp", "chip.lavasp"])

    def limited(operation):
        def step(path, *arguments, **options):
            if tmp_path in (path.parent, *(Path(other).parent for other in arguments)) and next(steps, None) is None:
                raise SystemExit
            return operation(path, *arguments, **options)

        return step

    write_result(tmp_path, b"old")
    write_result(tmp_path / drafts.DRAFT_FOLDER, b"new")
    steps, new = iter(range(n_steps)), contents(tmp_path / drafts.DRAFT_FOLDER)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", limited(Path.unlink))
        patch.setattr(Path, "replace", limited(Path.replace))
        try:
            records.replace_result(tmp_path, records.own_files(tmp_path, ["summary.json"]))
        except SystemExit:
            assert len(records.own_files(tmp_path, ["summary.json"])) in (0, 3)
            assert all(records.listed_files(tmp_path, "summary.json").values())
    with drafts.claimed(tmp_path):
        assert contents(tmp_path) == new
