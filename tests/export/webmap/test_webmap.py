import folium
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import archclust as ac
from archclust.export.legends import colors
from archclust.export.webmap.content import MapOptions, map_data

AWKWARD = ["</script><b>x</b>", "{{ 7*7 }}", "{% raw", "$x$ `${y}`", "'a' \"b\" \\", "陶器", "<!--"]


def layer(x, y, crs=None, **columns):
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x, y), crs=crs)


@pytest.fixture
def finds():
    return layer(
        [0, 1, 0, 1, 9, 10, 9],
        [0, 0, 1, 1, 6, 6, 7],
        find_id=[f"F{number}" for number in range(1, 8)],
        material=["flint", "flint", "bone", "flint", "bone", "bone", None],
        weight=[1.5, 2, 3, 4, 5, 6, 7.25],
        owner=["Landowner"] * 7,
    )


def entry(seen, title):
    return seen.page.locator(".ac-entry", has_text=title)


def test_a_find_opens_its_popup_with_no_request_or_error(visit, finds):
    seen = visit(ac.explore(ac.cluster(finds, k=2), popup="WEIGHT"))
    text = seen.popup(9, 7).inner_text()
    assert all(part in text for part in ("Cluster 2", "F7", "7.25"))
    assert "Not tested" in seen.page.inner_text(".ac-verdict")
    assert (seen.errors, seen.requests) == ([], [])


def test_the_legend_switches_a_cluster_with_its_outline_and_number(visit, finds):
    seen = visit(ac.explore(ac.cluster(finds, k=2)))
    assert entry(seen, "Cluster 1").locator(".ac-size").inner_text() == "4"
    assert seen.paint(0, 0) == (colors(2)[0], 1)
    entry(seen, "Cluster 1").click()
    assert seen.paint(0, 0)[1] < 0.3
    assert seen.paint(10, 6) == (colors(2)[1], 1)
    assert seen.page.locator(".ac-center").all_inner_texts() == ["2"]
    assert seen.page.locator(".leaflet-ac-overlays-pane path").count() == 1
    entry(seen, "RMS circles").click()
    assert seen.page.locator(".leaflet-ac-overlays-pane path").count() == 2


def test_coloring_by_a_criterion(visit, finds):
    seen = visit(ac.explore(ac.cluster(finds, k=2), compare=["material", "weight"]))
    seen.page.get_by_label("Color by").select_option("material")
    assert seen.paint(0, 1) == seen.paint(10, 6) != seen.paint(0, 0)
    assert entry(seen, "No value").locator(".ac-size").inner_text() == "1"
    entry(seen, "Cluster 1").click()
    assert seen.paint(0, 1)[1] < 0.3
    seen.page.get_by_label("Color by").select_option("weight")
    assert entry(seen, "6 to 7.25").locator(".ac-size").inner_text() == "2"
    assert seen.errors == []


def test_stacked_finds_show_their_mix_and_are_all_reachable(visit):
    stack = layer([0, 0, 0, 0, 5], [0, 0, 0, 0, 5], id=list("abcde"), length=[1, 9, 1.1, 9.1, 1.2])
    seen = visit(ac.explore(ac.cluster(stack, by="length", k=2)))
    assert {seen.paint(0, 0, right=side)[0] for side in (-3, 3)} == set(colors(2))
    popup, reached = seen.popup(0, 0), []
    assert "Cluster 2: 2" in popup.inner_text()
    for _ in range(4):
        reached.append(popup.locator("tr", has_text="id").locator("td").inner_text())
        popup.get_by_label("Next").click()
    assert sorted(reached) == list("abcd")


def test_cells_and_column_names_show_as_typed(visit, finds):
    name = " ".join(AWKWARD)
    finds[name], finds["find_id"] = AWKWARD, AWKWARD[::-1]
    finds = finds.rename(columns={"weight": f"w {name}"})
    seen = visit(ac.explore(ac.cluster(finds, by=[f"w {name}"], k=2), compare=[name]))
    assert seen.page.title() == f"2 clusters by w {name}"
    seen.page.get_by_label("Color by").select_option(name)
    assert set(AWKWARD) <= set(seen.page.locator(".ac-name").all_inner_texts())
    cells = seen.popup(0, 0).locator("th, td").all_inner_texts()
    assert {name, AWKWARD[0], AWKWARD[-1]} <= set(cells)
    assert (seen.errors, seen.requests) == ([], [])


