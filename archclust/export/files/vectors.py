"""Layers that GDAL writes: Shapefile and GeoJSON, and what GeoPackage and KML share with them."""

import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.data.columns import geometry_name, name_rows
from archclust.data.readers.layers import note_gdal, plain_path
from archclust.errors import InputError
from archclust.export.files.completeness import IS_WHOLE, cut_short
from archclust.export.files.members import as_texts, free_names, is_text, note_renaming, renamed
from archclust.export.orientation import has_degrees
from archclust.notes import collecting, note

SHAPEFILE_NAME_BYTES, SHAPEFILE_TEXT_BYTES, SHAPEFILE_COLUMNS = 10, 254, 255
#: From here on pyarrow, where it is installed, saves more time and memory than its import costs.
ARROW_ROWS = 20_000


def write_layer(
    table: pd.DataFrame,
    path: Path,
    driver: str,
    layer_options: dict[str, str],
    layer: str | None = None,
    dataset_options: dict[str, str] | None = None,
) -> None:
    """Write one layer with GDAL, which on a full disk may stop short without saying so."""
    import pyogrio

    with (
        warnings.catch_warnings(record=True, action="always") as caught,
        plain_path(path, writes=True) as safe,
    ):
        try:
            pyogrio.write_dataframe(
                table,
                safe,
                layer=layer,
                driver=driver,
                encoding="UTF-8",
                promote_to_multi=False,
                use_arrow=len(table) >= ARROW_ROWS and find_spec("pyarrow") is not None,
                layer_options=layer_options,
                dataset_options=dataset_options,
            )
            is_whole = IS_WHOLE[driver](safe, layer, len(table))
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise cut_short(path, error) from error
    if not is_whole:
        raise cut_short(path, "part of it is missing")
    note_gdal(warning.message for warning in caught if warning.category is RuntimeWarning)


def with_field_names(
    table: pd.DataFrame, reason: str, most_bytes: int | None = None
) -> pd.DataFrame:
    """Rename the columns that differ only in case or are too long, and say so."""
    geometry = geometry_name(table)
    fields = [name for name in table.columns if name != geometry]
    free = free_names(fields, most_bytes=most_bytes)
    names = list(free)
    if geometry is not None:
        names.insert(table.columns.get_loc(geometry), free_names([geometry], free)[0])
    note_renaming(fields, free, reason)
    return renamed(table, names)


def in_longitude_latitude(table: pd.DataFrame, format_name: str) -> Any:
    """The layer in WGS 84, which is all that GeoJSON and KML can hold."""
    _check_has_geometry(table, format_name)
    if table.crs is None or not (table.crs.is_geographic or table.crs.is_projected):
        raise InputError(
            f"{format_name} holds only longitude and latitude, and this table is on a local grid. "
            "Write a .gpkg or .shp file, or give the table's CRS when you read it (crs=)."
        )
    if table.crs.equals("EPSG:4326", ignore_axis_order=True):
        return table
    if not has_degrees(table.crs):
        raise InputError(
            f"{format_name} holds only longitude and latitude, and {table.crs.name} cannot be "
            "converted to them. Write a .gpkg or .shp file."
        )
    moved = table.to_crs(4326)
    if (lost := np.isinf(shapely.bounds(moved.geometry.to_numpy())).any(axis=1)).any():
        raise InputError(
            f"There is no longitude and latitude for {name_rows(table, lost)} in "
            f"{table.crs.name}. Correct the coordinates or the CRS, or write a .gpkg file."
        )
    note("converted", format=format_name, crs=table.crs.name)
    return moved


def write_geojson(table: pd.DataFrame, path: Path) -> None:
    """RFC 7946, with every digit of the coordinates."""
    table = in_longitude_latitude(table, "GeoJSON")
    table = with_field_names(table, "GIS programs ignore the case of names")
    options = {"RFC7946": "YES", "COORDINATE_PRECISION": "15", "AUTODETECT_JSON_STRINGS": "NO"}
    write_layer(table, path, "GeoJSON", options, path.stem)


