"""Turning columns of text into numbers, where nothing is lost by it."""

import json
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.data import numerals
from archclust.data.cells import Distinct, distinct_cells, parse_cells
from archclust.data.columns import id_rank, names_codes
from archclust.data.coordinates.axes import named_axis
from archclust.data.numerals import Cell
from archclust.data.spelling import as_text, folded
from archclust.errors import InputError
from archclust.keywords import FileOptions
from archclust.notes import note

# What R, pandas, Excel and databases write for a missing value. What people type is kept as typed.
WRITTEN_MISSING = ["", "NA", "NaN", "nan", "#N/A", "<NA>", "NULL", "\\N"]
SQUARE = re.compile(r"\d+e\d+")  # a grid square such as 10E4, and no power of ten
FINAL_ZERO = re.compile(r"\d+\.\d*[1-9]0+")
THOUSANDS = r"\d[.,]\d{3}$"
MOST_CODES = 30
HEAD = 200


def are_codes(label: str, texts: Collection[str], *, repeated: bool) -> bool:
    """Whether numerals are ids that numbers would not keep: 007, 10E4, or 1.1 beside 1.10.

    So is 1.10 beside 1.2, which no number format writes, if they are few and `repeated`.
    """
    if any(map(numerals.PADDED.fullmatch, texts)) or numerals.twin_spellings(texts):
        return True
    if texts and (any if names_codes(label) else all)(map(SQUARE.fullmatch, texts)):
        return True
    is_few = repeated and len(texts) <= MOST_CODES
    is_uneven = is_few and len({len(text.partition(".")[2]) for text in texts} - {0}) > 1
    return (is_uneven or id_rank(label) > 0) and any(map(FINAL_ZERO.fullmatch, texts))


def with_numbers(
    table: pd.DataFrame, options: FileOptions | None = None, usual_mark: str | None = None
) -> pd.DataFrame:
    """Convert the text columns that hold only numbers. Those with odd cells stay as typed.

    `usual_mark` is the decimal mark that the file shows.
    """
    options = options or FileOptions()
    table, guesses = table.copy(deep=False), []
    for label, column in table.items():
        if not pd.api.types.is_string_dtype(column.dtype) or not _worth_parsing(column):
            continue
        cells, mark = distinct_cells(column), options.decimal
        twofold = [text for text in cells.texts if numerals.TWOFOLD.fullmatch(text)]
        if twofold and parse_cells(cells).type != "number":
            continue
        if twofold and mark is None and not numerals.marks_shown(cells.texts):
            if _holds_degrees(label, options):
                continue  # 16,211 degrees have one reading, which is taken with the coordinates
            mark = _guess_mark(label, cells.texts, twofold[0], usual_mark)
            if mark and "," in twofold[0]:
                guesses.append(f"{twofold[0]!r} in {label!r}")
        values, kinds, used, unit = numerals.read_numerals(cells.texts, mark)
        commas = column.dropna().str.contains(",").mean() if used == "," else 1
        if unit or (commas < 0.5 and "," not in (mark, usual_mark)):
            continue  # a rare "1,2" may be a list of layers
        known = kinds == Cell.NUMBER
        missing = np.array(
            [not a or b in WRITTEN_MISSING for a, b in zip(cells.texts, cells.typed, strict=True)]
        )
        filled = [text for text in cells.texts if text]
        is_codes = are_codes(label, filled, repeated=column.count() >= 3 * len(filled))
        if (known | missing).all() and known.any() and not is_codes:
            table[label] = whole_if_possible(pd.Series(values[cells.codes], table.index))
        elif twofold and mark:
            table[label] = _settled(column, cells, np.where(known, values, np.nan))
    if guesses:
        meaning = "decimals" if usual_mark == "," else "thousands"
        note("comma_guessed", meaning=meaning, examples=guesses)
    return table


def _holds_degrees(label: str, options: FileOptions) -> bool:
    axis = named_axis(label)
    if options.degrees is None:
        return axis is not None and axis.family == "degrees" and not options.crs_given
    return folded(label) in map(folded, options.degrees) if options.degrees else axis is not None


def _guess_mark(label: str, texts: list[str], example: str, usual_mark: str | None) -> str | None:
    """The decimal mark for a column whose numbers can all be read in two ways: the file's."""
    if "." in example:
        strongly = usual_mark == "."
        doubtful = usual_mark == "," or numerals.suggests_thousands(texts, strongly=strongly)
    else:
        doubtful = usual_mark == "," and numerals.suggests_thousands(texts)
    if doubtful:
        raise InputError(
            f"In column {label!r}, the mark in {example!r} may stand for decimals or for "
            "thousands. Say which is the decimal mark with decimal: '.' or ','."
        )
    return usual_mark


def _settled(column: pd.Series, cells: Distinct, values: Floats) -> pd.Series:
    """Respell those numbers that the column alone would not give back. Odd cells stay as typed."""
    unclear = ~np.isnan(values) & (numerals.read_numerals(cells.texts).values != values)
    respelled = {cells.typed[code]: as_text(values[code]) for code in np.flatnonzero(unclear)}
    return column.map(lambda cell: respelled.get(cell, cell)) if respelled else column


def _worth_parsing(column: pd.Series) -> bool:
    """A quick look, which spares the columns that plainly hold words or ids."""
    head = [folded(cell) for cell in column.iloc[:: len(column) // HEAD + 1].dropna()]
    if any(map(numerals.TWOFOLD.fullmatch, head)):
        return True
    is_sample = len(column) > HEAD and 2 * sum(map(numerals.is_numeral, head)) > len(head)
    if is_sample and column.str.contains(THOUSANDS).any():
        return True
    missing = {cell.casefold() for cell in WRITTEN_MISSING}
    if not all(
        text in missing or (numerals.is_numeral(text) and not numerals.PADDED.fullmatch(text))
        for text in head
    ):
        return False
    filled = column[column.notna() & ~column.isin(WRITTEN_MISSING)]
    return not (filled.empty or filled.str.contains("[a-df-zA-DF-Z?<]").any())


def from_objects(table: pd.DataFrame) -> pd.DataFrame:
    """Give columns of Python objects their types. Mixed ones become text, as layers need."""

    def spelled(cell: object) -> str:
        nested = isinstance(cell, list | dict)
        return json.dumps(cell, ensure_ascii=False) if nested else as_text(cell)

    def typed(column: pd.Series) -> pd.Series:
        held = pd.api.types.infer_dtype(column)
        if held == "integer" and column.dropna().abs().max() < 2**63:
            return column.astype("Int64" if column.hasnans else np.int64)
        if held in ("floating", "mixed-integer-float"):
            return column.astype(float)
        if held in ("boolean", "string"):
            return column.infer_objects()
        return column.map(spelled, na_action="ignore")

    return pd.DataFrame({label: typed(column) for label, column in table.items()}, table.index)


def whole_if_possible(column: pd.Series) -> pd.Series:
    """Floats as integers if all are whole: pandas' nullable ones, where some are missing."""
    values = column.to_numpy(float, na_value=np.nan)
    missing = np.isnan(values)
    if missing.all() or not (missing | (np.abs(values) < 2**53) & (values == values.round())).all():
        return column
    if np.signbit(values[values == 0]).any():  # -0 degrees is west or south.
        return column
    whole = np.where(missing, 0, values).astype(np.int64)
    cells = pd.arrays.IntegerArray(whole, missing) if missing.any() else whole
    return pd.Series(cells, column.index, name=column.name)
