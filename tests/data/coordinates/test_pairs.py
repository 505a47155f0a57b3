import pandas as pd
import pytest

import archclust as ac
from archclust.data.coordinates.locating import locate

FLAKES = pd.DataFrame({"Long": [34, 50, 22, 79], "Lat": [42, 16, 21, 99], "Esp": [3, 3, 5, 6]})


@pytest.mark.parametrize(
    "table",
    [
        FLAKES,
        FLAKES[["Long", "Lat"]],
        FLAKES + 0.3,
        (FLAKES + 0.3).set_axis(["Long (mm)", "Lat (mm)", "n"], axis=1),
        FLAKES.set_axis(["Longitud", "Latitud", "Peso"], axis=1),
        pd.DataFrame({"E": [1, None, 1], "N": [None, 1, 1]}),
        pd.DataFrame({"East": [1, 0, 1], "North": [0, 1, 1]}),
        pd.DataFrame({"A": [1, 1, 0], "X": [1, 0, 1], "Y": [0, 1, 1]}),
    ],
)
def test_sizes_and_flags_are_no_location(table):
    assert type(locate(table)) is pd.DataFrame
    with pytest.raises(ac.InputError, match="by must name"):
        ac.cluster(table, k=2)


@pytest.mark.parametrize("by", [["Long", "Lat", "Esp"], ["Long", "Lat"]])
def test_lengths_and_widths_are_measurements(by):
    result = ac.cluster(FLAKES, by=by, k=2)
    assert (result.settings.kind, result.projection) == ("measurements", None)
    assert [one.code for one in result.notes] == ["kind"]


def test_degrees_under_the_same_names_are_a_location():
    table = FLAKES[:3]
    assert locate(table[["Long", "Lat"]] + 0.3).crs == "EPSG:4326"
    assert locate(table + 0.123).crs == "EPSG:4326"
    assert locate(table.assign(Long=-table["Long"])).crs == "EPSG:4326"
    assert locate(table, crs=4326).geometry.x.tolist() == [34, 50, 22]
    assert locate(table, x="Long", y="Lat").geometry.x.tolist() == [34, 50, 22]


@pytest.mark.parametrize("cells", ["1,\n,1\n1,1", "0,1\n1,0\n1,1", "3,12\n0,7\n25,1"])
def test_lat_and_lon_win_over_flags_and_counts(read_text, cells):
    rows = [f"36.{at},139.5,{line}" for at, line in enumerate(cells.split("\n"))]
    assert read_text("\n".join(["Lat,Lon,N,E", *rows])).geometry.y.tolist() == [36, 36.1, 36.2]
