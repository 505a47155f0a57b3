"""Run one long kernel so that it shows progress and stops at Ctrl-C."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from archclust import progress
from archclust.core.compiled import Integers

Answer = TypeVar("Answer")

#: The cells of a `watch`. A kernel counts its work in the first, and returns if the second is set.
DONE, STOP = range(2)


def run_watched(
    work: Callable[[Integers], Answer], description: str, total: int, is_long: bool
) -> Answer:
    """Return `work(watch)`. Long work runs on another thread, which leaves this one to listen."""
    watch = np.zeros(2, dtype=np.int64)
    if not is_long:
        return work(watch)
    with ThreadPoolExecutor(1) as pool, progress.task(description, total) as advance:
        try:
            future, shown = pool.submit(work, watch), 0
            while wait([future], timeout=0.1).not_done:
                done = int(watch[DONE])
                advance(done - shown)
                shown = done
            return future.result()
        finally:
            watch[STOP] = 1
