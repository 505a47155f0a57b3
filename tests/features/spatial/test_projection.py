import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import CRS, Geod
from sklearn.metrics.pairwise import haversine_distances

import archclust as ac
from archclust.features.spatial.projection import EARTH_RADIUS, Projection, longitudes_and_latitudes


def layer(points, crs=None):
    return gpd.GeoDataFrame(geometry=shapely.points(points), crs=crs)


@pytest.mark.parametrize(("crs", "metres"), [(None, 5), (32632, 5), (2263, 5 * 1200 / 3937)])
def test_planar_distances_are_in_metres_or_grid_units(crs, metres):
    assert ac.distances(layer([(1000, 1000), (1003, 1004)], crs)).condensed == pytest.approx(metres)


@pytest.mark.parametrize("crs", [4326, 3857, 3395])
def test_degrees_and_world_projections_are_on_the_globe(crs):
    degrees = np.random.default_rng(0).uniform((-180, -80), (180, 80), (30, 2))
    expected = haversine_distances(np.radians(degrees[:, ::-1])) * EARTH_RADIUS
    found = ac.distances(layer(degrees, 4326).to_crs(crs)).to_frame()
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_the_pole_is_nothing_special():
    sites = layer([(0, 89.9), (180, 89.9), (90, 89.9), (-90, 89.9), (0, 80), (1, 80)], 4326)
    assert ac.cluster(sites, k=2).centers.loc[1, "y"] == pytest.approx(90)


def test_the_plane_and_the_layer_lead_back_to_the_same_points():
    sites = layer([(179.5, -17), (-179.2, -16), (178, -19)], 4326).geometry
    projection = Projection.fit(sites)
    assert projection.unflatten(projection.flatten(sites)).geom_equals_exact(sites, 1e-9).all()


def test_z_counts_only_when_asked():
    finds = layer([(0, 0, 0), (3, 4, 12)])
    assert ac.distances(finds).condensed == pytest.approx(5)
    assert ac.distances(finds, use_z=True).condensed == pytest.approx(13)
    with pytest.raises(ac.InputError, match="no z"):
        ac.distances(layer([(0, 0), (1, 1)]), use_z=True)


def test_shapes_are_at_their_centroids_or_edge_to_edge():
    squares = gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 2, 2), shapely.box(5, 0, 9, 2)])
    assert ac.distances(squares).condensed == pytest.approx(6)
    assert ac.distances(squares, metric="edge").condensed == pytest.approx(3)


def test_coordinate_columns_are_location_and_are_not_rescaled():
    table = pd.DataFrame({"North": [0.0, 0, 1, 1], "East": [0.0, 100, 0, 100]})
    for by in (None, ["North", "East"]):
        result = ac.cluster(table, by=by, k=2)
        assert (result.settings.kind, result.objective) == ("location", 1)
        assert result.centers.loc[2].to_dict() == {"East": 100, "North": 0.5}
        assert result.rms_radius.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("crs", "place"),
    [
        *((crs, (18.07, 59.33)) for crs in (6933, "ESRI:54030", "ESRI:54009", 3034, 3413, 32626)),
        (3035, (-9, 39)),
        (27572, (3, 30)),
        ("+proj=cea +lat_ts=30 +units=ft", (18.07, 59.33)),
        (3395, (179.995, 1)),
    ],
)
def test_distances_are_the_grounds_whatever_the_projection_is_called(crs, place):
    others = [Geod(ellps="WGS84").fwd(*place, bearing, 1000)[:2] for bearing in (90, 0)]
    sites = layer([place, *others], 4326).to_crs(crs)
    assert ac.distances(sites).condensed == pytest.approx([1000, 1000, 1414.2], rel=0.006)
    projection = Projection.fit(sites.geometry)
    back = projection.coordinates(projection.places(sites.geometry))
    np.testing.assert_allclose(back, shapely.get_coordinates(sites.geometry), rtol=0, atol=0.5)


@pytest.mark.parametrize(
    ("crs", "corner"),
    [
        (2218, (500_000, 7_800_000)),
        (3052, (500_000, 500_000)),
        (2048, (50_000, 3_750_000)),
        (5513, (1_050_000, 740_000)),
        (7405, (412_000, 156_000)),
        (2154, (0, 0)),
    ],
)
def test_true_grids_site_grids_and_those_without_a_formula_keep_their_metres(crs, corner):
    sites = layer(np.add(corner, [(0, 0), (30, 40)]), crs)
    assert ac.distances(sites).condensed.tolist() == [50]


def test_a_crs_without_a_formula_has_no_longitudes():
    assert np.isnan(longitudes_and_latitudes(np.array([[5e5, 5e5]]), CRS(3052))).all()


def test_a_mistyped_point_does_not_decide_the_scale():
    points = np.random.default_rng(0).normal((512_000, 4_165_000), 50, (30, 2))
    points[0, 0] *= 10
    assert Projection.fit(layer(points, 32634).geometry).kind == "projected"