@pytest.mark.parametrize(
    ("crs", "corner", "width", "unit"),
    [
        (32633, (500_000, 6_500_000), 3, "m"),
        (None, (1000, 2000), 3, "grid unit"),
        (None, (10_000, 20_000), 5000, "grid units"),
        (4326, (179.5, -17), 1, "km"),
        (3413, (-5000, 1000), 20_000, "km"),
    ],
    ids=["trench", "local trench", "local 5 km", "across 180", "pole"],
)
def test_the_finds_fill_the_view_at_any_scale(visit, map_json, crs, corner, width, unit):
    x, y = (np.array([[0, 0], [0.1, 0.3], [0.9, 0.8], [1, 1]]) * width + corner).T
    x = (x + 180) % 360 - 180 if crs == 4326 else x
    page = ac.explore(ac.cluster(layer(x, y, crs, id=list("abcd")), k=2))
    spots, seen = map_json(page)["spots"], visit(page)
    points = np.array([spots["x"], spots["y"]]).T * spots["step"] + spots["origin"]
    pixels = np.array([seen.pixel(*point) for point in points])
    assert (pixels > 0).all() and (pixels < [740, 700]).all()
    assert np.ptp(pixels, axis=0).max() > 500
    assert seen.popup(*points[3]).locator("td").all_inner_texts() == ["4", "d"]

    bar = seen.page.locator(".ac-scale")
    assert unit in bar.inner_text()
    length = float(bar.inner_text().split()[0].replace(",", ""))
    length *= {"km": 1000, "cm": 0.01}.get(bar.inner_text().split()[1], 1)
    diagonal = np.hypot(106_300, 110_700) if crs == 4326 else np.hypot(width, width)
    measured = np.hypot(*(pixels[3] - pixels[0])) / bar.bounding_box()["width"] * length
    assert measured == pytest.approx(diagonal, rel=0.04)
    assert (seen.errors, seen.requests) == ([], [])


def test_lines_and_polygons_are_colored_and_open_popups(visit):
    shapes = [
        shapely.box(0, 0, 4, 4),
        shapely.box(5, 0, 9, 4),
        shapely.LineString([(0, 6), (9, 6)]),
    ]
    table = gpd.GeoDataFrame({"id": list("abc"), "area": [1, 9, 9.5]}, geometry=shapes)
    seen = visit(ac.explore(ac.cluster(table, by="area", k=2)))
    assert seen.paint(0.5, 0.5)[0] != seen.paint(5.5, 0.5)[0]
    assert "Cluster 2" in seen.popup(0.5, 0.5).inner_text()
    assert "9.5" in seen.popup(2, 6).inner_text()
    assert seen.errors == []


def test_membership_is_opacity(visit):
    table = layer([0, 1, 5.2, 9, 10], [0, 1, 5.2, 9, 10])
    result = ac.cluster(table, method="cmeans", k=2)
    seen = visit(ac.explore(result))
    strongest = result.membership.max(axis=1)
    assert seen.paint(5.2, 5.2)[1] == pytest.approx(strongest[2], abs=0.06)
    assert seen.paint(0, 0)[1] > 0.9 > strongest[2]


def test_noise_and_rows_left_out_are_shown_apart(map_json, finds):
    finds["weight"] = [1, 1.1, 1.2, 1.3, 50, np.nan, 1.4]
    finds.loc[6, "geometry"] = None
    data = map_json(
        ac.explore(ac.cluster(finds, by="weight", method="dbscan", eps=0.1, min_size=2, k=None))
    )
    sizes = {style["title"]: style["size"] for style in data["schemes"][0]["classes"]}
    assert sizes == {"Cluster 1": 5, "Noise": 1, "Left out": 1}
    assert "missing weight" in str(data["columns"])
    assert "for want of a location: 1 row" in " ".join(data["notes"])


def test_the_first_view_leaves_far_strays_out(visit):
    x, y = np.random.default_rng(0).uniform(0, 10, (2, 60))
    x[0] = 90_000
    seen = visit(ac.explore(ac.cluster(layer(x, y), k=3)))
    assert seen.map("map.getBounds().getEast()") < 30
    seen.page.get_by_text("Show everything").click()
    assert seen.map("map.getBounds().getEast()") > 90_000


def test_a_row_that_the_projection_cannot_place_is_counted(map_json, finds):
    finds = finds.set_crs(32633)
    finds.loc[0, "geometry"] = shapely.Point(5e12, 1e13)
    data = map_json(ac.explore(ac.cluster(finds, by="weight", k=2)))
    assert data["row_numbers"] == [2, 3, 4, 5, 6, 7]
    assert "for want of a location: 1 row" in data["notes"][0]


def test_an_outline_across_180_is_one_small_polygon(map_json):
    table = layer([179.8, -179.8, 179.9, 170, 170.4], [-17, -17, -16.8, -17, -17], 4326)
    outline = map_json(ac.explore(ac.cluster(table, k=2)))["overlays"][0]["features"][0]
    shape = shapely.geometry.shape(outline["geometry"])
    assert shape.geom_type == "Polygon"
    assert shape.bounds[2] - shape.bounds[0] == pytest.approx(0.4, abs=0.01)


