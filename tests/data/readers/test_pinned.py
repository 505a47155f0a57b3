"""The formats that agencies hand out."""

import re
import shutil

import pytest

from archclust import InputError
from archclust.data.readers.pinned import DRIVERS
from archclust.data.readers.reading import read


@pytest.mark.parametrize("suffix", DRIVERS)
def test_formats(tmp_path, finds, suffix):
    fields = {".dxf": ["Layer"], ".gpx": ["name"]}.get(suffix, ["find", "ware", "weight"])
    layer = finds.assign(Layer=finds["find"], name=finds["ware"])[[*fields, "geometry"]]
    layer.to_file(tmp_path / f"a{suffix}", driver=DRIVERS[suffix])
    before = sorted(tmp_path.rglob("*"))
    table = read(tmp_path / f"a{suffix}")
    assert table[fields].to_dict("list") == layer[fields].to_dict("list")
    assert table.geometry.geom_equals_exact(
        finds.geometry.set_crs(table.crs, allow_override=True), 1e-6
    ).all()
    assert "lowerCorner" not in table
    assert table.crs == (None if suffix == ".dxf" else finds.crs)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("suffix", [".gdb", ".tab"])
def test_zipped(tmp_path, finds, suffix):
    (tmp_path / "gis").mkdir()
    finds.to_file(tmp_path / f"gis/a{suffix}", driver=DRIVERS[suffix])
    table = read(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "gis"))
    assert table["find"].tolist() == finds["find"].tolist()


def test_text_named_tab_is_still_text(read_text):
    assert read_text("id\tn\na\t1\n", "a.tab")["n"].tolist() == [1]


def test_no_link_is_followed(tmp_path, finds, server, read_text):
    url, requests = server
    virtual = (
        f'<OGRVRTDataSource><OGRVRTLayer name="a"><SrcDataSource>{url}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    for suffix in (".gml", ".dxf", ".gdb"):
        with pytest.raises(InputError):
            read_text(virtual, f"virtual{suffix}")
    with pytest.raises(InputError, match="links to other tables"):
        read_text(f'!table\nOpen Table "/vsicurl/{url}" Hide\nCreate View a As\n', "view.tab")

    finds.to_file(path := tmp_path / "a.gml")
    schema = f"{url}?SERVICE=WFS&amp;VERSION=1.1.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a"
    text = path.read_text("utf-8").replace(" a.xsd", f" {schema}")
    text = text.replace("ogr:FeatureCollection", "wfs:FeatureCollection")
    text = text.replace("xmlns:ogr", 'xmlns:wfs="http://www.opengis.net/wfs" xmlns:ogr')
    path.write_text(re.sub(r'(<gml:Point srsName=")[^"]*', rf"\1{url}", text), "utf-8")
    (tmp_path / "a.xsd").write_text(f'<schema><include schemaLocation="/vsicurl/{url}"/></schema>')
    assert len(read(path, crs=4326)) == 3
    assert requests == []
