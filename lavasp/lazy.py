"""Public names that are imported on first use, so that commands and Lava workers load only what they need."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any


def lazy_names(
    package: str, places: Mapping[str, str], first: Callable[[], None] = lambda: None
) -> Callable[[str], Any]:
    """A `__getattr__` for `package`. `places` gives "module:name" or "module:" below it, and `first` may refuse."""

    def find(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        first()
        return resolve_name(f"{package}.{places[name]}")

    return find
