import json
from itertools import combinations

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from archclust.core import kdtree
from archclust.core.distances import computed, condensed, square, stored
from archclust.core.hierarchy import agglomerative
from archclust.core.hierarchy.agglomerative import linkage
from archclust.core.hierarchy.trees import cut, r_merges
from archclust.errors import InputError

METHODS = ["single", "complete", "average", "mcquitty", "ward", "ward_d", "centroid", "median"]
MATRIX_FREE = ["single", "ward", "centroid", "median"]


def scipy_tree(distances, method):
    if method != "ward_d":
        return hierarchy.linkage(distances, method.replace("mcquitty", "weighted"))
    return hierarchy.linkage(np.sqrt(distances), "ward") ** [1, 1, 2, 1]


def column(*values):
    return np.array(values, dtype=float)[:, None]


def lattice(side, seed=0):
    return np.random.default_rng(seed).permutation(np.indices((side, side)).reshape(2, -1).T * 1.0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (60, 3), (700, 2), (700, 9)])
def test_points_and_their_matrix_give_scipys_tree(method, shape):
    points = np.random.default_rng(1).normal(size=shape)
    before, expected = points.copy(), scipy_tree(pdist(points), method)
    assert np.allclose(linkage(computed(points), method), expected)
    assert np.allclose(linkage(stored(square(computed(points))), method), expected)
    assert (points == before).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_equal_rows_merge_first_and_keep_their_weight(method, metric):
    random = np.random.default_rng(2)
    source = computed(random.normal(size=(25, 6))[random.integers(25, size=120)], metric)
    tree, expected = linkage(source, method), scipy_tree(condensed(source), method)
    assert hierarchy.is_valid_linkage(tree)
    assert np.allclose(hierarchy.cophenet(tree), hierarchy.cophenet(expected))


@pytest.mark.parametrize("method", MATRIX_FREE)
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_the_search_tree_misses_nothing_among_uneven_points(method, columns):
    random = np.random.default_rng(columns)
    points = random.normal(size=(2100, columns)) * np.exp(2 * random.normal(size=(2100, 1)))
    assert np.allclose(linkage(computed(points), method), scipy_tree(pdist(points), method))


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("is_gridded", [False, True])
def test_many_points_span_as_their_matrix_does_on_any_threads(columns, is_gridded, monkeypatch):
    monkeypatch.setattr("archclust.core.kdtree._LEAVES_PER_CALL", 16)
    monkeypatch.setattr(kdtree, "_POINTS_PER_CALL", 500)
    points = np.random.default_rng(3).normal(size=(8000, columns)) * 3000 ** (1 / columns)
    points = points.round() if is_gridded else points
    expected = linkage(computed(points, "sqeuclidean"), "single") ** [1, 1, 0.5, 1]
    trees = [linkage(computed(points), "single", threads) for threads in (1, 4)]
    assert (trees[0] == trees[1]).all()
    assert np.allclose(trees[0], expected, rtol=1e-12)


@pytest.mark.parametrize("method", ["single", "complete"])
def test_ties_go_to_the_earliest_rows(method):
    points = lattice(5)
    matrix = square(computed(points))

    def rank(pair):
        one, other = pair
        if method == "complete":
            return matrix[np.ix_(one, other)].max(), min(one), min(other)
        return min((matrix[a, b], min(a, b), max(a, b)) for a in one for b in other)

    tree, groups = linkage(computed(points), method), [[row] for row in range(25)]
    while len(groups) > 1:
        one, other = min(combinations(groups, 2), key=rank)
        groups.remove(other)
        one += other
        labels = cut(tree, len(groups))
        assert [np.flatnonzero(labels == i).tolist() for i in range(len(groups))] == [
            sorted(group) for group in groups
        ]


@pytest.mark.parametrize("method", METHODS)
def test_an_even_line_pairs_up_from_its_first_row(method):
    assert linkage(computed(column(0, 1, 2, 3)), method)[0].tolist() == [0, 1, 1, 2]


@pytest.mark.parametrize("method", ["ward", "centroid", "median"])
def test_ties_do_not_depend_on_the_search_tree(method):
    points = lattice(30)
    one_leaf = np.hstack([points, np.zeros((len(points), 40))])
    assert (linkage(computed(points), method) == linkage(computed(one_leaf), method)).all()


@pytest.mark.parametrize("method", METHODS)
def test_one_row_and_one_repeated_row(method):
    assert linkage(computed(column(4)), method).shape == (0, 4)
    tree = linkage(computed(np.tile([[0.0, 1], [-0.0, 1]], (100_000, 1))), method)
    assert len(tree) == 199_999
    assert not tree[:, 2].any()


def test_falling_heights_are_cut_in_merge_order():
    tree = linkage(computed(np.array([[0.0, 0], [10, 0], [5, 9], [40, 0]])), "centroid")
    assert tree[:2, 2].tolist() == [10, 9]
    assert cut(tree, 3).tolist() == [0, 0, 1, 2]


def test_ward_on_a_given_matrix():
    tree = linkage(stored(square(computed(column(0, 1, 9)))), "ward")
    assert tree[:, 2] == pytest.approx([1, 9.815], abs=1e-3)


@pytest.mark.parametrize("rows", [50, 5000])
def test_single_linkage_on_the_globe_has_arcs_for_heights(rows):
    points = np.random.default_rng(4).normal(size=(rows, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    expected = linkage(computed(points, "sqeuclidean"), "single")
    expected[:, 2] = 2 * np.arcsin(np.sqrt(expected[:, 2]) / 2)
    assert np.allclose(linkage(computed(points, "great_circle", radius=1), "single"), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bad", [np.nan, -np.nan, np.inf, 1e200])
@pytest.mark.parametrize("rows", [5, 2100])
def test_undefined_distances_are_an_error(method, bad, rows):
    points = column(*range(rows))
    points[3] = bad
    with pytest.raises(InputError, match="missing or too large"):
        linkage(computed(points), method)


def test_average_linkage_refuses_a_matrix_that_cannot_fit():
    with pytest.raises(InputError, match="2,000,000 rows"):
        linkage(computed(np.arange(2e6)[:, None]), "average")


def test_the_published_darl_tree(shared):
    published = json.loads((shared / "reference/published.json").read_text())["darl_ward"]
    table = np.genfromtxt(shared / "reference/tables/darl_points.csv", delimiter=",", names=True)
    points = np.column_stack([table[name] / table[name].std(ddof=1) for name in published["by"]])
    tree = linkage(computed(points), "ward_d")
    assert r_merges(tree).tolist() == published["merge"]
    assert tree[:, 2] == pytest.approx(published["heights"], abs=1e-6)


@pytest.mark.parametrize("repeats", [20, 3000])
def test_repeats_among_many_points_span_as_they_do_once_collapsed(repeats, monkeypatch):
    points = np.random.default_rng(0).normal(size=(6000, 2))
    points[-repeats:] = points[np.arange(repeats) % 7]
    assert agglomerative.may_have_stacks(computed(points)) == (repeats > 20)
    tree = linkage(computed(points), "single")
    monkeypatch.setattr(agglomerative, "may_have_stacks", lambda source: True)
    np.testing.assert_array_equal(tree, linkage(computed(points), "single"))
