"""What holds for every figure: the table, the files, the text and matplotlib's state."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import geopandas as gpd
import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

import archclust as ac
from archclust.plot.canvas import blank, shortened

ODD = ["$x$", "<b>", "_leading", "\"a\" & 'b'", "</script>", "{{ 7*7 }}", r"$\frac$"]


def svg_texts(content):
    return [node.text for node in ElementTree.fromstring(content).iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def finds():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [14, 10, 6])
    x, y, z, a, b = rng.normal(size=(5, 30)) + 9 * group
    columns = {"a": a, "b": b, "depth": np.arange(30), "stone": rng.choice(["flint", "chert"], 30)}
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x + 500, y + 300, z))


@pytest.fixture(scope="module")
def results(finds):
    return {
        "tested": ac.cluster(finds, replicates=199, ks=4),
        "zones": ac.cluster(
            pd.DataFrame(finds[["a", "b", "depth"]]), by="a:b", sequence="depth", k=3
        ),
        "fuzzy": ac.cluster(finds, by=["a", "b", "geometry"], method="cmeans", k=3),
        "one": ac.cluster(finds, by="a:b", method="ward", k=1),
        "noise": ac.cluster(finds, method="dbscan", eps=1e-6, min_size=5, k=None),
    }


@pytest.mark.parametrize(
    ("case", "names"),
    [
        ("tested", "plan section curve silhouette"),
        ("zones", "dendrogram zones silhouette biplot pairs profiles"),
        ("fuzzy", "plan section silhouette biplot pairs profiles memberships weight_curve"),
        ("one", "plan section dendrogram biplot pairs profiles"),
        ("noise", "plan section"),
    ],
)
def test_applicable_figures_fit_their_page_and_the_others_say_why_not(results, case, names):
    result = results[case]
    assert ac.plot.applicable(result) == names.split()
    for name, kind in ac.plot.FIGURES.items():
        assert kind.draw is getattr(ac.plot, name)
        if name in names.split():
            figure = kind.draw(result, ax=blank()).figure
            extent = figure.get_tightbbox()
            assert (extent.min >= 0).all() and (extent.max <= figure.get_size_inches()).all()
        elif kind.lacks:
            with pytest.raises(ac.InputError, match=f"The {name} figure does not apply: ."):
                kind.draw(result)


@pytest.mark.parametrize(
    ("format", "start"), [("png", b"\x89PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")]
)
def test_bytes_repeat_whatever_the_settings(results, format, start):
    first = ac.plot.render("plan", results["tested"], format)
    with matplotlib.rc_context(
        {"font.family": "serif", "savefig.bbox": "tight", "axes.grid": True}
    ):
        assert ac.plot.render("plan", results["tested"], format) == first
    assert first.startswith(start)
    assert b"CreationDate" not in first and b"dc:date" not in first


def test_rendering_leaves_matplotlib_as_it_was(results):
    with matplotlib.rc_context({"font.size": 23}):
        before, open_figures = dict.copy(matplotlib.rcParams), pyplot.get_fignums()
        ac.plot.render("curve", results["tested"], "svg")
        ac.plot.curve(results["tested"], ax=Figure().add_subplot())
        assert dict.copy(matplotlib.rcParams) == before
        assert pyplot.get_fignums() == open_figures


def test_a_new_figure_is_pyplots_so_that_it_shows(results):
    ax = ac.plot.plan(results["tested"])
    assert isinstance(ax, Axes) and ax.figure.number in pyplot.get_fignums()
    pyplot.close(ax.figure)


def test_the_users_axes_keep_to_their_own_room(results):
    figure = Figure(figsize=(10, 4))
    left, right = figure.subplots(1, 2)
    untouched = right.get_position().bounds
    assert ac.plot.curve(results["tested"], ax=left) is left
    assert figure.get_size_inches().tolist() == [10, 4]
    assert right.get_position().bounds == untouched
    assert left.get_legend().get_window_extent().x1 < right.bbox.x0


def test_text_shows_as_typed_and_stays_text():
    values = np.random.default_rng(0).normal(size=(len(ODD), len(ODD)))
    table = pd.DataFrame(values, columns=ODD).assign(id=ODD, kind=[*ODD[:-1], "bell\x07"])
    result = replace(ac.cluster(table, by=ODD, method="ward", k=2), names=("_first", "$2$"))
    for name in ("dendrogram", "biplot", "profiles"):
        content = ac.plot.render(name, result, "svg")
        texts = svg_texts(content)
        assert set(ODD) <= set(texts)
        assert any(text.startswith("_first") for text in texts)
        assert any(text.startswith("$2$") for text in texts)
        assert b"<b>" not in content and b"</script" not in content
        assert not re.search(rb'href="(?!#|data:)|<!DOCTYPE|>\*\{', content)
    assert "bell" in svg_texts(ac.plot.render("criterion", result, "svg", comparison="kind"))


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_is_drawn_with_an_installed_font():
    from matplotlib.font_manager import fontManager

    if not any("CJK" in font.name for font in fontManager.ttflist):
        pytest.skip("no Chinese font is installed")
    table = pd.DataFrame({"长度": [1, 2, 8, 9], "宽度": [1, 3, 7, 9]})
    ax = ac.plot.profiles(ac.cluster(table, by=list(table), k=2), ax=blank())
    ax.figure.canvas.draw()
    (label,) = {
        text for text in ax.findobj(Text) if text.get_text() == "长度" and text.get_visible()
    }
    assert "CJK" in label.get_fontfamily()[1]


def test_long_names_keep_both_ends():
    names = [shortened(f"{'very ' * 30}long name {number}") for number in (1, 2)]
    assert [len(name) for name in names] == [32, 32] and names[0] != names[1]


def test_a_mask_reaches_a_criterion_that_is_a_coordinate(finds):
    result = ac.cluster(finds.assign(x=finds.geometry.x, y=finds.geometry.y), by="a:b", k=2)
    comparison = ac.compare(result, "x")
    texts = svg_texts(ac.plot.render("criterion", result, "svg", comparison=comparison, mask=5000))
    assert "2500" in texts and "510" not in texts


def test_save_writes_once_unless_told(results, tmp_path):
    ax, path = ac.plot.section(results["tested"], ax=blank()), tmp_path / "section.SVG"
    assert ac.plot.save(ax, path).read_bytes().startswith(b"<svg")
    path.write_text("mine")
    with pytest.raises(ac.InputError, match="already exists"):
        ac.plot.save(ax, path)
    assert path.read_text() == "mine"
    ac.plot.save(ax, path, overwrite=True)
    with pytest.raises(ac.InputError, match="png, svg, pdf"):
        ac.plot.save(ax, tmp_path / "section.docx")
    assert list(tmp_path.iterdir()) == [path] and path.stat().st_size > 1000


def test_mistakes_are_named(results, finds):
    result = results["tested"]
    for call, message in [
        (lambda: ac.plot.render("dendogram", result, "svg"), "Did you mean 'dendrogram'"),
        (lambda: ac.plot.render("criterion", result, "svg"), "needs a comparison"),
        (lambda: ac.plot.plan(finds), "takes what cluster returns"),
        (lambda: ac.plot.plan(result, ax=Figure().subplots(2)), "one matplotlib Axes"),
        (lambda: ac.plot.percolation(result), r"percolation\(sites\)"),
        (lambda: ac.plot.similarity(result), "brainerd_robinson"),
        (lambda: ac.plot.criterion(result, "geometry"), "Draw the plan"),
        (lambda: ac.plot.save(result, "plan.png"), "Axes"),
    ]:
        with pytest.raises(ac.InputError, match=message):
            call()
