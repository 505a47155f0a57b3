import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import archclust as ac

PITS = pd.DataFrame(
    {"x": [500000, 500010, 500400, 500410], "y": [4e6, 4e6, 4e6, 4e6 + 5], "length": [1, 9, 1, 9]}
)


@pytest.mark.parametrize(("weight", "labels"), [(0.2, [1, 2, 1, 2]), (0.8, [1, 1, 2, 2])])
@pytest.mark.parametrize("by", [["x", "y", "length"], ["length", "y", "x", "geometry"]])
def test_coordinate_columns_are_the_location_that_is_weighed(by, weight, labels):
    result = ac.cluster(PITS, by=by, location_weight=weight, k=2)
    assert result.labels.tolist() == labels
    assert result.settings.by == ["length", "geometry"]


def test_coordinates_among_attributes_are_location_unless_they_are_to_be_transformed():
    result = ac.cluster(PITS, by=["x", "y", "length"], k=2)
    assert result.settings == ac.cluster(PITS, by=["length", "geometry"], k=2).settings
    result = ac.cluster(PITS, by=["x", "y", "length"], transform="zscore", k=2)
    assert (len(result.settings.by), result.notes[0].code) == (3, "coordinates_as_numbers")


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("place", [{}, {"x": np.arange(20.0), "y": 3.5}])
def test_a_wide_file_is_read_and_clustered_without_a_warning(tmp_path, place):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (20, 120))).add_prefix("t")
    counts.assign(**place).to_csv(tmp_path / "wide.csv", index=False)
    result = ac.cluster(ac.read(tmp_path / "wide.csv"), by="t0:t119", k=2)
    assert (result.centers.shape, result.projection is not None) == ((2, 120), bool(place))


def test_coordinates_are_not_rescaled_under_another_metric():
    assert ac.distances(PITS, by=["x", "y"], metric="manhattan").condensed[2] == 415


def test_missing_values_apply_to_coordinates():
    table = PITS.assign(x=[-999, 500010, 500400, 500410])
    assert ac.cluster(table, k=2, missing_values=[-999]).status.iloc[0] == "no geometry"


def test_locations_are_never_filled():
    with pytest.raises(ac.InputError, match="missing does not apply"):
        ac.cluster(PITS, k=2, missing="median")


@pytest.mark.parametrize("keywords", [{"transform": "none"}, {"metric": "manhattan"}])
@pytest.mark.parametrize("values", [2, 5])
def test_an_array_holds_measurements_whatever_it_looks_like(keywords, values):
    array = np.random.default_rng(0).integers(values, size=(20, 4))
    assert ac.cluster(array, k=2, **keywords).settings.kind == "measurements"


SIZES = pd.DataFrame(np.random.default_rng(0).lognormal(size=(12, 5)), columns=list("abcde"))


@pytest.mark.parametrize("without", [["b", "c"], "B:c"])
@pytest.mark.parametrize("keywords", [{}, {"transform": {"a:d": "log"}}, {"weights": {"a:b": 2}}])
def test_without_leaves_columns_out_and_the_settings_repeat_it(without, keywords):
    result = ac.cluster(SIZES, by="a:d", without=without, k=3, **keywords)
    assert result.settings.by == ["a", "d"]
    again = ac.cluster(SIZES, **json.loads(json.dumps(dict(result.settings))))
    assert (again.settings, again.objective) == (result.settings, result.objective)


def test_without_applies_to_arrays_distances_and_known_groups():
    expected = ac.distances(SIZES, by="a:d").condensed
    np.testing.assert_array_equal(ac.distances(SIZES.to_numpy(), without=4).condensed, expected)
    groups = ac.known_groups(SIZES.assign(c=[1, 2] * 6), "c", by="a:d", without="c")
    assert groups.settings.by == ["a", "b", "d"]


@pytest.mark.parametrize(
    ("by", "without", "message"),
    [
        ("a:d", "f", "In without: There is no column 'f'"),
        ("a:d", "e", "without names e, which by lacks"),
        ("a:b", ["a", "b"], "leaves none"),
        (None, "a", "by, which names none"),
        (["a:d", "geometry"], "geometry", 'take "geometry" out of by'),
    ],
)
def test_mistakes_in_without(by, without, message):
    layer = gpd.GeoDataFrame(SIZES, geometry=gpd.points_from_xy(SIZES["a"], SIZES["b"]))
    with pytest.raises(ac.InputError, match=message):
        ac.cluster(layer, by=by, without=without, k=2)
