"""What a column holds, and its cells as numbers or categories.

A column keeps its odd cells as they were typed, and is parsed here each time it is used.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from archclust.core import Booleans, Floats, Integers
from archclust.data import dates, numerals
from archclust.data.columns import match_column, name_rows
from archclust.data.numerals import Cell
from archclust.data.spelling import as_text, category_key, folded, natural_order
from archclust.errors import InputError, choose
from archclust.notes import carried_note, note
from archclust.wording import listed

CellType = Literal["number", "category", "flag", "date", "empty"]
MissingValues = Iterable[object] | str | float | None

# The share of the detection limit that stands in for a cell such as "<0.2".
BELOW_DETECTION = {"half": 0.5, "limit": 1.0, "zero": 0.0, "missing": np.nan}

YES = frozenset(
    {"1", "yes", "y", "true", "t", "present", "presence", "ja", "oui", "si", "sí", "sì"}
)
YES |= {"sim", "wahr", "vrai", "verdadero", "vero"}
NO = frozenset({"0", "no", "n", "false", "f", "absent", "absence", "nein", "nee", "non", "não"})
NO |= {"falsch", "faux", "falso"}
# In a column of ticks, a dash or an empty cell means absent.
TICKS = frozenset({"x", "×", "+", "✓", "✔", "•", "●"})
UNTICKED = frozenset({"", "-", "–", "—", "−", "."})
# A number with a reservation: no value can be taken from it, but it belongs in a number column.
# Circa is in small letters: C101 and C.101 are contexts.
HEDGED = re.compile(
    r"([(\[~≈>≥*]|c\.|ca[. ]|[Aa]bout)? ?[-+]?\d[\d.,]* ?([)\]+*?-]|(±|\+/?-) ?[\d.,]+)?"
)
SAMPLE = 2000
_AS_YEARS = "dates were read as decimal years"


class Distinct(NamedTuple):
    """A column as its distinct cells. The last is "", for empty cells and `missing_values`."""

    codes: Integers
    typed: list[str]
    texts: list[str]

    @property
    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.texts))


class Parsed(NamedTuple):
    """The value and the `Cell` kind of each distinct cell, and how they were read."""

    type: CellType
    values: Floats
    kinds: NDArray[np.int8]
    remark: str = ""


def holds_numbers(column: pd.Series) -> bool:
    """Whether the column's dtype is that of real numbers, so that nothing needs parsing."""
    return is_numeric_dtype(column.dtype) and column.dtype.kind != "c"


def _with_dtype(column: pd.Series) -> pd.Series:
    """A column of Python's numbers or dates, as one of NumPy's."""
    return column.infer_objects() if column.dtype == object else column


def missing_cells(missing_values: MissingValues) -> tuple[set[str], list[float]]:
    """The user's marks for missing cells, as folded text and, where they are such, as numbers."""
    if missing_values is None:
        return set(), []
    several = isinstance(missing_values, Iterable) and not isinstance(missing_values, str)
    spellings = {folded(mark) for mark in (missing_values if several else [missing_values])}  # type: ignore[union-attr]
    values = [numerals.as_number(mark, "," if "," in mark else ".") for mark in spellings]
    infinite = [float(mark) for mark in spellings & {"inf", "-inf"}]
    return spellings, [value for value in values if not np.isnan(value)] + infinite


def distinct_cells(column: pd.Series, missing_values: MissingValues = ()) -> Distinct:
    """Reduce a column to its distinct cells, so that each is parsed once."""
    try:
        codes, uniques = pd.factorize(column)
    except TypeError:  # lists and the like, as GeoJSON may hold
        codes, uniques = pd.factorize(column.map(str, na_action="ignore"))
    typed = [*map(as_text, uniques.tolist()), ""]
    texts = [folded(text) for text in typed]
    spellings, values = missing_cells(missing_values)
    missing = [
        not text
        or text in spellings
        or bool(values and numerals.as_number(text.replace(",", "."), ".") in values)
        for text in texts
    ]
    codes = np.where(np.array(missing)[codes], len(texts) - 1, codes)
    return Distinct(
        codes,
        typed,
        ["" if is_missing else t for is_missing, t in zip(missing, texts, strict=True)],
    )


