"""Agglomerative trees, from any source of distances."""

from typing import NamedTuple

import numpy as np

from archclust.core.boruvka import span_points
from archclust.core.centers import place_centers
from archclust.core.compiled import Floats, Integers
from archclust.core.distances import (
    EUCLIDEAN,
    GREAT_CIRCLE,
    Source,
    is_long_work,
    paired,
    undefined_distances,
)
from archclust.core.lance_williams import (
    AVERAGE,
    CENTROID,
    COMPLETE,
    MCQUITTY,
    MEDIAN,
    WARD,
    open_ledger,
)
from archclust.core.merging import Clusters, in_order_of_cost, merge_all
from archclust.core.repeats import distinct_rows, with_repeats
from archclust.core.spanning import span_any
from archclust.core.trees import from_merges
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


def _single_merges(source: Source, threads: int | None) -> tuple[Integers, Floats]:
    # A k-d tree pays once there are many points for each corner of the space.
    if source.metric in _OF_POINTS and source.size > max(2000, 128 << len(source.values)):
        pairs, heights = span_points(source.values, threads)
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
    source : Source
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
    distinct = distinct_rows(source)
    if chosen is None:
        pairs, heights = _single_merges(distinct.source, threads)
    else:
        pairs, heights = _merges(distinct.source, distinct.counts, chosen, threads)
    if len(heights) < distinct.source.size - 1 or (len(heights) and not heights[-1] < np.inf):
        raise undefined_distances()
    return from_merges(*with_repeats(distinct, pairs, heights))
