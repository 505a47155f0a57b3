"""A GeoPackage that QGIS opens already colored, and that keeps its other layers."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from archclust.analyses.each import EachClustering
from archclust.analyses.hot_spots import HotSpots
from archclust.data.columns import geometry_name
from archclust.errors import InputError
from archclust.export import cluster_shapes
from archclust.export.files.completeness import cut_short
from archclust.export.files.members import flat_table, free_names
from archclust.export.files.qgis_styles import cluster_style, spot_style
from archclust.export.files.vectors import with_field_names, write_layer
from archclust.notes import collecting
from archclust.result import Clustering

MOST_COLUMNS = 1998
#: Older QGIS warns of anything later.
VERSION = "1.2"


def write_geopackage(table: pd.DataFrame, path: Path, source: object, earlier: Path) -> None:
    """Write a table beside the other layers of the `earlier` file.

    If its `source` is a result, it is styled, and the clusters' shapes go with it.
    """
    result = source.whole if isinstance(source, EachClustering) else source
    result = result if isinstance(result, Clustering) else None
    layers = {path.stem: table} if result is None else {"members": table, **_shapes(source)}
    if result is not None:
        _check_names_free(earlier, layers)
    description = OWN_LAYER if result else _SPOTS_LAYER if isinstance(source, HotSpots) else ""
    copy_other_layers(earlier, path, layers, [OWN_LAYER] if result else [])

    for name, layer in layers.items():
        _write(layer, path, name, description)
        if geometry_name(layer) is None:
            continue
        try:
            if result is not None:
                add_style(path, name, cluster_style(name, layer, result))
            elif isinstance(source, HotSpots):
                add_style(path, name, spot_style(name, layer))
        except sqlite3.Error as error:
            raise cut_short(path, error) from error


def _check_names_free(path: Path, wanted: Collection[str]) -> None:
    """Refuse to put a clustering's layer in the place of an unrelated one of the same name."""
    for name, columns in other_layers(path).items():
        if name.lower() in wanted and name != path.stem and "cluster" not in columns:
            raise InputError(
                f"{path.name} has a layer {name!r} of your own, and the clusters need that name. "
                "Rename the layer, or write somewhere else."
            )


def _shapes(result: Any) -> dict[str, pd.DataFrame]:
    if isinstance(result, EachClustering):
        parts = defaultdict(list)
        for value, own in result.results.items():
            for name, layer in _shapes(own).items():
                layer.insert(0, free_names([result.column], layer.columns)[0], value)
                parts[name].append(layer)
        return {name: pd.concat(layers, ignore_index=True) for name, layers in parts.items()}
    layers = {
        "centers": cluster_shapes.center_points(result),
        "outlines": cluster_shapes.outlines(result),
        "radii": cluster_shapes.radius_circles(result),
    }
    with collecting():  # The members' layer tells of the same names.
        return {name: flat_table(layer) for name, layer in layers.items() if layer is not None}


def _write(table: pd.DataFrame, path: Path, name: str, description: str) -> None:
    if table.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"A GeoPackage layer holds {MOST_COLUMNS:,} columns, and this one needs "
            f"{table.shape[1]:,}. Write a .csv file."
        )
    table = with_field_names(table, "A GeoPackage ignores the case of names")
    # The file's own two columns give way to the user's.
    key, geometry = free_names(["fid", "geom"], table.columns)
    options = {"FID": key, "GEOMETRY_NAME": geometry, "DESCRIPTION": description}
    write_layer(table, path, "GPKG", options, name, {"VERSION": VERSION})


#: The descriptions of the layers of a clustering and of hot spots, by which a later run knows them.
OWN_LAYER, _SPOTS_LAYER = _OURS = "Clusters by archclust", "Hot spots by archclust"
STYLES_TABLE = "layer_styles"
_STYLES_DEFINITION = f"""
    CREATE TABLE IF NOT EXISTS {STYLES_TABLE} (
        id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, f_table_catalog TEXT(256),
        f_table_schema TEXT(256), f_table_name TEXT(256), f_geometry_column TEXT(256),
        styleName TEXT(30), styleQML TEXT, styleSLD TEXT, useAsDefault BOOLEAN, description TEXT,
        owner TEXT(30), ui TEXT(30),
        update_time DATETIME DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
    )
"""
_REGISTERS = {
    "gpkg_extensions": "table_name",
    "gpkg_data_columns": "table_name",
    "gpkg_metadata_reference": "table_name",
    "gpkg_ogr_contents": "table_name",
    "gpkg_geometry_columns": "table_name",
    "gpkg_contents": "table_name",
    STYLES_TABLE: "f_table_name",
}


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """The database, in one transaction."""
    with closing(sqlite3.connect(path)) as database, database:
        yield database