def cell_type(column: pd.Series, missing_values: MissingValues = ()) -> CellType:
    """Say what a column holds: "number", "category", "flag", "date" or "empty".

    A column is of numbers or dates when more than half of its filled cells are. Ids with leading
    zeros are categories. A flag has only 0 and 1, yes and no, ticks, or the like.
    """
    column = _with_dtype(column)
    if len(column) > 2 * SAMPLE and not holds_numbers(column):
        sample = column.iloc[:: len(column) // SAMPLE]
        if sample.count() > SAMPLE / 10 and cell_type(sample, missing_values) == "category":
            return "category"
    if holds_numbers(column):
        return _number_type(_plain_numbers(column, missing_values))
    if is_datetime64_any_dtype(column):
        return "date" if column.notna().any() else "empty"
    cells = distinct_cells(column, missing_values)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category" if any(cells.texts) else "empty"
    return parse_cells(cells).type


def _number_type(values: Floats) -> CellType:
    for part in (values[:SAMPLE], values):
        if ((part != 0) & (part != 1) & ~np.isnan(part)).any():
            return "number"
    return "empty" if np.isnan(values).all() else "flag"


def _plain_numbers(column: pd.Series, missing_values: MissingValues) -> Floats:
    values = column.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    if marked := missing_cells(missing_values)[1]:
        values[np.isin(values, marked)] = np.nan
    return values


def parse_cells(cells: Distinct) -> Parsed:
    """Read distinct cells as flags, numbers or dates, whichever they are."""
    if flags := _parse_flags(cells.texts):
        return flags
    counts = cells.counts
    values, kinds, decimal, unit = numerals.read_numerals(cells.texts)
    filled, odd = counts[kinds != Cell.MISSING].sum(), counts[kinds == Cell.ODD].sum()
    if not filled:
        return Parsed("empty", values, kinds)
    if 2 * odd >= filled:
        years, swappable = dates.read_dates(cells.texts)
        dated = ~np.isnan(years)
        if 2 * counts[dated].sum() > filled:
            kinds[kinds != Cell.MISSING] = Cell.ODD
            kinds[dated] = Cell.AMBIGUOUS if swappable else Cell.NUMBER
            return Parsed("date", years, kinds, _AS_YEARS)
    remarks = ["commas were read as decimal marks"] if decimal == "," else []
    if unit:
        remarks.append(f"the unit {unit!r} was taken off")
    if _are_categories(cells, kinds):
        return Parsed("category", values, kinds, listed(remarks))
    flag = (kinds <= Cell.MISSING).all() and _number_type(values) == "flag"
    return Parsed("flag" if flag else "number", values, kinds, listed(remarks))


def _are_categories(cells: Distinct, kinds: NDArray[np.int8]) -> bool:
    """Whether a column is of words, of ids such as 007, or of classes such as <5, 5-10 and >10."""
    counts, filled = cells.counts, kinds != Cell.MISSING
    hedged = np.array([bool(HEDGED.fullmatch(" ".join(text.split()))) for text in cells.typed])
    worded = (kinds == Cell.ODD) & ~hedged
    if 2 * counts[worded].sum() >= counts[filled].sum() or any(
        map(numerals.PADDED.fullmatch, cells.texts)
    ):
        return True
    open_ended = any(text.startswith((">", "≥")) for text in cells.texts)
    return open_ended and not (kinds == Cell.NUMBER).any()


def _parse_flags(texts: list[str]) -> Parsed | None:
    present = set(texts)
    ticked = bool(present & TICKS) and len(present & TICKS) == 1 and not present & YES
    yes, no = (TICKS, NO | UNTICKED) if ticked else (YES, NO)
    said = present & (yes | no)
    if not present <= yes | no | numerals.NOT_MEASURED or said <= {"0", "1"}:
        return None
    if len(said) == 1 and said <= {"y", "n", "t", "f", "si"}:  # alone, F is more likely female
        return None
    values = np.array([1 if text in yes else 0 if text in no else np.nan for text in texts], float)
    kinds = np.where(np.isnan(values), Cell.MISSING, Cell.NUMBER).astype(np.int8)
    remark = "ticks were read as present, and empty cells as absent" if ticked else ""
    return Parsed("flag", values, kinds, remark)


def numbers(
    table: pd.DataFrame,
    name: Hashable,
    *,
    missing_values: MissingValues = (),
    below_detection: str | None = None,
) -> Floats:
    """Read a column as numbers: flags as 0 and 1, dates as decimal years, missing ones as NaN.

    Parameters
    ----------
    table, name
        The table and one of its columns.
    missing_values
        Cells that count as missing, besides the usual marks such as "n.d." and "?".
    below_detection
        What stands in for "<0.2" or "<LOD": "half" the limit, the "limit", "zero" or "missing".
        Where a cell gives no limit, the column's smallest positive value is taken for it.

    Returns
    -------
    ndarray
        A new array. Any other cell is an `InputError`.
    """
    label = match_column(table, name)
    column = _with_dtype(table[label])
    if below_detection is not None:
        choose(BELOW_DETECTION, below_detection, "below_detection rule")
    if is_datetime64_any_dtype(column):
        note("cells_read", column=label, how=_AS_YEARS)
        return dates.decimal_years(column)
    if not holds_numbers(column):
        return _typed_numbers(table, label, missing_values, below_detection)
    values = _plain_numbers(column, missing_values)
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"Column {label!r} is infinite in {name_rows(table, infinite)}. Correct the cells, "
            "or list 'inf' and '-inf' in missing_values to count them as missing."
        )
    _refuse_missing_code(table, label, values)
    return values


