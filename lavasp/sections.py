"""The base of every group of config keys, and its errors as one sentence."""

from typing import Any

import pydantic
from pydantic import BaseModel, ConfigDict

from lavasp.errors import unknown_name


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_misspelt_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            for key in given.keys() - cls.model_fields.keys():
                raise ValueError(unknown_name("key", key, cls.model_fields))
        return {} if given is None else given


def explain(error: pydantic.ValidationError) -> str:
    first = error.errors()[0]
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] not in ("value_error", "missing"):
        message += f", not {first['input']!r}"
    place = ".".join(map(str, first["loc"][:2]))
    return f"{place}: {message}" if place else message
