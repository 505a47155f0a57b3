"""What a reader can ask of the map: search, counts, popups, tiles and the way home."""

import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import folium
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import archclust as ac
from archclust.export.webmap.content import MapOptions, map_data


@pytest.fixture(scope="module")
def excavation(sample_sites):
    return ac.cluster(ac.read(sample_sites / "excavation_finds.csv"), k=4)


@pytest.fixture
def sites():
    columns = {"id": list("abcde"), "Site name": ["Çatalhöyük", "Ur", "Uruk", "Uruk", "Susa"]}
    x, y = [32.8, 46.1, 46.11, 46.11, 48.3], [37.7, 31, 31, 31, 32.2]
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x, y), crs=4326)


def counts(seen, position):
    return seen.page.locator(".ac-classes").nth(position).locator(".ac-size").all_inner_texts()


def test_the_legends_counts_follow_the_filters(visit, excavation):
    seen = visit(ac.explore(excavation, color_by="material"))
    for number in (1, 3, 4):
        seen.page.get_by_label(f"Cluster {number}").uncheck()
    table = pd.crosstab(excavation.labels, excavation.table["material"])
    assert counts(seen, 0) == [*map(str, table.loc[2])]
    seen.page.get_by_label(table.columns[0]).uncheck()
    assert counts(seen, 1) == [*map(str, table.iloc[:, 1:].sum(axis=1))]


def test_a_thinned_map_still_counts_every_row(excavation):
    data = map_data(excavation, MapOptions(compare="material"), most_rows=100)
    table = pd.crosstab(excavation.labels, excavation.table["material"])
    assert data["schemes"][1]["by_cluster"] == table.to_numpy().tolist()


def test_search_by_keyboard_alone(visit, sites):
    seen = visit(ac.explore(ac.cluster(sites, k=2)))
    page, keys = seen.page, seen.page.keyboard
    page.get_by_label("Cluster 2").uncheck()
    page.focus(".folium-map")
    while page.evaluate("document.activeElement.type") != "search":
        keys.press("Tab")
    keys.type("catalh")
    keys.press("Enter")
    assert "Çatalhöyük" in page.inner_text(".ac-popup")
    assert page.get_by_label("Cluster 2").is_checked()
    keys.press("Escape")
    keys.press("Control+a")
    keys.type("ur")
    assert page.locator("[role=option] .ac-name").all_inner_texts() == ["Ur", "Uruk"]
    keys.press("ArrowDown")
    keys.press("Enter")
    keys.press("Tab")
    while page.evaluate("document.activeElement.ariaLabel") != "Next":
        keys.press("Tab")
    keys.press("Enter")
    assert page.locator(".ac-popup td").last.inner_text() == "Uruk"
    assert (
        page.locator(".ac-popup td").last.is_visible()
        and page.get_by_label("Go to").last.input_value() == "2"
    )
    page.fill("[type=search]", "Troy")
    assert "No row" in page.inner_text(".ac-search")
    assert seen.errors == []


def test_a_popup_says_when_it_spans_several_spots_and_home_leads_back(visit, sites):
    seen = visit(ac.explore(ac.cluster(sites, k=2)))
    first = seen.map("map.getBounds().toBBoxString()")
    text = seen.popup(46.1, 31).inner_text()
    assert "on 2 spots, up to 950 m apart" in text and "of 3 nearby" in text
    seen.map("void map.setView([0, 0], 3, {animate: false})")
    seen.page.get_by_label("Back to the first view").click()
    assert seen.map("map.getBounds().toBBoxString()") == first


def test_a_masked_map_does_not_name_its_sites_unasked(sites):
    assert "Uruk" not in ac.explore(ac.cluster(sites, k=2), mask=50_000).get_root().render()


@pytest.mark.parametrize("width", [390, 1000])
def test_no_popup_lies_under_the_legend_or_the_buttons(visit, width):
    corners = gpd.GeoDataFrame(geometry=gpd.points_from_xy([0, 0, 9, 9], [0, 16, 0, 16]))
    seen = visit(ac.explore(ac.cluster(corners, k=2)), width)
    for point in corners.geometry:
        seen.page.get_by_label("Back to the first view").click()
        seen.popup(point.x, point.y)
        popup = seen.page.locator(".leaflet-popup").bounding_box()
        assert popup["x"] >= 0 and popup["x"] + popup["width"] <= width and popup["y"] >= 0
        for control in seen.page.locator(".leaflet-top .leaflet-control").all():
            box = control.bounding_box()
            assert any(
                popup[start] >= box[start] + box[size] or box[start] >= popup[start] + popup[size]
                for start, size in (("x", "width"), ("y", "height"))
            )


