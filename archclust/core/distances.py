"""The one source of distances, computed from rows of numbers or stored in a matrix."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from archclust import progress
from archclust.core import Floats, Integers, distance_formulas
from archclust.core.distance_formulas import NUMBER
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.threads import map_threads
from archclust.errors import InputError, choose

#: A container's memory limit, under version 2 and version 1 of Linux control groups.
_LIMIT_FILES = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
#: Asking the system costs more than making a small matrix.
_ALWAYS_FITS = 64 * 2**20

STORED, EUCLIDEAN, SQEUCLIDEAN, MANHATTAN, MINKOWSKI, CHEBYSHEV = range(6)
JACCARD, BRAYCURTIS, MATCHING, DTW, GREAT_CIRCLE, GOWER = range(6, 12)
_METRICS = {
    "euclidean": EUCLIDEAN,
    "sqeuclidean": SQEUCLIDEAN,
    "manhattan": MANHATTAN,
    "minkowski": MINKOWSKI,
    "chebyshev": CHEBYSHEV,
    "jaccard": JACCARD,
    "dice": BRAYCURTIS,
    "matching": MATCHING,
    "braycurtis": BRAYCURTIS,
    "dtw": DTW,
    "great_circle": GREAT_CIRCLE,
    "gower": GOWER,
}
_NO_SETTINGS = np.empty(0)
#: Distances made at a time, so that their running sums stay in the fastest cache.
_BLOCK = 1024
#: Arithmetic steps in one compiled call: some milliseconds.
_STEPS_PER_CALL = 30_000_000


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


class Source(NamedTuple):
    """Distances between `size` rows.

    Make one with `computed` or `stored`, and read it with `fill_distances` or `distances_from`.
    """

    #: Read-only: the table transposed, `values[variable, row]`, or the stored matrix.
    values: Floats
    #: The power, the radius, Gower's types and weights, or the rows chosen from a stored matrix.
    settings: Floats
    metric: int
    size: int
    #: The metric again, or None if it is stored or Euclidean. As that is another type, the kernels
    #: that read those two are compiled without all the other formulas.
    other_metric: int | None = None


def _read_only(values: Floats) -> Floats:
    view = np.ascontiguousarray(values, dtype=np.float64).view()
    view.setflags(write=False)
    return view


def computed(
    points: Floats,
    metric: str = "euclidean",
    *,
    power: float = 2.0,
    radius: float = 0.0,
    column_types: Integers | None = None,
    weights: Floats | None = None,
) -> Source:
    """Distances between the rows of `points`, worked out whenever they are read.

    Parameters
    ----------
    metric : str
        euclidean, sqeuclidean, manhattan, minkowski, chebyshev, jaccard, dice, matching,
        braycurtis, dtw, great_circle or gower. `distance_formulas.py` has the formulas.
    power : float
        For minkowski.
    radius : float
        For great_circle: the sphere on which the first three columns lie, as x, y and z.
    column_types, weights : arrays of length d
        For gower: the type of each column, as in `distance_formulas.py`, and its weight.
    """
    code = _METRICS.get(metric) or choose(_METRICS, metric, "metric")
    columns, settings = points.T, _NO_SETTINGS
    if code in (JACCARD, BRAYCURTIS):
        columns = np.vstack([columns, np.abs(points).sum(axis=1)])
    elif code in (MINKOWSKI, GREAT_CIRCLE):
        settings = np.array([power if code == MINKOWSKI else radius], dtype=np.float64)
    elif code == GOWER:
        settings = np.empty(2 * len(columns))
        settings[: len(columns)] = NUMBER if column_types is None else column_types
        settings[len(columns) :] = 1.0 if weights is None else weights
    other = None if code in (EUCLIDEAN, SQEUCLIDEAN) else code
    return Source(_read_only(columns), settings, code, len(points), other)


def stored(square: Floats) -> Source:
    """Distances read from a symmetric matrix, which is not copied if it is C-ordered float64."""
    return Source(_read_only(square), _NO_SETTINGS, STORED, len(square))


def subset(source: Source, rows: Integers) -> Source:
    """The distances between `rows`, in that order. A stored matrix is shared, not copied."""
    if source.metric != STORED:
        return source._replace(values=_read_only(source.values.take(rows, axis=1)), size=len(rows))
    chosen = source.settings if len(source.settings) else np.arange(float(source.size))
    return source._replace(settings=chosen.take(rows), size=len(rows))


def movable_copy(source: Source) -> tuple[Source, Floats]:
    """A copy of the source, and an array whose columns a kernel swaps to swap the copy's rows."""
    if source.metric == STORED:
        copy = subset(source, np.arange(source.size))
        return copy, copy.settings[np.newaxis]
    columns = source.values.copy()
    return Source(_read_only(columns), *source[1:]), columns


@exact_kernel
def swap_columns(table: Floats, one: int, other: int) -> None:
    """Swap two columns in place."""
    for line in range(len(table)):
        table[line, one], table[line, other] = table[line, other], table[line, one]


