"""A results folder holds one run, and under a mask no exact location."""

import json
import os
import re
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest

QUICK = ("-k", 2, "--no-test")
USUAL = {"clusters.gpkg", "members.csv", "map.html", "report.html", "result.json"}
OUT = Path("out")


def written():
    return {path.name for path in OUT.iterdir()}


@pytest.fixture
def sites(command):
    """sites.csv, whose ids are grid references. One lies far away, so that a note names it."""
    random = np.random.default_rng(0)
    lon, lat = random.uniform([35, 31.2], [35.6, 31.8], (24, 2)).round(5).T
    lat[3] = 3.15724
    grid = gpd.GeoSeries.from_xy(lon, lat, crs=4326).to_crs(2039).get_coordinates().abs()
    table = pd.DataFrame({"ref": [f"Q{x:.0f}-{y:.0f}" for x, y in grid.to_numpy()]})
    table = table.assign(
        lon=lon, lat=lat, z=random.uniform(100, 900, 24).round(3), a=grid.x.round()
    )
    table["remark"] = [f"https://example.org/?q={lat[0]}%2C{lon[0]}", *["none"] * 23]
    table["sherds"] = random.integers(1, 99, 24)
    table.to_csv("sites.csv", index=False)
    return table


def leaks(sites, printed):
    """The exact values that any file holds, as text or as the bytes of a double."""
    numbers = [*sites["lon"], *sites["lat"], *sites["z"]]
    texts = [*map(str, numbers), *re.findall(r"\d{6,}", " ".join(sites["ref"]))]
    contents = {"printed": printed.encode()} | {p.name: p.read_bytes() for p in OUT.iterdir()}
    for path in OUT.glob("*.xlsx"):
        contents[path.name] = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    pattern = re.compile(rf"(?<![\da-f.])(?:{'|'.join(map(re.escape, texts))})(?!\d)".encode())
    doubles = [np.float64(number).tobytes() for number in numbers]
    return {
        name: found
        for name, content in contents.items()
        if (found := pattern.findall(content) + [one for one in doubles if one in content])
    }


def test_no_file_of_a_masked_run_holds_an_exact_location(command, run, sites):
    run("sites.csv", *QUICK, "--figures", "svg,pdf", "--export", "xlsx")
    assert {"clusters.gpkg", "members.xlsx", "members.csv"} <= leaks(sites, "").keys()
    walls = gpd.GeoDataFrame(geometry=gpd.points_from_xy([1], [2]), crs=4326)
    walls.to_file(OUT / "clusters.gpkg", layer="walls")
    words = ["--method", "ward", "--popup", "ref,z", "--compare", "ref,lon,a,sherds"]
    words += ["--figures", "svg", "--export", "xlsx,shp,geojson,kml", "--mask", 20000]
    done = command("run", "sites.csv", *QUICK, *words, "-o", OUT, "--overwrite")
    assert (done.code, done.err, leaks(sites, done.out)) == (0, "", {})
    assert "plan.pdf" not in written()
    assert "No file of this run holds an exact location" in done.out
    assert "the layer 'walls' of clusters.gpkg" in done.out
    members = pd.read_csv(OUT / "members.csv")
    assert list(members)[:6] == ["lon", "lat", "z_coarsened", "remark", "sherds", "coarsened"]
    assert members["sherds"].equals(sites["sherds"])
    assert pd.read_csv(OUT / "tree.csv")["height"].isna().all()
    summary = json.loads((OUT / "result.json").read_text())
    assert [one["column"] for one in summary["comparisons"]] == ["sherds"]
    assert set(summary["files"]) == written()


def test_the_center_of_a_lone_site_is_masked(run, sites):
    centers = run("sites.csv", *QUICK, "--mask", 20000)["centers"]
    middle = pd.read_csv(OUT / "members.csv")["lat"][3]
    assert centers[1]["lat"] == pytest.approx(middle) != sites["lat"][3]


