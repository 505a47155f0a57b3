import warnings

import esda
import geopandas as gpd
import numpy as np
import pytest
import shapely
from libpysal import weights
from scipy.stats import false_discovery_control

import archclust as ac


def squares(side=14, peak=12):
    x, y = 10 * np.mgrid[:side, :side].reshape(2, -1)
    means = 3 + peak * np.exp(-((x - 30) ** 2 + (y - 40) ** 2) / 400)
    sherds = np.random.default_rng(0).gamma(means)
    return gpd.GeoDataFrame({"sherds": sherds}, geometry=shapely.box(x, y, x + 10, y + 10))


@pytest.mark.parametrize("rule", ["polygons", "radius", "neighbors"])
def test_z_and_the_p_values_are_esdas(rule):
    layer, keywords = squares(), {}
    if rule == "polygons":
        links = weights.Queen.from_dataframe(layer, use_index=False)
    else:
        points = layer.centroid.get_coordinates() + np.random.default_rng(1).uniform(
            -3, 3, (196, 2)
        )
        layer = layer.set_geometry(shapely.points(points))
        keywords = {rule: 20 if rule == "radius" else 5}
        build = weights.DistanceBand if rule == "radius" else weights.KNN
        links = build(points.to_numpy(), keywords[rule])
    with warnings.catch_warnings(action="ignore"):
        theirs = esda.G_Local(layer["sherds"].to_numpy(), links, "B", permutations=0, star=True)
    found = ac.hot_spots(layer, "sherds", **keywords)
    assert found["z"].to_numpy() == pytest.approx(theirs.Zs, abs=1e-9)
    assert found["p_adjusted"].to_numpy() == pytest.approx(
        false_discovery_control(found["p_value"])
    )

    random, values = np.random.default_rng(0), layer["sherds"].to_numpy()
    for row in (0, 60, 100, 190):
        around = list(links.neighbors[row])
        others = random.permuted(np.tile(np.delete(values, row), (20_000, 1)), axis=1)
        above = np.mean(others[:, : len(around)].sum(axis=1) >= values[around].sum())
        expected = min(2 * (above if found["z"][row] > 0 else 1 - above), 1)
        assert found["p_value"][row] == pytest.approx(expected, abs=0.04)


def test_a_planted_spot_is_found_on_a_grid_and_on_the_globe():
    layer = squares()
    found = ac.hot_spots(layer, "sherds")
    assert found["spot"][3 * 14 + 4] == "hot" and set(found["spot"]) <= {"hot", "cold", "none"}
    assert (found[found["spot"] == "hot"].distance(shapely.Point(35, 45)) < 30).all()
    assert "lie in hot spots of sherds" in found.sentence and "z" not in layer
    placed = layer.set_geometry(layer.translate(500_000, 4_000_000)).set_crs(32633)
    assert ac.hot_spots(placed.to_crs(4326), "sherds")["spot"].equals(found["spot"])
    assert "no evidence" in ac.hot_spots(squares(peak=0), "sherds").sentence


def test_no_row_or_column_is_lost():
    layer = squares().assign(z=7.0)
    layer.loc[5, "sherds"] = np.nan
    layer.loc[9, "geometry"] = shapely.box(160, 0, 170, 10)
    with pytest.warns(ac.DataWarning) as caught:
        found = ac.hot_spots(layer, "sherds")
    assert len(caught) == 2 and found.index[found["spot"].isna()].tolist() == [5, 9]
    assert (found["z_input"] == 7).all()


def test_it_is_drawn_written_and_reported(tmp_path):
    found = ac.hot_spots(squares(), "sherds")
    legend = [text.get_text() for text in ac.plot.plan(found).get_legend().get_texts()]
    assert legend[0] == f"Hot spot ({(found['spot'] == 'hot').sum()})"
    ac.write(found, tmp_path / "spots.gpkg")
    assert (
        'attr="spot"' in gpd.read_file(tmp_path / "spots.gpkg", layer="layer_styles")["styleQML"][0]
    )
    page = ac.report(found, tmp_path / "spots.html").read_text(encoding="utf-8")
    assert found.sentence in page and "Ord, J. K." in page and "<iframe" in page


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"radius": 1}, "Every place has no neighbors"),
        ({"radius": 1000}, "every other for a neighbor"),
        ({"radius": 10, "neighbors": 3}, "only one of"),
        ({"neighbors": 500}, "too many"),
    ],
)
def test_mistakes_are_explained(keywords, message):
    with pytest.raises(ac.InputError, match=message):
        ac.hot_spots(squares(), "sherds", **keywords)
