import html
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import archclust as ac
from archclust.export.report.references import REFERENCES
from archclust.methods import METHODS

AWKWARD = "</script><b>x</b> {{ 7*7 }} {% $x$ 'a' \"b\" 陶器"


@pytest.fixture(scope="module")
def finds():
    random = np.random.default_rng(0)
    side = np.repeat([0, 1], 20)
    x, y = (random.normal(0, 300, (2, 40)) + 5000 * side + [[512_000], [4_130_000]]).round(2)
    columns = {"find_id": [f"F{row}" for row in range(40)], "x": x, "y": y, "owner": "Landowner"}
    columns["length"] = (20 + 30 * side + random.normal(0, 2, 40)).round(1)
    columns["width"] = random.normal(10, 1, 40).round(1)
    columns["ware"] = np.where(side, "red", "gray")
    table = gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(x, y), crs=32636)
    table.loc[7, "length"] = np.nan
    return table


@pytest.fixture
def written(tmp_path):
    def write(result, **keywords):
        path = ac.report(result, tmp_path / "report.html", overwrite=True, **keywords)
        return path.read_text(encoding="utf-8")

    return write


def sections(page):
    return re.findall(r'<section id="([\w-]+)"', page)


def words(page, section):
    part = re.search(rf'<section id="{section}".*?</section>', page, re.DOTALL)[0]
    part = re.sub(r"<svg.*?</svg>", "", part, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", part)).split())


def test_the_verdict_comes_first_and_every_section_says_its_part(finds, written):
    result = ac.cluster(finds, by=["length", "width"], method="ward", k=2, replicates=39, seed=5)
    page = written(result, compare="ware")
    order = ["verdict", "map", "evidence", "clusters", "criteria", "left-out", "notes", "methods"]
    assert sections(page) == order
    assert ac.randomization_test(result).sentence in words(page, "verdict")
    assert "The clusters differ in ware" in words(page, "verdict")
    assert "no proof of groups" in words(page, "evidence")
    longer = finds["length"][20:]
    assert f"length {longer.mean():.1f} ± {longer.std():.1f}" in words(page, "clusters")
    assert "gray 0 19 red 20 0" in words(page, "criteria")
    assert "missing length 1 8 (F7)" in words(page, "left-out")
    for fact in ("Of 40 rows, 39", "z-scores", "Ward 1963", "39 randomized", "seed 5", "numpy"):
        assert fact in words(page, "methods")
    assert "Landowner" not in page
    assert result.test is None


def test_the_headline_does_not_vouch_for_another_k(finds, written):
    page = written(ac.cluster(finds, k=5, replicates=39))
    assert "The test favors 2, not 5." in words(page, "verdict")


def test_only_the_sections_that_apply(written):
    cloud = pd.DataFrame(np.random.default_rng(1).normal(size=(30, 2)), columns=["a", "b"])
    page = written(ac.cluster(cloud.assign(c="x"), by="a:b", replicates=39), compare="c")
    assert sections(page) == ["verdict", "evidence", "clusters", "notes", "methods"]
    assert words(page, "verdict").startswith("No evidence of groups")
    assert "Comparisons were skipped" in words(page, "notes")


def test_an_untested_result_says_so(finds, written):
    assert "This result is untested" in words(
        written(ac.cluster(finds, k=2), test=False), "verdict"
    )
    few = written(ac.cluster([1, 2, 9], k=2))
    assert "This result is untested" in words(few, "verdict")
    assert "were not tested" in words(few, "methods")


def test_shuffled_columns_are_not_presented_as_evidence_of_groups(written):
    size = np.random.default_rng(0).uniform(size=(60, 1))
    cloud = np.random.default_rng(1).normal(size=(60, 1)) + size * [0.3, -0.3, 0.1]
    page = written(ac.cluster(cloud, k=2, null="permute", replicates=39))
    assert words(page, "verdict").startswith("The columns are correlated")


@pytest.mark.parametrize(
    "keywords",
    [
        {"by": ["width", "ware"], "k": 3},
        {"by": ["length", "geometry"], "method": "cmeans", "k": 2},
        {"method": "dbscan", "k": None, "eps": 300},
        {"method": "average", "height": 3000},
        {"category": "ware", "radius": 900, "k": 2},
        "percolation",
    ],
    ids=str,
)
def test_the_call_in_the_report_repeats_the_run(finds, written, keywords):
    is_percolation = keywords == "percolation"
    result = ac.percolation(finds).at(250) if is_percolation else ac.cluster(finds, **keywords)
    call = html.unescape(re.search(r"<pre>(.*?)</pre>", written(result, test=False), re.DOTALL)[1])
    names = {"table": finds}
    exec(call, names)
    assert names["result"].labels.equals(result.labels)


def test_a_command_is_shown_with_the_settings_and_no_path(finds, written, tmp_path):
    gpd.GeoDataFrame(geometry=[finds.union_all().envelope], crs=32636).to_file(tmp_path / "b.gpkg")
    result = ac.cluster(finds, k=2, boundary=tmp_path / "b.gpkg")
    page = written(result, command="archclust run 'a <b>.csv' -o out", test=False)
    assert "archclust run 'a <b>.csv' -o out" in words(page, "methods")
    assert "boundary = b.gpkg" in words(page, "methods")
    assert str(tmp_path) not in page


def test_a_masked_report_holds_no_exact_coordinate(finds, written):
    table = finds.assign(remark=[f"by the well, {x} E" for x in finds["x"]])
    result = ac.cluster(table, k=2, method="kmedoids", replicates=19)
    ready = ac.compare(result, table["y"].rename("secret"))
    page = written(result, compare=["x", "remark", ready], popup=["x", "y", "remark"], mask=1000)
    degrees = finds.to_crs(4326).get_coordinates().map("{:.6f}".format)
    exact = pd.concat([finds[["x", "y"]], result.centers]).map("{:.1f}".format)
    numbers = [*degrees.stack(), *(number[:-2] for number in exact.stack())]
    page = re.sub(
        r"<(path|use|image|rect|clipPath|g)\b[^>]*>|&lt;script&gt;.*?&lt;/script", "", page
    )
    assert not [number for number in numbers if re.search(rf"(?<![\d.]){number}(?!\d)", page)]
    assert "locations away: x and secret" in words(page, "notes")
    assert "1 km" in words(page, "map")


def test_text_shows_as_typed_and_the_page_works_offline_and_on_paper(finds, visit, tmp_path):
    table = finds.assign(ware=finds["ware"].replace("red", AWKWARD))
    table = table.rename(columns={"length": f"L {AWKWARD}", "ware": f"W {AWKWARD}"})
    result = ac.cluster(table, by=[f"L {AWKWARD}", "width"], k=2, replicates=19)
    path = ac.report(result, tmp_path / "report.html", compare=f"W {AWKWARD}", title=AWKWARD)
    seen = visit(path)
    page = seen.page
    assert page.title() == page.inner_text("h1") == AWKWARD
    assert page.inner_text("#criteria h3") == f"W {AWKWARD}"
    assert AWKWARD in page.locator("#criteria tbody th").all_inner_texts()
    assert f"L {AWKWARD}" in page.inner_text("#methods .paragraph")
    assert "</script><b>x</b>" in page.text_content("#criteria svg")
    assert not page.locator("b").count()
    assert page.frame_locator("iframe").locator(".ac-entry", has_text="Cluster 2").is_visible()

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 665, "height": 900})  # A4 within its margins
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.is_visible("#plan svg") and not page.is_visible("iframe")
    assert page.evaluate("document.documentElement.scrollWidth") <= 665
    assert (seen.errors, seen.requests) == ([], [])