def bearings(table: pd.DataFrame, name: Hashable, *, missing_values: MissingValues = ()) -> Floats:
    """Read a column as degrees from 0 up to 360."""
    degrees = numbers(table, name, missing_values=missing_values)
    if (odd := np.abs(degrees) > 360).any():
        raise InputError(
            f"Column {name!r} is {degrees[odd][0]:g} in {name_rows(table, odd)}, but bearings are "
            "degrees, up to 360. Correct the cells, or list them in missing_values."
        )
    return degrees % 360


def _typed_numbers(
    table: pd.DataFrame, label: Hashable, missing_values: MissingValues, rule: str | None
) -> Floats:
    cells = distinct_cells(table[label], missing_values)
    found, values, kinds, remark = parse_cells(cells)

    def typed(which: Booleans) -> list[str]:
        return [cells.typed[code][:40] for code in np.flatnonzero(which)]

    def quote(which: Booleans) -> str:
        return f"{listed([*map(repr, typed(which))])} in {name_rows(table, which[cells.codes])}"

    if (odd := kinds == Cell.ODD).any():
        raise InputError(
            f"Column {label!r} has cells that are not {'dates' if found == 'date' else 'numbers'}: "
            f"{quote(odd)}. Correct them, or list them in missing_values to count them as missing."
        )
    if (ambiguous := kinds == Cell.AMBIGUOUS).any():
        doubt = (
            "The day or the month may come first. Write dates as year-month-day."
            if found == "date"
            else "The mark may stand for decimals or for thousands. Give the decimal mark as "
            "decimal when the file is read, or write the column without thousands marks."
        )
        raise InputError(f"Column {label!r} can be read in two ways: {quote(ambiguous)}. {doubt}")
    if remark:
        note("cells_read", column=label, how=remark)
    if found == "number" and (twins := numerals.twin_spellings(cells.texts)):
        note("cells_read", column=label, how=f"{listed(twins)} were read as the same number")
    if (marked := (kinds == Cell.MISSING) & np.array([bool(text) for text in cells.texts])).any():
        rows = name_rows(table, marked[cells.codes])
        note("missing_cells", column=label, cells=typed(marked), rows=rows)
    if (below := kinds == Cell.BELOW_LIMIT).any():
        if rule is None:
            raise InputError(
                f"Column {label!r} has cells below a detection limit: {quote(below)}. Say what "
                f"stands in for them with below_detection: {', '.join(BELOW_DETECTION)}."
            )
        note("below_detection", column=label, rule=rule, count=cells.counts[below].sum())
        _replace_undetected(label, values, below, BELOW_DETECTION[rule])
    values = values[cells.codes]
    _refuse_missing_code(table, label, values)
    return values


