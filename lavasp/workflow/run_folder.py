"""The folder of `run` and `optimise`: which earlier result a new one, or a part of one, may replace."""

from pathlib import Path
from typing import Any

from lavasp import records
from lavasp.deploy import FORMATS, exports
from lavasp.errors import InputError
from lavasp.records import CHIP_FILE, DEPLOY_FILE, MODEL_FILE, REPORT_FILE, SUMMARY_FILE
from lavasp.workflow.folder import RunOptions, SearchFolder

_UNFINISHED = ("interrupt", "time")


def journal_stem(turn: int) -> str:
    """The name of a turn's journal, without its suffix. Turns count from 1."""
    return "journal" if turn == 1 else f"journal-turn-{turn}"


class RunFolder(SearchFolder):
    """A run's folder, in which a new model replaces the earlier one with its summary, report, chip and exports."""

    def __init__(self, path: Path, options: RunOptions, n_searches: int, deploys: bool) -> None:
        record_names = [SUMMARY_FILE, REPORT_FILE, DEPLOY_FILE, *exports.record_names(FORMATS)]
        super().__init__(path, record_names, r"journal(-turn-\d+)?", options)
        self._deploys = deploys
        if not (options.overwrite or deploys) and self.is_beside_earlier_attempt and self._holds_deployment():
            raise InputError(
                f"{path} holds a chip and exports, which optimise would remove. Pass --overwrite as well as --resume, "
                "or go on with lavasp run."
            )
        self.earlier_summary = records.read_record(path / SUMMARY_FILE)
        names = [MODEL_FILE, SUMMARY_FILE, *[CHIP_FILE, REPORT_FILE] * deploys]
        self.check_room(names, [journal_stem(turn + 1) for turn in range(n_searches)])
        exports.check_room(path, FORMATS if deploys else (), overwrite=True)

    @property
    def takes_unfinished_result(self) -> bool:
        """Whether a model may be kept before its run is complete, which it may where that costs no other result."""
        return not (self.is_beside_earlier_attempt or self._holds_deployment())

    def holds_result_of(self, summary: dict[str, Any]) -> bool:
        """Whether resuming has only led to the model that is here already."""
        if self.may_overwrite or self.earlier_summary is None or MODEL_FILE not in self.earlier_files():
            return False
        return _outcome(self.earlier_summary) == _outcome(summary) and summary["search"]["ended_by"] != "interrupt"

    def check_replaceable_by(self, summary: dict[str, Any]) -> None:
        """Without --overwrite, resuming replaces only an earlier result of the same search, and only by as much."""
        if self.may_overwrite:
            return
        earlier, loss = self.earlier_summary, None
        if earlier is not None and not _is_same_search(earlier, summary):
            loss = "the result of another search than its journal's"
        elif DEPLOY_FILE in self.earlier_files():
            loss = "a deployment by lavasp deploy"
        elif self._holds_deployment() and not self._deploys:
            loss = "a chip and exports of the model so far, which lavasp run would renew"
        elif self._holds_deployment() and earlier and _target(earlier) != _target(summary):
            loss = f"a chip for the target {_target(earlier)}"
        if loss:
            raise InputError(f"{self.path} holds {loss}. To replace that, pass --overwrite as well as --resume.")

    def _holds_deployment(self) -> bool:
        return bool(set(self.earlier_files()) - {MODEL_FILE, SUMMARY_FILE, REPORT_FILE})


def _outcome(summary: dict[str, Any]) -> tuple[Any, ...]:
    search = summary.get("search", {})
    return search.get("scores"), search.get("ended_by"), summary["split"].get("turns")


def _is_same_search(earlier: dict[str, Any], summary: dict[str, Any]) -> bool:
    search = earlier.get("search", {})
    return search.get("ended_by") in _UNFINISHED or search.get("scores") == summary["search"]["scores"]


def _target(summary: dict[str, Any]) -> Any:
    return summary["config"]["deploy"]["target"]
