"""Reading a file of any supported kind into a table."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from archclust.data.cells import MissingValues, distinct_cells, holds_numbers, missing_marks
from archclust.data.columns import geometry_name
from archclust.data.coordinates import locate, locate_if_possible
from archclust.data.formats import FORMATS, Options, read_any
from archclust.data.inputs import remember_input
from archclust.data.notices import Routine, warn
from archclust.data.plausibility import LocationError, OddCoordinates
from archclust.data.typed_columns import with_numbers
from archclust.errors import InputError, suggestion


class Reading(NamedTuple):
    """A table, and every guess that was made in reading it."""

    table: pd.DataFrame
    notes: list[str]

    @property
    def guesses(self) -> list[str]:
        """The notes without the routine ones."""
        return [note for note in self.notes if not isinstance(note, Routine)]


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
) -> pd.DataFrame:
    """Read a table or a layer as it is kept, with no cleaning first.

    Parameters
    ----------
    path
        Delimited text, a workbook, GeoPackage, SQLite, Shapefile, GeoJSON, KML, FlatGeobuf,
        GeoParquet, or a zip archive of one of these.
    layer
        The layer or sheet, by name or by its number from 1.
    x, y, z
        The coordinate columns, where their names are unusual or there are several pairs.
    crs
        What the coordinates are in, such as "EPSG:2154", or "local". It does not convert them.
    header
        The row of the column names, counted from 1; 0 if there is none.
    encoding
        The encoding of a text file or a Shapefile, where the guess is wrong.
    missing_values
        Cells to blank in every column, such as -999 or "85+".
    decimal
        "." or ",", where numbers such as 1,234 could be read in two ways.

    Returns
    -------
    DataFrame or GeoDataFrame
        A GeoDataFrame where there is geometry or one pair of coordinates.

    Warns
    -----
    DataWarning
        If rows of totals or remarks were left out, or odd cells kept a table from being located.
    """
    table, notes = read_file(
        path,
        layer=layer,
        x=x,
        y=y,
        z=z,
        crs=crs,
        header=header,
        encoding=encoding,
        missing_values=missing_values,
        decimal=decimal,
        tolerated=OddCoordinates,
    )
    warn(notes)
    return _blanked(table, missing_values)


def read_file(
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
    tolerated: type[LocationError] | None = None,
) -> Reading:
    """Like `read`, but with a note of every guess, and with `missing_values` left as typed.

    After a `tolerated` fault in coordinates that nobody asked for, the table has no geometry.
    """
    table, notes = read_table(path, Options(layer, header, encoding, decimal, crs is not None))
    try:
        if tolerated and all(option is None for option in (x, y, z, crs)):
            table, more = locate_if_possible(table, tolerated, missing_values)
        else:
            table, more = locate(table, x=x, y=y, z=z, crs=crs, missing_values=missing_values)
    except InputError as error:
        raise type(error)(f"{Path(path).name}: {error}") from None
    return Reading(table, notes + more)


def read_table(path: str | os.PathLike[str], options: Options | None = None) -> Reading:
    """Read a file's cells, and neither look for coordinates nor check them."""
    options = options or Options()
    if options.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {options.decimal!r}.")
    file = _existing(path)
    remember_input(file)
    try:
        table, notes = read_any(file, options)
        if not len(table):
            raise InputError("It has no rows.")
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    except OSError as error:
        raise InputError(f"{file.name} cannot be read: {error.strerror or error}.") from None
    return Reading(table, notes)


def _existing(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    if "://" in str(path):
        raise InputError(f"Only local files are read. Download {path} first.")
    file = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's raises on "~$a.xlsx")
    if os.path.isdir(file):  # noqa: PTH112 (Path's raises on a name that is too long)
        raise InputError(f"{path} is a folder. Name a file in it: {FORMATS}.")
    if not os.path.isfile(file):  # noqa: PTH113
        beside = [other.name for other in file.parent.glob("*")]
        raise InputError(f"There is no file {path}.{suggestion(file.name, beside)}")
    return file


def _blanked(table: pd.DataFrame, missing_values: MissingValues) -> pd.DataFrame:
    """Empty the cells that match `missing_values`, which may leave a column all numbers."""
    marks, values = missing_marks(missing_values)
    for label, column in table.items() if marks else ():
        if label == geometry_name(table):
            continue
        if holds_numbers(column):
            gaps = column.isin(values).to_numpy()
        else:
            cells = distinct_cells(column, missing_values)
            gaps = (cells.codes == len(cells.texts) - 1) & column.notna().to_numpy()
        if np.any(gaps):
            table[label] = with_numbers(column.mask(gaps).to_frame(), None, None)[0][label]
    return table