@exact_kernel
def _fill_other(
    metric: int | None, values: Floats, settings: Floats, row: int, first: int, block: Floats
) -> None:
    if metric is None:
        return
    if metric in (MANHATTAN, MATCHING):
        distance_formulas.add_differences(values, row, first, block)
        if metric == MATCHING:
            for i in range(len(block)):
                block[i] /= len(values)
    elif metric in (JACCARD, BRAYCURTIS):
        distance_formulas.share_unmatched(values, metric == JACCARD, row, first, block)
    elif metric == GOWER:
        distance_formulas.gower(values, settings, row, first, block)
    elif metric == GREAT_CIRCLE:
        distance_formulas.great_circle(values, settings[0], row, first, block)
    elif metric == CHEBYSHEV:
        distance_formulas.chebyshev(values, row, first, block)
    elif metric == MINKOWSKI:
        distance_formulas.minkowski(values, settings[0], row, first, block)
    else:
        distance_formulas.time_warp(values, row, first, block)


@exact_kernel
def fill_distances(source: Source, row: int, start: int, stop: int, out: Floats) -> None:
    """Write the distances from `row` to the rows `start:stop` at the beginning of `out`."""
    values, settings, metric = source.values, source.settings, source.metric
    for first in range(start, stop, _BLOCK):
        block = out[first - start : (first + _BLOCK if first + _BLOCK < stop else stop) - start]
        if metric == STORED:
            if len(settings):
                whole_row, chosen = values[int(settings[row])], settings[first:]
                for i in range(len(block)):
                    block[i] = whole_row[int(chosen[i])]
            else:
                run = values[row, first:]
                for i in range(len(block)):
                    block[i] = run[i]
            continue
        distance_formulas.clear(block)
        if metric in (EUCLIDEAN, SQEUCLIDEAN):
            distance_formulas.add_squares(values, row, first, block)
            if metric == EUCLIDEAN:
                distance_formulas.take_roots(block)
        else:
            _fill_other(source.other_metric, values, settings, row, first, block)


@exact_kernel
def distances_from(source: Source, row: int, start: int, stop: int, buffer: Floats) -> Floats:
    """The distances from `row` to the rows `start:stop`, to be read and not written.

    They are a view of the stored matrix where that can be, and otherwise of `buffer`.
    """
    if source.metric == STORED and len(source.settings) == 0:
        return source.values[row, start:stop]
    fill_distances(source, row, start, stop, buffer)
    return buffer[: stop - start]


def distances_per_call(source: Source) -> int:
    """How many distances a kernel may read in one call and still return in milliseconds."""
    variables = len(source.values)
    steps = {STORED: 4, DTW: 8 * variables**2, MINKOWSKI: 80 * variables, GREAT_CIRCLE: 30}
    return max(_STEPS_PER_CALL // steps.get(source.metric, variables + 4), 1)


def is_long_work(source: Source) -> bool:
    """Whether reading every distance a few times may take a tenth of a second."""
    return source.size**2 > 2 * distances_per_call(source)


def undefined_distances() -> InputError:
    """The error for distances that an algorithm found to be NaN or infinite."""
    return InputError(
        "Some distances are missing or too large to work with. Look for rows that share no "
        "variable, and for infinite or enormous values."
    )


def row_spans(source: Source, rows: int, length: int) -> list[tuple[int, int]]:
    """Divide `rows` rows, that each read `length` distances, into spans for one call each."""
    step = max(distances_per_call(source) // max(length, 1), 1)
    return list(pairwise([*range(0, rows, step), rows]))


@exact_kernel
def _fill_rows(
    source: Source, first: int, last: int, width: int, triangle: bool, out: Floats
) -> None:
    """Write rows `first:last` end to end: up to `width`, and in a triangle past the diagonal."""
    position = 0
    for row in range(first, last):
        start = row + 1 if triangle else 0
        fill_distances(source, row, start, width, out[position:])
        position += width - start


def _table(source: Source, first: int, width: int, triangle: bool, threads: int | None) -> Floats:
    """The distances from each row from `first` on to the rows before `width`, end to end."""

    def position(row: int) -> int:
        return row * width - (row * (row + 1) // 2 if triangle else 0)

    def fill(span: tuple[int, int]) -> None:
        start, stop = span
        _fill_rows(source, first + start, first + stop, width, triangle, out[position(start) :])

    rows = source.size - first
    require_matrix(max(rows, width), 8 * position(rows))
    out = np.empty(position(rows))
    spans = row_spans(source, rows, width)
    with progress.task("Distances", len(spans)) as advance:
        map_threads(fill, spans, threads, advance)
    return out


@exact_kernel
def paired(source: Source, pairs: Integers) -> Floats:
    """The distance between the two rows of each pair."""
    out = np.empty(len(pairs))
    for i in range(len(pairs)):
        fill_distances(source, pairs[i, 0], pairs[i, 1], pairs[i, 1] + 1, out[i:])
    return out


def condensed(source: Source, threads: int | None = None) -> Floats:
    """Each pair once, in the order of `scipy.spatial.distance.pdist`."""
    return _table(source, 0, source.size, True, threads)


def square(source: Source, threads: int | None = None) -> Floats:
    """A new n by n matrix of all the distances."""
    return _table(source, 0, source.size, False, threads).reshape(source.size, source.size)


def between(source: Source, rows: Integers, others: Integers) -> Floats:
    """The distances from each of `rows` to each of `others`."""
    both = subset(source, np.concatenate([others, rows]).astype(np.intp))
    return _table(both, len(others), len(others), False, 1).reshape(len(rows), len(others))
