"""Files as they are kept give clusters from the command line, with no cleaning."""

import json
import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest

from archclust.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command; return its members.csv as text, and its result.json."""

    def run(*arguments):
        out = tmp_path / "out"
        monkeypatch.setattr("sys.argv", ["archclust", "run", *map(str, arguments), "-o", str(out)])
        with pytest.raises(SystemExit) as stop:
            main()
        if stop.value.code:
            return stop.value.code
        members = pd.read_csv(out / "members.csv", dtype=str, keep_default_na=False)
        return members, json.loads((out / "result.json").read_text(encoding="utf-8"))

    return run


@pytest.fixture
def field(shared, monkeypatch):
    monkeypatch.chdir(shared / "field")


def test_cassenade(field, run):
    path = "cassenade/Discamps et al 2019 S2.csv"
    _, result = run(path, "--compare", "Code,Assemblage", "--replicates", 199, "--ks", "1-5")
    assert (result["rows"], result["rows_clustered"]) == (2466, 2463)
    assert result["k"] > 1
    assert [comparison["column"] for comparison in result["comparisons"]] == ["Code", "Assemblage"]


def test_inrap(field, run):
    members, result = run("inrap/inrap.csv", "--crs", "EPSG:2154", "-k", 4, "--no-test")
    assert (result["rows_clustered"], members["start"][0]) == (625, "2001-07-30")
    assert sum("rows 191, 537 and 611" in note for note in result["notes"]) == 1


def test_nerd(field, run):
    _, result = run("nerd/nerd.csv", "-k", 4, "--no-test", "--compare", "CRA,Material")
    assert (result["rows_clustered"], len(result["comparisons"])) == (11_072, 2)
    assert any("on the globe" in note for note in result["notes"])


def test_pfg_ceramics(field, run, tmp_path):
    sites = ["--sites", "pfg-ceramics/pfgXY.txt", "--on", "Assemblages=Assemblage"]
    by = ["--by", "Parkin_Punctated:Hull_Engraved"]
    _, result = run("pfg-ceramics/pfg-cpl.txt", *sites, *by, "-k", 3, "--no-test")
    assert (result["rows_clustered"], result["settings"]["kind"]) == (20, "counts")
    assert gpd.read_file(tmp_path / "out/clusters.gpkg", layer="members").geometry.count() == 20


def test_kiwulan(field, run, capsys):
    burials = ["kiwulan/Kiwulan_Burials.xlsx", "-k", 3]
    assert run(*burials, "--by", "Length,Width") == 2
    assert "'85+'" in capsys.readouterr().err
    graves = ["--sites", "kiwulan/AD_burial.shp", "--on", "ID=No_burial"]
    members, result = run(*burials, *graves, "--boundary", "kiwulan/AD_withdata.shp")
    assert (result["rows"], result["rows_clustered"]) == (125, 84)
    assert "85+" in members["Length"].tolist()


def test_jemez_obsidian(field, run, tmp_path):
    by = "ObsidianSources.Rb:ObsidianSources.Nb"
    assert run("jemez-obsidian/ObsidianSources.csv", "--by", by)[1]["k"] == 5
    assert not (tmp_path / "out/map.html").exists()


def save(layer, path):
    table = pd.DataFrame(layer.drop(columns="geometry"))
    if path.name == "wkt.csv":
        layer.drop(columns=["lon", "lat"]).to_csv(path, index=False)
    elif path.suffix == ".csv":
        rows = table.rename(columns=lambda name: f" {name.upper()}").to_csv(
            sep=";", decimal=",", index=False
        )
        path.write_text(f"Relevé des découvertes\n\n{rows};;\nTotal;;\n", "cp1252", newline="")
    elif path.suffix == ".xlsx":
        table.to_excel(path, index=False, startrow=2, startcol=1)
    elif path.suffix == ".parquet":
        layer.to_parquet(path)
    elif path.suffix == ".zip":
        layer.to_file(path.with_suffix(""))
        shutil.make_archive(path.with_suffix(""), "zip", path.with_suffix(""))
    elif path.suffix == ".kml":
        pyogrio.write_dataframe(layer.assign(Name=layer["find"]), path, driver="LIBKML")
    else:
        pyogrio.write_dataframe(layer.to_crs(32634 if path.suffix == ".gpkg" else 4326), path)


@pytest.mark.parametrize(
    "name", ["a.csv", "wkt.csv", "a.xlsx", "a.parquet", "a.zip", "a.gpkg", "a.geojson", "a.kml"]
)
def test_every_form_gives_the_planted_clusters(run, tmp_path, name):
    planted = np.repeat([1, 2, 3], [6, 5, 4])
    lon, lat = np.random.default_rng(0).normal([[23], [38]] + planted / 10, 0.005).round(5)
    ids = [f"{number:03}" for number in range(15)]
    columns = {"find": ids, "lon": lon, "lat": lat}
    save(
        gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(lon, lat), crs=4326), tmp_path / name
    )
    members, _ = run(tmp_path / name, "-k", 3, "--no-test")
    assert members["cluster"].astype(int).tolist() == planted.tolist()
    assert members.rename(columns=str.lower)["find"].tolist() == ids


def test_the_options_of_reading_reach_a_run(run, tmp_path):
    path, two = tmp_path / "a.csv", ["-k", 2, "--no-test"]
    path.write_text("Taxon,10,20,30,40,All levels\nOak,50,52,1,2,105\nPine,3,1,40,45,89\n")
    words = [path, "--transpose", "--by", "Oak:Pine", *two, "--overwrite"]
    members, result = run(*words)
    assert members["cluster"].tolist() == ["1", "1", "2", "2"]
    assert "'All levels'" in result["notes"][0]
    assert "All levels" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert run(*words, "--summary-rows", "keep")[1]["rows"] == 5

    path.write_text("id,a,b\np,1,2\nq,2,1\nr,3,3\ns,9999,2\n")
    words = [path, "--by", "a,b", *two, "--overwrite"]
    assert run(*words) == 2
    assert run(*words, "--as-typed")[1]["rows_clustered"] == 4
    assert run(*words, "--missing-values", 9999)[1]["rows_clustered"] == 3


def test_ticks_give_one_note(run, tmp_path):
    ticks = np.random.default_rng(0).choice(["x", ""], (12, 30))
    pd.DataFrame(ticks).add_prefix("t").rename_axis("site").to_csv(tmp_path / "a.csv")
    _, result = run(tmp_path / "a.csv", "--by", "t0:t29", "-k", 2, "--no-test")
    assert sum("ticks" in note for note in result["notes"]) == 1
