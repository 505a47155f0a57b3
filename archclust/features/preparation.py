"""From a table and its options to the rows that a method takes, and which of them may merge."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core import Integers
from archclust.core.distances import require_matrix
from archclust.data import cells
from archclust.data.columns import geometry_name, match_column, name_rows
from archclust.data.coordinates.locating import require_location
from archclust.data.coordinates.plausibility import note_locations
from archclust.errors import InputError
from archclust.features.composing import compose, implied_kind
from archclust.features.prepared import Prepared
from archclust.features.recipe import DIRECTIONLESS, Parsed, Recipe, Rows
from archclust.features.recording import lattice_step
from archclust.features.screening import require_rows, require_shared_variables
from archclust.features.space import Space
from archclust.features.spatial import neighbors
from archclust.features.spatial.boundaries import read_boundary
from archclust.features.spatial.counts import Units, read_counts
from archclust.features.spatial.edges import edge_distances
from archclust.features.spatial.ground import Ground, spots
from archclust.features.spatial.neighbors import MOST_CLASSES, Neighborhoods, grid_cells
from archclust.features.spatial.projection import Projection
from archclust.features.variables import (
    OF_LOCATION,
    Variable,
    as_table,
    declared,
    describe_columns,
    has_names,
    located,
    parse,
    refuse_distance_matrix,
    select,
)
from archclust.keywords import DataOptions
from archclust.notes import carried, collecting, note
from archclust.wording import listed

DEFAULT_LOCATION_WEIGHT = 0.5
#: Units that cover this share of the ground are all that was examined.
_FILLED = 0.9


def prepare(data: Any, options: DataOptions) -> Prepared:
    """Choose the columns, compose and fit the recipe, and put the rows through it."""
    with collecting() as notes:
        prepared = _prepared(data, options)
    return replace(prepared, notes=(*carried(data), *notes, *prepared.notes))


def _prepared(data: Any, options: DataOptions) -> Prepared:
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
        table, names, with_location, use_z = select(table, options)
        if geometry_name(table) is not None:
            note_locations(table, name_missing=not with_location)
        options = replace(options, use_z=use_z)
        if names:
            prepared = _by_attributes(table, names, with_location, options)
        else:
            prepared = _by_location(table, options)
    declared(table, options.categorical, options.angles)  # They may be meant for a comparison.
    prepared = with_neighbors(with_boundary(prepared, options.boundary), options)
    return prepared if options.count is None else _with_counts(prepared, options)


def _with_counts(prepared: Prepared, options: DataOptions) -> Prepared:
    """Weigh each location by its finds. Only the test uses those that have none."""
    projection, table = prepared.recipe.projection, prepared.table
    if projection is None or not prepared.recipe.is_location or prepared.space.matrix is not None:
        raise InputError(
            "count weighs locations, so it applies only to clustering by location alone. To count "
            "finds by site and class, use assemblages (--unit with --category)."
        )
    if unused := options.given("sequence", "connectivity"):
        raise InputError(f"count cannot be used with {listed(unused)}.")
    name = match_column(table, options.count)
    counts = read_counts(table, name, options.missing_values)
    if len(unknown := np.flatnonzero(np.isnan(counts[prepared.positions]))):
        prepared = prepared.without(unknown, f"missing {name}")
    counts, plane = counts[prepared.positions], projection.to_plane(prepared.rows.places)
    shapes = projection.flatten(table.geometry.iloc[prepared.positions])
    distinct = spots(plane)[0]
    covered = max(shapely.area(shapes).sum(), len(distinct) * lattice_step(distinct) ** 2)
    is_filled = covered >= _FILLED * Ground.of(plane, prepared.boundary, projection).region.area
    units = Units(name, prepared.positions, plane, counts, bool(is_filled or not counts.all()))
    note("counts", name=name, total=counts.sum())
    prepared = replace(prepared, weights=counts, units=units)
    return prepared if counts.all() else prepared.without(np.flatnonzero(counts == 0), "no finds")


def with_boundary(prepared: Prepared, boundary: Any) -> Prepared:
    """Attach the ground that was examined, if it is given and not yet attached."""
    if boundary is None or prepared.boundary is not None:
        return prepared
    layer = require_location(prepared.table)
    return replace(prepared, table=layer, boundary=read_boundary(boundary, layer))


def _kind_of_array(table: pd.DataFrame, options: DataOptions) -> str | None:
    """Measurements, unless a keyword or a Series of categories says otherwise."""
    is_numeric = all(map(cells.holds_numbers, (column for _, column in table.items())))
    return "measurements" if is_numeric and not implied_kind(table, options) else None


def _projection(table: gpd.GeoDataFrame, options: DataOptions) -> Projection:
    if options.use_z and not table.geometry.has_z.any():
        raise InputError("use_z was given, but the rows have no z. Name its column with z=.")
    return Projection.fit(table.geometry, options.use_z)


def _finish(table: pd.DataFrame, recipe: Recipe, parsed: Parsed) -> Prepared:
    rows, positions, status = parsed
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
        note("components", count=fitted.components)
    has_presences = recipe.traits.is_presence and len(recipe.variables) > 1
    if has_presences and len(empty := positions[~rows.values.any(axis=1)]):
        note("absences_alike", rows=name_rows(table, empty), metric=recipe.metric)
    if recipe.metric == "minkowski":
        note("power", power=recipe.power)
    if recipe.projection:
        note("ground_distances", description=recipe.projection.description)
    return _with_directions(Prepared(table, status, positions, fitted, rows, space))


def _with_directions(prepared: Prepared) -> Prepared:
    """Leave out the rows that the transforms made flat, as z-scores do a row at the mean."""
    recipe = prepared.recipe
    if recipe.metric not in DIRECTIONLESS:
        return prepared
    points = prepared.space.points
    if "mds" in recipe.steps or recipe.location_weight is not None:
        steps = tuple(step for step in recipe.shared_steps if step != "mds")
        alone = replace(recipe, shared_steps=steps, location_weight=None)
        points = alone.fit_rows(prepared.rows)[1].points
    if len(flat := np.flatnonzero(~points.any(axis=1))):
        return prepared.without(flat, f"{DIRECTIONLESS[recipe.metric]} after the transform")
    return prepared


def _by_location(table: gpd.GeoDataFrame, options: DataOptions) -> Prepared:
    if unused := options.refused_by("location"):
        raise InputError(f"{listed(unused)} does not apply to location alone. Name columns in by.")
    projection, metric = _projection(table, options), options.metric or "euclidean"
    allowed = OF_LOCATION[:2] if projection.kind == "globe" else OF_LOCATION
    allowed = tuple(name for name in allowed if name != "edge" or not options.use_z)
    if metric not in allowed:
        raise InputError(f"These locations cannot use metric {metric}, only {listed(allowed)}.")
    recipe = Recipe("location", metric=metric, power=options.exponent, projection=projection)
    rows = Rows(np.empty((len(table), 0)), projection.places(table.geometry))
    prepared = _finish(table, recipe, recipe.screen(table, rows))
    if metric == "edge":
        require_matrix(len(prepared), 8 * len(prepared) ** 2)
        apart = edge_distances(projection.flatten(table.geometry.iloc[prepared.positions]))
        return replace(prepared, space=Space.of_matrix(apart))
    if (shapely.get_type_id(table.geometry.array) > shapely.GeometryType.POINT).any():
        note("centroids")
    return prepared


def _by_attributes(
    table: pd.DataFrame, names: list[Hashable], with_location: bool, options: DataOptions
) -> Prepared:
    if options.kind == "location":
        raise InputError(f'kind="location" uses geometry alone, but by also has {listed(names)}.')
    if not with_location and (given := options.given("location_weight", "use_z")):
        raise InputError(f'{listed(given)} needs location: add "geometry" to by.')
    variables = describe_columns(table, names, options)
    if not variables:
        raise InputError(f"There are no values in {listed(names)}.")
    values = parse(table, variables, options.missing_values, options.below_detection)
    recipe, values = compose(table, variables, values, options)
    places = np.empty((len(table), 0))
    if with_location:
        weight, projection = options.location_weight, _projection(table, options)
        if weight is None:
            weight = DEFAULT_LOCATION_WEIGHT
            note("location_weight", weight=weight)
        recipe = replace(recipe, projection=projection, location_weight=weight)
        places = projection.places(table.geometry)
    return _finish(table, recipe, recipe.screen(table, Rows(values, places)))


def _by_neighborhoods(table: pd.DataFrame, options: DataOptions) -> Prepared:
    if options.category is None or options.radius is None:
        raise InputError(
            "Unconstrained clustering needs both category, the column of classes, and radius. "
            "To count finds by site instead, use assemblages (--unit with --category)."
        )
    if unused := options.refused_by("neighborhoods"):
        raise InputError(f"{listed(unused)} does not apply together with category and radius.")
    table = located(table, options)
    note_locations(table, name_missing=False)
    projection, name = _projection(table, options), match_column(table, options.category)
    classes = cells.categories(table, name, missing_values=options.missing_values)
    places = projection.places(table.geometry)
    known = np.isfinite(places).all(axis=1) & (classes.codes >= 0)
    classes = classes[known].remove_unused_categories()
    if not 2 <= (count := len(classes.categories)) <= MOST_CLASSES:
        raise InputError(f"category needs from 2 to {MOST_CLASSES} classes; {name} has {count:,}.")
    if len(uncounted := np.flatnonzero(~known)):
        note("not_in_neighborhoods", name=name, rows=name_rows(table, uncounted))
    finds = Neighborhoods(places[known], classes.codes, count, options.radius)
    boundary = None
    if options.cell_size is not None:
        if options.use_z:
            raise InputError("Grid cells are flat: cell_size cannot be used with use_z.")
        if options.boundary is not None:
            boundary = read_boundary(options.boundary, table)
        table = grid_cells(finds, projection, options.cell_size, boundary)
        places = projection.places(table.geometry)
        note("grid_cells", size=options.cell_size, unit=projection.unit)
    note("neighborhoods", name=name, radius=finds.radius, unit=projection.unit)
    values = finds.mix_around(places)
    variables = [Variable(level) for level in classes.categories]
    recipe, _ = compose(
        pd.DataFrame(columns=classes.categories),
        variables,
        values,
        replace(options, kind="neighborhoods"),
    )
    recipe = replace(recipe, projection=projection, neighborhoods=finds)
    parsed = recipe.screen(table, Rows(values, places))
    return replace(_finish(table, recipe, parsed), boundary=boundary)


def with_neighbors(prepared: Prepared, options: DataOptions) -> Prepared:
    """Add the pairs of rows that may be merged, if the options limit them."""
    if options.sequence is not None:
        return _in_sequence(prepared, options)
    return prepared if options.connectivity is None else _contiguous(prepared, options)


def _linked(prepared: Prepared, edges: Integers) -> Prepared:
    return replace(prepared, space=replace(prepared.space, edges=edges))


def _in_sequence(prepared: Prepared, options: DataOptions) -> Prepared:
    name = match_column(prepared.table, options.sequence)
    column = prepared.table[name]
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        order = column.cat.codes.where(column.notna()).to_numpy(np.float64)
    else:
        order = cells.numbers(prepared.table, name, missing_values=options.missing_values)
    if len(unknown := np.flatnonzero(np.isnan(order[prepared.positions]))):
        prepared = prepared.without(unknown, f"missing {name}")
    order = order[prepared.positions]
    if len(tied := np.flatnonzero(pd.Series(order).duplicated(keep=False))):
        raise InputError(
            f"sequence needs one row for each level, but {name} repeats in "
            f"{prepared.name(tied)}. Sum each level's rows first, or zone one core at a time."
        )
    note("sequence", name=name)
    return _linked(replace(prepared, in_sequence=True), neighbors.chain(order))


def _contiguous(prepared: Prepared, options: DataOptions) -> Prepared:
    layer = located(prepared.table, options)
    prepared, projection = replace(prepared, table=layer), Projection.fit(layer.geometry)
    places = projection.places(layer.geometry)
    if len(unknown := np.flatnonzero(np.isnan(places[prepared.positions, 0]))):
        prepared = prepared.without(unknown, "no geometry")
    if options.connectivity == "polygons":
        shapes = projection.flatten(layer.geometry.iloc[prepared.positions])
        edges, tolerance = neighbors.meeting(shapes, options.tolerance)
        note("polygons_meet", tolerance=tolerance, unit=projection.unit)
    else:
        count = options.neighbors or neighbors.DEFAULT_NEIGHBORS
        edges = neighbors.nearest(places[prepared.positions], count)
        note("nearest_neighbors", count=count)
    return _linked(prepared, edges)
