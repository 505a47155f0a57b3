"""The table that every export starts from: the input's rows, their clusters, and column names."""

import json
from collections.abc import Iterable
from itertools import count
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from pandas.api import types

from archclust.data.columns import geometry_name
from archclust.data.spelling import as_text
from archclust.notes import note
from archclust.result import Clustering
from archclust.wording import listed

#: The dtype for a column of Python objects that are all of one sort.
_DTYPES = {"integer": "Int64", "floating": "float64", "boolean": "boolean"}
_DTYPES |= {"mixed-integer-float": "float64"}


def free_names(
    wanted: Iterable[object],
    reserved: Iterable[str] = (),
    *,
    most_bytes: int | None = None,
    match_case: bool = False,
) -> list[str]:
    """Keep each name that is free and short enough. Cut the others, and number them from 2."""
    key = str if match_case else str.casefold
    names = [str(name) for name in wanted]
    taken = {key(name) for name in reserved}
    changed = []
    for position, name in enumerate(names):
        if not name or key(name) in taken or _cut(name, "", most_bytes) != name:
            changed.append(position)
        else:
            taken.add(key(name))
    for position in changed:
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        options = (
            _cut(names[position].strip() or "column", ending, most_bytes) for ending in endings
        )
        names[position] = next(option for option in options if key(option) not in taken)
        taken.add(key(names[position]))
    return names


def _cut(name: str, ending: str, most_bytes: int | None) -> str:
    if most_bytes is None:
        return name + ending
    return name.encode()[: most_bytes - len(ending)].decode(errors="ignore").rstrip() + ending


def note_renaming(before: Iterable[str], after: Iterable[str], reason: str) -> None:
    """List every changed name in one note."""
    pairs = zip(before, after, strict=True)
    if changes := [f"{old!r} as {new!r}" for old, new in pairs if old != new]:
        note("renamed", reason=reason, changes=listed(changes, len(changes)))


def members(result: Clustering, *, match_case: bool = True) -> pd.DataFrame:
    """Every input row and column, then `cluster`, `status` and any memberships.

    An input column that has one of those names is kept as `cluster_input`, and so on.
    """
    added = {"cluster": result.labels.array, "status": result.status.array}
    if result.names:
        codes = np.maximum(result.row_codes, -1)
        added["cluster_name"] = pd.array(result.names, "string").take(codes, allow_fill=True)
    if result.membership is not None:
        added |= {f"membership_{number}": part.array for number, part in result.membership.items()}
    table = flat_table(result.table)
    key = str if match_case else str.casefold
    wanted = [f"{name}_input" for name in table.columns if key(name) in added]
    free = iter(free_names(wanted, table.columns))
    names = [next(free) if key(name) in added else name for name in table.columns]
    note_renaming(table.columns, names, "The results take these names")
    return renamed(table, names).copy().assign(**added)


def flat_table(table: pd.DataFrame, *, keep_index: bool = False) -> pd.DataFrame:
    """A table with distinct text names, plain cells, and its index as columns if it says anything.

    Plain cells are numbers, booleans, times or text. The input is left as it is.
    """
    active = geometry_name(table)
    columns = [*_index_columns(table, keep_index), *table.items()]
    wanted = [_name(label) for label, _ in columns]
    first = len(columns) - table.shape[1]
    # The table's own columns have first claim on a name.
    own = free_names(wanted[first:], match_case=True)
    names = [*free_names(wanted[:first], own, match_case=True), *own]
    geometry = None if active is None else own[table.columns.tolist().index(active)]
    cells = {
        name: column.array if name == geometry else _plain(column).array
        for name, (_, column) in zip(names, columns, strict=True)
    }
    flat = pd.DataFrame(cells, index=pd.RangeIndex(len(table)), copy=False)
    note_renaming(wanted, names, "Each column needs a name of its own")
    return flat if geometry is None else gpd.GeoDataFrame(flat, geometry=geometry)


def renamed(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The table under other column names, with the same active geometry."""
    changes = {old: new for old, new in zip(table.columns, names, strict=True) if old != new}
    if not changes:
        return table
    geometry, table = geometry_name(table), table.rename(columns=changes)
    return table.set_geometry(changes[geometry]) if geometry in changes else table


def is_text(column: pd.Series) -> bool:
    """Whether a column of a flat table holds text."""
    return types.is_string_dtype(column.dtype) or isinstance(column.dtype, pd.CategoricalDtype)


def _index_columns(table: pd.DataFrame, always: bool) -> list[tuple[Any, pd.Series]]:
    columns = []
    for position, name in enumerate(table.index.names):
        level = table.index.get_level_values(position)
        counts_rows = name is None and table.index.nlevels == 1 and types.is_integer_dtype(level)
        repeats = name in table.columns.tolist() and level.tolist() == table[name].values.tolist()
        if always or not (counts_rows or repeats):
            columns.append(("id" if name is None else name, level.to_series()))
    return columns


def _name(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(filter(None, map(as_text, parts)))


def _plain(column: pd.Series) -> pd.Series:
    dtype = column.dtype
    if isinstance(dtype, pd.StringDtype) or types.is_datetime64_any_dtype(dtype):
        return column
    if isinstance(dtype, pd.CategoricalDtype):
        is_plain = dtype.categories.inferred_type == "string"
        return column if is_plain else _plain(column.astype(object))
    if isinstance(dtype, gpd.array.GeometryDtype):
        return gpd.GeoSeries(column).to_wkt(rounding_precision=-1)
    if dtype.kind in "biuf" and not isinstance(dtype, pd.ArrowDtype | pd.SparseDtype):
        if dtype.kind == "u":  # GDAL has no unsigned type, and would make floats of them.
            return as_texts(column) if (column >= 2**63).any() else column.astype("Int64")
        return column.astype("float32") if dtype == np.float16 else column
    cells = column.astype(object)
    sort = types.infer_dtype(cells.dropna())
    if sort == "string":
        return cells
    largest = 2**63 if sort == "integer" else 2**53  # Beyond it, the dtype would change digits.
    if sort in _DTYPES and (sort == "floating" or cells.dropna().abs().max() < largest):
        return cells.where(cells.notna(), None).astype(_DTYPES[sort])
    return as_texts(cells)


def as_texts(column: pd.Series) -> pd.Series:
    """Each cell as a spreadsheet would show it; lists as JSON."""
    return column.astype(object).map(_as_text, na_action="ignore").astype("string")


def _as_text(cell: object) -> str:
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.hex() if isinstance(cell, bytes) else as_text(cell)
