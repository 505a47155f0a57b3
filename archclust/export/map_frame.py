"""From a layer's coordinates to those of the web map."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS, Transformer

from archclust.core.compiled import Floats
from archclust.features.location import Ground, Shapes

#: Leaflet's Mercator projection ends at this latitude.
LAST_LATITUDE = 85.0


def anchors(geometry: gpd.GeoSeries) -> Floats:
    """x, y and z of each point or centroid, in the layer's own units. NaN where there is none."""
    return Ground("local", geometry.crs, use_z=True).places(geometry)


def longitudes_and_latitudes(coordinates: Floats, crs: CRS | None) -> Floats:
    """Rows of x and y in WGS 84. Those that the projection cannot place are not finite."""
    transformer = Transformer.from_crs(crs, 4326, always_xy=True)
    return np.column_stack(transformer.transform(*coordinates.T.copy()))


@dataclass(frozen=True)
class Frame:
    """The coordinates of a web map.

    Attributes
    ----------
    kind
        "degrees" of WGS 84, running on past 180° so that no region is cut; the "local" grid's own
        units; or metres on a "polar" plane, where Mercator's projection does not reach.
    middle
        The longitude on which a map in degrees is centered.
    """

    kind: Literal["degrees", "local", "polar"]
    ground: Ground
    middle: float = 0.0

    @classmethod
    def fit(cls, ground: Ground, coordinates: Floats) -> Self:
        """Choose the frame for some of the layer's x and y."""
        ground = replace(ground, use_z=False)
        if ground.kind == "local":
            return cls("local", ground)
        degrees = longitudes_and_latitudes(coordinates, ground.crs)
        degrees = degrees[np.isfinite(degrees).all(axis=1)]
        if not len(degrees) or (np.abs(degrees[:, 1]) > LAST_LATITUDE).mean() > 0.05:
            return cls("polar", ground)
        # The map's edge goes in the widest gap between the longitudes.
        longitudes = np.sort((degrees[:, 0] + 180) % 360 - 180)
        gaps = np.diff(longitudes, append=longitudes[0] + 360)
        if gaps.max() < 90:  # The whole world keeps the edge at which its outlines are cut.
            return cls("degrees", ground, 180.0 * (degrees[:, 0].max() > 180))
        opposite = longitudes[gaps.argmax()] + gaps.max() / 2
        return cls("degrees", ground, float(opposite % 360 - 180))

    def points(self, coordinates: Floats) -> Floats:
        """Rows of the layer's x and y, on the map."""
        if self.kind == "local":
            return coordinates
        if self.kind == "polar":
            layer = gpd.GeoSeries(shapely.points(coordinates))
            return self.ground.to_plane(self.ground.places(layer))
        degrees = longitudes_and_latitudes(coordinates, self.ground.crs)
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
