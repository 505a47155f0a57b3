import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import archclust as ac

ELEMENTS = ["Rb", "Sr", "Zr"]


def specimens(sizes, seed=0):
    source = np.repeat(np.arange(len(sizes)), sizes)
    logs = np.random.default_rng(seed).normal(4, 0.05, (len(source), 3)) + np.eye(3)[source]
    return pd.DataFrame(np.exp(logs), columns=ELEMENTS).assign(source=np.array([*"ABC"])[source])


def by_the_book(members, row):
    n, p = members.shape
    offset = row - members.mean(axis=0)
    squared = n / (n + 1) * offset @ np.linalg.solve(np.cov(members.T), offset)
    return stats.f.sf((n - p) / (p * (n - 1)) * squared, p, n - p)


@pytest.fixture(scope="module")
def points(sample_sites):
    return ac.read(sample_sites / "projectile_points.csv").set_index("point_id")


def test_probabilities_are_hotellings_and_leave_the_row_out():
    table, new = specimens([12, 20]), specimens([3], seed=1)
    groups, members = ac.known_groups(table, "source", by=ELEMENTS), table[ELEMENTS][:12].to_numpy()
    assert groups.names == ("B", "A")
    expected = [by_the_book(members, row) for row in new[ELEMENTS].to_numpy()]
    assert ac.assign(groups, new)["probability_A"].tolist() == pytest.approx(expected)
    expected = [by_the_book(np.delete(members, at, 0), row) for at, row in enumerate(members)]
    assert ac.assign(groups)["probability"][:12].tolist() == pytest.approx(expected)


def test_log_ratios_lose_their_empty_direction():
    table, new = specimens([12, 20]), specimens([3], seed=1)
    members, rows = (np.diff(np.log(each[ELEMENTS]), axis=1) for each in (table[:12], new))
    found = ac.assign(ac.known_groups(table, "source", by=ELEMENTS, kind="composition"), new)
    assert found["probability"].tolist() == pytest.approx([by_the_book(members, r) for r in rows])


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_members_are_turned_away_at_the_threshold_and_strangers_always(metric):
    groups = ac.known_groups(specimens([400, 400]), "source", by=ELEMENTS, metric=metric)
    new = specimens([500, 500, 20], seed=1)
    found = ac.assign(groups, new, threshold=0.1)
    assert (found["nearest"][:1000] == new["source"][:1000]).all()
    assert found["outside"][:1000].mean() == pytest.approx(0.1, abs=0.03)
    assert found["outside"][1000:].all()
    assert found["probability"].isna().all() == (metric == "gower")


def test_groups_too_small_for_a_covariance_still_take_their_rows():
    groups = ac.known_groups(specimens([20, 4, 1]), "source", by=ELEMENTS)
    found = ac.assign(groups, specimens([1, 1, 1], seed=1))
    assert found["nearest"].tolist() == ["A", "B", "C"]
    assert found["probability"].isna().tolist() == [False, True, True]
    assert ac.assign(groups)["outside"].iloc[-1]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"transform": ["log", "pca"]},
        {"metric": "manhattan", "transform": ["zscore", "mds"]},
        {"method": "kmedoids", "metric": "cosine"},
        {"method": "single"},
        {"method": "single", "metric": "manhattan"},
        {"by": ["Length", "Width", "base"]},
    ],
)
def test_the_clustered_rows_return_to_their_clusters(points, options):
    result = ac.cluster(points, **{"by": "Length:Weight", "k": 3, **options})
    before = points.copy()
    found = ac.assign(result, points.iloc[::-2])
    assert found["nearest"].equals(result.labels.iloc[::-2])
    assert points.equals(before)
    assert (ac.assign(result)["nearest"] == result.labels).mean() > 0.95


