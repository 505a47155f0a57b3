"""The one decorator that compiles kernels, and the array types that they take."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from archclust.progress import announce

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    options.update(nogil=True, error_model="numpy")
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # No folder is writable, so compile anew in each process.
        return cast(Function, numba.njit(function, **options))


def kernel(function: Function) -> Function:
    """Compile on first use: serial, cached on disk, and free of the GIL.

    Sums may be reordered, which lets them vectorize. NaN and infinity keep their meaning.
    """
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def exact_kernel(function: Function) -> Function:
    """Compile like `kernel`, but keep the arithmetic as written, where ties depend on it."""
    return _compile(function, fastmath=False)  # Left unsaid, it is inherited from the caller.


@cache
def _announce_compiling() -> None:
    announce("Compiling what this analysis needs. It happens once; later runs are faster.")


class _CompileNotice(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("archclust."):
            _announce_compiling()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
