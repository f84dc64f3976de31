"""optimise: set test trials aside, search, test the winner. run: that, then quantise and prove."""

import platform
import shlex
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from lavasp import __version__, drafts
from lavasp.data.dataset import Dataset
from lavasp.data.loading import NAMES, load_dataset
from lavasp.deploy import QuantisedNetwork, quantise
from lavasp.deploy.targets import load_target
from lavasp.errors import InputError, LavaError, ProofError
from lavasp.network.model_file import write_model
from lavasp.records import CHIP_FILE, MODEL_FILE, REPORT_FILE, SUMMARY_FILE, write_record
from lavasp.workflow.config import Config, ModelSection
from lavasp.workflow.evaluation import add_accuracies
from lavasp.workflow.fitting import Fitted, component_figures, figures_on_test_sides, fit_turns
from lavasp.workflow.folder import RunOptions
from lavasp.workflow.run_folder import RunFolder, journal_stem
from lavasp.workflow.splitting import Plan, plan_turns
from lavasp.workflow.stages import check_in_lava, place_and_export

_MOST_PROVED_ROWS = 256
_PACKAGES = {"numpy", "scipy", "numba", "scikit-learn", "pandas", "mne", "lava-nc"}


def run(
    config: Config, out: Path, options: RunOptions, say: Callable[[str], None], deploy: bool = True
) -> dict[str, Any]:
    """Do the job, write its files to `out`, and give the summary. `say` hears of each stage."""
    load_target(config.deploy.target)  # a typo should not wait for the end of the search
    config, data = read_data(config)
    plan = plan_turns(data, config)
    n_searches = len(plan.splits) if config.build_search(None) else 0
    with drafts.claimed(out):
        folder = RunFolder(out, options, n_searches, deploy)
        _announce(data, plan, say)
        fits = fit_turns(config, plan, options, lambda turn: folder.journal(journal_stem(turn)), say)
        summary = _summary(config, data, plan, fits)
        if summary.get("search", {}).get("ended_by") == "interrupt":
            _keep_best_so_far(folder, fits[0], summary, say)
            raise KeyboardInterrupt
        if not deploy and folder.earlier_summary and folder.holds_result_of(summary):
            say("This search had finished, so nothing is changed.")
            return folder.earlier_summary
        folder.check_replaceable_by(summary)
        if folder.takes_unfinished_result or not deploy:
            with folder.replacing_result() as draft:
                _write_model(draft, fits[0], summary)
        if deploy:
            _deploy(config, plan, fits, folder, summary, say)
    return summary


def _announce(data: Dataset, plan: Plan, say: Callable[[str], None]) -> None:
    unit, account = "rows" if data.is_table else "trials", plan.account
    say(f"Read {len(data)} {unit} ({data.description}); {account['test_trials']} are set aside for testing.")
    for key, count in account.items():
        if key.startswith("left_out_"):
            say(f"Left out {count} trials {key.removeprefix('left_out_').replace('_', ' ')}.")
    if "turns" in account:
        say(f"There are few {plan.data.grouped_by}s, so each is tested in one of {account['turns']} turns.")


def _summary(config: Config, data: Dataset, plan: Plan, fits: list[Fitted]) -> dict[str, Any]:
    """All that is known before quantising. The first turn's model is the one that is kept."""
    path, model = config.data.path, fits[0].model
    summary: dict[str, Any] = {
        "lavasp": __version__,
        "versions": _versions(),
        "config": config.model_dump(),
        "data_path": path if path in NAMES else str(Path(path).expanduser().resolve()),
        "data": data.facts(),
        "split": plan.account,
        **({"search": fits[0].search} if fits[0].search else {}),
        "health": model.health_,
    }
    if data.is_table:
        turn = plan.turn(0)
        return summary | {"pca": {"float": component_figures(model, turn, model.transform(turn.test.X))}}
    summary["test"] = figures_on_test_sides(plan, [fit.saved for fit in fits])
    return summary | {name: {"float": summary["test"][name]} for name in ("accuracy", "balanced_accuracy")}


