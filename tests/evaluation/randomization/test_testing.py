"""The test's error rates in small, its null tables, and its answers on real data."""

import runpy
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely
from scipy.stats import binom

import archclust as ac
from archclust.evaluation.randomization.null_models import fit_null

STUDY = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "scenarios.py"))
TABLES = 12


def simulated(scenario, table=0, **settings):
    data, keywords = scenario(np.random.default_rng(table))
    return ac.cluster(data, seed=table, **{"replicates": 39, **keywords, **settings})


def unlikely_above(rate, tables):
    """The count that a true `rate` passes once in a thousand studies."""
    return binom.ppf(0.999, tables, rate)


@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "ward", "average", "diana"])
def test_few_false_claims(method):
    scenarios = [run for name, run in STUDY["NO_GROUPS"].items() if "1,000" not in name]
    if method == "kmeans":
        scenarios += STUDY["NO_GROUPS_OTHER_KINDS"].values()
    claims = [
        simulated(run, table, method=None if method == "kmeans" else method).k > 1
        for run in scenarios
        for table in range(TABLES // 2)
    ]
    assert sum(claims) <= unlikely_above(0.05, len(claims))


@pytest.mark.parametrize("name", STUDY["GRADIENTS"])
def test_gradients_are_not_called_separated(name):
    verdicts = [simulated(STUDY["GRADIENTS"][name], table).test.verdict for table in range(TABLES)]
    assert verdicts.count("separated") <= unlikely_above(0.05, TABLES)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in STUDY["GROUPS"]
        if name not in ("Two shapes under size", "The same, 30% background")
    ],
)
def test_planted_groups_are_found(name):
    scenario, k = STUDY["GROUPS"][name]
    ks = [simulated(scenario, table, replicates=199).k for table in range(TABLES // 2)]
    assert min(ks) > 1
    assert len(ks) - ks.count(k) <= 1


def test_size_is_pointed_out():
    result = simulated(STUDY["GROUPS"]["Two shapes under size"][0])
    assert any('transform="size"' in note for note in result.notes)


def test_the_sentence_tells_even_from_uneven():
    even = simulated(STUDY["NO_GROUPS"]["Even in a diagonal trench"])
    assert (even.k, even.test.verdict, even.test.best_k) == (1, "none", 1)
    assert "could be an even scatter" in even.test.sentence
    assert "Give k" in even.test.sentence
    assert "undug" not in even.test.sentence
    heap = simulated(STUDY["NO_GROUPS"]["One round concentration"], boundary=None)
    assert "uneven" in heap.test.sentence
    assert "undug" in heap.test.sentence


def test_rows_outside_the_boundary_and_strays_are_named():
    finds, keywords = STUDY["along_trench"](np.random.default_rng(0))
    finds.loc[0, "geometry"], finds.loc[1, "geometry"] = shapely.points([(5, 4.5), (5000, 2)])
    result = ac.cluster(finds, **keywords)
    assert (result.k, result.status[0], result.status[1]) == (3, "clustered", "far outlier")
    assert any("outside the boundary): row 1" in note for note in result.notes)
    assert ac.cluster(finds, k=4).labels.notna().all()
    with pytest.raises(ac.InputError, match="outside the boundary"):
        ac.cluster(finds, boundary=shapely.box(50, 50, 60, 60))


@pytest.mark.parametrize("place", ["180°", "pole", "layers", "slope"])
def test_locations_on_the_globe_and_in_three_dimensions(place):
    random = np.random.default_rng(0)
    side = np.repeat([-1, 1], 60)
    x, y = random.normal(size=(2, 120)) * 0.3
    flat = random.random((2, 120))
    points, crs, k = {
        "180°": (((x + 2 * side) % 360 - 180, y - 17), 4326, 2),
        "pole": ((90 * side + 20 * x, 88 + y), 4326, 2),
        "layers": ((*flat, side + x / 2), None, 2),
        "slope": ((*flat, flat[0] + x / 50), None, 1),
    }[place]
    sites = gpd.GeoDataFrame(geometry=shapely.points(*points), crs=crs)
    assert ac.cluster(sites, use_z=len(points) == 3).k == k


def null_tables(scenario, null):
    ready = simulated(scenario, k=2).prepared
    return ready.rows, fit_null(null, ready)(np.random.default_rng(0), 200)


def test_null_tables_keep_what_they_should():
    rows, tables = null_tables(STUDY["rounded"], "gaussian")
    assert (tables % 1 == 0).all()
    np.testing.assert_allclose(np.cov(np.vstack(tables).T), np.cov(rows.values.T), rtol=0.12)

    rows, tables = null_tables(STUDY["one_population"], "multinomial")
    assert (tables.sum(axis=2) == rows.values.sum(axis=1)).all()

    rows, tables = null_tables(STUDY["unrelated_presences"], "margins")
    assert (tables.sum(axis=2) == rows.values.sum(axis=1)).all()
    assert (tables.sum(axis=1) == rows.values.sum(axis=0)).all()
    assert (tables != rows.values).mean() > 0.2

    rows, tables = null_tables(STUDY["unequal_sites"], "uniform")
    stacks = [
        sorted(np.unique(one, axis=0, return_counts=True)[1]) for one in (rows.places, tables[0])
    ]
    assert stacks[0] == stacks[1]


def test_the_curve_and_any_number_of_threads():
    one, three = (
        simulated(STUDY["along_trench"], method="kmeans", threads=count) for count in (1, 3)
    )
    curve = one.test.curve
    assert curve.equals(three.test.curve)
    assert curve.index.tolist() == list(range(1, 11))
    assert curve.loc[3, "dispersion"] == pytest.approx(one.objective)
    assert curve.loc[3, "dispersion"] < curve.loc[3, "null_low"] < curve.loc[3, "null_high"]
    assert curve.loc[3, "silhouette"] == pytest.approx(ac.silhouette(one).mean())


def test_too_few_rows_ask_for_k():
    with pytest.raises(ac.InputError, match="Give k"):
        ac.cluster([1.0, 2, 3, 7, 8])


def test_a_large_table_is_tested_on_a_stated_sample():
    test = ac.cluster(np.random.default_rng(0).normal(size=(5000, 2)), ks=3, replicates=19).test
    assert test.rows == 2000
    assert "2,000 of the 5,000" in test.sentence


@pytest.mark.parametrize(
    ("path", "by", "verdicts", "k"),
    [
        ("reference/tables/darl_points.csv", "Length:Weight", {"none"}, 1),
        ("reference/tables/roman_pottery.csv", "Al2O3:BaO", {"separated"}, 3),
        ("reference/tables/penguins.csv", "bill_length_mm:body_mass_g", {"separated"}, None),
        (
            "field/jemez-obsidian/ObsidianSources.csv",
            "ObsidianSources.Rb:ObsidianSources.Nb",
            {"separated"},
            5,
        ),
        (
            "field/cassenade/Discamps et al 2019 S2.csv",
            None,
            {"groups_or_gradient", "separated"},
            None,
        ),
        ("field/inrap/inrap.csv", None, {"groups_or_gradient", "separated"}, None),
    ],
)
def test_real_tables(shared, path, by, verdicts, k):
    result = ac.cluster(ac.read(shared / path), by=by)
    assert result.test.verdict in verdicts
    assert result.k == k if k else result.k > 1


@pytest.mark.parametrize(
    ("path", "by"), [("field/nerd/nerd.csv", None), ("reference/tables/michelsberg.csv", "to3:t1a")]
)
def test_k_is_steady_or_not_determined(shared, path, by):
    result = ac.cluster(ac.read(shared / path), by=by, k=2)
    tests = [ac.randomization_test(result, ks=most, replicates=59) for most in (10, 15, 20)]
    assert len({test.best_k for test in tests}) == 1 or not any(test.k_determined for test in tests)
    assert all(
        test.k_determined or test.sentence.startswith("There is no natural") for test in tests
    )


def test_a_given_k_above_ten_is_among_those_tried():
    middles = 10 * np.indices((4, 3)).reshape(2, -1).T
    values = np.repeat(middles, 12, axis=0) + np.random.default_rng(0).normal(0, 0.5, (144, 2))
    assert ac.randomization_test(ac.cluster(values, k=12), replicates=39).best_k == 12
    assert "not 40" in ac.randomization_test(ac.cluster(values, k=40), replicates=19).sentence


def test_location_alone_is_tested_without_its_constraint():
    finds, keywords = STUDY["among_background"](np.random.default_rng(0), 2)
    free = ac.cluster(finds, method="ward", replicates=39, **keywords)
    linked = ac.cluster(finds, connectivity="neighbors", replicates=39, **keywords)
    assert linked.test.curve.equals(free.test.curve)
