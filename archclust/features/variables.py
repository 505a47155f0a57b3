"""Which columns an analysis uses, as attributes or as location, and their cells as numbers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Literal, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.data import cells
from archclust.data.columns import geometry_name, match_column, match_columns, name_rows
from archclust.data.coordinates.locating import (
    coordinate_columns,
    coordinate_pair,
    locate,
    require_location,
)
from archclust.data.coordinates.pairs import filled_pairs
from archclust.data.spelling import category_key
from archclust.errors import InputError
from archclust.keywords import DataOptions
from archclust.notes import collecting, note
from archclust.wording import listed

#: The metrics that locations can have. On the globe only the first two.
OF_LOCATION: tuple[str, ...] = ("euclidean", "edge", "manhattan", "minkowski", "chebyshev")
Role = Literal["number", "flag", "asymmetric", "category", "ordered", "angle"]


class Selection(NamedTuple):
    """The table, located if location is used, and its attribute columns."""

    table: pd.DataFrame
    attributes: list[Hashable]
    with_location: bool
    use_z: bool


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


def located(table: pd.DataFrame, options: DataOptions) -> gpd.GeoDataFrame:
    """The table as a layer. Coordinates among the user's `missing_values` give no geometry."""
    return require_location(table, options.missing_values)


def select(table: pd.DataFrame, options: DataOptions) -> Selection:
    """Read `by`: "geometry" stands for location, and so may the coordinate columns."""
    by: Any = "geometry" if options.by is None else options.by
    asked = list(by) if pd.api.types.is_list_like(by) else [by]
    if not asked:
        raise InputError("by is empty. Name the columns to cluster by.")
    others = [name for name in asked if str(name).strip().casefold() != "geometry"]
    names = list(dict.fromkeys(match_columns(table, others))) if others else []
    if options.without is not None:
        names = _without(table, names, options, has_run=len(names) > len(others))
    if len(others) < len(asked) or geometry_name(table) in names:
        return _with_geometry(table, names, options)
    axes = _axes_among(table, names, options)
    if options.kind == "location" and not axes:
        if len(names) not in (2, 3):
            raise InputError(
                'kind="location" takes by="geometry", or the columns x, y and maybe z.'
            )
        axes = names
    attributes = [name for name in names if name not in axes]
    if options.kind == "location" or options.location_weight is not None:
        is_location = bool(axes)
    elif attributes:
        is_location = bool(axes) and not options.given("kind", "transform", "metric")
    else:
        is_plain = options.kind is None and options.is_neutral("transform")
        is_location = is_plain and options.metric in (None, *OF_LOCATION)
    if is_location:
        table = _located_by(table, axes, options)
        return Selection(table, attributes, True, options.use_z or len(axes) == 3)
    if axes and attributes:
        note("coordinates_as_numbers", names=axes)
    return Selection(table, names, False, options.use_z)


def left_aside(table: pd.DataFrame, options: DataOptions) -> list[Hashable]:
    """The columns that `without` names."""
    try:
        return [] if options.without is None else match_columns(table, options.without)
    except InputError as error:
        raise InputError(f"In without: {error}") from None


def _without(
    table: pd.DataFrame, names: list[Hashable], options: DataOptions, *, has_run: bool
) -> list[Hashable]:
    """The columns of `by` that `without` leaves. Settings list only those, beside `without`."""
    unwanted = left_aside(table, options)
    if not names:
        raise InputError("without leaves columns out of by, which names none.")
    if geometry_name(table) in unwanted:
        raise InputError('To cluster without location, take "geometry" out of by.')
    if has_run and (strangers := [name for name in unwanted if name not in names]):
        raise InputError(f"without names {listed(strangers)}, which by lacks: {listed(names, 30)}.")
    if not (kept := [name for name in names if name not in unwanted]):
        raise InputError(f"without leaves none of the columns in by: {listed(names, 30)}.")
    return kept


def _with_geometry(table: pd.DataFrame, names: list[Hashable], options: DataOptions) -> Selection:
    if options.by is None and not geometry_name(table):
        otherwise = (
            "The table has no coordinates, so by must name the columns to cluster by. "
            f"There are {listed(table.columns, 30)}. If two are coordinates, give x and y."
        )
        table = require_location(table, options.missing_values, otherwise)
    else:
        table = located(table, options)
    flat = coordinate_columns(table)[:2] if len(names) > 1 else ()
    same = [geometry_name(table), *(flat if set(flat) <= set(names) else ())]
    return Selection(table, [n for n in names if n not in same], True, options.use_z)


def _axes_among(table: pd.DataFrame, names: list[Hashable], options: DataOptions) -> list[Hashable]:
    """Those of the columns that are x, y and perhaps z, in that order, or none."""
    if len(names) < 2:
        return []
    own = coordinate_columns(table) if geometry_name(table) else ()
    if own and set(own[:2]) <= set(names):
        return [name for name in own if name in names]
    if geometry_name(table) and not (len(names) <= 3 and coordinate_pair(table, names)):
        return []
    with collecting():
        pairs = filled_pairs(table, options.missing_values)
    for pair in pairs:
        if pair.x in names and pair.y in names:
            return [name for name in pair if name is not None and name in names]
    return []


def _located_by(
    table: pd.DataFrame, axes: list[Hashable], options: DataOptions
) -> gpd.GeoDataFrame:
    geometry = geometry_name(table)
    if geometry and tuple(axes) == coordinate_columns(table)[: len(axes)]:
        return require_location(table)
    bare = pd.DataFrame(table).drop(columns=[geometry] if geometry else [])
    x, y, z = (*axes, None)[:3]
    return locate(bare, x=x, y=y, z=z, missing_values=options.missing_values)


