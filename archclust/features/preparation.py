"""From a table and a request to the rows that a method takes."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core.memory import require_matrix
from archclust.data import cells
from archclust.data.axes import usual_pairs
from archclust.data.columns import match_column, match_columns, name_rows
from archclust.data.coordinates import coordinate_columns, coordinate_pair, locate, require_location
from archclust.errors import InputError, choose, counted, listed
from archclust.features import contiguity
from archclust.features.boundary import read_boundary
from archclust.features.composing import MISSING, compose
from archclust.features.kinds import KINDS
from archclust.features.location import Ground
from archclust.features.metrics import METRICS
from archclust.features.neighborhoods import MOST_CLASSES, Neighborhoods, grid_cells
from archclust.features.omissions import require_rows, require_shared_variables
from archclust.features.prepared import Prepared
from archclust.features.recipe import Parsed, Recipe, Rows
from archclust.features.request import Request
from archclust.features.space import Space
from archclust.features.variables import Variable, describe_columns, parse

_ATTRIBUTE_KEYWORDS = ("weights", "ordered", "asymmetric", "components", "below_detection")
DEFAULT_LOCATION_WEIGHT = 0.5
CHOICES: dict[str, Mapping[str, Any]] = {
    "kind": KINDS,
    "metric": METRICS,
    "missing": MISSING,
    "below_detection": cells.BELOW_DETECTION,
    "connectivity": contiguity.CONNECTIVITIES,
}


def as_table(data: Any) -> pd.DataFrame:
    """The user's table, safe from later edits, or an array as a table."""
    if isinstance(data, gpd.GeoSeries):
        return gpd.GeoDataFrame(geometry=data)
    if isinstance(data, pd.DataFrame | pd.Series):
        table = data.to_frame() if isinstance(data, pd.Series) else data
        return table.copy(deep=int(pd.__version__.split(".")[0]) < 3)
    if isinstance(data, str | PathLike):
        raise InputError(f"Expected a table, not a path. Read it first: ac.read({str(data)!r}).")
    try:
        array = np.array(data, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected a table, Distances or an array of numbers: {error}") from None
    if array.ndim not in (1, 2):
        raise InputError(f"An array must have rows and columns, not {array.ndim} dimensions.")
    return pd.DataFrame(array, copy=False)


def prepare(data: Any, request: Request) -> Prepared:
    """Choose the columns, compose and fit the recipe, and put the rows through it."""
    for name in request.given(*CHOICES):
        choose(CHOICES[name], getattr(request, name), name)
    table = as_table(data)
    if not len(table):
        raise InputError("The table has no rows.")
    if not isinstance(data, pd.DataFrame | gpd.GeoSeries):
        request = _for_array(table, request)
    if request.kind is None:
        _refuse_distance_matrix(table)
    if request.given("category", "radius", "cell_size") or request.kind == "neighborhoods":
        prepared = _by_neighborhoods(table, request)
    else:
        table, names, with_location, request, notes = _choose_columns(table, request)
        if names:
            prepared = _by_attributes(table, names, with_location, request).noting(*notes)
        else:
            prepared = _by_location(table, request).noting(*notes)
    return _with_neighbors(with_boundary(prepared, request.boundary), request)


def with_boundary(prepared: Prepared, boundary: Any) -> Prepared:
    """Attach the ground that was examined, if it is given and not yet attached."""
    if boundary is None or prepared.boundary is not None:
        return prepared
    located = require_location(prepared.table)[0]
    shape, notes = read_boundary(boundary, located)
    return replace(prepared, table=located, boundary=shape).noting(*notes)


def _for_array(table: pd.DataFrame, request: Request) -> Request:
    """An array has no ids, so all its columns are used, as measurements unless told otherwise."""
    if request.given("kind", "transform", "metric"):
        return replace(request, by=list(table.columns) if request.by is None else request.by)
    _refuse_distance_matrix(table)
    return _for_array(table, replace(request, kind="measurements"))


def _refuse_distance_matrix(table: pd.DataFrame) -> None:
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


def _choose_columns(
    table: pd.DataFrame, request: Request
) -> tuple[pd.DataFrame, list[Hashable], bool, Request, list[str]]:
    """The table, located if need be; its attribute columns; and whether location is used."""
    by: Any = "geometry" if request.by is None else request.by
    asked = list(by) if pd.api.types.is_list_like(by) else [by]
    if not asked:
        raise InputError("by is empty. Name the columns to cluster by.")
    others = [name for name in asked if str(name).strip().casefold() != "geometry"]
    names = list(dict.fromkeys(match_columns(table, others))) if others else []
    geometry = getattr(table, "active_geometry_name", None)
    if len(others) < len(asked) or geometry in names:
        if request.by is None and not geometry and not usual_pairs(table.columns):
            table = locate(table)[0]  # It may still have a column of WKT.
            if not isinstance(table, gpd.GeoDataFrame):
                raise InputError(
                    "The table has no coordinates, so by must name the columns to cluster by. "
                    f"There are {listed(table.columns, 30)}. If two are coordinates, give x and y."
                )
        table, notes = require_location(table)
        return table, [name for name in names if name != geometry], True, request, notes
    plain = request.transform in (None, "none", ["none"], ("none",))
    plain &= request.metric in (None, "euclidean", "edge")
    pair = coordinate_pair(table, names) if len(names) in (2, 3) else None
    if request.kind == "location" or (request.kind is None and plain and len(names) in (2, 3)):
        own = coordinate_columns(table) if geometry else ()
        if own and set(names) == set(own[: len(names)]):
            table, notes = require_location(table)
        elif pair or (request.kind == "location" and len(names) in (2, 3)):
            x, y, z = pair or (*names, None)[:3]
            bare = pd.DataFrame(table).drop(columns=[geometry] if geometry else [])
            table, notes = locate(bare, x=x, y=y, z=z, missing_values=request.marks)
        elif request.kind == "location":
            raise InputError(
                'kind="location" takes by="geometry", or the columns x, y and maybe z.'
            )
        else:
            return table, names, False, request, []
        return table, [], True, replace(request, use_z=request.use_z or len(names) == 3), notes
    return table, names, False, request, []


def _ground(table: gpd.GeoDataFrame, request: Request) -> Ground:
    if request.use_z and not table.geometry.has_z.any():
        raise InputError("use_z was given, but the rows have no z. Name its column with z=.")
    return Ground.fit(table.geometry, request.use_z)


def _finish(table: pd.DataFrame, recipe: Recipe, parsed: Parsed) -> Prepared:
    rows, positions, status, notes = parsed
    require_rows(len(positions), status)
    if recipe.metric == "gower":
        require_shared_variables(table, rows.values, positions)
    with np.errstate(all="ignore"):
        fitted, space = recipe.fit_rows(rows)
        if recipe.metric != "gower" and not np.isfinite(np.vdot(space.points, space.points)):
            raise InputError(
                "The transforms gave values that are not finite: log, clr and size need positive "
                "values, so they cannot follow a step such as zscore; nor may values pass 1e150."
            )
    if fitted.components and not recipe.components:
        notes.append(
            f"Kept {counted(fitted.components, 'axis', 'axes')}; components= changes that."
        )
    if recipe.ground:
        notes.append(f"Distances between locations are {recipe.ground.description}.")
    return Prepared(table, status, positions, fitted, rows, space, notes=tuple(notes))


def _by_location(table: gpd.GeoDataFrame, request: Request) -> Prepared:
    unused = request.given(*_ATTRIBUTE_KEYWORDS, "location_weight")
    unused += ["transform"] if request.transform not in (None, "none", ["none"], ("none",)) else []
    unused += [f"kind={request.kind}"] if request.kind not in (None, "location") else []
    if unused:
        raise InputError(f"{listed(unused)} does not apply to location alone. Name columns in by.")
    ground, metric = _ground(table, request), request.metric or "euclidean"
    allowed = ["euclidean"] + ([] if request.use_z else ["edge"])
    allowed += [] if ground.kind == "globe" else ["manhattan", "minkowski", "chebyshev"]
    if metric not in allowed:
        raise InputError(f"These locations cannot use metric {metric}, only {listed(allowed)}.")
    recipe = Recipe("location", metric=metric, power=request.power, ground=ground)
    rows = Rows(np.empty((len(table), 0)), ground.places(table.geometry))
    prepared = _finish(table, recipe, recipe.screen(table, rows, []))
    if metric == "edge":
        require_matrix(len(prepared), 8 * len(prepared) ** 2)
        shapes = ground.flatten(table.geometry.iloc[prepared.positions])
        gaps = np.zeros((len(shapes), len(shapes)))
        for row, shape in enumerate(shapes):
            gaps[row, :row] = gaps[:row, row] = shapely.distance(shape, shapes[:row])
        return replace(prepared, space=Space.of_matrix(gaps))
    if (shapely.get_type_id(table.geometry.array) > shapely.GeometryType.POINT).any():
        return prepared.noting("Lines, polygons and multipoints are placed at their centroids.")
    return prepared


def _by_attributes(
    table: pd.DataFrame, names: list[Hashable], with_location: bool, request: Request
) -> Prepared:
    if request.kind == "location":
        raise InputError(f'kind="location" uses geometry alone, but by also has {listed(names)}.')
    if not with_location and (given := request.given("location_weight", "use_z")):
        raise InputError(f'{listed(given)} needs location: add "geometry" to by.')
    variables, notes = describe_columns(table, names, request)
    if not variables:
        raise InputError(f"There are no values in {listed(names)}.")
    values, said = parse(table, variables, request.marks, request.below_detection)
    recipe, values, chosen = compose(table, variables, values, request)
    places = np.empty((len(table), 0))
    if with_location:
        weight, ground = request.location_weight, _ground(table, request)
        if weight is None:
            weight = DEFAULT_LOCATION_WEIGHT
            chosen.append(f"location_weight is {weight}; weight_curve shows what others would do.")
        recipe = replace(recipe, ground=ground, location_weight=weight)
        places = ground.places(table.geometry)
    return _finish(table, recipe, recipe.screen(table, Rows(values, places), chosen + notes + said))


def _by_neighborhoods(table: pd.DataFrame, request: Request) -> Prepared:
    if request.category is None or request.radius is None:
        raise InputError(
            "Unconstrained clustering needs both category, the column of classes, and radius. "
            "To count finds by site instead, use assemblages (--unit with --category)."
        )
    unused = request.given("location_weight", "missing")
    unused += ["by"] if request.by not in (None, "geometry", ["geometry"]) else []
    unused += ["kind"] if request.kind not in (None, "neighborhoods") else []
    if unused:
        raise InputError(f"{listed(unused)} does not apply together with category and radius.")
    table, notes = require_location(table)
    ground, name = _ground(table, request), match_column(table, request.category)
    classes, said = cells.categories(table, name, missing_values=request.marks)
    places = ground.places(table.geometry)
    known = np.isfinite(places).all(axis=1) & (classes.codes >= 0)
    classes = classes[known].remove_unused_categories()
    if not 2 <= (count := len(classes.categories)) <= MOST_CLASSES:
        raise InputError(f"category needs from 2 to {MOST_CLASSES} classes; {name} has {count:,}.")
    if len(uncounted := np.flatnonzero(~known)):
        said.append(f"Not counted, for want of a place or {name}: {name_rows(table, uncounted)}.")
    finds = Neighborhoods(places[known], classes.codes, count, request.radius)
    boundary = None
    if request.cell_size is not None:
        if request.use_z:
            raise InputError("Grid cells are flat: cell_size cannot be used with use_z.")
        if request.boundary is not None:
            boundary = read_boundary(request.boundary, table)[0]
        table = grid_cells(finds, ground, request.cell_size, boundary)
        places = ground.places(table.geometry)
        said.append(f"The rows are grid cells, {request.cell_size:g} {ground.unit} wide.")
    said.append(f"Each row is the percentage of each {name} within {finds.radius:g} {ground.unit}.")
    values = finds.mix_around(places)
    variables = [Variable(level) for level in classes.categories]
    recipe, _, chosen = compose(
        pd.DataFrame(columns=classes.categories),
        variables,
        values,
        replace(request, kind="neighborhoods"),
    )
    recipe = replace(recipe, ground=ground, neighborhoods=finds)
    parsed = recipe.screen(table, Rows(values, places), notes + said + chosen)
    return replace(_finish(table, recipe, parsed), boundary=boundary)


def _with_neighbors(prepared: Prepared, request: Request) -> Prepared:
    """Add the pairs of rows that may be merged, where only neighbors may."""
    if request.sequence is not None:
        name = match_column(prepared.table, request.sequence)
        order = cells.numbers(prepared.table, name, missing_values=request.marks)[0]
        if len(unknown := np.flatnonzero(np.isnan(order[prepared.positions]))):
            prepared = prepared.without(unknown, f"missing {name}")
        order = order[prepared.positions]
        if len(tied := np.flatnonzero(pd.Series(order).duplicated(keep=False))):
            raise InputError(
                f"sequence needs one row for each level, but {name} repeats in "
                f"{prepared.name(tied)}. Sum each level's rows first, or zone one core at a time."
            )
        prepared = replace(prepared, in_sequence=True)
        edges, note = contiguity.chain(order), f"Only levels adjacent in {name} were merged."
    elif request.connectivity is not None:
        prepared = replace(prepared, table=require_location(prepared.table)[0])
        ground = Ground.fit(prepared.table.geometry)
        places = ground.places(prepared.table.geometry)
        if len(unknown := np.flatnonzero(np.isnan(places[prepared.positions, 0]))):
            prepared = prepared.without(unknown, "no geometry")
        if request.connectivity == "polygons":
            shapes = ground.flatten(prepared.table.geometry.iloc[prepared.positions])
            edges, tolerance = contiguity.meeting(shapes, request.tolerance)
            note = f"Only polygons within {tolerance:g} {ground.unit} of each other were merged."
        else:
            neighbors = request.neighbors or contiguity.DEFAULT_NEIGHBORS
            edges = contiguity.nearest(places[prepared.positions], neighbors)
            note = f"Rows were merged only through their {neighbors} nearest neighbors."
    else:
        return prepared
    return replace(prepared, space=replace(prepared.space, edges=edges)).noting(note)
