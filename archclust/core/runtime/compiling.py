"""The decorators that compile kernels with Numba."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event

from archclust.progress import announce

Function = TypeVar("Function", bound=Callable[..., Any])


#: Passing this for a plain 0 keeps Numba from compiling the callee again for that one value.
ZERO = cast(int, np.int64(0))


@cache
def _fingerprint() -> str:
    """Of the version, and of every file from which a kernel can take a helper or a constant."""
    package, digest = Path(__file__).parents[2], hashlib.sha256()
    # The version is in the package's __init__.py.
    for path in sorted([*package.glob("__init__.py"), *package.glob("core/**/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


class _InstalledCache(caching.FunctionCache):
    """A cache that belongs to the installed code. Numba's own looks only at the kernel's file."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # In the files' names, so that an index can never lead to code of another version.
        name = f"{self._impl.filename_base}.{_fingerprint()}"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Two processes that save at once may leave one's index leading to the other's code.
        found = super().load_overload(sig, target_context)
        return found if found and found.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs only the cache.
            super().save_overload(sig, data)
            for path in Path(self.cache_path).glob("*.nb[ic]"):
                if _fingerprint() not in path.name:
                    path.unlink()


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(function, **options)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        with suppress(RuntimeError):  # No folder is writable, so compile anew in each process.
            compiled._cache = _InstalledCache(function)
    return cast(Function, compiled)


def has_empty_cache(compiled: Any) -> bool:
    """Whether the kernels of this one's folder can be saved, and none has been."""
    saved = getattr(compiled, "_cache", None)
    if not isinstance(saved, _InstalledCache):
        return False
    return not any(Path(saved.cache_path).glob(f"*{_fingerprint()}*"))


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