def write_shapefile(table: pd.DataFrame, path: Path) -> None:
    """A Shapefile in UTF-8. Text too long for one field goes on in further ones."""
    _check_has_geometry(table, "A Shapefile")
    table = _of_one_shape_type(table)
    table = _split_long_text(_unfit_as_text(table))
    if table.shape[1] - 1 > SHAPEFILE_COLUMNS:
        raise InputError(
            f"A Shapefile holds {SHAPEFILE_COLUMNS} columns, and this one needs "
            f"{table.shape[1] - 1:,}. Write a .gpkg file."
        )
    wanted = [_short_name(name) for name in table.columns]
    before = table.columns
    table = renamed(table, free_names(wanted, match_case=True))
    with collecting():  # One note, below, tells of both steps.
        table = with_field_names(table, "", SHAPEFILE_NAME_BYTES)
    fields = table.columns != table.active_geometry_name
    reason = f"A Shapefile's names have at most {SHAPEFILE_NAME_BYTES} bytes, and ignore case"
    note_renaming(before[fields], table.columns[fields], reason)
    # Not with RESIZE, which would give a table that was cut short the length of a whole one.
    write_layer(table, path, "ESRI Shapefile", {})


def _unfit_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Times, and whole numbers of more than 17 digits, which a Shapefile has no type for."""
    texts = {
        name: as_texts(cells)
        for name, cells in table.items()
        if cells.dtype.kind == "M" or (cells.dtype.kind in "iu" and (cells.abs() >= 1e17).any())
    }
    return table.assign(**texts)


def _short_name(name: str) -> str:
    """Keep a membership's number, and avoid what GDAL would change unannounced."""
    if name.startswith("membership_"):
        return name.replace("membership", "member", 1)
    return name.strip().replace(":", "_")


def _check_has_geometry(table: pd.DataFrame, format_name: str) -> None:
    if geometry_name(table) is None:
        raise InputError(
            f"{format_name} needs geometry, and this table has none. "
            "Write a .csv, .xlsx or .gpkg file."
        )


def _of_one_shape_type(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    shapes = table.geometry.to_numpy().copy()
    shapes[shapely.is_empty(shapes)] = None
    kinds, sorts = shapely.get_type_id(shapes), shapely.GeometryType
    dimensions = set(np.unique(shapely.get_dimensions(shapes))) - {-1}
    if len(dimensions) > 1 or (kinds == sorts.GEOMETRYCOLLECTION).any():
        raise InputError(
            "A Shapefile holds points, lines or polygons, and this table mixes them. "
            "Write a .gpkg file."
        )
    if (kinds == sorts.MULTIPOINT).any():
        single = kinds == sorts.POINT
        shapes[single] = shapely.multipoints(shapes[single, None])
    return table.assign(**{table.active_geometry_name: gpd.GeoSeries(shapes, crs=table.crs)})


def _split_long_text(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name in [name for name, cells in table.items() if is_text(cells)]:
        texts = table[name].dropna().unique().tolist()
        if max((len(text.encode()) for text in texts), default=0) <= SHAPEFILE_TEXT_BYTES:
            continue
        parts = pd.DataFrame(map(_pieces, table[name].astype("string").fillna("")))
        further = free_names([name] * (parts.shape[1] - 1), table.columns)
        table[name] = parts[0]
        for number, label in enumerate(further, 1):
            table.insert(table.columns.get_loc(name) + number, label, parts[number])
        note("long_text", size=SHAPEFILE_TEXT_BYTES, column=name, count=len(further))
    return table


def _pieces(text: str) -> list[str]:
    """Cut between characters, and away from spaces, which a field loses at its ends."""
    pieces = []
    while text:
        end = most = len(text.encode()[:SHAPEFILE_TEXT_BYTES].decode(errors="ignore"))
        while 0 < end < len(text) and " " in text[end - 1 : end + 1]:
            end -= 1
        pieces.append(text[: end or most])
        text = text[end or most :]
    return pieces
