"""Polygons on the globe, as a flat map must hold them: cut at its edge, and closed at a pole."""

from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS, Transformer

from archclust.core.compiled import Floats
from archclust.features.location import Ground, Shapes

#: Mercator's projection never reaches the poles.
LAST_PROJECTED_LATITUDE = 89.5


def in_degrees(ground: Ground) -> Ground:
    """The same places, with coordinates in degrees of longitude and latitude."""
    return replace(ground, crs=CRS.from_epsg(4326), scale=np.radians(1.0))


def from_degrees(polygons: Shapes, ground: Ground, west: float) -> Shapes:
    """Put counterclockwise polygons in the layer's CRS, on a map whose left edge is at `west`."""
    polygons = shapely.transform(
        polygons, lambda xy: np.column_stack([(xy[:, 0] - west) % 360 + west, xy[:, 1]])
    )
    left, _, right, _ = shapely.bounds(polygons).T
    clockwise = ~shapely.is_ccw(shapely.get_exterior_ring(polygons))
    inside_out = clockwise & (shapely.area(polygons) > 1e-6)
    for position in np.flatnonzero((right - left > 180) | inside_out):
        polygons[position] = _cut_at_edge(shapely.get_coordinates(polygons[position]), west)
    if ground.crs is None or ground.crs.is_geographic:
        return shapely.transform(polygons, lambda xy: xy * (np.radians(1.0) / ground.scale))
    project = Transformer.from_crs(ground.crs.geodetic_crs, ground.crs, always_xy=True).transform
    limit = LAST_PROJECTED_LATITUDE
    return shapely.transform(
        polygons, lambda x, y: project(x, np.clip(y, -limit, limit)), interleaved=False
    )


def _cut_at_edge(ring: Floats, west: float) -> shapely.Geometry:
    """The ground to the left of a ring, in pieces that each lie within the map."""
    ring = np.column_stack([np.unwrap(ring[:, 0], period=360), ring[:, 1]])
    turns = round((ring[-1, 0] - ring[0, 0]) / 360)
    if turns:
        ring = np.vstack([ring, [ring[-1, 0], 90 * turns], [ring[0, 0], 90 * turns]])
    world = shapely.box(west, -90, west + 360, 90)
    copies = [shapely.Polygon(ring + np.array([360 * shift, 0])) for shift in range(-2, 3)]
    pieces = shapely.intersection(repaired(np.array(copies)), world)
    whole = shapely.union_all(pieces[shapely.area(pieces) > 0], grid_size=1e-10)
    holds_both_poles = not turns and not shapely.LinearRing(ring).is_ccw
    return world.difference(whole) if holds_both_poles else whole


def repaired(polygons: Shapes) -> Shapes:
    """Valid polygons, which overlays need."""
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)
