"""GIS layers, read without ever following a link over the network.

GDAL picks its driver by a file's content, and some drivers follow links. So a GeoPackage, SQLite
file, Shapefile or FlatGeobuf reaches it only after its first bytes have shown what it is.
"""

import re
import shutil
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from archclust.data.columns import geometry_name, unused_name
from archclust.data.readers.column_types import from_objects
from archclust.data.readers.delimited import decoded
from archclust.data.spelling import folded
from archclust.errors import InputError
from archclust.notes import note
from archclust.wording import listed, suggestion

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


def note_layer(what: str, name: str, names: Iterable[str], unread: Iterable[str] = ()) -> None:
    """Say which layer was read, and which others there are. Warn of tables passed over unasked."""
    if others := [other for other in unread if other != name]:
        note("unread_tables", what=what, name=name, others=others)
    else:
        others = [other for other in names if other != name]
        note("layer" if others else "only_layer", what=what, name=name, others=others)


def note_gdal(messages: Iterable[object]) -> None:
    """Pass on the first few of GDAL's warnings."""
    for message in list(dict.fromkeys(map(str, messages)))[:5]:
        note("gdal", message=message)


def read_layer(path: Path, layer: str | int | None, encoding: str | None) -> pd.DataFrame:
    """Read one layer with GDAL."""
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(SQLITE):
        with _database(path) as database:
            tables = _tables(database)
            if not {"gpkg_contents", "geometry_columns"}.intersection(map(str.lower, tables)):
                return _read_plain_table(database, tables, layer)
    elif path.suffix.lower() in (".shp", ".dbf") and b"\0" in start[:16]:
        _check_parts(path, start)
    elif not (start.startswith(FLATGEOBUF) and b"\0" in start):
        raise InputError(f"This is not a {path.suffix} file, whatever its name says.")
    return read_with_gdal(path, layer, encoding)


def read_with_gdal(path: Path, layer: str | int | None, encoding: str | None) -> pd.DataFrame:
    """Read one layer of a file that no driver which follows links can take for its own."""
    try:
        with (
            warnings.catch_warnings(record=True, action="always") as caught,
            plain_path(path) as safe,
        ):
            table = _read(safe, layer, encoding)
    except (DataSourceError, DataLayerError, UnicodeError, LookupError) as error:
        raise InputError(f"It is damaged, or needs another encoding ({error}).") from None
    note_gdal(w.message for w in caught if issubclass(w.category, RuntimeWarning | UserWarning))
    return table


@contextmanager
def plain_path(path: Path, *, writes: bool = False) -> Iterator[Path]:
    """A copy of the file and its parts, where pyogrio would take its path for a URL or archive."""
    if not re.search("[!;?]", str(path)):
        yield path
        return
    with TemporaryDirectory() as folder:
        for part in path.parent.iterdir():
            if part.stem == path.stem and part.is_file() and (part == path or not writes):
                shutil.copyfile(part, Path(folder, "layer" + part.suffix))
        if path.is_dir():
            shutil.copytree(path, Path(folder, "layer" + path.suffix))
        yield Path(folder, "layer" + path.suffix)
        for part in Path(folder).iterdir() if writes else ():
            shutil.move(part, path.with_suffix(part.suffix))


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database so that nothing is written beside it."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{sqlite_address(path)}?{mode}", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise InputError(f"The database cannot be read ({error}).") from None


def sqlite_address(path: PurePath) -> str:
    """A file's URI. SQLite wants a Windows server in the path, and not as the authority."""
    return "file:///" + quote(path.as_posix().removeprefix("/"), safe="/:")


def geopackage_layers(path: Path) -> list[str]:
    """The names of the layers that have geometry."""
    with _database(path) as database:
        rows = database.execute("SELECT table_name FROM gpkg_contents WHERE data_type = 'features'")
        return [name for (name,) in rows]


def _tables(database: sqlite3.Connection) -> list[str]:
    schema = database.execute("SELECT name, type, sql FROM sqlite_master").fetchall()
    for name, _, sql in schema:
        if LINK.search(sql or ""):
            raise InputError(f"{name!r} is a link to other data, which is never followed.")
    return [name for name, kind, _ in schema if kind in ("table", "view")]


