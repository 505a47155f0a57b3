"""The decorators that compile kernels with Numba."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from archclust.progress import announce

Function = TypeVar("Function", bound=Callable[..., Any])


#: Passing this for a plain 0 keeps Numba from compiling the callee again for that one value.
ZERO = cast(int, np.int64(0))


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


def inlined(function: Function) -> Function:
    """Compile into each kernel that calls it, where its lanes can stay in registers.

    It may not allocate. In return it counts no references, which would cost more than its work.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    njit: Any = numba.njit  # Its stubs lack `_nrt`.
    compiler = njit(_nrt=False, error_model="numpy", fastmath={"contract"}, **options)
    return cast(Function, compiler(function))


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
