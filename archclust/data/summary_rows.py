"""Rows that are no finds: totals, footnotes and repeated column names."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from archclust.data.cells import holds_numbers
from archclust.data.notices import Notice
from archclust.data.numerals import NOT_MEASURED, as_number, is_numeral
from archclust.data.spelling import folded
from archclust.errors import counted, listed

TOTAL = r"(grand |sub-?)?tota(ls?|les?|ux|al)|sums?|summe|(ins)?gesamt|итого|всего|[合总總][计計]"
STATISTIC = r"mean|average|median|st(d|andard)?\.? ?dev\w*\.?|moyenne|mittelwert"
SUMMARY = re.compile(rf"({TOTAL}|{STATISTIC}) ?(\(.*\)|%)?[:.]?")
# Alone, these may be the name of a type, a place or a person.
AMONG_SUMMARIES = re.compile(
    r"(min(imum)?|max(imum)?|n|count|range|s\.?d|std|σ|cv|rsd|%|percent(age)?|somme|suma)[:.]?"
)
FOOTNOTE = re.compile(r"[*#†`].*|(notes?|sources?|key)\b.+|(\S+ ){4,}.*")
TAIL = 15
LONGEST_WITH_SUBTOTALS = 100_000


def without_summary_rows(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the rows that sum up or annotate a table, and name them."""
    texts = [label for label, column in table.items() if not holds_numbers(column)]
    dropped = _repeated_names(table, texts) | _subtotals(table, texts)
    rows = np.flatnonzero(~dropped)
    dropped[rows[len(rows) - _closing_rows(table.iloc[rows] if dropped.any() else table) :]] = True
    if not dropped.any():
        return table, []
    labels = [repr(str(row.dropna().iloc[0])[:30]) for _, row in table[dropped].iterrows()]
    note = (
        f"Left out {counted(len(labels), 'row')} of totals, remarks or repeated column names, "
        f"starting with {listed(labels, 5)}."
    )
    return table[~dropped].reset_index(drop=True), [Notice(note)]


def _repeated_names(table: pd.DataFrame, texts: list[str]) -> NDArray[np.bool_]:
    if len(texts) < max(2, table.shape[1] - 1):  # a row of names turns every column into text
        return np.zeros(len(table), dtype=bool)
    same = [(table[label] == label).to_numpy(bool, na_value=False) for label in texts]
    return np.sum(same, axis=0) >= max(2, 0.75 * len(texts))


def _subtotals(table: pd.DataFrame, texts: list[str]) -> NDArray[np.bool_]:
    """Rows that say "total", and add up the rows since the last such row."""
    found = np.zeros(len(table), dtype=bool)
    if len(table) > LONGEST_WITH_SUBTOTALS:
        return found
    labelled, start = found.copy(), 0
    pattern = re.compile(rf"(?<!\w)({TOTAL})(?!\w)", re.IGNORECASE)
    for label in texts[:3]:
        cells = [cell for cell in table[label].dropna().unique() if pattern.search(cell)]
        labelled |= table[label].isin(cells).to_numpy()
    if not 0 < labelled.sum() <= len(table) / 2:
        return found
    values = _values(table)
    for row in np.flatnonzero(labelled).tolist():
        group = values[start:row] if row else values[1:]  # a grand total may stand on top
        given = np.nan_to_num(values[row])
        agree = np.isclose(given, np.nansum(group, axis=0), rtol=1e-6) & (given != 0)
        # Two finds by "total station" can be alike, so a lone row is no proof at first.
        found[row] = 2 * agree.sum() > np.count_nonzero(given) and (len(group) > 1 or found.any())
        start = row + 1 if found[row] else start
    return found


def _values(table: pd.DataFrame) -> NDArray[np.float64]:
    def numeric(column: pd.Series) -> NDArray[np.float64]:
        if not holds_numbers(column):
            column = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
        return column.to_numpy(float, na_value=np.nan)

    return np.column_stack([numeric(column) for _, column in table.items()])


def _closing_rows(table: pd.DataFrame) -> int:
    """How many rows at the end of a table are summaries and footnotes."""
    tail = table.iloc[max(len(table) - TAIL, 1) :].to_numpy(dtype=object, na_value="")
    certain = 0
    for back, row in enumerate(tail[::-1], start=1):
        cells = [folded(cell) for cell in row]
        above = table.iloc[: len(table) - back]
        said = [cell for cell in cells if cell not in NOT_MEASURED and not is_numeral(cell)]
        column = above.iloc[-200:, cells.index(said[0])] if said else None
        label = said[0] if column is not None and said[0] not in set(map(folded, column)) else ""
        summary = SUMMARY.fullmatch(label) and len(set(said)) == 1
        if summary or _is_footnote(label, cells, above) or _adds_up(cells, above):
            certain = back
        elif AMONG_SUMMARIES.fullmatch(label) and len(set(said)) == 1:
            certain += certain == back - 1 > 0
        else:
            break
    return certain


def _is_footnote(text: str, cells: list[str], above: pd.DataFrame) -> bool:
    """Whether a lone cell is a remark: marked as one, or far longer than the cells above it."""
    if len(cells) < 2 or any(cells[1:]) or not FOOTNOTE.fullmatch(text):
        return False
    usual = np.median([len(folded(cell)) for cell in above.iloc[:200, 0]])
    if text[0] == "#" and text[1:2].isdigit():
        return False
    return text[0] in "*#†`" or len(text) > 2 * usual


def _adds_up(cells: list[str], above: pd.DataFrame) -> bool:
    """Whether every number in a row is the sum of its column, whatever the row's label."""
    given = {at: as_number(cell.replace(",", "."), ".") for at, cell in enumerate(cells)}
    given = {at: value for at, value in given.items() if not np.isnan(value)}
    plain = [at for at in given if holds_numbers(above.iloc[:, at])]
    telling = 0
    for at in plain:
        values = above.iloc[:, at].to_numpy(float)
        if not np.isclose(np.nansum(values), given[at], rtol=1e-4, atol=0):
            return False
        telling += int(np.count_nonzero(np.nan_to_num(values)) >= 3)
    unlabelled = len(given) == sum(map(bool, cells)) < len(cells) and not cells[0]
    # In a tiny table, a full row may add up by chance.
    return telling >= (1 if unlabelled else 2) and (len(above) > 5 or not all(cells))
