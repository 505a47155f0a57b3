import numpy as np
import pandas as pd
import pytest

import archclust as ac

GRAVES = pd.DataFrame(
    [[1, 1, 0, 0]] * 4 + [[0, 0, 1, 1]] * 3 + [[0, 0, 0, 0]] * 5, columns=list("abcd")
)
PROFILES = pd.DataFrame([[1, 2, 3], [0.1, 0.1, 0.1], [3, 2, 1], [2, 4, 7], [7, 4, 1]])


@pytest.mark.parametrize(
    ("table", "keywords"),
    [
        (GRAVES, {}),
        (GRAVES.replace({0: "no", 1: "yes"}), {"method": "average"}),
        (GRAVES, {"metric": "dice"}),
        (GRAVES * 3, {"transform": "presence"}),
        (GRAVES, {"asymmetric": "a:d"}),
    ],
)
def test_graves_with_nothing_in_them_have_a_status_of_their_own(table, keywords):
    result = ac.cluster(table, by="a:d", k=2, **keywords)
    assert result.sizes.tolist() == [4, 3]
    assert result.status[7:].tolist() == ["nothing present"] * 5
    assert result.notes[0].rows == [7, 8, 9, 10, 11]


@pytest.mark.parametrize("metric", ["matching", "euclidean"])
def test_a_metric_that_counts_shared_absence_keeps_them_and_says_so(metric):
    result = ac.cluster(GRAVES, by="a:d", metric=metric, k=3)
    assert (result.sizes.tolist(), result.notes[0].code) == ([5, 4, 3], "absences_alike")


@pytest.mark.parametrize("transform", [None, "none", "log", "mds"])
def test_a_flat_row_has_no_correlation(transform):
    result = ac.cluster(PROFILES, by=[0, 1, 2], metric="correlation", transform=transform, k=2)
    assert result.status[1] == "all values are equal"
    assert result.labels.fillna(0).tolist() == [1, 0, 2, 1, 2]
    assert ac.assign(result, PROFILES)["status"][1] == "all values are equal"


def test_a_row_of_zeros_has_no_cosine():
    result = ac.cluster(PROFILES - 0.1, by=[0, 1, 2], metric="cosine", transform="none", k=2)
    assert result.status[1] == "all values are zero"


@pytest.mark.parametrize("metric", ["correlation", "cosine"])
@pytest.mark.parametrize("transform", ["zscore", ["zscore", "mds"]])
def test_a_row_that_the_transform_makes_flat_is_left_out(metric, transform):
    values = np.random.default_rng(0).normal([10, 20, 30], 1, (9, 3))
    values = np.vstack([values, values.mean(axis=0)])
    result = ac.cluster(values, metric=metric, transform=transform, k=2)
    assert result.labels.isna().tolist() == [False] * 9 + [True]
    assert result.status[9].endswith("after the transform")
