"""The ground that was examined, as one shape."""

from os import PathLike
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from archclust.data.coordinates import align
from archclust.data.reading import read_file
from archclust.errors import InputError
from archclust.features.location import Ground


def read_boundary(boundary: Any, table: gpd.GeoDataFrame) -> tuple[gpd.GeoSeries, list[str]]:
    """Unite a layer, file or shape of polygons or closed lines, in the CRS of `table`."""
    if isinstance(boundary, str | PathLike):
        boundary = read_file(boundary).table
    if isinstance(boundary, shapely.Geometry):
        boundary = gpd.GeoSeries([boundary], crs=table.crs)
    if not isinstance(boundary, gpd.GeoDataFrame | gpd.GeoSeries):
        raise InputError("boundary must be a layer of polygons, a path to one, or a shapely shape.")
    layer, notes = align(gpd.GeoDataFrame(geometry=boundary.geometry.array), table)
    shapes = shapely.make_valid(shapely.force_2d(np.asarray(layer.geometry.dropna().array)))
    parts = shapely.get_parts(shapely.get_parts(shapes))
    dimensions = shapely.get_dimensions(parts)
    lines = shapely.get_parts(shapely.union_all(parts[dimensions == 1]))
    area = shapely.union_all([*parts[dimensions == 2], *shapely.polygonize(lines).geoms])
    if area.area == 0:
        raise InputError("The boundary encloses nothing: it needs polygons or closed lines.")
    return gpd.GeoSeries([area], crs=table.crs), notes


def flat_boundary(boundary: gpd.GeoSeries, ground: Ground) -> shapely.Geometry:
    """The boundary on the ground's plane. Long edges keep their course in the layer's CRS."""
    if ground.kind == "globe":
        boundary = boundary.segmentize(np.ptp(boundary.total_bounds.reshape(2, 2), 0).max() / 200)
    return shapely.make_valid(ground.flatten(boundary)[0], method="structure", keep_collapsed=False)
