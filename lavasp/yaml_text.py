"""YAML as users expect it: 1e-3 is a number, a class named yes is text, and a key given twice is an error."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from lavasp.errors import InputError
from lavasp.files import read_text

MOST_BYTES = 1_000_000
MOST_DEPTH = 20
# What stands under these keys are names. YAML would read yes as true, 010 as 8 and 1:30 as 90.
_KEYS_OF_NAMES = ("classes", "channels", "name", "path")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d*)?([eE][-+]?\d+)?|\.\d+")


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
        for key, value in node.value:
            if key.value in _KEYS_OF_NAMES:
                _keep_as_typed(value)
            if str(key.value) in seen:
                raise yaml.YAMLError(f"'{key.value}' is given a second time on line {key.start_mark.line + 1}")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _keep_as_typed(node: Any, is_within: bool = False) -> None:
    """Make text of every scalar but plain numbers, and a null that stands for the whole value."""
    if isinstance(node, yaml.ScalarNode):
        if not _PLAIN_NUMBER.fullmatch(node.value) and (is_within or not node.tag.endswith(":null")):
            node.tag = "tag:yaml.org,2002:str"
        return
    for child in chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value:
        if isinstance(child, yaml.ScalarNode) and not child.value and not child.style:
            continue  # nothing was typed, which its reader refuses
        _keep_as_typed(child, is_within=True)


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
    return text if is_bare_pattern else parse_yaml(text, f"--set {key}", key.strip().split(".")[-1] in _KEYS_OF_NAMES)


def parse_yaml(text: str, source: object, holds_names: bool = False) -> Any:
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        if holds_names:
            _keep_as_typed(root)
        return loader.construct_document(root)
    except (yaml.YAMLError, ValueError) as error:
        hint = " Put the pattern in quotes." if re.search(r"(?m)^[^#\n]*pattern: *[{*]", text) else ""
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}{hint}") from error
