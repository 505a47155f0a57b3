"""The first rows of a delimited text, and the separator that they show."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from archclust.data.headers import Row
from archclust.data.numerals import is_numeral
from archclust.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
HEAD_ROWS = 200
HEAD_CELLS = 20_000
MOST_COLUMNS = 50_000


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
