"""Turning columns of text into numbers, where nothing is lost by it."""

import json
import re

import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.data import numerals
from archclust.data.cells import Distinct, distinct_cells, parse_cells
from archclust.data.columns import id_rank, is_unit_name
from archclust.data.numerals import Cell
from archclust.data.spelling import as_text, folded
from archclust.errors import InputError
from archclust.notes import note

# What R, pandas and Excel write for a missing value. What people type is kept as typed.
WRITTEN_MISSING = ["", "NA", "NaN", "nan", "#N/A"]
SQUARE = re.compile(r"\d+e\d+")  # a grid square such as 10E4, and no power of ten
HEAD = 200


def names_codes(label: str) -> bool:
    """Whether a column's name is that of an id, or of a part of an excavation."""
    return id_rank(label) > 0 or is_unit_name(label)


def are_codes(label: str, texts: list[str]) -> bool:
    """Whether numerals are ids that numbers would not keep: 007, 10E4, or 1.1 beside 1.10."""
    if any(map(numerals.PADDED.fullmatch, texts)):
        return True
    if texts and all(map(SQUARE.fullmatch, texts)):
        return True
    if not names_codes(label):
        return False
    dotted = {text for text in texts if "." in text}
    shortened = {text.rstrip("0") for text in dotted}
    if id_rank(label) and any(not text.endswith(".") for text in shortened - dotted):
        return True
    return len(shortened) < len(dotted) or any(map(SQUARE.fullmatch, texts))


def with_numbers(table: pd.DataFrame, decimal: str | None, usual_mark: str | None) -> pd.DataFrame:
    """Convert the text columns that hold only numbers. Those with odd cells stay as typed.

    `decimal` is the decimal mark that the user gave, and `usual_mark` the one that the file shows.
    """
    table, guesses = table.copy(deep=False), []
    for label, column in table.items():
        if not pd.api.types.is_string_dtype(column.dtype) or not _worth_parsing(column):
            continue
        cells = distinct_cells(column)
        if are_codes(label, [text for text in cells.texts if text]):
            continue
        mark, twofold = decimal, [text for text in cells.texts if numerals.TWOFOLD.fullmatch(text)]
        if twofold and parse_cells(cells).type != "number":
            continue
        if twofold and mark is None and not numerals.marks_shown(cells.texts):
            mark = _guess_mark(label, cells.texts, twofold[0], usual_mark)
            if mark and "," in twofold[0]:
                guesses.append(f"{twofold[0]!r} in {label!r}")
        values, kinds, used, unit = numerals.read_numerals(cells.texts, mark)
        commas = column.dropna().str.contains(",").mean() if used == "," else 1
        if commas < 0.5 and "," not in (decimal, usual_mark):
            continue  # a rare "1,2" may be a list of layers
        known = kinds == Cell.NUMBER
        missing = np.array(
            [not a or b in WRITTEN_MISSING for a, b in zip(cells.texts, cells.typed, strict=True)]
        )
        if (known | missing).all() and known.any() and not unit:
            table[label] = whole_if_possible(pd.Series(values[cells.codes], table.index))
        elif twofold and mark and not unit:
            table[label] = _settled(column, cells, np.where(known, values, np.nan))
    if guesses:
        meaning = "decimals" if usual_mark == "," else "thousands"
        note("comma_guessed", meaning=meaning, examples=guesses)
    return table


def _guess_mark(label: str, texts: list[str], example: str, usual_mark: str | None) -> str | None:
    """The decimal mark for a column whose numbers can all be read in two ways: the file's."""
    if "." in example:
        doubtful = usual_mark == "," or (usual_mark is None and numerals.suggests_thousands(texts))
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
    missing = {cell.casefold() for cell in WRITTEN_MISSING}
    if not all(
        text in missing or (numerals.is_numeral(text) and not numerals.PADDED.fullmatch(text))
        for text in head
    ):
        return False
    filled = column[column.notna() & ~column.isin(WRITTEN_MISSING)]
    return not (filled.empty or filled.str.contains("[a-df-zA-DF-Z?<]").any())


def without_mixed_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Spell out the columns that mix numbers, text and lists, since no layer can hold them."""

    def spelled(cell: object) -> str:
        nested = isinstance(cell, list | dict)
        return json.dumps(cell, ensure_ascii=False) if nested else as_text(cell)

    for label, column in table.items():
        if column.dtype == object and pd.api.types.infer_dtype(column) not in ("boolean", "string"):
            table[label] = column.map(spelled, na_action="ignore")
    return table


def whole_if_possible(column: pd.Series) -> pd.Series:
    """Floats as integers, if all of them are whole."""
    values = column.to_numpy()
    whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
    return column.astype(np.int64) if whole else column
