"""Long ids, and whole numbers beside missing cells, keep every digit in every output."""

import re
import sqlite3
from contextlib import closing

import geopandas as gpd
import openpyxl
import pandas as pd
import pyogrio
import pytest

import archclust as ac

COLUMNS = {
    "id": [10**18 + row for row in range(1, 12)] + [None],
    "bag": [2**53 - 1 - 2 * row for row in range(11)] + [None],
    "phase": [1, None, 2] * 4,
}


@pytest.fixture(params=["Int64", "UInt64", "object", "category"])
def result(request):
    columns = {name: pd.array(cells, "Int64") for name, cells in COLUMNS.items()}
    table = pd.DataFrame(columns).astype(request.param)
    points = gpd.points_from_xy([0, 1, 8, 9] * 2 + [0, 1, 8, 9], range(12), crs=4326)
    points[2] = None
    return ac.cluster(gpd.GeoDataFrame(table, geometry=points), k=2, method="kmedoids")


def as_written(path, name):
    """A column's filled cells, read in a way that turns none into a float."""
    if path.suffix == ".gpkg":
        with closing(sqlite3.connect(path)) as database:
            return [cell for (cell,) in database.execute(f"SELECT {name} FROM members")]
    if path.suffix == ".xlsx":
        return next(cells for head, *cells in sheet_columns(path) if head == name)
    if path.suffix == ".csv":
        return pd.read_csv(path, dtype=str)[name].dropna()
    if path.suffix == ".shp":
        return pyogrio.read_arrow(path)[1][name].to_pylist()
    return re.findall(rf'(?:"{name}": ?"?|<SimpleData name="{name}">)([\d.e+]+)', path.read_text())


def sheet_columns(path):
    return openpyxl.load_workbook(path).active.iter_cols(values_only=True)


@pytest.mark.parametrize("arrow_rows", [0, 100])
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "kml", "csv", "xlsx"])
def test_exports(result, tmp_path, monkeypatch, suffix, arrow_rows):
    monkeypatch.setattr("archclust.export.files.vectors.ARROW_ROWS", arrow_rows)
    ac.write(result, path := tmp_path / f"out.{suffix}")
    for name, cells in COLUMNS.items():
        written = [str(cell) for cell in as_written(path, name) if cell is not None]
        assert written == [str(cell) for cell in cells if cell is not None]


def test_popups(result, map_json):
    for column in map_json(ac.explore(result, popup=list(COLUMNS)))["columns"]:
        cells = column["values"]
        cells = [column["levels"][code] for code in cells] if "levels" in column else cells
        expected = COLUMNS[column["name"]]
        assert list(map(str, cells)) == list(map(str, expected[:2] + expected[3:]))


@pytest.mark.parametrize("result", ["Int64"], indirect=True)
def test_the_report(result, tmp_path):
    page = ac.report(result, tmp_path / "report.html", test=False).read_text(encoding="utf-8")
    assert f"3\N{NO-BREAK SPACE}({COLUMNS['id'][2]})" in page
    assert all(f">{COLUMNS['id'][row]}<" in page for row in result.medoid_positions)