def _quoted(name: str) -> str:
    """A name as SQL writes it."""
    return '"' + name.replace('"', '""') + '"'


def copy_other_layers(
    source: Path, target: Path, replaced: Collection[str] = (), outdated: Collection[str] = _OURS
) -> None:
    """Copy a GeoPackage without the `replaced` layers and those with `outdated` descriptions.

    Nothing is written where no layer would be left, or `source` is no GeoPackage.
    """
    if not source.is_file():
        return
    journal = source.with_name(source.name + "-wal")
    if journal.exists() and journal.stat().st_size:
        raise InputError(f"{source} is being edited in another program. Close it there first.")
    with _keeping(source), _opened(source) as old:
        layers = _layers(old)
        dropped = [
            name
            for name, description in layers.items()
            if name.lower() in map(str.lower, replaced) or description in outdated
        ]
        if set(layers) <= {*dropped, STYLES_TABLE}:
            return
        with _opened(target) as new:
            old.backup(new)
            for name in dropped:
                _drop(new, name)
            new.commit()
            new.execute("VACUUM")  # Dropped locations would linger in the file's free pages.


def other_layers(path: Path) -> dict[str, list[str]]:
    """The layers of a GeoPackage that no analysis wrote, each with its columns."""
    if not path.is_file():
        return {}
    query = "SELECT name FROM pragma_table_info(?)"
    with _keeping(path), _opened(path) as database:
        return {
            name: [column for (column,) in database.execute(query, [name])]
            for name, description in _layers(database).items()
            if description not in _OURS and name != STYLES_TABLE
        }


@contextmanager
def _keeping(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(
            f"The layers of {path} could not be kept: {error}. Make room if the disk is full, or "
            "choose another name."
        ) from error


def add_style(path: Path, layer: str, style: str) -> None:
    """Make a QML style the one that QGIS opens a layer with."""
    with _opened(path) as database:
        database.execute(_STYLES_DEFINITION)
        database.execute(
            "INSERT OR IGNORE INTO gpkg_contents (table_name, data_type, identifier, srs_id) "
            "VALUES (:name, 'attributes', :name, 0)",
            {"name": STYLES_TABLE},
        )
        database.execute(
            f"INSERT INTO {STYLES_TABLE} (f_table_catalog, f_table_schema, f_table_name, "
            "f_geometry_column, styleName, styleQML, styleSLD, useAsDefault, description, owner) "
            "SELECT '', '', table_name, column_name, table_name, ?, '', 1, ?, '' "
            "FROM gpkg_geometry_columns WHERE table_name = ?",
            [style, OWN_LAYER, layer],
        )


def _layers(database: sqlite3.Connection) -> dict[str, str]:
    """Each layer's description."""
    try:
        if "gpkg_contents" not in _tables(database):
            return {}
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB:
            return {}
        raise
    return dict(database.execute("SELECT table_name, description FROM gpkg_contents"))


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master")}


def _drop(database: sqlite3.Connection, layer: str) -> None:
    tables = _tables(database)
    if "gpkg_geometry_columns" in tables:
        query = "SELECT column_name FROM gpkg_geometry_columns WHERE table_name = ?"
        for (column,) in database.execute(query, [layer]).fetchall():
            database.execute(f"DROP TABLE IF EXISTS {_quoted(f'rtree_{layer}_{column}')}")
    database.execute(f"DROP TABLE IF EXISTS {_quoted(layer)}")
    for register, column in _REGISTERS.items():
        if register in tables:
            database.execute(f"DELETE FROM {register} WHERE {column} = ?", [layer])
