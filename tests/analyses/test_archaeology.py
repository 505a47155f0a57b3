"""The archaeological methods that `cluster` itself does: planted truths, peers and real data."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import archclust as ac


def layer(x, y, **columns):
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x, y))


def constrained_ward(result, graph):
    peer = AgglomerativeClustering(result.k, connectivity=graph)
    return peer.fit_predict(result.prepared.space.points)


def test_pure_locational_clustering_finds_concentrations_and_their_radii():
    planted = np.repeat([0, 1, 2], [120, 100, 80])
    spreads = np.array([0.5, 0.7, 0.3])
    x, y = np.random.default_rng(0).normal(size=(2, 300)) * spreads[planted]
    result = ac.cluster(layer(x + 10 * planted, y + 10 * (planted == 1)), replicates=199)
    assert np.array_equal(result.codes, planted)
    assert np.allclose(result.rms_radius, np.sqrt(2) * spreads, rtol=0.15)
    assert result.test.curve["dispersion"][3] < result.test.curve["null_low"][3]


def test_unconstrained_clustering_finds_like_mixes_in_separate_patches():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 30, 1500), rng.uniform(0, 10, 1500)
    middle = (x > 10) & (x < 20)
    finds = layer(x, y, kind=np.where(rng.random(1500) < 0.2 + 0.6 * middle, "bone", "flint"))
    result = ac.cluster(finds, category="kind", radius=1.5, k=2)
    assert adjusted_rand_score(result.codes, middle) > 0.8
    cells = ac.cluster(finds, category="kind", radius=1.5, cell_size=1, k=2)
    assert adjusted_rand_score(cells.codes, cells.table.centroid.x.between(10, 20)) > 0.8


def test_barmose_neighborhoods_are_those_of_the_full_matrix(shared):
    finds = ac.read(shared / "reference/tables/barmose.csv")
    result = ac.cluster(finds, category="Label", radius=1, k=4)
    near = cdist(*[finds[["East", "North"]]] * 2) <= 1 + 1e-9
    counts = near @ pd.get_dummies(finds["Label"], dtype=float)
    counts = counts[[variable.name for variable in result.recipe.variables]]
    assert np.allclose(result.prepared.rows.values, 100 * counts.div(counts.sum(axis=1), axis=0))
    assert result.sizes.sum() == len(finds)


def test_location_weight_mends_noisy_attributes():
    rng, planted = np.random.default_rng(0), np.repeat([0, 1], 100)
    x, y, length = rng.normal(size=(3, 200))
    table = layer(x + 2.5 * planted, y, length=length + 2.5 * planted)
    results = (
        ac.cluster(table, by=["length", "geometry"], location_weight=weight, k=2)
        for weight in (0, 0.5, 1)
    )
    attributes, both, location = (adjusted_rand_score(each.codes, planted) for each in results)
    assert both > max(attributes, location) + 0.1


def test_michelsberg_gains_compactness_cheaply(shared):
    path = shared / "reference/tables/michelsberg.csv"
    pits = ac.read(path, x="x_utm32n", y="y_utm32n", crs=32632)
    curve = ac.weight_curve(ac.cluster(pits, by=["to3:t1a", "geometry"], method="ward", k=4))
    assert curve["compactness"][0.7] > 2 * curve["compactness"][0]
    assert curve["attribute_fit_normalized"][0.7] > 0.8
    result = ac.cluster(pits, by=["to3:t1a", "geometry"], method="ward", k=4, location_weight=0.7)
    within = pits.get_coordinates().groupby(result.labels).var(ddof=0).sum(axis=1) @ result.sizes
    total = pits.get_coordinates().var(ddof=0).sum() * len(pits)
    assert curve["compactness"][0.7] == pytest.approx(1 - within / total)


def test_regions_join_only_polygons_that_nearly_meet():
    column, row = np.divmod(np.arange(27), 3)
    squares = shapely.box(column, row, column + 0.999, row + 0.999)
    sherds = 10 * (column // 3 == 1) + np.random.default_rng(0).normal(size=27)
    fields = gpd.GeoDataFrame({"sherds": sherds}, geometry=squares)
    result = ac.cluster(fields, by="sherds", connectivity="polygons", k=3)
    assert np.array_equal(result.codes, column // 3)
    with pytest.raises(ac.InputError, match="27 islands"):
        ac.cluster(fields, by="sherds", connectivity="polygons", tolerance=0, k=3)


def test_regions_by_neighbors_are_scikit_learns():
    x, y, a, b = np.random.default_rng(0).uniform(size=(4, 150))
    result = ac.cluster(layer(x, y, a=a, b=b), by=["a", "b"], connectivity="neighbors", k=6)
    graph = kneighbors_graph(np.column_stack([x, y]), 6)
    assert adjusted_rand_score(result.codes, constrained_ward(result, graph)) == 1


def test_kiwulan_trenches_form_connected_regions(shared):
    trenches = ac.read(shared / "field/kiwulan/AD_withdata.shp")
    graves = ac.read(shared / "field/kiwulan/AD_burial.shp")
    nearest = cdist(trenches.centroid.get_coordinates(), graves.centroid.get_coordinates())
    trenches["to_grave"] = nearest.min(axis=1)
    result = ac.cluster(trenches, by="to_grave", connectivity="neighbors", k=5)
    links = np.zeros((len(trenches),) * 2)
    links[tuple(result.prepared.space.edges.T)] = 1
    within = links * (result.codes[:, None] == result.codes)
    assert connected_components(within, directed=False)[0] == 5


def test_planted_pollen_zones_are_found_in_any_row_order(sample_sites):
    core = ac.read(sample_sites / "pollen_core.csv").sample(frac=1, random_state=0)
    result = ac.cluster(core, by="Betula:Cerealia", kind="counts", sequence="depth")
    assert adjusted_rand_score(result.codes, core["planted_zone"]) == 1


@pytest.mark.parametrize("k", [2, 3, 5])
def test_nelsons_zones_are_scikit_learns(shared, k):
    levels = ac.read(shared / "reference/tables/nelson.csv")
    result = ac.cluster(levels, by="Corrugated:Type_III", kind="counts", sequence="Depth", k=k)
    assert np.count_nonzero(np.diff(result.codes)) == k - 1
    assert (
        adjusted_rand_score(result.codes, constrained_ward(result, np.eye(len(levels), k=1))) == 1
    )


def test_dtw_worked_out():
    profiles = [[0, 4, 0, 0], [0, 0, 4, 0], [0, 0, 0, 0]]
    shifted, flat, _ = ac.distances(profiles, kind="measurements", metric="dtw").condensed
    assert (shifted, flat) == (0, 4)


def test_dtw_groups_profiles_by_shape_whenever_they_peak():
    rng, periods = np.random.default_rng(0), np.arange(24)
    peaks, twice = rng.uniform(4, 13, (30, 1)), np.repeat([0, 1], 15)
    profiles = np.exp(-((periods - peaks) ** 2) / 4)
    profiles += twice[:, None] * np.exp(-((periods - peaks - 7) ** 2) / 4)
    result = ac.cluster(profiles, kind="measurements", metric="dtw", k=2)
    assert adjusted_rand_score(result.codes, twice) == 1


def test_grid_cells_cover_the_boundary_within_the_radius_of_a_find():
    random = np.random.default_rng(0)
    finds = layer(*random.uniform(3, 7, (2, 200)), stone=random.choice(list("ab"), 200))
    cells = ac.cluster(
        finds, category="stone", radius=2, cell_size=1, boundary=shapely.box(0, 2, 10, 8), k=2
    )
    assert cells.table.total_bounds.tolist() == [1, 2, 9, 8]


def test_wide_neighborhoods_are_tested_on_fewer_rows(monkeypatch):
    monkeypatch.setattr("archclust.evaluation.randomization.sampling.MOST_NEIGHBORS", 30_000)
    random = np.random.default_rng(0)
    finds = layer(*random.uniform(0, 10, (2, 400)), stone=random.choice(list("ab"), 400))
    assert ac.cluster(finds, category="stone", radius=5, replicates=19).test.rows < 200


def test_the_sentence_owns_up_to_clusters_that_are_only_islands():
    random = np.random.default_rng(0)
    x = np.repeat([0, 100, 200], 15) + random.random(45)
    sites = layer(x, random.random(45), area=random.normal(10, 1, 45))
    result = ac.cluster(sites, by="area", connectivity="neighbors", replicates=39)
    assert (result.k, result.test.verdict) == (3, "none")
    assert "only the islands" in result.test.sentence


def test_a_sequence_may_be_an_ordered_category():
    names = pd.Categorical(
        ["top", "base", "upper", "lower"], ["top", "upper", "lower", "base"], True
    )
    levels = pd.DataFrame({"layer": names, "sand": [1, 9, 2, 8]})
    assert ac.cluster(levels, by="sand", sequence="layer", k=2).labels.tolist() == [1, 2, 1, 2]
