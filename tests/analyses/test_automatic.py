"""The default answer: its method, its number of groups, their members, and what is said of them."""

import runpy
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from sklearn.metrics import adjusted_rand_score

import archclust as ac
from archclust.export import cluster_shapes, legends
from archclust.export.report.methods_text import methods_paragraph

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "scenarios.py"))


def simulated(name, **more):
    scenario = STUDY["GROUPS"][name][0] if name in STUDY["GROUPS"] else STUDY[name]
    data, keywords = scenario(np.random.default_rng(1))
    return ac.cluster(data, **keywords | {"replicates": 39} | more)


def codes(result):
    return [one.code for one in (*result.test.findings, *result.notes)]


def placed(points):
    return gpd.GeoDataFrame(geometry=shapely.points(points))


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("Three parallel sources", "mixture"),
        ("Twelve sources", "mixture"),
        ("A ring and a row, with background", "concentrations"),
        ("Three thin layers", "concentrations"),
        ("Counts from two populations", "kmeans"),
    ],
)
def test_one_story_of_planted_groups(name, method):
    result, k = simulated(name), STUDY["GROUPS"][name][1]
    assert (result.settings.method, result.k, result.test.best_k) == (method, k, k)
    assert (result.test.verdict, result.test.k_determined) == ("separated", True)
    assert k in result.test.curve.index
    assert f"favors {k} " in result.test.sentence
    assert f"favors {k} " in " ".join(methods_paragraph(result, []))
    assert ac.stability(result, replicates=4)["jaccard"].median() > 0.8
    assert (ac.assign(result)["nearest"] == result.labels).mean() > 0.95
    again = ac.randomization_test(result)
    assert (again.sentence, again.p_value) == (result.test.sentence, result.test.p_value)


@pytest.mark.parametrize("method", [None, "kmeans", "ward", "kmedoids"])
def test_k_grows_and_follows_neither_seed_nor_order(method):
    table = STUDY["many_sources"](np.random.default_rng(1))[0]
    order = np.random.default_rng(0).permutation(len(table))
    keywords = {"method": method, "transform": method and ["log", "zscore"], "replicates": 19}
    one, other = ac.cluster(table, **keywords), ac.cluster(table[order], seed=5, **keywords)
    assert one.k == other.k == 12
    assert adjusted_rand_score(one.labels[order], other.labels) == 1


def test_the_settings_repeat_a_run_on_logarithms():
    table = pd.DataFrame(STUDY["many_sources"](np.random.default_rng(1))[0], columns=list("abcde"))
    table["e"] -= 50
    result = ac.cluster(table, by="a:e", replicates=19)
    assert (result.settings.transform["a"], result.settings.transform["e"]) == (
        ["log", "zscore"],
        ["zscore"],
    )
    assert ac.cluster(table, **result.settings).labels.equals(result.labels)


def test_a_given_k_alone_is_kmeans():
    assert simulated("Twelve sources", k=5).settings.method == "kmeans"
    assert simulated("Twelve sources", k=5, method="mixture").k == 5


@pytest.mark.parametrize(
    "name", ["long_tailed", "bounded", "undetected", "percentages", "overdispersed"]
)
def test_one_odd_cloud_has_no_groups(name):
    result = simulated(name)
    assert (result.k, result.test.verdict) == (1, "none")


def test_one_heap_keeps_its_radius_among_background():
    result = simulated("heap_in_background")
    assert (result.k, result.test.verdict) == (1, "none")
    assert result.rms_radius[1] == pytest.approx(np.hypot(1.5, 0.8), rel=0.2)
    assert (result.status[80:] == "background").mean() > 0.8


def test_the_outline_of_a_ring_has_a_hole_and_ends_at_the_boundary():
    result = simulated("A ring and a row, with background", boundary=shapely.box(0, 2.9, 20, 20))
    ring, row = cluster_shapes.outlines(result).geometry
    assert not ring.contains(shapely.Point(7, 12))
    assert result.table.geometry[(result.labels == 1).fillna(False)].intersects(ring).all()
    assert row.bounds[1] == pytest.approx(2.9)


def test_finds_recorded_by_square_form_concentrations():
    random = np.random.default_rng(0)
    points = np.repeat([[4, 4], [13, 6]], 200, axis=0) + random.normal(0, 1.3, (400, 2))
    assert ac.cluster(placed(np.floor(points) + 0.5), replicates=39).k == 2


def test_a_site_with_many_rows_is_no_concentration():
    sites = np.random.default_rng(0).random((60, 2)) * 100
    result = ac.cluster(placed(np.repeat(sites, [200] + [2] * 59, axis=0)), replicates=39)
    assert result.k == 1
    assert "places_counted_once" in codes(result)


def test_slices_of_a_gradient_are_in_order_and_called_no_natural_number():
    result = simulated("size_continuum", method="kmeans")
    assert result.test.sentence.startswith("There is no natural number")
    assert legends.headline(result).startswith("No natural number")
    assert result.k > 2
    assert result.centers[0].is_monotonic_increasing


def test_zones_are_numbered_down_the_sequence():
    levels = pd.DataFrame({"depth": [5, 4, 3, 2, 1, 0], "sand": [1, 2, 1, 2, 9, 8]})
    zones = ac.cluster(levels, by="sand", sequence="depth", k=2)
    assert zones.labels.tolist() == [2, 2, 2, 2, 1, 1]


def test_the_verdict_is_on_the_clusters_delivered(sample_sites):
    finds = pd.read_csv(sample_sites / "excavation_finds.csv")
    assert ac.randomization_test(ac.cluster(finds, k=4), replicates=39).verdict == "separated"
    test = ac.randomization_test(ac.cluster(finds, k=7), replicates=39)
    assert (test.verdict, test.best_k) == ("groups_or_gradient", 4)
    finds.loc[0, "x"] = 10283
    test = ac.randomization_test(ac.cluster(finds, k=4), replicates=39)
    assert test.verdict == "groups_or_gradient"
    assert "stray_clusters" in [finding.code for finding in test.findings]


def test_a_distant_site_is_lone_and_a_slip_is_an_outlier():
    random = np.random.default_rng(0)
    points = np.repeat([[41200, 52300], [41500, 52700]], 30, 0) + random.normal(0, 30, (60, 2))
    result = ac.cluster(placed([*points, (73456, 88123), (4120, 52300)]), replicates=39)
    assert (result.k, *result.status[60:]) == (2, "lone site", "far outlier")


def test_one_value_below_detection_is_no_group():
    random = np.random.default_rng(0)
    values = np.repeat([[150, 40, 200, 30], [90, 80, 150, 45]], 20, 0)
    table = pd.DataFrame(values * random.lognormal(0, 0.05, (40, 4)), columns=list("abcd"))
    table.loc[3, "b"] = 0
    result = ac.cluster(table, by="a:d", kind="composition", below_detection="half", replicates=39)
    assert result.sizes.tolist() == [20, 20]


@pytest.mark.parametrize(
    ("name", "kind", "k"),
    [
        ("jemez_sources", "measurements", 5),
        ("roman_pottery", "measurements", 3),
        ("roman_pottery", "composition", 3),
    ],
)
def test_real_sources(shared, name, kind, k):
    table = pd.read_csv(shared / f"groups/tables/{name}.csv")
    result = ac.cluster(table, by=list(table.columns.drop("truth")), kind=kind)
    assert result.k == k
    assert adjusted_rand_score(table["truth"], result.labels.fillna(0)) > 0.85
