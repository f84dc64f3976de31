"""optimise: set test trials aside, search, test the winner. run: that, then quantise and prove."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lavasp import __version__
from lavasp.data.dataset import Dataset
from lavasp.data.loading import load_dataset
from lavasp.deploy import quantise
from lavasp.files import refuse_to_overwrite, write_json
from lavasp.search.evolution import EvolutionSearchCV
from lavasp.search.splits import hold_out
from lavasp.workflow.config import Config
from lavasp.workflow.evaluation import evaluate
from lavasp.workflow.stages import CHIP_FILE, check_in_lava

MODEL_FILE, SUMMARY_FILE = "model.lavasp", "summary.json"


def unused_folder(config_path: Path | None, config: Config) -> Path:
    name = (config_path or Path(config.data.path)).stem or "run"
    folders = (Path("runs", name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(folder for folder in folders if not folder.exists())


def run(
    config: Config,
    out: Path,
    *,
    deploy: bool = True,
    overwrite: bool = False,
    n_jobs: int | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Do the job, write its files to `out`, and give the summary. `say` hears of each stage."""
    refuse_to_overwrite(out, [MODEL_FILE, SUMMARY_FILE, CHIP_FILE], overwrite)
    data = load_dataset(config.data.path)
    summary: dict[str, Any] = {"lavasp": __version__, "config": config.model_dump(), "data": data.facts()}
    train_indices, test_indices = hold_out(data.labels, data.groups, config.evaluation.test_share, config.seed)
    train, test = data.take(train_indices), data.take(test_indices)
    summary["split"] = {"train_trials": len(train), "test_trials": len(test), "test_indices": test_indices}
    say(f"Read {len(data)} trials ({data.description}); {len(test)} are set aside for testing.")
    out.mkdir(parents=True, exist_ok=True)

    model = _fit(config, train, test, n_jobs, summary)
    (out / CHIP_FILE).unlink(missing_ok=True)
    model.save(out / MODEL_FILE)
    summary["health"] = model.health_
    summary["test"] = evaluate(test.labels, model.predict(test.trials))
    summary["accuracy"] = {"float": summary["test"]["accuracy"]}
    write_json(out / SUMMARY_FILE, summary)
    if not deploy:
        return summary

    chip = quantise(model, config.deploy.target, calibration=(train.trials, train.y))
    chip.save(out / CHIP_FILE)
    summary["quantisation"] = chip.report
    summary["accuracy"]["fixed"] = evaluate(test.labels, chip.predict(test.trials))["accuracy"]
    say("Proving the quantised network in Lava.")
    try:
        check_in_lava(chip.network_, test, summary)
    finally:
        write_json(out / SUMMARY_FILE, summary)
    return summary


def _fit(config: Config, train: Dataset, test: Dataset, n_jobs: int | None, summary: dict[str, Any]) -> Any:
    estimator = config.model.build(config.seed).set_params(n_jobs=n_jobs)
    space = config.search.dimensions(estimator, set(config.model.model_extra or ()))
    if not (config.search.enabled and space):
        return estimator.fit(train.trials, train.y)
    settings = config.search.model_dump(exclude={"enabled", "space", "folds"})
    settings["confirm"] = config.search.space is None and config.search.protocol == "cv"
    search = EvolutionSearchCV(
        estimator, space, **settings, cv=config.search.folds, n_jobs=n_jobs, random_state=config.seed
    )
    started = time.perf_counter()
    search.fit(train.trials, train.y, train.groups, unseen=(test.trials, test.y))
    summary["search"] = {
        "method": search.method,
        "protocol": search.protocol,
        "candidates": search.n_candidates_,
        "fits_per_candidate": search.n_splits_,
        "best": search.best_params_,
        "score": search.best_score_,
        "score_label": search.best_score_label_,
        "unseen_score": search.unseen_score_,
        "seconds": time.perf_counter() - started,
    }
    return search.best_estimator_
