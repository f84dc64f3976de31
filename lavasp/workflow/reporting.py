"""The page of a finished run, from its folder."""

import json
from pathlib import Path

from lavasp.errors import InputError
from lavasp.files import read_text, refuse_to_overwrite, to_json
from lavasp.loading import load
from lavasp.report.page import write_page
from lavasp.workflow.config import Config
from lavasp.workflow.run import MODEL_FILE, read_data
from lavasp.workflow.splitting import split
from lavasp.workflow.stages import REPORT_FILE, SUMMARY_FILE


def report_on(folder: Path, data_path: str | None, out: Path | None, overwrite: bool) -> Path:
    """The folder's own page is made from its files alone, so it is replaced without asking."""
    if out is not None:
        refuse_to_overwrite(out.parent, [out.name], overwrite)
    if not (folder / SUMMARY_FILE).is_file():
        raise InputError(f"{folder} holds no {SUMMARY_FILE}. Give the folder that lavasp run or optimise wrote.")
    try:
        summary = json.loads(read_text(folder / SUMMARY_FILE))
        given, facts, test_indices = summary["config"], summary["data"], summary["split"]["test_indices"]
        config = Config.model_validate({**given, "data": {**given["data"], "path": data_path or summary["data_path"]}})
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{folder / SUMMARY_FILE} is not the summary of a run.") from error
    try:
        data = read_data(config)[1]
    except InputError as error:
        raise InputError(f"{error} The page shows the run's recordings: pass --data if they have moved.") from None
    now = json.loads(to_json(data.facts()))
    if changed := [key for key in ("trials", "rows", "steps", "classes", "groups") if now.get(key) != facts.get(key)]:
        raise InputError(f"{config.data.path} is not the data of this run: its {', '.join(changed)} differ.")
    train, test, account = split(data, config)
    if account["test_indices"].tolist() != test_indices:
        raise InputError(f"{config.data.path} no longer gives this run's split. Run it again.")
    out = out or folder / REPORT_FILE
    write_page(out, summary, load(folder / MODEL_FILE), train, test)
    return out
