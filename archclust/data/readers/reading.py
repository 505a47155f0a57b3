"""`read`: choose the reader for a file, and give its table a geometry."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Hashable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from archclust.data.cells import MissingValues, distinct_cells, holds_numbers, missing_cells
from archclust.data.columns import geometry_name
from archclust.data.coordinates.crs import parse_crs
from archclust.data.coordinates.locating import locate, locate_if_possible
from archclust.data.coordinates.plausibility import LocationError, OddCoordinates
from archclust.data.readers import layers
from archclust.data.readers.column_types import with_numbers
from archclust.data.readers.delimited import decoded, read_delimited
from archclust.data.readers.inputs import remember_input
from archclust.data.readers.pinned import DRIVERS, read_pinned
from archclust.data.readers.text_layers import read_geojson, read_kml
from archclust.data.readers.workbooks import check_extent, read_workbook
from archclust.errors import InputError
from archclust.keywords import FileOptions
from archclust.notes import carried, carrying, collecting, note, warn
from archclust.options import check, documented
from archclust.wording import suggestion

LARGEST_FILE = 4 * 1024**3
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LAYERS = (".gpkg", ".shp", ".fgb", ".sqlite", ".sqlite3", ".db", ".dbf")
GEOJSON = (".geojson", ".json")
PARQUET = (".parquet", ".geoparquet")
TEXT = (".csv", ".tsv", ".txt", ".dat")
FORMATS = (
    "delimited text, xlsx, xls, ods, GeoPackage, SQLite, Shapefile, GeoJSON, KML, "
    "FlatGeobuf, GeoParquet, MapInfo, File Geodatabase, DXF, GPX or GML"
)
UNREAD = {
    (".rda", ".rdata", ".rds"): "an R data file. In R, save the table with write.csv",
    (".accdb", ".mdb"): "a Microsoft Access database. Export the table from it as xlsx or CSV",
    (".dwg",): "an AutoCAD drawing. Save it as DXF",
    (".mid",): "half of a MapInfo layer. Name its .mif file",
    (".sav", ".dta"): "an SPSS or Stata file. Export the table as CSV",
}


def _check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"It holds more than {LARGEST_FILE >> 30} GB, which is the limit.")


def read_any(path: Path, options: FileOptions) -> pd.DataFrame:
    """Choose the reader by the first bytes where they tell, since names can mislead."""
    layer, suffix = options.layer, path.suffix.lower()
    for suffixes, what in UNREAD.items():
        if suffix in suffixes:
            raise InputError(f"This is {what}.")
    if path.is_dir():
        return read_pinned(path, suffix, options)
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(2048)
    if not start:
        raise InputError("It is empty.")
    if start.startswith(b"PK\x03\x04"):
        return _read_zip(path, options)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(path, options)
    if start.startswith((layers.SQLITE, layers.FLATGEOBUF)) or suffix in LAYERS:
        return layers.read_layer(path, layer, options.encoding)
    if suffix == ".kml":
        return read_kml(path.read_bytes(), layer)
    if suffix in PARQUET:
        return _read_parquet(path)
    if suffix in DRIVERS and (suffix != ".tab" or b"!table" in start[:20].lower()):
        return read_pinned(path, suffix, options)
    if suffix == ".xml" and b"opengis.net/gml" in start:
        return read_pinned(path, ".gml", options)
    text = decoded(path.read_bytes(), options.encoding)[0]
    if layer is not None:
        note("layer_unused")
    opening = text[:200].lstrip()
    if suffix in GEOJSON or opening.startswith('{"'):
        return read_geojson(text, options.crs_given)
    if opening.lower().startswith(("<?xml", "<!doctype", "<html", "<table", "<ogr")):
        raise InputError(f"This is XML or a web page. Save it as {FORMATS}.")
    return read_delimited(text, options)


def _read_zip(path: Path, options: FileOptions) -> pd.DataFrame:
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
            _check_size(sum(member.file_size for member in archive.infolist()))
            names = [name for name in archive.namelist() if "__MACOSX" not in name]
            if {"[Content_Types].xml", "content.xml"}.intersection(names):
                check_extent(archive)
                return read_workbook(path, options)
            if path.suffix.lower() in WORKBOOKS:
                raise InputError("This is not a workbook, whatever its name says.")
            chosen, used = _choose_member(names, options.layer)
            inner = Path(folder, "layer" + chosen.suffix.lower())
            for name in (name for name in names if not name.endswith("/")):
                part = PurePosixPath(name)
                if part.parent == chosen and part.name != "..":  # a geodatabase is a folder
                    target = inner / Path(part.name).name
                elif part.parent == chosen.parent and part.stem == chosen.stem and part.suffix:
                    target = inner.with_suffix(part.suffix.lower())  # the parts of a Shapefile
                else:
                    continue
                target.parent.mkdir(exist_ok=True)
                with archive.open(name) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            if inner.suffix not in WORKBOOKS and zipfile.is_zipfile(inner):
                raise InputError("It holds another archive. Unpack it first.")
            note("archive_member", name=str(chosen))
            return read_any(inner, options._replace(layer=None) if used else options)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"The archive is damaged or locked ({error}).") from None


def _choose_member(names: list[str], layer: str | int | None) -> tuple[PurePosixPath, bool]:
    """The file to read in an archive, and whether `layer` was spent on choosing it."""
    files = [PurePosixPath(name) for name in names]
    files = [*dict.fromkeys(f.parent if f.parent.suffix.lower() == ".gdb" else f for f in files)]
    data = (*LAYERS[:-1], *WORKBOOKS, *GEOJSON, *PARQUET, *DRIVERS, ".kml", ".csv", ".tsv")
    known = [file for file in files if file.suffix.lower() in data]
    files = known or [file for file in files if file.suffix.lower() in TEXT]
    if len(files) == 1:
        return files[0], layer is not None and files[0].suffix.lower() == ".shp"
    unique = len({file.stem for file in files}) == len(files)
    members = {file.stem if unique else str(file): file for file in files}
    return members[layers.choose_layer(list(members), layer, "file")], True


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet, types
    except ImportError:
        raise InputError(
            'Parquet needs pyarrow. In the clone of archclust, run pip install ".[parquet]", or '
            "anywhere, pip install pyarrow."
        ) from None
    try:
        with path.open("rb") as file:
            schema = parquet.read_schema(file)
            table = (gpd if b"geo" in (schema.metadata or {}) else pd).read_parquet(file)
            whole = [field.name for field in schema if types.is_integer(field.type)]
            if whole := [name for name in whole if name in table and table[name].dtype.kind == "f"]:
                exact = pd.read_parquet(file, columns=whole, dtype_backend="numpy_nullable")
                table = table.assign(**{name: exact[name].array for name in whole})
    except (ArrowException, ValueError) as error:
        raise InputError(f"This is not Parquet that can be read ({error}).") from None
    return table.reset_index(drop=table.index.name is None or table.index.name in table.columns)


@documented
def read(
    path: str | os.PathLike[str],
    *,
    layer: str | int | None = None,
    x: Hashable | None = None,
    y: Hashable | None = None,
    z: Hashable | None = None,
    crs: Any = None,
    header: int | None = None,
    encoding: str | None = None,
    missing_values: MissingValues = (),
    decimal: str | None = None,
    transpose: bool = False,
    summary_rows: str | None = None,
    as_typed: bool = False,
) -> pd.DataFrame:
    """Read a table or a layer as it is kept, with no cleaning first.

    Parameters
    ----------
    path
        Delimited text, a workbook, GeoPackage, SQLite, Shapefile, GeoJSON, KML, FlatGeobuf,
        GeoParquet, MapInfo, File Geodatabase, DXF, GPX, GML, or a zip archive of one of these.
    missing_values
        Cells to blank in every column, such as -999 or "85+".

    Returns
    -------
    DataFrame or GeoDataFrame
        A GeoDataFrame where there is geometry or one pair of coordinates.

    Warns
    -----
    DataWarning
        If rows of totals, units or remarks were left out, a doubtful one was kept, a second table
        went unread, the samples seem to be columns, or odd cells kept a table from being located.
    """
    table = read_file(**locals(), tolerated=OddCoordinates)
    warn(carried(table))
    return _blanked(table, missing_values)


def read_file(
    path: str | os.PathLike[str],
    *,
    missing_values: MissingValues = (),
    tolerated: type[LocationError] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Like `read`, but without warnings, and with `missing_values` left as typed.

    After a `tolerated` fault in coordinates that nobody asked for, the table has no geometry.
    """
    place = {name: options.pop(name, None) for name in ("x", "y", "z", "crs")}
    if (system := parse_crs(place["crs"])) is not None and system.is_geographic:
        options["degrees"] = tuple(place[axis] for axis in "xy" if place[axis] is not None)
    table = read_table(path, FileOptions(**options, crs_given=place["crs"] is not None))
    try:
        with collecting() as notes:
            if tolerated and all(option is None for option in place.values()):
                located = locate_if_possible(table, tolerated, missing_values)
            else:
                located = locate(table, missing_values=missing_values, **place)
    except InputError as error:
        raise type(error)(f"{Path(path).name}: {error}") from None
    return carrying(located, [*carried(table), *notes])


