"""Distances between the edges of shapes."""

from typing import Any

import numpy as np
import shapely

from archclust.core import Floats

#: From this many vertices on, it pays to index a shape's edges.
_INDEXED_VERTICES = 50


def edge_distances(shapes: Any) -> Floats:
    """The square matrix. Shapes that overlap, or lie one within the other, are 0 apart."""
    shapes = np.asarray(shapes)
    lines = np.where(shapely.get_dimensions(shapes) == 2, shapely.boundary(shapes), shapes)
    lines = np.where(shapely.is_missing(lines), shapes, lines)  # A collection has no boundary.
    apart = np.zeros((len(shapes), len(shapes)))
    for row, line in enumerate(lines):
        if shapely.get_num_coordinates(line) < _INDEXED_VERTICES:
            gaps = shapely.distance(shapes[row], shapes[:row])
        else:  # GEOS uses an index only between lines, and only for the shortest line.
            shapely.prepare(line)
            gaps = shapely.length(shapely.shortest_line(line, lines[:row]))
            shapely.destroy_prepared(line)
        apart[row, :row] = apart[:row, row] = gaps
    apart[tuple(shapely.STRtree(shapes).query(shapes, predicate="intersects"))] = 0
    return apart
