import geopandas as gpd
import pandas as pd
import pytest
import shapely

from archclust import InputError
from archclust.data.joins import join
from archclust.notes import DataWarning, carried


@pytest.fixture
def sites():
    columns = {"Site": ["12", "Big Hill", None], "Type": ["camp", "tell", "cave"], "n": [1, 2, 3]}
    return pd.DataFrame(columns | {"lon": [1.0, 2, 3], "lat": [4.0, 5, 6]})


def test_every_artifact_is_kept_once_and_the_unmatched_are_reported(sites):
    artifacts = pd.DataFrame(
        {"site": [12.0, "big hill ", "X", None], "type": list("abcd")}, [7, 7, 1, 0]
    )
    before = artifacts.copy()
    with pytest.warns(DataWarning, match="2 of 4 rows found no site.*'X'"):
        table = join(artifacts, pd.concat([sites, sites]), on="SITE")
    pd.testing.assert_frame_equal(pd.DataFrame(table[["site", "type"]]), before)
    pd.testing.assert_frame_equal(artifacts, before)
    assert table["Type_site"].tolist()[:2] == ["camp", "tell"]
    assert table["n"].dtype == "Int64"
    assert table["join_status"].tolist() == ["matched", "matched", "no site", "no site"]
    assert table.geometry.tolist() == [shapely.Point(1, 4), shapely.Point(2, 5), None, None]
    assert table.crs == "EPSG:4326"


def test_artifacts_keep_their_own_geometry(finds, sites):
    table = join(finds.rename_geometry("shape").assign(at=12), sites, on=("at", "Site"))
    assert table.geometry.tolist() == finds.geometry.tolist()
    assert table["lon"].tolist() == [1, 1, 1]


def test_exact_spellings_come_first():
    sites = pd.DataFrame({"id": ["1a", "1A", "007", "7"], "n": [1, 2, 3, 4]})
    assert join(pd.DataFrame({"id": ["1A", "1a", 7, "007"]}), sites, on="id")["n"].tolist() == [
        2,
        1,
        4,
        3,
    ]


def test_conflicting_keys_are_refused(sites):
    artifacts = pd.DataFrame({"Site": [12]})
    with pytest.raises(InputError, match=r"'12' occurs more than once.*rows 1 .* and 2"):
        join(artifacts, sites.assign(Site=[12, "12", 3], Type="camp"), on="Site")
    shapes = gpd.GeoDataFrame({"Site": [12, 12]}, geometry=gpd.points_from_xy([0, 1], [0, 1]))
    with pytest.raises(InputError, match="different 'geometry'"):
        join(artifacts, shapes, on="Site")


@pytest.mark.parametrize(
    ("on", "message"),
    [
        (("ware", "Site"), "No artifact's 'ware'"),
        ("ware", "Among the sites"),
        (None, "not polygons"),
    ],
)
def test_mistakes(finds, sites, on, message):
    with pytest.raises(InputError, match=message):
        join(finds, sites, on=on)


def test_within_takes_the_smallest_polygon_in_any_crs(finds):
    boxes = [shapely.box(23.4, 37.9, 23.7, 38.2), shapely.box(23.45, 37.95, 23.55, 38.05)]
    areas = gpd.GeoDataFrame({"area": ["outer", "inner"]}, geometry=boxes, crs=4326).to_crs(32634)
    table = join(finds, areas)
    notes = carried(table)
    assert table["area"].fillna("").tolist() == ["inner", "outer", ""]
    assert table.geometry.equals(finds.geometry)
    assert "overlap" in notes[0]
    assert "row 3 (find 010)" in notes[1]