def read_table(path: str | os.PathLike[str], options: FileOptions | None = None) -> pd.DataFrame:
    """Read a file's cells, and neither look for coordinates nor check them."""
    options = options or FileOptions()
    if options.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {options.decimal!r}.")
    check(summary_rows=options.summary_rows)
    file = existing_file(path)
    remember_input(file)
    try:
        with collecting() as notes:
            table = read_any(file, options)
            note("source", name=file.name, count=len(table))
            if options.as_typed:
                note("as_typed")
        if options.transpose and all(one.code != "transposed" for one in notes):
            raise InputError("transpose applies only to delimited text and workbooks.")
        if not len(table):
            raise InputError("It has no rows.")
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    except OSError as error:
        raise InputError(f"{file.name} cannot be read: {error.strerror or error}.") from None
    # A copy joins the columns in memory. Without it, pandas warns when one is added to many.
    return carrying(table.copy() if table.shape[1] > 90 else table, notes)


def existing_file(path: str | os.PathLike[str]) -> Path:
    """The absolute path of a local file, or else an error that says what is there."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    if "://" in str(path):
        raise InputError(f"Only local files are read. Download {path} first.")
    file = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's raises on "~$a.xlsx")
    if os.path.isdir(file):  # noqa: PTH112 (Path's raises on a name that is too long)
        if file.suffix.lower() == ".gdb":
            return file
        raise InputError(f"{path} is a folder. Name a file in it: {FORMATS}.")
    if not os.path.isfile(file):  # noqa: PTH113
        beside = [other.name for other in file.parent.glob("*")]
        raise InputError(f"There is no file {path}.{suggestion(file.name, beside)}")
    return file


def _blanked(table: pd.DataFrame, missing_values: MissingValues) -> pd.DataFrame:
    """Empty the cells that match `missing_values`, which may leave a column all numbers."""
    spellings, values = missing_cells(missing_values)
    for label, column in table.items() if spellings else ():
        if label == geometry_name(table):
            continue
        if holds_numbers(column):
            missing = column.isin(values).to_numpy()
        else:
            cells = distinct_cells(column, missing_values)
            missing = (cells.codes == len(cells.texts) - 1) & column.notna().to_numpy()
        if np.any(missing):
            exact = column.astype("Int64") if column.dtype.kind == "i" else column
            table[label] = with_numbers(exact.mask(missing).to_frame())[label]
    return table.copy() if spellings else table
