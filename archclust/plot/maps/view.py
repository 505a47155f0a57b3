"""The coordinates of a printed map, and how much ground a step in each covers."""

from dataclasses import astuple, dataclass, field, replace
from typing import Self

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes

from archclust.core import Floats
from archclust.export.backdrops.window import Window, plane_crs
from archclust.export.orientation import Orientation
from archclust.features.spatial.boundaries import flat_boundary
from archclust.features.spatial.projection import EARTH_RADIUS, Projection, Shapes, anchors

#: Where data reach farther than this from their middle, in metres, no one scale holds.
WIDEST_REGION = 7_000_000.0
#: The layer's own coordinates are given up where they spread the rows this many times too far.
_MOST_STRETCH = 1.5
#: The scale is measured over this many degrees, or over one unit of a projection.
_STEP = 1e-4


@dataclass(frozen=True)
class View:
    """The layer's own coordinates or, across 180° and round a pole, the ground's plane.

    Own coordinates are put in the `orientation`'s order, and the axes along which they grow to the
    west or the south are reversed.

    Attributes
    ----------
    units
        The ground in one unit across the map and in one unit up it, at its middle.
    latitude
        Of that middle, on a map in degrees.
    is_wide
        Whether it shows so much of the world that it has no scale.
    """

    projection: Projection
    is_own: bool = True
    orientation: Orientation = field(default_factory=Orientation)
    units: tuple[float, float] = (1.0, 1.0)
    latitude: float = 0.0
    is_wide: bool = False

    @classmethod
    def fit(cls, projection: Projection, near: gpd.GeoSeries, orientation: Orientation) -> Self:
        """The view of these shapes."""
        own = cls(projection, True, orientation, (projection.scale, projection.scale))
        if projection.kind != "globe":
            return own
        points, plane = own.points(near), cls(projection, False).points(near)
        middle = points.min(axis=0) / 2 + points.max(axis=0) / 2
        own = replace(own, units=own.units_at(middle), latitude=middle[1])
        if np.hypot(*plane.T).max() > WIDEST_REGION:
            unit = EARTH_RADIUS * projection.scale if own.in_degrees else 1.0
            return replace(own, units=(unit, unit), is_wide=True)
        spread = np.hypot(*np.ptp(points, axis=0) * own.units)
        is_fair = spread <= _MOST_STRETCH * np.hypot(*np.ptp(plane, axis=0))
        is_round_a_pole = own.in_degrees and np.ptp(points[:, 0]) > 180
        return (
            own
            if is_fair and not is_round_a_pole and min(own.units) > 0
            else cls(projection, False)
        )

    @property
    def in_degrees(self) -> bool:
        """Whether its coordinates are longitude and latitude."""
        crs = self.projection.crs
        return self.is_own and crs is not None and crs.is_geographic

    @property
    def aspect(self) -> float:
        """How much longer a unit up the map is drawn than one across it."""
        ratio = self.units[1] / self.units[0]
        return 1.0 if abs(ratio - 1) < 0.01 and not self.in_degrees else ratio

    def units_at(self, place: Floats) -> tuple[float, float]:
        """As `units`, at any place on the map."""
        if not self.is_own or self.projection.kind != "globe":
            return self.units
        step = _STEP if self.in_degrees else 1.0
        ends = (place + step * np.array([[0, 0], [1, 0], [0, -1]]))[:, self.orientation.order]
        flat = replace(self.projection, use_z=False)
        places = flat.places(gpd.GeoSeries(shapely.points(ends)))
        across, up = np.linalg.norm(places[1:] - places[0], axis=1) / step
        return float(across), float(up)

    def points(self, geometry: gpd.GeoSeries) -> Floats:
        """Each point or centroid, on the map."""
        if self.is_own:
            return anchors(geometry)[:, self.orientation.order]
        return self.projection.to_plane(self.projection.places(geometry))

    def shapes(self, geometry: gpd.GeoSeries) -> Shapes:
        """Shapes in the layer's CRS, on the map."""
        if self.is_own:
            return self.ordered(np.asarray(geometry.array))
        return self.projection.flatten(geometry)

    def ordered(self, shapes: Shapes) -> Shapes:
        """Shapes in the coordinates of the `window`, on the map."""
        return shapely.transform(shapes, lambda xy: xy[:, self.orientation.order])

    def boundary(self, boundary: gpd.GeoSeries | None) -> Shapes:
        """The boundary's one shape, or none."""
        if boundary is None:
            return np.empty(0, object)
        if self.is_own:
            return self.shapes(boundary)
        return np.array([flat_boundary(boundary, self.projection)])

    def window(self, ax: Axes) -> Window:
        """What axes whose limits are set show."""
        limits = np.sort([ax.get_xlim(), ax.get_ylim()])[self.orientation.order]
        crs = self.projection.crs if self.is_own else plane_crs(self.projection)
        return Window(crs, limits.T.ravel())

    @property
    def axis_names(self) -> tuple[str, str]:
        """What its two coordinates are called, if they are lengths."""
        if not self.is_own:
            return "East of the middle (m)", "North of the middle (m)"
        directions, (across, up) = astuple(self.orientation), self.orientation.order
        crs, unit = self.projection.crs, self.projection.grid_unit
        if self.projection.kind == "local" or crs is None:
            is_usual = self.orientation == Orientation()
            names = []
            for axis, direction in zip("xy", directions, strict=True):
                remarks = ", ".join(filter(None, [unit, "" if is_usual else f"to the {direction}"]))
                names.append(f"{axis} ({remarks})" if remarks else axis)
        else:
            factor = round(crs.axis_info[0].unit_conversion_factor, 4)
            unit = {1.0: " (m)", 0.3048: " (ft)", 1000.0: " (km)"}.get(factor, "")
            names = [f"{direction.capitalize()}ing{unit}" for direction in directions]
        return names[across], names[up]
