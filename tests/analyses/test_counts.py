"""Finds that were counted by square weigh as so many finds."""

import numpy as np
import pandas as pd
import pytest

import archclust as ac


@pytest.fixture(scope="module")
def squares(sample_sites):
    return ac.read(sample_sites / "fieldwalking_squares.csv")


@pytest.fixture(scope="module")
def sites():
    random = np.random.default_rng(0)
    x, y = random.uniform(200, 300, (2, 40))
    return pd.DataFrame({"x": x, "y": y, "sherds": random.integers(1, 30, 40)})


@pytest.mark.parametrize("method", ["kmeans", "kmedoids", "ward", "average", "cmeans"])
def test_a_count_is_the_same_as_a_row_for_each_find(sites, method):
    finds = sites.loc[sites.index.repeat(sites["sherds"])]
    weighed = ac.cluster(sites, count="sherds", method=method, k=4)
    repeated = ac.cluster(finds, method=method, k=4)
    assert weighed.labels.tolist() == repeated.labels.groupby(level=0).first().tolist()
    assert weighed.finds.tolist() == repeated.sizes.tolist()
    assert weighed.centers.to_numpy() == pytest.approx(repeated.centers.to_numpy())
    assert weighed.rms_radius.to_numpy() == pytest.approx(repeated.rms_radius.to_numpy())
    assert weighed.objective == pytest.approx(repeated.objective)
    if weighed.tree is not None:
        assert weighed.tree[:, 2] == pytest.approx(repeated.tree[-39:, 2])
        assert weighed.cut(4).labels.tolist() == weighed.labels.tolist()


def test_the_planted_scatters_are_found_and_empty_squares_are_named(squares, tmp_path):
    found = ac.cluster(squares, count="sherds")
    assert (found.k, found.test.verdict) == (3, "separated")
    richest = squares["sherds"].groupby(squares["planted_scatter"]).idxmax()
    assert found.labels[richest[["villa", "farm", "kiln"]]].tolist() == [1, 2, 3]
    assert set(found.status[squares["sherds"] == 0]) == {"no finds"}
    assert "Total sherds" in ac.report(found, tmp_path / "report.html").read_text(encoding="utf-8")
    assert ac.stability(found, replicates=3).shape[0] == 3


def test_shuffled_counts_have_no_concentrations_and_densities_serve_too(squares):
    shuffled = squares.assign(sherds=np.random.default_rng(0).permutation(squares["sherds"]))
    assert ac.cluster(shuffled, count="sherds").test.verdict == "none"
    assert ac.cluster(squares.assign(sherds=squares["sherds"] / 97), count="sherds").k == 3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"by": "sherds"}, "only to clustering by location"),
        ({"method": "hdbscan", "k": None}, "cannot weigh rows"),
        ({"connectivity": "neighbors"}, "cannot be used with connectivity"),
    ],
)
def test_mistakes_are_explained(sites, keywords, message):
    with pytest.raises(ac.InputError, match=message):
        ac.cluster(sites, count="sherds", **{"k": 2} | keywords)
    with pytest.raises(ac.InputError, match="cannot be negative"):
        ac.cluster(sites.assign(sherds=-1), count="sherds", k=2)
