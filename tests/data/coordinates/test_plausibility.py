import numpy as np
import pandas as pd
import pytest
from pyproj import CRS

import archclust as ac
from archclust.data.coordinates.outliers import far_outliers
from archclust.data.coordinates.plausibility import far_locations, looks_mistyped

SITE = np.array([512_000.0, 4_165_000.0])


def flagged(main, extra):
    return (np.flatnonzero(far_outliers(np.vstack([main, extra]))) - len(main)).tolist()


@pytest.mark.parametrize("size", [8, 60, 20_000])
def test_mistakes_are_found(size):
    main = SITE + np.random.default_rng(0).normal(0, 50, (size, 2))
    assert flagged(main, [[0, 0]] * 30) == list(range(30))
    assert flagged(main, [[np.nan, np.nan], [512_000, 4_615_000]]) == [1]
    assert flagged(main, main[:3] / [1, 10]) == [0, 1, 2]
    assert flagged(main, main[:3, ::-1]) == [0, 1, 2]


def test_null_island_is_found_beside_a_region_but_not_at_the_corner_of_a_grid():
    random = np.random.default_rng(0)
    assert flagged(random.normal([36, 33], 4, (300, 2)), [[0, 0]]) == [0]
    assert flagged(random.uniform(0, 10, (300, 2)), [[0, 0]]) == []


@pytest.mark.parametrize("offset", [[50, 50], [1000, 0], [0, 100_000]])
def test_a_small_distant_group_is_real(offset):
    random = np.random.default_rng(0)
    main = SITE + random.normal(size=(300, 2))
    assert flagged(main, SITE + offset + random.normal(size=(4, 2))) == []


@pytest.mark.parametrize("size", [5, 12, 40, 500])
def test_tails_are_ordinary(size):
    random = np.random.default_rng(size)
    for draw in (random.normal, random.laplace, random.exponential):
        assert not any(far_outliers(draw(size=(size, 3))).any() for _ in range(50))


@pytest.mark.parametrize("points", [np.empty((0, 2)), np.ones((9, 2)), [[0, 0], [0, 1], [9, 9]]])
def test_degenerate_input(points):
    assert far_outliers(np.array(points, float)).tolist() == [False] * len(points)


REGION = np.random.default_rng(0).uniform((34.8, 31.4), (35.7, 31.7), (40, 2))


@pytest.mark.parametrize(
    ("point", "is_mistyped"),
    [
        ((45.6, 31.3), False),
        ((12.5, 41.9), False),
        ((0, 0), True),
        ((35.2, 0), True),
        ((3.52, 31.5), True),
        ((5.2, 31.5), True),
        ((335.2, 31.5), True),
        ((-35.2, 31.5), True),
        ((-35.2, -31.5), True),
        ((31.5, 35.2), True),
    ],
)
def test_only_what_a_slip_explains_looks_mistyped(point, is_mistyped):
    points = np.vstack([REGION, [np.nan] * 2, point])
    assert np.flatnonzero(far_locations(points, CRS(4326))).tolist() == [41]
    assert looks_mistyped(points, CRS(4326)).tolist() == [False] * 41 + [is_mistyped]
    notes = ac.cluster(pd.DataFrame(points, columns=["lon", "lat"]), k=2).notes
    (far,) = [one for one in notes if one.rows == [41]]
    assert ("mistyped" in far) == is_mistyped


@pytest.mark.parametrize(
    ("point", "is_mistyped"),
    [
        ((530_000, 4_190_000, 10), False),
        ((52_010, 4_165_020, 10), True),
        ((512_010, 41_665_020, 10), True),
        ((51_201_034, 416_502_078, 10), True),
        ((512_010, 4_165_020, 10_250), True),
    ],
)
def test_slips_on_a_national_grid(point, is_mistyped):
    main = np.random.default_rng(0).normal([*SITE, 10], [50, 50, 1], (60, 3))
    assert far_locations(points := np.vstack([main, point]), CRS(32634))[-1]
    assert looks_mistyped(points, CRS(32634)).tolist() == [False] * 60 + [is_mistyped]
