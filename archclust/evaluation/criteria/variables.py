"""Read what the clusters are to be compared with, and see whether it helped to make them."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from archclust.core import Booleans, Floats
from archclust.data import cells
from archclust.data.columns import geometry_name, is_unit_name, match_column, name_rows
from archclust.data.coordinates.locating import coordinate_columns, require_location
from archclust.data.spelling import folded, words
from archclust.errors import InputError
from archclust.evaluation.criteria.radiocarbon import Radiocarbon, read_dates
from archclust.features.spatial.projection import Projection
from archclust.notes import note
from archclust.result import Clustering
from archclust.wording import listed

CriterionKind = Literal[
    "category", "number", "date_range", "geometry", "clustering", "angle", "radiocarbon"
]

#: Whole numbers with no more values than this may be codes for categories.
_FEW_VALUES = 12
_CODE_WORDS = frozenset({"code", "id", "type", "class", "group", "category"})
_INSPECTED_ROWS = 2000
#: Fewer rows, or fewer distinct numbers, may follow a clustered column exactly by chance.
_LEAST_ROWS = 12
_LEAST_VALUES = 6
#: The error of a radiocarbon age is seldom more than this share of it.
_LARGEST_ERROR = 0.2
_LAST_YEAR = 2100
_ERROR_NAME = re.compile(r"\b(?:s ?d|std|stdev|dev|deviation|err\w*|sigma|uncertainty|pm|fehler)\b")
_END_WORDS = frozenset(
    {"start", "begin", "from", "early", "earliest", "oldest", "max", "upper", "tpq"}
    | {"end", "stop", "to", "until", "late", "latest", "youngest", "min", "lower", "taq"}
)


@dataclass(frozen=True, eq=False)
class Criterion:
    """One value, pair of dates or place for each row of the result's table.

    Attributes
    ----------
    values
        Rows by columns, NaN where missing. Categories are positions among `levels`.
    circular
        Why no test is valid, where the criterion helped to make the clusters.
    """

    name: str
    kind: CriterionKind
    columns: tuple[Hashable, ...]
    values: Floats
    levels: tuple[Any, ...] = ()

    circular: str | None = None

    @property
    def known(self) -> Booleans:
        return ~np.isnan(self.values.sum(axis=1))


def read_criterion(
    result: Clustering, column: Any, missing_values: cells.MissingValues
) -> Criterion:
    """Make sense of a column's name, a pair of them, "geometry", a Series or a clustering."""
    criterion = _read(result, column, missing_values)
    if isinstance(column, Clustering):
        return replace(criterion, circular=_circular_clustering(result, column))
    names = criterion.columns or (criterion.name,)
    circular = _circular_columns(result, names, criterion.values, criterion.kind)
    if criterion.kind == "clustering" and not circular:
        note("bare_labels")
    return replace(criterion, circular=circular)


def _read(result: Clustering, column: Any, missing_values: cells.MissingValues) -> Criterion:
    table = result.table
    if isinstance(column, Clustering):
        return _other_clustering(result, column)
    if isinstance(column, Radiocarbon):
        values, names = read_dates(table, column, missing_values)
        return Criterion(str(names[0]), "radiocarbon", names, values)
    if isinstance(column, np.ndarray | pd.Categorical) and column.shape == (len(table),):
        column = pd.Series(column, table.index)
    if isinstance(column, pd.Series):
        name = "the given values" if column.name is None else column.name
        return _column(result, _aligned(column, table).to_frame(name), name, missing_values)
    if not isinstance(column, Hashable):
        raise InputError(
            "Compare with a column's name, a (start, end) pair of them, a Series or another "
            f"clustering, or give one value for each of the {len(table):,} rows."
        )
    if folded(column) not in map(folded, table.columns):
        if isinstance(column, tuple) or ".." in str(column):
            ends = column if isinstance(column, tuple) else tuple(str(column).split(".."))
            return _date_range(result, ends, missing_values)
        if folded(column) == "geometry":
            return _geometry(result)
    name = match_column(table, column)
    return (
        _geometry(result)
        if name == geometry_name(table)
        else _column(result, table, name, missing_values)
    )


