"""Each tool runs in real QGIS, and gives what Python gives."""

from functools import partial
from html import escape
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import archclust as ac
from archclust.export.legends import colors


def labels(folder):
    return pd.read_csv(folder / "members.csv")["cluster"].fillna(0).tolist()


@pytest.fixture
def finds(sample_sites, tmp_path):
    """The finds as a layer on a local grid, and its path."""
    table = ac.read(sample_sites / "excavation_finds.csv")
    ac.write(table, tmp_path / "finds.gpkg")
    return table, tmp_path / "finds.gpkg"


def test_by_location(qgis, finds, sample_sites, tmp_path):
    trench = sample_sites / "excavation_trench.gpkg"
    results, log = qgis.run(
        "archclust:clusterbylocation",
        INPUT=finds[1],
        BOUNDARY=trench,
        COMPARE=["material", "age"],
        REPLICATES=199,
        OUTPUT=tmp_path / "out",
    )
    expected = ac.cluster(finds[0], boundary=trench, replicates=199)
    assert labels(tmp_path / "out") == expected.labels.fillna(0).tolist()
    assert (results["CLUSTERS"], results["VERDICT"]) == (expected.k, expected.test.verdict)
    assert (results["P_VALUE"], results["K_DETERMINED"]) == (expected.test.p_value, True)
    assert expected.test.sentence in " ".join(log.split())
    report = Path(results["REPORT"]).read_text(encoding="utf-8")
    assert "read from the layer finds" in report and "Cluster by location" in report
    assert ".gpkg" not in report and "archclust-" not in log
    assert gpd.read_file(tmp_path / "out" / "clusters.gpkg", layer="members").crs is None


def test_by_attributes(qgis, sample_sites, tmp_path):
    points = ac.read(sample_sites / "projectile_points.csv")
    points = points.rename(columns={"Length": "Länge, mm", "Width": "-width", "base": "fid"})
    points.to_csv(tmp_path / "points.csv", index=False)
    by = ["Länge, mm", "-width", "Thickness"]
    results, _ = qgis.run(
        "archclust:clusterbyattributes",
        INPUT=tmp_path / "points.csv",
        BY=by,
        K=5,
        METHOD="ward",  # as scripts give it
        TRANSFORM="log",
        NO_TEST=True,
        EXTRA="--missing 'median'",
        OUTPUT=tmp_path / "out put",
    )
    expected = ac.cluster(points, by=by, k=5, method="ward", transform="log", missing="median")
    assert labels(tmp_path / "out put") == expected.labels.tolist()
    members = pd.read_csv(results["MEMBERS"])
    assert members.shape == (len(points), points.shape[1] + 2)
    assert members["fid"].equals(points["fid"])


def test_assemblages(qgis, sample_sites, tmp_path):
    artifacts = ac.read(sample_sites / "survey_artifacts.csv")
    sites = ac.read(sample_sites / "survey_sites.geojson")
    ac.write(sites.rename(columns={"site": "code"}), tmp_path / "sites.gpkg")
    results, _ = qgis.run(
        "archclust:clusterassemblages",
        INPUT=sample_sites / "survey_artifacts.csv",
        UNIT="site",
        CATEGORY="ware",
        SITES=tmp_path / "sites.gpkg",
        ON="code",
        COMPARE=["elevation"],
        K=4,
        NO_TEST=True,
        OUTPUT=tmp_path / "out",
    )
    counts = ac.assemblages(ac.join(artifacts, sites, on="site"), unit="site", category="ware")
    expected = ac.cluster(counts, by=sorted(set(artifacts["ware"])), kind="counts", k=4)
    assert labels(tmp_path / "out") == expected.labels.tolist()
    assert results["OUTLINES"].endswith("clusters.gpkg|layername=outlines")


def test_distance_matrix(qgis, sample_sites, tmp_path):
    sites = sample_sites / "survey_sites.geojson"
    qgis.run("archclust:distancematrix", INPUT=sites, OUTPUT=tmp_path / "matrix.csv")
    matrix = pd.read_csv(tmp_path / "matrix.csv", index_col="site")
    np.testing.assert_allclose(matrix, ac.distances(ac.read(sites)).to_frame())
    (path := tmp_path / "pots.csv").write_text("name,number,rim\na,7,1.5\nb,3,2\nc,5,4\n")
    qgis.run(
        "archclust:distancematrix", INPUT=path, BY="rim", ID="number", OUTPUT=tmp_path / "m.csv"
    )
    assert list(pd.read_csv(tmp_path / "m.csv")) == ["number", "7", "3", "5"]


