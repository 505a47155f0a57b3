"""Running the `archclust` command, with its progress and messages in QGIS's log."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path
from threading import Thread
from typing import IO

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException, QgsProcessingFeedback

COMMAND_SETTING = "ARCHCLUST_COMMAND"
SECONDS_TO_STOP = 5
#: QGIS points these at its own libraries, which would crash another Python.
_OF_QGIS = ("PYTHON", "PROJ_", "GDAL_", "OGR_", "LD_LIBRARY_PATH", "DYLD_")
_PROGRESS = re.compile(r"progress: (\d+)% (.*)")


def installed_command() -> str:
    """The path that `archclust qgis install` left here; for a zip, the command's bare name."""
    record = Path(__file__).with_name("command.txt")
    return record.read_text(encoding="utf-8") if record.exists() else "archclust"


def run(arguments: list[str], feedback: QgsProcessingFeedback) -> None:
    """Run the command to its end, or until the user cancels. A failure raises its own message."""
    command = ProcessingConfig.getSetting(COMMAND_SETTING) or installed_command()
    feedback.pushCommandInfo(shlex.join([command, *arguments]))
    lines: list[str] = []
    with _start(command, arguments) as process:
        listener = Thread(target=_listen, args=(process.stdout, lines, feedback), daemon=True)
        listener.start()
        while listener.is_alive() and not feedback.isCanceled():
            listener.join(0.1)
        if feedback.isCanceled():
            _stop(process)
            raise QgsProcessingException("Canceled.")
    output = "\n".join(lines).strip()
    if process.returncode == 2 and "Error: " in output:
        raise QgsProcessingException(output.split("Error: ", 1)[1])
    if process.returncode:
        raise QgsProcessingException(f"archclust stopped with code {process.returncode}.\n{output}")
    feedback.pushInfo(output)


def _start(command: str, arguments: list[str]) -> subprocess.Popen[str]:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OF_QGIS)}
    ours = {"ARCHCLUST_PROGRESS": "lines", "PYTHONIOENCODING": "utf-8", "COLUMNS": "2000"}
    try:
        return subprocess.Popen(
            [command, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**kept, **ours},
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise QgsProcessingException(
            f"The archclust command ({command}) could not be run: {error.strerror}. Run "
            "'archclust qgis install' in a terminal, or give its path under Settings > Options > "
            "Processing > Providers > archclust."
        ) from error


def _listen(stream: IO[str], lines: list[str], feedback: QgsProcessingFeedback) -> None:
    step = ""
    for line in filter(str.strip, stream):
        progress = _PROGRESS.match(line.rstrip())
        if progress is None:
            lines.append(line.rstrip())
            continue
        feedback.setProgress(int(progress[1]))
        if progress[2] != step:
            step = progress[2]
            feedback.setProgressText(step)


def _stop(process: subprocess.Popen[str]) -> None:
    """Interrupt it as Ctrl-C would, so that it clears up, and end it if it does not."""
    process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
    try:
        process.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
