"""Cases that other tools get wrong."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import archclust as ac


def bare(values, **keywords):
    return ac.cluster(values, transform="none", **keywords)


def groups(result):
    return sorted(
        sorted(rows + 1) for rows in result.labels.groupby(result.labels).indices.values()
    )


def layer(points, crs=None, **columns):
    shapes = [None if point is None else shapely.Point(point) for point in points]
    return gpd.GeoDataFrame(columns, geometry=shapes, crs=crs)


@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "ward", "average", "diana"])
def test_clusters_cross_180_degrees(method):
    sites = layer([(x, -17) for x in (179.8, -179.8, 170, 170.4)], 4326)
    result = ac.cluster(sites, k=2, method=method)
    assert groups(result) == [[1, 2], [3, 4]]
    assert abs(result.centers.loc[1, "x"]) == pytest.approx(180)


def test_large_northings_keep_their_centimetres():
    sites = layer([(5e5, 6500000.10), (5e5, 6500000.12)], 32632)
    assert ac.distances(sites).condensed[0] == pytest.approx(0.02, abs=1e-8)


def test_a_row_without_geometry_stays_and_says_why():
    result = ac.cluster(layer([(0, 0), (0, 1), None, (9, 9)]), k=2)
    assert result.labels.tolist() == [1, 1, pd.NA, 2]
    assert result.status.tolist() == ["clustered", "clustered", "no geometry", "clustered"]


@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "ward", "diana", "fanny", "gmm"])
def test_equal_rows_are_never_split(method):
    with pytest.raises(ac.InputError, match="2 distinct rows"):
        bare([1, 1, 1, 6], k=3, method=method)
    assert groups(bare([1, 1, 1, 6], k=2, method=method)) == [[1, 2, 3], [4]]


def test_rows_that_a_transform_makes_equal_are_not_distinct():
    with pytest.raises(ac.InputError, match="2 distinct rows"):
        ac.cluster([[1, 2, 4], [3, 6, 12], [7, 14, 28], [5, 1, 1]], transform="clr", k=3)


def test_medoids_differ():
    for seed in range(5):
        result = bare([0, 5, 20], method="kmedoids", k=3, seed=seed)
        assert (sorted(result.medoids), result.objective) == ([0, 1, 2], 0)


def test_centroid_trees_are_cut_by_merge_order():
    result = bare([(0, 0), (10, 0), (5, 9), (40, 0)], method="centroid", k=3)
    assert groups(result) == [[1, 2], [3], [4]]


def test_a_tied_cut_is_noted():
    result = bare([0, 1, 2, 3], method="single", k=2)
    assert result.k == 2
    assert any("tied" in note for note in result.notes)


def test_a_distance_matrix_is_not_clustered_as_rows():
    square = pd.DataFrame([[0, 1, 9], [1, 0, 8], [9, 8, 0]], list("abc"), list("abc"))
    result = ac.cluster(ac.Distances.from_frame(square), method="ward", k=2)
    np.testing.assert_allclose(result.tree[:, 2], [1, 9.815], atol=5e-4)
    assert result.labels.to_dict() == {"a": 1, "b": 1, "c": 2}
    for data, keywords in ((square, {"by": "a:c"}), (square.to_numpy(), {})):
        with pytest.raises(ac.InputError, match="from_frame"):
            bare(data, method="ward", k=2, **keywords)


def test_gower_names_rows_that_share_no_variable():
    with pytest.raises(ac.InputError, match="rows 1 and 2"):
        ac.distances([(10, np.nan), (np.nan, 2), (30, 6)], metric="gower")


def test_constant_column_empty_counts_and_log_of_zero():
    table = pd.DataFrame({"a": [0, 2, 9, 8], "b": [0, 5, 1, 0], "same": 3})
    dropped = ac.cluster(table, by=["a", "b", "same"], kind="measurements", k=2)
    assert list(dropped.centers) == ["a", "b"]
    assert any("same" in note and "constant" in note for note in dropped.notes)
    assert ac.cluster(table, by="a:b", kind="counts", k=2).status[0] == "all counts are zero"
    with pytest.raises(ac.InputError, match="Column a holds 0 in row 1"):
        ac.cluster(table, by="a:b", transform="log", k=2)


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_location_weight_runs_from_attributes_to_location(metric):
    finds = layer([(500000 + x, 0) for x in (0, 10, 400, 410)], 32632, Length=[1, 9, 1, 9])
    for weight, expected in [(0, [1, 3]), (0.2, [1, 3]), (0.8, [1, 2]), (1, [1, 2])]:
        keywords = {"metric": metric, "location_weight": weight}
        assert groups(ac.cluster(finds, by=["Length", "geometry"], k=2, **keywords))[0] == expected


def test_fanny_finds_an_exponent_that_works(shared):
    pottery = ac.read(shared / "reference/tables/roman_pottery.csv")
    result = ac.cluster(pottery, by="Al2O3:BaO", method="fanny", k=3)
    assert result.settings.fuzziness < 2
    assert result.partition_coefficient > 0.5
    assert any("exponent" in note for note in result.notes)
    with pytest.raises(ac.InputError, match="collapse"):
        ac.cluster(pottery, by="Al2O3:BaO", method="fanny", k=3, fuzziness=2)


def test_counts_follow_phase_not_sample_size(shared):
    pits = ac.read(shared / "reference/tables/michelsberg.csv")
    result = ac.cluster(pits, by="to3:t1a", k=4)
    assert result.settings.kind == "counts"
    assert ac.compare(result, "mbk_phase").adjusted_rand == pytest.approx(0.35, abs=0.05)