def test_a_mistake_is_told_in_the_packages_words(qgis, finds, tmp_path):
    with pytest.raises(ac.InputError) as expected:
        ac.cluster(finds[0], k=1000)
    done = qgis.attempt(
        "archclust:clusterbylocation", INPUT=finds[1], K=1000, OUTPUT=tmp_path / "o"
    )
    assert done.returncode != 0
    assert str(expected.value).replace("k=", "“Number of clusters” = ") in done.stderr
    assert "Traceback" not in done.stderr


def test_an_input_is_never_replaced(qgis, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("a\n1.5\n2\n")
    done = qgis.attempt("archclust:distancematrix", INPUT=path, BY="a", OVERWRITE=True, OUTPUT=path)
    assert "is an input" in done.stderr
    assert path.read_text() == "a\n1.5\n2\n"


def test_artifacts_are_placed_in_units_by_polygon(qgis, finds, tmp_path):
    units = gpd.GeoDataFrame(
        {"type": list("abcdef")},  # The finds have a field of that name too.
        geometry=[shapely.box(x, 190, x + 4, 220) for x in range(100, 124, 4)],
    )
    ac.write(units, tmp_path / "units.gpkg")
    results, _ = qgis.run(
        "archclust:clusterassemblages",
        **{"INPUT": finds[1], "CATEGORY": "material", "SITES": tmp_path / "units.gpkg"},
        **{"ON": "type", "K": 2, "NO_TEST": True, "OUTPUT": tmp_path / "out"},
    )
    counts = ac.assemblages(ac.join(finds[0], units), unit="type_site", category="material")
    expected = ac.cluster(counts, by=sorted(set(finds[0]["material"])), kind="counts", k=2)
    assert labels(tmp_path / "out") == expected.labels.tolist()
    members = gpd.read_file(results["MEMBERS"].partition("|")[0], layer="members")
    assert members.area.tolist() == [120] * 6


@pytest.mark.parametrize(
    ("tool", "name", "inputs", "expected"),
    [
        (
            "contiguousregions",
            "survey_sites.geojson",
            {"BY": ["elevation", "area_ha"], "K": 4, "NO_TEST": True, "MASK": 500},
            partial(ac.cluster, by=["elevation", "area_ha"], k=4, connectivity="neighbors"),
        ),
        (
            "stratigraphiczones",
            "pollen_core.csv",
            {"BY": ["Betula", "Pinus", "Cerealia"], "SEQUENCE": "depth", "FIGURES": "PNG [png]"},
            partial(ac.cluster, by=["Betula", "Pinus", "Cerealia"], sequence="depth"),
        ),
        (
            "percolation",
            "survey_sites.geojson",
            {"RADIUS": 2000, "NO_TEST": True},
            lambda table: ac.percolation(table).at(2000),
        ),
        (
            "clusterbylocation",
            "rockshelter_finds.csv",
            {"EACH": "layer", "K": 2, "NO_TEST": True},
            partial(ac.cluster_each, column="layer", k=2, test=False),
        ),
        (
            "clusterbylocation",
            "fieldwalking_squares.csv",
            {"COUNT": "sherds", "K": 3, "NO_TEST": True, "METHOD": "K-means [kmeans]"},
            partial(ac.cluster, count="sherds", k=3),
        ),
    ],
)
def test_the_other_clusterings(qgis, sample_sites, tmp_path, tool, name, inputs, expected):
    ac.write(table := ac.read(sample_sites / name), path := tmp_path / "input.gpkg")
    qgis.run(f"archclust:{tool}", INPUT=path, OUTPUT=tmp_path / "out", **inputs)
    assert labels(tmp_path / "out") == expected(table).labels.fillna(0).tolist()


def test_hot_spots_and_ripley(qgis, finds, sample_sites, tmp_path):
    squares, trench = tmp_path / "squares.gpkg", sample_sites / "excavation_trench.gpkg"
    ac.write(table := ac.read(sample_sites / "fieldwalking_squares.csv"), squares)
    results, _ = qgis.run(
        "archclust:hotspots",
        INPUT=squares,
        COLUMN="sherds",
        BACKDROP=[squares],
        OUTPUT=tmp_path / "a",
    )
    spots = gpd.read_file(results["HOT_SPOTS"].partition("|")[0], layer="hot_spots")
    assert spots["spot"].tolist() == ac.hot_spots(table, "sherds")["spot"].tolist()
    assert "beneath the finds: squares" in (tmp_path / "a" / "report.html").read_text(
        encoding="utf-8"
    )
    results, _ = qgis.run(
        "archclust:ripleysk", INPUT=finds[1], BOUNDARY=trench, OUTPUT=tmp_path / "b"
    )
    assert results["SENTENCE"] == ac.ripley(finds[0], boundary=trench).sentence


def test_known_groups_and_similarity(qgis, sample_sites, tmp_path):
    points = ac.read(path := sample_sites / "projectile_points.csv")
    given = {"INPUT": path, "GROUPS": "planted_type", "BY": ["Width", "Thickness"]}
    results, _ = qgis.run("archclust:permanova", **given, OUTPUT=tmp_path / "a")
    expected = ac.permanova(points, "planted_type", by=given["BY"])
    assert (results["P_VALUE"], results["R_SQUARED"]) == pytest.approx(
        (expected.p_value, expected.r_squared)
    )
    results, _ = qgis.run("archclust:assigntogroups", **given, NEW=path, OUTPUT=tmp_path / "b.csv")
    assigned = ac.assign(ac.known_groups(points, "planted_type", by=given["BY"]), points)
    assert pd.read_csv(tmp_path / "b.csv")["nearest"].tolist() == assigned["nearest"].tolist()
    assert Path(results["REPORT"]).is_file()
    core, taxa = sample_sites / "pollen_core.csv", ["Betula", "Pinus", "Cerealia"]
    results, _ = qgis.run(
        "archclust:brainerdrobinsonsimilarity", INPUT=core, BY=taxa, OUTPUT=tmp_path / "c"
    )
    similarity = ac.brainerd_robinson(ac.read(core), by=taxa).similarity
    np.testing.assert_allclose(pd.read_csv(results["SIMILARITY"], index_col=0), similarity)


def test_an_error_names_the_tick_box(qgis, finds, tmp_path):
    (tmp_path / "members.csv").touch()
    done = qgis.attempt("archclust:clusterbylocation", INPUT=finds[1], OUTPUT=tmp_path)
    assert "replace it with the tick box “Overwrite earlier results”." in done.stderr


def test_dialogs_have_help_and_full_names(qgis):
    dialogs = qgis.sees("dialogs")
    assert len(dialogs) == 13
    for page, fields, _ in dialogs.values():
        assert all(field and f"<h3>{escape(field)}</h3>" in page for field in fields)
    by_location, by_attributes = (dialogs[f"clusterby{by}"][2] for by in ("location", "attributes"))
    assert "Single linkage [single]" in by_location
    assert set(by_location) ^ set(by_attributes) == {
        "A mixture of concentrations and background [concentrations]",
        "Monothetic analysis (MONA) [mona]",
    }


def test_each_run_is_a_tidy_group(qgis, finds, tmp_path):
    seen = qgis.sees("reruns", path=finds[1], folder=tmp_path)
    flint = finds[0].query("material == 'flint'")
    legend = [f"Cluster {n} ({size})" for n, size in ac.cluster(flint, k=2).sizes.items()]
    shapes = {f"finds {name}": [2, []] for name in ("centers", "outlines", "radii")}
    assert seen["after a failure"] == {
        "finds: Cluster by location": {"finds members": [len(flint), legend], **shapes}
    }
    labels = ac.cluster(flint, k=3).labels
    assert seen["colors"].pop("finds members") == [[n, colors(3)[n - 1]] for n in labels]
    assert seen["colors"] == {
        name: [list(pair) for pair in enumerate(colors(3), 1)] for name in shapes
    }
    entries = {
        group: {name: len(layer[1]) for name, layer in layers.items()}
        for group, layers in seen["at last"].items()
    }
    assert entries == {
        "finds: Cluster by attributes": {"finds members (25 of 30 classes listed)": 25},
        "finds: Cluster by attributes (2)": {"finds members": 2},
    }
    report = (tmp_path / "other" / "report.html").read_text(encoding="utf-8")
    assert f"the layer finds ({len(flint)} selected features of 360)" in report


def test_a_model_loads_nothing_and_cancel_leaves_nothing(qgis, finds, tmp_path):
    assert qgis.sees("in_a_model", path=finds[1], folder=tmp_path) == [5, 0]
    assert qgis.sees("canceled", path=finds[1], folder=tmp_path) == "Canceled."
    assert {path.name for path in tmp_path.iterdir()} == {"finds.gpkg", "model"}
