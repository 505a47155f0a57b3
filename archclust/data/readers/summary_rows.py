"""Rows that are no finds: totals, means, footnotes and repeated column names.

A summary needs both its label, or none at all, and the numbers that the label promises.
"""

import re
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Booleans, Floats
from archclust.data.cells import distinct_cells, holds_numbers
from archclust.data.numerals import Cell, is_numeral, read_numerals
from archclust.data.spelling import as_text, folded
from archclust.errors import InputError
from archclust.notes import note

CHOICES = {
    "keep": "keep every row below the column names",
    "drop": "also leave out those with only the name or only the numbers of a summary",
}
TOTAL = (
    r"(?:grand |sub-?)?tota(?:ls?|les?|ux|al)|sums?|summe|(?:ins)?gesamt|итого|всего|[合总總][计計]"
)
MEAN = r"mean|average|avg|moyenne|mittelwert"
LABEL = re.compile(
    rf"(?<!\w)(?:(?P<total>{TOTAL}|^(?:over)?all|somme|suma)|(?P<mean>{MEAN})|(?P<median>median)"
    r"|(?P<sd>s\.?d|std|σ|st(?:d|andard)?\.? ?dev\w*))(?!\w| station)|^(?:(?P<min>min(?:imum)?)"
    r"|(?P<max>max(?:imum)?)|(?P<n>n|count)|"
    r"(?P<ratio>%|range|percent(?:age)?|cv|%? ?rsd ?%?))[:.]?$"
)
PLAIN_LABEL = re.compile(rf"(?:{TOTAL}|{MEAN}) ?(?:\(.*\)|%)?[:.]?")
#: What each label promises. All but the first three count only beside one of those.
STATISTICS: dict[str, list[Any]] = {
    "total": [np.nansum],
    "mean": [np.nanmean],
    "median": [np.nanmedian],
    "sd": [np.nanstd, partial(np.nanstd, ddof=1)],
    "min": [np.nanmin],
    "max": [np.nanmax],
    "n": [lambda group, axis: np.isfinite(group).sum(axis)],
}
LIMITS = re.compile(r"(?i:detection limits?|limits? of detection)\b|L[Oo]D\b|LLD\b|MDL\b")
REMARK = re.compile(r"```|[*#†]+ ?\S+ .+|(notes?|sources?|key) ?:.*|(\S+ ){4,}\S+\.")
CLOSING = re.compile(f"(?!sub)({TOTAL}):?")
TAIL = 15
LONGEST_WITH_SUBTOTALS = 100_000
MOST_LABELS = 2000


def without_summary_rows(table: pd.DataFrame, choice: str | None, mark: str | None) -> pd.DataFrame:
    """Leave out the rows that sum up or annotate a table, and name them."""
    texts = [label for label, column in table.items() if not holds_numbers(column)]
    dropped = _repeated_names(table, texts)
    _refuse_second_table(table, texts, dropped)
    labels = _labels(table, texts)
    dropped |= _remarks(table, labels)
    values = _values(table, [0, *np.flatnonzero(~dropped)[-1:], *labels], mark)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty columns
        dropped[0] |= _are_limits(table, values)
        doubtful, puzzling = _prove(labels, values, dropped)
    last = int(np.flatnonzero(~dropped).max(initial=0))
    values = values[~dropped] if dropped.any() else values
    if len(values) > 3 and _adds_up(values, pd.notna(table.iat[last, 0])):
        # Without a name it is a total. With an id like the others, it is a find.
        if _is_nameless(table.iloc[last], values):
            dropped[last] = True
        else:
            *others, name = (re.sub(r"\d+", "0", folded(c)) for c in table.iloc[[0, 1, last], 0])
            (doubtful if name in others else puzzling)[last] = True
    if choice == "drop":
        dropped |= doubtful | puzzling
    elif puzzling.any():
        raise InputError(
            f"Row {puzzling.argmax() + 1} below the names ({_names(table, puzzling)[0]!r}) may be "
            "a total, but its name and its numbers do not both say so. Give summary_rows='drop' "
            "if it is one, or summary_rows='keep' if it is data."
        )
    elif doubtful.any():
        note("doubtful_rows", labels=_names(table, doubtful))
    if not dropped.any():
        return table
    note("summary_rows", labels=_names(table, dropped))
    return table[~dropped]


