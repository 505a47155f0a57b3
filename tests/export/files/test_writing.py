"""Every format is read back, by libraries other than archclust's own reader where there are any."""

import csv
import json
import os
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import openpyxl
import pandas as pd
import pyogrio
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

import archclust as ac
from archclust.export.files.atomic import atomic_folder
from archclust.export.files.writing import write
from archclust.export.legends import colors

FORMATS = [".gpkg", ".shp", ".geojson", ".kml", ".csv", ".xlsx"]

pytestmark = pytest.mark.filterwarnings("ignore::archclust.DataWarning")


@pytest.fixture
def finds():
    columns = {
        "find": ["007", "008", "009", "010", "011", "012"],
        "fid": [9, 3, 7, 1, 2, 5],
        "geom": ["None", "NA", "Çatalhöyük", "陶器", '<b>&"x"', "two\nlines, here"],
        "depth": [0.125, None, -3.5, 6500000.12, 2.0, 1e-5],
    }
    xy = [(15.123456789012, 45), (15.124, 45.001), (15.125, 45), (16, 46), (16.001, 46)]
    return gpd.GeoDataFrame(columns, geometry=[*shapely.points(xy), None], crs=4326)


@pytest.fixture(params=["small", "large"])
def both_writers(request, monkeypatch):
    """Large layers reach GDAL through pyarrow."""
    if request.param == "large":
        monkeypatch.setattr("archclust.export.files.vectors.ARROW_ROWS", 0)


def read_back(path, layer="members"):
    if path.suffix == ".csv":
        return pd.read_csv(path, dtype={"find": str}, keep_default_na=False, na_values="")
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return pd.DataFrame(rows, columns=header)
    return gpd.read_file(path, layer=layer if path.suffix == ".gpkg" else None)


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def layer_names(path):
    return set(pyogrio.list_layers(path)[:, 0])


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.usefixtures("both_writers")
def test_every_row_and_column_comes_back(finds, tmp_path, suffix):
    before, path = finds.copy(), tmp_path / f"out{suffix}"
    assert ac.write(ac.cluster(finds, k=2), path) == []
    back = read_back(path)
    for name in ("find", "fid", "geom", "depth"):
        assert cells(back[name]) == cells(finds[name])
    assert cells(back["cluster"]) == [1, 1, 1, 2, 2, None]
    assert back["status"].tolist() == ["clustered"] * 5 + ["no geometry"]
    if suffix in (".csv", ".xlsx"):
        assert cells(back["longitude"]) == cells(finds.geometry.x)
    else:
        assert back.crs == finds.crs
        assert cells(back.geometry) == cells(finds.geometry)
    assert_geodataframe_equal(finds, before)
    assert {other.stem for other in tmp_path.iterdir()} == {"out"}


@pytest.mark.parametrize("suffix", FORMATS)
def test_clashing_names_are_changed_and_reported(finds, tmp_path, suffix):
    extra = {"cluster": list("abcdef"), "status": list("ghijkl"), "Type": list("mnopqr")}
    extra |= {"type": list("stuvwx"), "Cluster": list("ABCDEF"), "Höhe über Grün": list("GHIJKL")}
    extra |= {"Höhe über NN": list("MNOPQR"), "begin": list("STUVWX")}
    with pytest.warns(UserWarning) as caught:
        notes = ac.write(ac.cluster(finds.assign(**extra), k=2), tmp_path / f"out{suffix}")
    assert [str(warning.message) for warning in caught] == notes
    back = read_back(tmp_path / f"out{suffix}")
    assert cells(back["cluster"]) == [1, 1, 1, 2, 2, None]
    for name, values in extra.items():
        (written,) = [label for label in back if cells(back[label]) == values]
        assert written == name or f"as {written!r}" in " ".join(notes)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.usefixtures("both_writers")
