"""Ward's method where only neighbors may merge. On a chain of rows it is CONISS (Grimm 1987)."""

import math
from typing import NamedTuple

import numpy as np

from archclust.core.centers import place_centers, ward_factor
from archclust.core.compiled import Floats, Integers, exact_kernel
from archclust.core.distances import undefined_distances
from archclust.core.extremes import NOBODY
from archclust.core.lance_williams import WARD
from archclust.core.merging import merge_all
from archclust.core.trees import find_root, from_merges

#: The lines of `_Regions.index`, by name: the cluster that took it in, the ends of its list of
#: links, and the link by which it was last met.
_PARENT, _HEAD, _TAIL, _MET_BY = range(4)
#: The columns of `_Regions.links`: a row of the neighbor, and the next link or -1.
_TO, _NEXT = range(2)
_LONG_WORK = 200_000


class _Regions(NamedTuple):
    """The `Clusters` of a graph. Each has a linked list of its edges, and a merge joins two."""

    centers: Floats
    sizes: Floats
    index: Integers
    links: Integers

    def nearest(self, name: int) -> tuple[float, int]:
        """The cheapest merge with a neighbor. Links inward, and repeated ones, are dropped."""
        centers, sizes, index, links = self
        parents = index[_PARENT]
        best, partner = math.inf, NOBODY
        link = index[_HEAD, name]
        while link >= 0:
            links[link, _TO] = other = find_root(parents, links[link, _TO])
            index[_MET_BY, other] = link
            link = links[link, _NEXT]
        link, index[_HEAD, name] = index[_HEAD, name], -1
        while link >= 0:
            other, following = links[link, _TO], links[link, _NEXT]
            if other != name and index[_MET_BY, other] == link:
                _prepend(index, links, name, link)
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
        centers, sizes, index, links = self
        sizes[low] += sizes[high]
        share = sizes[high] / sizes[low]
        for variable in range(centers.shape[1]):
            centers[low, variable] += share * (centers[high, variable] - centers[low, variable])
        links[index[_TAIL, low], _NEXT] = index[_HEAD, high]
        index[_TAIL, low], index[_PARENT, high] = index[_TAIL, high], low


@exact_kernel
def _prepend(index: Integers, links: Integers, name: int, link: int) -> None:
    if index[_HEAD, name] < 0:
        index[_TAIL, name] = link
    links[link, _NEXT], index[_HEAD, name] = index[_HEAD, name], link


@exact_kernel
def _link(index: Integers, links: Integers) -> None:
    """Give each link to the row at the other end of its edge."""
    for link in range(len(links)):
        _prepend(index, links, links[link ^ 1, _TO], link)


def constrained_ward(points: Floats, edges: Integers) -> Floats:
    """Merge the two neighboring clusters that add least to the sum of squares, again and again.

    Islands, which no edge connects, are joined last by plain Ward, so that the tree is whole.
    Ties are broken as in `linkage`, but equal rows merge first only where they are neighbors.

    Parameters
    ----------
    points : array of shape (n, d)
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
    index = np.full((4, rows), -1)
    index[_PARENT] = np.arange(rows)
    centers = np.array(points, dtype=np.float64, order="C")
    regions = _Regions(centers, np.ones(rows), index, np.column_stack([ends, ends]))
    _link(index, regions.links)
    is_long = (rows + len(ends)) * points.shape[1] > _LONG_WORK
    pairs, costs = merge_all(regions, rows, False, is_long)
    islands = np.flatnonzero(index[_PARENT] == np.arange(rows))
    if len(islands) > 1:
        apart = place_centers(centers[islands].T, regions.sizes[islands], WARD, None)
        last_pairs, last_costs = merge_all(
            apart, len(islands), True, is_long or len(islands) > 2000
        )
        pairs, costs = np.vstack([pairs, islands[last_pairs]]), np.append(costs, last_costs)
    if len(costs) < rows - 1:
        raise undefined_distances()
    return from_merges(pairs, np.sqrt(costs))
