"""Run serial kernels side by side, with progress, in a way that Ctrl-C can stop."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from archclust import progress
from archclust.core import Integers

Item = TypeVar("Item")
Answer = TypeVar("Answer")
#: The cells of `signals`. A kernel counts its work in the first, and returns if the second is set.
DONE, STOP = range(2)


def thread_count(threads: int | None) -> int:
    """The threads asked for, or every core that this process may use."""
    if threads is not None:
        return threads
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_on(
    executor: Executor,
    function: Callable[[Item], Answer],
    items: Sequence[Item],
    advance: Callable[[float], None] | None = None,
) -> list[Answer]:
    """Answers in the order of `items`. An error or Ctrl-C drops the work not yet begun."""
    futures: list[Future[Answer]] = []
    try:
        for item in items:  # One by one, so that Ctrl-C meanwhile finds them all to cancel.
            futures.append(executor.submit(function, item))
        answers = []
        for future in futures:
            answers.append(future.result())
            if advance:
                advance(1)
        return answers
    finally:
        for future in futures:
            future.cancel()


def map_threads(
    function: Callable[[Item], Answer],
    items: Sequence[Item],
    threads: int | None = None,
    advance: Callable[[float], None] | None = None,
    executor: Executor | None = None,
) -> list[Answer]:
    """Answers in the order of `items`. Keep each item short, since Ctrl-C waits for it."""
    if executor is not None:
        return map_on(executor, function, items, advance)
    workers = min(thread_count(threads), len(items))
    if workers > 1:
        with ThreadPoolExecutor(workers) as pool:
            return map_on(pool, function, items, advance)
    answers = []
    for item in items:
        answers.append(function(item))
        if advance:
            advance(1)
    return answers


@contextmanager
def repeated_map(threads: int | None, parts: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` for many short rounds over a few parts, which share one pool."""
    if (workers := min(thread_count(threads), parts)) < 2:
        yield map
        return
    with ThreadPoolExecutor(workers) as pool:
        yield pool.map


def run_interruptibly(
    work: Callable[[Integers], Answer], description: str, total: int, is_long: bool
) -> Answer:
    """Return `work(signals)`. Long work runs on another thread, which leaves this one to listen."""
    signals = np.zeros(2, dtype=np.int64)
    if not is_long:
        return work(signals)
    with ThreadPoolExecutor(1) as pool, progress.task(description, total) as advance:
        try:
            future, shown = pool.submit(work, signals), 0
            while wait([future], timeout=0.1).not_done:
                done = int(signals[DONE])
                advance(done - shown)
                shown = done
            return future.result()
        finally:
            signals[STOP] = 1