def _aligned(values: pd.Series, table: pd.DataFrame) -> pd.Series:
    if values.index.equals(table.index):
        return values
    if not values.index.is_unique or not table.index.isin(values.index).any():
        raise InputError(
            "The values to compare with cannot be matched to the clustered rows. They need the "
            "table's own index, or a part of it with no label repeated."
        )
    return values.reindex(table.index)


def _column(
    result: Clustering, table: pd.DataFrame, name: Hashable, missing_values: cells.MissingValues
) -> Criterion:
    columns = (name,) if table is result.table else ()
    held = cells.cell_type(table[name], missing_values)
    codes_named, bearings = result.declared_columns if columns else ([], [])
    if name in bearings:
        degrees = cells.bearings(table, name, missing_values=missing_values)
        return Criterion(str(name), "angle", columns, degrees[:, None])
    held = "category" if name in codes_named else held
    is_labels = name == "cluster" and held != "empty"
    values, could_be_codes = np.empty(0), False
    if not is_labels and held not in ("category", "flag"):
        values = cells.numbers(table, name, missing_values=missing_values)
        could_be_codes = _are_few_and_whole(values)
    # Trench 3 is not the mean of trenches 2 and 4.
    are_codes = could_be_codes and (
        is_unit_name(name) or bool(_CODE_WORDS.intersection(words(name)))
    )
    if is_labels or are_codes or held in ("category", "flag"):
        if held == "flag" and not cells.holds_numbers(table[name]):
            flags = cells.numbers(table, name, missing_values=missing_values)
            found = pd.Categorical.from_codes(
                np.nan_to_num(flags, nan=-1).astype(int), ["no", "yes"]
            )
        else:
            found = cells.categories(table, name, missing_values=missing_values)
        codes = np.where(found.codes < 0, np.nan, found.codes)[:, None]
        kind: CriterionKind = "clustering" if is_labels and not columns else "category"
        return Criterion(str(name), kind, columns, codes, (*found.categories,))
    if could_be_codes:
        note("maybe_codes", name=name)
    return Criterion(str(name), "number", columns, values[:, None])


def _are_few_and_whole(values: Floats) -> bool:
    distinct = pd.unique(values[~np.isnan(values)])
    return 2 < len(distinct) <= _FEW_VALUES and not (distinct % 1).any() and np.ptp(distinct) < 100


def _date_range(
    result: Clustering, ends: tuple[Any, ...], missing_values: cells.MissingValues
) -> Criterion:
    if len(ends) != 2:
        raise InputError(
            'A date range is two columns: ("start", "end") or "start..end". To compare with '
            "several columns, give a list."
        )
    table = result.table
    names = tuple(match_column(table, end) for end in ends)
    start, end = (cells.numbers(table, n, missing_values=missing_values) for n in names)
    _refuse_age_and_error(names, start, end)
    # Years BP run backward, so the usual direction of the table is the right one.
    odd = min(start > end, start < end, key=np.count_nonzero)
    if odd.any():
        note("reversed_dates", rows=name_rows(table, odd), start=names[0], end=names[1])
    spans = np.column_stack([np.minimum(start, end), np.maximum(start, end)])
    spans[odd] = np.nan
    name = f"{names[0]}..{names[1]}"
    return Criterion(name, "date_range", names, spans)


def _refuse_age_and_error(names: tuple[Any, ...], first: Floats, second: Floats) -> None:
    """A radiocarbon age and its error look like a range that ends just before the present."""
    known = ~np.isnan(first + second)
    first, second = first[known], second[known]
    if not len(first):
        return
    for age, error, (age_name, error_name) in (
        (first, second, names),
        (second, first, names[::-1]),
    ):
        is_named = bool(_ERROR_NAME.search(" ".join(words(error_name)))) or "±" in str(error_name)
        if is_named and error is second:
            is_error = (error >= 0).all() and np.median(error) < np.median(np.abs(age)) / 2
        else:
            is_small = np.mean((error >= 0) & (error < age * _LARGEST_ERROR)) >= 0.9
            is_end = bool(_END_WORDS.intersection(words(error_name)))
            # Small numbers before larger ones may be years AD, unless those lie in the future.
            could_be_years = error is first and not is_named and np.median(age) < _LAST_YEAR
            is_error = is_small and not is_end and not could_be_years
        if is_error:
            raise InputError(
                f"{age_name!r} and {error_name!r} look like a radiocarbon age and its error, which "
                "are not the start and end of a date range. Compare with "
                f"Radiocarbon({age_name!r}, {error_name!r}), or use --radiocarbon. If they "
                'are a range after all, name the columns "start" and "end".'
            )


