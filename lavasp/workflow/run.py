"""optimise: set test trials aside, search, test the winner. run: that, then quantise and prove."""

import dataclasses
import platform
import shlex
import time
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from lavasp import __version__
from lavasp.data.dataset import Dataset
from lavasp.data.loading import NAMES, load_dataset
from lavasp.deploy import FORMATS, exports, quantise
from lavasp.deploy.targets import load_target
from lavasp.errors import InputError
from lavasp.files import write_json
from lavasp.models.pca.quality import ExactComparison
from lavasp.network.model_file import read_model, write_model
from lavasp.workflow import baseline
from lavasp.workflow.applying import TRAINED_ON
from lavasp.workflow.config import Config, ModelSection
from lavasp.workflow.evaluation import evaluate, figures_beside_baseline
from lavasp.workflow.folder import RunOptions, claimed
from lavasp.workflow.splitting import split
from lavasp.workflow.stages import CHIP_FILE, REPORT_FILE, SUMMARY_FILE, check_in_lava, place_and_export

MODEL_FILE = "model.lavasp"
JOURNAL_FILE = "journal.jsonl"
_MOST_PROVED_ROWS = 256
_PACKAGES = {"numpy", "scipy", "numba", "scikit-learn", "pandas", "mne", "lava-nc"}


def run(
    config: Config, out: Path, options: RunOptions, say: Callable[[str], None], deploy: bool = True
) -> dict[str, Any]:
    """Do the job, write its files to `out`, and give the summary. `say` hears of each stage."""
    load_target(config.deploy.target)  # a typo should not wait for the end of the search
    config, data = read_data(config)
    train, test, account = split(data, config)
    path = config.data.path
    summary: dict[str, Any] = {
        "lavasp": __version__,
        "versions": _versions(),
        "config": config.model_dump(),
        "data_path": path if path in NAMES else str(Path(path).expanduser().resolve()),
        "data": data.facts(),
        "split": account,
    }
    unit = "rows" if data.is_table else "trials"
    say(f"Read {len(data)} {unit} ({data.description}); {len(test)} are set aside for testing.")
    if n_copies := account.get("left_out_as_copies"):
        say(f"Left out {n_copies} trials that are copies of others.")
    with claimed(out, [MODEL_FILE, SUMMARY_FILE, CHIP_FILE, REPORT_FILE, *FORMATS], options):
        model = _fit(config, train, test, out, options, summary)
        for stale in (CHIP_FILE, REPORT_FILE):
            (out / stale).unlink(missing_ok=True)
        exports.remove(out, list(FORMATS))
        summary["health"] = model.health_
        (_test_components if data.is_table else _test_classifier)(model, train, test, out / MODEL_FILE, summary)
        write_json(out / SUMMARY_FILE, summary)
        if summary.get("search", {}).get("ended_by") == "interrupt":
            say(f"The best model so far is in {out}. Go on with --out {shlex.quote(str(out))} --resume.")
            raise KeyboardInterrupt
        if deploy:
            _deploy(config, model, train, test, out, summary, say)
    return summary


def _deploy(
    config: Config,
    model: Any,
    train: Dataset,
    test: Dataset,
    out: Path,
    summary: dict[str, Any],
    say: Callable[[str], None],
) -> None:
    chip = quantise(model, config.deploy.target, calibration=(train.trials, train.y))
    chip.save(out / CHIP_FILE)
    summary["quantisation"] = chip.report
    if test.is_table:
        summary["pca"]["fixed"] = ExactComparison(model, train.X, test.X).figures(chip.transform(test.X), test.y)
    else:
        summary["accuracy"]["fixed"] = evaluate(test.labels, chip.predict(test.trials))["accuracy"]
    say("Proving the quantised network in Lava.")
    try:
        check_in_lava(chip.network_, _for_proof(test), summary)
        place_and_export(chip, _for_proof(test), out, summary)
    finally:
        from lavasp.report.page import write_page

        write_json(out / SUMMARY_FILE, summary)
        write_page(out / REPORT_FILE, summary, model, train, test)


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


def _test_classifier(model: Any, train: Dataset, test: Dataset, path: Path, summary: dict[str, Any]) -> None:
    model.save(path)
    saved, rival = read_model(path), baseline.Baseline.fit(train.trials, train.labels)
    added = {baseline.ATTRIBUTE: vars(rival), TRAINED_ON: train.trials.fingerprints()}
    write_model(path, dataclasses.replace(saved, attributes=saved.attributes | added))
    summary["test"] = figures_beside_baseline(test, model.predict(test.trials), rival, test.trials)
    summary["accuracy"] = {"float": summary["test"]["accuracy"]}


def _test_components(model: Any, train: Dataset, test: Dataset, path: Path, summary: dict[str, Any]) -> None:
    model.save(path)
    summary["pca"] = {"float": ExactComparison(model, train.X, test.X).figures(model.transform(test.X), test.y)}


def _for_proof(test: Dataset) -> Dataset:
    """A row is held for thousands of steps, so Lava gets rows spread over the table."""
    if not test.is_table:
        return test
    return test.take(np.arange(0, len(test), -(-len(test) // _MOST_PROVED_ROWS)))


def _fit(config: Config, train: Dataset, test: Dataset, out: Path, options: RunOptions, summary: dict[str, Any]) -> Any:
    search = config.build_search(options.n_jobs)
    if search is None:
        if options.resume:
            raise InputError("This config has no search, so there is nothing to resume.")
        return config.build_model(options.n_jobs).fit(train.trials, train.y)
    started = time.perf_counter()
    y, test_y = (None, None) if train.is_table else (train.y, test.y)
    where = {"journal": out / JOURNAL_FILE, "resume": options.resume, "scheduler": options.scheduler}
    try:
        search.fit(train.trials, y, train.groups, unseen=(test.trials, test_y), **where)
    except KeyboardInterrupt:
        if not hasattr(search, "unseen_score_"):  # it came before there was a model to keep
            raise
    scores = search.cv_results_["mean_test_score"].tolist()
    summary["search"] = {
        "method": search.method,
        "protocol": search.protocol,
        "candidates": search.n_candidates_,
        "failed_candidates": sum(map(bool, search.cv_results_["error"])),
        "ended_by": search.ended_by_,
        "fits_per_candidate": search.n_splits_,
        "best": search.best_params_,
        "score": search.best_score_,
        "score_label": search.best_score_label_,
        "unseen_score": search.unseen_score_,
        "seconds": time.perf_counter() - started,
        "scores": [score if np.isfinite(score) else None for score in scores],
    }
    return search.best_estimator_
