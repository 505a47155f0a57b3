"""Progress of long work: a bar in a terminal or notebook, and silence in a pipe."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

QUIET_SECONDS = 1.0
#: Set to "lines" by a program that runs the command and draws its own bar, as QGIS does.
PROGRESS_VARIABLE = "ARCHCLUST_PROGRESS"

_inside_task = ContextVar("inside_task", default=False)


def _wants_lines() -> bool:
    return os.environ.get(PROGRESS_VARIABLE) == "lines"


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def announce(message: str) -> None:
    """Tell a person who is waiting why."""
    if _wants_lines() or _is_watched():
        print(message, file=sys.stderr, flush=True)


@contextmanager
def task(description: str, total: float) -> Iterator[Callable[[float], Any]]:
    """Yield `advance(amount)`. The bar appears after a second, and only for the outermost task."""
    if _inside_task.get() or not (_wants_lines() or _is_watched()):
        yield lambda amount: None
        return
    from tqdm import tqdm

    look = "progress: {percentage:.0f}% {desc}\n" if _wants_lines() else "{l_bar}{bar:24}|"
    style = {"bar_format": look, "delay": QUIET_SECONDS, "mininterval": QUIET_SECONDS / 5}
    token = _inside_task.set(True)
    try:
        with tqdm(None, description, total, leave=False, **style) as bar:
            yield lambda amount: bar.update(min(amount, total - bar.n))
    finally:
        _inside_task.reset(token)
