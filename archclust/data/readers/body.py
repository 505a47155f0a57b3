"""The rows below the column names: pandas parses plain numbers, and the rest stays as typed."""

import io
import re
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from archclust.data.cells import holds_numbers
from archclust.data.columns import names_codes
from archclust.data.coordinates.axes import angle_parts
from archclust.data.numerals import (
    PADDED,
    TWOFOLD,
    WHOLE,
    is_numeral,
    suggests_thousands,
    twin_spellings,
)
from archclust.data.readers.column_types import WRITTEN_MISSING, are_codes, whole_if_possible
from archclust.data.readers.headers import Row
from archclust.data.spelling import folded
from archclust.errors import InputError
from archclust.notes import note
from archclust.wording import counted

SAMPLE = 2000
PIECE = 2**18
# With more distinct values than this in a sample, and no name for codes, decimals are measured.
FEW_CODES = 100


class Body(NamedTuple):
    """The rows below the column names, and the count of lines above them."""

    data: bytes
    separator: str
    labels: list[str]
    lines_above: int


def _read_csv(body: Body, **options: Any) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(body.data),
                sep=r"\s+" if body.separator == " " else body.separator,
                header=None,
                names=body.labels,
                skipinitialspace=True,
                keep_default_na=False,
                **options,
            )
    except pd.errors.ParserError as error:
        if long := re.search(r"line (\d+), saw (\d+)", str(error)):
            raise _too_many_cells(f"Line {int(long[1]) + body.lines_above}") from None
        raise InputError('A quotation mark (") opens a cell, and none closes it.') from None


def _too_many_cells(where: str) -> InputError:
    return InputError(
        f"{where} has more cells than there are column names. Put quotation marks around a cell "
        "that holds the separator, name the extra column, or give the row of the names as header."
    )


def parse(body: Body, sample: list[Row], mark: str | None) -> pd.DataFrame:
    """Read the table. `sample` is its first rows, which show most of the columns that are text."""
    decimal, is_whole = "," if mark == "," != body.separator else ".", {}
    for at, label in enumerate(body.labels):
        cells = {row[at].strip() for row in sample if at < len(row)}.difference(WRITTEN_MISSING)
        in_doubt = mark == "," != decimal and any(map(TWOFOLD.fullmatch, cells))
        in_doubt |= bool(angle_parts(body.labels, label))  # Degrees may be -0.
        if all(map(is_numeral, cells)) and not (in_doubt or _needs_spelling(label, cells)):
            is_whole[label] = all(map(WHOLE.fullmatch, cells))
    as_text = {label: str for label in body.labels if label not in is_whole}
    missing = {label: WRITTEN_MISSING if label in is_whole else [""] for label in body.labels}
    table = _read_csv(body, dtype=as_text, na_values=missing, decimal=decimal)
    numbers = [c for c in is_whole if table[c].dtype.kind in "if" and table[c].notna().any()]
    for label in numbers:
        if is_whole[label] and table[label].dtype.kind == "f":
            table[label] = whole_if_possible(table[label])
    again = [*is_whole.keys() - numbers]
    if len(table) > len(sample):  # further down, numbers may turn out to be ids
        again += _spelled_as_ids(body, table, {label: is_whole[label] for label in numbers})
    if again:
        table[again] = _read_csv(body, dtype=str, na_values=[""], usecols=again)[again]
    return table


def _needs_spelling(label: str, cells: set[str]) -> bool:
    return suggests_thousands(cells) or are_codes(label, list(map(folded, cells)), repeated=True)


def _starts(body: Body, labels: list[str], size: int, **options: Any) -> dict[str, set[str]]:
    """The distinct beginnings of the cells of some columns, which is quicker than their text."""
    options["na_filter"] = False
    cells = _read_csv(body, dtype=f"S{size}", usecols=labels, **options) if labels else {}
    found = {c: pd.unique(cells[c].to_numpy(f"S{size}").view(f"u{size}")) for c in labels}
    return {c: {cell.decode("latin-1") for cell in found[c].view(f"S{size}")} for c in labels}


