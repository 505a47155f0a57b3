"""R's answers on real tables and the published ones, through the public functions."""

import json

import numpy as np
import pandas as pd
import pytest

import archclust as ac

CLUSTERINGS, MATRICES = 55, 18


@pytest.fixture(scope="module")
def table(shared):
    return lambda name: ac.read(shared / "reference" / "tables" / name)


@pytest.fixture(scope="module")
def published(shared):
    return json.loads((shared / "reference" / "published.json").read_text())


def case(shared, name, line, lines):
    cases = (shared / "reference" / name).read_text().splitlines()
    assert len(cases) == lines
    keywords = json.loads(cases[line])
    return keywords.pop("table"), keywords.pop("expected"), keywords


@pytest.mark.parametrize("line", range(MATRICES))
def test_distances_are_rs(shared, table, check_distances, line):
    name, expected, keywords = case(shared, "distances.jsonl", line, MATRICES)
    check_distances(table(name), keywords, expected)


@pytest.mark.parametrize("line", range(CLUSTERINGS))
def test_clusterings_are_rs(shared, table, check_clustering, line):
    name, expected, keywords = case(shared, "clusterings.jsonl", line, CLUSTERINGS)
    check_clustering(table(name), keywords, expected)


def analysis(published, table, name, **keywords):
    entry = published[name]
    given = {key: entry[key] for key in ("by", "transform", "method", "k") if key in entry}
    return ac.cluster(table(entry["table"]), **given, **keywords)


@pytest.mark.parametrize("seed", range(20))
def test_published_kmeans(published, table, seed):
    best = {**published["darl_kmeans"]["within_ss_by_k"], "5": 15.40}
    for k, squares in best.items():
        result = analysis(published, table, "darl_kmeans", k=int(k), seed=seed)
        assert round(result.objective, 2) == squares

    centers = analysis(published, table, "swiss_kmeans", seed=seed).centers
    expected = published["swiss_kmeans"]["centers"]
    np.testing.assert_allclose(centers.sort_values("Fertility"), expected, rtol=0, atol=1e-5)

    penguins = table("penguins.csv")
    steps = {"bill_length_mm:body_mass_g": "zscore", "sex": "dummies"}
    result = ac.cluster(penguins, by="sex:body_mass_g", transform=steps, k=3, seed=seed)
    crossed = pd.crosstab(result.labels, penguins["species"]).to_numpy().tolist()
    assert sorted(crossed) == sorted(published["penguins_kmeans"]["clusters_by_species"])


def test_published_darl_tree(published, table):
    result, expected = analysis(published, table, "darl_ward", k=3), published["darl_ward"]
    assert result.merges[["first", "second"]].to_numpy().tolist() == expected["merge"]
    np.testing.assert_allclose(result.merges["height"], expected["heights"], rtol=0, atol=1e-6)
    assert result.sizes.tolist() == expected["sizes_k3"]
    values = result.table[expected["by"]]
    scores = (result.centers - values.mean()) / values.std()
    np.testing.assert_allclose(
        sorted(scores.to_numpy().tolist()), sorted(expected["zscore_centers_k3"]), atol=1e-6
    )


def test_published_mammals(published, table):
    result = analysis(published, table, "mammals_complete", k=3)
    assert result.sizes.tolist() == published["mammals_complete"]["sizes_k3"]
    assert result.cut(5).sizes.tolist() == published["mammals_complete"]["sizes_k5"]


def test_published_darl_randomization(published, table):
    result = analysis(published, table, "darl_randomization", k=3)
    effort = {"ks": range(1, 11), "replicates": 2000, "starts": 5}
    shuffled = ac.randomization_test(result, null="permute", **effort)
    assert shuffled.p_value < 0.01
    assert "correlation" in shuffled.sentence
    assert shuffled.curve.loc[2:5, "dispersion"].round(2).tolist() == [34.24, 25.83, 19.78, 15.40]
    assert ac.randomization_test(result, **effort).p_value > 0.1
