"""Coordinates that cannot be right, and those so far from the rest that they may be mistyped."""

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from archclust.core import Booleans, Floats
from archclust.data.columns import name_rows
from archclust.data.coordinates.crs import HOW_TO_DECLARE, crs_name
from archclust.data.coordinates.map_projections import outside_area
from archclust.data.coordinates.outliers import far_outliers
from archclust.data.spelling import words
from archclust.errors import InputError
from archclust.notes import note

SAMPLE = 500
#: What people type for an unknown coordinate, with either sign.
FILLERS = (0, 999, 9999, 99999, 999999, 9999999)
#: No coordinate has more digits than this before its decimal mark.
MOST_DIGITS = 8
#: A mended point may lie outside the ordinary ones by this share of their extent.
MARGIN = 0.5
SQUARE_NAMES = {"square", "carre", "cuadro", "cuadricula", "quadrat", "quadrato", "quadrado"}


class LocationError(InputError):
    """The coordinates cannot be used, though the rest of the table can."""


class OddCoordinates(LocationError):
    """The coordinates are possible, but some are no numbers, or they share no grid."""


def note_locations(layer: gpd.GeoDataFrame, *, name_missing: bool) -> None:
    """Note a local grid, the rows far from the rest and, if asked, those without a location."""
    bounds = shapely.bounds(np.asarray(layer.geometry.array))
    middles = (bounds[:, :2] + bounds[:, 2:]) / 2
    if layer.crs is None:
        note("local_grid")
    if name_missing and (missing := np.isnan(middles[:, 0])).any():
        note("no_location", rows=name_rows(layer, missing))
    if layer.crs is not None and is_off_area(middles, layer.crs):
        note("outside_crs", crs=crs_name(layer.crs))
    far = far_locations(middles, layer.crs)
    mistyped = _explained(middles, far, layer.crs)
    for code, rows in (("far_locations", mistyped), ("lone_locations", far & ~mistyped)):
        if rows.any():
            places = dict.fromkeys(f"({x:.10g}, {y:.10g})" for x, y in bounds[rows, :2])
            note(code, rows=name_rows(layer, rows), places=list(places))


def far_locations(points: Floats, crs: CRS | None) -> Booleans:
    """`far_outliers` for a layer's own coordinates. Neighbors across 180° are near."""
    if crs is None or not crs.is_geographic or np.isnan(points[:, 0]).all():
        return far_outliers(points)
    return far_outliers(_unwrapped(points, _usual_longitude(points)))


