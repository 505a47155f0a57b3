"""Finding the columns that tell where rows lie: coordinates, grid references and other codes."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from archclust.core import Booleans, Floats, Integers
from archclust.data.coordinates.axes import usual_pairs
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.coordinates.written import written_columns
from archclust.data.spelling import as_text, words
from archclust.export.orientation import has_degrees
from archclust.export.written_places import SUSPECT, without_places
from archclust.features.spatial.projection import Projection, anchors, longitudes_and_latitudes

SAMPLE = 500
#: With fewer distinct places than this, any column could follow them by chance.
FEWEST_PLACES = 8
#: Numbers with fewer values than this name zones, and are no rounded coordinate.
FEWEST_STEPS = 4
LOCATION_WORDS = frozenset(
    {
        *("lon", "lng", "longitude", "lat", "latitude", "latlon", "latlong", "lonlat"),
        *("easting", "eastings", "northing", "northings", "rechtswert", "hochwert"),
        *("westing", "southing", "coord", "coords", "coordinate", "coordinates"),
        *("utm", "mgrs", "ngr", "osgb", "osgr", "geohash", "maidenhead", "quadkey"),
        *("gps", "wkt", "wkb", "geom", "geometry", "geojson", "address", "postcode"),
    }
)
#: Names that are written with or without a gap, as they read with their words run together.
LOCATION_NAMES = re.compile(r"(?:grid|map)ref|pluscode|what3words|^w3w|^h3(?:index|cell)")
#: These mean location only together: alone, Y is yttrium and "long" a length.
LOCATION_PAIRS = ({"x", "y"}, {"east", "north"}, {"long", "lat"})
#: A number within a cell, with the marks of thousands that Swiss references have.
_NUMBER = re.compile(r"\d+(?:['’]\d{3})*(?:\.\d+)?")
_WORD, _SUSPECT = re.compile(r"[^\W\d_]{3}"), re.compile(SUSPECT, re.IGNORECASE)
_SQUARE = re.compile(r"^([A-Za-z])[- /]?(?=\d{1,3}$)")
#: More numbers than this in one cell are prose, which is censored number by number.
MOST_NUMBERS = 6


def location_columns(
    table: pd.DataFrame, projection: Projection | None
) -> dict[Hashable, int | None]:
    """The columns that tell where rows lie, each with its axis if it is the geometry's x, y or z.

    They are known by name, by holding shapes, or by values that go with the places, as those of
    any other CRS, national grid or geocode do.
    """
    geometry = table.active_geometry_name if projection else None
    names = {name: words(name) for name in table.columns if name != geometry}
    every_word = set().union(*names.values())
    telling = LOCATION_WORDS.union(*(pair for pair in LOCATION_PAIRS if pair <= every_word))
    found: dict[Hashable, int | None] = {
        name: None
        for name, parts in names.items()
        if telling.intersection(parts) or LOCATION_NAMES.search("".join(parts))
    }
    found |= {name: None for pair in usual_pairs(names) for name in pair[:2]}
    found |= {name: None for name, cells in table.items() if name in names and _has_shapes(cells)}
    found |= {name: None for name in written_columns(table) if name in names}
    if projection is None:
        return found
    located = table[table.geometry.notna().to_numpy()]
    everywhere = _Ground.of(located.geometry, projection)
    for name, column in located.items():
        if name == geometry or name in found:
            continue
        ground = everywhere
        if len(located) > SAMPLE and column.hasnans:  # Its few cells might miss the sample.
            filled = located.geometry[column.notna().to_numpy()]
            column, ground = column.dropna(), _Ground.of(filled, projection)
        if ground.is_told_by(_sample(column)):
            found[name] = None
    return found | {name: axis for axis, name in enumerate(coordinate_columns(_sample(located)))}


def _sample(rows: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
    return rows.iloc[:: len(rows) // SAMPLE + 1]


def _has_shapes(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and any(
        isinstance(cell, bytes) or hasattr(cell, "__geo_interface__")
        for cell in _sample(column.dropna())
    )


@dataclass(frozen=True, eq=False)
class _Ground:
    """Where a sample of `rows` rows lies: x, y and z, degrees if they are known, and places."""

    rows: int
    exact: Floats
    degrees: Floats
    places: Floats

    @classmethod
    def of(cls, geometry: gpd.GeoSeries, projection: Projection) -> Self:
        sample = _sample(geometry)
        exact = anchors(sample)
        degrees = exact[:, :0]
        if has_degrees(projection.crs):
            degrees = longitudes_and_latitudes(exact[:, :2], projection.crs)
        return cls(len(geometry), exact, degrees, replace(projection, use_z=False).places(sample))

    def is_told_by(self, column: pd.Series) -> bool:
        """Whether a column's cells give these rows' locations away."""
        if column.dtype.kind not in "iufO":
            return False
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        texts = ["" if missing else as_text(cell) for cell, missing in cells]
        values = pd.to_numeric([text.replace(",", ".") for text in texts], errors="coerce")
        if self._is_coordinate(np.asarray(values, np.float64)):
            return True
        if column.dtype.kind == "f" and (column.dropna() % 1).any():
            return False
        return self._is_geocode(texts) or self._is_grid_reference(self._as_shown(texts))

    def _as_shown(self, texts: list[str]) -> list[str]:
        """Prose will be censored cell by cell, so only what that leaves of it counts against it."""
        known = np.sort(np.abs(np.append(self.exact[:, :2], self.degrees)))
        return [
            without_places(text, known) if _WORD.search(text) and _SUSPECT.search(text) else text
            for text in texts
        ]

    def _is_coordinate(self, values: Floats) -> bool:
        """Whether numbers repeat a coordinate, or are one in another system."""
        known = np.isfinite(values) & np.isfinite(self.places).all(axis=1)
        if not known.any():
            return False
        values, exact, places = values[known], self.exact[known], self.places[known]
        same = np.isclose(values[:, None], exact, rtol=1e-9, atol=0) & (exact != 0)
        # A copy may be rounded or cut short, and a hemisphere may have lost its sign.
        step, flat = _last_digit(values), np.hstack([exact[:, :2], self.degrees[known]])
        rounded = np.abs(np.abs(values[:, None]) - np.abs(flat)) <= max(step, 1e-4)
        is_telling = step < 1e-3 * np.abs(np.median(values)) or step < 0.05
        if (np.hstack([same, rounded & is_telling]).mean(axis=0) > 0.8).any():
            return True
        if len(np.unique(places, axis=0)) >= FEWEST_PLACES:
            return _is_linear(values, places) or _is_mostly_linear(values, places)
        # Too few to fit, so go by size: the numbers of a national grid, as far apart as the rows.
        extent = np.linalg.norm(np.ptp(places, axis=0))
        return bool(np.abs(values).min() >= 10_000 and extent / 20 < np.ptp(values) < 3.5 * extent)

    def _is_grid_reference(self, texts: list[str]) -> bool:
        """Whether the numbers within the cells follow the places, whatever letters go with them."""
        for numbers in _numbers_within(texts):
            following = [one for one in numbers.T if self._is_coordinate(one)]
            if len(following) > 1 or any(_is_long(one, self.rows) for one in following):
                return True
            if any(self._keeps_distances(np.array(pair).T) for pair in combinations(numbers.T, 2)):
                return True
        return False

    def _keeps_distances(self, pairs: Floats) -> bool:
        """Whether neighbors differ in two numbers by their distance in metres, tens or the like.

        Neighbors mostly share a lettered square or a map sheet, where the numbers start again.
        """
        rows = np.flatnonzero(np.isfinite(pairs).all(axis=1) & self._is_first)
        if len(rows) < 3 or min(len(np.unique(axis)) for axis in pairs[rows].T) < 3:
            return False
        places, pairs = self.places[rows], pairs[rows]
        # Near neighbors, and farther ones for references too coarse to tell the near ones apart.
        ranks = sorted({2, 3, len(rows) // 8 + 2, len(rows) // 2 + 2})
        distances, others = KDTree(places).query(places, ranks)
        with np.errstate(divide="ignore", invalid="ignore"):
            powers = np.log10(np.linalg.norm(pairs[:, None] - pairs[others], axis=2) / distances)
            fits = np.abs(powers - np.round(powers)) < 0.02
        return any(
            _distinct_pairs(others[:, rank], fits[:, rank] & (np.round(powers[:, rank]) == power))
            >= max(3 if len(rows) > 3 else 2, 0.3 * len(rows))
            for rank in range(len(ranks))
            for power in np.unique(np.round(powers[fits[:, rank], rank]))
        )

    def _is_geocode(self, texts: list[str]) -> bool:
        """Whether codes of one length, such as geohashes, sort near places next to each other."""
        rows = np.flatnonzero(np.array(list(map(bool, texts)), bool) & self._is_first)
        codes = np.array(texts, object)[rows]
        if len(set(codes)) < max(FEWEST_PLACES, len(codes) / 2) or len(set(map(len, codes))) > 1:
            return False
        # A serial number ends in digits, and a name has none.
        varying = [set(letters) for letters in zip(*codes, strict=True) if len(set(letters)) > 1]
        has_letters = any(letter.isalpha() for letters in varying[-2:] for letter in letters)
        has_digits = any(letter.isdigit() for code in codes for letter in code)
        if len(varying) < 3 or not (has_letters and has_digits):
            return False
        places = self.places[rows[np.argsort(codes)]]
        steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
        apart = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(len(places), 1)]
        # Codes in no spatial order make steps as long as any, give or take this standard error.
        error = apart.std() / np.sqrt(len(steps))
        return bool(steps.mean() < min(apart.mean() - 2 * error, 0.8 * apart.mean()))

    @cached_property
    def _is_first(self) -> Booleans:
        """One row for each place, since the finds of a site repeat its reference."""
        return np.isfinite(self.places).all(axis=1) & ~pd.DataFrame(self.places).duplicated().values


def _last_digit(values: Floats) -> float:
    """The power of ten to which numbers were rounded."""
    steps = (10.0**power for power in range(3, -7, -1))
    return next(
        (step for step in steps if np.allclose(np.round(values / step) * step, values, 1e-12, 0)),
        0.0,
    )


def _is_linear(values: Floats, places: Floats) -> bool:
    """Whether the places explain the numbers, all but their rounding."""
    distinct = len(np.unique(values))
    rounding = _last_digit(values) ** 2 / 8 if distinct >= FEWEST_STEPS else 0.0
    left = np.mean(_residuals(values, places) ** 2)
    return bool(distinct > 1 and left < min(1e-3 * values.var() + rounding, 0.1 * values.var()))


def _is_mostly_linear(values: Floats, places: Floats) -> bool:
    """Linear once a few rows are set aside, such as those mistyped or coded as missing."""
    rows = _least(np.abs(values - np.median(values)))
    rows = rows[_least(np.linalg.norm(places[rows] - np.median(places, axis=0), axis=1))]
    rows = rows[_least(np.abs(_residuals(values[rows], places[rows])))]
    distinct = min(len(np.unique(values[rows])), len(np.unique(places[rows], axis=0)))
    return distinct >= FEWEST_PLACES and _is_linear(values[rows], places[rows])


def _least(oddness: Floats) -> Integers:
    """All but the oddest tenth."""
    return np.argsort(oddness, kind="stable")[: int(0.9 * len(oddness))]


def _residuals(values: Floats, places: Floats) -> Floats:
    values, places = values - values.mean(), places - places.mean(axis=0)
    return values - places @ np.linalg.lstsq(places, values)[0]


def _numbers_within(texts: list[str]) -> Iterator[Floats]:
    """Each cell's last numbers, as they stand; then its last run of digits, cut in half.

    The letter of a site's grid square, as in "K12", counts as a number.
    """
    texts = [_SQUARE.sub(lambda letter: f"{ord(letter[1].upper())} ", text) for text in texts]
    found = [[re.sub("['’]", "", one) for one in _NUMBER.findall(text)] for text in texts]
    found = [numbers if len(numbers) <= MOST_NUMBERS else [] for numbers in found]
    if (most := max(map(len, found), default=0)) == 0:
        return
    yield np.array([["nan"] * (most - len(numbers)) + numbers for numbers in found], np.float64)
    runs = [numbers[-1] if numbers else "" for numbers in found]
    # A column of numbers has lost its leading zeros.
    runs = [run.zfill(len(run) + len(run) % 2) if run.isdigit() else "" for run in runs]
    halves = [(run[: len(run) // 2], run[len(run) // 2 :]) for run in runs]
    yield np.array([pair if len(pair[0]) > 1 else ("nan", "nan") for pair in halves], np.float64)


def _is_long(numbers: Floats, rows: int) -> bool:
    """Whether numbers have the digits of a coordinate, and do not simply count so many rows."""
    numbers = numbers[np.isfinite(numbers)]
    if (numbers % 1).any():
        return True
    is_serial = len(np.unique(numbers)) == len(numbers) and np.ptp(numbers) < 2 * rows
    return bool(np.median(numbers) >= 1000 and np.ptp(numbers) and not is_serial)


def _distinct_pairs(others: Integers, chosen: Booleans) -> int:
    """How many pairs the chosen rows form with their `others`. Mutual neighbors are one pair."""
    return len(
        {frozenset(pair) for pair in zip(np.flatnonzero(chosen), others[chosen], strict=True)}
    )