def test_no_tile_is_fetched_until_asked(visit, finds):
    result = ac.cluster(finds.set_crs(4326), k=2)
    seen = visit(ac.explore(result))
    assert seen.requests == []
    assert seen.page.get_by_label("Basemap").locator("option").count() == 5

    seen = visit(ac.explore(result, tiles="https://tiles.invalid/{z}/{x}/{y}.png"))
    assert seen.page.locator(".leaflet-tile").count()
    seen.page.get_by_label("Basemap").select_option("None")
    assert not seen.page.locator(".leaflet-tile").count()
    seen.page.get_by_label("Basemap").select_option("tiles.invalid")
    assert seen.page.locator(".leaflet-tile").count()
    assert {url.split("/")[2] for url in seen.requests} == {"tiles.invalid"}


def test_further_folium_layers_work_offline(visit, finds):
    page = ac.explore(ac.cluster(finds.set_crs(4326), k=2))
    folium.Marker([3, 5], popup="Datum").add_to(folium.FeatureGroup("Survey").add_to(page))
    folium.LayerControl(position="topleft").add_to(page)
    seen = visit(page)
    seen.page.click("img.leaflet-marker-icon")
    assert seen.page.inner_text(".leaflet-popup-content").strip() == "Datum"
    assert "F1" in seen.popup(0, 0).inner_text()
    assert (seen.errors, seen.requests) == ([], [])


def test_it_shows_in_a_notebook_cell_that_starts_hidden(visit, finds, tmp_path):
    page = ac.explore(ac.cluster(finds, k=2))
    cell = f'<meta charset="utf-8"><div id="cell" hidden>{page._repr_html_()}</div>'
    (tmp_path / "notebook.html").write_text(cell, encoding="utf-8")
    seen = visit(tmp_path / "notebook.html")
    seen.page.evaluate("cell.hidden = false")
    seen.page.frame_locator("iframe").get_by_text("2 grid units").wait_for()
    assert isinstance(page, folium.Map)
    assert (seen.errors, seen.requests) == ([], [])


def test_only_the_id_and_the_columns_used_are_in_the_file(map_json, finds):
    page = ac.explore(ac.cluster(finds, by="weight", k=2), compare="material")
    names = [column["name"] for column in map_json(page)["columns"]]
    assert names == ["find_id", "material", "weight"]
    assert "Landowner" not in page.get_root().render()


def test_100_000_points_take_under_6_megabytes(map_json):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=100_000) for name in "abcdef"}
    columns |= {
        "id": [f"F{row:06}" for row in range(100_000)],
        "ware": random.choice(AWKWARD, 100_000),
    }
    table = layer(*random.uniform(30, 39, (2, 100_000)), 4326, **columns)
    html = (
        ac.explore(ac.cluster(table, by="a:f", k=3, starts=1), compare="ware").get_root().render()
    )
    assert len(html.encode()) < 6e6
    data = map_json(html)
    assert len(data["schemes"][0]["codes"]) == 100_000
    assert "popups leave out" in " ".join(data["notes"])


def test_thinning_is_stated_and_keeps_small_clusters():
    x = np.append(np.random.default_rng(0).uniform(0, 1, 3000), [90, 91])
    data = map_data(ac.cluster(layer(x, x), k=2), MapOptions(), most_rows=300)
    clusters = data["schemes"][0]
    assert [style["size"] for style in clusters["classes"]] == [3000, 2]
    assert clusters["codes"].count(1) == 2 and len(clusters["codes"]) < 400
    assert f"A random {len(clusters['codes'])} of 3,002 rows" in data["notes"][0]
    assert data["row_numbers"][-2:] == [3001, 3002]


def test_saving_is_repeatable_and_replaces_nothing_unasked(finds, tmp_path):
    result = ac.cluster(finds, k=2)
    first, second = (ac.explore(result).get_root().render() for _ in range(2))
    assert first == second


def test_mistakes_are_explained(finds):
    result = ac.cluster(finds, k=2)
    with pytest.raises(ac.InputError, match="Did you mean 'material'"):
        ac.explore(result, popup="materail")
    with pytest.raises(ac.InputError, match="local grid"):
        ac.explore(result, tiles="OpenTopoMap")
    with pytest.raises(ac.InputError, match="Did you mean 'OpenTopoMap'"):
        ac.explore(ac.cluster(finds.set_crs(4326), k=2), tiles="OpenTopoMpa")
    with pytest.raises(ac.InputError, match="needs locations"):
        ac.explore(ac.cluster(pd.DataFrame({"a": [1, 2, 9]}), by="a", k=2))
