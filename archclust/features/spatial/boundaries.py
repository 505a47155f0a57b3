"""The shapes that a user draws: the boundary of the examined ground, and a section's line."""

from os import PathLike
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from archclust.data.coordinates.crs import align
from archclust.data.readers.reading import read_file
from archclust.errors import InputError
from archclust.features.spatial.projection import Projection


def read_boundary(boundary: Any, table: gpd.GeoDataFrame) -> gpd.GeoSeries:
    """Unite a layer, file or shape of polygons or closed lines, in the CRS of `table`."""
    if isinstance(boundary, str | PathLike):
        boundary = read_file(boundary)
    if isinstance(boundary, shapely.Geometry):
        boundary = gpd.GeoSeries([boundary], crs=table.crs)
    if not isinstance(boundary, gpd.GeoDataFrame | gpd.GeoSeries):
        raise InputError("boundary must be a layer of polygons, a path to one, or a shapely shape.")
    layer = align(gpd.GeoDataFrame(geometry=boundary.geometry.array), table)
    shapes = shapely.make_valid(shapely.force_2d(np.asarray(layer.geometry.dropna().array)))
    parts = shapely.get_parts(shapely.get_parts(shapes))
    dimensions = shapely.get_dimensions(parts)
    lines = shapely.get_parts(shapely.union_all(parts[dimensions == 1]))
    area = shapely.union_all([*parts[dimensions == 2], *shapely.polygonize(lines).geoms])
    if area.area == 0:
        raise InputError("The boundary encloses nothing: it needs polygons or closed lines.")
    return gpd.GeoSeries([area], crs=table.crs)


def read_line(line: Any, table: gpd.GeoDataFrame) -> gpd.GeoSeries:
    """One line in the CRS of `table`, from its points, a shape, a layer or a file."""
    if isinstance(line, str | PathLike):
        line = read_file(line)
    if isinstance(line, gpd.GeoDataFrame | gpd.GeoSeries):
        layer = align(gpd.GeoDataFrame(geometry=line.geometry.array), table)
        line = shapely.line_merge(layer.union_all())
    try:
        line = shapely.force_2d(shapely.LineString(line))
    except (shapely.errors.ShapelyError, ValueError, TypeError, NotImplementedError):
        line = shapely.LineString()
    if not 0 < line.length < np.inf:
        raise InputError("section_line must be one line, such as [(x1, y1), (x2, y2)].")
    return gpd.GeoSeries([line], crs=table.crs)


def flat_boundary(boundary: gpd.GeoSeries, projection: Projection) -> shapely.Geometry:
    """The boundary on the ground's plane. Long edges keep their course in the layer's CRS."""
    if projection.kind == "globe":
        boundary = boundary.segmentize(np.ptp(boundary.total_bounds.reshape(2, 2), 0).max() / 200)
    return shapely.make_valid(
        projection.flatten(boundary)[0], method="structure", keep_collapsed=False
    )
