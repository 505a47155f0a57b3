"""Which rows a web map draws, and where. A spot is one distinct point, line or polygon."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core import Booleans, Floats, Integers
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.coordinates.outliers import far_outliers
from archclust.errors import InputError
from archclust.export.orientation import Orientation, has_degrees
from archclust.features.spatial.projection import (
    EARTH_RADIUS,
    Projection,
    Shapes,
    longitudes_and_latitudes,
)
from archclust.result import LEFT_OUT, Clustering
from archclust.wording import counted

Json = dict[str, Any]


#: Leaflet's Mercator projection ends at this latitude.
LAST_LATITUDE = 85.0
#: Where rows are thinned, a class keeps about this many, or all that it has.
FEWEST_OF_A_CLASS = 50
#: Coordinates are kept to about this many digits of the extent.
DIGITS = 7


@dataclass(frozen=True)
class WebProjection:
    """The coordinates of a web map.

    Attributes
    ----------
    kind
        "degrees" of WGS 84, running on past 180° so that no region is cut; the units of a "local"
        grid, or of any that has no degrees; or metres on a "polar" plane, where Mercator's
        projection does not reach.
    middle
        The longitude on which a map in degrees is centered.
    orientation
        The way a local grid's coordinates grow. On the map they grow east and north.
    """

    kind: Literal["degrees", "local", "polar"]
    projection: Projection
    middle: float = 0.0
    orientation: Orientation = field(default_factory=Orientation)

    @classmethod
    def fit(cls, projection: Projection, coordinates: Floats, orientation: Orientation) -> Self:
        """Choose the frame for some of the layer's x and y."""
        projection = replace(projection, use_z=False)
        if not has_degrees(projection.crs):
            kind: Literal["polar", "local"] = "polar" if projection.kind == "globe" else "local"
            return cls(kind, projection, orientation=orientation)
        degrees = longitudes_and_latitudes(coordinates, projection.crs)
        degrees = degrees[np.isfinite(degrees).all(axis=1)]
        if not len(degrees) or (np.abs(degrees[:, 1]) > LAST_LATITUDE).mean() > 0.05:
            return cls("polar", projection)
        # The map's edge goes in the widest step between the longitudes.
        longitudes = np.sort((degrees[:, 0] + 180) % 360 - 180)
        steps = np.diff(longitudes, append=longitudes[0] + 360)
        if steps.max() < 90:  # The whole world keeps the edge at which its outlines are cut.
            return cls("degrees", projection, 180.0 * (degrees[:, 0].max() > 180))
        opposite = longitudes[steps.argmax()] + steps.max() / 2
        return cls("degrees", projection, float(opposite % 360 - 180))

    def points(self, coordinates: Floats) -> Floats:
        """Rows of the layer's x and y, on the map."""
        if self.kind == "local":
            return coordinates[:, self.orientation.order] * self.orientation.signs
        if self.kind == "polar":
            layer = gpd.GeoSeries(shapely.points(coordinates))
            return self.projection.to_plane(self.projection.places(layer))
        degrees = longitudes_and_latitudes(coordinates, self.projection.crs)
        turns = np.round((degrees[:, 0] - self.middle) / 360)
        degrees[:, 0] -= 360 * np.where(np.isfinite(turns), turns, 0)
        return degrees

    def shapes(self, shapes: Shapes) -> Shapes:
        """Shapes on the map. None stands for those that the projection cannot place."""
        moved = shapely.transform(shapes, self.points)
        moved[~np.isfinite(shapely.bounds(moved)).all(axis=1)] = None
        return moved


def geojson(shapes: Shapes, decimals: int) -> list[dict[str, Any] | None]:
    """Shapes as Leaflet takes them, rounded. None stays None."""
    rounded = shapely.transform(shapes, lambda xy: np.round(xy, decimals))
    return [None if shape is None else shape.__geo_interface__ for shape in rounded]


