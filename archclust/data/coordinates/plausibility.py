"""Coordinates that cannot be right, and those so far from the rest that they may be mistyped."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from archclust.core import Booleans, Floats
from archclust.data.columns import name_rows
from archclust.data.coordinates.crs import HOW_TO_DECLARE
from archclust.data.spelling import folded, words
from archclust.errors import InputError
from archclust.notes import note
from archclust.wording import listed

SAMPLE = 500
ZONE = re.compile(r"([1-5]?\d|60) ?[c-x]?")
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
    if (far := far_locations(middles, layer.crs)).any():
        places = dict.fromkeys(f"({x:.10g}, {y:.10g})" for x, y in bounds[far, :2])
        note("far_locations", rows=name_rows(layer, far), places=list(places))


def far_locations(points: Floats, crs: CRS | None) -> Booleans:
    """`far_outliers` for a layer's own coordinates. Neighbors across 180° are near."""
    known = points[~np.isnan(points[:, 0]), 0]
    if crs is None or not crs.is_geographic or not len(known):
        return far_outliers(points)
    usual = np.quantile(known[:: len(known) // SAMPLE + 1], 0.5, method="lower")
    turns = np.round((points[:, 0] - usual) / 360)
    return far_outliers(np.column_stack([points[:, 0] - 360 * turns, points[:, 1]]))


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


def check_one_zone(table: pd.DataFrame, eastings: Floats) -> None:
    """Refuse UTM coordinates from several zones, which share no grid."""
    for label, column in table.items():
        name = set(words(label))
        if not name & {"zone", "zona", "huso", "utmzone"}:
            continue
        cells = [
            ZONE.fullmatch(folded(cell)) for cell in column[~np.isnan(eastings)].dropna().unique()
        ]
        zones = sorted({int(cell[1]) for cell in cells if cell})
        if len(zones) < 2 or not all(cells) or not 1e5 < np.nanmedian(eastings) < 9e5:
            continue
        # A bare "zone" may be part of a site, but then its eastings lie close together.
        if name & {"utm", "utmzone"} or np.nanmax(eastings) - np.nanmin(eastings) > 3e5:
            raise OddCoordinates(
                f"Column {label!r} gives the UTM zones {listed(zones)}, whose coordinates cannot "
                "be compared. Convert them to longitude and latitude. If they are all on one "
                f"grid, give {HOW_TO_DECLARE}."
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


RANKED_ROWS = 4096
#: The factor by which the distance from the middle must jump.
JUMP = 3.0
SMALLEST_GROUP = 3
NATIONAL_GRID = 10_000


def far_outliers(points: Floats) -> Booleans:
    """Mark the points that lie so far from all others that they are probably mistakes.

    Distinct points are ranked by their distance from the median point. The few beyond a jump,
    where that distance more than triples, are far; small tables need a wider one. Three or more far
    points that lie together are a real group, unless a lost digit or swapped axes explain them.
    (0, 0), the usual filler for "unknown", needs only to stand well apart.

    Parameters
    ----------
    points
        Shape (n, d), not centered. Rows with NaN are ignored.
    """
    axes = np.array(np.asarray(points, dtype=float).T, order="C")
    usable = np.isfinite(axes).all(axis=0)
    origin = usable & (axes[:2] == 0).all(axis=0)
    far = np.zeros(len(usable), dtype=bool)
    others = usable & ~origin
    if not others.all():
        axes = axes[:, others]
    sample = np.unique(axes[:, :: axes.shape[1] // RANKED_ROWS + 1], axis=1)
    if sample.shape[1] < 3:
        return far
    center = np.median(sample, axis=1)
    spread = _distances(sample, center)
    distance = _distances(axes, center)
    reach = _ordinary_reach(distance, spread)
    if (beyond := distance > reach).any():
        beyond[beyond] = ~_in_real_group(axes[:, beyond].T, center, reach)
        far[others] = beyond
    if origin.any():
        nearest = _distances(axes[:2, distance <= reach], np.zeros(2)).min()
        far[origin] = nearest > np.quantile(spread, 0.9) * (2 + 30 / len(spread))
    return far


def _distances(axes: Floats, center: Floats) -> Floats:
    offsets = axes - center[:, None]
    return np.sqrt(np.einsum("ij,ij->j", offsets, offsets))


def _ordinary_reach(distance: Floats, spread: Floats) -> float:
    """The distance of the last point before the first wide jump that only few lie beyond."""
    outer = distance > JUMP * np.quantile(spread, 0.75, method="lower")
    if not outer.any():
        return float(distance.max())
    steps = np.unique(np.append(distance[outer], distance[~outer].max()))
    distinct = len(spread) * (len(distance) // RANKED_ROWS + 1)
    few = np.arange(len(steps) - 1, 0, -1) <= max(5, distinct / 20)
    wide = steps[1:] > steps[:-1] * (JUMP + 100 / distinct)
    return float(steps[:-1][few & wide].min(initial=steps[-1]))


def _in_real_group(points: Floats, center: Floats, reach: float) -> Booleans:
    distinct = np.unique(points, axis=0)
    if len(distinct) < SMALLEST_GROUP:
        return np.zeros(len(points), dtype=bool)
    from scipy.spatial import KDTree

    width = KDTree(distinct).query(points, k=SMALLEST_GROUP)[0][:, -1]
    together = width <= np.maximum(reach, _distances(points.T, center) / 10)
    if len(center) < 2 or np.abs(center[:2]).min() < NATIONAL_GRID:
        return together
    plan, middle = points[:, :2], center[:2]
    in_range = np.abs(plan - middle) <= reach
    other_magnitude = (np.abs(plan / middle) < 1 / 5) | (np.abs(plan / middle) > 5)
    lost_digit = (in_range[:, ::-1] & other_magnitude).any(axis=1)
    swapped = (np.abs(plan[:, ::-1] - middle) <= reach).all(axis=1)
    return together & ~lost_digit & ~swapped
