"""Which rows are neighbors: polygons that meet, nearest points, or levels in sequence."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from archclust.core import Floats, Integers
from archclust.errors import InputError
from archclust.features.spatial.projection import Shapes

CONNECTIVITIES = {
    "polygons": "polygons that meet within a tolerance",
    "neighbors": "each row's nearest neighbors",
}
DEFAULT_NEIGHBORS = 6
#: By default polygons meet across a gap of this share of a typical polygon's width.
DEFAULT_TOLERANCE_SHARE = 0.01


def _pairs(first: Integers, second: Integers) -> Integers:
    """Each pair of different rows once."""
    low, high = np.minimum(first, second).astype(np.int64), np.maximum(first, second)
    width = int(high.max(initial=0)) + 1
    keys = np.sort(pd.unique((low * width + high)[low != high]))
    return np.column_stack(np.divmod(keys, width))


def _graph(edges: Integers, rows: int) -> Any:
    from scipy.sparse import csr_array

    first, second = edges.T.astype(np.int32)
    return csr_array((np.ones(len(edges)), (first, second)), shape=(rows, rows))


def meeting(shapes: Shapes, tolerance: float | None) -> tuple[Integers, float]:
    """The pairs of polygons that are no farther apart than the tolerance, and that tolerance."""
    if (shapely.get_dimensions(shapes) < 2).any():
        raise InputError('Not every row is a polygon. For points, use connectivity="neighbors".')
    if tolerance is None:
        width = np.median(np.sqrt(shapely.area(shapes)))
        tolerance = float(f"{DEFAULT_TOLERANCE_SHARE * width:.2g}")
    found = shapely.STRtree(shapes).query(shapes, predicate="dwithin", distance=tolerance)
    return _pairs(*found), tolerance


def nearest(places: Floats, neighbors: int) -> Integers:
    """Each place with its nearest others. Rows on one spot are neighbors of each other."""
    from scipy.spatial import KDTree

    spots, first_rows, spot_of_row = np.unique(places, True, True, axis=0)
    ranks = list(range(1, min(neighbors + 1, len(spots)) + 1))
    others = first_rows[KDTree(spots).query(spots, ranks)[1]]
    return _pairs(
        np.concatenate([np.repeat(first_rows, len(ranks)), np.arange(len(places))]),
        np.concatenate([others.ravel(), first_rows[spot_of_row.ravel()]]),
    )


def chain(order: Floats) -> Integers:
    """Each level with the next."""
    rows = np.argsort(order, kind="stable")
    return np.column_stack([rows[:-1], rows[1:]])


def islands(edges: Integers, rows: int) -> int:
    """How many sets of rows have no path between them."""
    from scipy.sparse.csgraph import connected_components

    return int(connected_components(_graph(edges, rows), directed=False)[0])


def contract(edges: Integers, rows: int, chosen: Integers) -> Integers:
    """The edges of a sample: each other row is merged into the chosen row nearest to it."""
    from scipy.sparse.csgraph import dijkstra

    owners = dijkstra(
        _graph(edges, rows), directed=False, indices=chosen, min_only=True, return_predecessors=True
    )[2][edges]
    return _pairs(*np.searchsorted(chosen, owners[(owners >= 0).all(axis=1)]).T)
