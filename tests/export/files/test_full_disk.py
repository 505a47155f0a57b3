"""A limit on the size of files stands in for a full disk."""

import gc
from contextlib import contextmanager

import geopandas as gpd
import numpy as np
import pytest

import archclust as ac
from archclust.plot.canvas import blank

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def result():
    x, y = np.random.default_rng(0).uniform(30, 31, (2, 80))
    remarks = ["worn " * (1 + row // 2) for row in range(80)]
    table = gpd.GeoDataFrame({"remark": remarks}, geometry=gpd.points_from_xy(x, y), crs=4326)
    return ac.cluster(table, k=2)


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def check_fails_cleanly(write, folder, steps):
    write()
    before = contents(folder)
    largest = max(map(len, before.values()))
    for size in (*np.linspace(0, largest - 1, steps).astype(int).tolist(), largest - 3):
        with pytest.raises(ac.InputError, match="room"), room_for(size):
            write()
        assert contents(folder) == before
    gc.collect()


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "kml", "csv", "xlsx", "json"])
def test_the_old_file_stays_wherever_the_room_runs_out(result, tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    check_fails_cleanly(lambda: ac.write(result, path, overwrite=True), tmp_path, 14)


def test_a_geopackage_keeps_the_users_layer_and_gets_its_index(result, tmp_path):
    path = tmp_path / "out.gpkg"
    result.table.to_file(path, layer="walls")
    check_fails_cleanly(lambda: ac.write(result.table, path, overwrite=True), tmp_path, 14)


def test_a_shapefile_whose_crs_is_its_largest_part(result, tmp_path):
    point = result.table[["geometry"]].head(1).to_crs(32636)
    check_fails_cleanly(lambda: ac.write(point, tmp_path / "a.shp", overwrite=True), tmp_path, 5)


def test_a_report(result, tmp_path):
    path = tmp_path / "report.html"
    check_fails_cleanly(lambda: ac.report(result, path, test=False, overwrite=True), tmp_path, 1)


def test_a_figure(result, tmp_path):
    ax = ac.plot.plan(result, ax=blank())
    check_fails_cleanly(lambda: ac.plot.save(ax, tmp_path / "a.svg", overwrite=True), tmp_path, 1)


def test_a_map(result, tmp_path):
    check_fails_cleanly(lambda: ac.explore(result).save(tmp_path / "map.html"), tmp_path, 1)
