import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import archclust as ac

SIZES = pd.DataFrame(np.random.default_rng(0).lognormal(size=(12, 3)), columns=list("abc"))


@pytest.mark.parametrize(
    ("transform", "metric", "fault"),
    [
        (["zscore", "percent"], None, "0 or more"),
        (["zscore", "ca"], None, "0 or more"),
        ("zscore", "braycurtis", "0 or more"),
        (["range", "log"], "gower", "positive"),
        ("zscore", "jaccard", "does not apply"),
        ({"a": "percent"}, None, "a alone"),
        (5, None, "no transform"),
    ],
)
def test_steps_that_cannot_follow_each_other_are_refused(transform, metric, fault):
    with pytest.raises(ac.InputError, match=fault):
        ac.distances(SIZES, by="a:c", transform=transform, metric=metric)


def test_components_of_presences_are_plain_numbers():
    found = ac.distances(SIZES > 1, by="a:c", transform="pca", components=3)
    np.testing.assert_allclose(found.condensed, pdist(1.0 * (SIZES > 1)), atol=1e-12)


@pytest.mark.parametrize(
    ("flags", "kind"),
    [(["yes", "no"], "mixed"), ([True, False], "mixed"), ([1, 0], "measurements")],
)
def test_yes_or_no_beside_numbers_is_a_category(flags, kind):
    assert ac.cluster(SIZES.assign(d=flags * 6), by="a:d", k=2).settings.kind == kind


def test_an_unused_level_keeps_its_place_in_the_order():
    wear = pd.Categorical(["low", "some", "worn"], ["none", "low", "some", "much", "worn"], True)
    found = ac.distances(pd.DataFrame({"wear": wear}), by="wear")
    np.testing.assert_allclose(found.condensed, [1 / 3, 1, 2 / 3])


def test_a_column_of_no_weight_is_not_used():
    found = ac.distances(SIZES, by="a:c", weights={"c": 0}).condensed
    np.testing.assert_allclose(found, ac.distances(SIZES, by="a:b", metric="gower").condensed)


@pytest.mark.parametrize("keywords", [{"weights": [1, 2, 3]}, {"ordered": ["a"]}])
def test_gowers_keywords_name_their_columns(keywords):
    with pytest.raises(ac.InputError, match="column: "):
        ac.distances(SIZES, by="a:c", **keywords)


def test_minkowski_needs_no_power():
    found = ac.distances(SIZES, by="a:c", transform="none", metric="minkowski")
    np.testing.assert_allclose(found.condensed, pdist(SIZES, "minkowski"))


def test_settings_repeat_an_analysis_with_a_column_of_no_weight():
    first = ac.cluster(SIZES, by="a:c", weights={"c": 0}, k=2)
    assert ac.cluster(SIZES, **first.settings).labels.equals(first.labels)


TOTALS = (100 * SIZES.div(SIZES.sum(axis=1), axis=0)).sum(axis=1)


@pytest.mark.parametrize(
    "constant",
    [TOTALS, -1e-9 * TOTALS, TOTALS - 100, np.float32([100, 100.00001] * 6)],
    ids=["total", "small", "residue", "single precision"],
)
def test_a_column_that_differs_only_by_rounding_error_is_constant(constant):
    table = SIZES.assign(d=constant)
    assert table["d"].nunique() > 1
    result = ac.cluster(table, by="a:d", k=2)
    assert result.settings.by == ["a", "b", "c"]
    assert "constant_columns" in [one.code for one in result.notes]


@pytest.mark.parametrize(
    "real", [6_500_000 + SIZES["a"] / 100, (SIZES["a"] - SIZES["a"][0]) / 1e15]
)
def test_small_differences_are_real(real):
    assert ac.cluster(SIZES.assign(d=real), by="a:d", k=2).settings.by[-1] == "d"


@pytest.mark.parametrize("scaling", ["zscore", "robust", "range"])
def test_a_share_that_is_constant_is_not_scaled_up(scaling):
    table = SIZES.assign(d=SIZES.sum(axis=1) / 3)
    points = ac.distances(table, by="a:d", transform=["percent", scaling]).prepared.space.points
    assert np.abs(points[:, 3]).max() < 1e-12


def test_dummies_alone_leave_the_numbers_their_default():
    table = SIZES.assign(stone=list("pqr") * 4)
    alone, scaled, raw = (
        ac.distances(table, by="a:stone", transform=[*before, "dummies"]).prepared.space.points
        for before in ([], ["zscore"], ["none"])
    )
    np.testing.assert_array_equal(alone, scaled)
    np.testing.assert_array_equal(raw[:, :3], SIZES)
