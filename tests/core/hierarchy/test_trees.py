import math

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from archclust.core import distances
from archclust.core.distances import computed, square, stored
from archclust.core.hierarchy.agglomerative import linkage
from archclust.core.hierarchy.trees import (
    cophenetic_correlation,
    cut,
    cut_is_tied,
    cuts,
    groups_at_height,
    r_merges,
)
from archclust.errors import InputError

POINTS = np.random.default_rng(0).normal(size=(80, 3))


def line_tree(*values):
    return linkage(computed(np.array(values, dtype=float)[:, None]), "single")


def test_cuts_agree_with_scipy():
    tree = hierarchy.ward(POINTS)
    labels = cuts(tree, range(80, 0, -1))
    assert labels.dtype == np.int16
    assert (labels == hierarchy.cut_tree(tree).T).all()
    assert (cut(tree, 5) == labels[-5]).all()


@pytest.mark.parametrize("k", [0, -1, 81])
def test_an_impossible_k_is_refused(k):
    with pytest.raises(InputError, match="from 1 to 80"):
        cut(hierarchy.ward(POINTS), k)


def test_labels_never_overflow():
    tree = line_tree(*range(40_000))
    assert cut(tree, 40_000).max() == 39_999
    with pytest.raises(InputError, match="at most 32,768"):
        cuts(tree, [40_000])


def test_a_tied_cut_still_gives_exactly_k_groups():
    tree = line_tree(0, 0.1, 0.2, 0.3, 9)
    assert [len(set(cut(tree, k))) for k in range(1, 6)] == [1, 2, 3, 4, 5]
    assert [cut_is_tied(tree, k) for k in range(1, 6)] == [False, False, True, True, False]


def test_a_height_includes_the_merges_at_it():
    tree = line_tree(0.7, 0.8, 2, 9)
    assert [groups_at_height(tree, height) for height in (0, 0.1, 1.5, 7)] == [4, 3, 2, 1]


def test_a_low_merge_waits_for_the_higher_one_under_it():
    tree = np.array([[0, 1, 10, 2], [2, 3, 9, 3]], dtype=float)
    assert groups_at_height(tree, 9.5) == 3


def test_merges_in_rs_form():
    assert r_merges(line_tree(0, 20, 1, 23, 9)).tolist() == [[-1, -3], [-2, -4], [-5, 1], [2, 3]]


@pytest.mark.parametrize("method", ["single", "average", "centroid"])
def test_cophenetic_correlation_agrees_with_scipy(method, monkeypatch):
    monkeypatch.setattr(distances, "_STEPS_PER_CALL", 5000)
    tree, source = hierarchy.linkage(POINTS, method), computed(POINTS)
    found = cophenetic_correlation(tree, source, threads=1)
    assert found == pytest.approx(hierarchy.cophenet(tree, pdist(POINTS))[0], abs=1e-12)
    assert cophenetic_correlation(tree, source, threads=3) == found
    assert cophenetic_correlation(tree, stored(square(source))) == pytest.approx(found)


def test_cophenetic_correlation_needs_heights_that_vary():
    assert math.isnan(cophenetic_correlation(line_tree(0, 1, 2), computed(POINTS[:3])))
