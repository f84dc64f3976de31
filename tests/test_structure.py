"""The layout that docs/architecture.md describes."""

import ast
import re
from pathlib import Path

import pytest

import lavasp

PACKAGE = Path(lavasp.__file__).parent
ROWS = re.findall(
    r"^\| `(\w+)` \|[^|]+\|([^|]*)\|$", (PACKAGE.parent / "docs/architecture.md").read_text(), re.MULTILINE
)
BELOW = {package: re.findall(r"`(\w+)`", imports) for package, imports in ROWS}
PACKAGES = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


def reachable(package):
    return {package}.union(*map(reachable, BELOW[package]))


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_imports_point_one_way(package):
    names = {name for path in (PACKAGE / package).rglob("*.py") for name in imports_of(path)}
    assert {name.split(".")[1] for name in names if name.startswith("lavasp.")} & PACKAGES <= reachable(package)


def test_every_saved_part_is_known_without_importing_more():
    homes = {path.parent.name for path in PACKAGE.rglob("*.py") if re.search(r"class \w+\(Part\)", path.read_text())}
    assert homes == {"network"}
