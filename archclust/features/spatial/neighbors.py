"""Which rows are neighbors: for contiguous regions and sequences, and within a radius.

The mix of classes within a radius is the basis of unconstrained clustering (Whallon 1984).
"""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core import Floats, Integers
from archclust.errors import InputError
from archclust.features.spatial.boundaries import flat_boundary
from archclust.features.spatial.projection import Projection, Shapes

CONNECTIVITIES = {
    "polygons": "polygons that meet within a tolerance",
    "neighbors": "each row's nearest neighbors",
}
DEFAULT_NEIGHBORS = 6
#: By default polygons meet within this share of a typical polygon's width.
DEFAULT_TOLERANCE_SHARE = 0.01
MOST_CLASSES = 200
MOST_CELLS = 1_000_000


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


def percentages(counts: Floats) -> Floats:
    """Each class's share of its neighborhood, and NaN for an empty one."""
    totals = counts.sum(axis=-1, keepdims=True)
    return 100 * counts / np.where(totals > 0, totals, np.nan)


@dataclass(frozen=True, eq=False)
class Neighborhoods:
    """The finds that are counted: their places, their classes from 0, and the radius."""

    places: Floats
    classes: Integers
    class_count: int
    radius: float

    @property
    def _reach(self) -> float:
        """The radius, widened so that rounding drops no find that lies exactly on the circle."""
        return self.radius * (1 + 1e-9)

    def mix_around(self, places: Floats) -> Floats:
        """The percentage of each class within the radius of each place."""
        from scipy.spatial import KDTree

        known = np.isfinite(places).all(axis=1)
        counts = np.zeros((len(places), self.class_count))
        for number in range(self.class_count):
            tree = KDTree(self.places[self.classes == number])
            counts[known, number] = tree.query_ball_point(
                places[known], self._reach, return_length=True, workers=-1
            )
        return percentages(counts)

    def mean_count(self) -> float:
        """About how many finds a find has within the radius."""
        from scipy.spatial import KDTree

        some = self.places[:: len(self.places) // 200 + 1]
        return float(
            KDTree(self.places).query_ball_point(some, self._reach, return_length=True).mean()
        )

    def members(self, places: Floats) -> Any:
        """A sparse matrix of places by finds, with 1 where the find is within the radius."""
        from scipy.sparse import csr_array
        from scipy.spatial import KDTree

        tree = KDTree(self.places)
        found = [np.array(tree.query_ball_point(place, self._reach), np.int32) for place in places]
        ends = np.cumsum([0, *map(len, found)])
        entries = np.ones(ends[-1], np.float32), np.concatenate(found), ends
        return csr_array(entries, shape=(len(places), len(self.places)))


def grid_cells(
    finds: Neighborhoods, projection: Projection, size: float, boundary: gpd.GeoSeries | None
) -> gpd.GeoDataFrame:
    """Square cells within the radius of a find: over the boundary, or else the finds' extent."""
    from scipy.spatial import KDTree

    # On a plane the lines fall on round coordinates of the site's own grid.
    shift = (
        np.zeros(2)
        if projection.kind == "globe"
        else np.array(projection.origin) * projection.scale
    )
    plane = projection.to_plane(finds.places) + shift
    low, high = plane.min(axis=0), plane.max(axis=0)
    area = None if boundary is None else flat_boundary(boundary, projection)
    if area is not None:
        low = np.maximum(low - finds.radius, area.bounds[:2] + shift)
        high = np.maximum(np.minimum(high + finds.radius, area.bounds[2:] + shift), low)
    first, last = np.floor(low / size), np.floor(high / size)
    if (count := np.prod(last - first + 1)) > MOST_CELLS:
        raise InputError(
            f"cell_size={size:g} would make {count:,.0f} cells, and the limit is {MOST_CELLS:,}. "
            "Give a larger one, or correct coordinates that lie far from the rest."
        )
    columns, rows = (np.arange(start, stop + 1) for start, stop in zip(first, last, strict=True))
    corners = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2) * size - shift
    middles = corners + size / 2
    kept = KDTree(finds.places).query(projection.from_plane(middles))[0] <= finds.radius
    if area is not None:
        kept &= shapely.intersects_xy(area, *middles.T)
    if kept.sum() < 2:
        raise InputError(
            f"Fewer than two cells of cell_size={size:g} have their middle within the radius of a "
            "find, and in the boundary if there is one. Give smaller cells or a larger radius."
        )
    squares = shapely.box(*corners[kept].T, *(corners[kept] + size).T)
    numbers = {"cell_id": np.arange(1, len(squares) + 1)}
    return gpd.GeoDataFrame(numbers, geometry=projection.unflatten(squares))
