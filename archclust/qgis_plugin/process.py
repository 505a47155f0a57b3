"""Running another program, with its progress and messages in QGIS's log as they come."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterator
from queue import Empty, Queue
from threading import Thread
from typing import IO

from qgis.core import QgsProcessingException, QgsProcessingFeedback

SECONDS_TO_STOP = 5
#: QGIS points these at its own libraries, which would crash another Python.
_OF_QGIS = ("PYTHON", "PROJ_", "GDAL_", "OGR_", "LD_LIBRARY_PATH", "DYLD_")
_OURS = {"ARCHCLUST_PROGRESS": "lines", "PYTHONIOENCODING": "utf-8", "COLUMNS": "2000"}
_PROGRESS = re.compile(r"progress: (\d+)% (.*)")
_ERROR = re.compile(r"(?i)error: ")


class FailureError(QgsProcessingException):
    """A program could not be started, or ended with an error."""


def own_variables() -> dict[str, str]:
    """The environment variables for a program that is not QGIS's Python."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OF_QGIS)}
    return {**kept, **_OURS}


def run(
    words: list[str],
    variables: dict[str, str],
    feedback: QgsProcessingFeedback,
    worded: Callable[[str], str] = str,
) -> None:
    """Run a program to its end, or until the user cancels. A failure raises its own message.

    `worded` gives each line as the user is to see it, or "" to keep it out of the log.
    """
    told: list[str] = []
    error: list[str] = []
    with _start(words, variables) as process:
        for line in _lines(process, feedback):
            if progress := _PROGRESS.match(line):
                feedback.setProgress(int(progress[1]))
                line = f"{progress[2]}…"
                if line in told[-1:]:
                    continue
            if error or _ERROR.match(line):
                error.append(line)
            else:
                told.append(line)
                if shown := worded(line):
                    feedback.pushInfo(shown)
    if process.returncode:
        lines = error or [f"It stopped with code {process.returncode}.", *told[-5:]]
        raise FailureError(_ERROR.sub("", "\n".join(lines), 1))


def _start(words: list[str], variables: dict[str, str]) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=variables,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise FailureError(f"{words[0]} could not be run: {error.strerror}.") from error


def _lines(process: subprocess.Popen[str], feedback: QgsProcessingFeedback) -> Iterator[str]:
    waiting: Queue[str] = Queue()
    Thread(target=_listen, args=(process.stdout, waiting), daemon=True).start()
    while not feedback.isCanceled():
        try:
            line = waiting.get(timeout=0.1)
        except Empty:
            continue
        if not line:
            return
        yield line
    _stop(process)
    raise QgsProcessingException("Canceled.")


def _listen(stream: IO[str], waiting: Queue[str]) -> None:
    for line in filter(str.strip, stream):
        waiting.put(line.rstrip())
    waiting.put("")


def _stop(process: subprocess.Popen[str]) -> None:
    """Interrupt it as Ctrl-C would, so that it clears up, and end it if it does not."""
    process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
    try:
        process.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
