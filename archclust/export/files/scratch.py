"""Hidden folders for files that are being written. None outlasts the run that made it for long.

A folder goes when its block ends, or when the process is told to stop. A process that is killed
outright cannot clear up, but the system then frees the folder's lock, which tells the next run.
"""

import os
import shutil
import signal
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


PREFIX = ".archclust-"
#: In a scratch folder: the new files, those that make way for them, and the sign of a live run.
NEW, OLD, LOCK = "new", "old", "lock"
#: Results without a lock, as version 0.1 left them, are abandoned after this many seconds.
LONGEST_RUN = 24 * 3600
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
#: The folders in use, each with the process that made it: a forked child inherits this table.
_in_use: dict[Path, int] = {}


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty folder on the disk of `parent`, from which a rename is atomic."""
    parent = parent.absolute()
    # While a results folder does not exist yet, its scratch folder lies one level up.
    for place in (parent, parent.parent):
        _sweep(place)
    with _clearing_when_ended():
        root = parent / f"{PREFIX}{uuid.uuid4().hex[:12]}"
        # On Windows, files would keep a private folder's permissions when they are moved out.
        root.mkdir(0o777 if sys.platform == "win32" else 0o700)
        _in_use[root] = os.getpid()
        try:
            with (root / LOCK).open("wb", buffering=0) as lock:
                if _acquire(lock):
                    lock.write(b"1")  # Until now, other runs must not try the lock.
                (root / NEW).mkdir()
                yield root / NEW
        finally:
            _clear(root)
            del _in_use[root]


def _acquire(lock: BinaryIO) -> bool:
    """Lock a file until it is closed. False if it is taken, or the disk has no locks."""
    try:
        _lock(lock.fileno())
    except OSError:
        return False
    return True


def _sweep(parent: Path) -> None:
    """Clear the scratch folders of runs that have died."""
    with suppress(OSError):
        for root in list(parent.glob(f"{PREFIX}*")):
            with suppress(OSError):
                if root not in _in_use and not root.is_symlink() and _is_abandoned(root):
                    _clear(root)


def _is_abandoned(root: Path) -> bool:
    if not (root / LOCK).exists():
        return time.time() - (root / "members.csv").stat().st_mtime > LONGEST_RUN
    if not (root / LOCK).stat().st_size:
        return False
    with (root / LOCK).open("r+b") as lock:
        return _acquire(lock)


def _clear(root: Path) -> None:
    """Remove a scratch folder. Old files whose successors never arrived go back first."""
    with suppress(OSError):
        if any((root / NEW).iterdir()):
            for old in (root / OLD).glob("*"):
                if not (root.parent / old.name).exists():
                    old.replace(root.parent / old.name)
    # The lock goes last, so that the next run can finish the job if this one is killed now.
    for folder in (root / OLD, root / NEW, root):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _clearing_when_ended() -> Iterator[None]:
    """Catch the signals that would end the process at once. A program's own handlers stay."""
    is_main = threading.current_thread() is threading.main_thread()
    caught = [one for one in _ENDINGS if is_main and signal.getsignal(one) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, _clear_and_end)
    try:
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _clear_and_end(number: int, _frame: object) -> None:
    for root, process in list(_in_use.items()):
        if process == os.getpid():
            _clear(root)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process is immune to its own signals.