def test_odd_cells_are_kept(finds, tmp_path, suffix):
    table = finds.iloc[:3].assign(
        mixed=[12.5, "85+", None],
        sort=pd.Categorical([3, None, 1]),
        day=[date(1850, 3, 4), None, date(2020, 1, 2)],
        moment=pd.to_datetime(["2020-01-02 10:30", None, "2021-01-01 00:00"]),
        tags=[["a", "b"], {"c": 1}, None],
        exact=[Decimal("1.10"), None, Decimal(2)],
        flag=pd.array([True, None, False]),
        nothing=None,
        large=[2**60 + 1, 1, 2],
        other=gpd.GeoSeries([shapely.Point(1, 2), None, None]),
    )
    write(table, tmp_path / f"odd{suffix}")
    back = read_back(tmp_path / f"odd{suffix}", "odd")
    assert cells(back["mixed"]) == ["12.5", "85+", None]
    assert cells(back["sort"]) == [3, None, 1]
    assert str(back["day"][0]).startswith("1850-03-04")
    assert pd.Timestamp(back["moment"][0]) == table["moment"][0]
    assert json.loads(back["tags"][0]) == ["a", "b"]
    assert float(back["exact"][0]) == 1.1
    assert cells(back["flag"]) == [True, None, False]
    assert back["nothing"].isna().all()
    assert int(back["large"][0]) == 2**60 + 1
    assert back["other"][0] == "POINT (1 2)"


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".kml", ".csv"])
@pytest.mark.usefixtures("both_writers")
def test_shapes_of_every_sort_are_kept(tmp_path, suffix):
    holed = shapely.box(0, 0, 3, 3).difference(shapely.box(1, 1, 2, 2))
    shapes = [holed, shapely.MultiPolygon([holed, shapely.box(5, 5, 6, 6)])]
    shapes += [shapely.LineString([(0, 0), (1, 1)]), shapely.Point(1, 2)]
    table = gpd.GeoDataFrame({"a": range(4)}, geometry=shapes, crs=4326).rename_geometry("shape")
    write(ac.cluster(table, k=2), tmp_path / f"out{suffix}")
    back = read_back(tmp_path / f"out{suffix}")
    back = shapely.from_wkt(back["WKT"]) if suffix == ".csv" else back.geometry
    assert shapely.normalize(list(back)).tolist() == shapely.normalize(shapes).tolist()


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
@pytest.mark.parametrize("crs", [None, 27700])
@pytest.mark.usefixtures("both_writers")
def test_crs_and_height_are_kept(tmp_path, suffix, crs):
    table = gpd.GeoDataFrame(geometry=shapely.points([(1, 2, 3), (4, 5, 6), (9, 9, 9)]), crs=crs)
    ac.write(ac.cluster(table, k=2, use_z=True), tmp_path / f"out{suffix}")
    back = read_back(tmp_path / f"out{suffix}")
    assert back.crs == table.crs
    assert back.geometry.z.tolist() == [3, 6, 9]


