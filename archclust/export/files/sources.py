"""Recognizing the file that a table came from, where another library read it."""

from pathlib import Path

import pandas as pd

from archclust.data.columns import geometry_name, id_column
from archclust.data.readers.inputs import peeking
from archclust.data.readers.reading import read_table
from archclust.data.spelling import as_text
from archclust.errors import InputError

COMPARED_ROWS = 100


def holds_table(path: Path, table: pd.DataFrame) -> bool:
    """Whether a file holds the table's data, give or take some rows and columns.

    Shared ids prove nothing, since every file about the same finds has them. Half of the other
    columns that the two share must agree, so that a few may have been edited since.
    """
    if not path.exists():
        return False
    try:
        with peeking(path):
            found = read_table(path)
    except InputError:
        return False
    theirs, ours = set(found.columns) - {"geometry"}, set(table.columns) - {"geometry"}
    is_earlier_result = {"cluster", "status"} <= theirs and not theirs <= ours
    if is_earlier_result or len(found) < len(table) or not (theirs <= ours or ours <= theirs):
        return False
    key = id_column(table)
    rows = table.head(COMPARED_ROWS)
    rows = rows.loc[:, ~rows.columns.duplicated()]
    keys = [key] if key in theirs else []
    agrees = [
        _cells(rows, [*keys, name]) <= _cells(found, [*keys, name])
        for name in rows.columns
        if name in found and name != key
    ]
    return any(agrees) and 2 * sum(agrees) >= len(agrees)


def _cells(table: pd.DataFrame, names: list[object]) -> set[tuple[str, ...]]:
    """The filled rows of some columns, spelled alike whichever library read them."""
    columns = []
    for name in names:
        if name == geometry_name(table):
            columns.append(table.geometry.to_wkt(rounding_precision=6))
            continue
        numbers = pd.to_numeric(table[name].astype("string"), errors="coerce").astype(float)
        texts = table[name].astype(object).map(as_text, na_action="ignore")
        columns.append(numbers.map("{:.12g}".format).where(numbers.notna(), texts))
    return set(pd.concat(columns, axis=1).dropna().itertuples(index=False, name=None))
