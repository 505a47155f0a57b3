"""Whichever way a grid's numbers grow, north is where the arrow says and nothing is mirrored."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection

import archclust as ac
from archclust.export import legends
from archclust.plot.canvas import blank

#: East and north of three rows: a corner, one east of it, and one north of it.
EAST, NORTH = np.array([0.0, 1000, 0]), np.array([0.0, 0, 600])


def on_page(ax):
    ax.figure.canvas.draw()
    (rows,) = [line for line in ax.lines if line.get_color() == legends.colors(1)[0]]
    return ax.transData.transform(rows.get_xydata())


def arrow(ax):
    (needle,) = [line for line in ax.lines if line.get_markersize() == 16]
    tip = needle._marker.get_path().vertices[0]
    return tip / np.hypot(*tip)


def check_plan(result, mask=None):
    ax = ac.plot.plan(result, mask=mask, ax=blank())
    corner, east, north = on_page(ax)
    east, north = ((one - corner) / np.hypot(*(one - corner)) for one in (east, north))
    assert north @ arrow(ax) > 0.999
    assert east @ [north[1], -north[0]] > 0.999
    (bar,) = [each for each in ax.collections if isinstance(each, PolyCollection)]
    corners = (ax.transData - ax.transAxes).transform(bar.get_paths()[0].vertices)
    assert (corners > 0).all() and (corners < 0.3).all()
    return ax


def check_web_map(data):
    x, y = data["spots"]["x"], data["spots"]["y"]
    assert x[1] - x[0] > 100 * abs(y[1] - y[0]) and y[2] - y[0] > 100 * abs(x[2] - x[0])


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude"),
    [(2048, 19, -33), (5513, 14.4, 50), (5514, 14.4, 50), (2178, 21, 52), (3031, 120, -72)],
)
def test_north_is_true_in_any_crs(map_json, crs, longitude, latitude):
    points = gpd.points_from_xy(longitude + EAST / 1e5, latitude + NORTH / 1e5, crs=4326)
    result = ac.cluster(gpd.GeoDataFrame(geometry=points).to_crs(crs), k=1)
    assert crs == 3031 or arrow(check_plan(result))[1] > 0.98
    check_plan(result)
    check_web_map(map_json(ac.explore(result)))


@pytest.mark.parametrize(("crs", "x", "y"), [(3052, -EAST, NORTH), (2218, NORTH, -EAST)])
def test_a_grid_that_has_no_degrees_is_drawn_as_it_is(map_json, tmp_path, crs, x, y):
    table = gpd.GeoDataFrame(geometry=gpd.points_from_xy(x + 5e5, y + 5e5), crs=crs)
    result = ac.cluster(table, k=1)
    ax = check_plan(result)
    assert (ax.get_xlabel(), ax.texts[-1].get_text()) == ("Westing (m)", "Grid N")
    for mask in (None, 100):
        data = map_json(ac.explore(result, mask=mask))
        assert (data["view"]["frame"], data["view"]["unit"]) == ("local", "m")
        check_web_map(data)
    assert ac.report(result, tmp_path / "report.html", test=False, mask=100).exists()
    with pytest.raises(ac.InputError, match="cannot be converted"):
        ac.write(result, tmp_path / "out.kml")


@pytest.mark.parametrize(
    "columns",
    [
        {"North": NORTH, "West": 2000 - EAST},
        {"East": EAST, "South": 900 - NORTH},
        {"West": -EAST, "South": -NORTH},
    ],
)
def test_columns_that_grow_to_the_west_or_south(map_json, tmp_path, columns):
    pd.DataFrame({"unit": list("abc"), **columns}).to_csv(tmp_path / "finds.csv", index=False)
    finds = ac.read(tmp_path / "finds.csv")
    for table, mask in ((finds, None), (finds.drop(columns=list(columns)), 100)):
        result = ac.cluster(table, k=1)
        assert arrow(check_plan(result, mask)).tolist() == [0, 1]
        check_web_map(map_json(ac.explore(result, mask=mask)))


def test_the_arrowhead_for_a_far_row_is_on_its_side():
    west, north = np.random.default_rng(0).normal(size=(2, 60))
    west[0] = 900
    table = gpd.GeoDataFrame(
        {"West": west, "North": north}, geometry=gpd.points_from_xy(west, north)
    )
    ax = ac.plot.plan(ac.cluster(table, k=1), ax=blank())
    assert [line.get_xdata()[0] for line in ax.lines if str(line.get_marker()) == "<"] == [0]


def test_the_browser_shows_the_grid_and_says_what_is_coarsened(visit):
    columns = {"West": 2000 - EAST, "North": NORTH, "z": [3.0, 4, 5]}
    table = gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(*columns.values()))
    seen = visit(ac.explore(ac.cluster(table, k=1), popup="z", mask=100))
    assert "z (coarsened)\t50" in seen.popup(-1050, 50).inner_text()
    assert "Locations and heights are coarsened" in seen.page.inner_text(".ac-legend")
    assert seen.errors == []
