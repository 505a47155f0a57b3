"""The tables inside a GeoPackage: which layers are archclust's, and keeping all the others."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from archclust.errors import InputError

#: The description of every layer of a clustering, by which a later run knows it.
OWN_LAYER = "Clusters by archclust"
STYLES_TABLE = "layer_styles"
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
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """The database, in one transaction."""
    with closing(sqlite3.connect(path)) as database, database:
        yield database


def quoted(name: str) -> str:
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
        with opened(source) as old:
            layers = _layers(old)
            dropped = [
                name
                for name, description in layers.items()
                if name.lower() in map(str.lower, replaced)
                or (description == OWN_LAYER and not keep_clusters)
            ]
            if set(layers) <= {*dropped, STYLES_TABLE}:
                return
            with opened(target) as new:
                old.backup(new)
                for name in dropped:
                    _drop(new, name)
    except sqlite3.Error as error:
        raise InputError(
            f"The layers of {source} could not be kept: {error}. Choose another name."
        ) from error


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
            database.execute(f"DROP TABLE IF EXISTS {quoted(f'rtree_{layer}_{column}')}")
    database.execute(f"DROP TABLE IF EXISTS {quoted(layer)}")
    for register, column in _REGISTERS.items():
        if register in tables:
            database.execute(f"DELETE FROM {register} WHERE {column} = ?", [layer])
