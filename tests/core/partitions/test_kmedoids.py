from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from archclust.core.distances import computed, square, stored
from archclust.core.partitions.kmedoids import kmedoids, sweep
from archclust.errors import InputError


def cost(matrix, labels):
    """The sum of distances to the best medoid of each cluster."""
    return sum(matrix[np.ix_(labels == c, labels == c)].sum(axis=0).min() for c in set(labels))


@given(st.integers(0, 10**6), st.integers(1, 13), st.integers(1, 4))
def test_finds_the_best_of_all_sets_of_medoids(seed, rows, k):
    points = np.random.default_rng(seed).integers(0, 5, (rows, 2)) * 1.0
    distinct, matrix = len(np.unique(points, axis=0)), cdist(points, points, "cityblock")
    k = min(k, distinct)
    fit = kmedoids(computed(points, "manhattan"), k, seed=seed)
    assert fit.objective == min(
        matrix[:, c].min(axis=1).sum() for c in combinations(range(rows), k)
    )
    assert fit.objective == matrix[np.arange(rows), fit.medoids[fit.labels]].sum()
    assert fit.labels[fit.medoids].tolist() == list(range(k))
    assert len(np.unique(np.column_stack([points, fit.labels]), axis=0)) == distinct
    assert fit.sample_size is None


@pytest.mark.parametrize("rows", [700, 2100])
def test_no_swap_gains_whatever_the_source_and_threads(rows):
    points = make_blobs(rows, 4, centers=3, cluster_std=4, random_state=0)[0]
    fit, matrix = kmedoids(computed(points), 4, starts=2, threads=1), square(computed(points))
    for leaving in range(4):
        others = matrix[np.delete(fit.medoids, leaving)].min(axis=0)
        assert np.minimum(matrix, others).sum(axis=1).min() >= fit.objective * (1 - 1e-11)
    np.testing.assert_equal(kmedoids(stored(matrix), 4, starts=2, threads=3), fit)


def test_as_many_medoids_as_rows():
    for seed in range(10):
        fit = kmedoids(computed(np.array([[0.0], [5.0], [20.0]])), 3, seed=seed)
        assert (sorted(fit.medoids), fit.objective) == ([0, 1, 2], 0)


def test_too_few_distinct_rows_are_refused():
    with pytest.raises(InputError, match="only 2 distinct rows"):
        kmedoids(computed(np.array([[1.0], [1.0], [1.0], [6.0]])), 3)


def test_a_very_large_table_is_sampled_and_keeps_its_rare_rows():
    points = np.zeros((300_000, 1))
    points[[5, 77_777, 299_999], 0] = 1, 2, 3
    fit = kmedoids(computed(points), 4)
    assert (fit.sample_size, fit.objective) == (30_000, 0)
    assert sorted(np.bincount(fit.labels)) == [1, 1, 1, 299_997]


@pytest.mark.parametrize(("rows", "starts"), [(90, 1), (90, 3), (800, 1)])
def test_sweep_comes_close_to_the_full_search(rows, starts):
    source, ks = computed(np.random.default_rng(1).normal(size=(rows, 3))), np.array([1, 2, 3, 6])
    labels = sweep(source, ks, starts, 0)
    assert (labels.shape, labels.dtype) == ((4, rows), np.int16)
    for k, line in zip(ks, labels, strict=True):
        assert set(line) == set(range(k))
        assert cost(square(source), line) <= 1.03 * kmedoids(source, k, starts=5).objective


@pytest.mark.parametrize(("values", "most"), [([4.0] * 5, 1), ([1.0, 2, 1, 9, 2], 3)])
def test_sweep_leaves_clusters_unused_beyond_the_distinct_rows(values, most):
    labels = sweep(computed(np.array(values)[:, None]), np.arange(1, 9), 2, -7)
    assert [len(set(line)) for line in labels] == [min(k, most) for k in range(1, 9)]
