"""A list of artifacts as counts by site."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from archclust.core import Booleans, Floats, Integers
from archclust.data.cells import MissingValues, categories, keyed_cells, numbers
from archclust.data.columns import geometry_name, match_column, name_rows, unused_name
from archclust.data.coordinates.locating import locate_if_possible
from archclust.data.coordinates.shapes import centroids
from archclust.data.joins import STATUS
from archclust.data.spelling import folded
from archclust.errors import InputError
from archclust.notes import carried, carried_note, carrying, collecting, note, warn

MOST_CELLS = 100_000_000


class Assemblages(NamedTuple):
    """One row for each unit, the names of its count columns, and the rows in no count.

    The `status` of each `uncounted` row says why.
    """

    table: pd.DataFrame
    count_columns: list[str]
    uncounted: pd.DataFrame


def assemblages(
    table: pd.DataFrame,
    *,
    unit: Hashable,
    category: Hashable,
    count: Hashable | None = None,
    missing_values: MissingValues = (),
) -> pd.DataFrame:
    """Count the artifacts of each category in each unit.

    Parameters
    ----------
    table
        One row for each artifact, or for each lot.
    unit, category
        The columns that name a row's site or context, and its type.
    count
        A column of counts or weights to add up. By default, each row counts once.
    missing_values
        Cells that stand for no unit, no category or no count.

    Returns
    -------
    DataFrame or GeoDataFrame
        The unit, a count column for each category, the columns that are constant within every
        unit, and the unit's geometry: the shape that its rows share, or else their center.

    Warns
    -----
    DataWarning
        If some rows lack a unit, a category or a count.
    """
    with collecting() as notes:
        counts = count_assemblages(table, unit, category, count, missing_values).table
    warn(notes)
    return counts


def count_assemblages(
    table: pd.DataFrame,
    unit: Hashable,
    category: Hashable,
    count: Hashable | None = None,
    missing_values: MissingValues = (),
) -> Assemblages:
    """Like `assemblages`, but with the count columns' names and the uncounted rows."""
    if not isinstance(table, pd.DataFrame):
        raise InputError("assemblages takes a table, such as `read` returns.")
    earlier = carried(table)
    if geometry_name(table) is None:
        with collecting():
            table = locate_if_possible(table, missing_values=missing_values)
        table = carrying(table.copy(deep=False), earlier)
    unit, category = match_column(table, unit), match_column(table, category)
    count = None if count is None else match_column(table, count)
    if len({unit, category, count}) < 3:
        raise InputError("unit, category and count must be different columns.")
    with collecting(pass_on=True) as notes:
        found = _counted(table, unit, category, count, missing_values)
    return found._replace(table=carrying(found.table, [*earlier, *notes]))


def _counted(
    table: pd.DataFrame,
    unit: Hashable,
    category: Hashable,
    count: Hashable | None,
    missing_values: MissingValues,
) -> Assemblages:
    units = categories(table, unit, missing_values=missing_values).remove_unused_categories()
    types = categories(table, category, missing_values=missing_values).remove_unused_categories()
    amounts = _amounts(table, count, missing_values)
    missing = {unit: units.isna(), category: types.isna(), count: np.isnan(amounts)}
    uncounted, counts = _uncounted(table, missing), _count(units, types, amounts)
    note("counted", units=len(counts), unit=unit, categories=counts.shape[1], category=category)
    placed = table.iloc[np.flatnonzero(units.codes >= 0)]
    codes = units.codes[units.codes >= 0].astype(np.intp)
    first = np.unique(codes, return_index=True)[1]
    reserved = {folded(unit), "geometry"}
    names = [
        unused_name(f"{name}_count", [unit, *types.categories])
        if folded(name) in reserved
        else name
        for name in types.categories
    ]
    constant = _constant_columns(placed, codes, first, {unit, category, count}, names)
    parts = [placed[[unit]].iloc[first], pd.DataFrame(counts, columns=names), constant]
    result = pd.concat([pd.DataFrame(part).reset_index(drop=True) for part in parts], axis=1)
    if geometry_name(table) is not None:
        result = gpd.GeoDataFrame(result, geometry=_unit_shapes(placed.geometry, codes, first))
    return Assemblages(result, names, uncounted)


