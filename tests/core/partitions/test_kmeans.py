import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from archclust.core.partitions.kmeans import kmeans, sweep
from archclust.errors import InputError


def within_squares(points, labels):
    return sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in set(labels))


def assert_no_transfer_gains(points, fit):
    sizes, own = np.bincount(fit.labels), (np.arange(len(points)), fit.labels)
    squares = ((points[:, None] - fit.centers) ** 2).sum(axis=2)
    savings = (squares * sizes / np.maximum(sizes - 1, 1))[own]
    costs = squares * sizes / (sizes + 1)
    costs[own] = np.inf
    assert (costs.min(axis=1) >= savings * (1 - 1e-9)).all()


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 5), st.integers(1, 12))
@pytest.mark.parametrize("algorithm", ["hartigan", "lloyd"])
def test_exactly_k_clusters_that_never_split_equal_rows(algorithm, seed, rows, columns, k):
    points = np.random.default_rng(seed).integers(0, 4, (rows, columns)) * 1.0
    points.setflags(write=False)
    distinct = len(np.unique(points, axis=0))
    k = min(k, distinct)
    fit = kmeans(points, k, seed=seed, starts=2, algorithm=algorithm)
    assert set(fit.labels) == set(range(k))
    assert len(np.unique(np.column_stack([points, fit.labels]), axis=0)) == distinct
    assert fit.converged
    assert fit.objective == pytest.approx(within_squares(points, fit.labels), abs=1e-9)
    means = [points[fit.labels == cluster].mean(axis=0) for cluster in range(k)]
    np.testing.assert_allclose(fit.centers, means, atol=1e-12)


@pytest.mark.parametrize(("rows", "k"), [(300, 7), (3000, 100), (30_000, 6)])
def test_rests_below_scikit_learn_on_any_threads(rows, k):
    points = make_blobs(rows, 3, centers=k, cluster_std=3, random_state=0)[0]
    fit = kmeans(points, k, threads=1)
    assert fit.converged
    assert_no_transfer_gains(points, fit)
    assert fit.objective <= KMeans(k, n_init=3, random_state=0).fit(points).inertia_ * (1 + 1e-9)
    np.testing.assert_equal(kmeans(points, k, threads=3), fit)


def test_the_sample_of_a_large_table_keeps_tiny_remote_groups():
    cloud = np.random.default_rng(0).normal(size=(200_000, 2))
    points = np.vstack([cloud, [[900, 0], [901, 0], [0, 2000]]])
    for seed in range(3):
        assert sorted(np.bincount(kmeans(points, 3, seed=seed).labels)) == [1, 2, 200_000]


def test_shifting_and_rescaling_change_nothing():
    points = np.random.default_rng(1).normal(size=(200, 2))
    fit, far = kmeans(points, 4, starts=1), kmeans(points / 100 + [5e5, 6.5e6], 4, starts=1)
    np.testing.assert_array_equal(far.labels, fit.labels)
    assert far.objective * 100**2 == pytest.approx(fit.objective)


def test_lloyd_from_given_centers_is_scikit_learns():
    points = np.random.default_rng(2).normal(size=(400, 3)) + 10
    fit = kmeans(points, 5, algorithm="lloyd", initial_centers=points[:5])
    theirs = KMeans(5, init=points[:5], n_init=1, tol=0).fit(points)
    np.testing.assert_array_equal(fit.labels, theirs.labels_)
    assert fit.starts == 1


@pytest.mark.parametrize("algorithm", ["hartigan", "lloyd"])
@pytest.mark.parametrize("center", [0.0, 1e6])
def test_useless_starting_centers_still_give_k_clusters(algorithm, center):
    points = np.random.default_rng(3).normal(size=(50, 2))
    fit = kmeans(points, 4, algorithm=algorithm, initial_centers=np.full((4, 2), center))
    assert fit.converged
    assert set(fit.labels) == {0, 1, 2, 3}


@pytest.mark.parametrize("algorithm", ["hartigan", "lloyd"])
@pytest.mark.parametrize("given_centers", [False, True])
def test_says_when_the_iteration_limit_is_hit(algorithm, given_centers):
    points = np.random.default_rng(4).random((2000, 2))
    centers = points[:9] if given_centers else None
    fit = kmeans(points, 9, algorithm=algorithm, initial_centers=centers, max_iterations=1)
    assert not fit.converged
    assert fit.objective == pytest.approx(within_squares(points, fit.labels))


def test_rows_closer_than_rounding_still_give_k_clusters():
    assert len(set(kmeans(np.array([[1.0], [0.0], [1e-200], [2e-200]]), 4).labels)) == 4


def test_refusals():
    points = np.array([[1.0], [1.0], [1.0], [6.0]])
    with pytest.raises(InputError, match="3 clusters of 2 distinct rows"):
        kmeans(points, 3)
    with pytest.raises(InputError, match="Did you mean 'lloyd'"):
        kmeans(points, 2, algorithm="loyd")
    with pytest.raises(InputError, match="2 starting centers of 1 value"):
        kmeans(points, 2, initial_centers=np.zeros((2, 2)))


def test_sweep_is_as_good_as_fresh_starts():
    tables, ks = np.random.default_rng(5).normal(size=(30, 60, 3)), np.array([1, 2, 3, 7, 8])
    labels = sweep(tables, ks, 5, np.arange(30))
    assert (labels.shape, labels.dtype) == ((30, 5, 60), np.int16)
    for step, k in enumerate(ks):
        assert all(set(line) == set(range(k)) for line in labels[:, step])
        swept = sum(map(within_squares, tables, labels[:, step]))
        assert swept <= 1.005 * sum(kmeans(table, k, starts=5).objective for table in tables)


def test_sweep_of_a_table_depends_on_its_own_seed_only():
    tables, ks, seeds = np.random.default_rng(6).random((6, 40, 2)), np.arange(2, 9), np.arange(6)
    np.testing.assert_array_equal(
        sweep(tables, ks, 1, seeds)[4:], sweep(tables[4:], ks, 1, seeds[4:])
    )


def test_sweep_leaves_clusters_unused_beyond_the_distinct_rows():
    tables = np.array([[1.0, 1, 1, 1, 1], [1, 2, 1, 9, 2]])[:, :, None]
    labels = sweep(tables, np.arange(1, 9), 3, np.arange(2))
    assert not labels[0].any()
    assert [len(set(line)) for line in labels[1]] == [1, 2, 3, 3, 3, 3, 3, 3]
    assert within_squares(tables[1], labels[1, -1]) == 0
