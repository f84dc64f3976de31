"""The page of a finished run, from its folder."""

import json
from pathlib import Path
from typing import Any

from lavasp import drafts, records
from lavasp.errors import InputError
from lavasp.files import refuse_to_overwrite, to_json
from lavasp.loading import load
from lavasp.network.model_file import read_model
from lavasp.records import MODEL_FILE, REPORT_FILE, SUMMARY_FILE
from lavasp.report.page import write_page
from lavasp.workflow.config import Config
from lavasp.workflow.fitting import figures_on_test_sides
from lavasp.workflow.run import read_data
from lavasp.workflow.splitting import Plan, plan_turns


def report_on(folder: Path, data_path: str | None, out: Path | None, overwrite: bool) -> Path:
    """Write the page. The folder's own is made from its files alone, so it is replaced without asking."""
    with drafts.claimed(folder):
        if out is not None:
            refuse_to_overwrite(out.parent, [out.name], overwrite)
            records.check_room(out.parent, [out.name], [out.name] * records.is_own_page(out))
        else:
            records.check_room(folder, [REPORT_FILE], records.own_files(folder, [REPORT_FILE]))
        summary = _summary_in(folder)
        plan = _plan_again(folder, summary, data_path)
        _match_with_model(folder, summary, plan)
        out = out or folder / REPORT_FILE
        write_page(out, summary, load(folder / MODEL_FILE), *plan.turn(0))
    return out


def _summary_in(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY_FILE).is_file():
        raise InputError(f"{folder} holds no {SUMMARY_FILE}. Give the folder that lavasp run or optimise wrote.")
    summary = records.read_record(folder / SUMMARY_FILE)
    if summary is None:
        raise InputError(f"{folder / SUMMARY_FILE} is not the summary of a run.")
    return summary


def _plan_again(folder: Path, summary: dict[str, Any], data_path: str | None) -> Plan:
    """The run's data and split."""
    try:
        given, facts, test_indices = summary["config"], summary["data"], summary["split"]["test_indices"]
        config = Config.model_validate({**given, "data": {**given["data"], "path": data_path or summary["data_path"]}})
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder / SUMMARY_FILE} is not the summary of a run.") from error
    try:
        data = read_data(config)[1]
    except InputError as error:
        raise InputError(f"{error} The page shows the run's recordings: pass --data if they have moved.") from None
    now = json.loads(to_json(data.facts()))
    if changed := [key for key in ("trials", "rows", "steps", "classes") if now.get(key) != facts.get(key)]:
        raise InputError(f"{config.data.path} is not the data of this run: its {', '.join(changed)} differ.")
    plan = plan_turns(data, config)
    if plan.account["test_indices"].tolist() != test_indices:
        raise InputError(f"{config.data.path} no longer gives this run's split. Run it again.")
    return plan


def _match_with_model(folder: Path, summary: dict[str, Any], plan: Plan) -> None:
    """Refuse a summary of another model.

    A summary of 0.1 names no model, so it is matched by its figures, which are also worked out in today's way.
    """
    path = folder / MODEL_FILE
    if isinstance(summary.get("files"), dict):
        is_its_model = summary["files"].get(MODEL_FILE) == records.digest(path)
    else:
        saved = read_model(path)
        is_its_model = json.loads(to_json(saved.attributes.get("health_"))) == summary.get("health")
        if is_its_model and not plan.data.is_table:
            figures = figures_on_test_sides(plan._replace(splits=plan.splits[:1]), [saved])
            is_its_model = figures["confusion"] == summary["test"]["confusion"]
            summary |= {"test": figures, "balanced_accuracy": {"float": figures["balanced_accuracy"]}}
    if not is_its_model:
        raise InputError(f"{folder / SUMMARY_FILE} is the summary of another model than {path}. Run it again.")