@pytest.mark.parametrize("method", ["kmeans", "cmeans"])
def test_a_doubtful_find_names_its_rival(visit, method):
    x = [0, 0.2, 0.4, 0.6, 5.1, 9.8, 10, 10.2]
    table = gpd.GeoDataFrame(geometry=gpd.points_from_xy(x, x))
    seen = visit(ac.explore(ac.cluster(table, method=method, k=2)))
    assert "It could be in Cluster" in seen.popup(5.1, 5.1).inner_text()
    assert "Doubtful" not in seen.popup(10.2, 10.2).inner_text()


def test_dates_are_dates_in_the_legend(map_json, sites):
    sites["dug"] = pd.to_datetime(["2023-07-01", "2023-07-02", "2023-07-02", "2023-07-04", None])
    scheme = map_json(ac.explore(ac.cluster(sites, k=2), compare="dug"))["schemes"][1]
    titles = [one["title"] for one in scheme["classes"]]
    assert titles == ["2023-07-01", "2023-07-02", "2023-07-04", "No value"]


def test_an_added_image_lies_beneath_the_finds(visit, sites):
    page = ac.explore(ac.cluster(sites, k=2))
    black = np.zeros((2, 2, 3), np.uint8)
    folium.raster_layers.ImageOverlay(black, [[25, 25], [45, 55]], colormap=None).add_to(page)
    seen = visit(page)
    picture = Image.open(io.BytesIO(seen.page.screenshot())).convert("RGB")
    assert picture.getpixel(seen.pixel(41.3, 36.3)) == (0, 0, 0)
    assert picture.getpixel(seen.pixel(48.3, 32.2)) == (0, 0x72, 0xB2)


@pytest.fixture
def tile_server():
    """Serves green tiles under /good, and refuses all else."""

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path.startswith("/good") else 403)
            self.end_headers()
            if self.path.startswith("/good"):
                Image.new("RGB", (256, 256), (0, 200, 0)).save(self.wfile, "PNG")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_tiles_that_load_show_and_tiles_that_fail_say_so(visit, sites, tile_server):
    result = ac.cluster(sites, k=2)
    good, bad = (
        visit(
            ac.explore(result, tiles=f"{tile_server}/{kind}/{{z}}/{{x}}/{{y}}.png"),
            allowed=tile_server,
        )
        for kind in ("good", "bad")
    )
    bad.page.get_by_text("did not load").wait_for()
    assert "Çatalhöyük" in bad.popup(32.8, 37.7).inner_text()
    good.page.wait_for_function(
        "[...document.querySelectorAll('.leaflet-tile')].every(tile => tile.style.opacity == 1)"
    )
    picture = Image.open(io.BytesIO(good.page.screenshot())).convert("RGB")
    assert picture.getpixel(good.pixel(41.3, 36.3)) == (0, 200, 0)
    assert not good.page.locator(".ac-status").is_visible()


def test_openstreetmap_is_not_offered_on_a_page_opened_from_disk(visit, sites):
    seen = visit(ac.explore(ac.cluster(sites, k=2), tiles="OpenStreetMap"))
    assert "OpenStreetMap" not in seen.page.get_by_label("Basemap").inner_text()
    assert "only once this page is on a web server" in seen.page.inner_text(".ac-status")
    assert seen.requests == []


def test_the_switch_between_layers_and_a_search_that_crosses_them(visit, sample_sites):
    finds = ac.read(sample_sites / "rockshelter_finds.csv")
    seen = visit(ac.explore(ac.cluster_each(finds[finds["layer"] < 4], "layer", k=2, test=False)))
    assert sum(map(int, counts(seen, 0))) == 130
    seen.page.get_by_label("layer").select_option("2")
    assert sum(map(int, counts(seen, 0))) == 165
    seen.page.fill("[type=search]", finds["find_id"][finds["layer"] == 3].iloc[0])
    seen.page.keyboard.press("Enter")
    assert seen.page.get_by_label("layer").input_value() == "3" and seen.page.is_visible(
        ".ac-popup"
    )
    assert seen.errors == []
