"""Geometry in a column of a plain table: WKT, or shapely objects."""

import re
from collections.abc import Hashable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from archclust.data.cells import MissingValues, holds_numbers, missing_marks
from archclust.data.columns import name_rows
from archclust.data.crs import parse_crs
from archclust.data.numerals import NOT_MEASURED
from archclust.data.plausibility import OddCoordinates
from archclust.data.spelling import folded
from archclust.errors import listed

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
    """The shapes in a column, None for its gaps, and the CRS if the column gives one."""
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
    gaps = NOT_MEASURED | missing_marks(missing_values)[0] | {"none"}
    unread = np.flatnonzero(~shapely.is_geometry(shapes))
    if odd := [row for row in unread if folded(cells[row]) not in gaps]:
        raise OddCoordinates(
            f"Column {label!r} is not valid WKT in {name_rows(table, odd)}: "
            f"{str(cells[odd[0]])[:60]!r}. Correct the cells, or list them in missing_values."
        )
    shapes[unread] = None
    return shapes, parse_crs(codes.pop()) if codes else None
