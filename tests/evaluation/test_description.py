import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples

import archclust as ac
from archclust.evaluation.description import describe, silhouette


@pytest.fixture(scope="module")
def points(sample_sites):
    return ac.read(sample_sites / "projectile_points.csv").set_index("point_id")


def test_numbers_and_categories_are_in_the_users_units(points):
    result = ac.cluster(points, by=["Length", "Width"], k=3)
    found, groups = describe(result, columns=["base", "age"]), points.groupby(result.labels)
    assert found["size"].sum() == 144
    assert np.allclose(found["Length_mean"], groups.Length.mean())
    assert np.allclose(found["Width_deviation"], groups.Width.std())
    assert np.allclose(found["age_median"], groups.age.median())
    shares = pd.crosstab(result.labels, points.base, normalize="index")
    assert np.allclose(found.filter(like="base_share"), shares)


def test_counts_have_shares_of_the_clusters_finds():
    counts = pd.DataFrame({"a": [9, 70, 0, 1], "b": [1, 20, 5, 4]})
    found = describe(ac.cluster(counts, by=["a", "b"], kind="counts", k=2))
    assert found["a_share"].tolist() == pytest.approx([0.79, 0.1])


def test_location_has_centers_and_radii_without_noise(sample_sites):
    finds = ac.read(sample_sites / "excavation_finds.csv")
    result = ac.cluster(finds, method="dbscan", k=None)
    found, groups = describe(result), finds.groupby(result.labels)
    assert list(found) == ["size", "x", "y", "rms_radius"]
    assert np.allclose(found.x, groups.x.mean())
    assert np.allclose(found.rms_radius**2, groups.x.var(ddof=0) + groups.y.var(ddof=0))
    assert silhouette(result).isna().equals(result.labels.isna())


def test_silhouette_is_scikit_learns_on_the_inputs_index(points):
    result = ac.cluster(points, by=["Length", "Width"], k=3)
    widths = silhouette(result)
    assert widths.index.equals(points.index)
    expected = silhouette_samples(result.prepared.space.points, result.codes)
    assert np.allclose(widths.dropna(), expected)
    sampled = silhouette(result, sample=80)
    assert sampled.count() == 80
    assert sampled.mean() == pytest.approx(widths.mean(), abs=0.05)
    assert silhouette(ac.cluster(points, by="Width", k=1)).isna().all()
