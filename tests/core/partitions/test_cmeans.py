import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from archclust.core.partitions.fuzzy import cmeans
from archclust.errors import InputError


@pytest.mark.parametrize(
    ("rows", "exponent"), [(70, 2), (70, 1.5), (70, 1.3), (70, 3), (90_000, 2)]
)
def test_meets_bezdeks_conditions_on_any_threads(rows, exponent):
    points, planted = make_blobs(rows, 6, centers=4, random_state=0)
    points[1], planted[1] = points[0], planted[0]
    fit = cmeans(points, 4, exponent=exponent, threads=1)
    weights = fit.membership**exponent
    squares = cdist(points, weights.T @ points / weights.sum(axis=0)[:, None], "sqeuclidean")
    shares = squares ** (-1 / (exponent - 1))
    np.testing.assert_allclose(fit.membership, shares / shares.sum(axis=1)[:, None], atol=1e-7)
    assert fit.converged
    assert fit.objective == pytest.approx((weights * squares).sum())
    assert adjusted_rand_score(planted, fit.membership.argmax(axis=1)) == 1
    np.testing.assert_equal(cmeans(points, 4, exponent=exponent, threads=3), fit)


def test_shifting_and_rescaling_change_nothing():
    points = make_blobs(80, 2, random_state=1)[0]
    near, far = cmeans(points, 3, starts=1), cmeans(points / 100 + 6.5e6, 3, starts=1)
    np.testing.assert_allclose(far.membership, near.membership, atol=1e-6)


@pytest.mark.parametrize("exponent", [1.001, 2])
def test_rows_on_the_centers_belong_to_them_wholly(exponent):
    fit = cmeans(np.array([[0.0], [0.0], [5.0], [20.0]]), 3, exponent=exponent)
    assert (fit.membership.max(axis=1).tolist(), fit.objective) == ([1, 1, 1, 1], 0)


def test_one_cluster_holds_everything():
    fit = cmeans(np.array([[0.0], [1.0], [-1.0]]), 1)
    assert (fit.membership.tolist(), fit.objective, fit.converged) == ([[1], [1], [1]], 2, True)


def test_says_when_the_iteration_limit_is_hit():
    fit = cmeans(np.random.default_rng(2).random((99, 2)), 5, max_iterations=3)
    assert (fit.converged, fit.iterations) == (False, 3)


@pytest.mark.parametrize("exponent", [1, 0.5, np.nan, np.inf])
def test_the_exponent_must_be_above_one(exponent):
    with pytest.raises(InputError, match="above 1"):
        cmeans(np.eye(3), 2, exponent=exponent)
