"""Agglomerative trees, from any source of distances.

Ward's method may be limited to merging neighbors. On a chain of rows that is CONISS (Grimm 1987).
"""

import math
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distances import (
    EUCLIDEAN,
    GREAT_CIRCLE,
    Source,
    computed,
    is_long_work,
    paired,
    undefined_distances,
)
from archclust.core.duplicates import distinct_rows, may_have_stacks, with_repeats
from archclust.core.hierarchy.centers import place_centers
from archclust.core.hierarchy.ledger import open_ledger
from archclust.core.hierarchy.linkages import (
    AVERAGE,
    CENTROID,
    COMPLETE,
    MCQUITTY,
    MEDIAN,
    WARD,
    ward_factor,
)
from archclust.core.hierarchy.merging import Clusters, in_order_of_cost, merge_all
from archclust.core.hierarchy.spanning_tree import span_any, span_points
from archclust.core.hierarchy.trees import find_root, from_merges
from archclust.core.kdtree import build_tree
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.simd import LANES, NOBODY
from archclust.errors import choose


class _Linkage(NamedTuple):
    rule: int
    #: Works on squared distances, which between points are those of the clusters' centers.
    is_squared: bool = False
    costs_rise: bool = True


_OF_POINTS = (EUCLIDEAN, GREAT_CIRCLE)
_LINKAGES = {
    "single": None,
    "complete": _Linkage(COMPLETE),
    "average": _Linkage(AVERAGE),
    "mcquitty": _Linkage(MCQUITTY),
    "ward": _Linkage(WARD, is_squared=True),
    "ward_d": _Linkage(WARD),
    "centroid": _Linkage(CENTROID, is_squared=True, costs_rise=False),
    "median": _Linkage(MEDIAN, is_squared=True, costs_rise=False),
}


def _suits_kd_tree(source: Source) -> bool:
    """It pays once there are many points for each corner of the space."""
    return source.metric in _OF_POINTS and source.size > max(2000, 128 << len(source.values))


def _single_merges(source: Source, threads: int | None) -> tuple[Integers, Floats]:
    if _suits_kd_tree(source):
        pairs, heights = span_points(build_tree(source.values, LANES, threads), threads)
        if source.metric == GREAT_CIRCLE:
            heights = paired(source, pairs)
    else:
        pairs, heights = span_any(source, is_long_work(source))
    return in_order_of_cost(pairs, heights)


def _merges(
    source: Source, counts: Floats, method: _Linkage, threads: int | None
) -> tuple[Integers, Floats]:
    clusters: Clusters
    if method.is_squared and source.metric in _OF_POINTS:
        clusters = place_centers(source.values, counts, method.rule, threads)
    else:
        clusters = open_ledger(source, counts, method.rule, method.is_squared)
    pairs, costs = merge_all(clusters, source.size, method.costs_rise, is_long_work(source))
    return pairs, np.sqrt(costs) if method.is_squared else costs


def linkage(source: Source, method: str, threads: int | None = None) -> Floats:
    """Merge the nearest two clusters until one is left.

    Equal rows merge first. Among pairs of clusters that are equally near, the pair that holds the
    earliest row merges first, and among those, the one whose other cluster begins earliest.
    Single linkage ranks the equally near pairs of rows in that way.

    Parameters
    ----------
    method : str
        single, complete, average, mcquitty, ward (R's ward.D2), ward_d (R's ward.D), centroid or
        median. Single linkage needs no matrix, nor do ward, centroid and median on points. On the
        globe those three measure straight through it, between centers that lie under the surface.
    threads : int, optional
        The tree is the same on any number.

    Returns
    -------
    array of shape (n - 1, 4)
        A SciPy linkage matrix in merge order. Heights may fall under centroid and median.
    """
    chosen = choose(_LINKAGES, method, "linkage")
    if chosen is None and _suits_kd_tree(source) and not may_have_stacks(source):
        return from_merges(*_single_merges(source, threads))
    distinct = distinct_rows(source)
    if chosen is None:
        pairs, heights = _single_merges(distinct.source, threads)
    else:
        pairs, heights = _merges(distinct.source, distinct.counts, chosen, threads)
    if len(heights) < distinct.source.size - 1 or (len(heights) and not heights[-1] < np.inf):
        raise undefined_distances()
    return from_merges(*with_repeats(distinct, pairs, heights))


#: The lines of `_Regions.book`, by name: the cluster that took it in, the ends of its list of
#: links, and the link by which it was last met.
_PARENT, _HEAD, _TAIL, _MET_BY = range(4)
#: The columns of `_Regions.links`: a row of the neighbor, and the next link or -1.
_TO, _NEXT = range(2)
_LONG_WORK = 50_000


