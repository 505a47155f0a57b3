import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import archclust as ac


def test_sample_and_inspect(command):
    assert command("sample", "data").code == 0
    shown = command("inspect", "data/excavation_finds.csv")
    assert all(word in shown.out for word in ("material", "local grid", "'x'"))


def test_exported_distances_come_back_as_input(command, run, sample_sites):
    path = sample_sites / "survey_sites.geojson"
    assert command("distances", path, "-o", "costs.csv").code == 0
    expected = ac.distances(ac.read(path))
    np.testing.assert_allclose(pd.read_csv("costs.csv", index_col=0), expected.to_frame())
    sizes = ac.cluster(expected, k=3).sizes.tolist()
    assert run(path, "--distances", "costs.csv", "-k", 3)["sizes"] == sizes
    assert Path("out/map.html").exists()
    assert run("costs.csv", "--kind", "distances", "-k", 3)["sizes"] == sizes
    assert "distances" in command("run", "costs.csv", "-k", 3, "-o", "other").err


def test_assign(command, sample_sites):
    points = sample_sites / "projectile_points.csv"
    words = ["--groups", "planted_type", "--by", "Length:Weight", "--new", points]
    assert command("assign", points, *words, "-o", "new.csv").code == 0
    found = pd.read_csv("new.csv").dropna(subset="nearest")
    assert (found["nearest"] == found["planted_type"]).mean() > 0.9


def test_similarity(command, sample_sites):
    words = ["--unit", "site", "--category", "ware", "--replicates", 99, "--figures", "svg"]
    assert (
        command("similarity", sample_sites / "survey_artifacts.csv", *words, "-o", "out").code == 0
    )
    assert (np.diag(pd.read_csv("out/similarity.csv", index_col=0)) == 200).all()
    assert {"p_values.csv", "similarity.svg"} < {path.name for path in Path("out").iterdir()}


def test_percolation(command, sample_sites):
    sites = sample_sites / "survey_sites.geojson"
    words = ["--radii", "1000,3000,90000", "--radius", 3000, "--figures", "svg"]
    assert command("percolation", sites, *words, "-o", "out").code == 0
    assert pd.read_csv("out/percolation.csv")["largest_share"].iloc[-1] == 1
    assert {"map.html", "percolation.svg"} < {path.name for path in Path("out").iterdir()}


def test_qgis_package(command):
    assert command("qgis", "package", "-o", "plugin.zip").code == 0
    assert any(name.endswith("metadata.txt") for name in zipfile.ZipFile("plugin.zip").namelist())
