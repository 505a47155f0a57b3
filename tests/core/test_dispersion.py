import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from archclust.core.dispersion import pooled_dispersion, silhouette
from archclust.core.distances import computed, stored


@pytest.mark.parametrize(("rows", "k"), [(9, 2), (60, 40), (2300, 2), (2300, 300)])
def test_widths_are_scikit_learns(rows, k):
    random = np.random.default_rng(0)
    points, labels = random.normal(size=(rows, 3)), 3 * random.integers(k, size=rows)
    matrix = cdist(points, points, "cityblock")
    widths = silhouette(computed(points, "manhattan"), labels, threads=1)
    expected = silhouette_samples(matrix, labels, metric="precomputed")
    np.testing.assert_allclose(widths, expected, atol=1e-12)
    np.testing.assert_allclose(silhouette(stored(matrix), labels), expected, atol=1e-12)
    np.testing.assert_array_equal(silhouette(computed(points, "manhattan"), labels, 3), widths)


def test_equal_rows_have_width_zero_and_one_cluster_has_none():
    source = computed(np.ones((4, 2)))
    assert silhouette(source, np.array([0, 0, 1, 1])).tolist() == [0, 0, 0, 0]
    assert np.isnan(silhouette(source, np.zeros(4, int))).all()


def test_pooled_euclidean_dispersion_is_the_sum_of_squares():
    random = np.random.default_rng(1)
    points = random.normal(size=(50, 3))
    labelings = np.array([2 * random.integers(k, size=50) for k in range(1, 21)], np.int16)
    expected = [
        sum(points[line == c].var(axis=0).sum() * (line == c).sum() for c in set(line))
        for line in labelings
    ]
    np.testing.assert_allclose(pooled_dispersion(computed(points), labelings), expected)
