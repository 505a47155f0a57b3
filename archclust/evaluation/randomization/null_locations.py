"""Null models for locations: an even scatter, and one concentration, within a region."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.random import Generator

from archclust.core import Floats, Integers
from archclust.core.mixtures.concentrations import best_single
from archclust.evaluation.randomization.null_values import Draw, shuffled_columns, square_root
from archclust.features.prepared import Prepared
from archclust.features.spatial import ground
from archclust.features.spatial.counts import Units, repeats, spread_evenly
from archclust.features.spatial.ground import Ground
from archclust.features.spatial.projection import Projection

#: The concentration is drawn from a pool of this many points for each spot, and at least 10,000.
_POOL_PER_SPOT = 25
#: For counts, the limits of that pool, and the finds to which the concentration is fitted.
_COUNTED_POOL, _FITTED_FINDS = (100_000, 500_000), 2000


@dataclass(frozen=True, eq=False)
class _Spots:
    """The distinct locations on the plane, and each row's spot. Rows on a spot move together."""

    projection: Projection
    points: Floats
    of_row: Integers
    ground: Ground

    @classmethod
    def of(cls, sample: Prepared) -> Self:
        projection = sample.recipe.projection
        assert projection is not None
        points, of_row = ground.spots(ground.on_plane(projection, sample.rows.places))
        return cls(projection, points, of_row, Ground.of(points, sample.boundary, projection))

    def places(self, tables: Floats) -> Floats:
        """Every row's place, for tables of spots."""
        flat = self.projection.from_plane(tables[..., :2])
        return np.concatenate([flat, tables[..., 2:]], axis=-1)[:, self.of_row]


def _draw_even(spots: _Spots, generator: Generator, count: int) -> Floats:
    drawn = spots.ground.scatter(generator, count * len(spots.points))
    return spots.places(drawn.reshape(count, *spots.points.shape))


def _draw_units(places: Floats, of_row: Integers, generator: Generator, count: int) -> Floats:
    used, of_row = np.unique(of_row, return_inverse=True)
    drawn = [generator.choice(len(places), len(used), replace=False) for _ in range(count)]
    return places[np.array(drawn)[:, of_row]]


def _frame(sample: Prepared) -> Units | None:
    """The counted units, where they stay in place and only their counts are drawn."""
    units, projection = sample.units, sample.recipe.projection
    is_flat = projection is not None and not projection.use_z
    return units if units and units.are_whole_frame and is_flat else None


def uniform(sample: Prepared) -> Draw:
    if (units := _frame(sample)) and sample.recipe.projection:
        of_row = np.searchsorted(units.positions, sample.positions)
        return partial(_draw_units, sample.recipe.projection.from_plane(units.plane), of_row)
    return partial(_draw_even, _Spots.of(sample))


def describe_scatter(sample: Prepared) -> str | None:
    """Where `uniform` scatters locations."""
    if _frame(sample):
        return "the counts shuffled among the same places"
    region = "their own outline" if sample.boundary is None else "the boundary"
    return f"an even scatter within {region}" if sample.recipe.is_location else None


def _clipped_pool(within: Ground, points: Floats, size: int) -> Floats:
    """Points of the Gaussian with these points' mean and covariance, inside the region.

    Gaussian points are kept if inside. Where few are, as among scattered test pits, even points
    are kept by their Gaussian density. Both give the same distribution.
    """
    generator = np.random.default_rng(0)
    mean, root = points.mean(axis=0), square_root(np.cov(points.T))
    flat = points[:, :2]
    whitening = np.linalg.pinv(square_root(np.cov(flat.T)), 1e-5)
    slope = np.linalg.lstsq(flat - mean[:2], points[:, 2:] - mean[2:], rcond=1e-5)[0]
    thickness = (points[:, 2:] - flat @ slope).std(axis=0)
    pool = within.holds(mean + generator.standard_normal((size, len(mean))) @ root)
    if len(pool) >= size / 5:
        return pool
    offsets = within.scatter(generator, 10 * size)[:, :2] - mean[:2]
    squares = ((offsets @ whitening) ** 2).sum(axis=1)
    offsets = offsets[generator.random(len(offsets)) < np.exp((squares.min() - squares) / 2)]
    heights = offsets @ slope + thickness * generator.standard_normal((len(offsets), 1))
    return np.vstack([pool, mean + np.hstack([offsets, heights])])


def _draw_from_pool(pool: Floats, spots: _Spots, generator: Generator, count: int) -> Floats:
    return spots.places(pool[generator.integers(len(pool), size=(count, len(spots.points)))])


def _pool_of_one(within: Ground, points: Floats, size: int) -> Floats:
    """Points of the single concentration that fits best, with its long tails and background."""
    (middle, scaling, log_volume), generator = ground.to_units(points), np.random.default_rng(0)
    single = best_single((points - middle) @ scaling, within.log_density + log_volume)
    degrees, (weight, _) = single.model.degrees, single.weights
    if np.isinf(degrees) and np.isinf(single.model.log_background):
        return _clipped_pool(within, points, size)
    offsets = generator.standard_normal((size, len(middle))) @ square_root(single.covariances[0])
    if np.isfinite(degrees):
        offsets *= np.sqrt(degrees / generator.chisquare(degrees, (size, 1)))
    heap = within.holds(middle + (single.means[0] + offsets) @ np.linalg.inv(scaling))
    heap = heap[: round(weight * size)]
    if len(heap) < weight * size / 5:
        return _clipped_pool(within, points, size)
    rest = round(len(heap) * (1 - weight) / weight) if len(heap) else size
    return np.vstack([heap, within.scatter(generator, rest)])


def _draw_counts(
    places: Floats, shares: Floats, spread: Floats, rows: int, generator: Generator, count: int
) -> Floats:
    weights = shares * generator.gamma(1 / spread, spread, (count, len(shares))) + 1e-300
    return places[np.array([spread_evenly(own, rows) for own in weights])]


def _counted_concentration(sample: Prepared, units: Units, projection: Projection) -> Draw:
    """One heap over the units, whose counts vary about it as much as neighbors' do."""
    finds = units.scattered(units.positions, units.plane, _FITTED_FINDS)
    size = int(np.clip(_POOL_PER_SPOT * len(units.plane), *_COUNTED_POOL))
    pool = _pool_of_one(Ground.of(finds, sample.boundary, projection), finds, size)
    apart, nearest = units.tree.query(pool)
    shares = np.bincount(nearest[apart <= units.spacings[nearest]], minlength=len(units.plane))
    reached = np.flatnonzero(shares)
    shares, places = shares[reached] / shares.sum(), projection.from_plane(units.plane[reached])
    means = shares * repeats(units.counts[units.counts > 0]).sum()
    # A count of mean m has a squared coefficient of variation of 1 / m + φ.
    spread = units.overdispersion + 1 / np.maximum(means, 1e-3)
    return partial(_draw_counts, places, shares, spread, len(sample))


def concentration(sample: Prepared) -> Draw:
    if (units := _frame(sample)) and sample.recipe.projection:
        return _counted_concentration(sample, units, sample.recipe.projection)
    spots = _Spots.of(sample)
    size = max(10_000, _POOL_PER_SPOT * len(spots.points))
    return partial(_draw_from_pool, _pool_of_one(spots.ground, spots.points, size), spots)


def _draw_shuffled(spots: _Spots, generator: Generator, count: int) -> Floats:
    return spots.places(shuffled_columns(spots.points, generator, count))


def permute(sample: Prepared) -> Draw:
    return partial(_draw_shuffled, _Spots.of(sample))
