"""Coarsening locations, in geometry, columns and text, so that a result does not lead to a site."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.analyses.each import EachClustering
from archclust.core import Floats
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.repeats import first_occurrences
from archclust.errors import InputError
from archclust.export.censoring import Censor
from archclust.export.cluster_shapes import in_degrees
from archclust.export.files.members import free_names, renamed
from archclust.export.revealing import location_columns
from archclust.features.prepared import Prepared, centers
from archclust.features.recipe import Rows
from archclust.features.space import Space
from archclust.features.spatial.projection import EARTH_RADIUS, Projection, Shapes, anchors
from archclust.options import check
from archclust.result import Clustering
from archclust.settings import Settings
from archclust.wording import listed


def masked(result: Clustering, mask: float | None) -> Clustering:
    """A copy of a result, for display, in which every location is coarsened to a grid.

    Each point, line or polygon becomes the point in the middle of its cell, and heights are
    coarsened alike. The grid starts at the zero of the coordinates, so it tells nothing of the
    data. The geometry's own coordinate columns are coarsened with it. Other columns that give
    locations away are dropped, as is the boundary, and coordinates in text become "…".
    Clusters and test are those of the exact locations.

    Parameters
    ----------
    result
        A clustering.
    mask
        The width of a cell in metres, or in the units of a local grid. With None, the result is
        returned as it is.
    """
    if mask is None:
        return result
    check(mask=mask)
    revealing = location_columns(result.table, result.projection)
    _refuse_analysed(result, [name for name, axis in revealing.items() if axis is None])
    table = result.table.drop(columns=[name for name, axis in revealing.items() if axis is None])
    censor = Censor.of_table(result.table, result.projection, revealing)
    table = censor.table(table)
    if _index_reveals(result, censor):
        table = table.reset_index(drop=True)
    axes = {name: axis for name, axis in revealing.items() if axis is not None}
    if result.projection is not None:
        table = _coarsened_table(table, result.projection, float(mask), axes)
    prepared = _prepared_again(result.prepared, table, axes)
    variables = [replace(one, levels=censor.levels(one.levels)) for one in result.recipe.variables]
    recipe = replace(prepared.recipe, variables=tuple(variables))
    prepared = replace(prepared, recipe=recipe, boundary=None, notes=censor.notes(prepared.notes))
    middles = centers(prepared, result.codes, result.k, result.center_weights)
    return replace(
        result,
        prepared=prepared,
        centers=None if middles is None else middles.set_axis(result.sizes.index),
        settings=Settings(censor.value(_settings_for(result, table))),
        fit_notes=censor.notes(result.fit_notes),
        test=result.test and replace(result.test, notes=censor.notes(result.test.notes)),
    )


def displayed(result: Clustering, mask: float | None, grid_unit: str | None) -> Clustering:
    """A result as a map or report shows it: masked, and with its grid's unit named."""
    if grid_unit is not None:
        if result.projection is None or result.projection.kind != "local":
            raise InputError("grid_unit applies only to locations on a local grid, with no CRS.")
        result = replace(result, grid_unit=str(grid_unit))
    return masked(result, mask)


def discreet_groups(each: EachClustering, mask: float | None) -> EachClustering:
    """The groups without the columns that give locations away, which one alone may not show."""
    if mask is None:
        return each
    revealing = location_columns(each.whole.table, each.whole.projection)
    if each.column in revealing:
        raise InputError(
            f"mask cannot hide the locations in {each.column}, which names the groups."
        )
    dropped = [name for name, axis in revealing.items() if axis is None]
    _refuse_analysed(each.whole, dropped)
    censor = Censor.of_table(each.whole.table, each.whole.projection, revealing)

    def discreet(result: Clustering) -> Clustering:
        table = censor.table(result.table.drop(columns=dropped))
        prepared = replace(result.prepared, table=table, notes=censor.notes(result.prepared.notes))
        test = result.test and replace(result.test, notes=censor.notes(result.test.notes))
        settings = _settings_for(result, table)
        return replace(result, prepared=prepared, test=test, settings=Settings(settings))

    results = {value: discreet(result) for value, result in each.results.items()}
    return replace(each, results=results, notes=censor.notes(each.notes))


def _settings_for(result: Clustering, table: pd.DataFrame) -> dict[str, Any]:
    """The settings, without names of codes and bearings that the table has lost."""
    declared = zip(("categorical", "angles"), result.declared_columns, strict=True)
    kept = {key: [name for name in names if name in table] or None for key, names in declared}
    return {**result.settings, **kept}


def mask_note(result: Clustering, mask: float) -> str:
    """What a reader must be told about a masked map."""
    has_heights = result.projection is not None and len(coordinate_columns(result.table)) > 2
    what = "Locations and heights" if has_heights else "Locations"
    return f"{what} are coarsened to the middles of grid cells {_width(result, mask)} wide."


