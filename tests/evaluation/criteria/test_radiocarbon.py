import iosacal
import numpy as np
import pandas as pd
import pytest

import archclust as ac

DATES = ac.Radiocarbon("age", "error")


def their_years(age, error, curve, shares):
    calibrated = np.asarray(iosacal.R(age, error, "test").calibrate(curve, cutoff=30))
    years, probability = calibrated[np.argsort(calibrated[:, 0])].T
    return years[np.searchsorted(probability.cumsum() / probability.sum(), shares)]


@pytest.mark.parametrize("curve", ["intcal20", "shcal20", "marine20"])
def test_calibrated_dates_are_iosacals(curve):
    table = pd.DataFrame({"age": [900, 2450, 4500, 10_150, 31_000], "error": [20, 25, 60, 45, 300]})
    theirs = [their_years(*date, curve, [0.5, 0.975, 0.025]) for date in table.to_numpy().tolist()]
    ours = ac.calibrate(table, ac.Radiocarbon("age", "error", curve=curve))
    assert ours.to_numpy() == pytest.approx(np.array(theirs), abs=2)


def test_a_reservoir_offset_applies_to_the_marine_rows():
    table = pd.DataFrame({"age": 3000, "error": 30, "curve": ["IntCal20", "Marine20"]})
    found = ac.calibrate(
        table, ac.Radiocarbon("age", "error", "curve", reservoir=-120, reservoir_error=40)
    )
    theirs = [their_years(3000, 30, "intcal20", 0.5), their_years(3120, 50, "marine20", 0.5)]
    assert found["median"].tolist() == pytest.approx(theirs, abs=2)


def dated(ages, sites):
    table = pd.DataFrame({"age": ages, "error": 30, "site": [f"S{site}" for site in sites]})
    return ac.cluster(table.assign(size=np.asarray(sites) % 2), by="size", kind="measurements", k=2)


def test_clusters_of_different_age_have_their_medians_and_sums():
    sites = np.arange(30)
    found = ac.compare(dated(np.where(sites % 2, 3000, 4500), sites), DATES)
    theirs = [their_years(age, 30, "intcal20", 0.5) for age in (4500, 3000)]
    assert found.table["median"].tolist() == pytest.approx(theirs, abs=2)
    assert found.probabilities["by_date"].sum().tolist() == pytest.approx([15, 15])
    assert found.p_value == 0.001 and "differ in calibrated date" in found.sentence
    assert found.to_dict()["kind"] == "radiocarbon"


def test_one_well_dated_site_does_not_decide():
    random = np.random.default_rng(0)
    sites = np.append(np.arange(20), np.zeros(80, int))
    result = dated(np.where(sites == 0, 6000, random.normal(4000, 300, 100)).round(), sites)
    assert ac.compare(result, DATES, block=False).p_value == 0.001
    found = ac.compare(result, DATES)
    assert found.p_value > 0.05 and found.table["sites"].tolist() == [10, 10]
    assert found.table["median"][1] > 6500 > 5000 > found.table["median_by_site"][1]
    assert ac.plot.criterion(result, found).get_xlabel() == "Years cal BP"


def test_dates_that_cannot_be_calibrated_are_named():
    table = pd.DataFrame({"age": [3000, -200, 3000, 70_000, None], "error": [30, 30, 0, 900, 30]})
    with pytest.warns(ac.DataWarning) as caught:
        found = ac.calibrate(table, DATES)
    assert found["median"].notna().tolist() == [True, False, False, False, False]
    assert "row 3" in str(caught[0].message) and "rows 2 and 4" in str(caught[1].message)
    with pytest.raises(ac.InputError, match="Give the age, then its error"):
        ac.calibrate(table, ac.Radiocarbon("error", "age"))
    with pytest.raises(ac.InputError, match="Did you mean 'shcal20'"):
        ac.calibrate(table, ac.Radiocarbon("age", "error", curve="shcal2"))
