"""The files that this process has read and written, by which no export replaces an input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_read: set[Path] = set()
_written: set[tuple[int, int, int]] = set()


def remember_input(path: Path) -> None:
    """Note that a file was read. Reading back an export of this process does not count."""
    if _version(path) not in _written:
        _read.add(path.resolve())


def remember_output(path: Path) -> None:
    """Note that the file, as it is now, is an export."""
    _written.add(_version(path))
    _read.discard(path.resolve())


@contextmanager
def peeking(path: Path) -> Iterator[None]:
    """Look into a file without making it an input."""
    was_input = path.resolve() in _read
    try:
        yield
    finally:
        if not was_input:
            _read.discard(path.resolve())


def inputs_read() -> list[Path]:
    """Every input so far."""
    return list(_read)


def _version(path: Path) -> tuple[int, int, int]:
    facts = path.stat()
    return facts.st_ino, facts.st_size, facts.st_mtime_ns
