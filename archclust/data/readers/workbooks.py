"""Sheets of xlsx, xls and ods workbooks."""

import csv
import io
import re
import zipfile
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from archclust.data.numerals import TWOFOLD, is_numeral, marks_shown
from archclust.data.readers.delimited import read_rows
from archclust.data.readers.layers import choose_layer, note_layer
from archclust.data.spelling import as_text, folded
from archclust.errors import InputError
from archclust.keywords import FileOptions
from archclust.notes import note
from archclust.wording import listed

Cells = list[list[Any]]

MOST_CELLS = 100_000_000
ABOUT_THE_DATA = re.compile(
    r"read ?me|notes?|meta ?data|info(rmation)?|about|key|legend|codes?|codebook|contents|cover"
    r"|descriptions?|references?|instructions|(data )?dictionary"
)


def read_workbook(path: Path, options: FileOptions) -> pd.DataFrame:
    """Read the named sheet, or else the first that holds a table of data."""
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if options.layer is None:
            name, *others = _tables(book)
        else:
            name, others = choose_layer(book.sheet_names, options.layer, "sheet"), []
        note_layer("sheet", name, book.sheet_names, unread=others)
        cells, merged = _cells(book, name, path.suffix.lower() != ".ods" and not options.as_typed)
    except CalamineError as error:
        raise InputError(f"This is not a workbook that can be read ({error}).") from None
    # Only numbers saved as text can be read in two ways, so only they tell the decimal mark.
    texts = {cell.strip() for row in cells for cell in row if isinstance(cell, str)}
    in_doubt = any(map(TWOFOLD.fullmatch, texts))
    marks = marks_shown(texts) if in_doubt else {"."}
    mark = marks.pop() if len(marks) == 1 else None
    spelled = _beyond_doubt if in_doubt or options.decimal == "," else as_text
    text = io.StringIO()
    csv.writer(text).writerows(
        [spelled(cell).strip("\n") for cell in row] if any(cell != "" for cell in row) else []
        for row in cells
    )
    try:
        table, labels = read_rows(text.getvalue(), ",", options, lambda *_: mark)
    except InputError as error:
        raise InputError(f"Sheet {name!r}: {error}") from None
    if merged and not options.transpose:
        note("merged_numbers", names=[labels[at] for at in sorted(merged)])
    return _with_dates(table, cells)


def _beyond_doubt(cell: object) -> str:
    """A cell as text. The number 1.253 gets a fourth decimal, so that it is never 1253."""
    text = as_text(cell)
    return f"{text}0" if isinstance(cell, float) and TWOFOLD.fullmatch(text) else text


def check_extent(archive: zipfile.ZipFile) -> None:
    """Refuse an xlsx sheet with a far-off cell, since all the cells before it would take memory."""
    for name in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        with archive.open(name) as sheet:
            start = sheet.read(4096)
            stated = re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', start)
            if stated and _area(stated) <= MOST_CELLS:
                continue
            # The stated extent also covers cells that are only formatted.
            used = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><[vfi]', start + sheet.read())
        if _area(used) > MOST_CELLS:
            raise InputError(
                f"A sheet spans more than {MOST_CELLS:,} cells, which is the limit. "
                "Delete any stray cells far from the table."
            )


def _area(references: list[tuple[bytes, bytes]]) -> int:
    last = max((letters for letters, _ in references), key=lambda c: (len(c), c), default=b"")
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(last[::-1]))
    return width * max((int(row) for _, row in references), default=0)


def _tables(book: CalamineWorkbook) -> list[str]:
    """The sheet to read, and then the other visible ones that hold a table."""
    sizes, tables, with_numbers = {}, [], []
    for sheet in book.sheets_metadata:
        if sheet.typ != SheetTypeEnum.WorkSheet or sheet.visible != SheetVisibleEnum.Visible:
            continue
        if len(book.sheet_names) == 1:
            return [sheet.name]
        rows = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(nrows=200)
        filled = [[as_text(cell) for cell in row if cell != ""] for row in rows]
        sizes[sheet.name] = sum(map(len, filled))
        wide = [row for row in filled if len(row) > 1]
        if len(wide) > 1 and not ABOUT_THE_DATA.fullmatch(folded(sheet.name)):
            tables.append(sheet.name)
            data = sum(any(len(c) < 20 and c[-1].isdigit() for c in row) for row in wide)
            if data >= max(3, sum(map(bool, filled)) / 2):
                with_numbers.append(sheet.name)
    if not sizes:
        raise InputError(f"No sheet is visible. Name one with layer: {listed(book.sheet_names)}.")
    return [with_numbers[0] if with_numbers else max(sizes, key=sizes.__getitem__), *tables]


def _cells(book: CalamineWorkbook, name: str, fill_merged: bool) -> tuple[Cells, set[int]]:
    """A sheet's cells from A1 on, and the columns in which a merged number was repeated.

    A cell merged over several rows belongs to each of them.
    """
    sheet = book.get_sheet_by_name(name, load_merged_cells=fill_merged)
    cells = sheet.to_python(skip_empty_area=False)
    filled, numbers = 0, set()
    for (top, left), (bottom, _) in (fill_merged and sheet.merged_cell_ranges) or ():
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left], filled = cells[top][left], filled + 1
                if is_numeral(folded(row[left])):
                    numbers.add(left)
    if filled:
        note("merged_cells", count=filled)
    return cells, numbers


def _with_dates(table: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    """Give the columns that the sheet holds as dates their type again."""
    dates = {as_text(cell) for row in cells for cell in row if isinstance(cell, date)}
    for label, column in table.items() if dates else ():
        if column.notna().any() and column.dropna().isin(dates).all():
            table[label] = pd.to_datetime(column, format="ISO8601", errors="coerce")
    return table
