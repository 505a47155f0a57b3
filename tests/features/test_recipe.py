import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

import archclust as ac
from archclust.features.recipe import Rows
from archclust.features.transforms import TRANSFORMS

VALUES = np.random.default_rng(0).lognormal(2, 0.5, (30, 4))
TABLE = pd.DataFrame(VALUES, columns=list("abcd"))


def prepared(table=TABLE, by="a:d", **keywords):
    return ac.distances(table, by=by, **keywords).prepared


@pytest.mark.parametrize("name", sorted(set(TRANSFORMS) - {"presence"}))
def test_new_rows_and_stacks_go_through_the_same_steps(name):
    ready = prepared(transform=name, kind="measurements")
    np.testing.assert_allclose(ready.recipe.apply(TABLE[:5]), ready.space.points[:5], atol=1e-9)
    stack = Rows(np.array([VALUES[::-1] * 2, VALUES]), np.empty((2, 30, 0)))
    np.testing.assert_allclose(
        ready.recipe.fit_rows(stack)[1].points[1], ready.space.points, 1e-7, 1e-9
    )


def test_fit_learns_from_another_table():
    refitted = prepared().recipe.fit(TABLE * 3 + 7)
    np.testing.assert_allclose(refitted.apply(TABLE * 3 + 7), (TABLE - TABLE.mean()) / TABLE.std())


@pytest.mark.parametrize(
    ("metric", "extra"), [("cosine", {}), ("correlation", {}), ("minkowski", {"p": 3})]
)
def test_metrics_are_scipys(metric, extra):
    found = ac.distances(VALUES, transform="none", metric=metric, power=extra.get("p"))
    np.testing.assert_allclose(found.condensed, pdist(VALUES, metric, **extra), atol=1e-12)


def test_robust_and_range_scaling():
    offsets = TABLE - TABLE.median()
    np.testing.assert_allclose(
        prepared(transform="robust").space.points, offsets / (1.4826 * offsets.abs().median())
    )
    points = prepared(transform="range").space.points
    assert (points.min(axis=0).tolist(), points.max(axis=0).tolist()) == ([0] * 4, [1] * 4)


@pytest.mark.parametrize("name", ["pca", "mds"])
def test_principal_components_and_coordinates_are_scikit_learns(name):
    scores = prepared(transform=name, components=2).space.points
    np.testing.assert_allclose(np.abs(scores), np.abs(PCA(2).fit_transform(VALUES)), atol=1e-9)


def test_all_correspondence_axes_give_chi_square_distance():
    scores = ac.distances(VALUES, transform="ca", components=3)
    np.testing.assert_allclose(scores.condensed, ac.distances(VALUES, metric="chisquare").condensed)


def test_columns_not_named_keep_the_default_transform():
    points = prepared(transform={"a": "log"}).space.points
    np.testing.assert_allclose(points[:, 0], np.log(TABLE["a"]))
    np.testing.assert_allclose(points[:, 1:].std(axis=0, ddof=1), 1)


def test_gower_takes_every_type_weights_and_gaps():
    table = pd.DataFrame(
        {
            "length": [10, 20, np.nan, 50],
            "stone": ["chert", "Chert ", "quartz", "quartz"],
            "wear": ["low", "high", "medium", "low"],
            "notch": ["no", "no", "yes", "no"],
        }
    )
    order = {"wear": ["low", "medium", "high"]}
    found = ac.distances(
        table, by=list(table), ordered=order, asymmetric="notch", weights={"stone": 2}
    )
    assert found.condensed[0] == pytest.approx((10 / 40 + 2 * 0 + 1) / 4)
    assert found.condensed[1] == pytest.approx((2 * 1 + 0.5 + 1) / 4)


def test_gaps_leave_a_row_out_unless_they_are_filled():
    table = TABLE.copy()
    table.loc[3, "b"] = np.nan
    result = ac.cluster(table, by="a:d", k=2)
    assert (result.status[3], result.labels.count()) == ("missing b", 29)
    assert any("row 4" in note for note in result.notes)
    assert prepared(table, missing="median").rows.values[3, 1] == table["b"].median()
    assert prepared(table, missing="zero").rows.values[3, 1] == 0
    with pytest.warns(UserWarning, match="row 4"):
        assert len(ac.distances(table, by="a:d")) == 29


@pytest.mark.parametrize(
    ("columns", "kind", "metric", "method"),
    [
        ({"a": [1.5, 2, 3, 4], "b": list("pqpq")}, "mixed", "gower", "kmedoids"),
        ({"a": [0, 1, 1, 0], "b": ["yes", "no", "yes", "yes"]}, "presence", "jaccard", "kmedoids"),
        (
            {"a": [0, 9, 3, 1], "b": [4, 0, 2, 7], "c": [1, 1, 0, 5]},
            "counts",
            "euclidean",
            "kmeans",
        ),
        (
            {"a": [41, 39, 50, 44], "b": [9, 8, 7, 9], "c": [3, 4, 4, 5]},
            "measurements",
            "euclidean",
            "kmeans",
        ),
    ],
)
def test_defaults_follow_the_kind(columns, kind, metric, method):
    settings = ac.cluster(pd.DataFrame(columns), by=list(columns), k=2).settings
    assert (settings.kind, settings.metric, settings.method) == (kind, metric, method)


def test_whole_numbers_of_very_unequal_totals_need_a_kind():
    table = pd.DataFrame({"a": [3, 40, 300], "b": [2, 30, 100], "c": [1, 9, 250]})
    with pytest.raises(ac.InputError, match="kind="):
        ac.cluster(table, by="a:c", k=2)
