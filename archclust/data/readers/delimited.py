"""Delimited text to a table, whatever its encoding and separator. Sheets are read alike."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import chardet
import numpy as np
import pandas as pd

from archclust.data.cells import holds_numbers
from archclust.data.columns import unused_name
from archclust.data.coordinates.axes import usual_pairs
from archclust.data.numerals import PADDED, is_numeral, marks_shown, suggests_thousands
from archclust.data.readers import column_types
from archclust.data.readers.headers import Row, find_header
from archclust.data.readers.summary_rows import without_summary_rows
from archclust.data.spelling import folded
from archclust.errors import InputError
from archclust.notes import note
from archclust.wording import counted

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
HEAD_ROWS = 200
HEAD_CELLS = 20_000
MOST_COLUMNS = 50_000


def decoded(raw: bytes, given: str | None) -> tuple[str, str]:
    """Turn bytes into text, and say by which encoding."""
    encoding = given or chardet.detect(raw, max_bytes=len(raw))["encoding"]
    if encoding is None:
        raise InputError("This is not text. If it is, give its encoding.")
    try:
        text = raw.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"This is not {encoding} text ({error}). Give its encoding.") from None
    if given is None and not text.isascii():
        note("unicode" if encoding.lower().startswith("utf") else "encoding", encoding=encoding)
    return text, encoding


class Head(NamedTuple):
    """The first rows of a text, and the offset at which each begins."""

    rows: list[Row]
    offsets: list[int]


def first_rows(text: str, separator: str, least: int = 0) -> Head:
    """Split the start of a text into cells: more than `least` rows, if it has them."""
    offsets, end = [0], 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in LINE.finditer(text):
            end = line.end()
            yield line[0].strip() + "\n" if separator == " " else line[0]

    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))  # WKT can be long
    rows: list[Row] = []
    cells = filled = 0
    for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
        if len(row) > MOST_COLUMNS:
            raise InputError(f"Row {len(rows) + 1} has more than {MOST_COLUMNS:,} columns.")
        rows.append(row)
        offsets.append(end)
        cells, filled = cells + len(row) * any(row), filled + any(row)
        if len(rows) > least and (filled >= HEAD_ROWS or (cells > HEAD_CELLS and filled > 12)):
            break
    return Head(rows, offsets)


def find_separator(text: str) -> str:
    """The separator that splits most rows, into equally many cells, most of them numbers."""
    if declared := re.match(r'"?sep=(.)"?\s', text):
        return declared[1]

    def score(separator: str) -> float:
        rows = [row for row in first_rows(text[:500_000], separator).rows if any(row)]
        split = [row for row in rows if len(row) > 1]
        if len(split) <= 0.3 * len(rows):
            return 0.0
        cells = [cell for row in split[-20:] for cell in row[:100] if cell]
        numeric = sum(is_numeral(cell.strip()) for cell in cells) / len(cells or [""])
        alike = Counter(map(len, split)).most_common(1)[0][1]
        total = (len(split) + alike) / len(rows) + numeric
        return total if separator != " " else (total - 0.5) * (numeric > 0.2)

    first, *others = text[:2000].strip().splitlines() or [""]
    if first.isidentifier() and all(map(is_numeral, others[:-1] or [""])):
        return "\t"  # one column, perhaps with decimal commas
    scores = {
        separator: score(separator) for separator in SEPARATORS if separator in text[:500_000]
    }
    return max(scores, key=scores.__getitem__) if any(scores.values()) else "\t"


def read_delimited(text: str, header: int | None, decimal: str | None) -> pd.DataFrame:
    """Read text whose separator and decimal mark are not known."""
    text = text.replace("\0", "").rstrip("\x1a")
    separator = find_separator(text)
    note("separator", name=SEPARATORS.get(separator, separator))
    return read_rows(text, separator, header, decimal, typed_by_hand=True)


def read_rows(
    text: str, separator: str, header: int | None, decimal: str | None, typed_by_hand: bool
) -> pd.DataFrame:
    """Read the one table in a text, without its titles, units, totals and empty rows.

    `typed_by_hand` is false for a sheet, whose numbers say nothing about its writer's decimal mark.
    """
    head = first_rows(text, separator, least=header + 20 if isinstance(header, int) else 0)
    if not any(cell.strip() for row in head.rows for cell in row):
        raise InputError("There is no table in it: it is empty.")
    names, start = find_header(head.rows, header)
    sample = [row for row in head.rows[start:] if any(cell.strip() for cell in row)]
    if not sample:
        raise InputError("There are column names, but no rows below them.")
    if all(len(row) == len(names) + 1 for row in sample) and any(row[-1] for row in sample):
        if separator == "," and not all(
            not is_numeral(row[0]) or row[0].isdigit() for row in sample
        ):
            raise InputError("Every row has one cell more than there are column names.")
        names = ["", *names]  # R's write.table gives the row names no heading
        note("row_names")
    width = max(len(names), *map(len, sample))
    labels = _labels(names + [""] * (width - len(names)))
    mark = decimal or (_usual_mark(sample, separator) if typed_by_hand else None)
    if mark == "," and decimal is None:
        note("decimal_commas")
    skipped = len(LINE.findall(text[: head.offsets[start]]))
    body = Body(text[head.offsets[start] :].encode(errors="replace"), separator, labels, skipped)
    table = _parse(body, sample, "," if mark == "," != separator else ".")
    _check_cells(table, body, len(names))
    unnamed = [label for label, name in zip(labels, names + [""] * width, strict=False) if not name]
    return _tidy(table, unnamed, decimal, mark)


class Body(NamedTuple):
    """The rows below the column names, and the count of lines above them."""

    data: bytes
    separator: str
    labels: list[str]
    lines_above: int


def _labels(names: list[str]) -> list[str]:
    """Give every column a name of its own."""
    labels: dict[str, None] = {}
    renamed = []
    for position, name in enumerate(names, start=1):
        label = name or f"column_{position}"
        if label in labels:
            label = unused_name(label, [*names, *labels])
            renamed.append(label)
        labels[label] = None
    if renamed:
        note("repeated_names", names=renamed)
    return list(labels)


def _usual_mark(sample: list[Row], separator: str) -> str | None:
    """The decimal mark that the whole file uses, if it shows one."""
    cells = {cell.strip() for row in sample for cell in row}
    marks = marks_shown(cells)
    if not marks and separator == ";" and any("," in c and is_numeral(c) for c in cells):
        return ","  # spreadsheets write semicolons where the comma is the decimal mark
    if marks == {","} == {separator} and sum("," in c and is_numeral(c) for c in cells) < 3:
        return None
    return marks.pop() if len(marks) == 1 else None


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


def _parse(body: Body, sample: list[Row], decimal: str) -> pd.DataFrame:
    """Let pandas parse the plain numbers, and keep everything else as it was typed."""
    as_text = {}
    for at, label in enumerate(body.labels):
        cells = {row[at].strip() for row in sample if at < len(row)}.difference(
            column_types.WRITTEN_MISSING
        )
        plain = all(map(is_numeral, cells)) and not suggests_thousands(cells)
        if not plain or column_types.are_codes(label, list(map(folded, cells))):
            as_text[label] = str
    missing = {
        label: [""] if label in as_text else column_types.WRITTEN_MISSING for label in body.labels
    }
    table = _read_csv(body, dtype=as_text, na_values=missing, decimal=decimal)
    guessed = [label for label in body.labels if label not in as_text]
    again = [
        label
        for label in guessed
        if table[label].dtype.kind not in "if" or table[label].isna().all()
    ]
    if len(table) > len(sample):  # further down, whole numbers may turn out to be ids
        whole = [label for label in guessed if label not in again and _whole(table[label])]
        again += _padded(body, table, whole)
        dotted = [label for label in guessed if table[label].dtype.kind == "f"]
        again += [
            label for label in dotted if column_types.names_codes(label) and label not in again
        ]
    if again:
        table[again] = _read_csv(body, dtype=str, na_values=[""], usecols=again)[again]
    return table


def _whole(column: pd.Series) -> bool:
    return column.dtype.kind == "i" or bool((column.iloc[:HEAD_ROWS].dropna() % 1 == 0).all())


def _padded(body: Body, table: pd.DataFrame, labels: list[str]) -> list[str]:
    """Those of the columns in which a number has leading zeros, or too many digits."""
    long = [label for label in labels if table[label].abs().max() >= 1e15]
    if not labels:
        return long
    data = np.frombuffer(b"\n" + body.data, dtype=np.uint8)
    zeros = np.flatnonzero((data[1:-1] == ord("0")) & (data[2:] - np.uint8(ord("0")) < 10))
    if not np.isin(data[zeros], list(b'\r\n" ' + body.separator.encode())).any():
        return long
    cells = _read_csv(body, dtype=dict.fromkeys(labels, "S2"), usecols=labels, na_filter=False)
    starts = {
        label: np.unique(cells[label].to_numpy("S2").view(np.uint16)).view("S2") for label in labels
    }
    return [
        c
        for c in labels
        if c in long or any(PADDED.fullmatch(s.decode("latin-1")) for s in starts[c])
    ]


def _check_cells(table: pd.DataFrame, body: Body, named: int) -> None:
    """Refuse rows that are too long, and rows that a stray quotation mark has swallowed."""
    if (extra := table.iloc[:, named:].notna().any(axis=1).to_numpy()).any():
        raise _too_many_cells(f"Row {extra.argmax() + 1} below the names")
    if b'"' not in body.data or body.data.count(b"\n") <= len(table) - 1 + body.data.endswith(
        b"\n"
    ):
        return
    for label, column in table.items():
        if holds_numbers(column):
            continue
        for row, cell in column[column.str.contains("\n", regex=False, na=False)].items():
            if cell.count(body.separator) >= max(2, (named - 1) * cell.count("\n")) and _tabular(
                cell, body.separator
            ):
                raise InputError(
                    f'In row {row + 1} of {label!r}, a stray quotation mark (") joins '
                    f"{counted(cell.count(chr(10)) + 1, 'line')} into one cell. Remove it."
                )


def _tabular(cell: str, separator: str) -> bool:
    """Whether a cell's separators look like a table's, and not like the commas of prose."""
    return separator == "\t" or cell.count(separator + " ") * 2 < cell.count(separator)


def _without_empty_rows(table: pd.DataFrame) -> pd.DataFrame:
    if any(column.notna().all() for _, column in table.items()):
        return table
    filled = table.notna().any(axis=1).to_numpy()
    if not filled.any():
        raise InputError("There are column names, but no values below them.")
    table = table.iloc[: np.flatnonzero(filled)[-1] + 1]
    empty = len(table) - filled.sum()
    # Where a table has nothing but coordinates, an empty row is a find that lacks them.
    if not empty or any(set(table.columns) <= set(pair) for pair in usual_pairs(table.columns)):
        return table
    note("empty_rows", count=empty)
    return table.dropna(how="all").reset_index(drop=True)


def _tidy(
    table: pd.DataFrame, unnamed: list[str], decimal: str | None, mark: str | None
) -> pd.DataFrame:
    table = table.drop(columns=[label for label in unnamed if table[label].isna().all()])
    rows = len(table)
    table = without_summary_rows(_without_empty_rows(table))
    if len(table) < rows:  # the empty cells in those rows had made floats of whole numbers
        table = table.apply(
            lambda c: column_types.whole_if_possible(c) if c.dtype.kind == "f" else c
        )
    if kept := [label for label in unnamed if label in table.columns]:
        note("unnamed_columns", names=kept)
    return column_types.with_numbers(table, decimal, mark)