def labelled(coarse: Clustering, mask: float) -> Clustering:
    """A masked result whose table says that it is, for files that are passed on alone."""
    if coarse.projection is None:
        return coarse
    table = coarse.table
    if heights := coordinate_columns(table)[2:]:
        (free,) = free_names([f"{heights[0]}_coarsened"], map(str, table.columns))
        table = renamed(table, [free if name in heights else name for name in table.columns])
    (name,) = free_names(["coarsened"], map(str, table.columns))
    table = table.assign(**{name: f"to cells {_width(coarse, mask)} wide"})
    return replace(coarse, prepared=replace(coarse.prepared, table=table))


def _width(result: Clustering, mask: float) -> str:
    unit = result.projection.unit if result.projection else "m"
    unit = unit.removesuffix("s") if mask == 1 else unit
    return f"{mask / 1000:,.10g} km" if unit == "m" and mask >= 1000 else f"{mask:,.10g} {unit}"


def _index_reveals(result: Clustering, censor: Censor) -> bool:
    """Whether the rows are labelled by their locations, which a tree would print."""
    table = result.table
    if table.index.name is None and table.index.dtype.kind == "i":
        return False
    labels = table.index.to_frame(index=False).add_prefix("index ")
    if not censor.table(labels).equals(labels):
        return True
    if result.projection is not None:
        labels = gpd.GeoDataFrame(labels, geometry=table.geometry.array)
    return bool(location_columns(labels, result.projection))


def _refuse_analysed(result: Clustering, dropped: list[Hashable]) -> None:
    analysed = [variable.name for variable in result.recipe.variables if variable.name in dropped]
    if analysed and not result.recipe.neighborhoods:
        raise InputError(
            f"mask cannot hide the locations in {listed(analysed)}, which were clustered as "
            'attributes. Cluster by "geometry" in their place, or leave them out of by.'
        )


def _middles(values: Floats, width: float | Floats) -> Floats:
    return (np.floor(values / width) + 0.5) * width


def _on_globe(degrees: Floats, mask: float) -> Floats:
    """Cells about `mask` wide at any latitude: bands from the equator, each cut evenly."""
    height = np.degrees(mask / EARTH_RADIUS)
    latitude = np.clip(_middles(degrees[:, 1], height), -89.9, 89.9)
    width = 360 / np.maximum(np.floor(360 * np.cos(np.radians(latitude)) / height), 1)
    return np.column_stack([_middles((degrees[:, 0] + 180) % 360, width) - 180, latitude])


def _points(coordinates: Floats) -> Shapes:
    """A point for each row, or None. The rows of one cell share one object."""
    firsts, numbers = first_occurrences(coordinates)
    distinct = coordinates[firsts]
    points = shapely.points(distinct)
    points[~np.isfinite(distinct).all(axis=1)] = None
    return points[numbers]


def _coarse_coordinates(geometry: gpd.GeoSeries, projection: Projection, mask: float) -> Floats:
    """x, y and z of the middle of each shape's cell, in the layer's units."""
    exact = anchors(geometry)
    heights = _middles(exact[:, 2], mask / projection.z_scale)
    if projection.kind != "globe":
        return np.column_stack([_middles(exact[:, :2], mask / projection.scale), heights])
    # Not the data's own middle, which would leave its trace in the last digits.
    neutral = replace(projection, origin=(0.0, 0.0), use_z=False)
    degrees = in_degrees(neutral).coordinates(neutral.places(geometry))
    cells = gpd.GeoSeries(_points(_on_globe(degrees, mask)))
    return np.column_stack([neutral.coordinates(in_degrees(neutral).places(cells)), heights])


def _coarsened_table(
    table: gpd.GeoDataFrame, projection: Projection, mask: float, axes: dict[Hashable, int]
) -> gpd.GeoDataFrame:
    coarse = _coarse_coordinates(table.geometry, projection, mask)
    has_height = np.isfinite(coarse[:, 2])
    points = _points(coarse[:, :2])
    points[has_height] = _points(coarse[has_height])
    table[table.active_geometry_name] = gpd.array.from_shapely(points, crs=table.crs)
    for name, axis in axes.items():
        if axis == 2 and not has_height.any():  # flat points, with their heights in a column
            coarse[:, 2] = _middles(pd.to_numeric(table[name], errors="coerce"), mask)
        table[name] = coarse[:, axis]
    return table


def _prepared_again(prepared: Prepared, table: pd.DataFrame, axes: dict[Hashable, int]) -> Prepared:
    """The rows and their space from the coarse table: an ordination would show exact places."""
    recipe, (values, places), space = prepared.recipe, prepared.rows, prepared.space
    variables = () if recipe.neighborhoods else recipe.variables
    if moved := [column for column, variable in enumerate(variables) if variable.name in axes]:
        values = values.copy()
        names = [recipe.variables[column].name for column in moved]
        values[:, moved] = table[names].to_numpy()[prepared.positions]
    if recipe.projection is not None:
        projection = Projection.fit(table.geometry, recipe.projection.use_z)
        recipe = replace(recipe, projection=projection)
        places = projection.places(table.geometry.iloc[prepared.positions])
    rows = Rows(values, places)
    if recipe.is_location:
        space = Space(places, edges=space.edges)
    elif moved or recipe.location_weight is not None:
        space = replace(recipe.apply_rows(rows), edges=space.edges)
    return replace(prepared, table=table, recipe=recipe, rows=rows, space=space)
