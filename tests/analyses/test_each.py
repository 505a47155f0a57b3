import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import archclust as ac


@pytest.fixture(scope="module")
def shelter(sample_sites):
    return ac.read(sample_sites / "rockshelter_finds.csv")


@pytest.fixture(scope="module")
def each(shelter):
    return ac.cluster_each(shelter, "layer")


def test_each_group_gets_what_it_would_get_alone_and_a_small_one_stops_nothing(shelter, each):
    assert each.summary["k"].tolist() == [2, 3, 1, pd.NA]
    assert each.summary["verdict"].tolist() == ["separated", "separated", "none", "not analysed"]
    assert each.summary["p_adjusted"][1] == pytest.approx(3 * each.summary["p_value"][1])
    alone = ac.cluster(shelter[shelter["layer"] == 2])
    assert each.results[2].labels.equals(alone.labels)
    assert each.labels[alone.labels.index].equals(alone.labels)
    assert set(each.status[shelter["layer"] == 4]) == {"not analysed"}
    assert "layer 4 was not analysed" in each.notes[0]


@pytest.mark.parametrize("k", ["auto", 2])
def test_evidence_that_does_not_survive_the_correction_gives_no_groups(k):
    random = np.random.default_rng(0)
    lengths = [random.normal(size=30) for _ in range(7)]
    lengths[0] = np.append(random.normal(size=15), 9 + random.normal(size=15))
    table = pd.DataFrame({"length": np.concatenate(lengths), "pit": np.repeat(list("abcdefg"), 30)})
    found = ac.cluster_each(table, "pit", by="length", k=k, replicates=39)
    assert found.summary["p_value"]["a"] == 0.025 < 0.05 < found.summary["p_adjusted"]["a"]
    assert set(found.summary["verdict"]) == {"none"} and found.results["a"].k == (
        1 if k == "auto" else 2
    )
    assert "among so many tests" in found.results["a"].test.sentence


def test_one_geopackage_one_plan_and_one_report(each, tmp_path):
    ac.write(each, tmp_path / "layers.gpkg")
    members, outlines = (
        gpd.read_file(tmp_path / "layers.gpkg", layer=n) for n in ("members", "outlines")
    )
    assert members["cluster"].fillna(0).tolist() == each.labels.fillna(0).tolist()
    assert outlines["layer"].tolist() == [1, 1, 2, 2, 2, 3]
    panels = ac.plot.plan(each).figure.axes
    assert [ax.get_title("left").partition(":")[0] for ax in panels] == [
        "layer 1",
        "layer 2",
        "layer 3",
    ]
    assert len({ax.get_xlim() for ax in panels}) == 1
    page = ac.report(each, tmp_path / "layers.html", compare="material").read_text(encoding="utf-8")
    assert page.count("<iframe") == 1 and page.count("corrected for 2 comparisons") >= 2
    assert "ac.cluster_each(table, &#39;layer&#39;)" in page


def test_each_core_is_zoned_by_itself():
    cores = pd.DataFrame({"core": list("aaaabbbb"), "depth": [1, 2, 3, 4] * 2})
    cores["sand"] = [1, 1.1, 8, 9, 1, 8, 8.2, 9]
    found = ac.cluster_each(cores, "core", by="sand", sequence="depth", k=2)
    assert found.labels.tolist() == [1, 1, 2, 2, 1, 2, 2, 2]


def test_a_fault_of_the_table_is_an_error_and_rows_without_a_group_are_named(shelter):
    with pytest.raises(ac.InputError, match="Did you mean 'bearing'"):
        ac.cluster_each(shelter, "layer", by="baering")
    with pytest.raises(ac.InputError, match="Did you mean 'method'"):
        ac.cluster_each(shelter, "layer", metod="ward")
    with pytest.raises(ac.InputError, match="from 1 to 100 values"):
        ac.cluster_each(shelter, "find_id")
    found = ac.cluster_each(
        shelter.assign(layer=shelter["layer"].replace(4, None)), "layer", k=2, test=False
    )
    assert (found.status == "missing layer").sum() == 5 and "5 rows with no layer" in found.notes[0]
