"""How the engine's functions are compiled.

There is no fast-math and no fused multiply-add, so every processor gives the same floats. There is no
`parallel=True`, whose thread pools do not survive the forks that Lava makes; kernels release the GIL instead.
"""

import hashlib
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

# numba renews a cached function when its own file changes, but not when a function that it inlines does.
_PACKAGE = Path(__file__).parents[1]
_SOURCES = [*sorted(_PACKAGE.glob("engine/*.py")), _PACKAGE / "network" / "loihi.py"]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:10]

# Without reference counting, handing an array to a helper costs no atomic operation in a hot loop.
INLINE_OPTIONS = {"forceinline": True, "error_model": "numpy", "_nrt": False}


class _KernelCache(FunctionCache):
    """numba's cache: beside the package, or in the user's cache folder where the package is read-only."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all of its compiler, which takes longer than most commands. Kernels need none of it.
        loaded = self._load_overload(signature, context)
        # Processes that compile at the same moment can leave each other's code under one index.
        return loaded if loaded and loaded.signature.args == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk should cost the next start, not this run
            super().save_overload(signature, compiled)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. Its caller allocates, and answers for every shape and index."""
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    try:
        compiled._cache = _KernelCache(function)
    except RuntimeError:
        warnings.warn("No cache folder is writable, so every start compiles. Set NUMBA_CACHE_DIR.", stacklevel=1)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **INLINE_OPTIONS)(function)
