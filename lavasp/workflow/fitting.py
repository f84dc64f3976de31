"""Fitting or searching a model in each turn, and testing it on that turn's test side."""

import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lavasp.data.dataset import Dataset
from lavasp.engine.inference import Simulator
from lavasp.engine.readout import Decisions
from lavasp.errors import InputError
from lavasp.models.pca.quality import ExactComparison
from lavasp.network.model_file import SavedModel
from lavasp.search.evolution import EvolutionSearchCV
from lavasp.workflow import baseline
from lavasp.workflow.applying import TRAINED_ON
from lavasp.workflow.config import Config
from lavasp.workflow.evaluation import evaluate, figures_beside_baseline
from lavasp.workflow.folder import RunOptions
from lavasp.workflow.splitting import Plan, Turn


class Fitted(NamedTuple):
    """One turn's model. `saved` is what its model file holds, and `search` the summary's account of its search."""

    model: Any
    saved: SavedModel
    search: dict[str, Any] | None


def fit_turns(
    config: Config, plan: Plan, options: RunOptions, journal_of: Callable[[int], Path], say: Callable[[str], None]
) -> list[Fitted]:
    """Each turn's model, from its own search. After Ctrl-C there may be fewer, and the first says "interrupt"."""
    n_turns, fits = len(plan.splits), []
    for index in range(n_turns):
        if index:
            say(f"Turn {index + 1} of {n_turns}: other {plan.data.grouped_by}s are the test side.")
        search = config.build_search(options.n_jobs)
        if search is not None and search.max_seconds:
            search.max_seconds /= n_turns
        try:
            fits.append(_fit(config, search, plan.turn(index), options, journal_of(index + 1)))
            ended_by = (fits[-1].search or {}).get("ended_by")
        except KeyboardInterrupt:
            if not fits or search is None:
                raise
            ended_by = "interrupt"
        if fits[0].search and ended_by in ("interrupt", "time"):
            fits[0].search["ended_by"] = ended_by
        if ended_by == "interrupt":
            break
    return fits


def _fit(config: Config, search: EvolutionSearchCV | None, turn: Turn, options: RunOptions, journal: Path) -> Fitted:
    train, account = turn.train, None
    if search is not None:
        account = _search(search, turn, options, journal)
        model = search.best_estimator_
    elif options.resume:
        raise InputError("This config has no search, so there is nothing to resume.")
    else:
        model = config.build_model(options.n_jobs).fit(train.trials, train.y)
    saved = model.to_saved()
    if not train.is_table:
        if silence := model.silence():
            raise InputError(silence)
        _check_test_side(model, turn.test)
        rival = baseline.Baseline.fit(train.trials, train.labels)
        added = {baseline.ATTRIBUTE: vars(rival), TRAINED_ON: train.trials.fingerprints()}
        saved = dataclasses.replace(saved, attributes=saved.attributes | added)
    return Fitted(model, saved, account)


def _check_test_side(model: Any, test: Dataset) -> None:
    """Refuse a test side of which `predict` would refuse most trials. A few such trials are scored all the same."""
    faults = model.network_.recording.faults(dataclasses.replace(test.trials, is_screened=False))
    for complaint, is_bad in faults.items():
        if is_bad.mean() > 0.5:
            raise InputError(f"On the test side, in {test.name_trials(is_bad)}: {complaint}")


def _search(search: EvolutionSearchCV, turn: Turn, options: RunOptions, journal: Path) -> dict[str, Any]:
    train, test = turn
    started = time.perf_counter()
    y, test_y = (None, None) if train.is_table else (train.y, test.y)
    where: dict[str, Any] = {"journal": journal, "resume": options.resume, "scheduler": options.scheduler}
    try:
        search.fit(train.trials, y, train.groups, unseen=(test.trials, test_y), **where)
    except KeyboardInterrupt:
        if not hasattr(search, "unseen_score_"):  # it came before there was a model to keep
            raise
    scores = search.cv_results_["mean_test_score"].tolist()
    return {
        "method": search.method,
        "protocol": search.protocol,
        "scoring": search.scoring_,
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


def figures_on_test_sides(plan: Plan, models: list[SavedModel]) -> dict[str, Any]:
    """The figures of classifiers, one for each turn, over all their test trials together."""
    ours, theirs, turns = [], [], []
    for saved, (_, indices) in zip(models, plan.splits, strict=False):
        test = plan.data.take(indices)
        ours.append(Simulator.of(saved.network).decide(test.trials))
        if rival := baseline.Baseline.of(saved):
            theirs.append(rival.decide(test.trials))
        own = evaluate(test.labels, ours[-1].labels)
        groups = None if test.groups is None else np.unique(test.groups).tolist()
        turns.append(
            {"test_groups": groups} | {name: own[name] for name in ("trials", "balanced_accuracy", "accuracy")}
        )
    baseline_decisions = Decisions.join(theirs) if theirs else None
    tested = plan.tested(len(models))
    figures = figures_beside_baseline(tested, Decisions.join(ours), baseline_decisions, _tests_new_people(plan))
    if len(plan.splits) > 1:
        figures["turns"] = {f"turn {number}": turn for number, turn in enumerate(turns, 1)}
    return figures


def _tests_new_people(plan: Plan) -> bool:
    subjects, (train, test) = plan.data.origins.get("subject"), plan.splits[0]
    return subjects is not None and not np.isin(subjects[test], subjects[train]).any()


def component_figures(model: Any, turn: Turn, outputs: Any) -> dict[str, Any]:
    """Figures beside exact PCA for `outputs`, the test rows' components from the model or its chip."""
    return ExactComparison(model, turn.train.X, turn.test.X).figures(outputs, turn.test.y)
