import numpy as np
import pytest
import shapely

from archclust.features.spatial.edges import edge_distances


def test_long_outlines_are_as_far_apart_as_shapely_says():
    random = np.random.default_rng(0)
    centers = shapely.points(random.uniform(0, 30, (20, 2)))
    discs = shapely.buffer(centers, random.uniform(0.3, 6, 20), quad_segs=30)
    ring = shapely.Point(15, 15).buffer(14).difference(shapely.Point(15, 15).buffer(12))
    mixed = shapely.GeometryCollection([discs[0], shapely.Point(40, 40)])
    shapes = np.array([*centers[:3], *discs, ring, ring.exterior, mixed, shapely.box(1, 1, 2, 2)])
    assert edge_distances(shapes) == pytest.approx(shapely.distance(shapes[:, None], shapes))
