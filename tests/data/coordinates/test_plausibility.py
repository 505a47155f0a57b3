import numpy as np
import pytest

from archclust.data.coordinates.plausibility import far_outliers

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
