import json
import subprocess
import sys

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import archclust as ac
from archclust.evaluation.criteria.comparison import compare


@pytest.fixture(scope="module")
def finds(sample_sites):
    return ac.read(sample_sites / "excavation_finds.csv")


@pytest.fixture(scope="module")
def areas(finds):
    return ac.cluster(finds, k=4)


def two_groups(rows=40, **columns):
    table = pd.DataFrame({"size": np.repeat([1.5, 9.5], rows // 2), **columns})
    return ac.cluster(table, by="size", k=2)


def sites(sizes, seed=0):
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    x, y = rng.uniform(0, 100, (2, len(sizes)))[:, site]
    return gpd.GeoDataFrame({"site": site}, geometry=gpd.points_from_xy(x, y)), rng


def test_category_agrees_with_scipy_and_scikit_learn(areas, finds):
    found = compare(areas, " MATERIAL ")
    counts = pd.crosstab(areas.labels, finds["material"]).to_numpy()
    assert (found.column, found.kind, found.columns) == ("material", "category", ("material",))
    assert np.array_equal(found.table, counts)
    test, total, (rows, columns) = stats.chi2_contingency(counts), counts.sum(), counts.shape
    excess = test.statistic / total - (rows - 1) * (columns - 1) / (total - 1)
    room = min(side - (side - 1) ** 2 / (total - 1) - 1 for side in counts.shape)
    assert found.effect == pytest.approx(np.sqrt(excess / room))
    rest = np.outer(1 - counts.sum(axis=1) / total, 1 - counts.sum(axis=0) / total)
    residuals = (counts - test.expected_freq) / np.sqrt(test.expected_freq * rest)
    assert np.allclose(found.residuals, residuals)
    assert found.adjusted_rand == pytest.approx(adjusted_rand_score(areas.labels, finds.material))
    assert found.p_value == found.p_adjusted == 0.001
    assert found.sentence.startswith("The clusters differ in material (p = 0.001")


def test_sparse_p_value_is_that_of_the_exact_test():
    result = two_groups(16, burnt=list("aaaaaabb" + "aabbbbbb"))
    exact = stats.fisher_exact([[6, 2], [2, 6]]).pvalue
    assert compare(result, "burnt", permutations=20_000).p_value == pytest.approx(exact, abs=0.01)


def test_number_agrees_with_kruskal_wallis():
    age = np.random.default_rng(1).lognormal(size=60) + np.repeat([0, 0.3], 30)
    found = compare(two_groups(60, age=age), "age", permutations=20_000)
    test = stats.kruskal(age[:30], age[30:])
    assert found.p_value == pytest.approx(test.pvalue, abs=0.01)
    assert found.effect == pytest.approx((test.statistic - 1) / 58)
    assert found.table["median"].tolist() == [np.median(age[:30]), np.median(age[30:])]


def test_dates_are_numbers_and_flags_are_categories():
    dug = pd.date_range("2001-01-01", periods=40, freq="MS")
    result = two_groups(dug=dug, burnt=["yes", "Y"] * 10 + ["no"] * 20)
    assert compare(result, "dug").table["minimum"][1] == 2001
    assert compare(result, "burnt").table.to_dict("list") == {"no": [0, 20], "yes": [20, 0]}


@pytest.mark.parametrize("column", [("from", "to"), "from..to", ("to", "from")])
def test_aoristic_weights_of_negative_years(column):
    dates = {"from": [-700] * 20 + [-550] * 19 + [-500], "to": [-500] * 40}
    found = compare(two_groups(**dates), column)
    assert found.kind == "date_range"
    assert found.p_value == 0.001
    assert np.allclose(found.table.sum(axis=1), 20)
    assert np.allclose(found.table.iloc[:, found.table.columns.get_loc(-695)], [1, 0])
    assert np.allclose(found.table.iloc[:, found.table.columns.get_loc(-545)], [1, 3.8])
    assert found.table.iloc[1, -1] == 1


def test_a_range_the_wrong_way_round_is_named():
    found = compare(two_groups(a=[500] + [100] * 39, b=[*range(200, 240)]), "a..b")
    assert "row 1." in found.notes[0]
    assert found.table.to_numpy().sum() == pytest.approx(39)


def test_geometry_finds_a_ring_around_a_core():
    table, rng = sites([1] * 200)
    ring = np.hypot(table.geometry.x - 50, table.geometry.y - 50) > 40
    table = table.assign(length=ring * 5 + rng.normal(size=200), width=rng.normal(size=200))
    found = compare(ac.cluster(table, by="length", k=2), "geometry")
    assert (found.p_value, found.kind) == (0.001, "geometry")
    assert found.effect > 0.6
    assert (found.table["same"] > found.table["expected"]).all()
    assert abs(compare(ac.cluster(table, by="width", k=2), "geometry").effect) < 0.1


def test_what_made_the_clusters_gets_no_p_value(areas, finds):
    by_age = ac.cluster(finds.assign(kiloyears=finds.age / 1000), by="age", k=2)
    mixes = ac.cluster(finds, category="material", radius=1, k=3)
    cases = [(areas, "x"), (areas, "geometry"), (by_age, "AGE"), (by_age, "kiloyears")]
    for result, column in [*cases, (by_age, finds.age), (mixes, "material"), (mixes, areas)]:
        found = compare(result, column)
        assert found.p_value is found.p_adjusted is None
        assert "not tested" in found.sentence
    assert compare(areas, "z").p_value is not None
    assert compare(by_age, areas).p_value == 0.001


def test_two_clusterings_are_aligned_on_the_index(areas, finds):
    other = ac.cluster(finds.iloc[::-1].iloc[:300], method="ward", k=3)
    expected = adjusted_rand_score(areas.labels[other.labels.index], other.labels)
    for given in (other, other.labels):
        found = compare(areas, given)
        assert (found.kind, found.adjusted_rand) == ("clustering", pytest.approx(expected))
        assert "60 rows without a label" in found.notes[-1]


def test_holm_corrects_only_the_valid_tests(finds):
    noise = np.random.default_rng(0).normal(size=len(finds))
    found = compare(ac.cluster(finds.assign(noise=noise), k=4), ["noise", "x", "material", "age"])
    assert [each.p_adjusted for each in found] == [found[0].p_value, None, 0.003, 0.003]
    assert "corrected for 3" in found[2].sentence
    assert found[0].sentence.startswith("There is no evidence")


def test_a_value_for_each_site_is_no_link_unless_rows_are_called_independent():
    table, rng = sites(np.geomspace(1, 200, 30).astype(int))
    result = ac.cluster(table, k=3)
    draws = [pd.Series(rng.normal(size=30)[table.site]) for _ in range(20)]
    assert sum(compare(result, draw, permutations=99).p_value <= 0.05 for draw in draws) <= 3
    assert sum(compare(result, d, permutations=99, block=False).p_value <= 0.05 for d in draws) > 15


def test_a_link_within_two_sites_is_found():
    result = two_groups(site=["A", "B"] * 20, stone=["flint"] * 18 + ["chert"] * 22)
    assert compare(result, "stone", block="site").p_value == 0.001


def test_too_few_blocks_give_no_p_value():
    result = two_groups(site=np.repeat(list("ABCD"), 10), age=np.repeat([10.5, 11, 50, 51], 10))
    found = compare(result, "age", block="site")
    assert found.p_value is None
    assert "4 independent blocks" in found.sentence


def test_noise_rows_left_out_and_gaps_are_counted(finds):
    table = finds.assign(material=finds.material.mask(finds.index % 10 == 0, "unknown"))
    table.loc[1, "geometry"] = None
    result = ac.cluster(table, method="dbscan", k=None, missing_values=["unknown"])
    found = compare(result, "material")
    used = result.labels.notna() & (table.material != "unknown")
    assert found.table.to_numpy().sum() == used.sum()
    assert f"1 row left out of the clustering; {(result.status == 'noise').sum()}" in found.notes[0]
    assert "with no material" in found.notes[0]


def test_degenerate_criteria_say_why_and_are_strict_json(finds):
    table = finds.assign(empty=np.nan, same="flint", late=finds.age + 100, year=3.5)
    columns = ["empty", "same", "find_id", "age..late", "empty..late", "year..year", "geometry"]
    for k in (1, 3):
        found = compare(ac.cluster(table, by="z", k=k), columns)
        for each in found:
            assert json.loads(json.dumps(each.to_dict(), allow_nan=False))["column"] == each.column
            assert each.sentence in repr(each)
            assert k > 1 or (each.p_value is None and "only one cluster" in each.sentence)
    assert found[0].p_value is found[1].p_value is None
    assert found[2].effect == 0


def test_a_large_table_is_sampled_but_keeps_its_small_cluster(monkeypatch):
    monkeypatch.setattr("archclust.evaluation.criteria.links.TESTED_ROWS", 200)
    rare = np.arange(20_000) < 10
    table = pd.DataFrame({"size": rare * 9.5, "stone": np.where(rare, "jade", "flint")})
    found = compare(ac.cluster(table, by="size", k=2), "stone")
    assert found.p_value == 0.001
    assert found.table.to_numpy().sum() == 20_000
    assert "sample" in found.notes[0]


@pytest.mark.parametrize("column", ["materiel", ("age",), pd.Series([1], index=["a"]), {"a": 1}])
def test_bad_criteria_are_refused(areas, column):
    with pytest.raises(ac.InputError):
        compare(areas, column)


def test_slow_libraries_are_not_imported():
    code = (
        "import sys, archclust.evaluation.criteria;"
        "assert not {'scipy.stats', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_nerd_has_no_link_with_a_value_drawn_for_each_site(shared):
    dates = ac.read(shared / "field/nerd/nerd.csv")
    result, rng = ac.cluster(dates, k=5), np.random.default_rng(0)
    site = pd.factorize(dates.SiteID)[0]
    draws = [pd.Series(rng.normal(size=site.max() + 1)[site]) for _ in range(20)]
    assert sum(compare(result, draw, permutations=99).p_value <= 0.05 for draw in draws) <= 3
    assert all(found.p_adjusted < 0.05 for found in compare(result, ["CRA", "Material"]))


def test_rows_of_a_plain_table_that_share_coordinates_are_one_block():
    sites = pd.DataFrame(np.random.default_rng(0).random((20, 4)), columns=["lon", "lat", "a", "b"])
    found = compare(ac.cluster(sites.loc[sites.index.repeat(30)], by="a", k=3), "b")
    assert any("20 blocks" in note for note in found.notes)
    assert found.p_value > 0.05
