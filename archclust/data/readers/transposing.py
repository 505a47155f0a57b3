"""Tables with a column for each sample, as Tilia and many laboratories write them."""

import csv
import io
from itertools import pairwise, takewhile, zip_longest

import pandas as pd

from archclust.data.columns import unused_name
from archclust.data.numerals import NOT_MEASURED, as_number, is_numeral
from archclust.data.readers.headers import Row
from archclust.data.spelling import folded
from archclust.errors import InputError, whole_number
from archclust.notes import note

#: The headings of columns that describe a variable. The first of these gives the new names.
NAMES = ("name", "taxon", "taxa", "species", "variable")
DESCRIPTIONS = (*NAMES, "code", "element", "type", "units", "unit", "context", "taphonomy", "group")


def transposed(rows: list[Row], header: int | None, separator: str) -> str:
    """The text of a table with rows for columns. `header` is the row that names the samples."""
    if header is None:  # It is the first that reaches across the table.
        ends = [max((at for at, cell in enumerate(row) if cell), default=0) for row in rows]
        header = next((at for at, end in enumerate(ends, 1) if 4 * end > 3 * max(ends)), 0)
        if header > 1:
            note("header_row", row=header)
    rows = rows[whole_number(header, "header", 0, len(rows)) - 1 :] if header else [[], *rows]
    rows = [rows[0], *(row for row in rows[1:] if any(cell.strip() for cell in row))]
    columns = [list(column) for column in zip_longest(*rows, fillvalue="") if any(column)]
    if len(rows) < 2 or len(columns) < 2:
        raise InputError("There is no table in it to transpose.")
    # Tilia may put its headings below the row of depths.
    level = int(not columns[0][0] and folded(columns[0][1]) == "code")
    described = [columns[0], *takewhile(lambda c: _describes(c, level, columns[-1]), columns[1:-1])]
    headings = [folded(column[level]) for column in described]
    chosen = next((headings.index(name) for name in NAMES if name in headings), 0)
    names = [own or code for own, code in zip(described[chosen], columns[0], strict=True)]
    if headings[:2] == ["code", "name"]:
        names[0] = unused_name("depth", names[1:])
    elif not names[0].strip() or headings[chosen] in DESCRIPTIONS:
        names[0] = unused_name("sample", names[1:])
    note("transposed", name=names[0])
    if others := [column[level] for at, column in enumerate(described) if at != chosen]:
        note("descriptions_unused", name=described[chosen][level], others=others)
    samples = columns[len(described) :]
    if level and not any(sample[1] for sample in samples):
        names[1] = ""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([names, *samples])
    return text.getvalue()


def _describes(column: Row, level: int, sample: Row) -> bool:
    """Whether a column has a heading such as Group, or words where a sample has numbers."""
    cells = [folded(own) for own, other in zip(column, sample, strict=True) if is_numeral(other)]
    has_words = any(cell[:1].isalpha() and cell not in NOT_MEASURED for cell in cells)
    is_plain = len(cells) > 1 and not any(map(is_numeral, map(str.strip, column)))
    return folded(column[level]) in DESCRIPTIONS or (has_words and is_plain)


def hint_at_transposing(table: pd.DataFrame) -> None:
    """Say so if the columns may be depths. Types 1, 2, 3 and the ids of a matrix are not."""
    names = [name for name in table.columns if is_numeral(name)]
    values = [as_number(name.replace(",", "."), ".") for name in names]
    if len(names) < 3 or not all(upper < lower for upper, lower in pairwise(values)):
        return
    is_matrix = len(table) == len(names) and list(map(folded, table.iloc[:, 0])) == names
    is_count = values == list(range(1, len(values) + 1))
    if not is_matrix and (not is_count or folded(table.columns[0]) in (*NAMES[1:], "code")):
        note("maybe_transposed", first=names[0], last=names[-1])
