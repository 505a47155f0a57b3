"""Rows that are no finds: totals, footnotes and repeated column names."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from archclust.core import Booleans, Floats
from archclust.data.cells import holds_numbers
from archclust.data.numerals import NOT_MEASURED, as_number, is_numeral
from archclust.data.spelling import folded
from archclust.errors import InputError
from archclust.notes import note

TOTAL = r"(grand |sub-?)?tota(ls?|les?|ux|al)|sums?|summe|(ins)?gesamt|итого|всего|[合总總][计計]"
STATISTIC = r"mean|average|st(d|andard)?\.? ?dev\w*\.?|moyenne|mittelwert"
SUMMARY = re.compile(rf"({TOTAL}|{STATISTIC}) ?(\(.*\)|%)?[:.]?")
# Alone, these may be the name of a type, a place or a person.
AMONG_SUMMARIES = re.compile(
    r"(min(imum)?|max(imum)?|n|count|range|"
    r"s\.?d|std|σ|cv|rsd|%|percent(age)?|somme|suma|median)[:.]?"
)
NAMES_A_TOTAL = re.compile(rf"(?<!\w)({TOTAL})(?!\w)", re.IGNORECASE)
NAMES_A_MEAN = re.compile(r"\b(mean|average|avg|moyenne|mittelwert)\b", re.IGNORECASE)
NAMES_A_STATISTIC = re.compile(
    rf"{NAMES_A_MEAN.pattern}|\b({STATISTIC}|r?sd)\b|^\s*{AMONG_SUMMARIES.pattern}\s*$",
    re.IGNORECASE,
)
NAMES_A_LIMIT = re.compile(
    r"^\s*(detection limits?|limits? of detection|lod|lld|mdl)\b", re.IGNORECASE
)
MIDDLES: dict[str, Callable[..., float]] = {"median": np.nanmedian, "mean": np.nanmean}
MARKED_REMARK = re.compile(r"[*#†`]+(.*[^\W\d]{3}.*| .*)?|(notes?\b|sources?\b|key ?:).+")
TAIL = 15
LARGEST_GROUP = 1000
LONGEST_WITH_SUBTOTALS = 100_000


def without_summary_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the rows that sum up or annotate a table, and name them."""
    texts = [label for label, column in table.items() if not holds_numbers(column)]
    dropped = _repeated_names(table, texts)
    _refuse_second_table(table, texts, dropped)
    if len(table) <= LONGEST_WITH_SUBTOTALS:
        dropped |= _subtotals(table, texts) | _group_statistics(table, texts)
        dropped |= _detection_limits(table, texts)
    dropped[len(table) - _closing_rows(table, dropped) :] = True
    if not dropped.any():
        return table
    labels = [str(row.dropna().iloc[0])[:30] for _, row in table[dropped].iterrows()]
    note("summary_rows", labels=labels)
    return table[~dropped].reset_index(drop=True)


def _repeated_names(table: pd.DataFrame, texts: list[str]) -> Booleans:
    if len(texts) < max(2, table.shape[1] - 1):  # a row of names turns every column into text
        return np.zeros(len(table), dtype=bool)
    same = [(table[label] == label).to_numpy(bool, na_value=False) for label in texts]
    return np.sum(same, axis=0) >= max(2, 0.75 * len(texts))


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


def _labelled(table: pd.DataFrame, texts: list[str], pattern: re.Pattern[str]) -> Booleans:
    """The rows that have this label in one of their first columns of text."""
    found = np.zeros(len(table), dtype=bool)
    for label in texts[:3]:
        cells = [cell for cell in table[label].dropna().unique() if pattern.search(cell)]
        found |= table[label].isin(cells).to_numpy()
    return found


def _detection_limits(table: pd.DataFrame, texts: list[str]) -> Booleans:
    """A laboratory's row of limits, above its samples. Further down, Lod is a town."""
    found = np.zeros(len(table), dtype=bool)
    if len(table) > 3 and _labelled(table.iloc[:1], texts[:1], NAMES_A_LIMIT)[0]:
        values = _values(table.iloc[:LARGEST_GROUP])
        typical = pd.DataFrame(values[1:]).median().to_numpy()
        found[0] = (values[0] < typical / 2).sum() > max(1, np.isfinite(values[0]).sum() / 2)
    return found


