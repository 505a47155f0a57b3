"""Layers that GDAL writes: the common step, Shapefile and GeoJSON."""

import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.data.columns import geometry_name, name_rows
from archclust.errors import InputError, counted
from archclust.export.members import as_texts, is_text, renamed
from archclust.export.naming import free_names, renaming_notes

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
) -> list[str]:
    """Write one layer, and return GDAL's warnings as notes."""
    import pyogrio

    with warnings.catch_warnings(record=True, action="always") as caught, _safe(path) as safe:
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
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise InputError(f"{path.name} could not be written: {error}") from error
    from_gdal = [str(warning.message) for warning in caught if warning.category is RuntimeWarning]
    return list(dict.fromkeys(from_gdal))[:5]


@contextmanager
def _safe(path: Path) -> Iterator[Path]:
    """Stand in for a path that pyogrio would take for a URL or an archive."""
    if not re.search("[!;?]", str(path)):
        yield path
        return
    with TemporaryDirectory() as folder:
        stand_in = Path(folder, "layer" + path.suffix)
        if path.exists():
            shutil.move(path, stand_in)
        yield stand_in
        for part in Path(folder).iterdir():
            shutil.move(part, path.with_suffix(part.suffix))


def with_field_names(
    table: pd.DataFrame, reason: str, most_bytes: int | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Rename the columns that differ only in case or are too long, and say so."""
    geometry = geometry_name(table)
    fields = [name for name in table.columns if name != geometry]
    free = free_names(fields, most_bytes=most_bytes)
    names = list(free)
    if geometry is not None:
        names.insert(table.columns.get_loc(geometry), free_names([geometry], free)[0])
    return renamed(table, names), renaming_notes(fields, free, reason)


def in_longitude_latitude(table: pd.DataFrame, format_name: str) -> tuple[Any, list[str]]:
    """The layer in WGS 84, which is all that GeoJSON and KML can hold, and a note if it moved."""
    _check_has_geometry(table, format_name)
    if table.crs is None or not (table.crs.is_geographic or table.crs.is_projected):
        raise InputError(
            f"{format_name} holds only longitude and latitude, and this table is on a local grid. "
            "Write a .gpkg or .shp file, or give the table's CRS when you read it (crs=)."
        )
    if table.crs.equals("EPSG:4326", ignore_axis_order=True):
        return table, []
    moved = table.to_crs(4326)
    if (lost := np.isinf(shapely.bounds(moved.geometry.to_numpy())).any(axis=1)).any():
        raise InputError(
            f"There is no longitude and latitude for {name_rows(table, lost)} in "
            f"{table.crs.name}. Correct the coordinates or the CRS, or write a .gpkg file."
        )
    return moved, [f"{format_name} holds only WGS 84, so {table.crs.name} was converted to it."]


def write_geojson(table: pd.DataFrame, path: Path) -> list[str]:
    """RFC 7946, with every digit of the coordinates."""
    table, notes = in_longitude_latitude(table, "GeoJSON")
    table, renamings = with_field_names(table, "GIS programs ignore the case of names")
    options = {"RFC7946": "YES", "COORDINATE_PRECISION": "15", "AUTODETECT_JSON_STRINGS": "NO"}
    return [*notes, *renamings, *write_layer(table, path, "GeoJSON", options, path.stem)]


def write_shapefile(table: pd.DataFrame, path: Path) -> list[str]:
    """A Shapefile in UTF-8. Text too long for one field goes on in further ones."""
    _check_has_geometry(table, "A Shapefile")
    table = _of_one_shape_type(table)
    table, notes = _split_long_text(_unfit_as_text(table))
    if table.shape[1] - 1 > SHAPEFILE_COLUMNS:
        raise InputError(
            f"A Shapefile holds {SHAPEFILE_COLUMNS} columns, and this one needs "
            f"{table.shape[1] - 1:,}. Write a .gpkg file."
        )
    wanted = [_short_name(name) for name in table.columns]
    before = table.columns
    table = renamed(table, free_names(wanted, match_case=True))
    table, _ = with_field_names(table, "", SHAPEFILE_NAME_BYTES)
    fields = table.columns != table.active_geometry_name
    reason = f"A Shapefile's names have at most {SHAPEFILE_NAME_BYTES} bytes, and ignore case"
    notes += renaming_notes(before[fields], table.columns[fields], reason)
    return notes + write_layer(table, path, "ESRI Shapefile", {"RESIZE": "YES"})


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


def _split_long_text(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    table, notes = table.copy(deep=False), []
    for name in [name for name, cells in table.items() if is_text(cells)]:
        texts = table[name].dropna().unique().tolist()
        if max((len(text.encode()) for text in texts), default=0) <= SHAPEFILE_TEXT_BYTES:
            continue
        parts = pd.DataFrame(map(_pieces, table[name].astype("string").fillna("")))
        further = free_names([name] * (parts.shape[1] - 1), table.columns)
        table[name] = parts[0]
        for number, label in enumerate(further, 1):
            table.insert(table.columns.get_loc(name) + number, label, parts[number])
        notes.append(
            f"A Shapefile's text has at most {SHAPEFILE_TEXT_BYTES} bytes, so {name!r} goes on in "
            f"{counted(len(further), 'more column')}."
        )
    return table, notes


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
