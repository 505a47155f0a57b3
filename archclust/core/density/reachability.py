"""Core distances, and the spanning tree of mutual reachability (Campello et al. 2013).

A row's core distance is that to its `size`th nearest row, itself being the first. Two rows reach
each other at their distance or at the larger of their core distances, whichever is more.
"""

import math
from functools import partial

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distances import computed, is_long_work, stored
from archclust.core.duplicates import distinct_rows, with_repeats
from archclust.core.hierarchy.spanning_tree import Floors, span_any, span_points
from archclust.core.hierarchy.trees import from_merges
from archclust.core.kdtree import (
    KdTree,
    begin_search,
    build_tree,
    descend,
    fill_lanes,
    lanes_to_box,
    lanes_to_point,
    leaf_run,
    over_leaves,
)
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.simd import LANES, bits_less, if_less, load, spread, store, zeros


@exact_kernel
def _fill_cores(
    tree: KdTree, counts: Floats, size: int, cores: Floats, first_leaf: int, last_leaf: int
) -> None:
    """Each lane keeps its `size` least squared distances, in order."""
    lanes, nearest = zeros((len(tree.columns), LANES)), zeros((size, LANES))
    stack = np.empty(tree.depth + 2, np.int64)
    for home in range(first_leaf, last_leaf):
        start, stop = fill_lanes(tree, home, lanes)
        for rank in range(size):
            store(nearest, (rank,), spread(math.inf))
        waiting = begin_search(home, tree.depth, stack)
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if not bits_less(lanes_to_box(lanes, tree.boxes, node), load(nearest, (size - 1,))):
                continue
            if not node >> tree.depth:
                waiting = descend(tree, node, start, stack, waiting)
                continue
            first, last = leaf_run(tree, node)
            for other in range(first, last):
                for _ in range(int(counts[other])):
                    length = lanes_to_point(lanes, tree.columns, other)
                    if not bits_less(length, load(nearest, (size - 1,))):
                        break
                    before = spread(0.0)
                    for rank in range(size):  # Each takes the middle one of three.
                        known = load(nearest, (rank,))
                        least = if_less(length, known, length, known)
                        store(nearest, (rank,), if_less(before, least, least, before))
                        before = known
        for point in range(start, stop):
            cores[point] = nearest[size - 1, point - start]


def _squared_cores(tree: KdTree, counts: Floats, size: int, threads: int | None) -> Floats:
    cores = np.empty(len(counts))
    search = partial(_fill_cores, tree, counts[tree.names], size, cores)
    over_leaves(search, tree, threads, 1 + size**2 // 1000)
    return cores


def core_distances(rows: Floats, is_matrix: bool, size: int, threads: int | None) -> Floats:
    """Of points, or of the rows of a square matrix of distances."""
    if is_matrix:
        return np.partition(rows, size - 1, axis=1)[:, size - 1].copy()
    tree, cores = build_tree(rows.T, LANES, threads), np.empty(len(rows))
    cores[tree.names] = np.sqrt(_squared_cores(tree, np.ones(len(rows)), size, threads))
    return cores


def _in_order(pairs: Integers, lengths: Floats) -> Floats:
    order = np.argsort(lengths)
    return from_merges(pairs[order], lengths[order])


def tree_of_matrix(square: Floats, cores: Floats) -> Floats:
    """The single-linkage tree of mutual reachability, from distances and their core distances."""
    reach = np.maximum(square, cores)
    source = stored(np.maximum(reach, cores[:, None], out=reach))
    return _in_order(*span_any(source, is_long_work(source)))


def tree_of_points(rows: Floats, size: int, threads: int | None) -> Floats:
    """The same tree of points, whose core distances come from the k-d tree that spans them."""
    distinct = distinct_rows(computed(rows))
    tree = build_tree(distinct.source.values, LANES, threads)
    squares = _squared_cores(tree, distinct.counts, size, threads)
    pairs, lengths = with_repeats(distinct, *span_points(tree, threads, Floors.of(tree, squares)))
    if repeats := len(rows) - len(squares):  # Equal rows meet at their core distance.
        cores = np.empty(len(rows))
        cores[np.unique(distinct.first_equal)[tree.names]] = np.sqrt(squares)
        lengths[:repeats] = cores[pairs[:repeats, 0]]
    return _in_order(pairs, lengths)
