"""Null models for locations: an even scatter, and one concentration, within a region."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import shapely
from numpy.random import Generator

from archclust.core import Floats, Integers
from archclust.evaluation.randomization.null_values import Draw, shuffled_columns, square_root
from archclust.evaluation.randomization.sampling import on_plane
from archclust.features.prepared import Prepared
from archclust.features.spatial.projection import Projection, flat_boundary

#: The concentration is drawn from a pool of this many points for each spot, and at least 10,000.
_POOL_PER_SPOT = 25


@dataclass(frozen=True, eq=False)
class _Spots:
    """The distinct locations on the plane, and each row's spot. Rows on a spot move together."""

    projection: Projection
    points: Floats
    of_row: Integers

    @classmethod
    def of(cls, sample: Prepared) -> Self:
        projection = sample.recipe.projection
        assert projection is not None
        points, of_row = np.unique(on_plane(projection, sample.rows.places), False, True, axis=0)
        return cls(projection, points, of_row.ravel())

    def places(self, tables: Floats) -> Floats:
        """Every row's place, for tables of spots."""
        flat = self.projection.from_plane(tables[..., :2])
        return np.concatenate([flat, tables[..., 2:]], axis=-1)[:, self.of_row]


def _region(sample: Prepared, spots: _Spots) -> shapely.Geometry:
    if sample.boundary is not None:
        return flat_boundary(sample.boundary, spots.projection)
    hull = shapely.multipoints(spots.points[:, :2]).convex_hull
    sliver = 1e-6 * (hull.length or 1.0)  # Finds along one line get a region with some width.
    return hull if hull.area > sliver * hull.length else hull.buffer(sliver, quad_segs=1)


@dataclass(frozen=True, eq=False)
class _Even:
    """Uniform over a region's triangles. Heights are uniform about the deposit's own slope."""

    triangles: Floats
    shares: Floats
    slope: Floats | None
    thickness: tuple[float, float]

    @classmethod
    def fit(cls, region: shapely.Geometry, points: Floats) -> Self:
        parts = shapely.get_parts(shapely.constrained_delaunay_triangles(region))
        triangles = shapely.get_coordinates(parts).reshape(-1, 4, 2)[:, :3]
        shares = np.cumsum(shapely.area(parts))
        if points.shape[1] == 2:
            return cls(triangles, shares / shares[-1], None, (0.0, 0.0))
        flat = points[:, :2] - points[:, :2].mean(axis=0)
        slope = np.linalg.lstsq(flat, points[:, 2] - points[:, 2].mean(), rcond=1e-5)[0]
        heights = points[:, 2] - points[:, :2] @ slope
        return cls(triangles, shares / shares[-1], slope, (heights.min(), heights.max()))

    def points(self, generator: Generator, count: int) -> Floats:
        corners = self.triangles[np.searchsorted(self.shares, generator.random(count))]
        along, across = np.sqrt(generator.random((count, 1))), generator.random((count, 1))
        far_side = corners[:, 1] + across * (corners[:, 2] - corners[:, 1])
        flat = corners[:, 0] + along * (far_side - corners[:, 0])
        if self.slope is None:
            return flat
        return np.column_stack(
            [flat, flat @ self.slope + generator.uniform(*self.thickness, count)]
        )


def _draw_even(even: _Even, spots: _Spots, generator: Generator, count: int) -> Floats:
    drawn = even.points(generator, count * len(spots.points))
    return spots.places(drawn.reshape(count, *spots.points.shape))


def uniform(sample: Prepared) -> Draw:
    spots = _Spots.of(sample)
    return partial(_draw_even, _Even.fit(_region(sample, spots), spots.points), spots)


def describe_scatter(sample: Prepared) -> str | None:
    """Where `uniform` scatters locations."""
    region = "their own outline" if sample.boundary is None else "the boundary"
    return f"an even scatter within {region}" if sample.recipe.is_location else None


def _clipped_pool(region: shapely.Geometry, points: Floats, size: int) -> Floats:
    """Points of the Gaussian with these points' mean and covariance, inside the region.

    Gaussian points are kept if inside. Where few are, as among scattered test pits, even points
    are kept by their Gaussian density. Both give the same distribution.
    """
    generator = np.random.default_rng(0)
    mean, root = points.mean(axis=0), square_root(np.cov(points.T))
    flat = points[:, :2]
    even, whitening = _Even.fit(region, flat), np.linalg.pinv(square_root(np.cov(flat.T)), 1e-5)
    slope = np.linalg.lstsq(flat - mean[:2], points[:, 2:] - mean[2:], rcond=1e-5)[0]
    thickness = (points[:, 2:] - flat @ slope).std(axis=0)
    pool = mean + generator.standard_normal((size, len(mean))) @ root
    pool = pool[shapely.intersects_xy(region, pool[:, 0], pool[:, 1])]
    if len(pool) >= size / 5:
        return pool
    offsets = even.points(generator, 10 * size) - mean[:2]
    squares = ((offsets @ whitening) ** 2).sum(axis=1)
    offsets = offsets[generator.random(len(offsets)) < np.exp((squares.min() - squares) / 2)]
    heights = offsets @ slope + thickness * generator.standard_normal((len(offsets), 1))
    return np.vstack([pool, mean + np.hstack([offsets, heights])])


def _draw_from_pool(pool: Floats, spots: _Spots, generator: Generator, count: int) -> Floats:
    return spots.places(pool[generator.integers(len(pool), size=(count, len(spots.points)))])


def concentration(sample: Prepared) -> Draw:
    spots = _Spots.of(sample)
    size = max(10_000, _POOL_PER_SPOT * len(spots.points))
    return partial(
        _draw_from_pool, _clipped_pool(_region(sample, spots), spots.points, size), spots
    )


def _draw_shuffled(spots: _Spots, generator: Generator, count: int) -> Floats:
    return spots.places(shuffled_columns(spots.points, generator, count))


def permute(sample: Prepared) -> Draw:
    return partial(_draw_shuffled, _Spots.of(sample))
