"""How an answer is compared with R's, wherever the case comes from."""

import numpy as np
import pandas as pd
import pytest

import archclust as ac


def partition(labels):
    """The groups, numbered as they first appear. A row that was left out is -1."""
    return pd.factorize(np.asarray(labels))[0].tolist()


def _check_distances(table, keywords, expected):
    found = ac.distances(table, **keywords).condensed
    np.testing.assert_allclose(found, expected["condensed"], rtol=0, atol=1e-8)


def _check_clustering(table, keywords, expected):
    for seed in range(20 if keywords["method"] == "kmeans" else 1):
        result = ac.cluster(table, seed=seed, **keywords)
        if "objective" in expected:
            assert result.objective <= expected["objective"] * (1 + 1e-8)
            if result.objective < expected["objective"] * (1 - 1e-6):
                assert keywords["method"] == "kmedoids"  # Several starts can beat R's one.
                return
        assert partition(result.labels) == partition(expected["labels"])
    assert ac.silhouette(result).mean() == pytest.approx(expected["silhouette"], abs=1e-8)
    if "heights" in expected:
        heights = np.sort(result.tree[:, 2])
        np.testing.assert_allclose(heights, np.sort(expected["heights"]), rtol=0, atol=1e-8)
        correlation = expected["cophenetic_correlation"]
        assert result.cophenetic_correlation == pytest.approx(correlation, abs=1e-8)
    if "medoid_rows" in expected:
        assert sorted(result.medoids) == sorted(expected["medoid_rows"])
    if "membership" in expected:
        theirs = pd.Series(expected["labels"]).groupby(result.labels).first().astype(int) - 1
        in_our_order = np.array(expected["membership"], dtype=float)[:, theirs]
        np.testing.assert_allclose(result.membership, in_our_order, rtol=0, atol=1e-4)
    if "dunn_partition" in expected:
        assert result.partition_coefficient == pytest.approx(expected["dunn_partition"], abs=1e-4)
    if "splits" in expected:
        theirs = pd.DataFrame(expected["splits"])
        ours = result.splits[theirs.columns].head(result.k - 1)
        assert sorted(ours.to_numpy().tolist()) == sorted(theirs.to_numpy().tolist())
    if "calinski_harabasz" in expected:
        curve = ac.randomization_test(result, ks=[result.k], replicates=19, starts=300).curve
        ratio = curve.loc[result.k, "calinski_harabasz"]
        assert ratio == pytest.approx(expected["calinski_harabasz"], rel=1e-8)


@pytest.fixture(scope="session")
def check_distances():
    return _check_distances


@pytest.fixture(scope="session")
def check_clustering():
    return _check_clustering