def _usual_longitude(points: Floats) -> float:
    known = points[~np.isnan(points[:, 0]), 0]
    return float(np.quantile(known[:: len(known) // SAMPLE + 1], 0.5, method="lower"))


def _unwrapped(points: Floats, usual: float) -> Floats:
    """Longitude and latitude, with each longitude within 180° of the usual one."""
    turns = np.round((points[:, 0] - usual) / 360)
    return np.column_stack([points[:, 0] - 360 * turns, points[:, 1]])


def looks_mistyped(points: Floats, crs: CRS | None) -> Booleans:
    """Mark those `far_locations` that a slip would explain. The others are lone sites.

    A slip is a filler such as (0, 0), a lost or extra digit or decimal mark, a flipped sign, or
    swapped axes. It explains a point if undoing it puts the point among the ordinary ones. A point
    far north or south of its projected CRS's area of use counts as mistyped too.

    Parameters
    ----------
    points
        The layer's own x, y and perhaps z, of shape (n, d). Rows with NaN are ignored.
    """
    return _explained(points, far_locations(points, crs), crs)


def _explained(points: Floats, far: Booleans, crs: CRS | None) -> Booleans:
    if not far.any():
        return far
    in_degrees = crs is not None and crs.is_geographic
    ordinary = points[~far]
    if in_degrees:
        points, ordinary = points[:, :2], _unwrapped(ordinary, _usual_longitude(ordinary))
    low, high = np.nanmin(ordinary, axis=0), np.nanmax(ordinary, axis=0)
    middle, reach = (low + high) / 2, (high - low) * (0.5 + MARGIN)

    def are_ordinary(cells: Floats) -> Booleans:
        offsets = cells - middle
        if in_degrees:
            wrapped = (offsets[:, 0] + 180) % 360 - 180
            offsets[:, 0] = np.where(np.abs(cells[:, 0]) <= 360, wrapped, np.inf)
        return np.abs(offsets) <= reach

    typed = points[far]
    mended = np.isin(np.abs(typed), FILLERS)
    for cells in _readings(typed, 1 if in_degrees else MOST_DIGITS):
        mended |= are_ordinary(cells)
    swapped = np.column_stack([typed[:, 1::-1], typed[:, 2:]])
    explained = far.copy()
    explained[far] = mended.all(axis=1) | (are_ordinary(swapped) | are_ordinary(-swapped)).all(
        axis=1
    )
    if crs is not None and crs.is_projected and not is_off_area(ordinary, crs):
        explained[far] |= outside_area(typed[:, :2], crs)[:, 1]
    return explained


def _readings(typed: Floats, most_shift: int) -> Iterator[Floats]:
    """The numbers as they are, and what each slip could have made them from. NaN if it cannot."""
    yield typed
    yield -typed
    for shift in range(1, most_shift + 1):
        yield typed * 10.0**shift
        yield typed / 10.0**shift
    size, sign = np.abs(typed), np.where(typed < 0, -1, 1)
    for place in 10.0 ** np.arange(MOST_DIGITS + 1):
        before, after = np.divmod(size, place)
        yield np.where(before > 0, sign * (before // 10 * place + after), np.nan)
        can_precede = (size >= place / 10) | (place == 1)
        for digit in range(10):
            yield np.where(can_precede, sign * ((before * 10 + digit) * place + after), np.nan)


def _middle(points: Floats) -> Floats:
    """The median x and y of some of the rows that have them. NaN if none has."""
    some = points[:: len(points) // SAMPLE + 1, :2]
    some = some if np.isfinite(some[:, 0]).sum() > SAMPLE / 10 else points[:, :2]
    some = some[np.isfinite(some[:, 0])]
    return np.median(some, axis=0) if len(some) else np.full(2, np.nan)


def is_off_area(points: Floats, crs: CRS) -> bool:
    """Whether most points lie well outside the area that a projected CRS is made for."""
    if not crs.is_projected or np.isnan(middle := _middle(points)).any():
        return False
    return bool(outside_area(middle[None], crs).any())


def check_axis_order(points: Floats, crs: CRS | None, remedy: str, *, is_declared: bool) -> None:
    """Refuse coordinates that lie outside their CRS's area, and within it once they are swapped.

    Near the equator, a layer that a GIS carried far east of its UTM zone looks the same. So where
    the CRS is the layer's own and not `is_declared` by the user, the latitude must be wrong too.
    """
    if crs is None or not is_off_area(points, crs):
        return
    middle = _middle(points)
    typed, swapped = outside_area(np.array([middle, middle[::-1]]), crs)
    if not swapped.any() and (is_declared or typed[1]):
        raise LocationError(
            f"The coordinates lie outside the area of use of {crs_name(crs)}, and within it if x "
            f"and y are swapped. Here x is always the easting: {remedy}. Or correct crs."
        )


def check_degrees(table: pd.DataFrame, bounds: Floats, crs: CRS | None) -> None:
    """Refuse rows, given by their bounds (n, 4), that cannot be longitude and latitude."""
    if crs is None or not crs.is_geographic:
        return
    longitude = (bounds[:, 0] < -360) | (bounds[:, 2] > 360)
    latitude = (bounds[:, 1] < -90) | (bounds[:, 3] > 90)
    wrong = longitude | latitude
    if not wrong.any():
        return
    first = bounds[wrong.argmax()]
    where = f"{name_rows(table, wrong)}; the first is at ({first[0]:.10g}, {first[1]:.10g})"
    most = 2 * wrong.sum() > np.isfinite(bounds[:, 0]).sum()
    if most and (longitude.any() or np.nanmax(np.abs(bounds)) > 180):
        raise LocationError(
            f"The coordinates are labelled as degrees, but look like metres: {where}. "
            f"Say what they are with {HOW_TO_DECLARE}."
        )
    what = "Latitude is past 90°" if latitude.any() else "Longitude is past 360°"
    raise LocationError(
        f"{what} in {where}. Longitude and latitude may be swapped, or a decimal mark lost. "
        "Correct the cells, list a code for 'unknown' in missing_values, or, if these are not "
        f"degrees, give {HOW_TO_DECLARE}."
    )


def check_one_grid(table: pd.DataFrame, points: Floats) -> None:
    """Refuse x and y that start again in each excavation square, so that all squares overlap."""
    for label, column in table.items():
        if set(words(label)) - {"no", "id", "name"} not in [{name} for name in SQUARE_NAMES]:
            continue
        places = pd.DataFrame(points)
        squares = places.groupby(pd.factorize(column)[0])
        spans = (squares.max() - squares.min())[squares.size() >= 5].drop(-1, errors="ignore")
        whole = places.quantile(0.99) - places.quantile(0.01)
        if len(spans) >= 3 and (spans.median() > 0.6 * whole).all() and whole.max() <= 1000:
            raise OddCoordinates(
                f"The finds of each {label!r} cover the same x and y, which seem to be measured "
                "from the square's own corner. Add each square's origin to them. If they are on "
                "one grid, give crs='local'."
            )