class _Regions(NamedTuple):
    """The `Clusters` of a graph. Each has a linked list of its edges, and a merge joins two."""

    centers: Floats
    sizes: Floats
    book: Integers
    links: Integers

    def nearest(self, name: int) -> tuple[float, int]:
        """The cheapest merge with a neighbor. Links inward, and repeated ones, are dropped."""
        centers, sizes, book, links = self
        parents = book[_PARENT]
        best, partner = math.inf, NOBODY
        link = book[_HEAD, name]
        while link >= 0:
            links[link, _TO] = other = find_root(parents, links[link, _TO])
            book[_MET_BY, other] = link
            link = links[link, _NEXT]
        link, book[_HEAD, name] = book[_HEAD, name], -1
        while link >= 0:
            other, following = links[link, _TO], links[link, _NEXT]
            if other != name and book[_MET_BY, other] == link:
                _prepend(book, links, name, link)
                cost = 0.0
                for variable in range(centers.shape[1]):
                    cost += (centers[other, variable] - centers[name, variable]) ** 2
                cost *= ward_factor(sizes[name], sizes[other])
                if cost < best or (cost == best and other < partner):
                    best, partner = cost, other
            link = following
        return best, partner

    def merge(self, low: int, high: int, cost: float) -> None:
        """Move the center, and join the lists. Neighbors' lists are never empty."""
        centers, sizes, book, links = self
        sizes[low] += sizes[high]
        share = sizes[high] / sizes[low]
        for variable in range(centers.shape[1]):
            centers[low, variable] += share * (centers[high, variable] - centers[low, variable])
        links[book[_TAIL, low], _NEXT] = book[_HEAD, high]
        book[_TAIL, low], book[_PARENT, high] = book[_TAIL, high], low


@exact_kernel
def _prepend(book: Integers, links: Integers, name: int, link: int) -> None:
    if book[_HEAD, name] < 0:
        book[_TAIL, name] = link
    links[link, _NEXT], book[_HEAD, name] = book[_HEAD, name], link


@exact_kernel
def _connect(regions: _Regions, equal_edges: Integers) -> int:
    """Merge along the edges between equal rows, and give each cluster its links.

    The edges that merged something move to the front, and their number is returned.
    """
    _, sizes, book, links = regions
    parents, made = book[_PARENT], 0
    for edge in range(len(equal_edges)):
        one, other = equal_edges[edge, 0], equal_edges[edge, 1]
        low, high = find_root(parents, one), find_root(parents, other)
        if low != high:
            low, high = min(low, high), max(low, high)
            parents[high], sizes[low] = low, sizes[low] + sizes[high]
            equal_edges[made, 0], equal_edges[made, 1] = one, other
            made += 1
    for link in range(len(links)):
        _prepend(book, links, find_root(parents, links[link ^ 1, _TO]), link)
    return made


def _merge_neighbors(regions: _Regions, edges: Integers, is_long: bool) -> tuple[Integers, Floats]:
    """Equal neighbors merge all at once: one by one, a wide patch of them takes quadratic time."""
    kinds = distinct_rows(computed(regions.centers)).first_equal
    equal = np.sort(edges[kinds[edges[:, 0]] == kinds[edges[:, 1]]], axis=1)
    equal, zeros = in_order_of_cost(equal, np.zeros(len(equal)))
    made = _connect(regions, equal)
    pairs, costs = merge_all(regions, len(kinds), False, is_long)
    return np.vstack([equal[:made], pairs]), np.append(zeros[:made], costs)


def constrained_ward(points: Floats, edges: Integers) -> Floats:
    """Merge the two neighboring clusters that add least to the sum of squares, again and again.

    Islands, which no edge connects, are joined last by plain Ward, so that the tree is whole.
    Equal rows merge first where they are neighbors. Other ties are broken as in `linkage`.

    Parameters
    ----------
    edges : integer array of shape (m, 2)
        Pairs of rows that are neighbors, in either direction. Repeats do no harm.

    Returns
    -------
    array of shape (n - 1, 4)
        A SciPy linkage matrix in merge order. A height is the root of twice the rise in the sum
        of squares, and may be lower than the one before.
    """
    rows, ends = len(points), np.asarray(edges, dtype=np.int64).reshape(-1)
    if len(ends) and not 0 <= ends.min() <= ends.max() < rows:
        raise ValueError(f"Edges must join rows from 0 to {rows - 1}.")
    book = np.full((4, rows), -1)
    book[_PARENT] = np.arange(rows)
    centers = np.array(points, dtype=np.float64, order="C")
    regions = _Regions(centers, np.ones(rows), book, np.column_stack([ends, ends]))
    is_long = len(ends) > _LONG_WORK or points.size > _LONG_WORK
    pairs, costs = _merge_neighbors(regions, ends.reshape(-1, 2), is_long)
    islands = np.flatnonzero(book[_PARENT] == np.arange(rows))
    if len(islands) > 1:
        apart = place_centers(centers[islands].T, regions.sizes[islands], WARD, None)
        last_pairs, last_costs = merge_all(
            apart, len(islands), True, is_long or len(islands) > 2000
        )
        pairs, costs = np.vstack([pairs, islands[last_pairs]]), np.append(costs, last_costs)
    if len(costs) < rows - 1:
        raise undefined_distances()
    return from_merges(pairs, np.sqrt(costs))
