"""What holds for every method, through `cluster`."""

import dataclasses
import pickle

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from sklearn import cluster as peers
from sklearn.metrics import adjusted_rand_score

import archclust as ac
from archclust.methods import METHODS

WITH_K = [name for name, method in METHODS.items() if method.sweep]
TRUTH = np.repeat([0, 1, 2], [30, 20, 15])


def blobs(seed=0):
    middles = np.array([[0, 0], [12, 0], [4, 11]])
    return middles[TRUTH] + np.random.default_rng(seed).normal(size=(len(TRUTH), 2))


def run(points, method, k=3, **keywords):
    if method == "mona":
        ranks = points.argsort(axis=0).argsort(axis=0)
        points, keywords["kind"] = 1 * np.hstack([ranks > 20, ranks > 40]), "presence"
    else:
        points = gpd.GeoDataFrame(geometry=shapely.points(points))
    return ac.cluster(points, method=method, k=k if method in WITH_K else None, **keywords)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6), k=st.integers(2, 4), scale=st.sampled_from([1e-3, 64.0]))
def test_shift_scale_and_threads_change_nothing(method, seed, k, scale):
    points = blobs(seed)
    before = points.copy()
    result = run(points, method, k, threads=1)
    assert result.labels.equals(run(points * scale + 5e5 * scale, method, k, threads=3).labels)
    assert np.array_equal(points, before)
    assert result.sizes.is_monotonic_decreasing
    if method in WITH_K:
        assert sorted(set(result.labels)) == list(range(1, k + 1))


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"mona", "concentrations"}))
def test_every_method_finds_and_tests_planted_groups(method):
    result = ac.cluster(blobs(), method=method, transform="none", ks=4, replicates=39)
    assert (result.k, result.test.verdict) == (3, "separated")
    found = result.labels.notna()
    assert found.mean() > 0.8
    assert (result.labels[found] == TRUTH[found] + 1).all()


@pytest.mark.parametrize("method", ["single", "complete", "average", "ward", "centroid", "median"])
def test_trees_are_scipys(method):
    points = np.random.default_rng(1).normal(size=(80, 3))
    tree = ac.cluster(points, transform="none", method=method, k=4).tree
    np.testing.assert_allclose(tree, hierarchy.linkage(points, method), atol=1e-9)


def test_own_starting_centers_with_lloyd_are_scikit_learns():
    points = np.random.default_rng(2).normal(size=(300, 3))
    result = ac.cluster(points, transform="none", algorithm="lloyd", initial_centers=points[:5])
    peer = peers.KMeans(5, init=points[:5], tol=0).fit(points)
    assert result.objective == pytest.approx(peer.inertia_)
    assert adjusted_rand_score(result.labels, peer.labels_) == 1


def test_starting_centers_are_in_the_tables_units():
    table = pd.DataFrame(blobs() * [1, 100] + 500, columns=["a", "b"])
    first = ac.cluster(table, by="a:b", k=3)
    again = ac.cluster(table, by="a:b", initial_centers=first.centers, max_iterations=2)
    assert again.labels.equals(first.labels)


def test_the_iteration_limit_says_when_it_was_hit():
    points = np.random.default_rng(3).random((3000, 2))
    assert any("limit" in note for note in ac.cluster(points, k=20, max_iterations=1).notes)
    assert not any("limit" in note for note in ac.cluster(points, k=20).notes)


def test_noise_is_kept_apart_from_rows_left_out():
    points = np.vstack([blobs(), [[40, 40], [np.nan, 0]]])
    result = ac.cluster(points, transform="none", method="dbscan", eps=2, min_size=4, k=None)
    assert result.status.iloc[-2:].tolist() == ["noise", "missing 0"]
    assert result.labels.iloc[-2:].isna().all()
    peer = peers.DBSCAN(2, min_samples=4).fit_predict(points[:-1])
    assert adjusted_rand_score(result.labels.iloc[:-1].fillna(0), peer) == 1


def test_a_tree_is_cut_again_by_k_or_height():
    result = ac.cluster(blobs(), transform="none", method="average", k=5)
    assert result.cut(3).labels.tolist() == (TRUTH + 1).tolist()
    assert result.cut(height=7).k == 3
    assert ac.cluster(blobs(), transform="none", method="average", height=7).k == 3


def test_labels_are_on_the_inputs_index_and_the_result_is_frozen():
    table = pd.DataFrame(blobs(), [f"find {row % 60}" for row in range(65)], ["a", "b"])
    result = ac.cluster(table, by=[" A", "B "], method="kmedoids", k=3)
    assert result.labels.index.equals(table.index)
    assert result.labels.dtype == "Int64"
    assert result.medoids.isin(table.index).all()
    assert result.test is result.tree is result.membership is None
    pd.testing.assert_frame_equal(
        result.centers, table.groupby(TRUTH + 1).mean(), check_names=False, check_index_type=False
    )
    table.iloc[0, 0] = 999
    assert result.table.iloc[0, 0] != 999
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.k = 2
    assert pickle.loads(pickle.dumps(result)).labels.equals(result.labels)


