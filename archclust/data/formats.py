"""Which reader a file goes to, and the archives and Parquet that need little of their own."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

import geopandas as gpd
import pandas as pd

from archclust.data.decoding import decoded
from archclust.data.delimited import read_delimited
from archclust.data.layers import FLATGEOBUF, SQLITE, choose_layer, read_layer
from archclust.data.notices import Routine
from archclust.data.web_formats import read_geojson, read_kml
from archclust.data.workbooks import check_extent, read_workbook
from archclust.errors import InputError

LARGEST_FILE = 4 * 1024**3
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LAYERS = (".gpkg", ".shp", ".fgb", ".sqlite", ".sqlite3", ".db", ".dbf")
GEOJSON = (".geojson", ".json")
PARQUET = (".parquet", ".geoparquet")
TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat")
FORMATS = (
    "delimited text, xlsx, xls, ods, GeoPackage, SQLite, Shapefile, GeoJSON, KML, "
    "FlatGeobuf or GeoParquet"
)


class Options(NamedTuple):
    """How to read a file, as far as the user has said."""

    layer: str | int | None = None
    header: int | None = None
    encoding: str | None = None
    decimal: str | None = None
    crs_given: bool = False


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"It holds more than {LARGEST_FILE >> 30} GB, which is the limit.")


def read_any(path: Path, options: Options) -> tuple[pd.DataFrame, list[str]]:
    """Choose the reader by the first bytes where they tell, since names can mislead."""
    layer, header, encoding, decimal, crs_given = options
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise InputError("It is empty.")
    suffix = path.suffix.lower()
    if start.startswith(b"PK\x03\x04"):
        return _read_zip(path, options)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(path, layer, header, decimal)
    if start.startswith((SQLITE, FLATGEOBUF)) or suffix in LAYERS:
        return read_layer(path, layer, encoding)
    if suffix == ".kml":
        return read_kml(path.read_bytes(), layer)
    if suffix in PARQUET:
        return _read_parquet(path), []
    text, used = decoded(path.read_bytes(), encoding)
    kind = Routine if used.lower().startswith("utf") else str
    notes: list[str] = [kind(f"The encoding was taken to be {used}.")]
    notes *= encoding is None and not text.isascii()
    notes += ["layer was not used: the file holds one table."] * (layer is not None)
    opening = text[:200].lstrip()
    if suffix in GEOJSON or opening.startswith('{"'):
        table, more = read_geojson(text, crs_given)
    elif opening.lower().startswith(("<?xml", "<!doctype", "<html", "<table", "<ogr")):
        raise InputError(f"This is XML or a web page. Save it as {FORMATS}.")
    else:
        table, more = read_delimited(text, header, decimal)
    return table, notes + more


def _read_zip(path: Path, options: Options) -> tuple[pd.DataFrame, list[str]]:
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
            _check_size(sum(member.file_size for member in archive.infolist()))
            names = [name for name in archive.namelist() if "__MACOSX" not in name]
            if {"[Content_Types].xml", "content.xml"}.intersection(names):
                check_extent(archive)
                return read_workbook(path, options.layer, options.header, options.decimal)
            if path.suffix.lower() in WORKBOOKS:
                raise InputError("This is not a workbook, whatever its name says.")
            chosen, used = _choose_member(names, options.layer)
            for name in names:  # with the other parts of a Shapefile
                part = PurePosixPath(name)
                if part.parent == chosen.parent and part.stem == chosen.stem and part.suffix:
                    target = Path(folder, "layer" + part.suffix.lower())
                    with archive.open(name) as source, target.open("wb") as copy:
                        shutil.copyfileobj(source, copy)
            inner = Path(folder, "layer" + chosen.suffix.lower())
            if inner.suffix not in WORKBOOKS and zipfile.is_zipfile(inner):
                raise InputError("It holds another archive. Unpack it first.")
            table, notes = read_any(inner, options._replace(layer=None) if used else options)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"The archive is damaged or locked ({error}).") from None
    return table, [Routine(f"Read {str(chosen)!r} from the archive."), *notes]


def _choose_member(names: list[str], layer: str | int | None) -> tuple[PurePosixPath, bool]:
    """The file to read in an archive, and whether `layer` was spent on choosing it."""
    files = [PurePosixPath(name) for name in names]
    data = (*LAYERS[:-1], *WORKBOOKS, *GEOJSON, *PARQUET, ".kml", ".csv", ".tsv")
    files = [f for f in files if f.suffix.lower() in data] or [
        f for f in files if f.suffix.lower() in TEXT
    ]
    if len(files) == 1:
        return files[0], layer is not None and files[0].suffix.lower() == ".shp"
    unique = len({file.stem for file in files}) == len(files)
    members = {file.stem if unique else str(file): file for file in files}
    return members[choose_layer(list(members), layer, "file")], True


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError("Parquet needs an extra: pip install 'archclust[parquet]'.") from None
    try:
        with path.open("rb") as file:
            spatial = b"geo" in (parquet.read_schema(file).metadata or {})
            table = gpd.read_parquet(file) if spatial else pd.read_parquet(file)
    except (ArrowException, ValueError) as error:
        raise InputError(f"This is not Parquet that can be read ({error}).") from None
    return table.reset_index(drop=table.index.name is None or table.index.name in table.columns)
