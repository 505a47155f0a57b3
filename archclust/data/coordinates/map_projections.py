"""What a map projection does where the data lie: whether it applies there, and keeps distances."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from archclust.core import Booleans, Floats

#: Data still count as within a CRS's area of use this share of its length past the edge, but at
#: least and at most these degrees.
MARGIN_SHARE, LEAST_MARGIN, MOST_MARGIN = 0.25, 1.0, 3.0
#: The scale of a map is taken over steps of this many metres, in four directions.
STEP = 100.0
_DIRECTIONS = np.array(
    [[1, 0], [0, 1], [np.sqrt(0.5), np.sqrt(0.5)], [np.sqrt(0.5), -np.sqrt(0.5)]]
)


def horizontal(crs: CRS) -> CRS:
    """The map part of a CRS, without its heights or its shift to another datum."""
    if crs.is_compound:
        return horizontal(crs.sub_crs_list[0])
    return horizontal(crs.source_crs) if crs.is_bound and crs.source_crs else crs


class MapFacts(NamedTuple):
    """What PROJ knows of a projected CRS.

    Attributes
    ----------
    inverse
        Gives the CRS's own longitude and latitude.
    metres, radians
        One unit of the map, and one of those angles, which is not always a degree.
    meridian
        Its prime meridian, in degrees east of Greenwich.
    area
        Its area of use, or None.
    """

    inverse: Transformer
    metres: float
    radians: float
    meridian: float
    ellipsoid: Geod
    area: Any

    def degrees(self, points: Floats) -> Floats:
        """Rows of longitude and latitude. NaN off the map."""
        angles = np.column_stack(self.inverse.transform(*points.T.copy()))
        angles[np.isinf(angles)] = np.nan
        return np.degrees(angles * self.radians) + np.array([self.meridian, 0])


def map_facts(crs: CRS) -> MapFacts | None:
    """The facts of a projected CRS, or None where PROJ has no formula for it."""
    return _map_facts(crs.srs)


@lru_cache(maxsize=32)
def _map_facts(definition: str) -> MapFacts | None:
    flat = horizontal(CRS(definition))
    geodetic, meridian, ellipsoid = flat.geodetic_crs, flat.prime_meridian, flat.get_geod()
    if geodetic is None or meridian is None or ellipsoid is None:
        return None
    try:
        inverse = Transformer.from_crs(flat, geodetic, always_xy=True)
    except ProjError:
        return None
    metres, radians = (crs.axis_info[0].unit_conversion_factor for crs in (flat, geodetic))
    east = np.degrees(meridian.longitude * float(meridian.unit_conversion_factor))
    return MapFacts(inverse, metres, radians, east, ellipsoid, flat.area_of_use)


def outside_area(points: Floats, crs: CRS) -> Booleans:
    """Whether each point's longitude, and its latitude, lie outside the CRS's area of use."""
    if (facts := map_facts(crs)) is None or (area := facts.area) is None:
        return np.zeros(points.shape, bool)
    longitude, latitude = facts.degrees(points).T
    width = area.east - area.west + (360 if area.east < area.west else 0)
    margin = min(max(MARGIN_SHARE * max(width, area.north - area.south), LEAST_MARGIN), MOST_MARGIN)
    # Toward the poles, the same margin on the ground spans more longitude.
    sideways = margin / np.cos(np.radians(latitude))
    within = [
        (longitude - area.west + sideways) % 360 <= width + 2 * sideways,
        (area.south - margin <= latitude) & (latitude <= area.north + margin),
    ]
    return ~np.column_stack(within)


def distortion(points: Floats, crs: CRS) -> float:
    """The largest share by which the map's distances differ from the ground's, at these points.

    That is around each point, and from it to the next, since the map's edge may lie between them.
    """
    if (facts := map_facts(crs)) is None:
        return 0.0
    metres = facts.metres
    ends = np.vstack([*(points + _DIRECTIONS[:, None] * STEP / metres), np.roll(points, 1, axis=0)])
    starts = np.tile(points, (len(_DIRECTIONS) + 1, 1))
    on_map = np.hypot(*(ends - starts).T) * metres
    first, second = facts.degrees(np.vstack([starts, ends])).reshape(2, -1, 2)
    on_ground = facts.ellipsoid.inv(*first.T.copy(), *second.T.copy())[2]
    measured = on_map > STEP / 2
    return float(np.fmax.reduce(np.abs(on_ground[measured] / on_map[measured] - 1), initial=0.0))
