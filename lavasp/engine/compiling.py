"""How the engine's functions are compiled.

There is no fast-math and no fused multiply-add, so every processor gives the same floats. There is no
`parallel=True`, whose thread pools do not survive the forks that Lava makes; kernels release the GIL instead.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

# numba renews a cached function when its own file changes, but not when a function that it inlines does.
_PACKAGE = Path(__file__).parents[1]
_SOURCES = [*sorted(_PACKAGE.glob("engine/*.py")), _PACKAGE / "network" / "loihi.py"]
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:10]

# Without reference counting, handing an array to a helper costs no atomic operation in a hot loop.
INLINE_OPTIONS = {"forceinline": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. Its caller allocates, and answers for every shape and index."""
    function.__qualname__ += f"_{_DIGEST}"
    return numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper into the kernels that call it."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **INLINE_OPTIONS)(function)
