import numpy as np
import pandas as pd
import pytest
from scipy.stats import circmean, circstd

import archclust as ac


@pytest.fixture
def graves():
    random = np.random.default_rng(0)
    bearing = (np.repeat([0, 100], 30) + random.normal(0, 12, 60)).round() % 360
    return pd.DataFrame(
        {
            "bearing": bearing,
            "depth": random.normal(1, 0.2, 60).round(2),
            "phase": np.repeat([1, 6, 2], 20),
        }
    )


def test_bearings_on_both_sides_of_north_are_one_group_with_a_circular_mean(graves):
    result = ac.cluster(graves, by="bearing", angles="bearing")
    assert result.labels.tolist() == [1] * 30 + [2] * 30 and result.test.verdict == "separated"
    north, described = graves["bearing"][:30], ac.describe(result).loc[1]
    assert (
        result.centers["bearing"][1]
        == described["bearing_mean"]
        == pytest.approx(circmean(north, 360))
    )
    assert described["bearing_deviation"] == pytest.approx(circstd(north, 360))
    assert ac.cluster(graves[:30], by="bearing", angles="bearing").k == 1
    assert ac.assign(result, pd.DataFrame({"bearing": [359, 1, 90]}))["nearest"].tolist() == [
        1,
        1,
        2,
    ]


@pytest.mark.parametrize("by", [["bearing", "depth"], ["bearing", "phase"]])
def test_distances_do_not_depend_on_where_north_is(graves, by):
    turned = graves.assign(bearing=graves["bearing"] - 137)
    one, other = (
        ac.distances(t, by=by, angles="bearing", categorical="phase") for t in (graves, turned)
    )
    assert one.condensed == pytest.approx(other.condensed)


def test_gower_takes_the_shorter_way_round_and_codes_as_equal_or_not():
    table = pd.DataFrame({"bearing": [350, 8, 170], "phase": [1, 6, 1]})
    found = ac.distances(table, by=["bearing", "phase"], angles="bearing", categorical="phase")
    assert found.condensed == pytest.approx([(0.1 + 1) / 2, (1 + 0) / 2, (0.9 + 1) / 2])


def test_criteria_can_be_bearings_and_codes(graves, tmp_path):
    result = ac.cluster(
        graves.assign(side=np.repeat([0.0, 9.0], 30)), by="side", k=2, angles="bearing"
    )
    found = ac.compare(result, "bearing")
    assert found.kind == "angle" and found.p_value == 0.001
    assert found.table["mean"][1] == pytest.approx(circmean(graves["bearing"][:30], 360))
    table = graves.rename(columns={"phase": "fabric"})
    result = ac.cluster(table, by=["depth", "bearing"], angles=["bearing"], k=2)
    assert ac.compare(result, "fabric").kind == "number"
    assert ac.compare(result, "fabric", categorical=["fabric"]).table.columns.tolist() == [
        "1",
        "2",
        "6",
    ]
    page = ac.report(result, tmp_path / "report.html", compare="bearing").read_text(
        encoding="utf-8"
    )
    assert "bearings on a circle" in page and "Mean bearing" in page


def test_mistakes_are_explained(graves):
    with pytest.raises(ac.InputError, match="bearings are degrees"):
        ac.cluster(
            graves.assign(bearing=graves["bearing"] * 2), by="bearing", angles="bearing", k=2
        )
    with pytest.raises(ac.InputError, match="both categorical and angles"):
        ac.cluster(graves, by="bearing", angles="bearing", categorical="bearing", k=2)
    with pytest.raises(ac.InputError, match="Did you mean 'phase'"):
        ac.cluster(graves, by="depth", categorical="phaze", k=2)
