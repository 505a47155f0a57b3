import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

import archclust as ac
from archclust.features.spatial.projection import EARTH_RADIUS


@pytest.fixture(scope="module")
def scatter():
    return gpd.GeoSeries.from_xy(*np.random.default_rng(0).uniform(0, 100, (2, 300)))


def test_two_planted_scales_show_as_steps():
    hamlets = np.add.outer(np.add.outer([0, 1000], [0, 50, 100]), [0, 1, 2, 3]).ravel()
    sites = gpd.GeoSeries.from_xy([*hamlets, 5000], np.zeros(25))
    found = ac.percolation(sites, radii=[0.5, 1, 46, 47, 897])
    assert found.curve["clusters"].tolist() == [0, 6, 6, 2, 1]
    assert found.curve["largest"].tolist() == [0, 4, 4, 12, 24]
    assert found.at(47).status.iloc[-1] == "noise"
    assert found.at(0.5).k == 0
    assert ac.percolation(sites).curve["largest_share"].iloc[-1] == 1


@pytest.mark.parametrize("radius", [2, 5, 7])
def test_it_is_dbscan_with_two_rows(scatter, radius):
    expected = DBSCAN(radius, min_samples=2).fit_predict(scatter.get_coordinates())
    found = ac.percolation(scatter).at(radius)
    assert np.array_equal(found.codes < 0, expected < 0)
    assert adjusted_rand_score(found.codes, expected) == 1


@pytest.mark.parametrize("min_size", [1, 5])
def test_the_curve_is_that_of_the_clusters(scatter, min_size):
    found = ac.percolation(scatter, radii=[4, 6, 8], min_size=min_size)
    for radius, row in found.curve.iterrows():
        sizes = found.at(radius).sizes
        expected = [len(sizes), sizes.max(), sizes.max() / 300, sizes.mean(), 300 - sizes.sum()]
        assert row.tolist() == pytest.approx(expected)


def test_a_hundred_thousand_points():
    points = gpd.GeoSeries.from_xy(*np.random.default_rng(0).uniform(0, 100_000**0.5, (2, 100_000)))
    # Random points of unit density join up at a radius of about 1.2.
    below, above = ac.percolation(points, radii=[1.1, 1.3]).curve["largest_share"]
    assert below < 0.1 < 0.8 < above


@pytest.mark.parametrize("options", [{"radii": [-1]}, {"radii": []}, {"min_size": 0}])
def test_bad_settings_are_refused(scatter, options):
    with pytest.raises(ac.InputError):
        ac.percolation(scatter, **options)


def test_nerd_on_the_globe(shared):
    dates = ac.read(shared / "field/nerd/nerd.csv")
    sites = dates.drop_duplicates("geometry")
    assert ac.percolation(dates).curve.equals(ac.percolation(sites).curve)
    radians = np.radians(sites.get_coordinates()[["y", "x"]])
    expected = DBSCAN(30_000 / EARTH_RADIUS, min_samples=2, metric="haversine").fit_predict(radians)
    assert adjusted_rand_score(ac.percolation(sites).at(30_000).codes, expected) == 1


def test_rows_on_one_spot_are_one_site_unless_min_size_is_given():
    dates = pd.DataFrame({"x": [900, 500, 900, 501, 900], "y": [300] * 5})
    assert ac.percolation(dates).at(2).labels.fillna(0).tolist() == [0, 1, 0, 1, 0]
    assert ac.percolation(dates, min_size=2).at(2).labels.tolist() == [1, 2, 1, 2, 1]
    assert ac.percolation(dates.iloc[[0, 2]]).curve["clusters"].tolist() == [0]
