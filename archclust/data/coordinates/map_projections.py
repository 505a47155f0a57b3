"""What a map projection does where the data lie: whether it applies there, and keeps distances."""

from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from archclust.core import Booleans, Floats

#: Data still count as within a CRS's area of use this share of its length past the edge, but at
#: least and at most these degrees.
MARGIN_SHARE, MARGIN_LIMITS = 0.25, (1.0, 3.0)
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


@lru_cache(maxsize=32)
def inverse_of(crs: CRS) -> Transformer | None:
    """From a projected CRS to its own longitude and latitude. None where PROJ has no formula."""
    flat = horizontal(crs)
    try:
        return Transformer.from_crs(flat, flat.geodetic_crs, always_xy=True)
    except ProjError:
        return None


def radians_per_unit(crs: CRS) -> float:
    """The unit of a CRS's longitude and latitude, which is not always the degree."""
    geodetic = horizontal(crs).geodetic_crs
    assert geodetic is not None
    return geodetic.axis_info[0].unit_conversion_factor


def _degrees(points: Floats, crs: CRS) -> Floats:
    """Longitude from the CRS's own prime meridian, and latitude. NaN off the map."""
    inverse = inverse_of(crs)
    assert inverse is not None
    angles = np.column_stack(inverse.transform(*points.T.copy()))
    return np.degrees(np.where(np.isfinite(angles), angles, np.nan) * radians_per_unit(crs))


def outside_area(points: Floats, crs: CRS) -> Booleans:
    """Whether each point's longitude, and its latitude, lie outside the CRS's area of use."""
    flat = horizontal(crs)
    area, meridian = flat.area_of_use, flat.prime_meridian
    if area is None or meridian is None or inverse_of(crs) is None:
        return np.zeros(points.shape, bool)
    longitude, latitude = _degrees(points, crs).T
    longitude += np.degrees(meridian.longitude * float(meridian.unit_conversion_factor))
    width = area.east - area.west + (360 if area.east < area.west else 0)
    margin = np.clip(MARGIN_SHARE * max(width, area.north - area.south), *MARGIN_LIMITS)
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
    flat = horizontal(crs)
    ellipsoid = flat.get_geod()
    if ellipsoid is None or inverse_of(crs) is None:
        return 0.0
    metres = flat.axis_info[0].unit_conversion_factor
    ends = np.vstack([*(points + _DIRECTIONS[:, None] * STEP / metres), np.roll(points, 1, axis=0)])
    starts = np.tile(points, (len(_DIRECTIONS) + 1, 1))
    on_map = np.hypot(*(ends - starts).T) * metres
    first, second = np.split(_degrees(np.vstack([starts, ends]), crs), 2)
    on_ground = ellipsoid.inv(*first.T.copy(), *second.T.copy())[2]
    measured = on_map > STEP / 2
    return float(np.fmax.reduce(np.abs(on_ground[measured] / on_map[measured] - 1), initial=0.0))
