"""Where a table gives locations away besides its geometry: in other columns, and in text."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from archclust.core.compiled import Floats
from archclust.data.axes import usual_pairs
from archclust.data.coordinates import coordinate_columns
from archclust.data.spelling import as_text, words
from archclust.export.map_frame import anchors, longitudes_and_latitudes
from archclust.features.location import Ground
from archclust.result import Clustering

SAMPLE = 500
#: With fewer distinct places than this, any column could follow them by chance.
FEWEST_PLACES = 8
LOCATION_WORDS = frozenset(
    {
        *("lon", "lng", "longitude", "lat", "latitude", "latlon", "latlong", "lonlat"),
        *("easting", "eastings", "northing", "northings", "rechtswert", "hochwert"),
        *("coord", "coords", "coordinate", "coordinates", "utm", "mgrs", "ngr", "gridref"),
        *("geohash", "gps", "wkt", "wkb", "geom", "geometry", "geojson"),
    }
)
#: These mean location only together: alone, Y is yttrium and "long" a length.
LOCATION_PAIRS = ({"x", "y"}, {"east", "north"}, {"long", "lat"})
WRITTEN_LOCATION = re.compile(
    r"(?:POINT|LINESTRING|POLYGON) ?Z?M? ?\([^a-z]*\)"  # WKT
    r"|\(-?\d[\d.e+-]*, -?\d[\d.e+-]*\)"  # a pair, as notes write it
    r"|\b0[01]0[0-7][0-9a-f]{38,}"  # WKB
    r"|\d+ ?[°º] ?\d[\d.,]* ?['′’](?: ?\d[\d.,]* ?(?:[\"″”]|''))?"  # degrees and minutes
    r"|\b\d{1,3}[ :d]\d\d?[ :m]\d[\d.,]*s? ?(?-i:[NSEW])\b"  # the same without signs
    r"|\d+[.,]\d+ ?°? ?(?-i:[NS])[ ,;/]*\d+[.,]\d+ ?°? ?(?-i:[EW])\b"  # short decimal degrees
    r"|\b\d\d? ?(?-i:[C-X] ?[A-Z]{2}) ?\d{3,5} ?\d{3,5}\b"  # MGRS
    r"|\b(?-i:[HNOST][A-HJ-Z]) ?(?:\d{3,5} \d{3,5}|\d{6}|\d{8}|\d{10})\b",  # British grid
    re.IGNORECASE,
)
NUMERAL = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?![\d,])|\d+(?:[.,]\d+)?")
#: Text that is worth a closer look. Digits after a letter are an id, unless it names an axis.
SUSPECT = rf"{WRITTEN_LOCATION.pattern}|\d[.,]\d|(?:^|[^a-z0-9]|[enxy])\d{{5}}"
HIDDEN = "…"


def location_columns(table: pd.DataFrame, ground: Ground | None) -> dict[Hashable, int | None]:
    """The columns that tell where rows lie, each with its axis if it is the geometry's x, y or z.

    They are known by name, by holding shapes, or by values that repeat or follow the coordinates,
    as those of the same places in another CRS do.
    """
    geometry = table.active_geometry_name if ground else None
    names = {name: set(words(name)) for name in table.columns if name != geometry}
    every_word = set().union(*names.values())
    telling = LOCATION_WORDS.union(*(pair for pair in LOCATION_PAIRS if pair <= every_word))
    found: dict[Hashable, int | None] = {name: None for name in names if names[name] & telling}
    found |= {name: None for pair in usual_pairs(names) for name in pair[:2]}
    if ground is None:
        return found
    sample = table[table.geometry.notna().to_numpy()]
    sample = sample.iloc[:: len(sample) // SAMPLE + 1]
    exact = anchors(sample.geometry)
    places = replace(ground, use_z=False).places(sample.geometry)
    for name, column in sample.items():
        if name != geometry and (_holds_shapes(column) or _follows(column, exact, places)):
            found[name] = None
    return found | {name: axis for axis, name in enumerate(coordinate_columns(sample))}


def _holds_shapes(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    return any(
        isinstance(cell, bytes) or hasattr(cell, "__geo_interface__") for cell in column.dropna()
    )


def _follows(column: pd.Series, exact: Floats, places: Floats) -> bool:
    """Whether a column's numbers are a coordinate, or a linear function of place."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        texts = [as_text(cell).replace(",", ".") for cell in column]
        values = np.asarray(pd.to_numeric(texts, errors="coerce"), np.float64)
    known = np.isfinite(values) & np.isfinite(places).all(axis=1)
    values, exact, places = values[known], exact[known], places[known]
    if not len(values):
        return False
    same = np.isclose(values[:, None], exact, rtol=1e-9, atol=0) & (exact != 0)
    if (same.mean(axis=0) > 0.8).any():
        return True
    if len(np.unique(places, axis=0)) < FEWEST_PLACES or not np.ptp(values):
        return False
    values, places = values - values.mean(), places - places.mean(axis=0)
    left = values - places @ np.linalg.lstsq(places, values)[0]
    return bool(left @ left < 1e-3 * (values @ values))


@dataclass(frozen=True, eq=False)
class Censor:
    """Takes coordinates out of text. `coordinates` are the layer's, unsigned and ascending."""

    coordinates: Floats

    @classmethod
    def of(cls, result: Clustering) -> Self:
        """The censor for a result's places: in their own CRS, in degrees, and as typed."""
        table = result.table
        columns = [
            name for name, axis in location_columns(table, result.ground).items() if axis != 2
        ]
        unplaced = table if result.ground is None else table[table.geometry.isna().to_numpy()]
        typed = " ".join(as_text(cell) for cell in unplaced[columns].to_numpy(object).ravel())
        flat = np.array(re.findall(r"\d+(?:\.\d+)?", typed.replace(",", ".")), np.float64)
        if result.ground is not None:
            places = anchors(table.geometry)[:, :2]
            flat = np.append(flat, places)
            if result.ground.kind != "local":
                flat = np.append(flat, longitudes_and_latitudes(places, table.crs))
        return cls(np.sort(np.abs(flat[np.isfinite(flat)])))

    def text(self, text: str) -> str:
        """The text without written shapes, and without numbers that match a coordinate."""
        return NUMERAL.sub(self._numeral, WRITTEN_LOCATION.sub(HIDDEN, text))

    def texts(self, texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.text, texts))

    def column(self, column: pd.Series) -> pd.Series:
        """A column of text, censored cell by cell."""
        cells = column.astype("string")
        suspects = cells[cells.str.contains(SUSPECT, case=False, na=False)].unique()
        changed = {cell: new for cell in suspects if (new := self.text(cell)) != cell}
        return cells.map(changed).fillna(cells) if changed else column

    def matches(self, numbers: pd.DataFrame) -> bool:
        """Whether all these numbers, gaps aside, are coordinates."""
        values = np.abs(numbers.to_numpy(np.float64))
        return bool(np.isin(values[~np.isnan(values)], self.coordinates).all())

    def _numeral(self, match: re.Match[str]) -> str:
        numeral = match.group()
        if len(numeral.lstrip("0.,")) < 5:
            return numeral
        # In "35,123" the comma may mark thousands or decimals.
        for plain in {numeral.replace(",", ""), re.sub(r"^(\d+),(\d+)$", r"\1.\2", numeral)}:
            value, decimals = float(plain.replace(",", "")), len(plain.partition(".")[2])
            if decimals or value >= 10_000:
                reach = 10.0**-decimals
                low, high = self.coordinates.searchsorted([value - reach, value + reach])
                if high > low:
                    return HIDDEN
        return numeral
