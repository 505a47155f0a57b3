import numpy as np
import pandas as pd
import pytest
import shapely

import archclust as ac
from archclust.data.coordinates.locating import locate, require_location


def points(layer):
    return shapely.get_coordinates(layer.geometry).tolist()


@pytest.mark.parametrize(
    ("name", "cell", "point", "epsg"),
    [
        ("lat, lon", "51.5, -1.75", [-1.75, 51.5], 4326),
        ("LatLong", "(51.5,-1.75)", [-1.75, 51.5], 4326),
        ("Longitude/Latitude", "-1,75; 51,5", [-1.75, 51.5], 4326),
        ("place", "51°30'N 1°45'W", [-1.75, 51.5], 4326),
        ("place", "W 1.750, N 51.500", [-1.75, 51.5], 4326),
        ("GPS", "36.125, 139.375", [139.375, 36.125], 4326),
        ("northing, easting", "4165000 512000", [512_000, 4_165_000], None),
        ("NGR", "SU 1234 5678", [412_345, 156_785], 27700),
        ("OS grid ref", "su1256", [412_500, 156_500], 27700),
        ("Location", "NT2573473456", [325_734.5, 673_456.5], 27700),
    ],
)
def test_one_column_holds_the_location(name, cell, point, epsg):
    layer = locate(pd.DataFrame({name: [cell, None, "n.d.", cell]}))
    assert points(layer) == [point] * 2
    assert layer.geometry.isna().tolist() == [False, True, True, False]
    assert (layer.crs and layer.crs.to_epsg()) == epsg


def test_spaced_grid_references_need_no_telling_name(read_text):
    sites = read_text("site,where\na,SU 123 567\nb,SU 125 569\nc,ST 901 402\nd,ST 902 403")
    assert ac.cluster(sites, k=2).labels.tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("find", ["SF1234", "SF1235"]),
        ("unit", ["SU 100100", "SU 100200"]),
        ("object", ["SF 2019 0012", "SF 2019 0013"]),
        ("grid", ["NE 12", "SW 14"]),
        ("location", ["10N 4E", "12N 6E"]),
        ("layers", ["1, 2", "3, 4"]),
        ("size", ["12.125, 30.500", "14.250, 28.000"]),
        ("Long x Lat (mm)", ["34 / 12", "40 / 18"]),
    ],
)
def test_ids_and_lists_are_no_location(name, cells):
    assert type(locate(pd.DataFrame({name: cells}))) is pd.DataFrame


def test_an_unproven_order_is_asked_for():
    table = pd.DataFrame({"coordinates": ["31.125, 35.375", "31.250, 35.500"]})
    with pytest.raises(ac.InputError, match="does not show their order"):
        locate(table)
    assert points(locate(table, y="coordinates", crs=4326))[0] == [35.375, 31.125]
    assert points(locate(table, x="coordinates", crs=4326))[0] == [31.125, 35.375]


@pytest.mark.parametrize("odd", ["SU 123 4567", "SU 12345", "SI 123 456", "SU", "near the mill"])
def test_a_faulty_reference_is_named(odd):
    table = pd.DataFrame({"NGR": ["SU 123 456", odd, "SU 124 457"]})
    with pytest.raises(ac.InputError, match="not a British grid reference in row 2"):
        locate(table)
    assert locate(table, missing_values=[odd]).geometry.count() == 2


def test_a_pair_of_columns_comes_first_and_two_written_ones_are_asked_about():
    table = pd.DataFrame({"NGR": ["SU 123 456"], "lat lon": ["51.2 -1.8"]})
    assert points(locate(table.assign(x=3.5, y=4))) == [[3.5, 4]]
    with pytest.raises(ac.InputError, match="x='NGR' alone and x='lat lon' alone"):
        require_location(table)
    np.testing.assert_allclose(points(locate(table, x="lat lon")), [[-1.8, 51.2]])
    with pytest.raises(ac.InputError, match="does not convert"):
        locate(table, x="lat lon", crs=27700)


def test_minus_zero_degrees_in_a_file_is_west(tmp_path):
    path = tmp_path / "sites.csv"
    path.write_text("lat_deg,lat_min,lon_deg,lon_min\n52,10,-0,15\n52,20,0,15\n52,5,-1,30\n")
    assert ac.read(path).geometry.x.tolist() == [-0.25, 0.25, -1.5]
