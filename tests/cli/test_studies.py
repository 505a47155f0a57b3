"""The commands beside plain clustering give Python's answers, and write their reports."""

import json
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

import archclust as ac


def written(name):
    return json.loads(Path("out", name).read_text(encoding="utf-8"))


def test_each_and_where(command, sample_sites):
    path = sample_sites / "rockshelter_finds.csv"
    done = command(
        "run", path, "--each", "layer", "--where", "layer=1,2.0,4", "-o", "out", "--figures", "svg"
    )
    assert done.code == 0 and "layer 4 was not analysed" in done.out
    assert pd.read_csv("out/summary.csv")["k"].tolist()[:2] == [2, 3]
    assert [group["value"] for group in written("each.json")["groups"]] == [1, 2, 4]
    assert len(gpd.read_file("out/clusters.gpkg", layer="members")) == 300
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "the 300 were selected in which layer is 1 or 2 or 4" in page
    assert (
        "The values are: 1, 2, 3 and 4" in command("run", path, "--where", "layer=9", "-o", "x").err
    )


def test_a_mask_covers_every_file_of_each_and_of_hot_spots(command, sample_sites):
    finds = pd.read_csv(sample_sites / "rockshelter_finds.csv")
    finds = finds.assign(x=finds["x"] * 100 + 500_000.137, y=finds["y"] * 100 + 4_000_000.731)
    finds.assign(remark=finds["x"].map("at {:.3f} E".format)).to_csv("finds.csv", index=False)
    common = ["finds.csv", "--crs", "32633", "--mask", "250", "--popup", "remark"]
    assert command("run", *common, "--each", "layer", "-k", "2", "-o", "out/each").code == 0
    assert command("hot-spots", *common, "--column", "bearing", "-o", "out/spots").code == 0
    for path in Path("out").glob("*/*"):
        content = path.read_bytes()
        assert not [x for x in finds["x"][:40] if f"{x:.3f}".encode() in content], path
    for path, layer in (("each/clusters.gpkg", "members"), ("spots/hot_spots.gpkg", "hot_spots")):
        assert set(gpd.read_file(f"out/{path}", layer=layer).geometry.x % 250) == {125}


def test_hot_spots_and_counts(command, run, sample_sites):
    path = sample_sites / "fieldwalking_squares.csv"
    assert run(path, "--count", "sherds")["k"] == 3
    assert command("hot-spots", path, "--column", "sherds", "-o", "out", "--overwrite").code == 0
    spots = ac.hot_spots(ac.read(path), "sherds")
    assert pd.read_csv("out/hot_spots.csv")["spot"].tolist() == spots["spot"].tolist()
    assert not Path("out/members.csv").exists()


def test_ripley_and_permanova(command, sample_sites):
    finds, points = sample_sites / "excavation_finds.csv", sample_sites / "projectile_points.csv"
    done = command(
        "ripley",
        finds,
        "--category",
        "material",
        "--classes",
        "bone,flint",
        "--radii",
        "1,2",
        "-o",
        "out",
    )
    found = ac.ripley(ac.read(finds), category="material", classes=["bone", "flint"], radii=[1, 2])
    assert found.sentence in done.out
    assert pd.read_csv("out/ripley.csv")["k"].tolist() == pytest.approx(found.curve["k"].tolist())
    command(
        "permanova",
        points,
        "--groups",
        "material",
        "--by",
        "Length:Weight",
        "-o",
        "out",
        "--overwrite",
    )
    assert (
        written("permanova.json")["pseudo_f"]
        == ac.permanova(ac.read(points), "material", by="Length:Weight").pseudo_f
    )
    assert "Anderson, M. J. (2001)" in Path("out/report.html").read_text(encoding="utf-8")
    assert "--groups must name" in command("permanova", points, "-o", "other").err


def test_radiocarbon(command, run, sample_sites):
    words = [
        sample_sites / "survey_dates.csv",
        "--sites",
        sample_sites / "survey_sites.geojson",
        "--on",
        "site",
    ]
    how = ["--radiocarbon", "c14_age,c14_error", "--curve", "marine20", "--reservoir", "-300"]
    (comparison,) = run(*words, "-k", "3", "--no-test", *how, "--figures", "svg")["comparisons"]
    assert "median" in comparison["table"]["columns"] and Path("out/criterion_1.svg").exists()
    assert "Heaton, T. J." in Path("out/report.html").read_text(encoding="utf-8")
    assert "two columns" in command("run", *words, "--radiocarbon", "c14_age", "-o", "x").err


def test_assign_draws_the_new_finds(command, sample_sites):
    path = sample_sites / "projectile_points.csv"
    words = [
        "--groups",
        "planted_type",
        "--by",
        "Length:Weight",
        "--new",
        path,
        "--ordination",
        "lda",
    ]
    done = command(
        "assign", path, *words, "-o", "found.csv", "--figures", "svg", "--report", "found.html"
    )
    assert done.code == 0
    for name in ("found_pairs.svg", "found_biplot.svg", "found.html"):
        assert "New find" in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "words",
    [
        "run rockshelter_finds.csv --each layer -k 2 --no-test",
        "hot-spots fieldwalking_squares.csv --column sherds",
        "ripley excavation_finds.csv --replicates 19",
        "permanova rockshelter_finds.csv --groups layer --by bearing",
        "percolation excavation_finds.csv --radius 0.5 --no-test",
        "similarity survey_artifacts.csv --unit site --category ware --replicates 19",
    ],
)
def test_a_command_replaces_its_own_results(command, sample_sites, words):
    name, file, *options = words.split()
    files = []
    for _ in range(2):
        assert command(name, sample_sites / file, *options, "-o", "out", "--overwrite").code == 0
        files.append(sorted(Path("out").iterdir()))
    assert files[0] == files[1]


def test_exact_hot_spots_do_not_outlive_a_masked_run_but_the_users_layers_do(command, sample_sites):
    common = [sample_sites / "fieldwalking_squares.csv", "-o", "out", "--overwrite"]
    spots, masked = ["hot-spots", *common, "--column", "sherds"], ["--mask", "100"]
    assert command(*spots).code == 0
    assert command("run", *common, "--count", "sherds", *masked).code == 0
    assert not Path("out/hot_spots.gpkg").exists()

    assert command(*spots).code == 0
    gpd.read_file("out/hot_spots.gpkg").head(2).to_file("out/hot_spots.gpkg", layer="trenches")
    assert "the layer 'trenches' of hot_spots.gpkg" in command(*spots, *masked).out
    assert len(gpd.read_file("out/hot_spots.gpkg", layer="trenches")) == 2
    assert set(gpd.read_file("out/hot_spots.gpkg", layer="hot_spots").geometry.x % 100) == {50}
