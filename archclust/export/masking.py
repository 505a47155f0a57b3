"""Coarsening locations, so that a map or a report does not lead looters to a site."""

from collections.abc import Collection, Hashable
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from archclust.core.compiled import Floats
from archclust.errors import InputError, listed, real_number
from archclust.export.disclosure import Censor, location_columns
from archclust.export.globe import in_degrees
from archclust.export.map_frame import anchors
from archclust.features.centers import centers
from archclust.features.location import EARTH_RADIUS, Ground, Shapes
from archclust.features.prepared import Prepared
from archclust.features.recipe import Rows
from archclust.features.space import Space
from archclust.result import Clustering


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
    real_number(mask, "mask", above=0)
    revealing = location_columns(result.table, result.ground)
    _refuse_analysed(result, [name for name, axis in revealing.items() if axis is None])
    table = result.table.drop(columns=[name for name, axis in revealing.items() if axis is None])
    censor = Censor.of(result)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O" and dtype.name != "geometry":
            table.isetitem(position, censor.column(table.iloc[:, position]))
    axes = {name: axis for name, axis in revealing.items() if axis is not None}
    if result.ground is not None:
        table = _coarsened_table(table, result.ground, float(mask), axes)
    prepared = _prepared_again(result.prepared, table, axes)
    prepared = replace(prepared, boundary=None, notes=censor.texts(prepared.notes))
    shares = None
    if result.membership is not None:
        exponent = result.settings.get("fuzziness", 1.0)
        shares = result.membership.to_numpy()[prepared.positions] ** exponent
    middles = centers(prepared, result.codes, result.k, shares)
    return replace(
        result,
        prepared=prepared,
        centers=None if middles is None else middles.set_axis(result.sizes.index),
        fit_notes=censor.texts(result.fit_notes),
        test=result.test and replace(result.test, notes=censor.texts(result.test.notes)),
    )


def mask_note(result: Clustering, mask: float) -> str:
    """What a reader must be told about a masked map."""
    unit = result.ground.unit if result.ground else "m"
    unit = unit.removesuffix("s") if mask == 1 else unit
    width = f"{mask / 1000:,.10g} km" if unit == "m" and mask >= 1000 else f"{mask:,.10g} {unit}"
    return f"Locations are coarsened to the middles of grid cells {width} wide."


def withheld_note(names: Collection[Hashable]) -> str:
    """The note on columns that were asked for, but that a mask does not let through."""
    return f"Withheld, since they would give locations away: {listed(names)}."


def _refuse_analysed(result: Clustering, dropped: list[Hashable]) -> None:
    analysed = [variable.name for variable in result.recipe.variables if variable.name in dropped]
    if analysed and result.recipe.kind != "neighborhoods":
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
    cells = pd.DataFrame(coordinates)
    numbers = cells.groupby(list(cells), sort=False, dropna=False).ngroup().to_numpy()
    distinct = coordinates[np.unique(numbers, return_index=True)[1]]
    points = shapely.points(distinct)
    points[~np.isfinite(distinct).all(axis=1)] = None
    return points[numbers]


def _coarse_coordinates(geometry: gpd.GeoSeries, ground: Ground, mask: float) -> Floats:
    """x, y and z of the middle of each shape's cell, in the layer's units."""
    exact = anchors(geometry)
    heights = _middles(exact[:, 2], mask / ground.z_scale)
    if ground.kind != "globe":
        return np.column_stack([_middles(exact[:, :2], mask / ground.scale), heights])
    # Not the data's own middle, which would leave its trace in the last digits.
    neutral = replace(ground, origin=(0.0, 0.0), use_z=False)
    degrees = in_degrees(neutral).coordinates(neutral.places(geometry))
    cells = gpd.GeoSeries(_points(_on_globe(degrees, mask)))
    return np.column_stack([neutral.coordinates(in_degrees(neutral).places(cells)), heights])


def _coarsened_table(
    table: gpd.GeoDataFrame, ground: Ground, mask: float, axes: dict[Hashable, int]
) -> gpd.GeoDataFrame:
    coarse = _coarse_coordinates(table.geometry, ground, mask)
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
    if recipe.ground is not None:
        ground = Ground.fit(table.geometry, recipe.ground.use_z)
        recipe = replace(recipe, ground=ground)
        places = ground.places(table.geometry.iloc[prepared.positions])
    rows = Rows(values, places)
    if recipe.kind == "location":
        space = Space(places, edges=space.edges)
    elif moved or recipe.location_weight is not None:
        space = replace(recipe.apply_rows(rows), edges=space.edges)
    return replace(prepared, table=table, recipe=recipe, rows=rows, space=space)
