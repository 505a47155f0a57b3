import runpy

import geopandas as gpd
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import archclust as ac
from archclust.cli.samples import copy_samples


def agreement(result, planted):
    known = result.labels.notna() & (planted != "background")
    return adjusted_rand_score(planted[known], result.labels[known].astype(int))


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_the_script_makes_the_files(sample_sites, tmp_path):
    runpy.run_path(str(sample_sites / "make.py"))["make"](tmp_path)
    made = sorted(tmp_path.iterdir())
    assert len(made) == 9
    for path in made:
        read = pd.read_csv if path.suffix == ".csv" else gpd.read_file
        pd.testing.assert_frame_equal(read(path), read(sample_sites / path.name))


def test_copies_replace_nothing(sample_sites, tmp_path):
    copies = copy_samples(tmp_path / "new")
    assert len(copies) == 10
    assert all(copy.read_bytes() == (sample_sites / copy.name).read_bytes() for copy in copies)
    for copy in copies[:-1]:
        copy.unlink()
    with pytest.raises(ac.InputError, match="already exists"):
        copy_samples(tmp_path / "new")
    assert list((tmp_path / "new").iterdir()) == copies[-1:]


def test_the_planted_areas_are_found(sample_sites):
    finds = ac.read(sample_sites / "excavation_finds.csv")
    result = ac.cluster(finds, boundary=ac.read(sample_sites / "excavation_trench.gpkg"))
    assert result.k == 4
    assert agreement(result, finds["planted_area"]) > 0.95


def test_the_planted_types_are_found(sample_sites):
    points = ac.read(sample_sites / "projectile_points.csv")
    result = ac.cluster(points, by="Length:Weight")
    assert result.k == 3
    assert agreement(result, points["planted_type"]) > 0.9


def test_the_planted_ware_groups_are_found(sample_sites):
    artifacts = ac.read(sample_sites / "survey_artifacts.csv")
    sites = ac.read(sample_sites / "survey_sites.geojson")
    counts = ac.assemblages(ac.join(artifacts, sites, on="site"), unit="site", category="ware")
    result = ac.cluster(counts, by=list(artifacts["ware"].unique()), kind="counts")
    assert result.k == 3
    assert agreement(result, counts["planted_group"]) > 0.95


def test_the_planted_zones_are_found(sample_sites):
    core = ac.read(sample_sites / "pollen_core.csv")
    result = ac.cluster(core, by="Betula:Cerealia", kind="counts", sequence="depth", k=4)
    assert agreement(result, core["planted_zone"]) == 1