def _group_statistics(table: pd.DataFrame, texts: list[str]) -> Booleans:
    """Rows that say "mean" and are that of the rows just above, with the statistics beside them."""
    labelled = _labelled(table, texts, NAMES_A_MEAN)
    means = np.zeros_like(labelled)
    if not 0 < labelled.sum() <= min(len(table) / 2, LARGEST_GROUP):
        return means
    values, first = _values(table), table.iloc[:, 0]
    if first.name not in texts or not _labelled(table, texts[:1], NAMES_A_MEAN).any():
        labelled &= (first.isna() | first.duplicated()).to_numpy()  # A mean has no id of its own.
    # "N" or "max" in a column that no mean is named in is a find's own.
    texts = [label for label in texts[:3] if _labelled(table, [label], NAMES_A_MEAN).any()]
    statistics = _labelled(table, texts, NAMES_A_STATISTIC)
    finds = np.flatnonzero(~statistics)
    for row in np.flatnonzero(labelled).tolist():
        group = values[finds[: finds.searchsorted(row)][::-1][:LARGEST_GROUP]]
        running = np.nancumsum(group, axis=0) / np.maximum(np.isfinite(group).cumsum(axis=0), 1)
        agree = np.isclose(values[row], running[1:], rtol=0.02) & (values[row] != 0)
        means[row] = agree.sum(axis=1).max(initial=0) > max(1, 0.7 * np.isfinite(values[row]).sum())
    # Some finds whose size is "average" are the mean of their neighbors by chance.
    if 2 * means.sum() <= labelled.sum():
        return np.zeros_like(means)
    runs = np.cumsum(~statistics)
    return statistics & np.isin(runs, runs[means])


def _subtotals(table: pd.DataFrame, texts: list[str]) -> Booleans:
    """Rows that say "total", and add up the rows since the last such row."""
    found = np.zeros(len(table), dtype=bool)
    labelled, start = _labelled(table, texts, NAMES_A_TOTAL), 0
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


def _values(table: pd.DataFrame) -> Floats:
    def numeric(column: pd.Series) -> Floats:
        if not holds_numbers(column):
            column = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
        return column.to_numpy(float, na_value=np.nan)

    return np.column_stack([numeric(column) for _, column in table.items()])


def _closing_rows(table: pd.DataFrame, dropped: Booleans) -> int:
    """How many rows at the end of a table are summaries and footnotes."""
    tail = table.iloc[max(len(table) - TAIL, 1) :].to_numpy(dtype=object, na_value="")
    certain = 0
    for back, row in enumerate(tail[::-1], start=1):
        above = table.iloc[:-back][~dropped[:-back]] if dropped.any() else table.iloc[:-back]
        cells = [folded(cell) for cell in row]
        label = _label(cells, above)
        if dropped[-back] or _sums_up(label, cells, above) or _is_footnote(label, cells, above):
            certain = back
        elif AMONG_SUMMARIES.fullmatch(label):
            certain += certain == back - 1 > 0
        else:
            break
    return certain


def _label(cells: list[str], above: pd.DataFrame) -> str:
    """A row's only words, unless a find above has them too."""
    said = {cell for cell in cells if cell not in NOT_MEASURED and not is_numeral(cell)}
    if len(said) != 1:
        return ""
    label = said.pop()
    return "" if label in set(map(folded, above.iloc[-200:, cells.index(label)])) else label


def _sums_up(label: str, cells: list[str], above: pd.DataFrame) -> bool:
    """Whether a row is a total or a mean. By an id, "average" is a size and "Median" a period."""
    leads = bool(label) and label == next(filter(None, cells))
    if (leads and SUMMARY.fullmatch(label)) or _adds_up(label, cells, above):
        return True
    if leads and NAMES_A_TOTAL.search(label):  # a sum that is out of date is still the largest
        larger = [bool(value > np.nanmax(column)) for value, column in _columns(cells, above)]
        return 2 * sum(larger) > len(larger)
    if middle := MIDDLES.get(label.rstrip(":.")):
        after = [""] * cells.index(label) + cells[cells.index(label) :]
        close = [np.isclose(value, middle(c), rtol=0.01) for value, c in _columns(after, above)]
        return bool(close) and all(close)
    return False


def _columns(cells: list[str], above: pd.DataFrame) -> Iterator[tuple[float, Floats]]:
    """Each number of a row, with the numbers above it."""
    for at, cell in enumerate(cells):
        value, column = as_number(cell.replace(",", "."), "."), above.iloc[:, at]
        if not np.isnan(value) and holds_numbers(column) and column.notna().any():
            yield value, column.to_numpy(float)


def _is_footnote(text: str, cells: list[str], above: pd.DataFrame) -> bool:
    """Whether a lone cell is a remark: marked as one, or a sentence far longer than any above."""
    if len(cells) < 2 or any(cells[1:]) or not text or above.empty:
        return False
    others = [folded(cell) for cell in above.iloc[:200, 0]]
    if MARKED_REMARK.fullmatch(text):
        return text[0].isalpha() or 2 * sum(cell[:1] == text[0] for cell in others) < len(others)
    return text.count(" ") >= 4 and len(text) > 2 * np.quantile(list(map(len, others)), 0.75)


def _adds_up(label: str, cells: list[str], above: pd.DataFrame) -> bool:
    """Whether every number in a row is the sum of its column, whatever the row's label."""
    telling = 0
    for value, column in _columns(cells, above):
        if not np.isclose(np.nansum(column), value, rtol=1e-4, atol=0):
            return False
        telling += int(np.count_nonzero(np.nan_to_num(column)) >= 3)
    unlabelled = not cells[0] and all(map(is_numeral, filter(None, cells)))
    if unlabelled or re.match(r"(over)?all\b", label):
        return telling >= 1
    # In a tiny table, a full row may add up by chance.
    return telling >= 2 and (len(above) > 5 or not all(cells))
