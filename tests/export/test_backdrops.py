"""Geography and the user's own layers lie where they belong, in print and on the web map."""

import base64
import io

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from matplotlib.colors import to_rgb
from PIL import Image
from rasterio.transform import from_bounds

import archclust as ac
from archclust.export.backdrops.geography import WATER
from archclust.plot.canvas import blank

RED, BLUE = (255, 0, 0), (0, 0, 255)


def clustered(x, y, crs=None, **keywords):
    table = gpd.GeoDataFrame({"id": range(len(x))}, geometry=gpd.points_from_xy(x, y), crs=crs)
    return ac.cluster(table, k=1, **keywords)


def color_at(ax, x, y):
    ax.figure.canvas.draw()
    column, row = ax.transData.transform((x, y)).astype(int)
    return tuple(np.asarray(ax.figure.canvas.buffer_rgba())[-row - 1, column, :3].tolist())


def legend(ax):
    return " ".join(text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts())


def photo(path, bounds, crs):
    """Red in the quarter of least x and greatest y, and otherwise blue."""
    pixels = np.zeros((3, 40, 40), np.uint8)
    pixels[2] = 255
    pixels[:, :20, :20] = np.array(RED)[:, None, None]
    shape = {"width": 40, "height": 40, "count": 3, "dtype": "uint8"}
    with rasterio.open(path, "w", crs=crs, transform=from_bounds(*bounds, 40, 40), **shape) as file:
        file.write(pixels)
    return path


@pytest.mark.parametrize("crs", [4326, 32636, 3857])
def test_a_regional_map_has_its_sea_land_and_lakes(map_json, crs):
    places = gpd.GeoSeries.from_xy(
        [31, 40, 33.3, 33.2, 35.47], [29, 37, 33.3, 35.1, 31.6], crs=4326
    )
    x, y = places.to_crs(crs).get_coordinates().to_numpy().T
    result = clustered(x[:2], y[:2], crs)
    ax = ac.plot.plan(result, ax=blank())
    water = tuple(round(255 * part) for part in to_rgb(WATER))
    assert [color_at(ax, x[at], y[at]) for at in (2, 3)] == [water, (255, 255, 255)]
    assert "GSHHG" in legend(ax) and "Border" not in legend(ax)
    assert "Border" in legend(ac.plot.plan(result, borders=True, ax=blank()))
    found = map_json(ac.explore(result))["geography"]
    drawn = shapely.geometry.shape(found["layers"][-1][0])
    assert shapely.intersects(drawn, places[2:]).tolist() == [True, False, True]


def test_geography_runs_on_across_180_degrees(map_json):
    found = map_json(ac.explore(clustered([177, -178], [-19, -15.5], 4326)))["geography"]
    water = shapely.geometry.shape(found["layers"][-1][0])
    viti_levu, open_sea = shapely.points([[178, -17.8], [182, -17]])
    assert not water.intersects(viti_levu) and water.intersects(open_sea)


def test_geography_is_left_out_where_it_is_too_coarse(map_json):
    result = clustered([34.85, 34.95], [32.45, 32.55], 4326)
    assert map_json(ac.explore(result))["geography"] is None
    assert "GSHHG" not in legend(ac.plot.plan(result, ax=blank()))


@pytest.mark.parametrize(
    ("crs", "own"), [(None, None), (32636, 32636), (4326, 32636), (32636, None)]
)
def test_a_raster_lies_in_its_place_and_over_the_boundarys_fill(tmp_path, visit, crs, own):
    bounds = (700_000, 3_500_000, 700_100, 3_500_100)
    points = gpd.GeoSeries.from_xy(
        700_000 + np.array([2, 98, 27, 27, 73]),
        3_500_000 + np.array([2, 98, 73, 27, 73]),
        crs=32636,
    )
    x, y = (points.to_crs(crs) if crs else points).get_coordinates().to_numpy().T
    result = clustered(x[:2], y[:2], crs, boundary=shapely.box(x[0], y[0], x[1], y[1]))
    path = photo(tmp_path / "photo.tif", bounds, own)
    ax = ac.plot.plan(result, backdrop=[path], ax=blank())
    ax.grid(False)
    assert [color_at(ax, x[at], y[at]) for at in (2, 3, 4)] == [RED, BLUE, BLUE]

    seen = visit(ac.explore(result, backdrop=path))
    x, y = (points.to_crs(4326) if crs else points).get_coordinates().to_numpy().T
    picture = Image.open(io.BytesIO(seen.page.screenshot())).convert("RGB")
    colors = [picture.getpixel(seen.pixel(x[at], y[at])) for at in (2, 3, 4)]
    assert np.abs(np.array(colors) - [RED, BLUE, BLUE]).max() < 40
    seen.page.get_by_label("photo").uncheck()
    assert not seen.page.locator("img.leaflet-image-layer").count()
    assert (seen.errors, seen.requests) == ([], [])


