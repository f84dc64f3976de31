"""The config of a run. docs/config.md describes every key."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pydantic
from pydantic import ConfigDict, Field

import lavasp
from lavasp.data.loading import NAMES
from lavasp.data.options import Options
from lavasp.errors import InputError, unknown_name
from lavasp.loading import ESTIMATORS
from lavasp.models.space import Dimension, Range
from lavasp.search.evolution import EvolutionSearchCV
from lavasp.search.scoring import check_scoring_name
from lavasp.sections import Section, explain
from lavasp.yaml_text import parse_settings, read_yaml


class DataSection(Options):
    path: str = "demo"

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude={"path"}, exclude_defaults=True)


class ModelSection(Section):
    """`kind`, and any parameters of that estimator."""

    model_config = ConfigDict(extra="allow")
    kind: str = "spiking"

    @pydantic.model_validator(mode="after")
    def _check(self) -> "ModelSection":
        self.build(seed=0).check_parameters()
        return self

    def build(self, seed: int) -> Any:
        if self.kind not in ESTIMATORS:
            raise ValueError(unknown_name("kind", self.kind, ESTIMATORS))
        estimator, given = getattr(lavasp, ESTIMATORS[self.kind])(random_state=seed), self.model_extra or {}
        valid = {*estimator.get_params(), "kind"} - {"random_state", "n_jobs"}
        for key in given.keys() - valid:
            raise ValueError(unknown_name("key", key, valid))
        return estimator.set_params(**given)


class RangeSection(Section):
    low: int | float
    high: int | float
    log: bool = False


class SearchSection(Section):
    """Keys that are left out take `EvolutionSearchCV`'s defaults."""

    enabled: bool = True
    method: Literal["de", "abc"] = "de"
    protocol: Literal["cv", "paper"] = "cv"
    population: int | None = Field(default=None, ge=1)
    generations: int | None = Field(default=None, ge=1)
    scoring: str | None = None
    folds: int | None = Field(default=None, ge=2)
    mutation: float = Field(default=0.5, gt=0, lt=2)
    crossover: float = Field(default=0.8, ge=0, le=1)
    stop_at_score: float | Literal["auto"] | None = "auto"
    max_seconds: float | None = Field(default=None, gt=0)
    space: dict[str, Any] | None = None

    @pydantic.field_validator("scoring")
    @classmethod
    def _check_scoring(cls, name: str | None) -> str | None:
        if name is not None:
            check_scoring_name(name)
        return name

    @pydantic.field_validator("space")
    @classmethod
    def _check_space(cls, space: dict[str, Any] | None) -> dict[str, Any] | None:
        for name, values in (space or {}).items():
            _dimension(name, values)
        return space

    def dimensions(self, estimator: Any, fixed: set[str]) -> dict[str, Dimension]:
        """`space`, or else the estimator's default less the parameters that the config sets."""
        if self.space is not None:
            return {name: _dimension(name, values) for name, values in self.space.items()}
        return {name: values for name, values in estimator.default_search_space().items() if name not in fixed}


def _dimension(name: str, values: Any) -> Dimension:
    if isinstance(values, dict) and set(values) == {"choices"} and isinstance(values["choices"], list):
        return values["choices"]
    if not isinstance(values, dict):
        raise ValueError(f"Search {name} over {{low: ..., high: ...}} or {{choices: [...]}}, not {values!r}.")
    try:
        return Range(**RangeSection(**values).model_dump())
    except pydantic.ValidationError as error:
        raise ValueError(f"{name}: {explain(error)}") from error


class EvaluationSection(Section):
    test_share: float = Field(default=0.3, gt=0, lt=1)
    rotate: bool | Literal["auto"] = "auto"


class DeploySection(Section):
    target: str = "loihi2"
    max_loss: float | None = Field(default=None, ge=0, le=1)


class Config(Section):
    data: DataSection = DataSection()
    model: ModelSection = Field(default_factory=ModelSection)
    search: SearchSection = SearchSection()
    evaluation: EvaluationSection = EvaluationSection()
    deploy: DeploySection = DeploySection()
    seed: int = Field(default=0, ge=0, lt=1 << 32)

    def build_model(self, n_jobs: int | None) -> Any:
        return self.model.build(self.seed).set_params(n_jobs=n_jobs)

    def build_search(self, n_jobs: int | None) -> EvolutionSearchCV | None:
        """None where there is nothing to search."""
        search, estimator = self.search, self.build_model(n_jobs)
        space = search.dimensions(estimator, set(self.model.model_extra or ()))
        if not (search.enabled and space):
            return None
        settings = search.model_dump(exclude={"enabled", "space", "folds"})
        settings["confirm"] = search.space is None and search.protocol == "cv"
        return EvolutionSearchCV(estimator, space, **settings, cv=search.folds, n_jobs=n_jobs, random_state=self.seed)


def load_config(path: Path | None, settings: Sequence[str] = (), data_path: str | None = None) -> Config:
    """A config file, changed by KEY=VALUE `settings`. A data path in the file is relative to the file."""
    tree = {} if path is None else read_yaml(path) or {}
    if path is None and data_path is None:
        tree = {"search": {"population": 6, "generations": 2}}  # the demo should be brief
    if not isinstance(tree, dict):
        raise InputError(f"{path} must hold keys such as data, model and search.")
    if isinstance(tree.get("data"), str):
        tree["data"] = {"path": tree["data"]}
    given_path = tree["data"].get("path") if isinstance(tree.get("data"), dict) else None
    if path and isinstance(given_path, str) and given_path not in NAMES:
        tree["data"]["path"] = str(path.parent / Path(given_path).expanduser())
    for key, value in parse_settings(settings).items():
        _assign(tree, "data.path" if key == "data" else key, value)
    if data_path is not None:
        _assign(tree, "data.path", data_path)
    try:
        config = Config.model_validate(tree)
    except pydantic.ValidationError as error:
        raise InputError(f"{path or 'The config'}: {explain(error)}") from error
    if path and "path" not in config.data.model_fields_set:
        raise InputError(f"{path} names no data. Add data.path to it, or pass --data.")
    return config


def _assign(tree: dict[str, Any], dotted_key: str, value: Any) -> None:
    *sections, last = dotted_key.split(".")
    for section in sections:
        if not isinstance(tree.get(section), dict):
            tree[section] = {}
        tree = tree[section]
    tree[last] = value
