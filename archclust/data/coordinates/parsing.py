"""Cells as coordinates: degrees with minutes and hemispheres, and geometry as WKT or shapes."""

import re
from collections.abc import Hashable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from archclust.core import Booleans, Floats
from archclust.data.cells import MissingValues, holds_numbers, missing_cells, numbers
from archclust.data.columns import name_rows
from archclust.data.coordinates.axes import angle_parts, named_axis
from archclust.data.coordinates.crs import parse_crs
from archclust.data.coordinates.plausibility import OddCoordinates
from archclust.data.numerals import NOT_MEASURED
from archclust.data.spelling import folded, words
from archclust.notes import note
from archclust.wording import listed

PART = r"(\d+(?:[.,]\d+)?)"
ANGLE = re.compile(
    rf"([nsew+−-]?) ?{PART}"
    rf"(?: ?[°od: ] ?(?:{PART}(?: ?['′’m: ] ?(?:{PART} ?[\"”'′’]*)?)?)?)? ?([nsew]?)"
)
# An angle that is no plain number: it has a degree sign, a hemisphere, or minutes.
ANGULAR = re.compile(r"\d ?[°º˚:'′]|\d ?[NSEW]$|^[NSEW] ?\d|\d \d\d? \d", re.IGNORECASE)
# For longitude and for latitude: the positive hemisphere, and the negative.
HEMISPHERES = [({"e", "east"}, {"w", "west"}), ({"n", "north"}, {"s", "south"})]
HEMISPHERE_IN_NAME = re.compile(r"(?<=[(\[° ])[sw]\b|south|west")
SAMPLE = 500


def coordinate_values(
    table: pd.DataFrame, label: Hashable, missing_values: MissingValues
) -> Floats:
    """Read a coordinate. Degrees take their minutes and hemisphere from wherever they are given."""
    source = table
    if is_angular(table[label]):
        source = table.copy(deep=False)
        source[label] = _decimal_degrees(table[label])
        note("angles", column=label)
    values = numbers(source, label, missing_values=missing_values)
    axis = named_axis(label)
    if axis is None or axis.family != "degrees":
        return values
    parts = angle_parts(table.columns, label)
    if parts and not np.nansum(values % 1):
        for power, part in enumerate(parts, start=1):
            fraction = np.nan_to_num(numbers(table, part, missing_values=missing_values))
            values += np.copysign(fraction / 60**power, values)
        note("minutes", column=label, parts=parts)
    negative, told_by = _negative_rows(table, label, *HEMISPHERES[axis.axis])
    if (negative := negative & (values > 0)).any() and (told_by != label or not (values < 0).any()):
        values[negative] *= -1
        note("hemisphere", name=told_by, side=("west", "south")[axis.axis])
    return values


def _negative_rows(
    table: pd.DataFrame, label: Hashable, positive: set[str], negative: set[str]
) -> tuple[Booleans, Hashable]:
    """The rows in the negative hemisphere, and the column whose cells or name say so."""
    labels = table.columns.tolist()
    at = labels.index(label) + len(angle_parts(labels, label)) + 1
    for other, column in table.iloc[:, at : at + 1].items():
        # "S" beside a latitude may also be a size, or a part of the site.
        name = set(words(other))
        if name & {"ns", "ew", "hem", "hemi", "hemisphere", "dir", "ref", *words(label)} or (
            name & positive and name & negative
        ):
            cells = {cell: folded(cell) for cell in column.dropna().unique()}
            if cells and set(cells.values()) <= positive | negative:
                return column.map(cells).isin(negative).to_numpy(), other
    # "lat_s" may be where a transect starts, and "lat_south" one edge of a box.
    marked = set(HEMISPHERE_IN_NAME.findall(folded(label))) & negative
    stem = set(words(label)) - negative
    opposed = any(positive & set(name) and stem <= set(name) for name in map(words, labels))
    return np.full(len(table), bool(marked) and not opposed), label


