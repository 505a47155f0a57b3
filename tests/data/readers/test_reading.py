import json
import shutil
import sqlite3
import sys
import warnings
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow.parquet
import pyogrio
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

from archclust import InputError
from archclust.data.readers import reading
from archclust.data.readers.reading import read, read_file
from archclust.notes import DataWarning

KML = """<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{}
<Folder><name>Sites</name><Placemark><name>007</name>
<ExtendedData><Data name="area"><value>2.5</value></Data></ExtendedData>
<Point><coordinates> 23.5,38,0 </coordinates></Point></Placemark></Folder>
<Folder><name>Fields</name><Placemark><name>F</name>
<ExtendedData><SchemaData><SimpleData name="area">4</SimpleData></SchemaData></ExtendedData>
<Polygon><outerBoundaryIs><LinearRing><coordinates>0,0 4,0 4,4 0,0</coordinates></LinearRing>
</outerBoundaryIs></Polygon></Placemark></Folder></Document></kml>"""


@pytest.mark.parametrize("folder", ["plain", "fouilles d'été! (2); #1"])
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "sqlite", "parquet"])
def test_layers(tmp_path, finds, suffix, folder):
    (tmp_path / "made").mkdir()
    path = tmp_path / "made" / f"finds.{suffix}"
    if suffix == "parquet":
        finds.to_parquet(path)
    else:
        pyogrio.write_dataframe(
            finds, path, **({"spatial_index": False} if suffix == "fgb" else {})
        )
    path.parent.rename(tmp_path / folder)
    before = sorted((tmp_path / folder).iterdir())
    assert_geodataframe_equal(read(tmp_path / folder / path.name), finds)
    assert sorted((tmp_path / folder).iterdir()) == before


def test_zipped_shapefiles(tmp_path, finds):
    (tmp_path / "all" / "gis").mkdir(parents=True)
    finds.to_file(tmp_path / "all/gis/finds.shp")
    assert_geodataframe_equal(
        read(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "all")), finds
    )
    finds[:1].to_file(tmp_path / "all/gis/one.shp")
    archive = shutil.make_archive(tmp_path / "b", "zip", tmp_path / "all")
    assert len(read(archive, layer="one")) == 1
    with pytest.raises(InputError, match="Choose one with layer"):
        read(archive)


def test_a_shapefile_without_some_parts(tmp_path, finds):
    finds["ware"] = ["Céramique à pâte claire", "Grès", "Écuelle"]
    finds.to_file(tmp_path / "a.shp", encoding="utf-8")
    (tmp_path / "a.cpg").unlink()
    assert_geodataframe_equal(read(tmp_path / "a.shp"), finds)
    (tmp_path / "a.shx").unlink()
    with pytest.raises(InputError, match=r"lacks its \.shx"):
        read(tmp_path / "a.shp")


def test_choosing_a_layer(tmp_path, finds):
    path = tmp_path / "a.gpkg"
    pyogrio.write_dataframe(pd.DataFrame({"styleQML": ["x"]}), path, layer="layer_styles")
    finds.assign(number=[5, 7, 9]).to_file(path, layer="finds", layer_options={"FID": "number"})
    assert read(path)["number"].tolist() == [5, 7, 9]
    finds[:1].to_file(path, layer="one")
    with pytest.raises(InputError, match="'finds' and 'one'"):
        read(path)
    assert len(read(path, layer="ONE")) == 1


def test_plain_sqlite_keeps_odd_cells(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(
            "CREATE TABLE finds (id INTEGER PRIMARY KEY AUTOINCREMENT, length REAL, x, y);"
            "INSERT INTO finds VALUES (4, 12, 1, 2), (9, '85+', 3, 4);"
        )
    table = read(tmp_path / "a.db")
    assert table[["id", "length"]].to_numpy().tolist() == [[4, "12"], [9, "85+"]]
    assert table.geometry[1] == shapely.Point(3, 4)


def test_geojson_on_other_grids(tmp_path, finds):
    projected, path = finds.to_crs(32634), tmp_path / "a.geojson"
    projected.to_file(path)
    assert read(path).crs == "EPSG:32634"
    path.write_text(projected.set_crs(None, allow_override=True).to_json())
    with pytest.raises(InputError, match="look like metres"):
        read(path)
    assert read(path, crs="local").crs is None


def test_kml_and_kmz(tmp_path, read_text):
    table = read_text(KML.format(""), "a.kml")
    assert table.drop(columns="geometry").to_dict("list") == {
        "name": ["007", "F"],
        "area": [2.5, 4],
        "folder": ["Sites", "Fields"],
    }
    assert table.geometry.to_wkt().tolist() == ["POINT (23.5 38)", "POLYGON ((0 0, 4 0, 4 4, 0 0))"]
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.write(tmp_path / "a.kml", "doc.kml")
    assert read(tmp_path / "a.kmz", layer="fields")["name"].tolist() == ["F"]


def test_only_read_blanks_missing_values(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("id,x,y,length\na,1,2,85+\nb,-999,3,4.5\nTotal,,,4.5\n")
    kept = read_file(path, missing_values=["85+", -999])
    assert (kept["length"][0], kept["x"][1], kept.geometry[1]) == ("85+", -999, None)
    with pytest.warns(DataWarning, match="'Total'"):
        blanked = read(path, missing_values=["85+", -999])
    values = blanked[["x", "length"]].astype(float)
    np.testing.assert_array_equal(values, [[1, np.nan], [np.nan, 4.5]])
    assert blanked["x"].dtype == "Int64"


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "parquet", "xlsx"])
def test_a_file_that_is_cut_short(tmp_path, finds, suffix):
    path = tmp_path / f"a.{suffix}"
    writers = {"parquet": finds.to_parquet, "xlsx": finds.to_wkt().to_excel}
    writers.get(suffix, finds.to_file)(path)
    for share in (0.9, 0.1):
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
        with pytest.raises(InputError, match=rf"a\.{suffix}"):
            read(path)


