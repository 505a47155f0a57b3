"""CSV and xlsx files, in which no text can become a formula."""

import re
from datetime import datetime
from io import BytesIO
from math import isinf
from pathlib import Path
from typing import Any

import pandas as pd
import shapely

from archclust.data.columns import geometry_name, name_rows
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.spelling import as_text
from archclust.errors import InputError
from archclust.export.files.members import free_names, is_text
from archclust.notes import note
from archclust.progress import task

XLSX_ROWS, XLSX_COLUMNS, XLSX_LETTERS = 1_048_575, 16_384, 32_767
#: Spreadsheets keep 15 digits, and count days from 1900, whose February they get wrong.
XLSX_LARGEST, XLSX_FIRST_DAY = 10**15, datetime(1900, 3, 1)
#: A workbook must have a date. With a fixed one, the same table gives the same file.
XLSX_CREATED = datetime(2000, 1, 1)
BLOCK_ROWS = 20_000

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r" *([+-][\d.,]+([eE][+-]?\d+)?%?|[+-]+) *")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """UTF-8 text. Where it goes beyond ASCII it starts with the mark by which Excel knows that."""
    table = _geometry_as_columns(table)
    texts = {
        name: cells.dropna().unique().tolist() for name, cells in table.items() if is_text(cells)
    }
    is_ascii = all("".join(part).isascii() for part in (table.columns, *texts.values()))
    header = [f"'{name}" if _would_run(name) else name for name in table.columns]
    guarded = [name for name, safe in zip(table.columns, header, strict=True) if name != safe]
    for name, distinct in texts.items():
        if risky := [text for text in filter(_FORMULA.match, distinct) if _would_run(text)]:
            cells = table[name].astype("string")
            table[name] = cells.mask(cells.isin(risky), "'" + cells)
            guarded.append(name)
    encoding = "utf-8" if is_ascii else "utf-8-sig"
    table.to_csv(path, index=False, header=header, encoding=encoding, lineterminator="\r\n")
    if guarded:
        note("formulas", names=list(dict.fromkeys(guarded)))


def write_xlsx(table: pd.DataFrame, path: Path) -> None:
    """One sheet, written row by row so that only the compressed file is held in memory."""
    import xlsxwriter

    table = _geometry_as_columns(table)
    _check_fits_sheet(table)
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "use_zip64": True}
    archive = _Archive()
    try:
        # Its working files hold the cells, so they go where they are cleared up with the rest.
        with xlsxwriter.Workbook(archive, {**options, "tmpdir": path.parent}) as book:
            book.set_properties({"created": XLSX_CREATED})
            _fill(book.add_worksheet(), table)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError behind it
    path.write_bytes(archive.getbuffer())


class _Archive(BytesIO):
    """Stays open, since after a failure XlsxWriter's zip file writes to it when it is collected."""

    def close(self) -> None:
        pass


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, table.shape[1] - 1, 13)
    for column, name in enumerate(table.columns):
        _write_cell(sheet, 0, column, name)
    with task("Writing", len(table)) as advance:
        for start in range(0, len(table), BLOCK_ROWS):
            block = table.iloc[start : start + BLOCK_ROWS].astype(object)
            for row, cells in enumerate(block.where(block.notna(), None).to_numpy(), start + 1):
                for column, cell in enumerate(cells):
                    if cell is not None:
                        _write_cell(sheet, row, column, cell)
            advance(len(block))


def _would_run(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def _geometry_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Drop geometry that the columns already give. Other points become x and y, and shapes WKT."""
    name = geometry_name(table)
    if name is None:
        return table.copy(deep=False)
    plain = pd.DataFrame(table).drop(columns=name)
    shapes = table.geometry.to_numpy()
    has_z = bool(shapely.has_z(shapes).any())
    are_points = (shapely.get_type_id(shapes) <= shapely.GeometryType.POINT).all()
    if are_points and len(coordinate_columns(table)) >= 2 + has_z:
        return plain
    axes = ["longitude", "latitude"] if table.crs and table.crs.is_geographic else ["x", "y"]
    if has_z:
        axes.append("z")
    if are_points and free_names(axes, plain.columns) == axes:
        getters = (shapely.get_x, shapely.get_y, shapely.get_z)
        added = {axis: get(shapes) for axis, get in zip(axes, getters, strict=False)}
    else:
        added = {free_names(["WKT"], plain.columns)[0]: shapely.to_wkt(shapes, -1)}
    for offset, (label, cells) in enumerate(added.items()):
        plain.insert(table.columns.get_loc(name) + offset, label, cells)
    return plain


def _check_fits_sheet(table: pd.DataFrame) -> None:
    if len(table) > XLSX_ROWS or table.shape[1] > XLSX_COLUMNS:
        raise InputError(
            f"A sheet holds {XLSX_ROWS:,} rows and {XLSX_COLUMNS:,} columns, and this table has "
            f"{len(table):,} and {table.shape[1]:,}. Write a .csv file."
        )
    for name, cells in table.items():
        if is_text(cells):
            too_long = cells.astype("string").str.len().fillna(0).to_numpy(int) > XLSX_LETTERS
            if too_long.any():
                raise InputError(
                    f"A cell of a sheet holds {XLSX_LETTERS:,} characters, and {name!r} has more "
                    f"in {name_rows(table, too_long)}. Write a .csv or .gpkg file."
                )


def _write_cell(sheet: Any, row: int, column: int, cell: Any) -> None:
    if isinstance(cell, str):
        if cell.startswith("<r>"):  # XlsxWriter would take it for markup of its own.
            sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:])
        else:
            sheet.write_string(row, column, cell)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, datetime):
        if cell.tzinfo is None and XLSX_FIRST_DAY <= cell == cell.replace(
            hour=0, minute=0, second=0
        ):
            sheet.write_datetime(row, column, cell)
        else:
            sheet.write_string(row, column, as_text(cell))
    elif isinf(cell) or (isinstance(cell, int) and abs(cell) >= XLSX_LARGEST):
        sheet.write_string(row, column, str(cell))
    else:
        sheet.write_number(row, column, cell)
