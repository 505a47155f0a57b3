"""Each tool runs in real QGIS, and gives what Python gives."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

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


def test_by_location(run_tool, finds, sample_sites, tmp_path):
    trench = sample_sites / "excavation_trench.gpkg"
    results, log = run_tool(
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
    assert results["P_VALUE"] == expected.test.p_value
    assert expected.test.sentence in " ".join(log.split())
    assert Path(results["REPORT"]).is_file()
    assert gpd.read_file(tmp_path / "out" / "clusters.gpkg", layer="members").crs is None


def test_by_attributes(run_tool, sample_sites, tmp_path):
    points = ac.read(sample_sites / "projectile_points.csv")
    points = points.rename(columns={"Length": "Länge, mm", "Width": "-width", "base": "fid"})
    points.to_csv(tmp_path / "points.csv", index=False)
    by = ["Länge, mm", "-width", "Thickness"]
    results, _ = run_tool(
        "archclust:clusterbyattributes",
        INPUT=tmp_path / "points.csv",
        BY=by,
        K=5,
        METHOD="ward",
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


def test_assemblages(run_tool, sample_sites, tmp_path):
    artifacts = ac.read(sample_sites / "survey_artifacts.csv")
    sites = ac.read(sample_sites / "survey_sites.geojson")
    ac.write(sites.rename(columns={"site": "code"}), tmp_path / "sites.gpkg")
    results, _ = run_tool(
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


def test_distance_matrix(run_tool, sample_sites, tmp_path):
    sites = sample_sites / "survey_sites.geojson"
    run_tool("archclust:distancematrix", INPUT=sites, OUTPUT=tmp_path / "matrix.csv")
    matrix = pd.read_csv(tmp_path / "matrix.csv", index_col="site")
    np.testing.assert_allclose(matrix, ac.distances(ac.read(sites)).to_frame())


def test_a_mistake_is_told_in_the_packages_words(qgis_process, finds, tmp_path):
    with pytest.raises(ac.InputError) as expected:
        ac.cluster(finds[0], k=1000)
    done = qgis_process(
        "archclust:clusterbylocation", INPUT=finds[1], K=1000, OUTPUT=tmp_path / "o"
    )
    assert done.returncode != 0
    assert str(expected.value) in done.stderr
    assert "Traceback" not in done.stderr


def test_an_input_is_never_replaced(qgis_process, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("a\n1.5\n2\n")
    done = qgis_process("archclust:distancematrix", INPUT=path, BY="a", OVERWRITE=True, OUTPUT=path)
    assert "is an input" in done.stderr
    assert path.read_text() == "a\n1.5\n2\n"


def test_selection_memory_layers_colors_models_and_cancel(run_tool, finds, tmp_path):
    results, _ = run_tool(Path(__file__).with_name("in_project.py"), PATH=finds[1], FOLDER=tmp_path)
    seen = json.loads(results["SEEN"])
    expected = ac.cluster(finds[0].query("material == 'flint'"), k=3)
    assert seen["loaded"].pop("members") == [[n, colors(3)[n - 1]] for n in expected.labels]
    in_order = [list(pair) for pair in enumerate(colors(3), 1)]
    assert seen["loaded"] == dict.fromkeys(["centers", "outlines", "radii"], in_order)
    assert seen["canceled"] == "Canceled."
    assert {path.name for path in tmp_path.iterdir()} == {"finds.gpkg", "selected", "model"}
    assert seen["model"] == 5
