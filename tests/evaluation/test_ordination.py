import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA

import archclust as ac
from archclust.evaluation import ordination as module
from archclust.evaluation.ordination import ordination


@pytest.fixture(scope="module")
def points(sample_sites):
    return ac.read(sample_sites / "projectile_points.csv").set_index("point_id")


def test_pca_is_scikit_learns(points):
    result = ac.cluster(points, by="Length:Weight", k=3)
    found, pca = ordination(result), PCA().fit(result.prepared.space.points)
    assert found.method == "pca"
    assert found.scores.PC1.isna().equals(result.labels.isna())
    scores = pca.transform(result.prepared.space.points)
    assert np.allclose(found.scores.dropna().abs(), np.abs(scores))
    assert np.allclose(found.explained, pca.explained_variance_ratio_)
    assert found.loadings.PC2["Width"] == pytest.approx(points.Width.corr(found.scores.PC2))


def test_ca_is_the_decomposition_of_standardized_residuals(sample_sites):
    counts = ac.read(sample_sites / "pollen_core.csv").loc[:, "Betula":"Cerealia"]
    found = ordination(ac.cluster(counts, by=list(counts), kind="counts", k=3))
    shares = counts.to_numpy(float) / counts.to_numpy().sum()
    rows, columns = shares.sum(axis=1, keepdims=True), shares.sum(axis=0, keepdims=True)
    left, values, right = np.linalg.svd((shares - rows * columns) / np.sqrt(rows * columns), False)
    assert found.method == "ca"
    assert np.allclose(found.explained, values[:7] ** 2 / (values**2).sum())
    assert np.allclose(found.scores.abs(), np.abs(left * values / np.sqrt(rows))[:, :7])
    assert np.allclose(found.loadings.abs(), np.abs(right.T * values / np.sqrt(columns.T))[:, :7])


@pytest.mark.parametrize("scaled_rows", [1000, 20])
def test_mds_recovers_the_distances_also_from_a_sample(monkeypatch, scaled_rows):
    monkeypatch.setattr(module, "SCALED_ROWS", scaled_rows)
    apart = pdist(np.random.default_rng(0).normal(size=(60, 3)))
    found = ordination(ac.cluster(ac.Distances.from_frame(squareform(apart)), k=2))
    assert found.method == "mds"
    assert np.allclose(pdist(found.scores), apart)
    assert found.loadings.empty
    assert "MDS" in repr(found)


def test_mixed_data_take_mds_and_refuse_the_others(points):
    result = ac.cluster(points, by=["Length", "Width", "base"], k=3)
    assert "base: concave" in ordination(result).loadings.index
    for method in ("pca", "ca", "tsne"):
        with pytest.raises(ac.InputError, match="mds"):
            ordination(result, method)


def test_one_variable_still_gives_two_axes():
    found = ordination(ac.cluster(pd.Series([1.5, 2, 9], name="a"), k=2))
    assert found.explained.tolist() == pytest.approx([1, 0])
