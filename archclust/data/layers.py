"""Layers that GDAL reads: GeoPackage, SQLite, Shapefile and FlatGeobuf.

GDAL picks its driver by a file's content, and some drivers follow links over the network. So a
file reaches it only after its first bytes have shown that it is one of these formats.
"""

import re
import shutil
import sqlite3
import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from archclust.data.columns import geometry_name, unused_name
from archclust.data.delimited import decoded
from archclust.data.spelling import folded
from archclust.errors import InputError, listed, suggestion

SQLITE = b"SQLite format 3\0"
FLATGEOBUF = b"fgb\x03fgb"
HOUSEKEEPING = re.compile(r"layer_styles|qgis_projects|(sqlite|gpkg|rtree)_.*")
# SQL that opens other data, which may be anywhere.
LINK = re.compile(
    r"\bvirtual(ogr|text|shape|dbf|xl|postgres|geojson)\b|\bogr_(geocode|datasource)|\bgdal_get",
    re.IGNORECASE,
)


def choose_layer(names: Sequence[str], layer: str | int | None, what: str = "layer") -> str:
    """The layer that the user names, or numbers from 1, or the only one."""
    choices = listed([repr(name) for name in names], 30)
    if not names:
        raise InputError(f"There is no {what} in it that can be read.")
    if layer is None:
        if len(names) > 1:
            raise InputError(f"There are {len(names)} {what}s. Choose one with layer: {choices}.")
        return names[0]
    matches = [n for n in names if n == layer] or [n for n in names if folded(n) == folded(layer)]
    if matches:
        return matches[0]
    if str(layer).isdecimal() and 1 <= int(layer) <= len(names):
        return names[int(layer) - 1]
    raise InputError(
        f"There is no {what} {layer!r}.{suggestion(layer, names)} The {what}s are: {choices}."
    )


def read_layer(
    path: Path, layer: str | int | None, encoding: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Read one layer with GDAL."""
    if re.search("[!;?]", str(path)):  # pyogrio would take the path for a URL or an archive
        with TemporaryDirectory() as folder:
            for part in path.parent.iterdir():
                if part.stem == path.stem and part.is_file():
                    shutil.copyfile(part, Path(folder, "layer" + part.suffix))
            return read_layer(Path(folder, "layer" + path.suffix), layer, encoding)
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(SQLITE):
        _refuse_links(path)
    elif path.suffix.lower() in (".shp", ".dbf") and b"\0" in start[:16]:
        _check_parts(path)
    elif not (start.startswith(FLATGEOBUF) and b"\0" in start):
        raise InputError(f"This is not a {path.suffix} file, whatever its name says.")
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            table, notes = _read(path, layer, encoding)
    except (DataSourceError, DataLayerError, UnicodeError, LookupError) as error:
        raise InputError(f"It is damaged, or needs another encoding ({error}).") from None
    remarks = (
        str(w.message) for w in caught if issubclass(w.category, RuntimeWarning | UserWarning)
    )
    return table, notes + [f"GDAL: {remark}" for remark in dict.fromkeys(remarks)][:5]


def _refuse_links(path: Path) -> None:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            query = "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"
            schema = database.execute(query).fetchall()
    except sqlite3.Error as error:
        raise InputError(f"The database is damaged ({error}).") from None
    for name, sql in schema:
        if LINK.search(sql):
            raise InputError(f"{name!r} is a link to other data, which is never followed.")


def _check_parts(path: Path) -> None:
    beside = {part.suffix.lower() for part in path.parent.iterdir() if part.stem == path.stem}
    if path.suffix.lower() == ".shp" and (lacking := sorted({".shx", ".dbf"} - beside)):
        raise InputError(
            f"A Shapefile is several files, and this one lacks its {listed(lacking)}. "
            "Put them in the same folder."
        )


def _read(
    path: Path, layer: str | int | None, encoding: str | None
) -> tuple[pd.DataFrame, list[str]]:
    kinds = {
        name: kind for name, kind in pyogrio.list_layers(path) if not HOUSEKEEPING.fullmatch(name)
    }
    spatial = [name for name, kind in kinds.items() if kind]
    if layer is None and {"members", "centers"} <= kinds.keys():  # a result of ours
        layer = "members"
    name = choose_layer(spatial if layer is None and len(spatial) == 1 else list(kinds), layer)
    others = [repr(other) for other in kinds if other != name]
    notes = [
        f"Read layer {name!r}."
        + f" With layer, choose another: {listed(others, 30)}." * bool(others)
    ]
    info = pyogrio.read_info(path, layer=name)
    shapefile = info["driver"] == "ESRI Shapefile"
    table = pyogrio.read_dataframe(
        path, layer=name, fid_as_index=True, encoding=encoding if shapefile else None
    )
    if (
        shapefile
        and encoding is None
        and info["encoding"].upper() == "ISO-8859-1"
        and (raw := _undecoded(table))
    ):
        encoding = decoded(raw, None)[1]
        table = pyogrio.read_dataframe(path, layer=name, encoding=encoding)
        notes.append(f"The encoding is not stated, and was taken to be {encoding}.")
    key = info["fid_column"]
    if key and "fid" not in key.lower() and key not in table.columns:  # the user's own ids
        table.insert(0, unused_name(key, table.columns), table.index)
    if geometry_name(table) is not None and table.crs and table.crs.name.startswith("Undefined"):
        table = table.set_crs(None, allow_override=True)
    return table.reset_index(drop=True), notes


def _undecoded(table: pd.DataFrame) -> bytes:
    """The bytes behind the names and cells that are not ASCII, which were read as Latin-1."""
    texts = [
        column.dropna().unique()
        for _, column in table.items()
        if pd.api.types.is_string_dtype(column.dtype)
    ]
    cells = (cell for column in [table.columns, *texts] for cell in column if isinstance(cell, str))
    return "\n".join(cell for cell in cells if not cell.isascii()).encode("latin-1", "replace")
