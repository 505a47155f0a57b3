import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import archclust as ac
from archclust.export.masking import masked


@pytest.fixture
def sites():
    """Sites that repeat their location in every way that real tables do."""
    random = np.random.default_rng(0)
    x, y = (random.uniform(0, 9000, (40, 2)) + np.array([512_000, 4_130_000])).round(2).T
    z = random.uniform(300, 700, 40).round(2)
    points = gpd.GeoSeries.from_xy(x, y, z, crs=32636)
    degrees = points.to_crs(4326)
    columns = {"site": [f"S{row}" for row in range(40)], "x": x, "y": y, "z": z}
    columns |= {"a": degrees.x, "b": degrees.y.map("{:.6f}".format), "shape": points.to_wkt()}
    columns |= {"copy": points.buffer(1), "length": random.normal(size=40)}
    columns["remark"] = [f"spring at {degrees.y[0]:.5f}N {x[0]:.0f}E, dug 1987"] + ["none"] * 39
    return gpd.GeoDataFrame(columns, geometry=points)


def test_locations_become_cell_middles_and_the_input_is_unchanged(sites):
    result = ac.cluster(sites, k=3, boundary=sites.union_all().envelope)
    before = result.table.copy()
    coarse = masked(result, 1000)
    coordinates = shapely.get_coordinates(coarse.table.geometry.array, include_z=True)
    assert (coordinates % 1000 == 500).all()
    assert np.abs(coordinates - sites[["x", "y", "z"]].to_numpy()).max() <= 500
    assert (coarse.table[["x", "y", "z"]].to_numpy() == coordinates).all()
    assert coarse.boundary is None
    assert coarse.labels.equals(result.labels)
    pd.testing.assert_frame_equal(result.table, before)
    assert masked(result, None) is result


def test_other_columns_that_give_locations_away_are_dropped_or_censored(sites):
    table = masked(ac.cluster(sites, k=3), 1000).table
    assert not {"a", "b", "copy"} & set(table.columns)
    assert set(table["shape"]) == {"…"}
    assert table["remark"][0] == "spring at …N …E, dug 1987"
    assert table[["site", "length"]].equals(sites[["site", "length"]])


@pytest.mark.parametrize("crs", [32636, 4326, 3857])
@pytest.mark.parametrize("by", ["geometry", ["length", "geometry"]])
def test_moving_sites_within_their_cells_changes_nothing_on_the_map(sites, map_json, crs, by):
    sites = sites[["site", "length", "geometry"]].to_crs(crs)
    result = ac.cluster(sites, by=by, k=1, method="kmedoids")
    middles = masked(result, 2000).table.geometry
    halfway = sites.set_geometry(
        gpd.points_from_xy((middles.x + sites.geometry.x) / 2, (middles.y + sites.geometry.y) / 2),
        crs=crs,
    )
    one, other = (
        map_json(ac.explore(ac.cluster(table, by=by, k=1), mask=2000)) for table in (sites, halfway)
    )
    assert one == other
    assert "2 km" in one["notes"][0]


def test_cells_on_the_globe_are_about_as_wide_as_asked():
    x, y = np.random.default_rng(1).uniform([179, 69], [181, 70], (3000, 2)).T
    table = gpd.GeoDataFrame(geometry=gpd.points_from_xy((x + 180) % 360 - 180, y), crs=4326)
    coarse = masked(ac.cluster(table, k=2), 10_000).table
    geodesic = table.crs.get_geod()
    moved = geodesic.inv(table.geometry.x, y, coarse.geometry.x, coarse.geometry.y)[2]
    assert 6000 < moved.max() < 7200


def test_feet_are_converted_and_polygons_become_points():
    boxes = [shapely.box(x, 0, x + 10, 10) for x in (0, 100, 400)]
    table = gpd.GeoDataFrame(geometry=[*boxes, None], crs=2263)
    coarse = masked(ac.cluster(table, k=2), 100).table.geometry
    assert coarse.x.tolist()[:3] == pytest.approx([164.04, 164.04, 492.12], abs=0.01)
    assert coarse[3] is None


def test_coordinates_among_the_attributes_are_coarsened_or_refused(sites):
    coarse = masked(ac.cluster(sites, by=["x", "length"], k=2), 1000)
    assert (coarse.prepared.rows.values[:, 0] % 1000 == 500).all()
    assert len(np.unique(coarse.prepared.space.points[:, 0])) <= 9
    with pytest.raises(ac.InputError, match="cannot hide the locations in a"):
        masked(ac.cluster(sites, by=["a", "length"], k=2), 1000)


def test_a_masked_map_holds_no_exact_coordinate(sites):
    page = ac.explore(
        ac.cluster(sites, k=3, method="kmedoids"), popup=list(sites), compare="a", mask=1000
    )
    html = page.get_root().render()
    exact = [*sites.x.astype(str), *sites.y.astype(str), *sites.a.map("{:.6f}".format), *sites.b]
    assert not [number for number in exact if number in html]
    assert "Withheld, since they would give locations away: a, b and copy." in html


@pytest.mark.parametrize("mask", [0, -5, float("nan"), "1 km"])
def test_a_mask_is_a_positive_number(sites, mask):
    with pytest.raises(ac.InputError, match="mask must be a number above 0"):
        masked(ac.cluster(sites, k=2), mask)


@pytest.mark.parametrize(
    "place", ["SU123456", "37 18 23.4 N", "37.31N 33.14E", "36S WG 12345 30123", "36SWG123301"]
)
def test_other_ways_to_write_a_place_are_censored(sites, place):
    table = masked(ac.cluster(sites.assign(remark=f"at {place}, US 104"), k=3), 1000).table
    assert set(table["remark"]) == {"at …, US 104"}


def test_a_second_pair_is_withheld_in_any_language(sites):
    few = sites.head(5).rename(columns={"a": "Longitud", "b": "Latitud"})
    few = few.drop(columns=["x", "y", "z"])
    assert not {"Longitud", "Latitud"} & set(masked(ac.cluster(few, k=2), 1000).table)


@pytest.mark.parametrize(
    "place", ["O 159 346", "205115/602256", "8G3QQ6F4+X9", "https://osm.org/go/x", "///a.pit.here"]
)
def test_codes_and_links_in_a_remark_are_censored(sites, place):
    table = masked(ac.cluster(sites.assign(remark=f"at {place} in 1987"), k=3), 1000).table
    assert set(table["remark"]) == {"at … in 1987"}


def test_references_are_withheld_as_ids_and_as_the_index(sites, map_json):
    references = [f"{x // 10:.0f}.{y // 10:.0f}x" for x, y in zip(sites.x, sites.y, strict=True)]
    table = sites[["length", "geometry"]].assign(id=references)
    table.loc[2, "length"] = None
    for one in (table, table.set_index("id")):
        result = ac.cluster(one, by="length", k=2, method="ward")
        shown = ac.plot.render("dendrogram", result, "svg", mask=1000).decode()
        shown += str(map_json(ac.explore(result, mask=1000))) + str(masked(result, 1000).notes)
        assert not [reference for reference in references if reference in shown]
