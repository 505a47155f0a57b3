import pandas as pd
import pytest

import archclust as ac
from archclust.data.coordinates.locating import locate

ACROSS = [775_000, 232_000, 778_000, 225_000]


def sites(name, cells, eastings=ACROSS, northings=3_505_000):
    return pd.DataFrame({name: cells * 2, "easting": eastings, "northing": northings})


@pytest.mark.parametrize("name", ["UTM", "Fuseau", "grid", "区"])
@pytest.mark.parametrize(
    "cells",
    [["36N", "37N"], ["36 R", "37 R"], [36, 37], ["EPSG:32636", "EPSG:32637"], [32636, 32637]],
)
def test_zones_are_found_whatever_their_column_is_called(name, cells):
    with pytest.raises(ac.InputError, match="UTM zones 36 and 37"):
        ac.cluster(sites(name, cells), k=2)


def test_zones_far_from_their_border_and_across_the_equator():
    with pytest.raises(ac.InputError, match="UTM zones 33 and 36"):
        locate(sites("sheet", ["33N", "36N"], [500_000, 540_000] * 2))
    with pytest.raises(ac.InputError, match="UTM zones 36N and 36M"):
        locate(sites("sheet", ["36N", "36M"], 500_000, [20_000, 9_990_000] * 2))


def test_zones_beside_wkt_or_with_a_missing_cell():
    table = sites("UTM", ["36N", "37N"])
    shapes = [f"POINT ({x} 3505000)" for x in ACROSS]
    for other in (table[["UTM"]].assign(WKT=shapes), table.assign(UTM=["36N", "37N", "?", None])):
        with pytest.raises(ac.InputError, match="UTM zones"):
            locate(other)


def test_a_crs_vouches_only_for_eastings_that_run_on():
    with pytest.raises(ac.InputError, match="UTM zones"):
        locate(sites("UTM", ["36N", "37N"]), crs=32636)
    assert locate(sites("UTM", ["36N", "37N"], [775_000, 800_000] * 2), crs=32636).crs == 32636
    assert locate(sites("UTM", ["36N", "37N"]), crs="local").geometry.count() == 4


@pytest.mark.parametrize(
    "table",
    [
        sites("phase", [1, 2]),
        sites("length", [36, 41]),
        sites("length", [36, 37]).assign(length=[36, 37, 38, 39]),
        sites("sheet", ["11C", "12D"], [500_000, 560_000] * 2),
        sites("trench", ["12N", "13N"], [500_000, 500_020] * 2),
        sites("UTM", ["36N", "36R"]),
    ],
)
def test_phases_and_trenches_are_no_zones(table):
    assert locate(table).geometry.count() == 4
