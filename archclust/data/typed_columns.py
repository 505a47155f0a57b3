"""Turning columns of text into numbers, where nothing is lost by it."""

import re

import numpy as np
import pandas as pd

from archclust.data.cells import distinct_cells, parse_cells
from archclust.data.columns import id_rank
from archclust.data.numerals import (
    PADDED,
    TWOFOLD,
    Cell,
    is_numeral,
    marks_shown,
    read_numerals,
)
from archclust.data.spelling import folded
from archclust.errors import InputError, listed

# What R, pandas and Excel write for a gap. Marks that people type are kept as typed.
WRITTEN_GAPS = ["", "NA", "NaN", "nan", "#N/A"]
SQUARE = re.compile(r"\d+e\d+")  # a grid square such as 10E4, and no power of ten
HEAD = 200


def are_codes(label: str, texts: list[str]) -> bool:
    """Whether numerals are ids that numbers would not keep: 007, 10E4, or 1.1 beside 1.10."""
    if any(map(PADDED.fullmatch, texts)):
        return True
    if texts and all(map(SQUARE.fullmatch, texts)):
        return True
    dotted = {text for text in texts if "." in text}
    return id_rank(label) > 0 and len({text.rstrip("0") for text in dotted}) < len(dotted)


def with_numbers(
    table: pd.DataFrame, decimal: str | None, usual_mark: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """Convert the text columns that hold only numbers. Those with odd cells stay as typed.

    `decimal` is the decimal mark that the user gave, and `usual_mark` the one that the file shows.
    """
    table, doubtful = table.copy(deep=False), []
    for label, column in table.items():
        if not pd.api.types.is_string_dtype(column.dtype):
            continue
        head = [folded(cell) for cell in column.iloc[:: len(column) // HEAD + 1].dropna()]
        twofold = [text for text in head if TWOFOLD.fullmatch(text)]
        if not twofold and _has_words(column, head):
            continue
        cells = distinct_cells(column)
        if are_codes(label, [text for text in cells.texts if text]):
            continue
        twofold = [text for text in cells.texts if TWOFOLD.fullmatch(text)]
        mark = decimal
        if twofold and mark is None and not marks_shown(cells.texts):
            mark = usual_mark
            if mark == "," and "." in twofold[0] and parse_cells(cells).type == "number":
                raise InputError(
                    f"The file has decimal commas, but column {label!r} has {twofold[0]!r}. Give "
                    "decimal=',' if that point marks thousands, or decimal='.' if decimals."
                )
            doubtful += [f"{twofold[0]!r} in {label!r}"] * (mark is not None)
        values, kinds, _, unit = read_numerals(cells.texts, mark)
        known = kinds == Cell.NUMBER
        gaps = np.isin(cells.typed, WRITTEN_GAPS) | np.equal(cells.texts, "")
        if (known | gaps).all() and known.any() and not unit:
            table[label] = whole_if_possible(pd.Series(values[cells.codes], table.index))
        elif twofold and mark and not unit:  # settle now what the column alone could not, later
            settled = [
                f"{value:.4f}" if TWOFOLD.fullmatch(text) and number else typed or None
                for value, number, text, typed in zip(
                    values, known, cells.texts, cells.typed, strict=True
                )
            ]
            table[label] = pd.Series(
                np.array(settled, object)[cells.codes], table.index, column.dtype
            )
    meaning = "decimals" if usual_mark == "," else "thousands"
    note = (
        f"A comma was taken to mark {meaning}, as in {listed(doubtful, 3)}. If not, give decimal."
    )
    return table, [note] * any("," in example for example in doubtful)


def _has_words(column: pd.Series, head: list[str]) -> bool:
    gaps = {gap.casefold() for gap in WRITTEN_GAPS}
    if not all(text in gaps or is_numeral(text) for text in head):
        return True
    filled = column[column.notna() & ~column.isin(WRITTEN_GAPS)]
    return filled.empty or bool(filled.str.contains("[a-df-zA-DF-Z?<]").any())


def whole_if_possible(column: pd.Series) -> pd.Series:
    """Floats as integers, if all of them are whole."""
    values = column.to_numpy()
    whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
    return column.astype(np.int64) if whole else column
