"""Finding columns by name, and naming rows in messages."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_float_dtype, is_hashable, is_integer_dtype, is_string_dtype

from archclust.data.coordinates.axes import named_axis
from archclust.data.numerals import is_numeral
from archclust.data.spelling import as_text, folded, words
from archclust.errors import InputError
from archclust.notes import NamedRows
from archclust.wording import listed, suggestion

#: The labels of a table by their folded names. It is filled when it is first needed.
Spellings = dict[str, list[Any]]

ID_WORDS = frozenset({"id", "uid", "uuid", "identifier", "catalog", "catalogue", "inventory"})
ID_ENDINGS = frozenset({"no", "nr", "num", "number", "nummer", "numero", "name", "label", "code"})
ID_NAMES = frozenset({"fid", "objectid", "site", "sample", "specimen", "find", "grave", "burial"})
UNIT_NAMES = frozenset(
    {"context", "locus", "layer", "level", "stratum", "spit", "unit", "su", "us", "feature"}
    | {"square", "trench", "area", "room", "lot", "bag", "phase", "assemblage", "type", "form"}
)
#: Names for the site of a find, without their spaces, the surest first.
SITE_NAMES = (
    "sitename",
    "site",
    "locality",
    "toponym",
    "placename",
    "findspot",
    "fundort",
    "fundstelle",
    "yacimiento",
    "sitio",
    "sito",
    "name",
)
LONGEST_ID = 60
ROWS_NAMED = 5
# In a table wider than this, ids without a usual name are looked for only in the first columns.
WIDE = 100


def geometry_name(table: pd.DataFrame) -> Hashable | None:
    """The name of the active geometry column, or None for a plain table."""
    name = table.active_geometry_name if hasattr(type(table), "active_geometry_name") else None
    return name if name is not None and name in table.columns else None


def match_column(table: pd.DataFrame, name: Hashable) -> Any:
    """Find a column's label: exactly, or else without regard to case, spaces and Unicode form.

    "geometry" stands for the active geometry column, whatever its name.
    """
    return _one_column(table, name, {})


def _one_column(table: pd.DataFrame, name: Hashable, by_key: Spellings) -> Any:
    labels = _candidates(table, name, by_key)
    if len(labels) == 1:
        return labels[0]
    if labels:
        raise InputError(
            f"{len(labels)} columns answer to {name!r}: {listed([repr(c) for c in labels])}. "
            "Give the exact name, or rename one of them."
        )
    raise InputError(
        f"There is no column {name!r}.{suggestion(name, table.columns)} "
        f"The columns are: {listed(table.columns, 40) or 'none'}."
    )


def match_columns(table: pd.DataFrame, names: Hashable | Iterable[Hashable]) -> list[Any]:
    """Find the labels of several columns, each once. "first:last" is a run of them."""
    wanted = [names] if isinstance(names, str) or not isinstance(names, Iterable) else names
    by_key: Spellings = {}
    return list(dict.fromkeys(label for name in wanted for label in _run(table, name, by_key)))


def _candidates(table: pd.DataFrame, name: object, by_key: Spellings) -> list[Any]:
    key, labels = folded(name), table.columns
    if key == "geometry" and (geometry := geometry_name(table)) is not None:
        return [geometry]
    if is_hashable(name) and name in labels:
        at = labels.get_loc(name)
        return (labels[at : at + 1] if isinstance(at, int | np.integer) else labels[at]).tolist()
    for label in () if by_key else labels.tolist():
        by_key.setdefault(folded(label), []).append(label)
    return by_key.get(key, [])


def _run(table: pd.DataFrame, name: Hashable, by_key: Spellings) -> list[Any]:
    if not isinstance(name, str) or ":" not in name or _candidates(table, name, by_key):
        return [_one_column(table, name, by_key)]
    # The names at either end may hold colons of their own.
    splits = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == ":"]
    ends = max(splits, key=lambda pair: sum(bool(_candidates(table, end, by_key)) for end in pair))
    labels = table.columns.tolist()
    first, last = sorted(labels.index(_one_column(table, end, by_key)) for end in ends)
    run = [label for label in labels[first : last + 1] if label != geometry_name(table)]
    return [_one_column(table, label, by_key) for label in run]


def unused_name(name: str, taken: Iterable[Hashable]) -> str:
    """The name, or else "name_2" and so on, so that it differs from all others in any case."""
    used = {folded(label) for label in taken}
    choices = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(choice for choice in choices if folded(choice) not in used)


def id_column(table: pd.DataFrame) -> Any | None:
    """The column that best identifies the rows, or None.

    That is one with a usual name for ids, or else the first of text, whose values do not repeat.
    A complete one comes before one with missing values.
    """
    labels = [
        one for one in _id_labels(tuple(table.columns.tolist())) if one != geometry_name(table)
    ]
    for label in sorted(labels, key=lambda label: table[label].iloc[:200].hasnans):
        if _could_be_ids(table[label], id_rank(label) > 0):
            return label
    return None


@lru_cache(maxsize=8)
def _id_labels(labels: tuple[Hashable, ...]) -> list[Any]:
    """The names that ids may have, the likeliest first. A wide table asks for each of its notes."""
    counts = Counter(labels)
    if len(labels) > WIDE:
        labels = (*labels[:3], *filter(id_rank, labels[3:]))
    usable = [label for label in labels if counts[label] == 1 and not named_axis(label)]
    return sorted(usable, key=lambda label: -id_rank(label))


def site_column(table: pd.DataFrame) -> Any | None:
    """The column of text that names each row's site, or None."""
    labels = {"".join(words(label)): label for label in table.select_dtypes(exclude="number")}
    return next((labels[name] for name in SITE_NAMES if name in labels), None)


