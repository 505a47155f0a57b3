import numpy as np
import pytest
from scipy.cluster import hierarchy
from sklearn.cluster import ward_tree
from sklearn.neighbors import kneighbors_graph

from archclust.core.hierarchy.agglomerative import constrained_ward
from archclust.core.hierarchy.trees import cut


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(300, 3))
    graph = kneighbors_graph(random.random((300, 2)), 10, include_self=True)
    children, *_, heights = ward_tree(points, connectivity=graph, return_distance=True)
    before = points.copy()
    tree = constrained_ward(points, np.transpose(graph.nonzero()))
    assert (tree[:, :2] == np.sort(children, axis=1)).all()
    assert tree[:, 2] == pytest.approx(heights)
    assert (points == before).all()


def test_a_chain_keeps_like_levels_apart_when_others_lie_between():
    levels = np.array([[0.0], [0.1], [5], [5.1], [0], [0.1]])
    tree = constrained_ward(levels, np.column_stack([range(5), range(1, 6)]))
    assert cut(tree, 3).tolist() == [0, 0, 1, 1, 2, 2]
    assert (tree[:, 2] ** 2).sum() / 2 == pytest.approx(levels.var() * 6)


def test_islands_join_last_with_their_sizes():
    points = np.array([[0.0], [10], [1], [11], [50]])
    tree = constrained_ward(points, np.array([[0, 1], [3, 2]]))
    assert cut(tree, 3).tolist() == [0, 0, 1, 1, 2]
    assert tree[:, 2] == pytest.approx([10, 10, 2**0.5, 44.5 * 1.6**0.5])


def test_no_edges_give_plain_ward():
    points = np.random.default_rng(0).normal(size=(40, 2))
    assert np.allclose(constrained_ward(points, np.empty((0, 2), int)), hierarchy.ward(points))


def test_an_edge_to_no_row_is_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        constrained_ward(np.zeros((2, 1)), np.array([[0, 2]]))


def test_patches_of_equal_rows_keep_their_weight_and_stay_connected():
    levels = np.repeat(np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 4 + 1, axis=0)
    chain = np.column_stack([range(49), range(1, 50)])
    tree = constrained_ward(levels, chain[::-1, ::-1])
    heights = ward_tree(levels, connectivity=np.eye(50, k=1), return_distance=True)[-1]
    assert tree[:, 2] == pytest.approx(heights, abs=1e-9)
    assert all((np.diff(cut(tree, k)) >= 0).all() for k in range(1, 51))