def _names(table: pd.DataFrame, rows: Booleans) -> list[str]:
    return [as_text(row.dropna().iloc[0])[:30] for _, row in table[rows].iterrows()]


def _repeated_names(table: pd.DataFrame, texts: list[str]) -> Booleans:
    if len(texts) < max(2, table.shape[1] - 1):  # a row of names turns every column into text
        return np.zeros(len(table), dtype=bool)
    same = np.array([(table[label] == label).to_numpy(bool, na_value=False) for label in texts])
    # In a checklist, a column holds nothing but its own name, which then shows nothing.
    telling = same[same.sum(axis=1) < table[texts].count().to_numpy()]
    return (same.sum(axis=0) > 1) & (telling.sum(axis=0) >= max(1, 0.75 * len(telling)))


def _refuse_second_table(table: pd.DataFrame, texts: list[str], known: Booleans) -> None:
    """Refuse a row that starts like the names, but goes on with other names above numbers."""
    if len(texts) < 2 or texts[0] != table.columns[0]:
        return
    again = (table[texts[0]] == texts[0]).to_numpy(bool, na_value=False) & ~known
    for row in np.flatnonzero(again[:-1]).tolist()[:TAIL]:
        here, below = (table.iloc[at, 1:].dropna().map(folded) for at in (row, row + 1))
        if len(here) and not any(map(is_numeral, here)) and any(map(is_numeral, below)):
            raise InputError(
                f"Row {row + 1} below the names starts a second table, with other columns. "
                "Give each table a sheet or a file of its own."
            )


def _remarks(table: pd.DataFrame, labels: dict[int, str]) -> Booleans:
    """The last rows, where they have only a first cell: a marked note, a sentence, a bare Total.

    Below a table's closing total, any such cell is a remark.
    """
    found = np.zeros(len(table), dtype=bool)
    is_marked = table.shape[1] > 1
    for row in range(len(table) - 1, max(len(table) - TAIL, 0), -1) if is_marked else ():
        if table.iloc[row, 1:].notna().any():
            found[row + 1 :] |= bool(CLOSING.fullmatch(labels.get(row, "")))
            break
        text = folded(table.iat[row, 0])
        found[row] = is_marked = is_marked and bool(
            REMARK.fullmatch(text) or CLOSING.fullmatch(text)
        )
    return found


def _labels(table: pd.DataFrame, texts: list[str]) -> dict[int, str]:
    """The label of each row that names a statistic. Beside an id, "average" is a size."""
    start = len(table) - TAIL if len(table) > LONGEST_WITH_SUBTOTALS else 0
    part = table.iloc[start:]
    labels: dict[int, str] = {}
    for name in texts[2::-1]:
        cells = [
            cell for cell in part[name].dropna().unique() if LABEL.search(cell.strip().lower())
        ]
        rows = part[name].isin(cells)
        if cells and name != table.columns[0]:
            rows &= part.iloc[:, 0].isna() | part.iloc[:, 0].duplicated()
        if rows.sum() <= MOST_LABELS:
            labels |= {
                start + int(at): part[name].iat[at].strip().lower() for at in np.flatnonzero(rows)
            }
    return dict(sorted(labels.items()))


def _values(table: pd.DataFrame, rows: list[int], mark: str | None) -> Floats:
    """The table's numbers. Text is parsed only in columns where one of `rows` has a number."""
    values = np.full(table.shape, np.nan, order="F")
    for at, (_, column) in enumerate(table.items()):
        if holds_numbers(column):
            values[:, at] = column.to_numpy(float, na_value=np.nan)
        elif len(table) <= LONGEST_WITH_SUBTOTALS and any(
            is_numeral(folded(column.iat[row]).rstrip(" %")) for row in rows
        ):
            cells = distinct_cells(column)
            found = read_numerals(cells.texts, mark or ".")
            values[:, at] = np.where(found.kinds == Cell.NUMBER, found.values, np.nan)[cells.codes]
    return values


