import geopandas as gpd
import pandas as pd
import pytest

import archclust as ac
from archclust.data.coordinates.locating import locate


def sites(lon, lat, crs):
    points = gpd.points_from_xy([lon, lon + 0.01, lon + 0.1], [lat, lat + 0.01, lat], crs=4326)
    return gpd.GeoDataFrame(geometry=points).to_crs(crs)


@pytest.mark.parametrize(
    ("lon", "lat", "crs"),
    [(21, 52.2, 2178), (9, 50, 31467), (15, 45, 32633), (7.4, 47, 21781), (2.3, 48.8, 27572)],
)
def test_swapped_axes_are_refused_with_the_swap(lon, lat, crs):
    right = sites(lon, lat, crs).geometry
    table = pd.DataFrame({"X": right.y, "Y": right.x})
    with pytest.raises(ac.InputError, match=r"area of use.*give x='Y', y='X'"):
        locate(table, crs=crs)
    result = ac.cluster(locate(table, x="Y", y="X", crs=crs), k=2)
    assert [one.code for one in result.notes] == ["ground_distances"]


def test_a_layer_with_swapped_axes_is_refused():
    right = sites(21, 52.2, 2178).geometry
    with pytest.raises(ac.InputError, match="Swap X and Y"):
        ac.cluster(gpd.GeoSeries.from_xy(right.y, right.x, crs=2178), k=2)


@pytest.mark.parametrize(("lon", "lat"), [(45, 5), (-10, 59)])
def test_a_layer_far_outside_its_zone_is_used_with_a_warning(lon, lat):
    result = ac.cluster(sites(lon, lat, 32633), k=2)
    assert (result.labels.tolist(), result.notes[0].code) == ([1, 1, 2], "outside_crs")
