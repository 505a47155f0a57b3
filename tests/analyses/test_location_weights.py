import geopandas as gpd
import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

import archclust as ac


@pytest.fixture(scope="module")
def pits():
    a, b, x, y = np.random.default_rng(0).normal(size=(4, 40))
    return gpd.GeoDataFrame({"a": a, "b": b + x}, geometry=gpd.points_from_xy(100 * x, 100 * y))


def explained(apart, labels):
    squares = squareform(apart) ** 2
    members = [labels == label for label in set(labels)]
    within = sum(squares[np.ix_(rows, rows)].sum() / rows.sum() for rows in members)
    return 1 - within / (squares.sum() / len(labels))


@pytest.mark.parametrize(("metric", "name"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_the_curve_is_that_of_ward_on_mixed_distances(pits, metric, name):
    options = {"transform": "none", "metric": metric, "method": "ward", "k": 4}
    curve = ac.weight_curve(ac.cluster(pits, by=["a", "b", "geometry"], **options), [0, 0.3, 1])
    parts = [
        apart / apart.max()
        for apart in (pdist(pits[["a", "b"]], name), pdist(pits.get_coordinates()))
    ]
    for weight, row in curve.iterrows():
        mixed = np.sqrt((1 - weight) * parts[0] ** 2 + weight * parts[1] ** 2)
        labels = fcluster(linkage(mixed, "ward"), 4, "maxclust")
        assert row.tolist()[:2] == pytest.approx([explained(apart, labels) for apart in parts])
    assert curve["attribute_fit_normalized"][0] == curve["compactness_normalized"][1] == 1


def test_it_needs_attributes_and_location(pits):
    with pytest.raises(ac.InputError, match="geometry"):
        ac.weight_curve(ac.cluster(pits, by="a", k=2))
    with pytest.raises(ac.InputError, match="from 0 to 1"):
        ac.weight_curve(ac.cluster(pits, by=["a", "geometry"], k=2), [2])
