"""Delimited text to a table, whatever its encoding and separator. Sheets are read alike."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import chardet
import numpy as np
import pandas as pd

from archclust.data.cells import holds_numbers
from archclust.data.columns import unused_name
from archclust.data.coordinates.axes import usual_pairs
from archclust.data.numerals import is_numeral, marks_shown
from archclust.data.readers import column_types
from archclust.data.readers.body import Body, check_cells, parse, without_written_missing
from archclust.data.readers.headers import Row, find_header
from archclust.data.readers.summary_rows import without_summary_rows
from archclust.data.readers.transposing import hint_at_transposing, transposed
from archclust.errors import InputError
from archclust.keywords import FileOptions
from archclust.notes import note

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Runs of ASCII words, which say nothing about an encoding and would outweigh a few accented names.
# They include stray zero bytes, but not those that UTF-16 has in every letter.
ASCII_WORDS = re.compile(
    rb"(?:^|[\x01-?])[\x01-\x7f]*(?:(?<=[^\0]{2})\0+(?:[\x01-\x7f]{3,}|\Z))*(?:[\x01-?]|\Z)"
)
ACCENTED = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")
HEAD_ROWS = 200
HEAD_CELLS = 20_000
MOST_COLUMNS = 50_000


def decoded(raw: bytes, given: str | None) -> tuple[str, str]:
    """Turn bytes into text, and say by which encoding."""
    # "de" stands in for them, since it tips a close call toward the languages of western Europe.
    telling = ASCII_WORDS.sub(b" de ", raw, count=2000)
    era = chardet.EncodingEra.MODERN_WEB
    encoding = given or chardet.detect(telling, encoding_era=era, max_bytes=20_000)["encoding"]
    if encoding is None:
        raise InputError("This is not text. If it is, give its encoding.")
    try:
        text = raw.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"This is not {encoding} text ({error}). Give its encoding.") from None
    if given is None and not text.isascii():
        if encoding.lower().startswith("utf"):
            note("unicode", encoding=encoding)
        elif word := ACCENTED.search(telling[:2000].decode(encoding, "ignore")):
            note("encoding", encoding=encoding, word=word[0])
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


def read_delimited(text: str, options: FileOptions) -> pd.DataFrame:
    """Read text whose separator and decimal mark are not known."""
    text = text.replace("\0", "").rstrip("\x1a")
    separator = find_separator(text)
    note("separator", name=SEPARATORS.get(separator, separator))
    return read_rows(text, separator, options, _usual_mark)[0]


def read_rows(
    text: str,
    separator: str,
    options: FileOptions,
    usual_mark: Callable[[list[Row], str], str | None],
) -> tuple[pd.DataFrame, list[str]]:
    """Read the one table in a text, without its titles, units, totals and empty rows.

    `usual_mark` gives the decimal mark from some rows and the separator. Returned with the table
    are the labels of all the text's columns, empty ones too.
    """
    header, decimal = options.header, options.decimal
    if options.transpose:
        rows = first_rows(text, separator, least=len(text)).rows
        separator = separator.replace(" ", "\t")
        text, header = transposed(rows, header, separator), 1
    head = first_rows(text, separator, least=header + 20 if isinstance(header, int) else 0)
    if not any(cell.strip() for row in head.rows for cell in row):
        raise InputError("There is no table in it: it is empty.")
    names, start = find_header(head.rows, header, options.summary_rows == "keep")
    sample = [row for row in head.rows[start:] if any(cell.strip() for cell in row)]
    if not sample:
        raise InputError("There are column names, but no rows below them.")
    if all(len(row) == len(names) + 1 for row in sample) and any(row[-1] for row in sample):
        if separator == "," and any(is_numeral(row[0]) and not row[0].isdigit() for row in sample):
            raise InputError("Every row has one cell more than there are column names.")
        names = ["", *names]  # R's write.table gives the row names no heading
        note("row_names")
    width = max(len(names), *map(len, sample))
    labels = _labels(names + [""] * (width - len(names)))
    mark = decimal or usual_mark(sample, separator)
    if mark == "," and decimal is None:
        note("decimal_commas")
    skipped = len(LINE.findall(text[: head.offsets[start]]))
    body = Body(text[head.offsets[start] :].encode(errors="replace"), separator, labels, skipped)
    table = parse(body, sample, mark)
    check_cells(table, body, len(names))
    unnamed = [label for label, name in zip(labels, names + [""] * width, strict=False) if not name]
    table = table.drop(columns=[label for label in unnamed if table[label].isna().all()])
    if kept := [label for label in unnamed if label in table.columns]:
        note("unnamed_columns", names=kept)
    table = _tidy(table, body, options, mark)
    if not options.transpose:
        hint_at_transposing(table)
    return table, labels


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
    return table.dropna(how="all")


def _tidy(table: pd.DataFrame, body: Body, options: FileOptions, mark: str | None) -> pd.DataFrame:
    rows = len(table)
    table = _without_empty_rows(table)
    if not options.as_typed:
        table = without_written_missing(table, body)
    if options.summary_rows != "keep":
        table = without_summary_rows(table, options.summary_rows, mark)
    if len(table) < rows:  # those rows may have held a column's only empty cells or decimals
        table = table.reset_index(drop=True)
        table = table.apply(lambda c: column_types.whole_if_possible(c) if holds_numbers(c) else c)
    return column_types.with_numbers(table, options, mark)
