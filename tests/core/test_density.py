"""DBSCAN and HDBSCAN against scikit-learn, on points and on matrices."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.metrics import adjusted_rand_score

from archclust.core.density.dbscan import dbscan
from archclust.core.density.hdbscan import hdbscan
from archclust.core.density.reachability import core_distances


def scatter(seed):
    """Blobs among noise. Every third table is rounded, which gives ties and equal rows."""
    random = np.random.default_rng(seed)
    rows, columns = random.integers(40, 1500), random.choice([1, 2, 2, 3, 9])
    points = random.normal(0, 6, (5, columns))[random.integers(5, size=rows)]
    points += random.normal(size=points.shape) * random.choice([0.7, 5], (rows, 1), p=[0.8, 0.2])
    return (points * 3).round() if seed % 3 == 0 else points


def numbered(labels):
    return np.where(labels < 0, -1, pd.factorize(labels)[0]).tolist()


@pytest.mark.parametrize("seed", range(30))
def test_dbscan_is_scikit_learns_with_borders_at_their_nearest_core(seed):
    points, size = scatter(seed), 2 + seed
    square = cdist(points, points)
    reach = core_distances(points, False, size, 2)
    assert reach == pytest.approx(np.sort(square)[:, size - 1])
    eps = np.quantile(reach, [0.2, 0.5, 0.8, 1][seed % 4]) * 1.0001 + 1e-6
    theirs = DBSCAN(eps, min_samples=size).fit(points)
    cores = theirs.core_sample_indices_
    for ours in (dbscan(points, False, eps, size, 2), dbscan(square, True, eps, size)):
        assert numbered(ours[cores]) == numbered(theirs.labels_[cores])
        assert ((ours < 0) == (theirs.labels_ < 0)).all()
        to_own = np.where(ours[:, None] == ours[cores], square[:, cores], np.inf).min(axis=1)
        assert to_own[ours >= 0] == pytest.approx(square[ours >= 0][:, cores].min(axis=1))


@pytest.mark.parametrize("seed", range(30))
def test_hdbscan_is_the_same_from_a_matrix_and_in_any_order(seed):
    points, size = scatter(seed), 5 + seed
    labels = hdbscan(points, False, size, 2)
    assert numbered(labels) == numbered(hdbscan(cdist(points, points), True, size))
    assert numbered(labels) == numbered(hdbscan(points[::-1].copy(), False, size)[::-1])


def test_hdbscan_is_scikit_learns_but_for_ties():
    agreements = []
    for seed in (seed for seed in range(30) if seed % 3):
        points, size = scatter(seed), 5 + seed
        theirs = HDBSCAN(size, min_samples=min(size, 25), copy=True).fit_predict(points)
        agreements.append(adjusted_rand_score(hdbscan(points, False, size), theirs))
    assert np.median(agreements) > 0.99 and min(agreements) > 0.9


def test_rows_that_are_all_equal_or_all_far_apart():
    assert hdbscan(np.ones((9, 2)), False, 3).tolist() == [-1] * 9
    assert dbscan(np.ones((9, 2)), False, 0.1, 3).tolist() == [0] * 9
    assert dbscan(np.arange(9.0)[:, None], False, 0.1, 2).tolist() == [-1] * 9
