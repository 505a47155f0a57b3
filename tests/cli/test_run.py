import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import archclust as ac

FILES = {"clusters.gpkg", "members.csv", "map.html", "report.html", "result.json"}


def written():
    return {path.name for path in Path("out").iterdir()}


def agreement(column, keep=lambda members: members["cluster"].notna()):
    members = pd.read_csv("out/members.csv")
    members = members[keep(members)]
    return adjusted_rand_score(members[column], members["cluster"])


def test_the_main_job_recovers_the_planted_areas(run, sample_sites):
    finds, trench = sample_sites / "excavation_finds.csv", sample_sites / "excavation_trench.gpkg"
    result = run(finds, "--boundary", trench, "--compare", "material,age")
    assert written() == FILES
    assert (result["k"], result["test"]["verdict"]) == (4, "separated")
    assert [found["p_value"] < 0.01 for found in result["comparisons"]] == [True, True]
    assert agreement("planted_area", lambda rows: rows["cluster"].notna()) > 0.9
    same = ac.cluster(ac.read(finds), boundary=ac.read(trench))
    assert (
        gpd.read_file("out/clusters.gpkg", layer="members")["cluster"]
        .astype("Int64")
        .equals(same.labels)
    )
    for name in ("map.html", "report.html", "result.json"):
        assert str(sample_sites) not in Path("out", name).read_text(encoding="utf-8")


def test_two_tables_become_assemblages(run, sample_sites):
    sites = ["--sites", sample_sites / "survey_sites.geojson", "--on", "site"]
    result = run(
        sample_sites / "survey_artifacts.csv", *sites, "--unit", "site", "--category", "ware"
    )
    assert (result["k"], result["settings"]["kind"]) == (3, "counts")
    assert written() == FILES
    assert agreement("planted_group") > 0.9


def test_a_table_without_geometry_gets_no_layers_or_map(run, sample_sites):
    result = run(sample_sites / "projectile_points.csv", "--by", "Length:Weight")
    assert written() == FILES - {"clusters.gpkg", "map.html"}
    assert result["k"] == 3
    assert agreement("planted_type") > 0.9


def test_more_outputs(run, sample_sites):
    more = ["--figures", "svg", "--export", "xlsx,shp", "--stability", "--compare", "material"]
    result = run(
        sample_sites / "excavation_finds.csv", "--method", "ward", "-k", 4, "--z", "z", *more
    )
    assert result["settings"]["use_z"]
    expected = {"plan.svg", "dendrogram.svg", "criterion_1.svg", "members.xlsx", "members.shp"}
    assert written() >= expected | {"stability.csv", "tree.csv"}


def test_options_take_pythons_structures(run, sample_sites):
    words = ["--by", "Length,Weight", "--by", "base,material", "--transform", "Weight=log,zscore"]
    words += ["--weights", "base=2,Length=0.5", "-k", 3, "--ks", "1-4", "--replicates", 19]
    settings = run(sample_sites / "projectile_points.csv", *words)["settings"]
    assert settings["transform"] == {"Weight": ["log", "zscore"]}
    assert (settings["weights"], settings["ks"]) == ({"base": 2, "Length": 0.5}, [1, 2, 3, 4])


def test_every_python_keyword_is_an_option(command):
    text = command("run", "--help").out
    keywords = [*inspect.signature(ac.cluster).parameters, *inspect.signature(ac.read).parameters]
    for name in set(keywords) - {"data", "path", "executor"}:
        assert f"--{name.replace('_', '-')} " in text
    assert "mcquitty" in text


def test_help_imports_no_analysis():
    code = "import sys, archclust.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["finds.csv", "--by", "matrial"], "material"),
        (["finds.csv", "--compare", "agee"], "age"),
        (["absent.csv"], "absent.csv"),
        (["finds.csv", "-k", "5000"], "distinct rows"),
        (["finds.csv", "-k", "many"], "whole number"),
        (["finds.csv", "--no-test"], "-k"),
        (["finds.csv", "--on", "site"], "--sites"),
        (["finds.csv", "--figures", "gif"], "png"),
        (["finds.csv", "-k", "3", "--export", "geojson"], "local grid"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(command, sample_sites, words, cause):
    shutil.copy(sample_sites / "excavation_finds.csv", "finds.csv")
    done = command("run", *words, "-o", "out")
    assert done.code == 2
    assert cause in done.err
    assert [path.name for path in Path().iterdir()] == ["finds.csv"]


def test_earlier_output_and_input_are_kept(command, sample_sites):
    Path("out").mkdir()
    before = shutil.copy(sample_sites / "excavation_finds.csv", "out/members.csv")
    refused = command("run", sample_sites / "excavation_finds.csv", "-o", "out")
    assert (refused.code, "--overwrite" in refused.err) == (2, True)
    refused = command("run", before, "-o", "out", "--overwrite")
    assert (refused.code, "input" in refused.err) == (2, True)
    assert Path(before).read_bytes() == (sample_sites / "excavation_finds.csv").read_bytes()
    assert written() == {"members.csv"}


def test_the_mask_reaches_a_figure_of_coordinates(run, sample_sites):
    words = [sample_sites / "excavation_finds.csv", "-k", 4, "--no-test", "--compare", "x"]
    pictures = []
    for mask in ([], ["--mask", 5]):
        run(*words, "--figures", "svg", *mask)
        pictures.append(Path("out/criterion_1.svg").read_bytes())
    assert pictures[0] != pictures[1]
