"""The part of the ground that a map shows, to which other layers are cut."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from pyproj import CRS, Transformer

from archclust.core import Floats
from archclust.features.spatial.projection import EARTH_RADIUS, Projection, Shapes

#: Most projections fail at the poles themselves.
_LAST_LATITUDE = 89.9
#: An edge bends with the projection in steps of this share of the window.
_STEP = 0.01


def plane_crs(projection: Projection) -> CRS:
    """The CRS of the ground's plane, for a projection on the globe."""
    longitude, latitude = np.degrees(projection.origin)
    return CRS(proj="laea", lon_0=longitude, lat_0=latitude, R=EARTH_RADIUS)


@dataclass(frozen=True, eq=False)
class Window:
    """A rectangle in a CRS, or in a local grid. Longitudes may run on past 180°.

    Attributes
    ----------
    bounds
        The least x and y, then the greatest.
    """

    crs: CRS | None
    bounds: Floats

    @property
    def side(self) -> float:
        """The longer one, in the units of the CRS."""
        return float((self.bounds[2:] - self.bounds[:2]).max())

    @property
    def in_degrees(self) -> bool:
        return self.crs is not None and self.crs.is_geographic

    def widened(self, share: float) -> Self:
        """With this share of the longer side added all round, as far as the globe goes."""
        bounds = self.bounds + share * self.side * np.array([-1, -1, 1, 1])
        if self.in_degrees:
            bounds[1::2] = np.clip(bounds[1::2], -90, 90)
        return type(self)(self.crs, bounds)

    def bounds_in(self, crs: CRS | None) -> Floats:
        """The bounds in another CRS, which are infinite where it cannot hold the window."""
        if self.crs is None or crs is None or crs == self.crs:
            return self.bounds
        transformer = Transformer.from_crs(self.crs, crs, always_xy=True)
        x, y = self.bounds[::2], self.bounds[1::2]
        if np.isfinite(transformer.transform(*np.meshgrid(x, y))).all():
            west, south, east, north = transformer.transform_bounds(x[0], y[0], x[1], y[1], 50)
            if np.isfinite([west, south, east, north]).all():
                return np.array([west, south, east + 360 * (east < west), north])
        if not crs.is_geographic:
            return np.array([-np.inf, -np.inf, np.inf, np.inf])
        middle = np.nan_to_num(transformer.transform(x.mean(), y.mean())[0], posinf=0)
        return np.array([middle - 179.99, -_LAST_LATITUDE, middle + 179.99, _LAST_LATITUDE])

    def cut(self, shapes: Shapes, crs: CRS | None) -> Shapes:
        """Those parts of some shapes that lie in the window, in its coordinates."""
        bounds = np.clip(self.bounds_in(crs), -1e30, 1e30)
        turns = (-360, 0, 360) if crs is not None and crs.is_geographic else (0,)
        parts = np.concatenate([_clipped(shapes, bounds, turn) for turn in turns])
        if self.crs is None or crs is None or crs == self.crs or not len(parts):
            return parts
        transformer = Transformer.from_crs(crs, self.crs, always_xy=True)

        def move(xy: Floats) -> Floats:
            moved = np.column_stack(transformer.transform(*xy.T.copy()))
            if self.in_degrees:
                near = xy[:, 0] if crs.is_geographic else self.bounds[::2].mean()
                moved[:, 0] += 360 * np.round(np.nan_to_num(near - moved[:, 0]) / 360)
            return moved

        reach = np.ptp(shapely.total_bounds(parts).reshape(2, 2), axis=0).max()
        with np.errstate(invalid="ignore"):
            parts = shapely.transform(shapely.segmentize(parts, _STEP * reach or 1), move)
        return _clipped(parts[np.isfinite(shapely.bounds(parts)).all(axis=1)], self.bounds, 0)


def _clipped(shapes: Shapes, bounds: Floats, shift: float) -> Shapes:
    """The parts within the bounds, once the shapes are moved east by `shift`."""
    box = bounds - [shift, 0, shift, 0]
    own = shapely.bounds(shapes)
    meets = (own[:, :2] <= box[2:]).all(axis=1) & (own[:, 2:] >= box[:2]).all(axis=1)
    parts, own = shapes[meets], own[meets]
    crosses = (own[:, :2] < box[:2]).any(axis=1) | (own[:, 2:] > box[2:]).any(axis=1)
    valid = shapely.make_valid(parts[crosses], method="structure", keep_collapsed=False)
    parts[crosses] = shapely.clip_by_rect(valid, *box)
    parts = parts[~shapely.is_empty(parts)]
    return shapely.transform(parts, lambda xy: xy + np.array([shift, 0])) if shift else parts
