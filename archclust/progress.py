"""Progress of long work: a bar in a terminal or notebook, and silence in a pipe."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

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


def _draw(description: str, fraction: float) -> None:
    if _wants_lines():
        print(f"progress: {fraction:.0%} {description}", file=sys.stderr, flush=True)
    else:
        bar = "#" * round(24 * fraction)
        print(f"\r{description} [{bar:-<24}] {fraction:4.0%}", end="", file=sys.stderr, flush=True)


def _erase(description: str) -> None:
    if not _wants_lines():
        print("\r" + " " * (len(description) + 32), end="\r", file=sys.stderr, flush=True)


@contextmanager
def task(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield `advance(amount)`. The bar appears after a second, and only for the outermost task."""
    if _inside_task.get() or not (_wants_lines() or _is_watched()):
        yield lambda amount: None
        return
    done, next_drawing = 0.0, time.monotonic() + QUIET_SECONDS
    drawn = False

    def advance(amount: float) -> None:
        nonlocal done, next_drawing, drawn
        done += amount
        if time.monotonic() >= next_drawing:
            next_drawing, drawn = time.monotonic() + 0.2, True
            _draw(description, min(done / total, 1.0))

    with ExitStack() as cleanup:
        cleanup.callback(_inside_task.reset, _inside_task.set(True))
        cleanup.callback(lambda: _erase(description) if drawn else None)
        yield advance