def id_rank(label: Hashable) -> int:
    """How surely a name is that of an id: 2 for "Find ID", 1 for "Grave no", 0 otherwise."""
    parts = words(label)
    if ID_WORDS.intersection(parts):
        return 2
    return int(bool(parts) and (parts[-1] in ID_ENDINGS or "".join(parts) in ID_NAMES))


def is_unit_name(label: Hashable) -> bool:
    """Whether a name is that of a context, a layer or the like, whose numbers are labels."""
    return bool(UNIT_NAMES & {folded(label), folded(label).removesuffix("s")})


def names_codes(label: Hashable) -> bool:
    """Whether a column's name is that of an id, or of a part of an excavation."""
    return id_rank(label) > 0 or is_unit_name(label)


def _could_be_ids(column: pd.Series, usual_name: bool) -> bool:
    head = column.iloc[:200].dropna()
    if head.empty:
        return False
    if is_integer_dtype(column) or is_float_dtype(column):
        fits = usual_name and (head % 1 == 0).all()
    elif is_string_dtype(column.dtype) or isinstance(column.dtype, pd.CategoricalDtype):
        texts = [folded(value) for value in head if np.isscalar(value)]
        numerals = sum("°" in text or (is_numeral(text) and text[0] != "0") for text in texts)
        fits = len(texts) == len(head) and max(map(len, texts)) <= LONGEST_ID
        fits = fits and (usual_name or 2 * numerals < len(texts))
    else:
        fits = False
    if not (fits and head.is_unique):
        return False
    filled = column.dropna()
    return len(filled) >= 0.9 * len(column) and filled.is_unique


def name_rows(table: pd.DataFrame, positions: ArrayLike) -> NamedRows:
    """Name rows as every message does: "rows 3 (ID A7) and 7 (ID B2)".

    `positions` count from 0, or are a mask. The rows named count from 1, below the column names.
    """
    rows = np.atleast_1d(positions)
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows
    label = id_column(table)
    names = []
    for row in rows[:ROWS_NAMED]:
        value = None if label is None else table[label].iloc[row]
        names.append(f"{row + 1}" if pd.isna(value) else f"{row + 1} ({label} {as_text(value)})")
    if len(rows) > ROWS_NAMED:
        names.append(f"{len(rows) - ROWS_NAMED:,} more")
    return NamedRows(rows, f"{'row' if len(rows) == 1 else 'rows'} {listed(names)}")
