import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

import archclust as ac
from archclust import InputError
from archclust.data.coordinates.crs import align
from archclust.data.coordinates.locating import (
    coordinate_columns,
    coordinate_pair,
    locate,
    require_location,
)
from archclust.data.coordinates.plausibility import note_locations
from archclust.notes import collecting


def named(names):
    return pd.DataFrame({name: [at + 1.5, at + 2.0] for at, name in enumerate(names.split("|"))})


@pytest.mark.parametrize(
    ("names", "expected", "epsg"),
    [
        ("Northing|Easting", "Easting|Northing", None),
        (
            "Latitude (N)|Longitude (E)|Elevation (m)",
            "Longitude (E)|Latitude (N)|Elevation (m)",
            4326,
        ),
        ("decimalLatitude|decimalLongitude", "decimalLongitude|decimalLatitude", 4326),
        ("POINT_X|POINT_Y|Height", "POINT_X|POINT_Y", None),
        ("xcoord|ycoord|zcoord", "xcoord|ycoord|zcoord", None),
        ("UTM N|UTM E|Depth", "UTM E|UTM N", None),
        ("X_WGS84|Y_WGS84", "X_WGS84|Y_WGS84", 4326),
        ("x_epsg2154|y_epsg2154", "x_epsg2154|y_epsg2154", 2154),
        ("X|Y|Rb|Sr|x_error|y_error", "X|Y", None),
    ],
)
def test_usual_names(names, expected, epsg):
    table = named(names).set_axis(["a", "a"])
    layer = locate(table)
    columns = expected.split("|")
    found = shapely.get_coordinates(layer.geometry, include_z=len(columns) == 3)
    assert (found == table[columns].to_numpy()).all()
    assert (layer.crs and layer.crs.to_epsg()) == epsg
    assert coordinate_columns(layer) == coordinate_columns(table) == tuple(columns)
    assert "geometry" not in table


@pytest.mark.parametrize(
    "names", ["Rb|Y|Zr", "X|Rb|Sr|Y", "Length_x|Length_y", "V|W|X|Y|Z", "East wall|North wall"]
)
def test_other_names_are_no_location(names):
    assert coordinate_columns(named(names)) == ()
    with pytest.raises(InputError, match="no pair of columns"):
        require_location(named(names))


def test_several_pairs_are_left_to_the_user():
    table = named("lon|lat|easting|northing")
    assert type(locate(table)) is pd.DataFrame
    with pytest.raises(InputError, match="x='lon', y='lat' and x='easting', y='northing'"):
        require_location(table)
    assert locate(table, x="LON", y="LAT").crs == "EPSG:4326"


def test_coordinate_pair():
    table = named("y|x|z|weight")
    assert coordinate_pair(table, ["Y", "X"]) == ("x", "y", None)
    assert coordinate_pair(table, ["z", "y", "x"]) == ("x", "y", "z")
    assert (
        coordinate_pair(table, ["x", "y", "weight"]) is coordinate_pair(table, ["x", "z"]) is None
    )


def test_columns_are_recognized_by_their_values():
    layer = locate(named("a|b|c"), x="c", y="a")
    assert coordinate_columns(layer) == ("c", "a")
    assert coordinate_columns(layer.set_geometry(layer.translate(5, 5))) == ()


def test_rows_without_coordinates_stay():
    table = pd.DataFrame({"x": ["1,5", "?", "3"], "y": ["01", "02", "03"], "z": [1, 2, None]})
    with collecting() as notes:
        layer = locate(table)
        note_locations(layer, name_missing=True)
    assert layer.geometry.tolist() == [shapely.Point(1.5, 1, 1), None, shapely.Point(3, 3)]
    assert "There is no location for row 2." in notes


def test_degrees_minutes_and_seconds():
    lat, lon = ["35°30'36\"N", "12º 15′ S", "10.5", None], ["7 30 0 W", "E 3.5", "-0°30'", None]
    layer = locate(pd.DataFrame({"lat": lat, "lon": lon}))
    expected = [[-7.5, 35.51], [3.5, -12.25], [-0.5, 10.5]]
    np.testing.assert_allclose(shapely.get_coordinates(layer.geometry), expected)


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("lat_deg,lat_min,lon_deg,lon_min\n-13,30,72,15", (72.25, -13.5)),
        ("LatD,LatM,LatS,NS,LonD,LonM,LonS,EW\n13,30,36,S,72,15,0,W", (-72.25, -13.51)),
        ("Latitude (S),Longitude (W)\n13.5,72.25", (-72.25, -13.5)),
        ("Lat °S,Long °E\n-13.5,72.25", (72.25, -13.5)),
        ("lat,lat_min,lat_max,lon\n13,12,14,72", (72, 13)),
        ("lat_s,lon_s\n13.5,72.25", (72.25, 13.5)),
        ("lon,lat,size\n72.25,13.5,S", (72.25, 13.5)),
        ("X,site,x,y\n1,a,3,4", (3, 4)),
    ],
)
def test_minutes_and_hemispheres_in_other_columns_or_in_names(read_text, text, point):
    place = read_text(text).geometry[0]
    assert (place.x, place.y) == pytest.approx(point)


