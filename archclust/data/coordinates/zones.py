"""Finding the column that shows UTM coordinates to come from several zones."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from pyproj import CRS

from archclust.core import Floats
from archclust.data.coordinates.crs import HOW_TO_DECLARE
from archclust.data.coordinates.plausibility import OddCoordinates
from archclust.data.numerals import NOT_MEASURED
from archclust.data.spelling import folded, words
from archclust.wording import listed

SAMPLE = 50
UTM_NAMES = {"utm", "utmzone"}
ZONE_NAMES = {"zone", "zona", "huso", "fuso", "fuseau"}
#: 36, 36N, "UTM zone 36 north" or EPSG:32636. The codes are those of WGS 84, ETRS89, ED50 and NAD.
ZONE = re.compile(
    r"(?P<said>.*utm\D*|(?:epsg\W*)?(?:32[67]|258|230|26[79])(?=\d\d$))?(?:z(?:one|ona)? ?)?"
    r"(?P<zone>0?[1-9]|[1-5]\d|60)[ _-]?(?P<band>[c-hj-np-x]|north|south)?"
)
BANDS = "cdefghjklmnpqrstuvwx"
#: In metres: the eastings of a zone, the northing of the southern equator, a degree of latitude.
EASTINGS, SOUTHERN_EQUATOR, DEGREE = (1e5, 9e5), 1e7, 111_000
#: Parts of one site lie closer together than this, whatever they are called.
WIDEST_SITE = 20_000
#: Bare, these are far more often phases or groups than the zones of the Pacific.
SMALL_NUMBERS = set("123456789")


def check_one_zone(table: pd.DataFrame, points: Floats, crs: CRS | None = None) -> None:
    """Refuse UTM coordinates from several zones, which share no grid.

    A `crs` vouches that they were put on one, unless the eastings show that they were not.
    """
    placed = np.flatnonzero(~np.isnan(points[:, 0]))
    some = placed[:: len(placed) // SAMPLE + 1]
    if not len(some) or not EASTINGS[0] < np.median(points[some, 0]) < EASTINGS[1]:
        return
    for label, column in table.items():
        if column.dtype.name == "geometry" or not _may_be_zones(label, column.array[some]):
            continue
        zones = _zones(column.iloc[placed])
        if zones is not None and _are_several(label, zones, points[placed], crs):
            names = zones.dropna().drop_duplicates(["zone", "band"]).sort_values("zone")
            shown = names["zone"].astype(int).unique()
            raise OddCoordinates(
                f"Column {label!r} gives the UTM zones "
                f"{listed(shown if len(shown) > 1 else names['typed'].tolist())}, whose "
                "coordinates cannot be compared. Convert them to longitude and latitude. "
                + (
                    f"If they are all on one grid, give {HOW_TO_DECLARE}."
                    if crs is None
                    else "If these are no zones, give crs='local'."
                )
            )


def _may_be_zones(label: Hashable, cells: Iterable[object]) -> bool:
    """A quick look at some cells, which most columns fail at their first."""
    is_named = bool(set(words(label)) & (ZONE_NAMES | UTM_NAMES))
    for text in map(folded, cells):
        is_small = not is_named and text in SMALL_NUMBERS
        if is_small or not (text in NOT_MEASURED or text == "none" or ZONE.fullmatch(text)):
            return False
    return True


def _zones(column: pd.Series) -> pd.DataFrame | None:
    """Each row's zone and band, and whether its cell says UTM. None without several."""
    codes, cells = pd.factorize(column.astype("string") if column.dtype == object else column)
    found = {}
    for code, cell in enumerate(cells):
        if match := ZONE.fullmatch(text := folded(cell)):
            found[code] = (int(match["zone"]), match["band"] or "", bool(match["said"]), cell)
        elif text not in NOT_MEASURED:
            return None
    if len(found) < 2:
        return None
    columns = ["zone", "band", "said", "typed"]
    return pd.DataFrame(found.values(), list(found), columns).reindex(codes)


def _are_several(label: Hashable, zones: pd.DataFrame, points: Floats, crs: CRS | None) -> bool:
    known = zones["zone"].notna().to_numpy()
    zones, points = zones[known], points[known]
    name = set(words(label))
    said = bool(name & UTM_NAMES) or zones["said"].all()
    named = bool(name & ZONE_NAMES)
    banded = _bands_fit(zones["band"], points[:, 1])
    extent = np.ptp(points, axis=0)
    if zones["zone"].nunique() == 1:  # Northings start again at the equator.
        return (said or named or banded) and extent[1] > 0.9 * SOUTHERN_EQUATOR
    is_bare = not (said or named or banded)
    if _start_again(zones["zone"].to_numpy(), points, every_row=is_bare):
        return not is_bare or crs is None
    # A "zone" may be part of a site or a survey, and 12N a trench.
    is_wide = extent[0] > 3 * DEGREE if named and not banded else extent.max() > WIDEST_SITE
    return crs is None and (said or ((named or banded) and is_wide))


def _bands_fit(bands: pd.Series, northings: Floats) -> bool:
    """Whether each cell has a hemisphere, or the letter of a band of latitude near its northing."""
    for band, northing in pd.Series(northings).groupby(bands.to_numpy()).median().items():
        if band in ("n", "s", "north", "south"):
            continue
        if not band:
            return False
        middle = 8 * BANDS.index(band) - 76
        if abs((northing - (SOUTHERN_EQUATOR if middle < 0 else 0)) / DEGREE - middle) > 8:
            return False
    return True


def _start_again(zones: Floats, points: Floats, *, every_row: bool) -> bool:
    """Whether a zone's rows lie far to the west of the zone before, as on no one grid.

    Numbers that may be anything must show that in `every_row`, and not only in their medians.
    """
    eastings = pd.Series(points[:, 0]).groupby(zones)
    middles = eastings.median()
    # Half a zone is 3 degrees wide. The northing does not say in which hemisphere it is.
    north = float(np.median(points[:, 1]))
    half_width = 3 * DEGREE * np.cos(np.radians(min(north, SOUTHERN_EQUATOR - north) / DEGREE))
    falls = (np.diff(middles.index) == 1) & (np.diff(middles) < -half_width)
    if not every_row:
        return bool(falls.any())
    are_apart = eastings.max().to_numpy()[1:] < eastings.min().to_numpy()[:-1]
    return bool((falls & are_apart).all())