def _keep_best_so_far(folder: RunFolder, fit: Fitted, summary: dict[str, Any], say: Callable[[str], None]) -> None:
    going_on = f"Go on with --out {shlex.quote(str(folder.path))} --resume"
    if not folder.takes_unfinished_result:
        say(f"The earlier result in {folder.path} is unchanged. {going_on} --overwrite.")
        return
    folder.check_replaceable_by(summary)
    with folder.replacing_result() as draft:
        _write_model(draft, fit, summary)
    say(f"The best model so far is in {folder.path}. {going_on}.")


def _write_model(draft: Path, fit: Fitted, summary: dict[str, Any]) -> None:
    """The model and its summary, which comes after any chip so that it can list that too."""
    write_model(draft / MODEL_FILE, fit.saved)
    write_record(draft / SUMMARY_FILE, summary, [MODEL_FILE, CHIP_FILE])


def _deploy(
    config: Config,
    plan: Plan,
    fits: list[Fitted],
    folder: RunFolder,
    summary: dict[str, Any],
    say: Callable[[str], None],
) -> None:
    """Quantise and prove each turn's model, and export the first. A failed proof is reported, but replaces nothing."""
    from lavasp.report.page import write_page

    chips = [_quantise(config, plan, index, fit) for index, fit in enumerate(fits)]
    tests = [plan.data.take(indices) for _, indices in plan.splits]
    first_turn = plan.turn(0)
    summary["quantisation"] = chips[0].report
    if plan.data.is_table:
        summary["pca"]["fixed"] = component_figures(fits[0].model, first_turn, chips[0].transform(tests[0].X))
    else:
        predicted = [chip.predict(test.trials) for chip, test in zip(chips, tests, strict=True)]
        add_accuracies(summary, "fixed", np.concatenate([test.labels for test in tests]), predicted)
    say("Proving the quantised network in Lava.")
    failure = None
    try:
        check_in_lava([(chip.network_, _for_proof(test)) for chip, test in zip(chips, tests, strict=True)], summary)
    except (LavaError, ProofError) as error:
        if not folder.takes_unfinished_result:
            raise
        failure = error
    with folder.replacing_result() as draft:
        if failure is None:
            place_and_export(chips[0], _for_proof(tests[0]), draft, summary)
        chips[0].save(draft / CHIP_FILE)
        _write_model(draft, fits[0], summary)
        write_page(draft / REPORT_FILE, summary, fits[0].model, *first_turn)
    if failure is not None:
        raise failure


def _quantise(config: Config, plan: Plan, index: int, fit: Fitted) -> QuantisedNetwork:
    train, test = plan.turn(index)
    calibration, check = (train.trials, train.y), (test.trials, test.y)
    return quantise(fit.model, config.deploy.target, calibration, test=check, max_loss=config.deploy.max_loss)


def read_data(config: Config) -> tuple[Config, Dataset]:
    """The kind of model says how to read ambiguous files. Where the config names no kind, a table means PCA."""
    options, kind = config.data.options(), config.model.kind
    data = load_dataset(config.data.path, **({"layout": "table"} if kind == "pca" else {}) | options)
    if data.is_table and not config.model.model_fields_set:
        return config.model_copy(update={"model": ModelSection(kind="pca")}), data
    if data.is_table and kind != "pca":
        raise InputError(
            f"{config.data.path} reads as a table, which only model.kind: pca takes. "
            "If it holds signals, set data.sfreq_hz or data.layout: signals."
        )
    if kind == "pca" and not data.is_table:
        raise InputError(f"model.kind: pca takes a table of rows and columns, but {config.data.path} holds signals.")
    return config, data


def _versions() -> dict[str, str]:
    versions = {"lavasp": __version__, "python": platform.python_version()}
    for name in sorted(_PACKAGES):
        if found := next(iter(metadata.distributions(name=name)), None):
            versions[name] = found.version
    return versions


def _for_proof(test: Dataset) -> Dataset:
    """A row is held for thousands of steps, so Lava gets rows spread over the table."""
    if not test.is_table:
        return test
    return test.take(np.arange(0, len(test), -(-len(test) // _MOST_PROVED_ROWS)))
