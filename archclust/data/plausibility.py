"""Coordinates that cannot be right, and those that are unlikely."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyproj import CRS

from archclust.data.columns import name_rows
from archclust.data.crs import HOW_TO_DECLARE
from archclust.data.notices import Unplaced
from archclust.data.outliers import far_outliers
from archclust.data.spelling import folded, words
from archclust.errors import InputError, counted, listed

SAMPLE = 500
ZONE = re.compile(r"([1-5]?\d|60) ?[c-x]?")
SQUARE_NAMES = {"square", "carre", "cuadro", "cuadricula", "quadrat", "quadrato", "quadrado"}


class LocationError(InputError):
    """The coordinates cannot be used, though the rest of the table can."""


class OddCoordinates(LocationError):
    """The coordinates are possible, but some are no numbers, or they share no grid."""


def check_bounds(table: pd.DataFrame, bounds: NDArray[np.float64], crs: CRS | None) -> list[str]:
    """Refuse impossible coordinates, and note the missing and the unlikely."""
    notes = []
    middle = np.array([bounds[:, 0] + bounds[:, 2], bounds[:, 1] + bounds[:, 3]]) / 2
    missing = np.isnan(middle[0])
    if crs is None:
        notes.append(
            "There is no CRS, so the coordinates are a local grid in their own units. "
            "If they are degrees or a national grid, give crs."
        )
    elif crs.is_geographic and not missing.all():
        _check_degrees(table, bounds)
    if missing.any():
        notes.append(Unplaced(f"There is no location for {name_rows(table, missing)}."))
    if (far := far_locations(middle.T, crs)).any():
        places = dict.fromkeys(f"({x:.10g}, {y:.10g})" for x, y in bounds[far, :2])
        notes.append(
            f"{counted(far.sum(), 'location lies', 'locations lie')} far from all others, and may "
            f"be mistyped: {name_rows(table, far)}, at {listed(places, 5)}."
        )
    return notes


def far_locations(points: NDArray[np.float64], crs: CRS | None) -> NDArray[np.bool_]:
    """`far_outliers` for a layer's own coordinates. Neighbors across 180° are near."""
    known = points[~np.isnan(points[:, 0]), 0]
    if crs is None or not crs.is_geographic or not len(known):
        return far_outliers(points)
    usual = np.quantile(known[:: len(known) // SAMPLE + 1], 0.5, method="lower")
    turns = np.round((points[:, 0] - usual) / 360)
    return far_outliers(np.column_stack([points[:, 0] - 360 * turns, points[:, 1]]))


def _check_degrees(table: pd.DataFrame, bounds: NDArray[np.float64]) -> None:
    """Refuse rows, given by their bounds (n, 4), that cannot be longitude and latitude."""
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


def check_one_zone(table: pd.DataFrame, eastings: NDArray[np.float64]) -> None:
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


def check_one_grid(table: pd.DataFrame, points: NDArray[np.float64]) -> None:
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