def test_uncounted_rows_and_percolation_notes_are_masked(command, sites):
    finds = sites.assign(site=np.arange(24) % 6, ware=[None, *"abcab" * 4, *"bca"])
    finds.to_csv("finds.csv", index=False)
    words = ["--unit", "site", "--category", "ware", "--mask", 20000, "-o", OUT]
    done = command("run", "finds.csv", *QUICK, *words)
    assert (done.code, leaks(sites, done.out)) == (0, {})
    assert (OUT / "uncounted.csv").read_text() == "row,site,ware,status\n1,0,,missing ware\n"
    done = command("percolation", "sites.csv", *words[4:], "--overwrite")
    assert (written(), leaks(sites, done.out)) == ({"percolation.csv", "percolation.json"}, {})


def test_an_earlier_run_goes_and_the_users_files_stay(command, run, sites):
    command("percolation", "sites.csv", "--figures", "svg", "-o", OUT)
    run("sites.csv", *QUICK, "--figures", "svg", "--export", "shp,xlsx", "--compare", "sherds")
    assert not {"percolation.csv", "percolation.json", "percolation.svg"} & written()
    mine = {"notes.txt", "plan.png", "tree.csv", "members.kml", "plan.svg"}
    for name in mine:
        (OUT / name).write_text("mine")
    refused = command("run", "sites.csv", *QUICK, "--mask", 900, "-o", OUT, "--overwrite")
    assert (refused.code, "plan.svg. Move them" in refused.err) == (2, True)
    run("sites.csv", *QUICK)
    assert written() == USUAL | mine
    assert {(OUT / name).read_text() for name in mine} == {"mine"}


def test_an_export_that_is_being_read_stays(run, sites):
    run("sites.csv", *QUICK, "--export", "xlsx")
    run(OUT / "members.xlsx", *QUICK)
    assert "members.xlsx" in written()


def test_a_run_that_recorded_no_files_is_known_by_its_report(run, sites):
    summary = run("sites.csv", *QUICK, "--figures", "svg", "--export=shp")
    del summary["files"]
    (OUT / "result.json").write_text(json.dumps(summary))
    (OUT / "plan.png").write_text("mine")
    os.utime(OUT / "plan.svg", (2**32, 2**32))  # edited since
    run("sites.csv", *QUICK)
    assert written() == USUAL | {"plan.png", "plan.svg"}


def test_a_record_reaches_no_file_outside_the_folder(run, sites):
    summary = run("sites.csv", *QUICK)
    Path("other.csv").touch()
    (OUT / "result.json").write_text(json.dumps(summary | {"files": {"../other.csv": None}}))
    run("sites.csv", *QUICK)
    assert Path("other.csv").exists()


def test_a_layer_of_the_users_is_not_replaced_for_its_name(command, sites):
    OUT.mkdir()
    walls = gpd.GeoDataFrame({"wall": [1]}, geometry=gpd.points_from_xy([1], [2]), crs=4326)
    walls.to_file(OUT / "clusters.gpkg", layer="outlines")
    done = command("run", "sites.csv", *QUICK, "-o", OUT, "--overwrite")
    assert (done.code, "'outlines' of your own" in done.err) == (2, True)
    assert pyogrio.read_info(OUT / "clusters.gpkg")["fields"].tolist() == ["wall"]


@pytest.mark.posix
def test_a_full_disk_leaves_the_earlier_run(command, run, sites):
    resource = pytest.importorskip("resource")
    run("sites.csv", *QUICK)
    before = {path: path.read_bytes() for path in OUT.iterdir()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for name in USUAL - {"result.json"}:
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before[OUT / name]) - 50, limits[1]))
        try:
            done = command("run", "sites.csv", *QUICK, "-o", OUT, "--overwrite")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (done.code, "room" in done.err, ".archclust" in done.err) == (2, True, False)
        assert {path: path.read_bytes() for path in OUT.iterdir()} == before


@pytest.mark.parametrize("crs", [2218, 3052])
def test_a_grid_that_has_no_degrees_gets_every_file(run, crs):
    x, y = np.random.default_rng(0).uniform(5e5, 5.1e5, (2, 20))
    gpd.GeoDataFrame(geometry=gpd.points_from_xy(x, y), crs=crs).to_file("sites.gpkg")
    run("sites.gpkg", *QUICK, "--figures", "svg", "--export", "shp")
    assert written() > USUAL | {"plan.svg", "members.shp"}
