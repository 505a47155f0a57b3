"""From a table and its options to the rows that a method takes, and which of them may merge."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core import Integers
from archclust.core.distances import require_matrix
from archclust.data import cells
from archclust.data.columns import match_column, name_rows
from archclust.data.coordinates.locating import require_location
from archclust.errors import InputError, choose, counted, listed
from archclust.features.composing import MISSING, compose, implied_kind
from archclust.features.kinds import KINDS
from archclust.features.metrics import METRICS
from archclust.features.omissions import require_rows, require_shared_variables
from archclust.features.prepared import Prepared
from archclust.features.recipe import Parsed, Recipe, Rows
from archclust.features.space import Space
from archclust.features.spatial import contiguity
from archclust.features.spatial.neighborhoods import MOST_CLASSES, Neighborhoods, grid_cells
from archclust.features.spatial.projection import Projection, read_boundary
from archclust.features.variables import (
    OF_LOCATION,
    Variable,
    as_table,
    describe_columns,
    has_names,
    located,
    parse,
    refuse_distance_matrix,
    select,
)
from archclust.options import DataOptions

_ATTRIBUTE_KEYWORDS = ("weights", "ordered", "asymmetric", "components", "below_detection")
DEFAULT_LOCATION_WEIGHT = 0.5
CHOICES: dict[str, Mapping[str, Any]] = {
    "kind": KINDS,
    "metric": METRICS,
    "missing": MISSING,
    "below_detection": cells.BELOW_DETECTION,
    "connectivity": contiguity.CONNECTIVITIES,
}


def prepare(data: Any, options: DataOptions) -> Prepared:
    """Choose the columns, compose and fit the recipe, and put the rows through it."""
    for name in options.given(*CHOICES):
        choose(CHOICES[name], getattr(options, name), name)
    table = as_table(data)
    if not len(table):
        raise InputError("The table has no rows.")
    if options.kind is None:
        refuse_distance_matrix(table)
    if not has_names(data):
        by = list(table.columns) if options.by is None else options.by
        options = replace(options, by=by, kind=options.kind or _kind_of_array(table, options))
    if options.given("category", "radius", "cell_size") or options.kind == "neighborhoods":
        prepared = _by_neighborhoods(table, options)
    else:
        table, names, with_location, use_z, notes = select(table, options)
        options = replace(options, use_z=use_z)
        if names:
            prepared = _by_attributes(table, names, with_location, options).noting(*notes)
        else:
            prepared = _by_location(table, options).noting(*notes)
    return with_neighbors(with_boundary(prepared, options.boundary), options)


def with_boundary(prepared: Prepared, boundary: Any) -> Prepared:
    """Attach the ground that was examined, if it is given and not yet attached."""
    if boundary is None or prepared.boundary is not None:
        return prepared
    layer = require_location(prepared.table)[0]
    shape, notes = read_boundary(boundary, layer)
    return replace(prepared, table=layer, boundary=shape).noting(*notes)


def _kind_of_array(table: pd.DataFrame, options: DataOptions) -> str | None:
    """Measurements, unless a keyword or a Series of categories says otherwise."""
    is_numeric = all(map(cells.holds_numbers, (column for _, column in table.items())))
    return "measurements" if is_numeric and not implied_kind(table, options) else None


def _projection(table: gpd.GeoDataFrame, options: DataOptions) -> Projection:
    if options.use_z and not table.geometry.has_z.any():
        raise InputError("use_z was given, but the rows have no z. Name its column with z=.")
    return Projection.fit(table.geometry, options.use_z)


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
    if recipe.projection:
        notes.append(f"Distances between locations are {recipe.projection.description}.")
    return Prepared(table, status, positions, fitted, rows, space, notes=tuple(notes))


def _by_location(table: gpd.GeoDataFrame, options: DataOptions) -> Prepared:
    unused = options.given(*_ATTRIBUTE_KEYWORDS, "location_weight")
    unused += ["transform"] if options.has_transform else []
    unused += ["missing"] if options.missing not in (None, "omit") else []
    unused += [f"kind={options.kind}"] if options.kind not in (None, "location") else []
    if unused:
        raise InputError(f"{listed(unused)} does not apply to location alone. Name columns in by.")
    projection, metric = _projection(table, options), options.metric or "euclidean"
    allowed = OF_LOCATION[:2] if projection.kind == "globe" else OF_LOCATION
    allowed = tuple(name for name in allowed if name != "edge" or not options.use_z)
    if metric not in allowed:
        raise InputError(f"These locations cannot use metric {metric}, only {listed(allowed)}.")
    recipe = Recipe("location", metric=metric, power=options.exponent, projection=projection)
    rows = Rows(np.empty((len(table), 0)), projection.places(table.geometry))
    prepared = _finish(table, recipe, recipe.screen(table, rows, []))
    if metric == "edge":
        require_matrix(len(prepared), 8 * len(prepared) ** 2)
        shapes = projection.flatten(table.geometry.iloc[prepared.positions])
        gaps = np.zeros((len(shapes), len(shapes)))
        for row, shape in enumerate(shapes):
            gaps[row, :row] = gaps[:row, row] = shapely.distance(shape, shapes[:row])
        return replace(prepared, space=Space.of_matrix(gaps))
    if (shapely.get_type_id(table.geometry.array) > shapely.GeometryType.POINT).any():
        return prepared.noting("Lines, polygons and multipoints are placed at their centroids.")
    return prepared


def _by_attributes(
    table: pd.DataFrame, names: list[Hashable], with_location: bool, options: DataOptions
) -> Prepared:
    if options.kind == "location":
        raise InputError(f'kind="location" uses geometry alone, but by also has {listed(names)}.')
    if not with_location and (given := options.given("location_weight", "use_z")):
        raise InputError(f'{listed(given)} needs location: add "geometry" to by.')
    variables, notes = describe_columns(table, names, options)
    if not variables:
        raise InputError(f"There are no values in {listed(names)}.")
    values, said = parse(table, variables, options.missing_values, options.below_detection)
    recipe, values, chosen = compose(table, variables, values, options)
    places = np.empty((len(table), 0))
    if with_location:
        weight, projection = options.location_weight, _projection(table, options)
        if weight is None:
            weight = DEFAULT_LOCATION_WEIGHT
            chosen.append(f"location_weight is {weight}; weight_curve shows what others would do.")
        recipe = replace(recipe, projection=projection, location_weight=weight)
        places = projection.places(table.geometry)
    return _finish(table, recipe, recipe.screen(table, Rows(values, places), chosen + notes + said))


def _by_neighborhoods(table: pd.DataFrame, options: DataOptions) -> Prepared:
    if options.category is None or options.radius is None:
        raise InputError(
            "Unconstrained clustering needs both category, the column of classes, and radius. "
            "To count finds by site instead, use assemblages (--unit with --category)."
        )
    unused = options.given("location_weight", "missing", "below_detection")
    unused += options.given("weights", "ordered", "asymmetric")
    unused += ["by"] if options.by not in (None, "geometry", ["geometry"]) else []
    unused += ["kind"] if options.kind not in (None, "neighborhoods") else []
    if unused:
        raise InputError(f"{listed(unused)} does not apply together with category and radius.")
    table, notes = located(table, options)
    projection, name = _projection(table, options), match_column(table, options.category)
    classes, said = cells.categories(table, name, missing_values=options.missing_values)
    places = projection.places(table.geometry)
    known = np.isfinite(places).all(axis=1) & (classes.codes >= 0)
    classes = classes[known].remove_unused_categories()
    if not 2 <= (count := len(classes.categories)) <= MOST_CLASSES:
        raise InputError(f"category needs from 2 to {MOST_CLASSES} classes; {name} has {count:,}.")
    if len(uncounted := np.flatnonzero(~known)):
        said.append(f"Not counted, for want of a place or {name}: {name_rows(table, uncounted)}.")
    finds = Neighborhoods(places[known], classes.codes, count, options.radius)
    boundary = None
    if options.cell_size is not None:
        if options.use_z:
            raise InputError("Grid cells are flat: cell_size cannot be used with use_z.")
        if options.boundary is not None:
            boundary = read_boundary(options.boundary, table)[0]
        table = grid_cells(finds, projection, options.cell_size, boundary)
        places = projection.places(table.geometry)
        said.append(f"The rows are grid cells, {options.cell_size:g} {projection.unit} wide.")
    said.append(
        f"Each row is the percentage of each {name} within {finds.radius:g} {projection.unit}."
    )
    values = finds.mix_around(places)
    variables = [Variable(level) for level in classes.categories]
    recipe, _, chosen = compose(
        pd.DataFrame(columns=classes.categories),
        variables,
        values,
        replace(options, kind="neighborhoods"),
    )
    recipe = replace(recipe, projection=projection, neighborhoods=finds)
    parsed = recipe.screen(table, Rows(values, places), notes + said + chosen)
    return replace(_finish(table, recipe, parsed), boundary=boundary)


def with_neighbors(prepared: Prepared, options: DataOptions) -> Prepared:
    """Add the pairs of rows that may be merged, if the request limits them."""
    if options.sequence is not None:
        return _in_sequence(prepared, options)
    return prepared if options.connectivity is None else _contiguous(prepared, options)


def _linked(prepared: Prepared, edges: Integers, note: str) -> Prepared:
    return replace(prepared, space=replace(prepared.space, edges=edges)).noting(note)


def _in_sequence(prepared: Prepared, options: DataOptions) -> Prepared:
    name = match_column(prepared.table, options.sequence)
    column = prepared.table[name]
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        order = column.cat.codes.where(column.notna()).to_numpy(np.float64)
    else:
        order = cells.numbers(prepared.table, name, missing_values=options.missing_values)[0]
    if len(unknown := np.flatnonzero(np.isnan(order[prepared.positions]))):
        prepared = prepared.without(unknown, f"missing {name}")
    order = order[prepared.positions]
    if len(tied := np.flatnonzero(pd.Series(order).duplicated(keep=False))):
        raise InputError(
            f"sequence needs one row for each level, but {name} repeats in "
            f"{prepared.name(tied)}. Sum each level's rows first, or zone one core at a time."
        )
    note = f"Only levels adjacent in {name} were merged."
    return _linked(replace(prepared, in_sequence=True), contiguity.chain(order), note)


def _contiguous(prepared: Prepared, options: DataOptions) -> Prepared:
    layer = located(prepared.table, options)[0]
    prepared, projection = replace(prepared, table=layer), Projection.fit(layer.geometry)
    places = projection.places(layer.geometry)
    if len(unknown := np.flatnonzero(np.isnan(places[prepared.positions, 0]))):
        prepared = prepared.without(unknown, "no geometry")
    if options.connectivity == "polygons":
        shapes = projection.flatten(layer.geometry.iloc[prepared.positions])
        edges, tolerance = contiguity.meeting(shapes, options.tolerance)
        note = f"Only polygons within {tolerance:g} {projection.unit} of each other were merged."
    else:
        neighbors = options.neighbors or contiguity.DEFAULT_NEIGHBORS
        edges = contiguity.nearest(places[prepared.positions], neighbors)
        note = f"Rows were merged only through their {neighbors} nearest neighbors."
    return _linked(prepared, edges, note)
