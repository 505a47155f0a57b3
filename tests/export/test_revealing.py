"""Columns that give locations away are found by their values, whatever they are called."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from archclust.export.revealing import location_columns
from archclust.features.spatial.projection import Projection


def sites(count, width):
    x, y = np.random.default_rng(count).uniform(0, width, (2, count)) + np.array([[2e5], [1.8e5]])
    return gpd.GeoDataFrame(geometry=gpd.points_from_xy(x, y), crs=29903).to_crs(4326), x, y


def found(table):
    return set(location_columns(table, Projection.fit(table.geometry)))


def geohash(point):
    cell = int((point.x + 180) / 360 * 2**20), int((point.y + 90) / 180 * 2**20)
    bits = "".join(a + b for a, b in zip(*(f"{part:020b}" for part in cell), strict=True))
    return "".join(
        "0123456789bcdefghjkmnpqrstuvwxyz"[int(bits[at : at + 5], 2)] for at in range(0, 40, 5)
    )


def square(x, y):
    return "VWXYZQRSTULMNOPFGHJKABCDE"[int(y // 1e5) * 5 + int(x // 1e5)]


CODES = {
    "slash": lambda x, y: f"{x:.0f}/{y:.0f}",
    "hundreds": lambda x, y: f"{x // 100:.0f}.{y // 100:.0f}",
    "lettered": lambda x, y: f"{square(x, y)} {x % 1e5:05.0f} {y % 1e5:05.0f}",
    "glued": lambda x, y: f"{square(x, y)}{x % 1e5 // 100:03.0f}{y % 1e5 // 100:03.0f}",
    "sheet": lambda x, y: f"R{x // 1e5:.0f}/{x % 1e5 // 10:04.0f}{y % 1e5 // 10:04.0f}",
    "swiss": lambda x, y: f"{x:,.0f} / {y:,.0f}".replace(",", "'"),
    "prefixed": lambda x, y: f"E{x:.0f}N{y:.0f}",
    "one_axis": lambda x, y: f"{x:.0f} m east",
    "number": lambda x, y: int(f"{x // 10:.0f}{y // 10:.0f}"),
    "kilometres": lambda x, y: round(y / 1000),
}


@pytest.mark.parametrize(("count", "width"), [(12, 2e4), (40, 2e5), (3000, 5e4)])
def test_references_of_any_grid_are_found(count, width):
    table, x, y = sites(count, width)
    codes = {f"c_{name}": list(map(code, x, y)) for name, code in CODES.items()}
    codes |= {"hash": table.geometry.map(geohash), "b": table.geometry.y.round(2)}
    assert found(table.assign(**codes)) == set(codes)


def test_a_few_sites_are_enough():
    table, x, y = sites(4, 2e4)
    codes = {name: list(map(CODES[name], x, y)) for name in ("slash", "glued", "prefixed")}
    codes |= {"a": x.round(), "b": table.geometry.y.round(3)}
    assert found(table.assign(**codes)) == set(codes)


def test_mistyped_and_missing_cells_do_not_hide_a_column():
    table, x, y = sites(2000, 5e4)
    x[::50], y[7] = -999, 10 * y[7]
    rare = pd.Series(y).where(table.index % 100 == 1)
    assert found(table.assign(a=x, b=y, c=rare)) == {"a", "b", "c"}


def test_the_squares_of_an_excavation_are_found():
    x, y = np.random.default_rng(0).uniform(0, 40, (2, 200))
    squares = [f"{'ABCDEFGH'[int(a // 5)]}{b // 5:.0f}" for a, b in zip(x, y, strict=True)]
    table = gpd.GeoDataFrame({"unit": squares}, geometry=gpd.points_from_xy(x, y))
    assert found(table) == {"unit"}


@pytest.mark.parametrize("count", [10, 30, 1000])
def test_ids_and_attributes_stay(count):
    table, x, _ = sites(count, 5e4)
    random, order = np.random.default_rng(1), x.argsort().argsort()
    columns = {
        "site": [f"S{row}" for row in order],
        "find": [f"F{row + 2000:05d}" for row in order],
        "catalog": [f"{random.integers(1980, 2020)}/{random.integers(999)}" for _ in x],
        "uuid": [random.bytes(8).hex() for _ in x],
        "dates": [f"{start}-{start + 200}" for start in random.integers(100, 1500, count)],
        "sherds": random.integers(0, 5000, count),
        "length": (x / 1e4 + random.normal(size=count)).round(1),
        "region": 1 + (x > np.median(x)),
    }
    assert found(table.assign(**columns)) == set()
