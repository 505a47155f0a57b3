import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import archclust as ac
from archclust.evaluation.envelopes import global_envelope

GROUND = shapely.Polygon(
    [(0, 0), (20, 0), (20, 6), (8, 7), (7, 16), (0, 14)], [[(2, 2), (2, 4), (5, 4), (4, 2)]]
)
WINDOW = """owin(poly = list(list(x = c(0, 20, 20, 8, 7, 0), y = c(0, 0, 6, 7, 16, 14)),
                             list(x = c(2, 2, 5, 4), y = c(2, 4, 4, 2))))"""


def layer(points, crs=None, **columns):
    return gpd.GeoDataFrame(columns, geometry=shapely.points(points), crs=crs)


def even(count, seed=0):
    points = np.random.default_rng(seed).uniform(0, 20, (6 * count, 2))
    return points[shapely.contains_xy(GROUND, *points.T)][:count]


def clumped():
    points = np.repeat(even(25, 1), 8, axis=0) + np.random.default_rng(2).normal(0, 0.25, (200, 2))
    return points[shapely.contains_xy(GROUND, *points.T)]


def test_k_cross_k_and_clark_evans_are_spatstats(in_r):
    points, radii = np.vstack([even(150), clumped()]), [0.3, 1, 2.5, 4]
    finds = layer(points, kind=np.random.default_rng(0).choice(["a", "b"], len(points)))
    theirs = in_r(
        "spatstat",
        finds.get_coordinates().assign(kind=finds["kind"]),
        f"""X <- ppp(table$x, table$y, {WINDOW}, marks = table$kind); r <- seq(0, 4, 0.01)
        at <- c(31, 101, 251, 401)
        c(Kest(unmark(X), r = r, correction = "isotropic")$iso[at],
          Kcross(X, "a", "b", r = r, correction = "isotropic")$iso[at], clarkevans(X, "none"))""",
    )
    plain = ac.ripley(finds, boundary=GROUND, radii=radii, replicates=19)
    cross = ac.ripley(finds, boundary=GROUND, radii=radii, category="kind", replicates=19)
    assert [*plain.curve["k"], *cross.curve["k"], plain.clark_evans] == pytest.approx(
        theirs, rel=1e-4
    )
    assert plain.curve["l"].to_numpy() == pytest.approx(np.sqrt(theirs[:4] / np.pi), rel=1e-4)


def test_the_sentence_gives_the_scale_and_an_even_scatter_has_none():
    found = ac.ripley(layer(clumped()), boundary=GROUND)
    peak = next(one for one in found.findings if one.code == "pattern_peak")
    assert found.p_value == 0.005 and 0.4 < float(peak.facts["radius"].split()[0]) < 1.2
    assert found.clark_evans < 0.5 and "are clustered" in found.sentence
    scatters = [ac.ripley(layer(even(rows)), boundary=GROUND) for rows in range(200, 210)]
    for one in scatters:
        is_within = one.curve["l"].between(one.curve["low"], one.curve["high"]).all()
        assert is_within == (one.findings[0].code == "no_pattern") == (one.p_value > 0.05)
    assert np.median([one.p_value for one in scatters]) > 0.05


def test_classes_lie_apart_or_together_pair_by_pair():
    points = even(240)
    kinds = np.where(points[:, 0] > 9, "flint", np.resize(["bone", "ash"], 240))
    found = ac.ripley(layer(points, kind=kinds), boundary=GROUND, category="kind")
    assert found.pairs.loc[("bone", "flint"), "relation"] == "apart"
    two = ac.ripley(layer(points, kind=kinds), category="kind", classes=["bone", "ash"])
    assert two.pairs is None and two.p_value > 0.05


def test_on_the_globe_and_on_any_number_of_threads_it_is_the_same():
    metres = layer(100 * clumped() + [500_000, 4_000_000], 32633)
    ground = gpd.GeoSeries([shapely.box(499_900, 3_999_900, 502_100, 4_001_700)], crs=32633)
    flat, globe, alone = (
        ac.ripley(finds, boundary=ground, radii=[150, 300], replicates=19, threads=threads)
        for finds, threads in ((metres, 2), (metres.to_crs(4326), 2), (metres, 1))
    )
    assert globe.curve["l"].to_numpy() == pytest.approx(flat.curve["l"], rel=0.01)
    assert alone.curve.equals(flat.curve)


@pytest.mark.parametrize("recorded", ["by site", "by square"])
def test_rows_that_share_a_spot_are_no_clustering(recorded):
    points = np.random.default_rng(3).uniform(0, 12, (500, 2))
    points = (
        np.floor(points) + 0.5 if recorded == "by square" else np.repeat(points[:60], 5, axis=0)
    )
    assert ac.ripley(layer(points), boundary=shapely.box(0, 0, 12, 12)).p_value > 0.05


def test_the_envelope_is_left_by_one_curve_in_twenty():
    curves = np.random.default_rng(0).normal(size=(200, 30)).cumsum(axis=1)
    p_values = [global_envelope(np.roll(curves, -at, axis=0))[0] for at in range(200)]
    assert np.mean(np.array(p_values) <= 0.05) == 0.05


def test_mistakes_are_explained_and_rows_outside_are_named():
    finds = layer(np.vstack([even(30), [[15, 15]]]), kind=["flint"] * 31)
    assert "outside the boundary" in ac.ripley(finds, boundary=GROUND, replicates=19).notes[0]
    for keywords, message in [
        ({"category": "kind"}, "from 2 to 12 classes"),
        ({"radii": [1000]}, "no more than"),
        ({"classes": ["flint"]}, "needs category"),
    ]:
        with pytest.raises(ac.InputError, match=message):
            ac.ripley(finds, **keywords)
    with pytest.raises(ac.InputError, match="8 places or more"):
        ac.ripley(finds[:5])
    with pytest.raises(ac.InputError, match="no coordinates"):
        ac.ripley(pd.DataFrame({"length": range(20)}))