def _read_plain_table(
    database: sqlite3.Connection, tables: list[str], layer: str | int | None
) -> pd.DataFrame:
    """Read without GDAL, which would turn "85+" in a column declared as numbers into 85."""
    tables = [name for name in tables if not HOUSEKEEPING.fullmatch(name)]
    name = choose_layer(tables, layer, "table")
    quoted = name.replace('"', '""')
    rows = database.execute(f'SELECT * FROM "{quoted}"')
    labels = [column[0] for column in rows.description]
    note_layer("table", name, tables)
    return from_objects(pd.DataFrame(rows.fetchall(), columns=labels, dtype=object))


def _check_parts(path: Path, start: bytes) -> None:
    if path.suffix.lower() == ".shp" and 2 * int.from_bytes(start[24:28]) > path.stat().st_size:
        raise InputError("It is shorter than its header says, so shapes are lost. Copy it again.")
    beside = {part.suffix.lower() for part in path.parent.iterdir() if part.stem == path.stem}
    if path.suffix.lower() == ".shp" and (lacking := sorted({".shx", ".dbf"} - beside)):
        raise InputError(
            f"A Shapefile is several files, and this one lacks its {listed(lacking)}. "
            "Put them in the same folder."
        )


def _read(path: Path, layer: str | int | None, encoding: str | None) -> pd.DataFrame:
    kinds = {
        name: kind for name, kind in pyogrio.list_layers(path) if not HOUSEKEEPING.fullmatch(name)
    }
    if path.suffix.lower() == ".gpx":  # GDAL lists five layers, whatever the file holds
        sizes = {n: pyogrio.read_info(path, n, force_feature_count=True)["features"] for n in kinds}
        kinds = {name: kind for name, kind in kinds.items() if sizes[name]}
    spatial = [name for name, kind in kinds.items() if kind]
    if layer is None and {"members", "centers"} <= kinds.keys():  # a result of ours
        layer = "members"
    name = choose_layer(spatial if layer is None and len(spatial) == 1 else list(kinds), layer)
    note_layer("layer", name, kinds, unread=kinds if layer is None else ())
    info = pyogrio.read_info(path, layer=name)
    is_shapefile = info["driver"] == "ESRI Shapefile"
    if is_shapefile and encoding is None and info["encoding"].upper() == "ISO-8859-1":  # unstated
        encoding = _guess_encoding(path, info["fields"])
    how = {"encoding": encoding} if is_shapefile or info["driver"] == "MapInfo File" else {}
    read = partial(pyogrio.read_dataframe, path, layer=name, fid_as_index=True, **how)
    table = read()
    # pyogrio makes floats of whole numbers beside missing ones, and a Shapefile of 19 digits.
    for field, dtype in zip(table.columns, info["dtypes"], strict=False):
        if table[field].dtype.kind != "f":
            continue
        cells = table[field].dropna()
        if cells.abs().max() >= 2**53:
            where = '"{}" IS NOT NULL'.format(field.replace('"', '""'))
            exact = {"ADJUST_TYPE": "YES"} if is_shapefile else {}
            cells = read(columns=[field], read_geometry=False, where=where, **exact)[field]
        if dtype.startswith("int") or cells.dtype.kind == "i":
            table[field] = cells.astype("Int64")
    key = info["fid_column"]
    if key and "fid" not in key.lower() and key not in table.columns:  # the user's own ids
        table.insert(0, unused_name(key, table.columns), table.index)
    if geometry_name(table) is not None and table.crs and table.crs.name.startswith("Undefined"):
        table = table.set_crs(None, allow_override=True)
    return table.reset_index(drop=True)


def _guess_encoding(path: Path, fields: Iterable[str]) -> str | None:
    """The encoding of a Shapefile's names and records, or None if they are ASCII."""
    dbf = next(p for p in path.parent.iterdir() if p.name.lower() == f"{path.stem}.dbf".lower())
    raw = dbf.read_bytes()
    records = raw[int.from_bytes(raw[8:10], "little") :].rstrip(b"\x1a").replace(b"\0", b" ")
    words = [name.encode("latin-1", "replace") for name in fields] + records.split()
    text = b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
    return decoded(text, None)[1] if text else None
