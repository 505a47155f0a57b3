"""Refuse a distance matrix that will not fit, before it is allocated."""

from contextlib import suppress
from pathlib import Path

from archclust.errors import InputError

#: A container's memory limit, under version 2 and version 1 of Linux control groups.
_LIMIT_FILES = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
#: Asking the system costs more than making a small matrix.
_ALWAYS_FITS = 64 * 2**20


def _free_bytes() -> int:
    import psutil

    free = psutil.virtual_memory().available
    for path in _LIMIT_FILES:
        with suppress(OSError, ValueError):  # No such file, or the word "max".
            free = min(free, int(path.read_text()) - psutil.Process().memory_info().rss)
    return max(int(free), 0)


def require_matrix(rows: int, bytes_needed: int) -> None:
    """Raise `InputError` unless the distances between so many rows fit in the free memory."""
    if bytes_needed > _ALWAYS_FITS and bytes_needed > (free := _free_bytes()):
        raise InputError(
            f"The distances between {rows:,} rows need {bytes_needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB is free. Use fewer rows, or a method that needs no "
            "distance matrix: kmeans, cmeans, kmedoids, single or diana, or with Euclidean "
            "distances ward, centroid or median."
        )
