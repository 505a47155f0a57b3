import pandas as pd
import pytest
import shapely

import archclust as ac
from archclust.data.coordinates.locating import locate, require_location

CIRCLE = "CURVEPOLYGON(CIRCULARSTRING(0 0,1 1,2 0,1 -1,0 0))"
POINTS = ["POINT (425580 4661270)", "NA", "POINT (442300 4683320)"]
GRID = {"Easting": [425_580, 426_420, 442_300], "Northing": [4_661_270, 4_662_370, 4_683_320]}
DEGREES = {"Lon": [26.1, 26.11, 26.3], "Lat": [42.1, 42.11, 42.3]}


def test_a_polygon_that_crosses_itself_is_placed_within_its_extent():
    boxes = [shapely.box(x, y, x + 2, y + 2).wkt for x, y in ((0, 3), (-60, 0), (-60, 3))]
    table = pd.DataFrame({"WKT": ["POLYGON((0 0,2 2,2 0,0 2.02,0 0))", *boxes]})
    result = ac.cluster(table, k=2)
    assert result.labels.tolist() == [1, 1, 2, 2]
    assert result.centers.loc[1].tolist() == pytest.approx([1, 2.5], abs=0.01)
    assert not result.table.is_valid[0]  # The user's shape is left as it was drawn.


@pytest.mark.parametrize("name", ["WKT", "outline"])
def test_curves_are_read(name):
    cells = [CIRCLE, "POINT (5 5)", f"MULTISURFACE({CIRCLE})", "CircularString (0 0,1 1,2 0)", None]
    shapes = locate(pd.DataFrame({name: cells})).geometry
    assert shapes.area[[0, 2]].tolist() == pytest.approx([3.14, 3.14], abs=0.01)
    assert shapes.length[3] == pytest.approx(3.14, abs=0.01)
    assert shapes[[1, 4]].tolist() == [shapely.Point(5, 5), None]


@pytest.mark.parametrize("odd", ["CIRCULARSTRING (0 0,1", "TIN (((0 0,1 0,1 1,0 0)))"])
def test_shapes_that_cannot_be_read_are_named(odd):
    with pytest.raises(ac.InputError, match="not valid WKT in row 2"):
        locate(pd.DataFrame({"WKT": [CIRCLE, odd]}))


@pytest.mark.parametrize("columns", [DEGREES, DEGREES | GRID])
@pytest.mark.parametrize("prefix", ["", "SRID=32635;"])
def test_wkt_beside_other_coordinates_is_asked_about(columns, prefix):
    shapes = [cell.replace("POINT", f"{prefix}POINT") for cell in POINTS]
    table = pd.DataFrame(columns | {"shape": shapes})
    with pytest.raises(ac.InputError, match=r"x='Lon', y='Lat'.* and x='shape' alone"):
        ac.cluster(table, k=2)
    assert locate(table, x="Lon", y="Lat").geometry.count() == 3
    assert locate(table, x="shape").geometry.x[2] == 442_300


def test_wkt_that_agrees_with_a_pair_loses_no_row():
    table = pd.DataFrame(GRID | {"shape": [f"SRID=32635;{POINTS[0]}", *POINTS[1:]]})
    assert (locate(table).geometry.count(), locate(table).crs) == (3, 32635)
    boxes = [
        shapely.box(x - 9, y - 9, x + 9, y + 9).wkt for x, y in zip(*GRID.values(), strict=True)
    ]
    assert locate(table.assign(shape=boxes, Easting=[425_580, None, None])).area.sum() == 3 * 18**2
    with pytest.raises(ac.InputError, match="say which"):
        require_location(table.assign(shape=[*boxes[:2], None]))