def test_known_groups_are_not_called_untested(finds, written):
    page = written(ac.known_groups(finds, "ware", by=["length", "width"]))
    assert words(page, "verdict").startswith("Known groups")
    names = {"table": finds}
    exec(html.unescape(re.search(r"<pre>(.*?)</pre>", page, re.DOTALL)[1]), names)
    assert names["result"].names == ("red", "gray")


def test_nothing_is_replaced_unasked_or_written_after_a_mistake(finds, tmp_path):
    result, path = ac.cluster(finds, k=2), tmp_path / "report.html"
    with pytest.raises(ac.InputError, match="Did you mean 'ware'"):
        ac.report(result, path, compare="wares")
    assert not list(tmp_path.iterdir())
    path.write_text("mine")
    with pytest.raises(ac.InputError, match="already exists"):
        ac.report(result, path)
    assert path.read_text() == "mine"


def test_a_location_weight_gets_its_curve_and_a_masked_command_no_coordinate(finds, written):
    result = ac.cluster(finds, by=["width", "geometry"], k=2, missing_values=finds.x[0])
    page = written(result, test=False, mask=1000, command=f"run --missing-values {finds.x[0]}")
    assert re.search(r'<div id="weight_curve">.*?<svg', page, re.DOTALL)
    assert str(finds.x[0]) not in page


def test_the_methods_name_the_source_every_column_and_their_references(tmp_path, written):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(9, 1, (40, 15)).round(2)).add_prefix("element")
    table.assign(kiln=list("ab") * 20).to_excel(
        tmp_path / "xrf.xlsx", sheet_name="Run 2", index=False
    )
    rows = ac.read(tmp_path / "xrf.xlsx")[:30]
    result = ac.cluster(rows, by="element0:element14", method="ward", k=2, replicates=19)
    text = words(written(result, compare="kiln"), "methods")
    assert "read from xrf.xlsx. Of its 40 rows, a selection of 30" in text
    assert all(name in text for name in table) and " more" not in text.partition("References")[0]
    assert "Ward, J. H. (1963). Hierarchical grouping" in text


def test_every_method_has_its_reference():
    sources = [method.reference for method in METHODS.values()]
    assert [one for one in "; ".join(sources).split("; ") if one not in REFERENCES] == []


def test_zones_have_their_depths_and_one_definition_of_shares(written):
    pollen = pd.DataFrame(
        {"depth": [10, 20, 30, 40], "oak": [900, 7, 1, 2], "pine": [100, 3, 9, 98]}
    )
    page = written(
        ac.cluster(pollen, by="oak:pine", kind="counts", sequence="depth", k=2), test=False
    )
    assert "10 to 20" in words(page, "clusters") and "oak 90% 3%" in words(page, "clusters")
    figure = re.search(r'<div id="profiles">.*?</svg>', page, re.DOTALL)[0]
    assert re.findall(r">(\d+%)<", figure) == ["90%", "3%", "10%", "97%"]


def test_nothing_is_cut_off_on_a_phone(finds, visit, tmp_path):
    result = ac.cluster(finds, by=["length", "width"], method="kmedoids", k=7, replicates=19)
    page = visit(ac.report(result, tmp_path / "report.html", compare=["ware", "x"]), 390).page
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert "a strong link" in page.inner_text("#verdict")
    widths = (
        "[...document.querySelectorAll('html, .table, td')].map(e => e.scrollWidth - e.clientWidth)"
    )
    assert max(page.evaluate(widths)) <= 1
