"""How tight clusters are under any distance: silhouette widths, and pooled dispersion."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from archclust.core.compiled import Floats, Integers, kernel
from archclust.core.distances import Source, distances_from, distances_per_call, subset
from archclust.core.lanes import LANES, ZERO, if_equal, load, spread, store
from archclust.core.threads import map_threads
from archclust.progress import task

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
    within, outside = np.zeros(last - first), np.full(last - first, np.inf)
    running, to_span, buffer = np.zeros(last - first), np.zeros(source.size), np.empty(_RUN)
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
    labels, shares = np.zeros((size, LANES)), np.zeros((size, LANES))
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