def _uncounted(table: pd.DataFrame, missing: dict[Hashable, Booleans]) -> pd.DataFrame:
    """The rows that lack a value in one of these columns, each named under the first it lacks."""
    status = np.full(len(table), "", dtype=object)
    with collecting(pass_on=True) as notes:
        for label, rows in missing.items():
            if (rows := rows & (status == "")).any():
                status[rows] = f"missing {label}"
                note("uncounted", name=label, rows=name_rows(table, rows))
    if (status != "").all():
        raise InputError(f"There is nothing to count. {' '.join(notes)}")
    reasons = {unused_name("status", table.columns): status[status != ""]}
    return table[status != ""].assign(**reasons)


def _amounts(table: pd.DataFrame, count: Hashable | None, missing_values: MissingValues) -> Floats:
    if count is None:
        return np.ones(len(table))
    if (merged := carried_note(table, "merged_numbers")) and count in merged.facts.get("names", ()):
        raise InputError(
            f"Column {count!r} has a number in a cell that is merged over several rows, and each "
            "would count it again. Give each row its own count, or read the file with as_typed, "
            "which counts it for the first row only."
        )
    amounts = numbers(table, count, missing_values=missing_values)
    if (negative := amounts < 0).any():
        raise InputError(
            f"Column {count!r} is negative in {name_rows(table, negative)}. Correct the cells, "
            "or list a code for 'unknown' in missing_values."
        )
    return amounts


def _count(units: pd.Categorical, types: pd.Categorical, amounts: Floats) -> NDArray[Any]:
    height, width = len(units.categories), len(types.categories)
    if height * width > MOST_CELLS:
        raise InputError(
            f"{height:,} units by {width:,} categories is more than {MOST_CELLS:,} counts. "
            "Check that neither column is an artifact's id."
        )
    usable = (units.codes >= 0) & (types.codes >= 0) & ~np.isnan(amounts)
    cells = units.codes[usable].astype(np.intp) * width + types.codes[usable]
    counts = np.bincount(cells, amounts[usable], height * width).reshape(height, width)
    return counts.astype(np.int64) if (counts % 1 == 0).all() else counts


def _constant_columns(
    table: pd.DataFrame, codes: Integers, first: Integers, used: set[Hashable], taken: list[str]
) -> pd.DataFrame:
    """The columns that describe the units, since they have one value in each."""
    kept, renamed = {}, []
    clashing = {folded(name) for name in taken} | {"geometry"}
    for label, column in table.items():
        if label in used or label == geometry_name(table) or str(label).startswith(STATUS):
            continue
        early = codes[:2000]  # most columns show within a few rows that they vary
        if not _constant(column.iloc[:2000], early) or not _constant(column, codes):
            continue
        if folded(label) in clashing:
            label = unused_name(f"{label}_unit", [*taken, *table.columns])
            renamed.append(label)
        kept[label] = column.array.take(first)
    if renamed:
        note("unit_columns_renamed", names=renamed)
    return pd.DataFrame(kept)


def _constant(column: pd.Series, codes: Integers) -> bool:
    cells = keyed_cells(column)
    values = pd.factorize(np.array(cells.texts, dtype=object))[0][cells.codes]
    one = np.zeros(codes.max() + 1, dtype=np.intp)
    one[codes] = values
    return bool((one[codes] == values).all())


def _unit_shapes(
    geometry: gpd.GeoSeries, codes: Integers, first: Integers
) -> gpd.array.GeometryArray:
    """Each unit's shape: the one that its rows share, or else the mean of their centers."""
    shapes = np.asarray(geometry.array)
    known = ~(shapely.is_missing(shapes) | shapely.is_empty(shapes))
    shapes, codes = shapes[known], codes[known]
    result = np.full(len(first), None, dtype=object)
    result[codes] = shapes
    varied = np.unique(codes[~shapely.equals_exact(shapes, result[codes])])
    if not len(varied):
        return gpd.array.from_shapely(result, geometry.crs)
    x, y = centroids(shapes).T
    sizes = np.bincount(codes)[varied]
    if geometry.crs is not None and geometry.crs.is_geographic:  # right across 180° too
        angle = np.radians(x)
        east = np.degrees(
            np.arctan2(*(np.bincount(codes, f(angle))[varied] for f in (np.sin, np.cos)))
        )
    else:
        east = np.bincount(codes, x)[varied] / sizes
    result[varied] = shapely.points(east, np.bincount(codes, y)[varied] / sizes)
    note("unit_centers", count=len(varied))
    return gpd.array.from_shapely(result, geometry.crs)
