import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from archclust.errors import InputError
from archclust.estimators import CMeans, Diana, Fanny, KMedoids

POINTS, PLANTED = make_blobs(90, 4, centers=3, random_state=0)
ESTIMATORS = [KMedoids, Fanny, CMeans, Diana]


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_passes_scikit_learns_checks(estimator):
    statuses = {check["status"] for check in check_estimator(estimator(), on_skip=None)}
    assert statuses - {"skipped"} == {"passed"}


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_recovers_planted_groups_in_a_pipeline(estimator):
    labels = make_pipeline(StandardScaler(), estimator(3)).fit_predict(POINTS * [1, 1000, 1, 1])
    assert adjusted_rand_score(PLANTED, labels) == 1


@pytest.mark.parametrize("estimator", [KMedoids, Fanny, Diana])
@pytest.mark.parametrize(("metric", "scipy"), [("manhattan", "cityblock"), ("jaccard", "jaccard")])
def test_a_metric_equals_its_matrix(estimator, metric, scipy):
    counts = np.random.default_rng(0).poisson(1, (30, 40))
    table = counts > 0 if metric == "jaccard" else counts
    expected = estimator(2, metric="precomputed").fit_predict(cdist(table, table, scipy))
    np.testing.assert_array_equal(estimator(2, metric=metric).fit_predict(counts), expected)


@pytest.mark.parametrize("estimator", [KMedoids, CMeans])
def test_new_rows_go_to_the_nearest_center(estimator):
    model, new = estimator(5).fit(POINTS), POINTS[::3] + 1
    np.testing.assert_array_equal(model.predict(POINTS), model.labels_)
    np.testing.assert_array_equal(model.predict(new), cdist(new, model.cluster_centers_).argmin(1))


def test_precomputed_medoids_predict_from_distances_to_the_fitted_rows():
    model = KMedoids(3, metric="precomputed").fit(cdist(POINTS, POINTS))
    np.testing.assert_array_equal(model.predict(cdist(POINTS[:7], POINTS)), model.labels_[:7])


def test_a_collapsing_exponent_is_lowered_by_default_and_refused_when_given():
    cloud = np.random.default_rng(0).normal(size=(60, 10))
    assert Fanny(3).fit(cloud).fuzziness_ < 2
    with pytest.raises(InputError, match="collapse"):
        Fanny(3, fuzziness=2).fit(cloud)


def test_a_metric_that_needs_fitting_is_refused():
    with pytest.raises(InputError, match="Choose from: euclidean"):
        KMedoids(2, metric="gower").fit(POINTS)
