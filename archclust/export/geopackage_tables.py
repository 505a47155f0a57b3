"""The tables inside a GeoPackage: which layers are archclust's, and keeping all the others."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from archclust.errors import InputError

#: The description of every layer of a clustering, by which a later run knows it.
OWN_LAYER = "Clusters by archclust"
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
    source: Path, target: Path, replaced: Collection[str] = (), *, keep_clusters: bool = False
) -> None:
    """Copy a GeoPackage without the `replaced` layers and those of an earlier clustering.

    Nothing is written where no layer would be left, or `source` is no GeoPackage.
    """
    if not source.is_file():
        return
    journal = source.with_name(source.name + "-wal")
    if journal.exists() and journal.stat().st_size:
        raise InputError(f"{source} is being edited in another program. Close it there first.")
    try:
        with _opened(source) as old:
            layers = _layers(old)
            dropped = [
                name
                for name, description in layers.items()
                if name.lower() in map(str.lower, replaced)
                or (description == OWN_LAYER and not keep_clusters)
            ]
            if set(layers) <= {*dropped, STYLES_TABLE}:
                return
            with _opened(target) as new:
                old.backup(new)
                for name in dropped:
                    _drop(new, name)
    except sqlite3.Error as error:
        raise InputError(
            f"The layers of {source} could not be kept: {error}. Choose another name."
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