def test_every_row_has_a_status(points):
    result = ac.cluster(points, by="Length:Weight", k=3)
    found = ac.assign(result, points)
    assert found["status"].value_counts().to_dict() == {"assigned": 144, "missing Length": 6}
    assert ac.assign(result, points[points.Length.isna()])["nearest"].isna().all()
    assert ac.assign(result, points[:0]).empty


def test_arrays_distances_and_renamed_columns():
    table = specimens([10, 10])
    result = ac.cluster(table, by=ELEMENTS, k=2)
    expected, renamed = ac.assign(result, table), table.add_prefix("new_")
    assert ac.assign(result, table[ELEMENTS].to_numpy()).equals(expected)
    assert ac.assign(result, renamed, columns="new_Rb:new_Zr").equals(expected)
    assert ac.assign(result, renamed, columns={e: f"new_{e}" for e in ELEMENTS}).equals(expected)
    from_matrix = ac.cluster(ac.distances(table, by=ELEMENTS), k=2)
    assert ac.assign(from_matrix, table)["nearest"].equals(from_matrix.labels)
    with pytest.raises(ac.InputError, match="columns="):
        ac.assign(result, renamed)


@pytest.mark.parametrize("metric", ["euclidean", "edge"])
def test_locations_in_another_crs(sample_sites, metric):
    sites = ac.read(sample_sites / "survey_sites.geojson")
    result = ac.cluster(sites, metric=metric, k=3)
    assert ac.assign(result, sites.to_crs(32612))["nearest"].equals(result.labels)
    assert ac.assign(result, gpd.GeoSeries.from_xy([-100], [30], crs=4326))["outside"].all()


def test_known_groups_work_as_a_clustering(sample_sites, tmp_path):
    sites = ac.read(sample_sites / "survey_sites.geojson")
    sites.loc[0, "planted_group"] = None
    groups = ac.known_groups(sites, "planted_group", by=["elevation", "area_ha"])
    assert groups.status[0] == "missing planted_group"
    assert ac.describe(groups).set_index("name")["size"].to_dict() == dict(
        sites.planted_group.value_counts()
    )
    assert ac.compare(groups, "planted_group").p_value is None
    assert ac.compare(groups, "elevation").p_value == 0.001
    ac.write(groups, tmp_path / "groups.csv")
    assert pd.read_csv(tmp_path / "groups.csv").cluster_name[1] == sites.planted_group[1]
    assert "upland" in ac.explore(groups).get_root().render()


def test_jemez_obsidian(shared):
    folder = shared / "field/jemez-obsidian"
    sources, finds = (ac.read(folder / f"Obsidian{name}.csv") for name in ("Sources", "Artifacts"))
    groups = ac.known_groups(sources, "ObsidianSources.Code", by=list(sources)[3:])
    assert (ac.assign(groups)["nearest"] == sources["ObsidianSources.Code"]).mean() >= 0.95
    found = ac.assign(groups, finds, columns=list(finds)[3:])
    assert (found["nearest"] == finds["ObsidianArtifacts.Code"]).sum() == 88
    assert found["outside"].sum() == 68


def test_one_find_may_be_a_row_a_dict_or_a_list():
    table = specimens([20, 15])
    known, row = ac.known_groups(table, "source", by=ELEMENTS), table.iloc[-1]
    for find in (row, row.to_dict(), row[ELEMENTS].tolist(), table[-1:].to_dict("list")):
        assert ac.assign(known, find)["nearest"].tolist() == ["B"]


def test_a_new_place_may_be_a_row_or_its_coordinates():
    sites = pd.DataFrame({"lon": [10, 10.1, 10.2, 14, 14.1], "lat": [60, 60.1, 60, 61, 61.1]})
    regions = ac.cluster(sites, k=2)
    for place in (sites.iloc[-1], [14, 61], np.array([[14, 61]]), regions.table.iloc[-1]):
        assert ac.assign(regions, place)["nearest"].tolist() == [2]
    with pytest.raises(ac.InputError, match="x and y"):
        ac.assign(regions, [[14, 61, 0]])
