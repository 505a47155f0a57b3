"""Coordinate reference systems: naming, checking and aligning them."""

import re
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import ProjError

from archclust.data.columns import name_rows
from archclust.data.spelling import folded, words
from archclust.errors import InputError, listed

ZONE = re.compile(r"([1-5]?\d|60) ?[c-x]?")
LOCAL = "local"
HOW_TO_DECLARE = "crs (such as 'EPSG:32633', or 'local' for a site grid)"


def parse_crs(crs: Any) -> CRS | None:
    """Read the user's `crs`: whatever pyproj takes, or "local" for none."""
    if crs is None or (isinstance(crs, str) and crs.strip().casefold() == LOCAL):
        return None
    try:
        return CRS.from_user_input(int(crs) if str(crs).isdecimal() else crs)
    except ProjError:
        raise InputError(f"{crs!r} is not a known CRS. Correct {HOW_TO_DECLARE}.") from None


def crs_name(crs: CRS | None) -> str:
    """Name a CRS for people: "WGS 84 (EPSG:4326)"."""
    if crs is None:
        return "none (a local grid)"
    code = crs.to_authority(min_confidence=100)
    return f"{crs.name} ({':'.join(code)})" if code else crs.name


def check_degrees(table: pd.DataFrame, bounds: NDArray[np.float64]) -> None:
    """Refuse rows, given by their bounds (n, 4), that cannot be longitude and latitude."""
    longitude = (bounds[:, 0] < -360) | (bounds[:, 2] > 360)
    latitude = (bounds[:, 1] < -90) | (bounds[:, 3] > 90)
    wrong = longitude | latitude
    if not wrong.any():
        return
    first = bounds[wrong.argmax()]
    where = f"{name_rows(table, wrong)}; the first is at x {first[0]:.10g}, y {first[1]:.10g}"
    most = 2 * wrong.sum() > np.isfinite(bounds[:, 0]).sum()
    if most and (longitude.any() or np.nanmax(np.abs(bounds)) > 180):
        raise InputError(
            f"The coordinates are labelled as degrees, but look like metres: {where}. "
            f"Say what they are with {HOW_TO_DECLARE}."
        )
    what = "Latitude is past 90°" if latitude.any() else "Longitude is past 360°"
    raise InputError(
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
            raise InputError(
                f"Column {label!r} gives the UTM zones {listed(zones)}, whose coordinates cannot "
                "be compared. Convert them to longitude and latitude. If they are all on one "
                f"grid, or location is not needed, give {HOW_TO_DECLARE}."
            )


def align(layer: gpd.GeoDataFrame, to: gpd.GeoDataFrame) -> tuple[gpd.GeoDataFrame, list[str]]:
    """Bring a layer to the CRS of another, and say what was done.

    Where only one of them has a CRS, they are taken to share it if their extents overlap.
    """
    if layer.crs == to.crs:
        return layer, []
    if layer.crs is not None and to.crs is not None:
        step = f"from {crs_name(layer.crs)} to {crs_name(to.crs)}"
        try:
            moved = layer.to_crs(to.crs)
        except ProjError:
            raise InputError(f"A layer cannot be converted {step}. Check both CRSs.") from None
        if np.isinf(moved.total_bounds).any():
            raise InputError(f"A layer falls off the map when converted {step}. Check both CRSs.")
        return moved, [f"A layer was converted {step}."]
    known = crs_name(layer.crs or to.crs)
    ours, theirs = layer.total_bounds, to.total_bounds
    if (ours[:2] > theirs[2:]).any() or (theirs[:2] > ours[2:]).any():
        raise InputError(
            f"One layer is in {known}, the other has no CRS, and their coordinates do not overlap. "
            "Say what the other's coordinates are with crs, when it is read."
        )
    note = (
        f"One layer is in {known} and the other has no CRS. Their coordinates overlap, so they "
        "were taken to be on the same grid."
    )
    return layer.set_crs(to.crs, allow_override=True), [note]
