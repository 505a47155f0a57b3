"""Columns of WKT or of shapes, and the centroids of shapes."""

import io
import re
import warnings
import zipfile
from collections.abc import Hashable
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from archclust.core import Floats
from archclust.data.cells import MissingValues, holds_numbers, missing_cells
from archclust.data.columns import name_rows
from archclust.data.coordinates.crs import parse_crs
from archclust.data.coordinates.plausibility import OddCoordinates
from archclust.data.numerals import NOT_MEASURED
from archclust.data.spelling import folded
from archclust.wording import listed

Shapes = NDArray[Any]

_CURVES = "CIRCULARSTRING|COMPOUNDCURVE|CURVEPOLYGON|MULTICURVE|MULTISURFACE"
_TYPES = f"(MULTI)?(POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION|{_CURVES}"
WKT = re.compile(
    rf"\s*(SRID=\d+;\s*)?({_TYPES}|POLYHEDRALSURFACE|TIN|TRIANGLE)"
    rf"\s*Z?M?\s*(\([\s(]*([-+.\d]+\s+[-+.\d]|{_TYPES})|EMPTY)",
    re.IGNORECASE,
)
CURVED = re.compile(_CURVES, re.IGNORECASE)
SRID = re.compile(r"\s*SRID=(\d+);", re.IGNORECASE)
USUAL_NAMES = ("geometry", "wkt", "geom", "the_geom", "wkt_geom")


def some_cells(column: pd.Series) -> pd.Series:
    """A few filled cells, which show what a column holds."""
    return column.iloc[:: len(column) // 1000 + 1].dropna().iloc[:20]


def holds_shapes(column: pd.Series) -> bool:
    """Whether a column is of WKT or shapely objects."""
    if holds_numbers(column):
        return False
    cells = some_cells(column)
    shapes = sum(map(_is_shape, cells))
    if not shapes or folded(column.name) in USUAL_NAMES:
        return bool(shapes)
    return 2 * shapes > sum(folded(cell) not in NOT_MEASURED for cell in cells)


def shape_column(table: pd.DataFrame) -> Any | None:
    """The column that holds shapes, if there is one. Of several, a usual name comes first."""
    found = [label for label, column in table.items() if holds_shapes(column)]
    return min(found, key=lambda label: folded(label) not in USUAL_NAMES, default=None)


def _is_shape(cell: object) -> bool:
    return bool(WKT.match(cell)) if isinstance(cell, str) else isinstance(cell, shapely.Geometry)


def shapes_in(
    table: pd.DataFrame, label: Hashable, missing_values: MissingValues
) -> tuple[Shapes, Any]:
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
    shapes[texts] = _from_wkt([cell.rpartition(";")[2] for cell in cells[texts]])
    unread = np.flatnonzero(~shapely.is_geometry(shapes))
    refuse_unread(table, label, unread, "valid WKT", missing_values)
    shapes[unread] = None
    return shapes, parse_crs(codes.pop()) if codes else None


def refuse_unread(
    table: pd.DataFrame, label: Hashable, rows: Any, what: str, missing_values: MissingValues
) -> None:
    """Name those of the rows that gave no location, although their cell is not a missing one."""
    missing = NOT_MEASURED | missing_cells(missing_values)[0] | {"none"}
    cells = table[label].iloc[rows].to_numpy(dtype=object, na_value=None)
    if odd := [at for at, cell in enumerate(cells) if folded(cell) not in missing]:
        raise OddCoordinates(
            f"Column {label!r} is not {what} in {name_rows(table, rows[odd])}: "
            f"{str(cells[odd[0]])[:60]!r}. Correct the cells, or list them in missing_values."
        )


def _from_wkt(texts: list[str]) -> Shapes:
    try:
        return shapely.from_wkt(texts, "ignore")
    except NotImplementedError:  # Shapely has no curves.
        cells = np.array(texts, object)
        curved = np.array([bool(CURVED.search(text)) for text in texts])
        cells[~curved] = shapely.from_wkt(cells[~curved], "ignore")
        cells[curved] = _straightened(cells[curved])
        return cells


def _straightened(texts: Shapes) -> Shapes:
    """Curves as short straight lines, as GDAL gives those of a layer. None for faulty ones."""
    import pyogrio

    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        files.writestr("curves.csv", pd.DataFrame({"WKT": texts}).to_csv(index_label="row"))
    with warnings.catch_warnings(action="ignore"):  # The caller names the faulty rows.
        curves = pyogrio.read_dataframe(archive.getvalue(), columns=["row"], on_invalid="ignore")
    shapes = np.full(len(texts), None, object)
    shapes[curves["row"].astype(int)] = np.asarray(curves.geometry.array)
    return shapes


def centroids(shapes: Shapes) -> Floats:
    """x and y of each centroid, or NaN. Polygons that cross themselves are repaired first.

    The loops of such a polygon count against each other, which throws its centroid far outside it.
    """
    faulty = shapely.get_dimensions(shapes) == 2
    faulty[faulty] = ~shapely.is_valid(shapes[faulty])
    if faulty.any():
        shapes = shapes.copy()
        shapes[faulty] = shapely.make_valid(shapes[faulty], method="structure")
    return shapely.bounds(shapely.centroid(shapes))[:, :2]