@pytest.mark.parametrize("suffix", [".geojson", ".kml"])
def test_web_formats_hold_only_wgs84(finds, tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    with pytest.raises(ac.InputError, match=r"local grid.*\.gpkg"):
        ac.write(finds.set_crs(None, allow_override=True), path)
    assert not list(tmp_path.iterdir())
    assert "converted" in write(finds.to_crs(32633), path)[0]
    assert read_back(path).geometry.x[0] == pytest.approx(15.123456789012, abs=1e-10)
    assert '"crs"' not in path.read_text(encoding="utf-8")


def test_kml_is_colored(finds, tmp_path):
    ac.write(ac.cluster(finds, k=2), tmp_path / "out.kml")
    page = ElementTree.parse(tmp_path / "out.kml")
    style = page.findall(".//{*}styleUrl")[3].text[1:]
    written = bytes.fromhex(page.find(f".//*[@id='{style}']//{{*}}color").text)
    assert "#" + written[:0:-1].hex() == colors(2)[1]


def test_memberships_and_a_telling_index_become_columns(finds, tmp_path):
    result = ac.cluster(finds.set_index("find"), k=2, method="cmeans")
    for name, column in (("out.csv", "membership_2"), ("out.shp", "member_2")):
        write(result, tmp_path / name)
        back = read_back(tmp_path / name)
        assert back["find"].tolist() == finds["find"].tolist()
        np.testing.assert_allclose(back[column], result.membership[2], atol=1e-14)


def test_repeated_index_labels_and_column_names(tmp_path):
    table = pd.DataFrame([[1.5, 2, 3], [2, 5, 6], [9, 8, 9]], [7, 7, 2], ["v", "a", "a"])
    assert "'a' as 'a_2'" in write(ac.cluster(table, by="v", k=2), tmp_path / "out.csv")[0]
    back = read_back(tmp_path / "out.csv")
    assert back.columns.tolist() == ["v", "a", "a_2", "cluster", "status"]
    assert back["cluster"].tolist() == [1, 1, 2]


def test_text_never_becomes_a_formula(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-cmd|x"]
    safe = ["-5", "-1,5", "-1e-3", "-", "a=b", "{=1}", "<r>x</r>", "a\r=1"]
    table = pd.DataFrame({"=name": risky + safe, "number": -1.5})
    assert "apostrophe" in write(table, tmp_path / "a.csv")[0]
    with (tmp_path / "a.csv").open(newline="") as file:
        texts, numbers = zip(*csv.reader(file), strict=True)
    assert list(texts) == ["'=name", *(f"'{text}" for text in risky), *safe]
    assert set(numbers[1:]) == {"-1.5"}
    assert table["=name"].tolist() == risky + safe
    ac.write(table[:-1], tmp_path / "a.xlsx")
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [cell.value for cell in column] == ["=name", *risky, *safe[:-1]]
    assert {cell.data_type for cell in column} == {"s"}


def test_long_text_goes_on_in_further_shapefile_fields(finds, tmp_path):
    remark = "é longue remarque " * 40 + "fin"
    assert "'remark' goes on" in write(finds.assign(remark=remark), tmp_path / "a.shp")[0]
    assert "".join(read_back(tmp_path / "a.shp").filter(like="remark").iloc[0]) == remark


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_a_path_is_never_taken_for_an_archive(finds, tmp_path, suffix):
    (tmp_path / "dig!").mkdir()
    ac.write(ac.cluster(finds, k=2), tmp_path / "dig!" / f"a;b.1{suffix}")
    assert cells(ac.read(tmp_path / "dig!" / f"a;b.1{suffix}")["cluster"]) == [1, 1, 1, 2, 2, None]


def test_a_replaced_shapefile_leaves_no_old_part(finds, tmp_path):
    ac.write(finds, tmp_path / "a.shp")
    ac.write(finds.set_crs(None, allow_override=True), tmp_path / "a.shp", overwrite=True)
    assert read_back(tmp_path / "a.shp").crs is None


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_distances(tmp_path, suffix):
    table = pd.DataFrame({"find": ["a", "b", "c"], "v": [0, 1.5, 9]})
    ac.write(ac.distances(table, by="v", transform="none"), tmp_path / f"d{suffix}")
    back = read_back(tmp_path / f"d{suffix}").set_index("find")
    assert back.columns.tolist() == back.index.tolist() == ["a", "b", "c"]
    assert back["b"].tolist() == [1.5, 0, 7.5]


def test_what_cannot_be_written_is_refused(finds, tmp_path):
    mixed = gpd.GeoDataFrame(geometry=[shapely.Point(0, 0), shapely.box(0, 0, 1, 1)])
    for thing, name, message in [
        (finds, "a.docx", "choices.*gpkg"),
        (finds, "a.json", "choices"),
        ([1, 2], "a.csv", "not list"),
        (finds[["find"]], "a.shp", "needs geometry"),
        (mixed, "a.shp", "mixes"),
        (finds.assign(remark="x" * 40_000), "a.xlsx", "'remark' has more in rows 1"),
        (pd.DataFrame({"a": np.zeros(1_048_576)}), "a.xlsx", "1,048,575 rows"),
    ]:
        with pytest.raises(ac.InputError, match=message):
            ac.write(thing, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_geopackage_has_styled_layers(finds, tmp_path):
    path = tmp_path / "out.gpkg"
    ac.write(ac.cluster(finds, k=2), path)
    assert query(path, "PRAGMA user_version") == [(10200,)]
    styles = dict(query(path, "SELECT f_table_name, styleQML FROM layer_styles WHERE useAsDefault"))
    assert set(styles) == {"members", "centers", "outlines", "radii"}
    labels = [each.get("label") for each in ElementTree.XML(styles["members"]).iter("category")]
    assert labels == ["Cluster 1 (3)", "Cluster 2 (2)", "Left out (1)"]
    for name in ("centers", "outlines", "radii"):
        assert read_back(path, name)["size"].tolist() == [3, 2]


def test_other_layers_and_their_styles_survive(finds, tmp_path):
    path = tmp_path / "out.gpkg"
    ac.write(ac.cluster(finds, k=2), path)
    finds[["find", "geometry"]].to_file(path, layer="walls")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("INSERT INTO layer_styles (f_table_name, styleQML) VALUES ('walls', 'x')")
    with pytest.raises(ac.InputError, match="already exists"):
        ac.write(ac.cluster(finds, k=3), path)
    ac.write(ac.cluster(finds, by="fid", k=3), path, overwrite=True)
    kept = {"walls", "members", "centers", "outlines"}
    assert layer_names(path) == {*kept, "layer_styles"}
    assert sorted(query(path, "SELECT f_table_name FROM layer_styles")) == sorted(zip(kept))
    assert len(read_back(path, "centers")) == 3
    with atomic_folder(tmp_path, [path.name], overwrite=True) as scratch:
        ac.write(ac.cluster(finds, k=2), scratch / path.name, overwrite=True)
    assert layer_names(path) == {*kept, "radii", "layer_styles"}
    with atomic_folder(tmp_path, [path.name], overwrite=True):
        pass
    assert query(path, "SELECT f_table_name, styleQML FROM layer_styles") == [("walls", "x")]
    assert cells(read_back(path, "walls").geometry) == cells(finds.geometry)
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_input_is_never_replaced_but_an_output_is(finds, tmp_path, suffix):
    source, output = tmp_path / f"finds{suffix}", tmp_path / f"out{suffix}"
    ac.write(finds, source)
    os.utime(source, (0, 0))  # As if it came from elsewhere.
    before = source.read_bytes()
    result = ac.cluster(ac.read(source), k=2)
    with pytest.raises(ac.InputError, match="is an input"):
        write(result, source, overwrite=True)
    assert source.read_bytes() == before
    output.write_text("something else")
    write(result, output, overwrite=True)
    assert ac.read(output, layer="members" if suffix == ".gpkg" else None)["cluster"].max() == 2
    write(ac.cluster(finds, k=3), output, overwrite=True)
    assert read_back(output)["cluster"].max() == 3


def test_an_input_is_known_whatever_read_it(tmp_path):
    path = tmp_path / "finds.csv"
    path.write_text("find,v\na,1.5\nb,2\nc,9\n")
    with pytest.raises(ac.InputError, match="is an input"):
        ac.write(ac.cluster(pd.read_csv(path), by="v", k=2), path, overwrite=True)
    ac.read(path)
    with pytest.raises(ac.InputError, match="is an input"):
        ac.write(pd.DataFrame({"other": [1]}), path, overwrite=True)