def is_angular(column: pd.Series) -> bool:
    """Whether a column writes angles otherwise than as plain numbers."""
    if holds_numbers(column):
        return False
    axis = named_axis(column.name)
    plausible = axis is not None and axis.family == "degrees"
    cells = column.dropna().iloc[:SAMPLE].astype(str)
    return any(ANGULAR.search(cell.strip()) and (plausible or "°" in cell) for cell in cells)


def _decimal_degrees(column: pd.Series) -> pd.Series:
    """Rewrite cells such as 35°24'19"N or 12.5 W as decimal degrees, and leave the others."""
    return column.map({cell: _degrees(cell) for cell in column.dropna().unique()})


def _degrees(cell: object) -> object:
    match = ANGLE.fullmatch(folded(cell).replace(" \u030a", "°"))  # a ring for a degree sign
    if not match or (match[1] and match[5]):
        return cell
    degrees, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in match.groups()[1:4]
    )
    if degrees > 360 or minutes > 60 or seconds > 60:
        return cell
    sign = -1 if match[1] + match[5] in ("s", "w", "-", "−") else 1
    return f"{sign * (degrees + minutes / 60 + seconds / 3600):.10f}"


WKT = re.compile(
    r"\s*(SRID=\d+;\s*)?((MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)"
    r"\s*Z?M?\s*(\([\s(]*([-+.\d]+\s+[-+.\d]|POINT|LINE|POLY|MULTI)|EMPTY)",
    re.IGNORECASE,
)
SRID = re.compile(r"\s*SRID=(\d+);", re.IGNORECASE)
USUAL_NAMES = ("geometry", "wkt", "geom", "the_geom", "wkt_geom")


def shape_column(table: pd.DataFrame) -> Any | None:
    """The column that holds shapes, if there is one. Of several, a usual name comes first."""
    found = []
    for label, column in table.items():
        if not holds_numbers(column):
            cells = column.iloc[:: len(column) // 1000 + 1].dropna().iloc[:20]
            shapes = sum(map(_is_shape, cells))
            if shapes and (2 * shapes > len(cells) or folded(label) in USUAL_NAMES):
                found.append(label)
    return min(found, key=lambda label: folded(label) not in USUAL_NAMES, default=None)


def _is_shape(cell: object) -> bool:
    return bool(WKT.match(cell)) if isinstance(cell, str) else isinstance(cell, shapely.Geometry)


def shapes_in(
    table: pd.DataFrame, label: Hashable, missing_values: MissingValues
) -> tuple[NDArray[np.object_], Any]:
    """The shapes in a column, None where it is empty, and the CRS if the column gives one."""
    column = table[label]
    if isinstance(column.array, gpd.array.GeometryArray):
        return np.array(column.array), column.array.crs
    cells = column.to_numpy(dtype=object, na_value=None, copy=True)
    texts = np.array([isinstance(cell, str) for cell in cells], dtype=bool)
    codes = {match[1] for cell in cells[texts] if (match := SRID.match(cell))} - {"0"}
    if len(codes) > 1:
        raise OddCoordinates(f"Column {label!r} mixes the SRIDs {listed(sorted(codes))}. Use one.")
    shapes = cells.copy()
    shapes[texts] = shapely.from_wkt([c.rpartition(";")[2] for c in cells[texts]], "ignore")
    missing = NOT_MEASURED | missing_cells(missing_values)[0] | {"none"}
    unread = np.flatnonzero(~shapely.is_geometry(shapes))
    if odd := [row for row in unread if folded(cells[row]) not in missing]:
        raise OddCoordinates(
            f"Column {label!r} is not valid WKT in {name_rows(table, odd)}: "
            f"{str(cells[odd[0]])[:60]!r}. Correct the cells, or list them in missing_values."
        )
    shapes[unread] = None
    return shapes, parse_crs(codes.pop()) if codes else None
