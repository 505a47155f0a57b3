"""Equal distances, stacked rows and unlike units must not change the clusters."""

import numpy as np
import pandas as pd
import pytest

import archclust as ac


@pytest.mark.parametrize("origin", [0, 431_200.3])
def test_dbscan_reaches_the_next_point_of_a_grid(origin):
    along = np.round(origin + 0.1 * np.r_[0:10, 30:40], 1)
    finds = pd.DataFrame({"x": along, "y": origin + 0.7})
    found = ac.cluster(finds, method="dbscan", eps=0.1, min_size=3, k=None)
    assert found.sizes.tolist() == [10, 10]


@pytest.mark.parametrize("method", ["dbscan", "hdbscan"])
def test_a_stack_is_no_cluster_of_its_own(method):
    random = np.random.default_rng(0)
    spots = np.vstack([random.random((30, 2)), random.random((30, 2)) + 8, [[20, -9]]])
    rows = np.repeat(spots, [12] * 3 + [1] * 57 + [15], axis=0)
    found = ac.cluster(pd.DataFrame(rows, columns=["x", "y"]), method=method, k=None)
    assert found.k == 2
    assert set(found.status[-15:]) == {"noise"}


def test_a_mixture_does_not_depend_on_units():
    random = np.random.default_rng(0)
    ratio = np.repeat([0.706, 0.712], 30) + random.normal(0, 0.0004, 60)
    table = np.column_stack([random.normal(300, 80, 60), ratio])
    found = ac.cluster(table, method="gmm", transform="none", k=2)
    assert found.labels.tolist() == [1] * 30 + [2] * 30


def test_a_row_between_two_medoids_is_named():
    found = ac.cluster([0, 0, 0, 5, 10, 10, 10], method="kmedoids", k=2)
    assert [list(note.rows) for note in found.notes if note.code == "tied_medoids"] == [[3]]
