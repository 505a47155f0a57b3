"""What an analysis is of: the table, and which of its columns are attributes or location."""

from collections.abc import Hashable, Mapping
from os import PathLike
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from archclust.data.axes import usual_pairs
from archclust.data.columns import geometry_name, match_columns
from archclust.data.coordinates import coordinate_columns, coordinate_pair, locate, require_location
from archclust.errors import InputError, listed
from archclust.features.request import Request

#: The metrics that locations can have. On the globe only the first two.
OF_LOCATION: tuple[str, ...] = ("euclidean", "edge", "manhattan", "minkowski", "chebyshev")


class Selection(NamedTuple):
    """The table, located if location is used, and its attribute columns."""

    table: pd.DataFrame
    attributes: list[Hashable]
    with_location: bool
    use_z: bool
    notes: list[str]


def has_names(data: Any) -> bool:
    """Whether the data are a table, and not an array, all of whose columns are used."""
    return isinstance(data, pd.DataFrame | gpd.GeoSeries | Mapping)


def as_table(data: Any) -> pd.DataFrame:
    """The user's table, safe from later edits, or an array or a dict of columns as a table."""
    if isinstance(data, gpd.GeoSeries):
        return gpd.GeoDataFrame(geometry=data)
    if isinstance(data, pd.DataFrame | pd.Series):
        table = data.to_frame() if isinstance(data, pd.Series) else data
        return table.copy(deep=int(pd.__version__.split(".")[0]) < 3)
    if isinstance(data, str | PathLike):
        raise InputError(f"Expected a table, not a path. Read it first: ac.read({str(data)!r}).")
    try:
        if isinstance(data, Mapping):
            return pd.DataFrame(dict(data))
        array = np.array(data, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected a table or an array of numbers: {error}") from None
    if array.ndim not in (1, 2):
        raise InputError(f"An array must have rows and columns, not {array.ndim} dimensions.")
    return pd.DataFrame(array, copy=False)


def refuse_distance_matrix(table: pd.DataFrame) -> None:
    """A matrix of distances is never clustered as rows unasked."""
    if len(table) < 3 or table.shape[1] - len(table) not in (0, 1):
        return
    square = table.iloc[:, -len(table) :]
    if all(map(pd.api.types.is_numeric_dtype, square.dtypes)):
        matrix = square.to_numpy(np.float64, na_value=np.nan)
        if not matrix.diagonal().any() and np.allclose(matrix, matrix.T):
            raise InputError(
                "This table is square and symmetric with a zero diagonal, like a matrix of "
                "distances. If it is one, pass Distances.from_frame(table), or give "
                'kind="distances". To cluster its rows as values, give kind="measurements".'
            )


def located(table: pd.DataFrame, request: Request) -> tuple[gpd.GeoDataFrame, list[str]]:
    """The table as a layer. Coordinates among the user's `missing_values` give no geometry."""
    table, notes = locate(table, missing_values=request.marks)
    return (table, notes) if geometry_name(table) else require_location(table)


def select(table: pd.DataFrame, request: Request) -> Selection:
    """Read `by`: "geometry" stands for location, and so may the coordinate columns."""
    by: Any = "geometry" if request.by is None else request.by
    asked = list(by) if pd.api.types.is_list_like(by) else [by]
    if not asked:
        raise InputError("by is empty. Name the columns to cluster by.")
    others = [name for name in asked if str(name).strip().casefold() != "geometry"]
    names = list(dict.fromkeys(match_columns(table, others))) if others else []
    if len(others) < len(asked) or geometry_name(table) in names:
        return _with_geometry(table, names, request)
    axes = _axes_among(table, names)
    if request.kind == "location" and not axes:
        if len(names) not in (2, 3):
            raise InputError(
                'kind="location" takes by="geometry", or the columns x, y and maybe z.'
            )
        axes = names
    attributes = [name for name in names if name not in axes]
    if request.kind == "location" or request.location_weight is not None:
        is_location = bool(axes)
    else:
        is_plain = request.kind is None and not request.has_transform
        is_location = is_plain and not attributes and request.metric in (None, *OF_LOCATION)
    if is_location:
        table, notes = _located_by(table, axes, request)
        return Selection(table, attributes, True, request.use_z or len(axes) == 3, notes)
    note = (
        f"{listed(axes)} were used like any other numbers. If they are coordinates, give "
        "location_weight, so that they count as distance on the ground."
    )
    return Selection(table, names, False, request.use_z, [note] if axes and attributes else [])


def _with_geometry(table: pd.DataFrame, names: list[Hashable], request: Request) -> Selection:
    if request.by is None and not geometry_name(table) and not usual_pairs(table.columns):
        table = locate(table)[0]  # It may still have a column of WKT.
        if not geometry_name(table):
            raise InputError(
                "The table has no coordinates, so by must name the columns to cluster by. "
                f"There are {listed(table.columns, 30)}. If two are coordinates, give x and y."
            )
    table, notes = located(table, request)
    flat = coordinate_columns(table)[:2] if len(names) > 1 else ()
    same = [geometry_name(table), *(flat if set(flat) <= set(names) else ())]
    return Selection(table, [n for n in names if n not in same], True, request.use_z, notes)


def _axes_among(table: pd.DataFrame, names: list[Hashable]) -> list[Hashable]:
    """Those of the columns that are x, y and perhaps z, in that order, or none."""
    if len(names) < 2:
        return []
    own = coordinate_columns(table) if geometry_name(table) else ()
    if own and set(own[:2]) <= set(names):
        return [name for name in own if name in names]
    pairs = [coordinate_pair(table, names)] if len(names) <= 3 else []
    if not geometry_name(table) or any(pairs):
        for pair in (*filter(None, pairs), *usual_pairs(table.columns)):
            if pair.x in names and pair.y in names:
                return [name for name in pair if name is not None and name in names]
    return []


def _located_by(
    table: pd.DataFrame, axes: list[Hashable], request: Request
) -> tuple[gpd.GeoDataFrame, list[str]]:
    geometry = geometry_name(table)
    if geometry and tuple(axes) == coordinate_columns(table)[: len(axes)]:
        return require_location(table)
    bare = pd.DataFrame(table).drop(columns=[geometry] if geometry else [])
    x, y, z = (*axes, None)[:3]
    return locate(bare, x=x, y=y, z=z, missing_values=request.marks)
