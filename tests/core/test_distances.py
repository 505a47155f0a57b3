import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

from archclust.core import distances
from archclust.core.distance_formulas import ASYMMETRIC, CATEGORY, NUMBER
from archclust.core.distances import (
    between,
    computed,
    condensed,
    distances_from,
    paired,
    square,
    stored,
    subset,
)
from archclust.errors import InputError

GAP = np.nan


@pytest.mark.parametrize(
    ("metric", "scipy_name"),
    [
        ("euclidean", "euclidean"),
        ("sqeuclidean", "sqeuclidean"),
        ("manhattan", "cityblock"),
        ("chebyshev", "chebyshev"),
        ("braycurtis", "braycurtis"),
    ],
)
@pytest.mark.parametrize("columns", [1, 2, 7])
def test_measurements_agree_with_scipy(metric, scipy_name, columns):
    points = np.random.default_rng(0).random((1100, columns))
    found = condensed(computed(points, metric))
    assert np.allclose(found, pdist(points, scipy_name), rtol=1e-13, atol=0)


def test_minkowski_takes_any_power_without_overflow():
    points = np.random.default_rng(0).normal(size=(30, 4))
    found = condensed(computed(points, "minkowski", power=3))
    assert found == pytest.approx(pdist(points, "minkowski", p=3))
    far = np.array([[0, 0], [1e6, 5e5], [0, 0]])
    assert condensed(computed(far, "minkowski", power=200)) == pytest.approx([1e6, 0, 1e6])


@pytest.mark.parametrize(
    ("metric", "scipy_name"), [("jaccard", "jaccard"), ("dice", "dice"), ("matching", "hamming")]
)
def test_presence_agrees_with_scipy_and_empty_rows_are_equal(metric, scipy_name):
    presence = np.random.default_rng(0).random((40, 9)) < 0.5
    presence[0] = False
    assert condensed(computed(presence * 1.0, metric)) == pytest.approx(pdist(presence, scipy_name))
    assert condensed(computed(np.zeros((2, 3)), metric)) == [0]


def test_time_warping_forgives_a_delay_but_not_a_change():
    profiles = np.array([[0.0, 1, 5, 1, 0, 0], [0, 0, 1, 5, 1, 0], [0, 0, 1, 3, 1, 1]])
    assert condensed(computed(profiles, "dtw")).tolist() == [0, 4, 3]


def test_great_circle_is_the_arc_at_every_angle():
    angles = np.append(np.geomspace(1e-9, 3.1, 200), math.pi)
    ring = 6371e3 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    points = np.vstack([[6371e3, 0, 0], ring])
    arcs = square(computed(points - points[0], "great_circle", radius=6371e3))[0, 1:]
    assert arcs == pytest.approx(6371e3 * angles, rel=1e-13)


def test_height_adds_to_the_arc_by_pythagoras():
    points = np.array([[1.0, 0, 0, 0], [0, 1, 0, 2]])
    found = condensed(computed(points, "great_circle", radius=1))
    assert found == pytest.approx([math.hypot(math.pi / 2, 2)])


def test_gower_weighs_only_what_both_rows_have():
    rows = np.array([[0.0, 0, 0], [0.5, 2, 0], [GAP, 2, 1], [GAP, GAP, 0], [1, GAP, GAP]])
    types, weights = np.array([NUMBER, CATEGORY, ASYMMETRIC]), np.array([2.0, 1, 3])
    found = condensed(computed(rows, "gower", column_types=types, weights=weights))
    assert found == pytest.approx([2 / 3, 1, 0, 1, 3 / 4, 0, 0.5, 1, GAP, GAP], nan_ok=True)


def test_large_coordinates_keep_small_distances():
    points = np.array([[5e5, 6500000.10], [5e5, 6500000.12]])
    assert condensed(computed(points)) == pytest.approx([0.02], rel=1e-6)


@pytest.mark.parametrize("is_stored", [False, True])
def test_every_way_of_reading_gives_the_same_number(is_stored, monkeypatch):
    monkeypatch.setattr(distances, "_STEPS_PER_CALL", 5000)
    points = np.random.default_rng(0).normal(size=(70, 5))
    matrix = square(computed(points), threads=1)
    source = stored(matrix) if is_stored else computed(points)
    rows, others = np.array([9, 3, 3, 60]), np.array([5, 69, 0])
    assert (square(source, threads=3) == matrix.T).all()
    assert (condensed(source, threads=3) == squareform(matrix)).all()
    assert between(source, rows, others) == pytest.approx(cdist(points[rows], points[others]))
    assert (paired(source, np.array([[4, 2], [0, 9]])) == matrix[[4, 0], [2, 9]]).all()
    assert (distances_from(source, 7, 10, 50, np.empty(70)) == matrix[7, 10:50]).all()
    twice = subset(subset(source, rows), np.array([3, 0]))
    assert (square(twice) == matrix[np.ix_([60, 9], [60, 9])]).all()


def test_a_stored_matrix_is_neither_copied_nor_locked():
    matrix = np.zeros((3, 3))
    assert np.shares_memory(subset(stored(matrix), np.array([0, 2])).values, matrix)
    assert matrix.flags.writeable


@pytest.mark.parametrize("table", [condensed, square])
def test_a_matrix_too_large_for_memory_is_refused(table):
    with pytest.raises(InputError, match=r"3,000,000 rows.*kmeans.*ward"):
        table(computed(np.zeros((3_000_000, 1))))
