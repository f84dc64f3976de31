"""The two fixes that the archived Lava 0.10.0 needs. They act while Lava is imported, and change no file."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from lavasp.errors import LavaMissingError

# Lava declares Python 3.10 and NumPy 1 only, so pip must be told to disregard both.
_PACKAGES = "lava-nc==0.10.0 asteval==0.9.33 networkx==2.8.7"
_PIP_COMMAND = f"pip install --no-deps --ignore-requires-python {_PACKAGES}"
_UV_COMMAND = f"uv pip install --no-deps {_PACKAGES}"


def lava_is_installed() -> bool:
    return importlib.util.find_spec("lava") is not None


def install_command() -> str:
    """uv's environments have no pip, so there that command would install into another Python."""
    return _PIP_COMMAND if importlib.util.find_spec("pip") else _UV_COMMAND


def require_lava() -> None:
    if not lava_is_installed():
        raise LavaMissingError(f"Lava is not installed. Add it with: {install_command()}")


def _hashable_byte_encoder(dataclass: Callable[..., Any]) -> Callable[..., Any]:
    """Python 3.11 refuses an unhashable default, and Lava uses a ByteEncoder as one."""

    def fixed(cls: Any = None, **options: Any) -> Any:
        if getattr(cls, "__name__", None) == "ByteEncoder":
            options["unsafe_hash"] = True
        return dataclass(cls, **options)

    return fixed


def _forced(set_start_method: Callable[..., Any]) -> Callable[..., Any]:
    """Lava chooses to fork, which raises if joblib or numba has already used multiprocessing."""
    return lambda method: set_start_method(method, force=True)


# While the Lava module on the left is executed, the function on the right is wrapped.
_FIXES = {
    "lava.magma.compiler.var_model": ("dataclasses", "dataclass", _hashable_byte_encoder),
    "lava.magma.runtime.message_infrastructure.multiprocessing": (
        "multiprocessing",
        "set_start_method",
        _forced,
    ),
}


class _FixingFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _FIXES else None
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module
        owner_name, function_name, wrap = _FIXES[name]

        def execute_fixed(module: ModuleType) -> None:
            owner = importlib.import_module(owner_name)
            original = getattr(owner, function_name)
            setattr(owner, function_name, wrap(original))
            try:
                execute(module)
            finally:
                setattr(owner, function_name, original)

        loader.exec_module = execute_fixed
        return spec


def fix_lava_on_import() -> None:
    sys.meta_path.insert(0, _FixingFinder())
