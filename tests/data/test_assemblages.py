import geopandas as gpd
import pandas as pd
import pytest
import shapely

from archclust import InputError
from archclust.data.assemblages import assemblages, count_assemblages
from archclust.notes import DataWarning


@pytest.fixture
def lots():
    columns = {
        "site": [10, 10, 2, 2, 2],
        "ware": ["Grey", "grey ", "Grey", "None", "None"],
        "sherds": [1, 2, 3, 4, 5],
        "region": ["north", "north", "south", "south", "south"],
    }
    return pd.DataFrame(columns, index=[0] * 5)


def test_counts_and_the_columns_that_describe_units(lots):
    table, wares, *_ = count_assemblages(lots, unit="Site", category="Ware")
    assert wares == ["Grey", "None"]
    expected = {"site": [2, 10], "Grey": [1, 2], "None": [2, 0], "region": ["south", "north"]}
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected))
    summed = assemblages(lots, unit="site", category="ware", count="sherds")
    assert summed[wares].to_numpy().tolist() == [[3, 9], [3, 0]]


def test_uncounted_rows_are_reported(lots):
    with pytest.warns(DataWarning, match="2 rows have no 'ware'.*rows 4 and 5"):
        table = assemblages(lots, unit="site", category="ware", missing_values="None")
    assert "None" not in table
    with pytest.raises(InputError, match="negative"):
        assemblages(lots.assign(sherds=-1), unit="site", category="ware", count="sherds")


def test_clashing_names(lots):
    lots["ware"] = ["site", "site", "geometry", "Region", "Region"]
    table = assemblages(lots, unit="site", category="ware")
    assert list(table) == ["site", "geometry_count", "Region", "site_count", "region_unit"]


def test_a_unit_has_its_shared_shape_or_its_center(lots):
    field = shapely.box(0, 0, 1, 1)
    shapes = [shapely.Point(179, 1), shapely.Point(-177, 3), field, None, field]
    layer = gpd.GeoDataFrame(lots, geometry=shapes, crs=4326)
    table = assemblages(layer, unit="site", category="ware")
    assert table.crs == layer.crs
    assert table.geometry[0] == field
    assert table.geometry[1].distance(shapely.Point(-179, 2)) < 1e-9


def test_every_row_is_counted_or_listed_once(lots):
    lots = lots.assign(site=[None, 10, 2, 2, 2], ware=[None, "Grey", None, "Red", "Red"])
    found = count_assemblages(lots, unit="site", category="ware")
    assert found.uncounted["status"].tolist() == ["missing site", "missing ware"]
    assert found.uncounted["sherds"].tolist() == [1, 3]
    assert found.table[found.count_columns].to_numpy().sum() == 3
    with pytest.raises(InputError, match="nothing to count"):
        assemblages(lots.assign(ware=["Grey", *[None] * 4]), unit="site", category="ware")


def test_a_plain_table_with_coordinates_gives_located_units(lots):
    table = assemblages(lots.assign(x=[0, 2, 5, 6, 7], y=1.0), unit="site", category="ware")
    assert table.geometry.tolist() == [shapely.Point(6, 1), shapely.Point(1, 1)]