@dataclass(frozen=True, eq=False)
class Spots:
    """The rows on a map.

    Attributes
    ----------
    rows, of_row
        Their positions in the table, and the spot of each.
    points, shapes
        For each spot, in the frame: where its symbol goes, and its shape, which a point lacks.
    notes
        What became of the other rows.
    axes
        The columns that hold the rows' coordinates.
    """

    frame: WebProjection
    rows: Integers
    of_row: Integers
    points: Floats
    shapes: Shapes
    notes: list[str]
    axes: list[str]

    @classmethod
    def of(cls, result: Clustering, most_rows: int, frame: WebProjection | None = None) -> Self:
        """Place the rows that have a location, thinned to about `most_rows`."""
        assert result.projection is not None
        layer = np.asarray(result.table.geometry.array)
        located = np.flatnonzero(~shapely.is_missing(layer) & ~shapely.is_empty(layer))
        rows = located[_thinned(result.row_codes[located] - LEFT_OUT, most_rows)]
        notes = []
        if len(rows) < len(located):
            notes.append(
                f"A random {len(rows):,} of {len(located):,} rows are drawn. Sizes, centers and "
                "outlines are those of all."
            )
        of_row, shapes = _distinct(layer[rows])
        corners = shapely.bounds(shapes)[:, :2]
        frame = frame or WebProjection.fit(result.projection, corners, Orientation.of(result))
        points, is_point = frame.points(corners), _is_point(shapes)
        shapes[is_point] = None
        shapes = frame.shapes(shapes)
        # The centroid of a bent line or polygon may lie outside it.
        points[~is_point] = shapely.bounds(shapely.point_on_surface(shapes[~is_point]))[:, :2]
        placed = np.isfinite(points.sum(axis=1))[of_row]
        if not placed.any():
            raise InputError("No row has a location that can be put on a map.")
        if absent := len(layer) - len(located) + int((~placed).sum()):
            notes.append(f"Not drawn, for want of a location: {counted(absent, 'row')}.")
        of_row, kept = pd.factorize(of_row[placed])
        axes = list(map(str, coordinate_columns(result.table)))
        return cls(frame, rows[placed], of_row, points[kept], shapes[kept], notes, axes)

    @property
    def has_stacks(self) -> bool:
        """Whether any rows share a spot."""
        return len(self.points) < len(self.rows)

    @cached_property
    def outliers(self) -> Booleans:
        """The spots that lie far from the rest."""
        return far_outliers(self.points)

    @cached_property
    def decimals(self) -> int:
        """The decimals that keep points apart at any useful zoom."""
        extent = np.ptp(self._corners(~self.outliers), axis=0).max() or 0.01
        return int(np.clip(DIGITS - np.ceil(np.log10(extent)), 0, 10))

    def encoded(self) -> Json:
        """The points in whole steps from an origin, the shapes, and each row's spot."""
        origin = np.round(np.median(self.points, axis=0), self.decimals)
        x, y = np.round((self.points - origin) * 10.0**self.decimals).T
        drawn = np.flatnonzero(~shapely.is_missing(self.shapes))
        # Large shapes first, so that they cover no small one.
        drawn = drawn[np.argsort(-shapely.area(self.shapes[drawn]), kind="stable")]
        geometries = geojson(self.shapes[drawn], self.decimals)
        return {
            "origin": origin.tolist(),
            "step": 10.0**-self.decimals,
            "x": list(map(int, x.tolist())),
            "y": list(map(int, y.tolist())),
            "shapes": list(zip(drawn.tolist(), geometries, strict=True)),
            "of_row": self.of_row.tolist() if self.has_stacks else None,
        }

    def view(self, boundary: gpd.GeoSeries | None, mask: float | None) -> Json:
        """The first view, which leaves far outliers out, and the view of everything."""
        first = self._corners(~self.outliers)
        if boundary is not None:
            first = np.vstack([first, self.frame.points(shapely.get_coordinates(boundary.array))])
        # A single spot is shown with some ground around it.
        margin = 0.0 if np.ptp(first, axis=0).any() else 2 * (mask or 10.0)
        margin = np.degrees(margin / EARTH_RADIUS) if self.frame.kind == "degrees" else margin
        outliers = self.outliers[self.of_row].sum()
        return {
            "first": _bounds(first, margin),
            "everything": _bounds(np.vstack([first, self._corners(self.outliers)]), margin),
            "outliers": f"Far from the rest: {counted(outliers, 'row')}." if outliers else "",
            "frame": self.frame.kind,
            "unit": self.frame.projection.unit,
            "scale": self.frame.projection.scale if self.frame.kind == "local" else 1.0,
            "signs": self.frame.orientation.signs.tolist(),
            "coarsened": [] if mask is None else self.axes,
        }

    def _corners(self, chosen: Booleans) -> Floats:
        boxes = shapely.bounds(self.shapes[chosen & ~shapely.is_missing(self.shapes)])
        return np.vstack([self.points[chosen], boxes.reshape(-1, 2)])


def _thinned(codes: Integers, most: int) -> Integers:
    """About `most` rows at random, ascending, in which no small class is lost."""
    if len(codes) <= most:
        return np.arange(len(codes))
    sizes = np.bincount(codes)
    fewest = min(FEWEST_OF_A_CLASS, most / len(sizes))
    chances = np.maximum(most / len(codes), fewest / np.maximum(sizes, 1))
    return np.flatnonzero(np.random.default_rng(0).random(len(codes)) < chances[codes])


def _is_point(shapes: Shapes) -> Booleans:
    return shapely.get_type_id(shapes) == shapely.GeometryType.POINT


def _distinct(shapes: Shapes) -> tuple[Integers, Shapes]:
    """Each shape's number among those that differ in plan, and those shapes."""
    is_point, keys = _is_point(shapes), np.empty(len(shapes), np.int64)
    keys[is_point] = pd.factorize(shapely.get_coordinates(shapes[is_point]) @ [1, 1j])[0]
    # Rows that were joined to a site share one object, so its vertices are read once.
    others = shapes[~is_point]
    identities = np.fromiter(map(id, others), np.int64)
    _, firsts, objects = np.unique(identities, return_index=True, return_inverse=True)
    keys[~is_point] = -2 - pd.factorize(shapely.to_wkb(others[firsts]))[0][objects]
    numbers = pd.factorize(keys)[0]
    return numbers, shapes[np.unique(numbers, return_index=True)[1]]


def _bounds(points: Floats, margin: float) -> list[list[float]]:
    """South-west and north-east, rounded outward so that they are no row's coordinates."""
    points = points[np.isfinite(points).all(axis=1), ::-1]
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    step = 10 ** np.floor(np.log10((high - low).max() / 100))
    return np.round([np.floor(low / step) * step, np.ceil(high / step) * step], 12).tolist()
