"""Points on the ground where they could have lain: their K functions, and random patterns."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely
from numpy.random import Generator
from shapely.affinity import scale

from archclust.core import Floats, Integers
from archclust.core.point_pairs import weighted_pairs
from archclust.errors import InputError
from archclust.features.prepared import Prepared
from archclust.features.recording import lattice_step
from archclust.features.spatial.ground import Ground, convex_hull, spots
from archclust.notes import note

#: Edge weights are taken in rings at most one over this of the largest radius wide.
_RINGS = 128
#: An outline with more corners is simplified for the weights, by this share of its diameter.
_MOST_CORNERS, _TOLERANCE = 200, 5e-4
#: The default radii reach no farther than this many neighbors.
_MOST_NEIGHBORS = 1000


def _diameter(region: shapely.Geometry) -> float:
    return float(np.hypot(*np.ptp(np.reshape(region.bounds, (2, 2)), axis=0)))


def _edges(region: shapely.Geometry) -> Floats:
    """Those of an outline that has every point strictly inside, which is to their left."""
    is_intricate = shapely.get_num_coordinates(region) > _MOST_CORNERS
    margin = _diameter(region) * (_TOLERANCE if is_intricate else 1e-7)
    outline = region.buffer(margin, join_style="mitre").simplify(0.9 * margin)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    corners, owners = shapely.get_coordinates(rings, return_index=True)
    steps = np.diff(corners, axis=0)
    lengths = np.hypot(*steps.T)
    kept = (np.diff(owners) == 0) & (lengths > 0)
    return np.column_stack([corners[:-1][kept], steps[kept] / lengths[kept, None], lengths[kept]])


def _likely_ground(points: Floats) -> shapely.Geometry:
    """The convex hull, widened to the ground that it likely came from (Ripley & Rasson 1977)."""
    hull = convex_hull(points)
    corners = shapely.get_num_coordinates(hull) - 1
    if hull.area <= 1e-9 * hull.length**2 or corners >= len(points):
        raise InputError("These places enclose too little to show their ground. Give a boundary.")
    factor = (1 - corners / len(points)) ** -0.5
    return scale(hull, factor, factor, origin="centroid")


@dataclass(frozen=True, eq=False)
class Pattern:
    """Points on the plane, with their classes from 0.

    Attributes
    ----------
    spot_of_row
        Rows that share a spot have the same number.
    step
        The side of the squares by which the finds were recorded, or 0.
    """

    points: Floats
    classes: Integers
    spot_of_row: Integers
    step: float
    ground: Ground
    edges: Floats
    unit: str

    @classmethod
    def of(cls, prepared: Prepared, classes: Integers) -> Self:
        """Rows that lie within their boundary, if they have one."""
        projection = prepared.recipe.projection
        assert projection is not None
        points = projection.to_plane(prepared.rows.places)
        distinct, of_row = spots(points)
        step = lattice_step(distinct) if len(distinct) < len(points) else 0.0
        offsets = distinct - distinct[0] + step / 2
        if step and (np.abs(offsets % step - step / 2) > step / 20).any():
            step = 0.0  # A slanted grid's squares are taken as any other stacks.
        if prepared.boundary is None:
            ground = Ground(_likely_ground(distinct))
        else:
            ground = Ground.of(points, prepared.boundary, projection)
        reached = ground.region
        if len(ground.holds(points)) < len(points):  # Some lie a hair's breadth over the edge.
            reached = reached.buffer(2e-6 * reached.length, join_style="mitre")
        return cls(points, classes, of_row, step, ground, _edges(reached), projection.unit)

    def note_recording(self) -> None:
        """Say how the random patterns treat rows that share a spot."""
        if self.step and not self.classes.any():
            note("pattern_squares", step=self.step, unit=self.unit)
        elif self._spots < len(self.points) and (not self.classes.any() or self._are_spots_pure):
            note("pattern_stacks")

    @property
    def diameter(self) -> float:
        return _diameter(self.ground.region)

    @property
    def usual_reach(self) -> float:
        """A quarter of the ground's shorter side, or less where the points are very many."""
        region = self.ground.region
        side = np.ptp(np.reshape(region.bounds, (2, 2)), axis=0).min()
        return min(side / 4, np.sqrt(_MOST_NEIGHBORS * region.area / np.pi / len(self.points)))

    @property
    def clark_evans(self) -> float:
        """The mean distance to the nearest neighbor, over that of an endless even scatter."""
        from scipy.spatial import KDTree

        nearest = KDTree(self.points).query(self.points, [2])[0]
        return float(2 * nearest.mean() * np.sqrt(len(self.points) / self.ground.region.area))

    @property
    def _spots(self) -> int:
        return int(self.spot_of_row.max()) + 1

    @property
    def _classes_of_spots(self) -> Integers:
        classes = np.empty(self._spots, np.int64)
        classes[self.spot_of_row] = self.classes
        return classes

    @property
    def _are_spots_pure(self) -> bool:
        return np.array_equal(self._classes_of_spots[self.spot_of_row], self.classes)

    def thinned(self, size: int, seed: int) -> Self:
        """A random part, which has the same K."""
        rows = np.random.default_rng(seed).choice(len(self.points), size, replace=False)
        of_row = np.unique(self.spot_of_row[rows], return_inverse=True)[1]
        return replace(
            self, points=self.points[rows], classes=self.classes[rows], spot_of_row=of_row
        )

    def random(self, generator: Generator) -> Self:
        """The same places with their classes shuffled or, if all are of one, an even scatter."""
        if self.classes.any():
            if self._are_spots_pure:
                shuffled = generator.permutation(self._classes_of_spots)[self.spot_of_row]
                return replace(self, classes=shuffled)
            return replace(self, classes=generator.permutation(self.classes))
        if not self.step:
            return replace(
                self, points=self.ground.scatter(generator, self._spots)[self.spot_of_row]
            )
        points = self.points[:0]
        while len(points) < len(self.points):  # A square whose middle is outside holds none.
            offsets = self.ground.scatter(generator, len(self.points)) - self.points[0]
            squares = self.points[0] + np.rint(offsets / self.step) * self.step
            points = np.vstack([points, self.ground.holds(squares)])
        return replace(self, points=points[: len(self.points)])

    def k_functions(self, radii: Floats) -> Floats:
        """One row, of K. With classes: that of all unlike pairs, then that of each pair in turn."""
        rings = np.linspace(0, radii[-1], _RINGS + 1)[1:]
        rings = np.union1d(radii, rings[np.abs(rings[:, None] - radii).min(axis=1) > rings[0] / 4])
        # A pair that is exactly a radius apart on paper counts.
        pairs = weighted_pairs(self.points, self.classes, self.edges, rings * (1 + 1e-12) + 1e-300)
        pairs, area = pairs[:, rings.searchsorted(radii)], self.ground.region.area
        sizes = np.bincount(self.classes, minlength=len(pairs)).astype(float)
        if len(sizes) == 1:
            return pairs[:, :, 0] * area / (sizes[0] * (sizes[0] - 1))
        first, second = np.triu_indices(len(sizes), 1)
        sums, possible = pairs[first, :, second], np.maximum(sizes[first] * sizes[second], 1)
        return area * np.vstack([sums.sum(axis=0) / possible.sum(), sums / possible[:, None]])
