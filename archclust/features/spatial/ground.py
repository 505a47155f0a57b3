"""The ground on which finds could have lain: their places on the plane, and its outline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import shapely
from numpy.random import Generator

from archclust.core import Floats, Integers
from archclust.features.recording import lattice_step
from archclust.features.spatial.boundaries import flat_boundary
from archclust.features.spatial.projection import Projection

#: A grid is sought among this many spots.
_INSPECTED = 50_000


def on_plane(projection: Projection, places: Floats) -> Floats:
    """East, north and, where it counts, height."""
    return np.concatenate(
        [projection.to_plane(places), places[..., projection.flat_width :]], axis=-1
    )


def spots(points: Floats) -> tuple[Floats, Integers]:
    """The distinct points, and each row's."""
    distinct, of_row = np.unique(points, return_inverse=True, axis=0)
    return distinct, of_row.ravel()


def each_place_once(points: Floats) -> Integers:
    """The first row on each spot; or all rows, where the spots are the squares of a grid."""
    firsts = np.flatnonzero(~pd.DataFrame(points).duplicated())
    if len(firsts) < len(points) and lattice_step(spots(points[firsts[:_INSPECTED], :2])[0]):
        return np.arange(len(points))
    return firsts


def convex_hull(points: Floats) -> shapely.Geometry:
    """Of points on the plane. A ring through them is made far quicker than as many Points."""
    return shapely.linestrings(np.vstack([points[:, :2], points[:1, :2]])).convex_hull


def to_units(points: Floats) -> tuple[Floats, Floats, float]:
    """The middle, a matrix that brings offsets near 1, and the log of the volume that becomes 1.

    A deposit is far thinner than it is wide, so three dimensions are given equal spread.
    """
    covariance = np.cov(points.T, ddof=0)
    variances, axes = np.linalg.eigh(covariance)
    if len(variances) == 2:
        variances, axes = np.full(2, variances.mean()), np.eye(2)
    spreads = np.sqrt(np.maximum(variances, 1e-8 * variances[-1] or 1.0))
    return points.mean(axis=0), axes / spreads, float(np.log(spreads).sum())


@dataclass(frozen=True, eq=False)
class Ground:
    """A region, and in three dimensions a deposit of even thickness about its own slope."""

    region: shapely.Geometry
    slope: Floats | None = None
    thickness: tuple[float, float] = (0.0, 1.0)

    @classmethod
    def of(cls, points: Floats, boundary: Any, projection: Projection) -> Self:
        """The boundary, or else the convex hull of the points."""
        if boundary is not None:
            region = flat_boundary(boundary, projection)
        else:
            region = convex_hull(points)
            sliver = 1e-6 * (region.length or 1.0)  # Finds along one line get some width.
            if region.area <= sliver * region.length:
                region = region.buffer(sliver, quad_segs=1)
        if points.shape[1] == 2:
            return cls(region)
        flat = points[:, :2] - points[:, :2].mean(axis=0)
        slope = np.linalg.lstsq(flat, points[:, 2] - points[:, 2].mean(), rcond=1e-5)[0]
        heights = points[:, 2] - points[:, :2] @ slope
        return cls(region, slope, (heights.min(), heights.max()))

    @property
    def log_density(self) -> float:
        """Of an even scatter."""
        depth = max(self.thickness[1] - self.thickness[0], 1e-9 * self.region.length)
        return -float(np.log(self.region.area * depth))

    def holds(self, points: Floats) -> Floats:
        """Those of the points that lie in the region."""
        return points[shapely.intersects_xy(self.region, points[:, 0], points[:, 1])]

    @cached_property
    def _triangles(self) -> tuple[Floats, Floats]:
        parts = shapely.get_parts(shapely.constrained_delaunay_triangles(self.region))
        shares = np.cumsum(shapely.area(parts))
        return shapely.get_coordinates(parts).reshape(-1, 4, 2)[:, :3], shares / shares[-1]

    def scatter(self, generator: Generator, count: int) -> Floats:
        """Evenly scattered points."""
        triangles, shares = self._triangles
        corners = triangles[np.searchsorted(shares, generator.random(count))]
        along, across = np.sqrt(generator.random((count, 1))), generator.random((count, 1))
        far_side = corners[:, 1] + across * (corners[:, 2] - corners[:, 1])
        flat = corners[:, 0] + along * (far_side - corners[:, 0])
        if self.slope is None:
            return flat
        heights = flat @ self.slope + generator.uniform(*self.thickness, count)
        return np.column_stack([flat, heights])
