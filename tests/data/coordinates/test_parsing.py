import pandas as pd
import pytest

import archclust as ac
from archclust.data.coordinates.locating import coordinate_columns, locate


@pytest.mark.parametrize(
    ("degrees", "minutes", "seconds", "longitude"),
    [
        (-0.0, 30, 0, -0.5),
        ("-0", "30", "0", -0.5),
        ("−00", "30", "0", -0.5),
        (0, 30, 0, 0.5),
        (0, -30, 36, -0.51),
        (0, 0, -36, -0.01),
        (-1, -30, -36, -1.51),
        (-1, 30, 36, -1.51),
        (1, "30,600", 0, 1.51),
    ],
)
def test_the_sign_of_an_angle_may_be_on_any_part(degrees, minutes, seconds, longitude):
    table = pd.DataFrame({"lon_deg": [degrees], "lon_min": minutes, "lon_sec": seconds, "lat": 51})
    assert locate(table).geometry.x[0] == pytest.approx(longitude)


@pytest.mark.parametrize("minutes", [-30, 75])
def test_impossible_minutes_are_named(minutes):
    with pytest.raises(ac.InputError, match=r"'lon_min'.*row 2"):
        locate(pd.DataFrame({"lon_deg": 5, "lon_min": [10, minutes], "lat": 51}))


@pytest.mark.parametrize(
    ("names", "options"),
    [("lon lat", {}), ("X_WGS84 Y_WGS84", {}), ("x y", {"crs": 4258}), ("a b", {"crs": 4326})],
)
def test_a_comma_in_degrees_is_a_decimal_mark(names, options):
    x, y = names.split()
    table = pd.DataFrame({x: ["16,211", "-116,305", "16,5"], y: ["48,125", "48,250", "48,375"]})
    layer = locate(table, x=x, y=y, **options)
    assert layer.geometry.x.tolist() == [16.211, -116.305, 16.5]
    assert layer.geometry.y.tolist() == [48.125, 48.25, 48.375]
    assert coordinate_columns(layer) == (x, y)


@pytest.mark.parametrize("crs", [None, "local", 27700])
def test_a_comma_in_metres_is_still_asked_about(crs):
    with pytest.raises(ac.InputError, match="two ways"):
        locate(pd.DataFrame({"x": ["216,211", "216,305"], "y": ["148,125", "148,250"]}), crs=crs)