def test_paths_and_limits(tmp_path, monkeypatch):
    (tmp_path / "finds.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=r"Did you mean 'finds\.csv'"):
        read(tmp_path / "find.csv")
    with pytest.raises(InputError, match="is a folder"):
        read(tmp_path)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "1,2\n" * 1000)
    monkeypatch.setattr(reading, "LARGEST_FILE", 1000)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / "a.zip")


def test_reading_never_reaches_the_network(tmp_path, finds, server):
    url, requests = server
    virtual = (
        f'<OGRVRTDataSource><OGRVRTLayer name="a"><SrcDataSource>{url}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    for suffix in ("vrt", "gpkg", "shp", "shx", "dbf", "fgb", "sqlite", "geojson", "kml", "csv"):
        (tmp_path / f"virtual.{suffix}").write_text(virtual)
    with zipfile.ZipFile(tmp_path / "virtual.zip", "w") as archive:
        archive.writestr("a.gpkg", virtual)
    link = {"crs": {"type": "link", "properties": {"href": url, "type": "proj4"}}}
    (tmp_path / "link.geojson").write_text(json.dumps(json.loads(finds.to_json()) | link))
    pyogrio.write_dataframe(finds, tmp_path / "link.sqlite")
    with closing(sqlite3.connect(tmp_path / "link.sqlite")) as database, database:
        database.execute("PRAGMA writable_schema = ON")
        sql = f"CREATE VIRTUAL TABLE far USING VirtualOGR('{url}')"
        database.execute("INSERT INTO sqlite_master VALUES ('table', 'far', 'far', 0, ?)", [sql])
    for path in [url, *tmp_path.iterdir()]:
        with pytest.raises(InputError):
            read(path)
    (tmp_path / "a.kml").write_text(
        KML.format(f"<NetworkLink><Link><href>{url}</href></Link></NetworkLink>")
    )
    assert len(read(tmp_path / "a.kml")) == 2
    assert len(read(tmp_path / "link.geojson", crs=4326)) == 3
    assert requests == []


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "fgb", "sqlite", "parquet"])
def test_whole_numbers_stay_exact_beside_missing_cells(tmp_path, finds, suffix):
    path, ids = tmp_path / f"a.{suffix}", [10**18 + 1, None, 10**18 + 3]
    finds = finds.assign(uid=pd.array(ids, "Int64"), phase=pd.array([1, 2, None], "Int64"))
    if suffix == "parquet":  # as a program other than pandas writes it
        plain = pyarrow.table({"uid": ids, "phase": [1, 2, None]})
        pyarrow.parquet.write_table(plain, path)
    else:
        pyogrio.write_dataframe(
            finds, path, **({"spatial_index": False} if suffix == "fgb" else {})
        )
    table = read(path)
    assert table["uid"].tolist() == [10**18 + 1, pd.NA, 10**18 + 3]
    assert list(map(str, table["phase"].dropna())) == ["1", "2"]


@pytest.mark.parametrize(("suffix", "name"), [("rda", "R data"), ("accdb", "Microsoft Access")])
def test_formats_that_are_not_read_are_named(read_text, suffix, name):
    with pytest.raises(InputError, match=name):
        read_text("\x1f\0\0", f"finds.{suffix}")


def test_parquet_names_a_command_that_works(read_text, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r'pip install "\.\[parquet\]"'):
        read_text("PAR1", "a.parquet")


@pytest.mark.parametrize("cells", [("x", ""), ("3", ""), ("1,5", "2"), ("1.5", "n.d.")])
def test_a_wide_table_is_read_without_warnings(tmp_path, cells):
    rows = [[f"t{n}" for n in range(120)], *([cells[row % 2]] * 120 for row in range(6))]
    starts = ["x;y", *(f"{row};{row % 3}" for row in range(6))]
    lines = [";".join([start, *row]) for start, row in zip(starts, rows, strict=True)]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    with warnings.catch_warnings(action="error"):
        table = read(tmp_path / "a.csv", missing_values=[2.5, 3])
        table["cluster"] = 1
    assert table.shape == (6, 124)