def _replace_undetected(label: Hashable, values: Floats, below: Booleans, share: float) -> None:
    """Put a share of the detection limit into `values`."""
    if (unstated := below & np.isnan(values)).any() and share > 0:
        if not (values > 0).any():
            raise InputError(
                f"Column {label!r} gives neither a detection limit nor a measured value. "
                "Leave it out, or use below_detection='zero'."
            )
        values[unstated] = limit = values[values > 0].min()
        note("detection_limit", column=label, limit=limit)
    values[below] = np.nan_to_num(values[below]) * share


def _refuse_missing_code(table: pd.DataFrame, label: Hashable, values: Floats) -> None:
    code = numerals.far_off_nines(values)
    if code is not None and not carried_note(table, "as_typed"):
        raise InputError(
            f"Column {label!r} is {as_text(code)} in {name_rows(table, values == code)}, far from "
            f"its other values. If that means missing, list {as_text(code)} in missing_values. "
            "If it is a true value, read the file with as_typed."
        )


def categories(
    table: pd.DataFrame, name: Hashable, *, missing_values: MissingValues = ()
) -> pd.Categorical:
    """Read a column as categories, whose names are text.

    Words that differ only in case, spaces, Unicode form or a final period are one category, named
    by the commonest spelling. Short codes such as M1 and m1 stay apart. Only empty cells and
    `missing_values` are missing: "None" and "NA" are categories.
    A pandas categorical keeps its order; other columns are sorted, numbers by their value.
    """
    label = match_column(table, name)
    column = table[label]
    key = _trimmed if carried_note(table, "as_typed") else category_key
    cells = keyed_cells(column, missing_values, key)
    spellings: dict[str, list[str]] = {}
    for code in np.argsort(-cells.counts, kind="stable"):
        if cells.texts[code]:
            spellings.setdefault(cells.texts[code], []).append(cells.typed[code])
    names = {text: _trimmed(typed[0]) for text, typed in spellings.items()}
    ordered = False
    if isinstance(column.dtype, pd.CategoricalDtype):
        ordered = bool(column.dtype.ordered)
        levels = keyed_cells(column.dtype.categories.to_series(), missing_values, key)
        if ordered:  # a level that no row has still sets its neighbors apart
            names = dict(zip(levels.texts, levels.typed, strict=True)) | names
        order = [text for text in dict.fromkeys(levels.texts) if text and text in names]
    else:
        order = sorted(names, key=_category_order)
    rank = {text: position for position, text in enumerate(order)}
    codes = np.array([rank.get(text, -1) for text in cells.texts])[cells.codes]

    merged = [" = ".join(map(repr, typed)) for typed in spellings.values() if len(set(typed)) > 1]
    if merged:
        note("spellings_merged", column=label, spellings=merged)
    alike = Counter(map(folded, order))
    if key is category_key and len(alike) < len(order):
        note("codes_apart", column=label, codes=[names[k] for k in order if alike[folded(k)] > 1])
    return pd.Categorical.from_codes(codes, [names[text] for text in order], ordered=ordered)


def keyed_cells(
    column: pd.Series, missing_values: MissingValues = (), key: Callable[[str], str] = category_key
) -> Distinct:
    """A column's distinct cells, whose texts are equal where they are of one category."""
    cells = distinct_cells(column, missing_values)
    pairs = zip(cells.texts, cells.typed, strict=True)
    return cells._replace(texts=[text and key(typed) for text, typed in pairs])


def _trimmed(text: str) -> str:
    return " ".join(text.split())


def _category_order(text: str) -> tuple[float, list[str | int]]:
    value = numerals.as_number(text, ".")
    return np.inf if np.isnan(value) else value, natural_order(text)
