from fractions import Fraction
from statistics import mean

import numpy as np
import pytest
from scipy.cluster import hierarchy

from archclust.core import distances
from archclust.core.distances import computed, square, stored
from archclust.core.hierarchy.divisive import diana, diana_cuts
from archclust.core.hierarchy.trees import cuts
from archclust.errors import InputError


def by_the_book(matrix):
    """The height at which each pair parts, from the definition, in exact arithmetic."""
    parted, waiting = np.zeros_like(matrix), [list(range(len(matrix)))]

    def pull(row):
        to_rest = mean(Fraction(matrix[row, other]) for other in rest if other != row)
        return to_rest - mean([Fraction(matrix[row, other]) for other in splinter] or [0])

    while waiting:
        rest, splinter = waiting.pop(), []
        diameter = matrix[np.ix_(rest, rest)].max()
        if diameter > 0:
            while len(rest) > 1 and pull(row := max(rest, key=pull)) > 0:
                rest.remove(row)
                splinter.append(row)
            parted[np.ix_(rest, splinter)] = parted[np.ix_(splinter, rest)] = diameter
            waiting += [rest, sorted(splinter)]
    return parted[np.triu_indices(len(matrix), 1)]


TABLES = {
    "cloud": lambda random: random.normal(size=(30, 4)),
    "repeats": lambda random: random.normal(size=(12, 3))[random.integers(12, size=30)],
    "grid": lambda random: random.integers(5, size=(30, 2)) * 1.0,
    "wide": lambda random: random.standard_cauchy(size=(25, 60)),
    "far outlier": lambda random: np.vstack([random.normal(size=(25, 2)), [1e17, 0]]),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("seed", range(3))
def test_splits_follow_the_definition(table, seed):
    source = computed(TABLES[table](np.random.default_rng(seed)), "manhattan")
    matrix = square(source)
    expected = by_the_book(matrix)
    for tree in diana(source), diana(stored(matrix)):
        assert hierarchy.is_monotonic(tree)
        assert (hierarchy.cophenet(tree) == expected).all()
    assert (square(source) == matrix).all()


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("ks", [[1], [2, 5], range(1, 21)])
def test_the_first_splits_alone_give_the_same_cuts(table, ks):
    source = computed(TABLES[table](np.random.default_rng(0)))
    assert (diana_cuts(source, ks) == cuts(diana(source), ks)).all()


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(distances, "_STEPS_PER_CALL", 50_000)
    source = computed(np.random.default_rng(0).normal(size=(300, 3)))
    assert (diana(source, 1) == diana(source, 3)).all()


def test_rows_that_are_all_equal():
    for source in computed(np.ones((4, 2))), stored(np.zeros((4, 4))):
        assert diana(source)[:, 2].tolist() == [0, 0, 0]


def test_undefined_distances_are_an_error():
    with pytest.raises(InputError, match="share no variable"):
        diana(computed(np.array([[0, np.nan], [np.nan, 0], [1, 1]]), "gower"))
