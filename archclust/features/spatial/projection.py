"""The one place where geometry becomes numbers, and numbers geometry again."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from archclust.core import Floats
from archclust.data.coordinates.map_projections import distortion, horizontal, map_facts
from archclust.data.coordinates.outliers import NATIONAL_GRID
from archclust.data.coordinates.plausibility import is_off_area, looks_mistyped
from archclust.data.coordinates.shapes import Shapes, centroids

#: The mean radius of the Earth, in metres.
EARTH_RADIUS = 6_371_008.8
#: A map's own metres are kept while they are within this share of the ground's. A sphere is no
#: closer to the Earth's shape.
MOST_DISTORTION = 0.005
#: A map's scale is taken at about this many points, and at the outermost ones.
PROBES = 20


def _is_distorted(points: Floats, crs: CRS) -> bool:
    """Whether a projected CRS's metres are not the ground's, where these points lie."""

    def holds_at(points: Floats) -> bool:
        outermost = points[[*points.argmin(axis=0), *points.argmax(axis=0)]]
        probes = np.vstack([outermost, points[:: len(points) // PROBES + 1]])
        return distortion(probes, crs) <= MOST_DISTORTION

    if holds_at(points):
        return False
    points = points[~looks_mistyped(points, crs)]
    # A GIS puts its project's CRS on a site grid too, whose origin then lies in some far ocean.
    is_site_grid = np.abs(points).max() < NATIONAL_GRID and is_off_area(points, crs)
    return not (is_site_grid or holds_at(points))


def _unit_vectors(longitude: Floats, latitude: Floats) -> Floats:
    ring = np.cos(latitude)
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], -1)


@dataclass(frozen=True)
class Projection:
    """How the coordinates of one layer become centered distances on the ground.

    A *place* is a row of float64. On a plane it is east and north of `origin`. On the globe it is
    east, north and up from `origin`, in three dimensions, so that 180° and the poles are nothing
    special. With `use_z`, height is one more column. The *plane* is two-dimensional in every case:
    on the globe it is Lambert's equal-area projection about `origin`.

    Attributes
    ----------
    kind
        "projected" (a map's metres, where they are true), "globe" (metres; also for a map that
        distorts them) or "local" (the grid's own units).
    scale, z_scale
        Ground units in one unit of the layer; on the globe `scale` is radians.
    origin
        The middle of the layer: x and y, or longitude and latitude in radians.
    grid_unit
        What a local grid's unit is called, if the user has said.
    """

    kind: Literal["projected", "globe", "local"]
    crs: CRS | None
    scale: float = 1.0
    z_scale: float = 1.0
    use_z: bool = False
    origin: tuple[float, float] = (0.0, 0.0)
    grid_unit: str | None = None

    @classmethod
    def fit(cls, geometry: gpd.GeoSeries, use_z: bool = False) -> Self:
        """Choose the case and the origin from the CRS and at most about 2,000 shapes."""
        projection = cls._of_crs(geometry.crs, use_z)
        shapes = np.asarray(geometry.array)
        shapes = shapes[~shapely.is_missing(shapes)]
        anchors = projection._anchors(shapes[:: len(shapes) // 2000 + 1])[:, :2]
        anchors = anchors[np.isfinite(anchors).all(axis=1)]
        if not len(anchors):
            return projection
        facts = map_facts(geometry.crs) if projection.kind == "projected" else None
        if facts and _is_distorted(anchors, geometry.crs):
            projection = replace(projection, kind="globe", scale=facts.radians)
        if projection.kind != "globe":
            return replace(projection, origin=tuple(np.median(anchors, axis=0)))
        x, y, z = np.nanmean(_unit_vectors(*projection._radians(anchors)), axis=0)
        return replace(projection, origin=(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))))

    @classmethod
    def _of_crs(cls, crs: CRS | None, use_z: bool) -> Self:
        flat = None if crs is None else horizontal(crs)
        if crs is None or flat is None or not (flat.is_geographic or flat.is_projected):
            return cls("local", crs, use_z=use_z)
        factors = [axis.unit_conversion_factor for axis in crs.axis_info]
        z_scale = factors[2] if len(factors) > 2 else 1.0 if flat.is_geographic else factors[0]
        return cls("globe" if flat.is_geographic else "projected", crs, factors[0], z_scale, use_z)

    @property
    def unit(self) -> str:
        """The unit of every distance."""
        return (self.grid_unit or "grid units") if self.kind == "local" else "m"

    @property
    def description(self) -> str:
        """How distances are measured, in words."""
        where = {
            "local": f"on a local grid, in {self.grid_unit or 'its own units'}",
            "projected": "in metres on the map projection",
            "globe": "in metres on the globe",
        }
        return where[self.kind] + (", with height" if self.use_z else "")

    def places(self, geometry: gpd.GeoSeries) -> Floats:
        """One place per row: the point, or a shape's centroid. NaN where there is none."""
        anchors = self._anchors(np.asarray(geometry.array))
        flat = self._from_layer(anchors[:, :2])
        return np.column_stack([flat, anchors[:, 2] * self.z_scale]) if self.use_z else flat

    def coordinates(self, places: Floats) -> Floats:
        """The layer's own x, y and perhaps z. A mean of places is lifted to the globe's surface."""
        if self.kind == "globe":
            x, y, z = (self._directions(places) @ self._axes()).T
            flat = np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]) / self.scale
            flat = self._through_degrees(flat, "INVERSE")
        else:
            flat = places[:, :2] / self.scale + self.origin
        has_height = places.shape[1] > self.flat_width
        return np.column_stack([flat, places[:, -1] / self.z_scale]) if has_height else flat

    @property
    def flat_width(self) -> int:
        """The columns of a place before its height."""
        return 3 if self.kind == "globe" else 2

    def to_plane(self, places: Floats) -> Floats:
        """East and north on the plane, without height."""
        if self.kind != "globe":
            return places[..., :2]
        directions = self._directions(places)
        stretch = np.sqrt(2 / np.maximum(1 + directions[..., 2:], 1e-12))
        return directions[..., :2] * stretch * EARTH_RADIUS

    def from_plane(self, plane: Floats) -> Floats:
        """Places, without height, for points of the plane."""
        if self.kind != "globe":
            return plane
        squared = np.minimum((plane**2).sum(axis=-1, keepdims=True) / EARTH_RADIUS**2, 4.0)
        return np.concatenate([plane * np.sqrt(1 - squared / 4), -squared * EARTH_RADIUS / 2], -1)

    def flatten(self, geometry: gpd.GeoSeries) -> Shapes:
        """Shapes on the plane, where areas, buffers and hulls mean what they say."""
        return shapely.transform(
            np.asarray(geometry.array), lambda xy: self.to_plane(self._from_layer(xy))
        )

    def unflatten(self, shapes: Shapes) -> gpd.GeoSeries:
        """Shapes of the plane in the layer's CRS. Vertices move one by one: none is cut at 180°."""
        moved = shapely.transform(shapes, lambda xy: self.coordinates(self.from_plane(xy)))
        return gpd.GeoSeries(moved, crs=self.crs)

    def _anchors(self, shapes: Shapes) -> Floats:
        """x, y and z of each point or centroid, in the layer's units."""
        anchors = np.full((len(shapes), 3), np.nan)
        is_point = shapely.get_type_id(shapes) == shapely.GeometryType.POINT
        points = is_point & ~shapely.is_empty(shapes)
        anchors[points] = shapely.get_coordinates(shapes[points], include_z=True)
        others = np.flatnonzero(~is_point & ~shapely.is_missing(shapes))
        others = others[~shapely.is_empty(shapes[others])]
        if len(others):
            anchors[others, :2] = centroids(self._joined_across_180(shapes[others]))
            vertices, owner = shapely.get_coordinates(
                shapes[others], include_z=True, return_index=True
            )
            anchors[others, 2] = np.bincount(owner, vertices[:, 2]) / np.bincount(owner)
        return anchors

    def _joined_across_180(self, shapes: Shapes) -> Shapes:
        if self.crs is None or not self.crs.is_geographic:
            return shapes
        turn = 2 * np.pi / self.scale
        west, _, east, _ = shapely.bounds(shapes).T
        split = east - west > turn / 2
        shapes = shapes.copy()
        shapes[split] = shapely.transform(
            shapes[split], lambda xy: np.column_stack([xy[:, 0] % turn, xy[:, 1]])
        )
        return shapes

    def _from_layer(self, xy: Floats) -> Floats:
        if self.kind != "globe":
            return (xy - self.origin) * self.scale
        return (_unit_vectors(*self._radians(xy)) @ self._axes().T - [0, 0, 1]) * EARTH_RADIUS

    def _radians(self, xy: Floats) -> tuple[Floats, Floats]:
        longitude, latitude = self._through_degrees(xy, "FORWARD").T * self.scale
        return longitude, latitude

    def _through_degrees(self, xy: Floats, direction: str) -> Floats:
        """Undo or redo a map projection, with NaN off the map. Longitude and latitude pass."""
        if self.crs is None or self.crs.is_geographic:
            return xy
        facts = map_facts(self.crs)
        assert facts is not None  # Without them, a map is never taken to the globe.
        x, y = xy.T.copy()
        moved = np.column_stack(facts.inverse.transform(x, y, direction=direction))
        moved[np.isinf(moved)] = np.nan
        return moved

    def _axes(self) -> Floats:
        """East, north and up at the origin, as rows."""
        longitude, latitude = self.origin
        up = _unit_vectors(np.asarray(longitude), np.asarray(latitude))
        east = np.array([-np.sin(longitude), np.cos(longitude), 0.0])
        return np.array([east, np.cross(up, east), up])

    @staticmethod
    def _directions(places: Floats) -> Floats:
        vectors = places[..., :3] + [0, 0, EARTH_RADIUS]
        return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def anchors(geometry: gpd.GeoSeries) -> Floats:
    """x, y and z of each point or centroid, in the layer's own units. NaN where there is none."""
    return Projection._of_crs(geometry.crs, True)._anchors(np.asarray(geometry.array))


def longitudes_and_latitudes(coordinates: Floats, crs: CRS | None) -> Floats:
    """Rows of x and y in WGS 84. Those that the projection cannot place are not finite."""
    try:
        transformer = Transformer.from_crs(crs, 4326, always_xy=True)
    except ProjError:
        return np.full((len(coordinates), 2), np.nan)
    return np.column_stack(transformer.transform(*coordinates.T.copy()))
