"""YAML as users expect it: 1e-3 is a number, and a key given twice is an error."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from lavasp.errors import InputError
from lavasp.files import read_text

MOST_BYTES = 1_000_000
MOST_DEPTH = 20


class _Loader(yaml.SafeLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        # Aliases can unfold a few lines into gigabytes.
        if self.depth > MOST_DEPTH or self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError(f"aliases and nesting deeper than {MOST_DEPTH} are not supported")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(f"'{key.value}' is given a second time on line {key.start_mark.line + 1}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path, MOST_BYTES), path)


def parse_settings(settings: Sequence[str]) -> dict[str, Any]:
    """The command line's KEY=VALUE pairs."""
    if malformed := [setting for setting in settings if "=" not in setting]:
        raise InputError(f"--set takes KEY=VALUE, such as data.window_s=2, not '{malformed[0]}'.")
    pairs = (setting.split("=", 1) for setting in settings)
    return {key.strip(): _parse_setting(key, text) for key, text in pairs}


def _parse_setting(key: str, text: str) -> Any:
    is_bare_pattern = key.strip().endswith("pattern") and text.startswith(("{", "*"))
    return text if is_bare_pattern else parse_yaml(text, f"--set {key}")


def parse_yaml(text: str, source: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        hint = " Put the pattern in quotes." if re.search(r"(?m)^[^#\n]*pattern: *[{*]", text) else ""
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}{hint}") from error
