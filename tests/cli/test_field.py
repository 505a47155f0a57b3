"""Published files, as they are, from the command line."""

import geopandas as gpd
import pandas as pd
import pytest

import archclust as ac

QUICK = ("--replicates", 39)


@pytest.fixture
def field(shared):
    return shared / "field"


def test_darl_points(run, shared):
    words = [shared / "reference/tables/darl_points.csv", "--by", "Length,Width,Thickness,Weight"]
    result = run(*words, "--compare", "TARL")
    assert (result["k"], result["comparisons"]) == (1, [])
    assert "no evidence of groups" in result["test"]["sentence"]
    assert run(*words, "--null", "permute")["test"]["p_value"] < 0.01


def test_barmose(run, shared):
    result = run(shared / "reference/tables/barmose.csv", "-k", 4, "--compare", "Label", *QUICK)
    assert (result["k"], sum(result["sizes"])) == (4, 473)
    assert result["comparisons"][0]["p_value"] < 0.05


@pytest.mark.parametrize("more", [(), ("--z", "Z")])
def test_cassenade(run, field, more):
    path = field / "cassenade/Discamps et al 2019 S2.csv"
    result = run(path, "--compare", "Code,Assemblage", *more, *QUICK)
    assert (result["rows"], result["rows_clustered"]) == (2466, 2463)
    assert result["k"] > 1
    assert len(result["comparisons"]) == 2


def test_inrap(run, field):
    result = run(field / "inrap/inrap.csv", "--crs", "EPSG:2154", *QUICK)
    assert any("191, 537 and 611" in note for note in result["notes"])
    members = gpd.read_file("out/clusters.gpkg", layer="members")
    assert (members.geometry.count(), members.crs, members["X"].dtype.kind) == (625, 2154, "f")
    assert str(members["start"][0]).startswith("2001-07-30")


def test_nerd(run, field):
    result = run(field / "nerd/nerd.csv", "--compare", "CRA,Material", *QUICK)
    assert result["rows"] == 11072 > result["rows_clustered"] > 9000
    assert 5 < result["k"] < 25
    assert any("globe" in note for note in result["notes"])
    assert [found["column"] for found in result["comparisons"]] == ["CRA", "Material"]


def test_pfg_ceramics(run, field):
    sites = ["--sites", field / "pfg-ceramics/pfgXY.txt", "--on", "Assemblages=Assemblage"]
    result = run(
        field / "pfg-ceramics/pfg-cpl.txt", *sites, "--by", "Parkin_Punctated:Hull_Engraved"
    )
    assert (result["rows_clustered"], result["settings"]["kind"]) == (20, "counts")
    assert gpd.read_file("out/clusters.gpkg", layer="members").geometry.count() == 20


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_olympia(run, field):
    names = ac.read(field / "olympia/translation_de_en_find_area.csv")
    weapons = ac.join(ac.read(field / "olympia/weapons.tsv"), names, on=("find_area", "en"))
    ac.write(weapons, "weapons.csv")
    sites = ["--sites", field / "olympia/olympia_areas_25834.shp", "--on", "de=area_name"]
    dates = "dating_typology_start..dating_typology_end"
    result = run("weapons.csv", *sites, "-k", 3, "--no-test", "--compare", dates)
    assert (result["rows"], result["rows_clustered"]) == (3059, 2936)
    run("weapons.csv", *sites, "--unit", "de", "--category", "typology_class_2", "-k", 3, *QUICK)
    shapes = gpd.read_file("out/clusters.gpkg", layer="members").geometry.dropna()
    assert shapes.geom_type.str.endswith("Polygon").all()


def test_kiwulan(run, command, field):
    words = [field / "kiwulan/Kiwulan_Burials.xlsx", "--sites", field / "kiwulan/AD_burial.shp"]
    words += ["--on", "ID=No_burial"]
    result = run(*words, "--boundary", field / "kiwulan/AD_withdata.shp", *QUICK)
    assert (result["rows"], result["rows_clustered"]) == (125, 84)
    table = ac.read(words[0])
    odd = next(name for name in table if (table[name].astype(str) == "85+").any())
    refused = command("run", *words, "--by", odd, "-k", 2, "-o", "other")
    assert (refused.code, "85+" in refused.err, "missing_values" in refused.err) == (2, True, True)


def test_jemez_obsidian(run, command, field):
    sources = field / "jemez-obsidian/ObsidianSources.csv"
    by = ["--by", "ObsidianSources.Rb:ObsidianSources.Nb"]
    assert run(sources, *by)["k"] == 5
    new = ["--new", field / "jemez-obsidian/ObsidianArtifacts.csv"]
    new += ["--columns", "ObsidianArtifacts.Rb:ObsidianArtifacts.Nb"]
    command("assign", sources, "--groups", "ObsidianSources.Code", *by, *new, "-o", "found.csv")
    found = pd.read_csv("found.csv")
    assert (found["nearest"] == found["ObsidianArtifacts.Code"]).sum() == 88
    assert found["outside"].sum() == 68
