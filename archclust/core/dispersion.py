"""How tight clusters are: silhouette widths, within-cluster scatter, and densities.

The randomization test takes these from stacks of tables, of shape (table, row, column).
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from archclust.core import Floats, Integers
from archclust.core.distances import Source, distances_from, distances_per_call, subset
from archclust.core.runtime.compiling import ZERO, exact_kernel, inlined, kernel
from archclust.core.runtime.simd import LANES, if_equal, load, spread, store, zeros
from archclust.core.runtime.threads import map_threads
from archclust.progress import task

#: Parallel groups are sought across this many principal axes.
_AXES = 3
_RUN = 1024
#: Spans in hand at a time. Each holds one sum for every row.
_WAVE = 32


@kernel
def _sum_span(
    source: Source, edges: Integers, cluster: int, first: int, last: int
) -> tuple[Floats, Floats, Floats]:
    """Distances from the rows `first:last`, of one cluster, to all rows from `first` on.

    Rows are sorted by cluster, and `edges` bounds the clusters. Return each row's sum within its
    cluster and its least mean to a later cluster, and each later row's sum to the span.
    """
    within, outside, running = (
        zeros((last - first,)),
        zeros((last - first,)),
        zeros((last - first,)),
    )
    to_span, buffer = zeros((source.size,)), zeros((_RUN,))
    for row in range(last - first):
        outside[row] = np.inf
    leading = cluster
    for start in range(first, source.size, _RUN):
        stop = min(start + _RUN, source.size)
        while edges[leading + 1] <= start:
            leading += 1
        for row in range(last - first):
            distances, other = distances_from(source, first + row, start, stop, buffer), leading
            while edges[other] < stop:
                low, high = max(edges[other], start), min(edges[other + 1], stop)
                piece, sums, total = distances[low - start : high - start], to_span[low:high], 0.0
                for place in range(len(piece)):
                    total += piece[place]
                    sums[place] += piece[place]
                running[row] += total
                if high == edges[other + 1]:
                    if other == cluster:
                        within[row] = running[row]
                    else:
                        outside[row] = min(outside[row], running[row] / (high - edges[other]))
                    running[row] = 0.0
                other += 1
    return within, outside, to_span[last:]


def _within_and_outside(
    source: Source, edges: Integers, threads: int | None
) -> tuple[Floats, Floats]:
    """Each row's sum of distances within its cluster, and its least mean distance to another."""
    size, length = source.size, int(np.clip(10 * distances_per_call(source) // source.size, 1, 256))
    spans = [
        (cluster, first, min(first + length, high))
        for cluster, (low, high) in enumerate(pairwise(edges.tolist()))
        for first in range(low, high, length)
    ]
    within, outside, to_cluster = np.zeros(size), np.full(size, np.inf), np.zeros(size)
    with task("Silhouette", size**2 / 2) as advance:
        for done in range(0, len(spans), _WAVE):
            wave = spans[done : done + _WAVE]
            sums = map_threads(
                lambda span: _sum_span(source, edges, *span), wave, threads if size > 1000 else 1
            )
            for (cluster, first, last), (own, later, to_span) in zip(wave, sums, strict=True):
                within[first:last] = own + to_cluster[first:last]
                np.minimum(outside[first:last], later, out=outside[first:last])
                to_cluster[last:] += to_span
                if last == edges[cluster + 1]:
                    means = to_cluster[last:] / (last - edges[cluster])
                    np.minimum(outside[last:], means, out=outside[last:])
                    to_cluster[last:] = 0.0
                advance((last - first) * (size - first))
    return within, outside


def silhouette(source: Source, labels: Integers, threads: int | None = None) -> Floats:
    """The silhouette width of each row, (b - a) / max(a, b) (Rousseeuw 1987).

    `a` is the mean distance to the other rows of its cluster, and `b` the least mean distance to
    the rows of another. A row alone in its cluster has width 0. With one cluster all are NaN.
    Each pair is measured once, and no matrix is built.

    Examples
    --------
    >>> from archclust.core.distances import computed
    >>> silhouette(computed(np.array([[0.0], [1.0], [5.0]])), np.array([0, 0, 1]))
    array([0.8 , 0.75, 0.  ])
    """
    sizes = np.unique(labels, return_counts=True)[1]
    widths = np.full(source.size, np.nan)
    if len(sizes) > 1:
        order, peers = np.argsort(labels, kind="stable"), np.repeat(sizes - 1, sizes)
        edges = np.append(0, sizes.cumsum())
        within, outside = _within_and_outside(subset(source, order), edges, threads)
        inside = within / np.maximum(peers, 1)
        larger = np.maximum(inside, outside)
        defined = (peers > 0) & (larger > 0)
        widths[order] = np.divide(outside - inside, larger, np.zeros(source.size), where=defined)
    return widths


@kernel
def pooled_dispersion(source: Source, labelings: NDArray[np.int16]) -> Floats:
    """For each labeling, the sum over clusters of (squared distances over pairs) / size.

    Each pair counts once, so under Euclidean distance this is the within-cluster sum of squares
    (Tibshirani, Walther and Hastie 2001). One lane serves each labeling.
    """
    count, size = labelings.shape
    labels, shares = zeros((size, LANES)), zeros((size, LANES))
    dispersions, buffer = np.zeros(count), np.empty(size)
    for first in range(0, count, LANES):
        lanes = min(LANES, count - first)
        for lane in range(lanes):
            sizes = np.zeros(labelings[first + lane].max() + 1)
            for row in range(size):
                labels[row, lane] = labelings[first + lane, row]
                sizes[labelings[first + lane, row]] += 1
            for row in range(size):
                shares[row, lane] = 1 / sizes[labelings[first + lane, row]]
        pooled = spread(0.0)
        for row in range(size):
            distances = distances_from(source, row, ZERO, row, buffer)
            own, squares = load(labels, (row,)), spread(0.0)
            for other in range(row):
                added = squares + distances[other] * distances[other]
                squares = if_equal(load(labels, (other,)), own, added, squares)
            pooled = pooled + squares * load(shares, (row,))
        store(shares, (0,), pooled)
        for lane in range(lanes):
            dispersions[first + lane] = shares[0, lane]
    return dispersions


#: Keeps determinants above zero where columns depend on each other, as log-ratios do.
_RIDGE = 1e-7


@inlined
def _log_determinant(matrix: Floats) -> float:
    """Of a symmetric positive definite matrix, by elimination in its upper triangle."""
    total = 0.0
    for pivot in range(len(matrix)):
        diagonal = max(matrix[pivot, pivot], 1e-300)
        total += np.log(diagonal)
        for row in range(pivot + 1, len(matrix)):
            factor = matrix[pivot, row] / diagonal
            for column in range(row, len(matrix)):
                matrix[row, column] -= factor * matrix[pivot, column]
    return total


@inlined
def _cluster_sums(table: Floats, labels: Integers, sums: Floats, sizes: Floats) -> None:
    for cluster in range(len(sizes)):
        sizes[cluster] = 0.0
        for column in range(table.shape[1]):
            sums[cluster, column] = 0.0
    for row in range(len(table)):
        sizes[labels[row]] += 1.0
        for column in range(table.shape[1]):
            sums[labels[row], column] += table[row, column]


@inlined
def _within_log_determinant(total: Floats, sums: Floats, sizes: Floats, work: Floats) -> float:
    for first in range(len(total)):
        for second in range(first, len(total)):
            between = 0.0
            for cluster in range(len(sizes)):
                between += sums[cluster, first] * sums[cluster, second] / max(sizes[cluster], 1.0)
            work[first, second] = total[first, second] - between
        work[first, first] += _RIDGE * total[first, first] + 1e-200
    return _log_determinant(work)


@exact_kernel
def _fill_scatter(
    tables: Floats, labels: Integers, ks: Integers, totals: Floats, traces: Floats, logs: Floats
) -> None:
    columns = tables.shape[2]
    sums, sizes, work = zeros((ks[-1], columns)), zeros((ks[-1],)), zeros((columns, columns))
    for number in range(len(tables)):
        table, squares = tables[number], 0.0
        for row in range(len(table)):
            for column in range(columns):
                squares += table[row, column] ** 2
        for place in range(len(ks)):
            k = ks[place]
            _cluster_sums(table, labels[number, place], sums, sizes[:k])
            between = 0.0
            for cluster in range(k):
                for column in range(columns):
                    between += sums[cluster, column] ** 2 / max(sizes[cluster], 1.0)
            traces[number, place] = max(squares - between, 0.0)
            if len(totals):
                logs[number, place] = _within_log_determinant(totals[number], sums, sizes[:k], work)


def within_scatter(
    tables: Floats, labels: Integers, ks: Integers, determinants: bool
) -> tuple[Floats, Floats]:
    """The trace and, if asked, the log determinant of the within-cluster scatter matrix.

    `labels` is (table, k, row), and both answers are (table, k).
    """
    rows = tables.shape[1]
    centered = np.ascontiguousarray(tables - np.ones((1, rows)) @ tables / rows)
    totals = centered.mT @ centered if determinants else np.empty((0, 0, 0))
    traces, logs = np.zeros((2, *labels.shape[:2]))
    _fill_scatter(centered, np.ascontiguousarray(labels, np.int16), ks, totals, traces, logs)
    return traces, logs


def best_splits(tables: Floats, least_share: float) -> Floats:
    """For each column, the share of its sum of squares left by its best division in two.

    Each side holds at least `least_share` of the rows. A column with a missing value gives NaN.
    """
    columns = np.ascontiguousarray(tables.mT)
    columns = np.sort(columns - columns.mean(axis=-1, keepdims=True), axis=-1)
    rows = columns.shape[-1]
    least = max(int(least_share * rows), 1)
    sizes = np.arange(least, rows - least + 1)
    sums = np.cumsum(columns, axis=-1)[..., least - 1 : rows - least]
    between = (sums**2 * (rows / (sizes * (rows - sizes)))).max(axis=-1)
    return 1 - between / np.maximum(np.einsum("...i,...i", columns, columns), 1e-300)


def leading_axes(tables: Floats) -> Floats:
    """The scores on the widest few principal axes, narrowest first."""
    offsets = tables - tables.mean(axis=1, keepdims=True)
    return offsets @ np.linalg.eigh(offsets.mT @ offsets)[1][..., -_AXES:]


def entropies(tables: Floats, least: float) -> Floats:
    """Each column's entropy, from its spacings (Vasicek 1976). Three groups in a row lower it."""
    ordered, span = np.sort(tables, axis=1), max(tables.shape[1] // 12, 2)
    spacings = np.maximum(ordered[:, span:] - ordered[:, :-span], least)
    return np.log(spacings).mean(axis=1) - np.log(np.maximum(ordered.std(axis=1), least))


@kernel
def _fill_densities(columns: Floats, bandwidth: float, densities: Floats) -> None:
    """Rows are sorted by their first column, so those within reach of a row lie in one run."""
    buffer = zeros((densities.shape[1],))
    for number in range(len(columns)):
        along, first, last = columns[number, 0], 0, 0
        for row in range(len(along)):
            while along[first] < along[row] - bandwidth:
                first += 1
            while last < len(along) and along[last] <= along[row] + bandwidth:
                last += 1
            left = buffer[: last - first]
            for other in range(len(left)):
                left[other] = bandwidth * bandwidth
            for column in range(columns.shape[1]):
                own, values = columns[number, column, row], columns[number, column, first:last]
                for other in range(len(left)):
                    left[other] -= (values[other] - own) ** 2
            total = 0.0
            for other in range(len(left)):
                total += left[other] if left[other] > 0.0 else 0.0
            densities[number, row] = total


def densities(tables: Floats, bandwidth: float) -> Floats:
    """How crowded each row's surroundings are: its neighbors, under an Epanechnikov kernel."""
    order, (ordered, found) = tables[..., 0].argsort(axis=1), np.empty((2, *tables.shape[:2]))
    columns = np.take_along_axis(tables.mT, order[:, None], axis=2)
    _fill_densities(np.ascontiguousarray(columns), bandwidth, ordered)
    np.put_along_axis(found, order, ordered, axis=1)
    return found
