import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import archclust as ac

IDS = ["a", "b", "c"]
SQUARE = pd.DataFrame([[0, 1, 9], [1, 0, 8], [9, 8, 0]], IDS, IDS, dtype=float)


def test_the_matrix_carries_the_rows_ids():
    table = pd.DataFrame({"find_id": IDS, "length": [0, 1, 9]})
    found = ac.distances(table, by="length", transform="none").to_frame()
    pd.testing.assert_frame_equal(found, SQUARE, check_names=False)


@pytest.mark.parametrize(
    "square",
    [
        SQUARE.reset_index(),
        SQUARE[["c", "a", "b"]],
        SQUARE.where(np.tri(3, k=-1, dtype=bool)),
        SQUARE.to_numpy(),
    ],
)
def test_own_matrices_as_people_keep_them(square):
    assert ac.Distances.from_frame(square).condensed.tolist() == [1, 9, 8]


@pytest.mark.parametrize(
    ("square", "cause"),
    [
        (SQUARE + np.tri(3, k=-1), "way back"),
        (-SQUARE, "0 or more"),
        (SQUARE.replace(9, np.nan), "a to c"),
        (10 - SQUARE, "similarities"),
        (SQUARE[["a"]], "square"),
        (SQUARE.set_axis(list("abx"), axis=1), "x"),
    ],
)
def test_what_is_no_matrix_of_distances_is_refused(square, cause):
    with pytest.raises(ac.InputError, match=cause):
        ac.Distances.from_frame(square)


def test_own_distances_are_matched_to_a_layer():
    points = shapely.points(np.arange(4), 0)
    sites = gpd.GeoDataFrame({"site": ["C", "d", "a", "b"]}, geometry=points)
    result = ac.cluster(ac.Distances.from_frame(SQUARE, sites), k=2)
    assert result.labels.tolist() == [2, pd.NA, 1, 1]
    assert result.status[1] == "not in the matrix"


def test_own_distances_are_tested_on_principal_coordinates():
    points = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([[0], [7]], 30, axis=0)
    own = ac.Distances.from_frame(ac.distances(points).to_frame())
    result = ac.cluster(own, replicates=99)
    assert (result.settings.method, result.k, result.test.verdict) == ("kmedoids", 2, "separated")
    with pytest.raises(ac.InputError, match="kmedoids"):
        ac.cluster(own, method="kmeans", k=2)
