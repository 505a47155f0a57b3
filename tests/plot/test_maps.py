"""The plan and the section put each row where it is."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb

import archclust as ac
from archclust.export import legends
from archclust.plot.canvas import blank


def layer(x, y, z=None, crs=None, **columns):
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x, y, z), crs=crs)


def scatter(count=60):
    x, y = np.random.default_rng(0).normal(size=(2, count))
    return x + 8 * (np.arange(count) % 3 == 0), y


def symbols(ax, code):
    color, marker = legends.colors(code + 1)[code], legends.markers(code + 1)[code]
    lines = [line for line in ax.lines if (line.get_color(), line.get_marker()) == (color, marker)]
    return np.vstack([line.get_xydata() for line in lines])


def legend(ax):
    return [text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts()]


def color_at(ax, x, y):
    ax.figure.canvas.draw()
    column, row = ax.transData.transform((x, y)).astype(int)
    return np.asarray(ax.figure.canvas.buffer_rgba())[-row - 1, column, :3] / 255


def test_each_cluster_has_its_own_rows_color_shape_and_circle():
    x, y = scatter()
    result = ac.cluster(layer(x, y), k=2, boundary=shapely.box(-5, -5, 14, 5))
    ax = ac.plot.plan(result, ax=blank())
    for code in range(2):
        assert sorted(symbols(ax, code)[:, 0]) == pytest.approx(sorted(x[result.codes == code]))
    assert legend(ax) == ["Cluster 1 (40)", "Cluster 2 (20)", "Boundary", "Outline", "RMS radius"]
    assert ax.get_xlim()[0] < -5 and ax.get_xlim()[1] > 14
    circles = np.split(ax.patches[-1].get_path().vertices, 2)
    assert [np.ptp(ring[:, 0]) / 2 for ring in circles] == pytest.approx(result.rms_radius.tolist())
    plain = ac.plot.plan(result, outlines=False, circles=False, ax=blank())
    assert legend(plain)[-1] == "Boundary"


@pytest.mark.parametrize(("crs", "metres"), [(32632, 1.0), (2229, 0.3048006)])
def test_the_scale_bar_is_as_long_as_it_says(crs, metres):
    x, y = scatter()
    ax = ac.plot.plan(ac.cluster(layer(5e5 + 100 * x, 2e6 + 100 * y, crs=crs), k=2), ax=blank())
    (bar,) = [each for each in ax.collections if isinstance(each, PolyCollection)]
    length = np.ptp([path.vertices[:, 0] for path in bar.get_paths()])
    texts = [text.get_text() for text in ax.texts]
    assert f"{length * metres:.0f} m" in texts and "N" in texts
    assert ax.get_aspect() == 1


def test_a_map_across_180_degrees_is_one_small_map():
    sites = layer([179.8, -179.8, 179.9, 178.0, 178.4], [-17, -17, -17.5, -17, -17.4], crs=4326)
    ax = ac.plot.plan(ac.cluster(sites, k=2), ax=blank())
    assert np.ptp(ax.get_xlim()) < 300_000
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    west, east = np.sort(symbols(ax, 0)[:, 0])[[0, -1]]
    assert "not the layer's coordinates" in legend(ax)[-1]
    assert west < ticks["180°"] < east and east - west == pytest.approx(42_535, rel=1e-3)


def test_sites_all_over_the_world_are_drawn_in_degrees_without_a_scale():
    longitudes = np.arange(-170, 180, 20.0)
    ax = ac.plot.plan(ac.cluster(layer(longitudes, longitudes % 50, crs=4326), k=1), ax=blank())
    assert sorted(symbols(ax, 0)[:, 0]) == pytest.approx(longitudes)
    assert not ax.texts


def test_a_stray_is_pointed_to_and_a_row_without_location_is_counted():
    x, y = scatter()
    finds = layer([*x, 9000, 0], [*y, 0, 0])
    finds.loc[61, "geometry"] = None
    ax = ac.plot.plan(ac.cluster(finds, k=3), ax=blank())
    assert ax.get_xlim()[1] < 20
    assert legend(ax)[-2:] == ["1 row far outside", "Not shown: 1 row with no location"]
    assert [line.get_xdata()[0] for line in ax.lines if str(line.get_marker()) == ">"] == [1]


def test_clusters_that_share_a_spot_both_show():
    finds = layer([0, 0, 0, 9, 9], [0, 0, 0, 9, 9], length=[1, 1, 8, 1, 1])
    ax = ac.plot.plan(ac.cluster(finds, by="length", k=2), ax=blank())
    first, second = symbols(ax, 0)[0], symbols(ax, 1)[0]
    assert len(symbols(ax, 0)) == 2
    assert 0 < np.hypot(*(first - second)) < 0.3 and first + second == pytest.approx([0, 0])


def test_polygons_keep_their_holes_and_lines_are_not_filled():
    ring = shapely.box(0, 0, 10, 10).difference(shapely.box(3, 3, 7, 7))
    bend = shapely.LineString([(12, 0), (20, 0), (20, 10)])
    table = gpd.GeoDataFrame({"a": [1, 1.1, 9]}, geometry=[ring, shapely.Point(15, 9), bend])
    ax = ac.plot.plan(ac.cluster(table, by="a", k=2), ax=blank())
    assert color_at(ax, 5, 1) == pytest.approx(0.6 + 0.4 * np.array(to_rgb("#0072b2")), abs=0.01)
    assert color_at(ax, 5, 5).tolist() == color_at(ax, 18, 2).tolist() == [1, 1, 1]
    assert color_at(ax, 15, 0)[2] < 0.9


def test_a_mask_leaves_only_the_middles_of_cells():
    x, y = scatter()
    result = ac.cluster(layer(x, y, y), k=1, boundary=shapely.box(-5, -5, 14, 5))
    for draw in (ac.plot.plan, ac.plot.section):
        ax = draw(result, mask=2, ax=blank())
        assert symbols(ax, 0) % 2 == pytest.approx(1)
        assert "Boundary" not in legend(ax) and "coarsened" in legend(ax)[-1]


def test_very_many_rows_are_thinned_fairly_into_a_small_file():
    x, y, a = np.random.default_rng(0).uniform(size=(3, 100_000))
    result = ac.cluster(layer(x, y, a=1.0 * (a > 0.75)), by="a", kind="measurements", k=2, starts=1)
    ax = ac.plot.plan(result, ax=blank())
    large, small = len(symbols(ax, 0)), len(symbols(ax, 1))
    assert large + small < 60_000 and small / (large + small) == pytest.approx(0.25, abs=0.01)
    assert ac.plot.render("plan", result, "svg").count(b"<use") < 100


def test_the_section_states_its_exaggeration():
    x, y = scatter()
    result = ac.cluster(layer(y, x, 40 + 0.05 * y), k=2)
    ax = ac.plot.section(result, ax=blank())
    assert ax.get_xlabel() == "y"
    assert symbols(ax, 1) == pytest.approx(np.column_stack([x, 40 + 0.05 * y])[result.codes == 1])
    assert legend(ax)[-1] == f"Vertical exaggeration {ax.get_aspect():g}×"
    assert ac.plot.section(result, along="x", ax=blank()).get_xlabel() == "x"


def test_thousands_of_clusters_need_few_artists():
    x, y = np.random.default_rng(0).uniform(size=(2, 6000))
    result = ac.cluster(layer(x, y), method="single", k=3000)
    ax = ac.plot.plan(result, ax=blank())
    assert len(ax.lines) < 710 and sum(len(line.get_xdata()) for line in ax.lines[:-1]) == 6000
    assert legend(ax)[12].startswith("and 2,988 more")
    assert len(ac.plot.dendrogram(result, ax=blank()).collections[0].get_paths()) == 499


@pytest.mark.parametrize("crs", [4326, 3857, 32636])
def test_the_axes_are_the_layers_own_and_added_layers_lie_beneath(crs):
    x, y = scatter()
    sites = layer(35 + x / 10, 32 + y / 10, crs=4326).to_crs(crs)
    result = ac.cluster(sites, k=2)
    ax = ac.plot.plan(result, ax=blank())
    assert symbols(ax, 1) == pytest.approx(sites.get_coordinates()[result.codes == 1].to_numpy())
    limits, (east, north) = ax.get_xlim(), symbols(ax, 1)[0]
    gpd.GeoSeries([shapely.box(*sites.total_bounds)], crs=crs).plot(ax=ax, color="black")
    assert ax.get_xlim() == limits
    assert color_at(ax, east, north) == pytest.approx(to_rgb(legends.colors(2)[1]), abs=0.1)
    west, south, far, _ = sites.total_bounds
    assert color_at(ax, west + 0.45 * (far - west), south / 2 + north / 2).max() < 0.1


def test_the_scale_bar_of_a_map_in_degrees_is_true_where_it_says():
    x, y = scatter()
    ax = ac.plot.plan(ac.cluster(layer(10 + x, 60 + y, crs=4326), k=2), ax=blank())
    (bar,) = [each for each in ax.collections if isinstance(each, PolyCollection)]
    degrees = np.ptp([path.vertices[:, 0] for path in bar.get_paths()])
    texts = [text.get_text() for text in ax.texts]
    assert "200 km" in texts and "at 60°N" in texts
    assert degrees * 111.2 * np.cos(np.radians(60)) == pytest.approx(200, rel=0.02)


def test_labels_a_criterion_a_unit_and_no_arrow():
    finds = layer([0, 0, 4, 9], [0, 0, 5, 9], grave=list("abcd"), sex=["f", "f", "m", None])
    ax = ac.plot.plan(
        ac.cluster(finds, k=1),
        label="Grave",
        color_by="sex",
        grid_unit="m",
        north_arrow=False,
        ax=blank(),
    )
    assert {text.get_text() for text in ax.texts} == {"a +1", "c", "d", "0", "2 m"}
    assert legend(ax)[:3] == ["f (2)", "m (1)", "No value (1)"]
    assert symbols(ax, 1).tolist() == [[4, 5]] and ax.get_xlabel() == "x (m)"
    with pytest.raises(ac.InputError, match="only to locations on a local grid"):
        ac.plot.plan(ac.cluster(finds.set_crs(32633), k=1), grid_unit="m", ax=blank())


def test_a_section_along_a_line_with_a_given_exaggeration():
    finds = layer([0, 3, 6, 3, 30], [0, 4, 8, 0, 40], [1, 2, 3, 4, 5])
    result, line = ac.cluster(finds, k=1), [(0, 0), (9, 12)]
    ax = ac.plot.section(result, section_line=line, section_width=1, exaggeration=3, ax=blank())
    assert symbols(ax, 0) == pytest.approx(np.array([[0, 1], [5, 2], [10, 3]]))
    assert ax.get_aspect() == 3
    assert legend(ax)[1:] == ["Not shown: 2 rows off the line", "Vertical exaggeration 3×"]
    assert "Section" in legend(ac.plot.plan(result, section_line=line, ax=blank()))
    with pytest.raises(ac.InputError, match="No row lies beside"):
        ac.plot.section(result, section_line=[(100, 0), (101, 0)], ax=blank())


def test_a_long_dendrogram_can_keep_its_ids():
    finds = layer(*scatter(230), id=[f"F{row}" for row in range(230)])
    ax = ac.plot.dendrogram(ac.cluster(finds, method="ward", k=2), tree_ids=True, ax=blank())
    assert sorted(label.get_text() for label in ax.get_yticklabels()) == sorted(finds["id"])
