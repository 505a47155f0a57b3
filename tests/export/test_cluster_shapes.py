import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

from archclust.analyses.clustering import cluster
from archclust.export.cluster_shapes import center_points, outlines, radius_circles
from archclust.export.legends import colors


def points(xy, crs=None, **columns):
    return gpd.GeoDataFrame(columns, geometry=shapely.points(np.array(xy, float)), crs=crs)


def assert_outlines_hold_members(result):
    shapes = outlines(result).geometry
    assert shapes.crs == result.table.crs
    assert shapes.is_valid.all()
    assert (shapely.area(shapes.to_numpy()) > 0).all()
    assert shapely.covers(shapes.to_numpy()[result.codes], result.table.geometry.to_numpy()).all()
    return shapes.to_numpy()


@pytest.mark.parametrize(("crs", "metres"), [(None, 1), (32633, 1), (2229, 1200 / 3937)])
def test_a_square(crs, metres):
    square = np.array([(0, 0), (2, 0), (2, 2), (0, 2)]) + np.array([500_000, 4_000_000])
    result = cluster(points([*square, *(square[:3] + 50)], crs), k=2)
    center = center_points(result).iloc[0]
    assert (center["cluster"], center["size"], center["color"]) == (1, 4, colors(2)[0])
    assert center.geometry.coords[0] == pytest.approx((500_001, 4_000_001), abs=1e-6)
    assert center["rms_radius"] == pytest.approx(2**0.5 * metres)
    assert assert_outlines_hold_members(result)[0].equals(shapely.Polygon(square))
    ring = shapely.get_coordinates(radius_circles(result).geometry[0])
    assert np.hypot(*(ring - square.mean(axis=0)).T) == pytest.approx(2**0.5)


@pytest.mark.parametrize("crs", [None, 4326])
def test_single_stacked_and_collinear_points_get_polygons(crs):
    xy = [(0, 0), (20, 0), (20, 0), (0, 20), (1, 21), (2, 22), (20, 20), (20, 21)]
    result = cluster(points(xy, crs), k=4)
    assert shapely.area(assert_outlines_hold_members(result)).max() < 2
    assert radius_circles(result).geometry.isna().tolist() == (result.rms_radius < 1e-6).tolist()


@pytest.mark.parametrize("crs", [4326, 3857])
def test_an_outline_is_cut_at_180_degrees(crs):
    xy = [(179.8, -17), (-179.8, -17), (170, -17), (170.4, -17)]
    result = cluster(points(xy, 4326).to_crs(crs), k=2)
    assert_outlines_hold_members(result)
    assert abs(center_points(result).to_crs(4326).geometry.x[0]) == pytest.approx(180)
    for layer in (outlines(result), radius_circles(result)):
        parts = layer.to_crs(4326).geometry[0].geoms
        assert [part.bounds[2] - part.bounds[0] < 0.5 for part in parts] == [True, True]


def test_longitudes_up_to_360_are_kept():
    result = cluster(points([(179, 0), (181, 0), (180, 1), (200, 0), (201, 1)], 4326), k=2)
    assert assert_outlines_hold_members(result)[0].geom_type == "Polygon"
    assert center_points(result).geometry.x.tolist() == pytest.approx([180, 200.5], abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_outline_closes_over_a_pole(sign):
    ring = [(longitude, 85 * sign) for longitude in range(-170, 180, 40)]
    result = cluster(points([*ring, (10, 0), (11, 1)], 4326), k=2)
    for cap in (assert_outlines_hold_members(result)[0], radius_circles(result).geometry[0]):
        assert cap.geom_type == "Polygon"
        assert cap.contains(shapely.Point(0, 89 * sign))
        assert 1400 < cap.area < 1900


@pytest.mark.parametrize("k", [1, 2, 9])
def test_outlines_hold_members_all_over_the_world(k):
    xy = np.random.default_rng(0).uniform((-180, -80), (180, 80), (300, 2))
    assert_outlines_hold_members(cluster(points(xy, 4326), k=k))


def test_circles_are_round_on_the_globe():
    result = cluster(
        points([(20, 70), (21, 70), (20.5, 70.2), (-100, -40), (-101, -40)], 4326), k=2
    )
    sphere = Geod(a=6_371_008.8, f=0)
    for center, circle in zip(
        center_points(result).itertuples(), radius_circles(result).geometry, strict=True
    ):
        ring = shapely.get_coordinates(circle)
        middle = np.broadcast_to(center.geometry.coords[0], ring.shape)
        assert sphere.inv(*middle.T, *ring.T)[2] == pytest.approx(center.rms_radius, rel=1e-4)


def test_attribute_clusters_have_centers_but_no_circles():
    table = points([(0, 0), (4, 0), (9, 9), (7, 7), (1, 1)], size=[1.0, 2, 3, 50.5, 51])
    table.loc[3:, "geometry"] = None
    result = cluster(table, by="size", k=2)
    centers = center_points(result)
    assert centers["size"].tolist() == [3, 2]
    assert centers["size_2"].tolist() == pytest.approx([2, 50.75])
    assert centers.geometry[0].coords[0] == pytest.approx((13 / 3, 3))
    assert centers.geometry[1] is outlines(result).geometry[1] is radius_circles(result) is None
    medoids = center_points(cluster(table, by="size", k=2, method="kmedoids"))
    assert medoids.geometry[0].coords[0] == (4, 0)


def test_fuzzy_centers_lie_where_their_values_say():
    result = cluster(points([(0, 0), (1, 3), (4, 1), (9, 9), (7, 7)]), k=2, method="cmeans")
    assert center_points(result).geometry.x.tolist() == pytest.approx(result.centers["x"].tolist())


def test_regions_are_dissolved():
    cells = [shapely.box(x, y, x + 1, y + 1) for x in range(2) for y in range(2)]
    table = gpd.GeoDataFrame({"value": [1.1, 1.2, 1.3, 9.5]}, geometry=cells)
    result = cluster(table, by="value", connectivity="polygons", k=2)
    assert outlines(result).area.tolist() == [3, 1]


def test_a_plain_table_has_no_shapes():
    result = cluster(pd.DataFrame({"a": [1.5, 2, 9]}), by="a", k=2)
    assert center_points(result) is outlines(result) is radius_circles(result) is None


def test_the_outline_of_a_ring_has_a_hole_and_holds_every_member():
    random = np.random.default_rng(0)
    turns = random.uniform(0, 2 * np.pi, 4000)
    ring = 5 * np.column_stack([np.cos(turns), np.sin(turns)]) + random.normal(0, 0.2, (4000, 2))
    result = cluster(
        points([*ring, *random.normal(15, 1, (3000, 2))]), method="concentrations", k=2
    )
    around, heap = outlines(result).geometry
    assert not around.contains(shapely.Point(0, 0)) and not heap.interiors
    assert result.table[result.labels.eq(1).fillna(False)].intersects(around).all()
