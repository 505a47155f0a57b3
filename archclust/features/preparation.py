"""From a table and a request to the rows that a method takes."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core.memory import require_matrix
from archclust.data import cells
from archclust.data.columns import match_column, name_rows
from archclust.data.coordinates import require_location
from archclust.errors import InputError, choose, counted, listed
from archclust.features import contiguity
from archclust.features.boundary import read_boundary
from archclust.features.composing import MISSING, compose, implied_kind
from archclust.features.constraints import with_neighbors
from archclust.features.kinds import KINDS
from archclust.features.location import Ground
from archclust.features.metrics import METRICS
from archclust.features.neighborhoods import MOST_CLASSES, Neighborhoods, grid_cells
from archclust.features.omissions import require_rows, require_shared_variables
from archclust.features.prepared import Prepared
from archclust.features.recipe import Parsed, Recipe, Rows
from archclust.features.request import Request
from archclust.features.selection import (
    OF_LOCATION,
    as_table,
    has_names,
    located,
    refuse_distance_matrix,
    select,
)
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


def prepare(data: Any, request: Request) -> Prepared:
    """Choose the columns, compose and fit the recipe, and put the rows through it."""
    for name in request.given(*CHOICES):
        choose(CHOICES[name], getattr(request, name), name)
    table = as_table(data)
    if not len(table):
        raise InputError("The table has no rows.")
    if request.kind is None:
        refuse_distance_matrix(table)
    if not has_names(data):
        by = list(table.columns) if request.by is None else request.by
        request = replace(request, by=by, kind=request.kind or _kind_of_array(table, request))
    if request.given("category", "radius", "cell_size") or request.kind == "neighborhoods":
        prepared = _by_neighborhoods(table, request)
    else:
        table, names, with_location, use_z, notes = select(table, request)
        request = replace(request, use_z=use_z)
        if names:
            prepared = _by_attributes(table, names, with_location, request).noting(*notes)
        else:
            prepared = _by_location(table, request).noting(*notes)
    return with_neighbors(with_boundary(prepared, request.boundary), request)


def with_boundary(prepared: Prepared, boundary: Any) -> Prepared:
    """Attach the ground that was examined, if it is given and not yet attached."""
    if boundary is None or prepared.boundary is not None:
        return prepared
    layer = require_location(prepared.table)[0]
    shape, notes = read_boundary(boundary, layer)
    return replace(prepared, table=layer, boundary=shape).noting(*notes)


def _kind_of_array(table: pd.DataFrame, request: Request) -> str | None:
    """Measurements, unless a keyword or a Series of categories says otherwise."""
    is_numeric = all(map(cells.holds_numbers, (column for _, column in table.items())))
    return "measurements" if is_numeric and not implied_kind(table, request) else None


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
        squares = np.einsum("ij,ij", space.points, space.points)
        if recipe.metric != "gower" and not np.isfinite(squares):
            raise InputError(
                "Values past 1e150 cannot be squared. Correct them, or list them in missing_values."
            )
    if fitted.components and not recipe.components:
        notes.append(
            f"Kept {counted(fitted.components, 'axis', 'axes')}; components= changes that."
        )
    if recipe.metric == "minkowski":
        notes.append(f"The power of Minkowski's distance is {recipe.power:g}; power= sets it.")
    if recipe.ground:
        notes.append(f"Distances between locations are {recipe.ground.description}.")
    return Prepared(table, status, positions, fitted, rows, space, notes=tuple(notes))


def _by_location(table: gpd.GeoDataFrame, request: Request) -> Prepared:
    unused = request.given(*_ATTRIBUTE_KEYWORDS, "location_weight")
    unused += ["transform"] if request.has_transform else []
    unused += ["missing"] if request.missing not in (None, "omit") else []
    unused += [f"kind={request.kind}"] if request.kind not in (None, "location") else []
    if unused:
        raise InputError(f"{listed(unused)} does not apply to location alone. Name columns in by.")
    ground, metric = _ground(table, request), request.metric or "euclidean"
    allowed = OF_LOCATION[:2] if ground.kind == "globe" else OF_LOCATION
    allowed = tuple(name for name in allowed if name != "edge" or not request.use_z)
    if metric not in allowed:
        raise InputError(f"These locations cannot use metric {metric}, only {listed(allowed)}.")
    recipe = Recipe("location", metric=metric, power=request.exponent, ground=ground)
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
    unused = request.given("location_weight", "missing", "below_detection")
    unused += request.given("weights", "ordered", "asymmetric")
    unused += ["by"] if request.by not in (None, "geometry", ["geometry"]) else []
    unused += ["kind"] if request.kind not in (None, "neighborhoods") else []
    if unused:
        raise InputError(f"{listed(unused)} does not apply together with category and radius.")
    table, notes = located(table, request)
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
