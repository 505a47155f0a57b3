"""Coarsening locations, in geometry, columns and text, so that a map does not lead to a site."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core import Floats
from archclust.data.coordinates.axes import usual_pairs
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.spelling import as_text, words
from archclust.errors import InputError
from archclust.export.cluster_shapes import in_degrees
from archclust.features.prepared import Prepared, centers
from archclust.features.recipe import Rows
from archclust.features.space import Space
from archclust.features.spatial.projection import (
    EARTH_RADIUS,
    Projection,
    Shapes,
    anchors,
    longitudes_and_latitudes,
)
from archclust.notes import Note, arranged
from archclust.options import check
from archclust.result import Clustering
from archclust.wording import listed


def masked(result: Clustering, mask: float | None) -> Clustering:
    """A copy of a result, for display, in which every location is coarsened to a grid.

    Each point, line or polygon becomes the point in the middle of its cell, and heights are
    coarsened alike. The grid starts at the zero of the coordinates, so it tells nothing of the
    data. The geometry's own coordinate columns are coarsened with it. Other columns that give
    locations away are dropped, as is the boundary, and coordinates in text become "…".
    Clusters and test are those of the exact locations.

    Parameters
    ----------
    result
        A clustering.
    mask
        The width of a cell in metres, or in the units of a local grid. With None, the result is
        returned as it is.
    """
    if mask is None:
        return result
    check(mask=mask)
    revealing = location_columns(result.table, result.projection)
    _refuse_analysed(result, [name for name, axis in revealing.items() if axis is None])
    table = result.table.drop(columns=[name for name, axis in revealing.items() if axis is None])
    censor = Censor.of(result)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O" and dtype.name != "geometry":
            table.isetitem(position, censor.column(table.iloc[:, position]))
    axes = {name: axis for name, axis in revealing.items() if axis is not None}
    if result.projection is not None:
        table = _coarsened_table(table, result.projection, float(mask), axes)
    prepared = _prepared_again(result.prepared, table, axes)
    prepared = replace(prepared, boundary=None, notes=censor.notes(prepared.notes))
    middles = centers(prepared, result.codes, result.k, result.center_weights)
    return replace(
        result,
        prepared=prepared,
        centers=None if middles is None else middles.set_axis(result.sizes.index),
        fit_notes=censor.notes(result.fit_notes),
        test=result.test and replace(result.test, notes=censor.notes(result.test.notes)),
    )


def mask_note(result: Clustering, mask: float) -> str:
    """What a reader must be told about a masked map."""
    unit = result.projection.unit if result.projection else "m"
    unit = unit.removesuffix("s") if mask == 1 else unit
    width = f"{mask / 1000:,.10g} km" if unit == "m" and mask >= 1000 else f"{mask:,.10g} {unit}"
    return f"Locations are coarsened to the middles of grid cells {width} wide."


def _refuse_analysed(result: Clustering, dropped: list[Hashable]) -> None:
    analysed = [variable.name for variable in result.recipe.variables if variable.name in dropped]
    if analysed and not result.recipe.neighborhoods:
        raise InputError(
            f"mask cannot hide the locations in {listed(analysed)}, which were clustered as "
            'attributes. Cluster by "geometry" in their place, or leave them out of by.'
        )


def _middles(values: Floats, width: float | Floats) -> Floats:
    return (np.floor(values / width) + 0.5) * width


def _on_globe(degrees: Floats, mask: float) -> Floats:
    """Cells about `mask` wide at any latitude: bands from the equator, each cut evenly."""
    height = np.degrees(mask / EARTH_RADIUS)
    latitude = np.clip(_middles(degrees[:, 1], height), -89.9, 89.9)
    width = 360 / np.maximum(np.floor(360 * np.cos(np.radians(latitude)) / height), 1)
    return np.column_stack([_middles((degrees[:, 0] + 180) % 360, width) - 180, latitude])


def _points(coordinates: Floats) -> Shapes:
    """A point for each row, or None. The rows of one cell share one object."""
    cells = pd.DataFrame(coordinates)
    numbers = cells.groupby(list(cells), sort=False, dropna=False).ngroup().to_numpy()
    distinct = coordinates[np.unique(numbers, return_index=True)[1]]
    points = shapely.points(distinct)
    points[~np.isfinite(distinct).all(axis=1)] = None
    return points[numbers]


def _coarse_coordinates(geometry: gpd.GeoSeries, projection: Projection, mask: float) -> Floats:
    """x, y and z of the middle of each shape's cell, in the layer's units."""
    exact = anchors(geometry)
    heights = _middles(exact[:, 2], mask / projection.z_scale)
    if projection.kind != "globe":
        return np.column_stack([_middles(exact[:, :2], mask / projection.scale), heights])
    # Not the data's own middle, which would leave its trace in the last digits.
    neutral = replace(projection, origin=(0.0, 0.0), use_z=False)
    degrees = in_degrees(neutral).coordinates(neutral.places(geometry))
    cells = gpd.GeoSeries(_points(_on_globe(degrees, mask)))
    return np.column_stack([neutral.coordinates(in_degrees(neutral).places(cells)), heights])


def _coarsened_table(
    table: gpd.GeoDataFrame, projection: Projection, mask: float, axes: dict[Hashable, int]
) -> gpd.GeoDataFrame:
    coarse = _coarse_coordinates(table.geometry, projection, mask)
    has_height = np.isfinite(coarse[:, 2])
    points = _points(coarse[:, :2])
    points[has_height] = _points(coarse[has_height])
    table[table.active_geometry_name] = gpd.array.from_shapely(points, crs=table.crs)
    for name, axis in axes.items():
        if axis == 2 and not has_height.any():  # flat points, with their heights in a column
            coarse[:, 2] = _middles(pd.to_numeric(table[name], errors="coerce"), mask)
        table[name] = coarse[:, axis]
    return table


def _prepared_again(prepared: Prepared, table: pd.DataFrame, axes: dict[Hashable, int]) -> Prepared:
    """The rows and their space from the coarse table: an ordination would show exact places."""
    recipe, (values, places), space = prepared.recipe, prepared.rows, prepared.space
    variables = () if recipe.neighborhoods else recipe.variables
    if moved := [column for column, variable in enumerate(variables) if variable.name in axes]:
        values = values.copy()
        names = [recipe.variables[column].name for column in moved]
        values[:, moved] = table[names].to_numpy()[prepared.positions]
    if recipe.projection is not None:
        projection = Projection.fit(table.geometry, recipe.projection.use_z)
        recipe = replace(recipe, projection=projection)
        places = projection.places(table.geometry.iloc[prepared.positions])
    rows = Rows(values, places)
    if recipe.is_location:
        space = Space(places, edges=space.edges)
    elif moved or recipe.location_weight is not None:
        space = replace(recipe.apply_rows(rows), edges=space.edges)
    return replace(prepared, table=table, recipe=recipe, rows=rows, space=space)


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


def location_columns(
    table: pd.DataFrame, projection: Projection | None
) -> dict[Hashable, int | None]:
    """The columns that tell where rows lie, each with its axis if it is the geometry's x, y or z.

    They are known by name, by holding shapes, or by values that repeat or follow the coordinates,
    as those of the same places in another CRS do.
    """
    geometry = table.active_geometry_name if projection else None
    names = {name: set(words(name)) for name in table.columns if name != geometry}
    every_word = set().union(*names.values())
    telling = LOCATION_WORDS.union(*(pair for pair in LOCATION_PAIRS if pair <= every_word))
    found: dict[Hashable, int | None] = {name: None for name in names if names[name] & telling}
    found |= {name: None for pair in usual_pairs(names) for name in pair[:2]}
    if projection is None:
        return found
    sample = table[table.geometry.notna().to_numpy()]
    sample = sample.iloc[:: len(sample) // SAMPLE + 1]
    exact = anchors(sample.geometry)
    places = replace(projection, use_z=False).places(sample.geometry)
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
            name for name, axis in location_columns(table, result.projection).items() if axis != 2
        ]
        unplaced = table if result.projection is None else table[table.geometry.isna().to_numpy()]
        typed = " ".join(as_text(cell) for cell in unplaced[columns].to_numpy(object).ravel())
        flat = np.array(re.findall(r"\d+(?:\.\d+)?", typed.replace(",", ".")), np.float64)
        if result.projection is not None:
            places = anchors(table.geometry)[:, :2]
            flat = np.append(flat, places)
            if result.projection.kind != "local":
                flat = np.append(flat, longitudes_and_latitudes(places, table.crs))
        return cls(np.sort(np.abs(flat[np.isfinite(flat)])))

    def text(self, text: str) -> str:
        """The text without written shapes, and without numbers that match a coordinate."""
        return NUMERAL.sub(self._numeral, WRITTEN_LOCATION.sub(HIDDEN, text))

    def notes(self, notes: Iterable[Note]) -> tuple[Note, ...]:
        """The notes censored, and without their facts, which may hold coordinates too."""
        return tuple(one.reworded(self.text(one)) for one in arranged(notes))

    def column(self, column: pd.Series) -> pd.Series:
        """A column of text, censored cell by cell."""
        cells = column.astype("string")
        suspects = cells[cells.str.contains(SUSPECT, case=False, na=False)].unique()
        changed = {cell: new for cell in suspects if (new := self.text(cell)) != cell}
        return cells.map(changed).fillna(cells) if changed else column

    def matches(self, numbers: pd.DataFrame) -> bool:
        """Whether all these numbers, missing ones aside, are coordinates."""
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