def _spelled_as_ids(body: Body, table: pd.DataFrame, starts_whole: dict[str, bool]) -> list[str]:
    """Those of the columns with a cell such as 007, 1.10 or 1.250. Only suspects are read again."""
    found: list[str] = []
    whole: list[str] = []
    coarse = []
    for label, was_whole in starts_whole.items():
        column = table[label]
        if column.dtype.kind == "i":
            (found if column.abs().max() >= 1e15 else whole).append(label)
        elif was_whole or names_codes(label):
            found.append(label)
        elif column.iloc[:: len(table) // SAMPLE + 1].nunique() <= FEW_CODES:
            coarse.append(label)
    if whole and _has_leading_zero(body):
        found += [c for c, own in _starts(body, whole, 2).items() if any(map(PADDED.match, own))]
    return found + [c for c, own in _starts(body, coarse, 8).items() if twin_spellings(own)]


def _has_leading_zero(body: Body) -> bool:
    """Whether any cell starts like 007. The search is quickest in pieces that fit the cache."""
    for start in range(0, len(body.data), PIECE):
        data = np.frombuffer(body.data[start : start + PIECE + 2], dtype=np.uint8)
        zeros = np.flatnonzero((data[1:-1] == ord("0")) & (data[2:] - np.uint8(ord("0")) < 10))
        if not set(b'\r\n" ' + body.separator.encode()).isdisjoint(data[zeros].tobytes()):
            return True
    return False


def without_written_missing(table: pd.DataFrame, body: Body) -> pd.DataFrame:
    """Empty NA and the like in columns of text, where the file shows that they mean missing.

    It does if it has them among numbers too, or puts all other text in quotation marks, as R does.
    """
    numbers = {label: column for label, column in table.items() if holds_numbers(column)}
    texts = [c for c in table if c not in numbers and table[c].isin(WRITTEN_MISSING).any()]
    quoted = {label for label in texts if b'"' in body.data and _is_quoted(table[label], body)}
    bare, emptied = body, {}
    for mark in WRITTEN_MISSING[1:] if quoted else ():  # in quotation marks, NA is a word
        bare = bare._replace(data=bare.data.replace(f'"{mark}"'.encode(), b'"word"'))
    is_plain = bare.data == body.data
    is_settled = is_plain and len(quoted) == len(texts)
    incomplete = [] if is_settled else [label for label in numbers if table[label].hasnans]
    enough = max((table[label].isna().idxmax() for label in incomplete), default=0) + 10 * SAMPLE
    shown = set().union(*_starts(bare, incomplete, 4, nrows=enough).values())
    cells = table if is_plain or "word" in shown else _read_csv(bare, dtype=str)
    for label in texts:
        marks = [mark for mark in WRITTEN_MISSING if mark in shown or label in quoted]
        rows = cells[label].loc[table.index].isin(marks)
        if rows.any():
            emptied[label], table[label] = table[label][rows].iloc[0], table[label].mask(rows)
    if emptied:
        note("written_missing", names=[*emptied], marks=[*dict.fromkeys(emptied.values())])
    return table


def _is_quoted(column: pd.Series, body: Body) -> bool:
    """Whether a column's words are in quotation marks that they have no need of."""
    words = column[~column.isin(WRITTEN_MISSING)].dropna().iloc[:20]
    plain = [word for word in words if body.separator not in word and '"' not in word]
    return bool(plain) and all(f'"{word}"'.encode() in body.data for word in plain)


def check_cells(table: pd.DataFrame, body: Body, named: int) -> None:
    """Refuse rows that are too long, and rows that a stray quotation mark has swallowed."""
    if (extra := table.iloc[:, named:].notna().any(axis=1).to_numpy()).any():
        raise _too_many_cells(f"Row {extra.argmax() + 1} below the names")
    if b'"' not in body.data or body.data.removesuffix(b"\n").count(b"\n") < len(table):
        return
    for label, column in table.items():
        if holds_numbers(column):
            continue
        for row, cell in column[column.str.contains("\n", regex=False, na=False)].items():
            is_wide = cell.count(body.separator) >= max(2, (named - 1) * cell.count("\n"))
            if is_wide and _tabular(cell, body.separator):
                raise InputError(
                    f'In row {row + 1} of {label!r}, a stray quotation mark (") joins '
                    f"{counted(cell.count(chr(10)) + 1, 'line')} into one cell. Remove it."
                )


def _tabular(cell: str, separator: str) -> bool:
    """Whether a cell's separators look like a table's, and not like the commas of prose."""
    return separator == "\t" or cell.count(separator + " ") * 2 < cell.count(separator)
