"""The coordinates in which a map is drawn."""

from dataclasses import dataclass
from typing import Literal, Self

import geopandas as gpd
import numpy as np
import shapely

from archclust.core.compiled import Floats
from archclust.export.globe import in_degrees
from archclust.features.boundary import flat_boundary
from archclust.features.location import EARTH_RADIUS, Ground, Shapes

#: Data that reach farther than this from their middle, in metres, need a map of the world.
WIDEST_REGION = 7_000_000.0


@dataclass(frozen=True)
class Sheet:
    """A "grid" has the layer's coordinates, a "region" the ground's plane, a "world" degrees."""

    ground: Ground
    kind: Literal["grid", "region", "world"]

    @classmethod
    def fit(cls, ground: Ground, near: Floats) -> Self:
        """The sheet for these points of the ground's plane."""
        if ground.kind != "globe":
            return cls(ground, "grid")
        return cls(ground, "world" if np.hypot(*near.T).max() > WIDEST_REGION else "region")

    def points(self, plane: Floats) -> Floats:
        """Points of the ground's plane, on the sheet."""
        if self.kind == "region":
            return plane
        ground = in_degrees(self.ground) if self.kind == "world" else self.ground
        return ground.coordinates(ground.from_plane(plane))

    def shapes(self, geometry: gpd.GeoSeries) -> Shapes:
        """Shapes in the layer's CRS, on the sheet."""
        if self.kind == "region":
            return self.ground.flatten(geometry)
        if self.kind == "grid":
            return np.asarray(geometry.array)
        shapes = np.asarray(geometry.to_crs(4326).array)
        east = shapely.bounds(shapes)[:, 0] >= 180
        return np.where(east, shapely.transform(shapes, lambda xy: xy - [360, 0]), shapes)

    def boundary(self, boundary: gpd.GeoSeries | None) -> Shapes:
        """The boundary's one shape, or none."""
        if boundary is None:
            return np.empty(0, object)
        if self.kind == "region":
            return np.array([flat_boundary(boundary, self.ground)])
        return self.shapes(boundary)

    @property
    def unit(self) -> float:
        """Ground units in one unit of the sheet."""
        return {"grid": self.ground.scale, "region": 1.0}.get(self.kind, EARTH_RADIUS * np.pi / 180)

    @property
    def axis_names(self) -> tuple[str, str]:
        """What its two coordinates are called."""
        if self.kind != "grid":
            return "East of the middle (m)", "North of the middle (m)"
        if self.ground.kind == "local":
            return "x", "y"
        unit = {1.0: " (m)", 0.3048: " (ft)", 1000.0: " (km)"}.get(round(self.unit, 4), "")
        return f"Easting{unit}", f"Northing{unit}"