def test_a_raster_on_a_grid_that_grows_south_and_west_is_turned(tmp_path, map_json):
    path = photo(tmp_path / "photo.tif", (1_100_000, 700_000, 1_100_100, 700_100), None)
    result = clustered([1_100_002, 1_100_098], [700_002, 700_098], 5513)
    ax = ac.plot.plan(result, backdrop=path, ax=blank())
    assert color_at(ax, 700_075, 1_100_025) == RED and color_at(ax, 700_025, 1_100_075) == BLUE
    (layer,) = map_json(ac.explore(result, backdrop=path))["backdrops"]
    image = Image.open(io.BytesIO(base64.b64decode(layer["image"].partition(",")[2])))
    assert image.getpixel((image.width // 4, image.height // 4))[0] > 200  # The north-west.


def test_vector_files_and_layers_in_any_crs(tmp_path, map_json):
    walls = gpd.GeoSeries(
        [shapely.LineString([(700_000, 3_500_000), (700_050, 3_500_080)])], crs=32636
    )
    walls.to_file(tmp_path / "plan.dxf")
    for name in ("walls", "pits"):
        walls.to_crs(3857).to_file(tmp_path / "site.gpkg", layer=name)
    result = clustered([700_000, 700_100], [3_500_000, 3_500_100], 32636)
    given = [tmp_path / "plan.dxf", tmp_path / "site.gpkg", walls.to_crs(4326)]
    ax = ac.plot.plan(result, backdrop=given, ax=blank())
    assert legend(ax).endswith("plan walls pits Backdrop 3")
    for patch in ax.patches:
        ends = patch.get_path().vertices[[0, -1]]
        assert ends == pytest.approx(shapely.get_coordinates(walls), abs=0.01)
    layers = map_json(ac.explore(result, backdrop={"Walls": walls}))["backdrops"]
    assert layers[0]["name"] == "Walls"
    assert shapely.geometry.shape(layers[0]["shapes"]).bounds == pytest.approx(
        walls.to_crs(4326).total_bounds, abs=1e-6
    )


def test_a_mask_leaves_the_backdrop_out(map_json):
    result, pit = clustered([0, 900], [0, 900]), shapely.box(123.456, 100, 140, 140)
    page = ac.explore(result, backdrop=pit, mask=500)
    assert "123.45" not in page.get_root().render()
    assert "backdrop is left out" in map_json(page)["ground_notes"][0]
    ax = ac.plot.plan(result, backdrop=pit, mask=500, ax=blank())
    assert not ax.patches and "backdrop is left out" in legend(ax)


def test_a_backdrop_that_cannot_be_placed_is_refused(tmp_path):
    result = clustered([35, 35.1], [32, 32.1], 4326)
    with pytest.raises(ac.InputError, match="nowhere near the rows"):
        ac.explore(result, backdrop=shapely.box(700_000, 3_500_000, 700_100, 3_500_100))
    Image.new("RGB", (4, 4)).save(tmp_path / "scan.png")
    with pytest.raises(ac.InputError, match="not georeferenced"):
        ac.plot.plan(result, backdrop=tmp_path / "scan.png")
    (tmp_path / "linked.tif").write_text('<VRTDataset rasterXSize="1" rasterYSize="1"/>')
    with pytest.raises(ac.InputError, match="cannot be read as a raster"):
        ac.report(result, tmp_path / "report.html", backdrop=tmp_path / "linked.tif")
