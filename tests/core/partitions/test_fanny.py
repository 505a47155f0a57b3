import numpy as np
import pytest
from sklearn.datasets import make_blobs

from archclust.core.distances import computed, square
from archclust.core.partitions import fuzzy as module
from archclust.core.partitions.fuzzy import cmeans, fanny

POINTS = make_blobs(60, 3, centers=3, cluster_std=3, random_state=0)[0]


def objective(matrix, membership, exponent):
    return sum(
        weights @ matrix @ weights / (2 * weights.sum()) for weights in membership.T**exponent
    )


def test_on_squared_distances_it_is_cmeans():
    fit, expected = fanny(computed(POINTS, "sqeuclidean"), 3), cmeans(POINTS, 3)
    assert fit.objective == pytest.approx(expected.objective)
    np.testing.assert_allclose(np.sort(fit.membership), np.sort(expected.membership), atol=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "braycurtis"])
def test_no_nearby_memberships_are_better(metric):
    source, random = computed(np.abs(POINTS), metric), np.random.default_rng(0)
    fit, matrix = fanny(source, 4, exponent=1.4), square(source)
    assert fit.converged
    np.testing.assert_allclose(fit.membership.sum(axis=1), 1)
    assert fit.objective == pytest.approx(objective(matrix, fit.membership, 1.4))
    for _ in range(50):
        nearby = fit.membership * random.uniform(0.9999, 1.0001, fit.membership.shape)
        assert objective(matrix, nearby / nearby.sum(axis=1)[:, None], 1.4) > fit.objective


def test_the_same_without_a_matrix_and_on_any_threads(monkeypatch):
    source = computed(make_blobs(1700, 8, centers=3, random_state=0)[0])
    fit = fanny(source, 3, exponent=1.3, threads=1)
    monkeypatch.setattr(module, "_KEPT_ROWS", 0)
    np.testing.assert_equal(fanny(source, 3, exponent=1.3, threads=3), fit)


@pytest.mark.parametrize("exponent", [1.001, 2])
def test_as_many_clusters_as_distinct_rows(exponent):
    fit = fanny(computed(np.array([[0.0], [0.0], [5.0], [20.0]])), 3, exponent=exponent)
    assert (fit.membership.max(axis=1).tolist(), fit.objective) == ([1, 1, 1, 1], 0)


def test_says_when_the_iteration_limit_is_hit():
    fit = fanny(computed(POINTS), 3, max_iterations=3)
    assert (fit.converged, fit.iterations) == (False, 3)