@dataclass(frozen=True)
class Variable:
    """One column. A category's values are the positions of its cells among `levels`."""

    name: Hashable
    role: Role = "number"
    levels: tuple[Any, ...] = ()
    weight: float = 1.0
    #: A flag that is written as yes and no or the like, and so cannot be a count or measurement.
    in_words: bool = False
    #: Where zeros count as below detection, the limit that they are below.
    detection_limit: float | None = None

    @property
    def is_category(self) -> bool:
        return self.role in ("category", "ordered")


def declared(table: pd.DataFrame, categorical: Any, angles: Any) -> tuple[list[Any], list[Any]]:
    """The columns that the user has said to be codes, and bearings."""
    codes, bearings = ([] if x is None else match_columns(table, x) for x in (categorical, angles))
    if both := [name for name in codes if name in bearings]:
        raise InputError(f"{listed(both)} cannot be both categorical and angles.")
    return codes, bearings


def describe_columns(
    table: pd.DataFrame, names: Sequence[Hashable], options: DataOptions
) -> list[Variable]:
    """Decide what each column holds. Empty columns are dropped, with a note."""
    orders = {match_column(table, name): order for name, order in (options.ordered or {}).items()}
    asymmetric = [] if options.asymmetric is None else match_columns(table, options.asymmetric)
    codes, angles = declared(table, options.categorical, options.angles)
    weights = {
        name: weight
        for key, weight in (options.weights or {}).items()
        for name in match_columns(table, key)
    }
    weighed = [name for name, weight in weights.items() if weight != 0]
    known = {*names, *left_aside(table, options)}
    if unused := [name for name in (*orders, *asymmetric, *weighed) if name not in known]:
        raise InputError(f"ordered, asymmetric or weights name {listed(unused)}, which by lacks.")
    if not all(
        isinstance(w, int | float | np.number) and 0 <= w < np.inf for w in weights.values()
    ):
        raise InputError("weights must be numbers, 0 or more.")
    variables = []
    for name in names:
        held = cells.cell_type(table[name], options.missing_values)
        if held == "empty" or weights.get(name) == 0:
            note("empty_column" if held == "empty" else "zero_weight", column=name)
            continue
        if name in orders:
            variable = _ordered(table, name, orders[name], options)
        elif name in asymmetric:
            if held == "category":
                raise InputError(f"asymmetric takes counts, 0/1 or yes/no, which {name} is not.")
            variable = Variable(name, "asymmetric")
        elif name in angles:
            variable = Variable(name, "angle")
        elif held == "category" or name in codes:
            found = cells.categories(table, name, missing_values=options.missing_values)
            # An ordered level that no row has still sets its neighbors apart, as in R's daisy.
            levels = tuple(
                (found if found.ordered else found.remove_unused_categories()).categories
            )
            variable = Variable(name, "ordered" if found.ordered else "category", levels)
        elif held == "flag":
            variable = Variable(name, "flag", in_words=_is_in_words(table[name]))
        else:
            variable = Variable(name)
        variables.append(replace(variable, weight=float(weights.get(name, 1.0))))
    return variables


def _is_in_words(flags: pd.Series) -> bool:
    return not any(str(cell).strip()[:1].isdigit() for cell in flags.dropna().unique())


def _ordered(
    table: pd.DataFrame, name: Hashable, order: Sequence[Any], options: DataOptions
) -> Variable:
    variable = Variable(name, "ordered", tuple(order))
    codes = _codes(table, variable, options.missing_values)
    if len(unknown := np.flatnonzero(codes >= len(order))):
        raise InputError(
            f"The order given for {name} lacks {listed(table[name].iloc[unknown].unique())} "
            f"({name_rows(table, unknown)}). List every level, from lowest to highest."
        )
    return variable


def _codes(table: pd.DataFrame, variable: Variable, missing_values: cells.MissingValues) -> Floats:
    """Positions among the variable's levels. Levels that it has not seen follow them."""
    found = cells.categories(table, variable.name, missing_values=missing_values)
    known = {category_key(level): position for position, level in enumerate(variable.levels)}
    known |= {level: position for position, level in enumerate(variable.levels)}
    positions = [
        known.get(level, known.get(category_key(level), len(variable.levels) + position))
        for position, level in enumerate(found.categories)
    ]
    return np.array([*positions, np.nan])[found.codes]


def parse(
    table: pd.DataFrame,
    variables: Sequence[Variable],
    missing_values: cells.MissingValues,
    below_detection: str | None,
) -> Floats:
    """Every row's values, with NaN where one is missing."""
    columns = np.empty((len(variables), len(table)))
    for column, variable in zip(columns, variables, strict=True):
        variable = replace(variable, name=match_column(table, variable.name))
        if variable.is_category:
            column[:] = _codes(table, variable, missing_values)
        elif variable.role == "angle":
            column[:] = cells.bearings(table, variable.name, missing_values=missing_values)
        else:
            column[:] = cells.numbers(
                table, variable.name, missing_values=missing_values, below_detection=below_detection
            )
            if variable.detection_limit is not None:
                replace_zeros(column, variable.detection_limit, below_detection)
    return np.ascontiguousarray(columns.T)


def replace_zeros(values: Floats, limit: float, below_detection: str | None) -> None:
    """Put the rule's share of the detection limit in the place of each zero."""
    values[values == 0] = limit * cells.BELOW_DETECTION[str(below_detection)]