def test_the_row_numbers_of_r_are_no_coordinate(read_text):
    assert "geometry" not in read_text("X,sample,Y\n1,a,31.5\n2,b,28\n")


def test_coordinates_within_squares_are_refused():
    x, y = np.random.default_rng(0).uniform(0, 100, (2, 60))
    table = pd.DataFrame({"Carré": np.repeat(["B4", "B5", "B6"], 20), "x": x, "y": y})
    with pytest.raises(InputError, match="square's own corner"):
        locate(table)
    assert locate(table, crs="local").geometry.count() == 60
    assert locate(table.assign(x=x + np.repeat([0, 100, 200], 20))).geometry.count() == 60


def test_an_odd_coordinate_stops_only_what_uses_location(tmp_path):
    path = tmp_path / "finds.csv"
    path.write_text("id,x,y,n\na,1,1,1\nb,c. 2,1,2\nc,3,2,9\n")
    with pytest.warns(ac.DataWarning, match="without its location.*'c. 2'"):
        table = ac.read(path)
    assert ac.cluster(table, by="n", k=2).labels.tolist() == [1, 1, 2]
    with pytest.raises(InputError, match=r"'c\. 2' in row 2"):
        ac.cluster(table, k=2)
    with pytest.raises(InputError, match=r"'c\. 2' in row 2"):
        ac.read(path, crs=2154)
    assert ac.read(path, missing_values="c. 2").geometry.count() == 2
    sites = pd.DataFrame({"id": ["a", "b", "c"], "period": 1})
    assert ac.join(table, sites, on="id")["period"].count() == 3
    with pytest.raises(InputError, match=r"'c\. 2' in row 2"):
        ac.join(table, sites.assign(lon=1, lat=2), on="id")


def test_impossible_degrees_are_refused():
    with pytest.raises(InputError, match="Latitude is past 90° in row 2"):
        locate(pd.DataFrame({"lon": [10, 11, 12], "lat": [45, 95, 46]}))
    metres = pd.DataFrame({"lon": [512_000, 512_100], "lat": [4_165_000, 4_165_100]})
    with pytest.raises(InputError, match="look like metres"):
        locate(metres)
    with pytest.raises(InputError, match="look like metres"):
        require_location(locate(metres, crs="local").set_crs(4326))
    assert locate(metres, crs="32634").crs == "EPSG:32634"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crs": 32634}, "does not convert"),
        ({"crs": "nonsense"}, "not a known CRS"),
        ({"x": "lat", "y": "lon"}, "x is the longitude"),
        ({"x": "lon"}, "both x and y"),
    ],
)
def test_mistaken_options(options, message):
    with pytest.raises(InputError, match=message):
        locate(named("lon|lat"), **options)


def test_several_utm_zones_are_refused():
    table = pd.DataFrame({"Zone": ["12S", "13S"], "Easting": [75e4, 25e4], "Northing": [4e6, 4e6]})
    with pytest.raises(InputError, match="UTM zones 12 and 13"):
        locate(table)
    assert locate(table.assign(Easting=[500_000, 500_020])).crs is None


def test_points_across_180_degrees_are_no_outliers():
    random = np.random.default_rng(0)
    lon, lat = [*random.uniform(179, 180, 200), -179.9, 0], [*random.uniform(-18, -17, 201), 0]
    with collecting() as notes:
        note_locations(locate(pd.DataFrame({"lon": lon, "lat": lat})), name_missing=True)
    assert "row 202, at (0, 0)" in notes[-1]


def test_wkt():
    table = pd.DataFrame({"shape": ["SRID=2154;POINT (1 2)", None, "LINESTRING (0 0, 1 1)"]})
    layer = locate(table)
    assert layer.crs == "EPSG:2154"
    assert layer.geometry.tolist() == [
        shapely.Point(1, 2),
        None,
        shapely.LineString([(0, 0), (1, 1)]),
    ]
    with pytest.raises(InputError, match="not valid WKT in row 2"):
        locate(pd.DataFrame({"WKT": ["POINT (1 2)", "POINT (1"]}))


def test_a_column_named_geometry_survives():
    layer = locate(named("x|y").assign(geometry="trapeze"))
    assert layer["geometry_text"].tolist() == ["trapeze", "trapeze"]


def test_a_layer_passes_through(finds):
    assert_geodataframe_equal(require_location(finds), finds)
    assert require_location(pd.DataFrame(finds)).crs == finds.crs
    assert locate(finds, z="weight").geometry.z.tolist() == [1.5, 2.25, 4]
    layer = gpd.GeoDataFrame(geometry=gpd.points_from_xy([1, np.nan], [1, 2]), index=[3, 3])
    assert require_location(layer).geometry.isna().tolist() == [False, True]
    assert layer.geometry.notna().all()


def test_align(finds):
    with collecting() as notes:
        moved = align(finds.to_crs(32634), finds)
    assert_geodataframe_equal(moved, finds, check_less_precise=True)
    assert "converted" in notes[0]
    assert align(finds.set_crs(None, allow_override=True), finds).crs == finds.crs
    with pytest.raises(InputError, match="do not overlap"):
        align(finds.to_crs(32634).set_crs(None, allow_override=True), finds)
