"""The one Numba decorator of the package."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
Outcome = TypeVar("Outcome")

# Sums may be reordered so that they vectorise. Full fastmath would make `nan <= tol` true.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}

#: An unsigned index spares the test for a negative one, which would stop vectorisation.
unsigned = cast("Callable[[Any], int]", np.uint64)


def kernel(function: Function) -> Function:
    """Compile `function` on first use: serial, free of the GIL, and cached on disk.

    The cache does not see changes in other files, so kernels that call each other share a file.
    One that Python calls returns numbers or one array: Numba loses a Ctrl-C that arrives while it
    wraps a tuple of arrays, and raises SystemError.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder is writable, as in many cluster containers.
        _CompileNotice.cached = False
        return numba.njit(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it, where a call would cost too much."""
    # Such helpers allocate nothing, and counting references to their arguments would dominate.
    return numba.njit(forceinline=True, _nrt=False, **_OPTIONS)(function)


def timed(job: Callable[[], Outcome]) -> tuple[Outcome, float]:
    """The outcome of `job`, and its seconds less those spent compiling or loading kernels."""
    waits: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", waits.append):
        outcome = job()
    return outcome, max(time.perf_counter() - start - sum(waits), 0.0)


class _CompileNotice(event.Listener):
    """Explains the pause of a first run, once. Numba sends no event on a cache hit."""

    given = False
    cached = True

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("edgewise."):
            self.given = True
            logging.getLogger("edgewise").warning(
                "edgewise is compiling its numerical kernels; %s.",
                "later runs reuse them"
                if self.cached
                else "to keep them for later runs, set NUMBA_CACHE_DIR to a folder you can write",
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