def test_settings_repeat_the_analysis(sample_sites):
    points = ac.read(sample_sites / "projectile_points.csv")
    result = ac.cluster(points, by="Length:Weight", transform=["log", "zscore", "pca"], seed=4)
    again = ac.cluster(points, **result.settings)
    assert again.labels.equals(result.labels)
    assert again.test.p_value == result.test.p_value


def test_it_prints_text_as_text():
    table = pd.DataFrame(blobs(), columns=["<b>", "b"])
    result = ac.cluster(table, by=list(table), k=3)
    assert "3 clusters by kmeans" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()


MIXED = pd.DataFrame({"a": np.arange(12.0), "b": np.arange(12.0) % 5, "c": list("pqr") * 4})


@pytest.mark.parametrize(
    ("keywords", "way_out"),
    [
        ({"by": "a:c", "method": "kmeans"}, "kmedoids"),
        ({"by": "a:c", "method": "cmeans"}, "fanny"),
        ({"by": "a:b", "method": "mona"}, "diana"),
        ({"by": "a:c", "metric": "euclidean"}, "gower"),
        ({"by": "a:b", "fuzziness": 2}, "fanny and cmeans"),
        ({"by": "a:b", "method": "ward", "starts": 3}, "does not apply to ward"),
        ({"by": "a:b", "method": "dbscan"}, "k does not apply"),
        ({"by": "a:b", "method": "ward", "height": 1}, "k does not apply"),
        ({"by": "a:b", "method": "wart"}, "Did you mean 'ward'"),
        ({"by": "a:b", "location_weight": 0.5}, "geometry"),
        ({"by": "a:b", "transform": ["zscore", "log"]}, "positive"),
        ({"by": "a:b", "sequence": "b"}, "repeats"),
        ({"by": "a:b", "k": 2.5}, "whole number"),
        ({"by": "a:b", "k": 0}, "whole number"),
        ({"by": "a:b", "seed": -1}, "seed"),
        ({"by": "z"}, "'z'"),
        ({}, "by"),
    ],
)
def test_mistakes_are_refused_with_a_way_out(keywords, way_out):
    with pytest.raises(ac.InputError, match=way_out):
        ac.cluster(MIXED, **{"k": 2, **keywords})


def test_a_matrix_too_large_is_refused_with_methods_that_need_none():
    points = np.random.default_rng(0).random((600_000, 2))
    for refused in (
        lambda: ac.cluster(points, method="average", k=2),
        lambda: ac.distances(points),
    ):
        with pytest.raises(ac.InputError, match="ward"):
            refused()


@pytest.mark.parametrize("method", ["dbscan", "hdbscan"])
def test_density_methods_do_not_take_grid_squares_for_clusters(method):
    random = np.random.default_rng(0)
    heaps = [random.normal(middle, 1, (200, 2)) for middle in [(3, 3), (12, 4)]]
    squares = np.floor(np.vstack([*heaps, random.uniform(0, (16, 8), (200, 2))]))
    assert ac.cluster(squares, kind="location", method=method, k=None).k == 2


def test_a_density_method_clusters_a_table_too_small_to_test():
    result = ac.cluster([0, 1, 2, 10, 11, 50], transform="none", method="dbscan", eps=2, min_size=2)
    assert result.sizes.tolist() == [3, 2]
    assert result.test is None


@pytest.mark.parametrize(
    "name", ["describe", "silhouette", "stability", "ordination", "randomization_test", "assign"]
)
def test_a_table_is_refused_where_a_result_belongs(name):
    with pytest.raises(ac.InputError, match=f"{name} takes the result of cluster"):
        getattr(ac, name)(pd.DataFrame({"a": [1, 2]}))


def test_a_large_tree_is_cut_where_the_tested_groups_appear():
    points = np.random.default_rng(0).random((60_000, 2))
    points[::2, 0] += 2
    points[:9] = [(1 + step / 9, 0.5) for step in range(1, 9)] + [(0.5, 1.2)]  # A bridge; a stray.
    result = ac.cluster(points, transform="none", method="single", replicates=19)
    assert result.sizes.min() > 29_900
    assert (result.k, result.test.verdict, result.status[8]) == (2, "separated", "noise")
    assert ac.silhouette(result, sample=100).count() == 100
    assert ac.plot.render("silhouette", result, "svg").startswith(b"<svg")


def test_dbscan_takes_billions_of_neighbors():
    points = np.random.default_rng(0).normal(size=(80_000, 2)) + np.tile([[0], [99]], (40_000, 1))
    result = ac.cluster(points, method="dbscan", eps=20, transform="none", k=None)
    assert result.labels.tolist() == [1, 2] * 40_000


def test_small_density_clusters_are_not_blamed_on_chaining():
    points = np.random.default_rng(0).random((20_000, 2))
    keywords = {"method": "dbscan", "eps": 0.004, "min_size": 4, "replicates": 19}
    result = ac.cluster(points, transform="none", **keywords)
    assert result.sizes.min() * result.test.rows < len(points)
    assert not any("chains" in note for note in result.notes)
