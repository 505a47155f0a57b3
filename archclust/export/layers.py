"""`write`: a result or a table, in the format that the file's suffix names."""

import warnings
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from archclust.errors import InputError, listed
from archclust.export.files import Pathish, atomic, check_not_source
from archclust.export.geopackage import write_geopackage
from archclust.export.kml import write_kml
from archclust.export.members import flat_table, members
from archclust.export.palette import colors
from archclust.export.spreadsheets import write_csv, write_xlsx
from archclust.export.summary import summary, write_summary
from archclust.export.vectors import write_geojson, write_shapefile
from archclust.features.distances import Distances
from archclust.result import Clustering

Writable: TypeAlias = Clustering | Distances | pd.DataFrame | pd.Series

SHEETS = {".csv": write_csv, ".xlsx": write_xlsx}
_SINGLE_TABLES = {".shp": write_shapefile, ".geojson": write_geojson, **SHEETS}
SUFFIXES = (".gpkg", ".kml", *_SINGLE_TABLES, ".json")


def write(result: Writable, path: Pathish, *, overwrite: bool = False) -> list[str]:
    """Write a clustering, a table or distances to a file, whole or not at all.

    Parameters
    ----------
    result
        A clustering is written as every input row and column, with `cluster` and `status`. A
        GeoPackage also gets the clusters' centers, outlines and radii, styled for QGIS.
    path
        Its suffix gives the format: .gpkg, .shp, .geojson, .kml, .csv or .xlsx; or .json for a
        clustering's summary. Distances go in .csv or .xlsx.
    overwrite
        Whether an existing file may be replaced. An input never is, and the other layers of a
        GeoPackage stay.

    Returns
    -------
    list of str
        What had to change to suit the format, such as a column's name. Each is a warning too.
    """
    notes = write_quietly(result, path, overwrite=overwrite)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return notes


def write_quietly(result: Writable, path: Pathish, *, overwrite: bool = False) -> list[str]:
    """`write`, for a caller that shows the notes itself."""
    path = Path(path).expanduser()
    suffix = check_format(path, type(result))
    if suffix == ".shp":
        path = path.with_suffix(suffix)
    clustering = result if isinstance(result, Clustering) else None
    with atomic(path, overwrite=overwrite) as scratch:
        if clustering and suffix != ".gpkg":  # A GeoPackage keeps the layers that it has.
            check_not_source(path, clustering.table)
        if clustering and suffix == ".json":
            write_summary(summary(clustering), scratch)
            return []
        table, notes = _table(result, match_case=suffix in SHEETS)
        if suffix == ".gpkg":
            return notes + write_geopackage(table, scratch, clustering, earlier=path)
        if suffix == ".kml":
            return notes + write_kml(table, scratch, colors(clustering.k) if clustering else ())
        return notes + _SINGLE_TABLES[suffix](table, scratch)


def check_format(path: Pathish, sort: type) -> str:
    """The path's suffix, if a thing of this sort can be written in that format."""
    if not issubclass(sort, Writable):
        raise InputError(f"write takes a clustering, a table or distances, not {sort.__name__}.")
    suffixes = SUFFIXES if issubclass(sort, Clustering) else SUFFIXES[:-1]
    suffixes = tuple(SHEETS) if issubclass(sort, Distances) else suffixes
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        hint = " For a web page use explore or report." if suffix == ".html" else ""
        raise InputError(
            f"Cannot write {Path(path).name!r}: the suffix gives the format, and the choices here "
            f"are {listed(suffixes)}.{hint}"
        )
    return suffix


def _table(result: Writable, match_case: bool) -> tuple[pd.DataFrame, list[str]]:
    if isinstance(result, Clustering):
        return members(result, match_case=match_case)
    if isinstance(result, Distances):
        return flat_table(result.to_frame(), keep_index=True)
    return flat_table(result.to_frame() if isinstance(result, pd.Series) else result)