def _are_limits(table: pd.DataFrame, values: Floats) -> bool:
    """Whether the first row is a laboratory's detection limits, far below its samples."""
    if len(table) < 4 or not LIMITS.match(as_text(table.iat[0, 0])):
        return False
    below = values[0] < np.nanmedian(values[1:], axis=0) / 2
    return below.sum() > max(1, np.isfinite(values[0]).sum() / 2)


def _agree(row: Floats, expected: Floats) -> Booleans:
    """Which numbers of a row are the expected ones, to as many decimals as each is written."""
    decimals = np.array([len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in row])
    return np.abs(row - expected) <= 0.501 * 10.0**-decimals


def _is_statistic(kind: str, row: Floats, group: Floats) -> bool:
    """Whether most numbers of a row are this statistic of a group. Half will do for a total."""
    given = np.nan_to_num(row) != 0
    for statistic in STATISTICS[kind]:
        expected = statistic(group, axis=0)
        # A sum of rounded numbers may be a little off.
        agree = _agree(row, expected) | (np.isclose(row, expected, rtol=1e-3) & (kind == "total"))
        if 2 * (agree & given).sum() + (kind == "total") > max(given.sum(), 1):
            return True
    return False


def _prove(labels: dict[int, str], values: Floats, dropped: Booleans) -> tuple[Booleans, Booleans]:
    """Drop the labelled rows that sum up the rows since the last such, or all above or below.

    Returns the rows that are plainly labelled but are not borne out, and those of them that may be
    a total that is out of date, since they exceed every other row.
    """
    proven, chief, doubtful, puzzling = np.zeros((4, len(values)), dtype=bool)
    start = 0
    for row, label in labels.items():
        kind = str(next(LABEL.finditer(label)).lastgroup)
        finds = np.flatnonzero(~(dropped | proven)[:row]) if row else np.flatnonzero(~dropped)[1:]
        if row and not proven[row - 1]:
            start = int(np.flatnonzero(chief[:row]).max(initial=0))
        is_plain = bool(PLAIN_LABEL.fullmatch(label))
        least = 1 if is_plain or chief.any() else 2  # two finds can be alike
        groups = (values[rows] for rows in (finds[finds >= start], finds) if len(rows) >= least)
        proven[row] = kind == "ratio" or any(_is_statistic(kind, values[row], g) for g in groups)
        chief[row] = proven[row] and kind in ("total", "mean", "median")
        if not (proven[row] or dropped[row]):
            larger = values[row] > np.nanmax(values[finds], axis=0, initial=-np.inf)
            is_largest = kind == "total" and 2 * larger.sum() > np.isfinite(values[row]).sum()
            puzzling[row], doubtful[row] = is_plain and is_largest, is_plain or is_largest
    for label in {labels[row] for row in np.flatnonzero(chief).tolist()}:
        rows = [row for row in labels if labels[row] == label]
        if 2 * chief[rows].sum() <= len(rows):  # of many finds of "average" size, some are that
            chief[rows] = proven[rows] = False
    if chief.any():
        runs = np.cumsum(~proven)
        dropped |= proven & np.isin(runs, runs[chief])
    return doubtful, puzzling


def _adds_up(values: Floats, has_name: bool) -> bool:
    """Whether the last row's numbers, but for the first column's, are sums of three or more."""
    terms = []
    for column in values.T[1:][np.isfinite(values[-1, 1:])]:
        if not np.isclose(np.nansum(column[:-1]), column[-1], rtol=1e-4, atol=0):
            return False
        terms.append(np.count_nonzero(np.nan_to_num(column[:-1])))
    return bool(max(terms, default=0) > 2 and (sum(terms) > 5 or not has_name))


def _is_nameless(row: pd.Series, values: Floats) -> bool:
    """Whether the last row has no words, and no id: its first cell is empty, or a sum too."""
    is_sum = np.isclose(np.nansum(values[:-1, 0]), values[-1, 0], rtol=1e-4)
    return bool(row.count() == np.isfinite(values[-1]).sum() and (is_sum or pd.isna(row.iloc[0])))