def _geometry(result: Clustering) -> Criterion:
    table = require_location(result.table)
    places = (result.projection or Projection.fit(table.geometry)).places(table.geometry)
    return Criterion("geometry", "geometry", (), places)


def _other_clustering(result: Clustering, other: Clustering) -> Criterion:
    codes = _aligned(other.labels, result.table).to_numpy(np.float64, na_value=np.nan) - 1
    levels = tuple(other.names or other.sizes.index)
    return Criterion("the other clustering", "clustering", (), codes[:, None], levels)


def _circular_columns(
    result: Clustering, names: Sequence[Hashable], values: Floats, kind: str
) -> str | None:
    """Why these columns cannot be tested, or None. `values` has a row for each of the table's."""
    makers = _makers(result)
    if used := [name for name in names if folded(name) in makers]:
        return f"the clusters were made from {listed(used)}"
    if result.names or kind in ("geometry", "date_range", "radiocarbon", "angle"):
        return None
    own = values[result.prepared.positions, 0]
    rows = np.flatnonzero(~np.isnan(own))
    if kind == "clustering" and np.array_equal(own[rows], result.codes[rows]):
        return "those are the clusters' own labels"
    rows = rows[:: len(rows) // _INSPECTED_ROWS + 1]
    own, clustered = own[rows], result.prepared.rows.take(rows)
    if kind == "number":
        is_copy = any(_is_rescaled(own, used, result.k) for used in np.hstack(clustered).T)
    else:
        pairs = zip(result.recipe.variables, clustered.values.T, strict=True)
        is_copy = any(variable.is_category and _is_renamed(own, used) for variable, used in pairs)
    return f"the clusters were made from the values of {names[0]}" if is_copy else None


def _circular_clustering(result: Clustering, other: Clustering) -> str | None:
    """Why two clusterings cannot be tested against each other, or None."""
    own, theirs = result.prepared.space.matrix, other.prepared.space.matrix
    same_distances = own is not None and theirs is not None and np.array_equal(own, theirs)
    is_shared = same_distances or _makers(result) & _makers(other)
    return "both clusterings were made from the same data" if is_shared else None


def _makers(result: Clustering) -> set[str]:
    """The folded names of the columns from which the clusters were made."""
    settings, recipe = result.settings, result.recipe
    if groups := settings.get("groups"):
        return {folded(groups)}
    names = [settings[key] for key in ("category", "sequence", "count") if key in settings]
    names += [] if recipe.neighborhoods else [variable.name for variable in recipe.variables]
    axes = coordinate_columns(result.table.iloc[result.prepared.positions[:200]])
    if recipe.projection or "connectivity" in settings:
        names += ["geometry", *axes[: 3 if settings.get("use_z") else 2]]
    elif any(axis in names for axis in axes[:2]):
        names.append("geometry")
    return set(map(folded, names))


def _is_rescaled(own: Floats, used: Floats, k: int) -> bool:
    """Whether numbers are a clustered column in another unit, or its logarithm or the like."""
    own, used = own[~np.isnan(used)], used[~np.isnan(used)]
    distinct, ranks = np.unique(own, return_inverse=True)
    if len(distinct) < max(k + 1, _LEAST_VALUES):
        return False
    if len(distinct) < _LEAST_ROWS:
        return bool(np.ptp(used) and np.corrcoef(own, used)[0, 1] ** 2 > 1 - 1e-10)
    used_ranks = np.unique(used, return_inverse=True)[1]
    return np.array_equal(ranks, used_ranks) or np.array_equal(ranks.max() - ranks, used_ranks)


def _is_renamed(own: Floats, used: Floats) -> bool:
    """Whether categories are a clustered column's under other names."""
    codes, levels = pd.factorize(own[~np.isnan(used)])
    same = np.array_equal(codes, pd.factorize(used[~np.isnan(used)])[0])
    return same and len(codes) - len(levels) >= _LEAST_ROWS
