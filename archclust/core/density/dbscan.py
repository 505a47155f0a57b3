"""DBSCAN (Ester et al. 1996), with no lists of neighbors, so that its memory is that of the rows.

A border row goes with its nearest core row, so the order of the rows matters only in a tie.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.density.reachability import core_distances, tree_of_matrix
from archclust.core.hierarchy.trees import cut, find_root
from archclust.core.kdtree import (
    KdTree,
    begin_search,
    build_tree,
    fill_lanes,
    lanes_to_box,
    lanes_to_point,
    leaf_run,
    over_leaves,
)
from archclust.core.runtime.compiling import ZERO, exact_kernel, inlined
from archclust.core.runtime.simd import (
    LANES,
    bits_less,
    first_lane,
    if_less,
    load,
    spread,
    store,
    zeros,
)

#: In the place of a core point: under a node there is none, or they are not known to be joined.
_NONE, _MIXED = -1, -2


class _Sets(NamedTuple):
    """The core points that are joined so far."""

    #: By point: its parent in its set, or _NONE if it is no core point.
    parents: Integers
    #: By node: a core point to which all those under it are joined.
    leaders: Integers


@exact_kernel
def _mark_cores(
    tree: KdTree, limit: float, size: int, parents: Integers, first_leaf: int, last_leaf: int
) -> None:
    """Count the points below the squared `limit`, until each lane has enough."""
    counts = zeros((1, LANES))
    lanes, stack = zeros((len(tree.columns), LANES)), np.empty(tree.depth + 2, np.int64)
    for home in range(first_leaf, last_leaf):
        start, stop = fill_lanes(tree, home, lanes)
        store(counts, (0,), spread(0.0))
        short, waiting = -1, begin_search(home, tree.depth, stack)
        while waiting > 0 and short != 0:
            waiting -= 1
            node = stack[waiting]
            if not short & bits_less(lanes_to_box(lanes, tree.boxes, node), limit):
                continue
            if not node >> tree.depth:
                stack[waiting], stack[waiting + 1] = 2 * node, 2 * node + 1
                waiting += 2
                continue
            first, last = leaf_run(tree, node)
            for other in range(first, last):
                is_near = if_less(lanes_to_point(lanes, tree.columns, other), limit, 1.0, 0.0)
                store(counts, (0,), load(counts, (0,)) + is_near)
            short = bits_less(load(counts, (0,)), size)
        for point in range(start, stop):
            parents[point] = _NONE if short >> (point - start) & 1 else point


@inlined
def _common(parents: Integers, one: int, other: int) -> int:
    """The leader of two runs of points, from theirs."""
    if one == _NONE or other == _NONE:
        return other if one == _NONE else one
    if one == _MIXED or other == _MIXED:
        return _MIXED
    root = find_root(parents, one)
    return root if root == find_root(parents, other) else _MIXED


@inlined
def _leader(tree: KdTree, sets: _Sets, node: int) -> int:
    """Work a node's leader out anew, from its points or its children."""
    if not node >> tree.depth:
        return _common(sets.parents, sets.leaders[2 * node], sets.leaders[2 * node + 1])
    (first, last), leader = leaf_run(tree, node), ZERO + _NONE
    for point in range(first, last):
        leader = _common(sets.parents, leader, sets.parents[point])
    return leader


@inlined
def _joined_lanes(parents: Integers, start: int, lanes: int, point: int) -> int:
    """Which of these lanes are in a point's set."""
    root, joined = find_root(parents, point), 0
    while lanes:
        lane = first_lane(lanes)
        joined |= (find_root(parents, start + lane) == root) << lane
        lanes &= lanes - 1
    return joined


@exact_kernel
def _join_cores(tree: KdTree, limit: float, sets: _Sets, first_leaf: int, last_leaf: int) -> None:
    """Join each leaf's core points to those within reach in itself and in the leaves before it."""
    parents, leaders = sets
    lanes, stack = zeros((len(tree.columns), LANES)), np.empty(tree.depth + 2, np.int64)
    for home in range(first_leaf, last_leaf):
        (start, stop), cores = fill_lanes(tree, home, lanes), 0
        for point in range(start, stop):
            cores |= (parents[point] >= 0) << (point - start)
        leaders[home] = _MIXED if cores else _NONE
        waiting = begin_search(home, tree.depth, stack) if cores else 0
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if leaders[node] == _NONE:  # as are those of the leaves still to come
                continue
            near = cores & bits_less(lanes_to_box(lanes, tree.boxes, node), limit)
            if near and leaders[node] == _MIXED:
                leaders[node] = _leader(tree, sets, node)
            if not near or _common(parents, leaders[home], leaders[node]) >= 0:
                continue
            if leaders[node] >= 0 and leaders[home] < 0:
                near &= ~_joined_lanes(parents, start, near, leaders[node])
            if not near:
                continue
            if not node >> tree.depth:
                stack[waiting], stack[waiting + 1] = 2 * node, 2 * node + 1
                waiting += 2
                continue
            first, last = leaf_run(tree, node)
            for other in range(first, last):
                if parents[other] < 0:
                    continue
                reached = near & bits_less(lanes_to_point(lanes, tree.columns, other), limit)
                if reached and leaders[home] >= 0:
                    reached &= -reached  # One stands for all.
                if leaders[node] >= 0:
                    near &= ~reached
                while reached:
                    own = find_root(parents, start + first_lane(reached))
                    theirs = find_root(parents, other)
                    parents[max(own, theirs)] = min(own, theirs)
                    reached &= reached - 1
            if leaders[home] < 0:
                leaders[home] = _leader(tree, sets, home)
        node = home
        while node & 1 and node > 1:  # The leaf was the last under these nodes.
            node >>= 1
            leaders[node] = _leader(tree, sets, node)


@exact_kernel
def _label(
    tree: KdTree, limit: float, sets: _Sets, labels: Integers, first_leaf: int, last_leaf: int
) -> None:
    """Give each row the set of its nearest core point within reach. Sets must be numbered."""
    parents, leaders = sets
    lanes, stack = zeros((len(tree.columns), LANES)), np.empty(tree.depth + 2, np.int64)
    found = zeros((1, LANES))
    for home in range(first_leaf, last_leaf):
        (start, stop), others = fill_lanes(tree, home, lanes), 0
        for point in range(start, stop):
            labels[tree.names[point]] = parents[point]
            others |= (parents[point] < 0) << (point - start)
        if not others:
            continue
        best, nearest = spread(limit), spread(-1.0)
        waiting = begin_search(home, tree.depth, stack)
        while waiting:
            waiting -= 1
            node = stack[waiting]
            if leaders[node] == _NONE or not others & bits_less(
                lanes_to_box(lanes, tree.boxes, node), best
            ):
                continue
            if not node >> tree.depth:
                stack[waiting], stack[waiting + 1] = 2 * node, 2 * node + 1
                waiting += 2
                continue
            first, last = leaf_run(tree, node)
            for other in range(first, last):
                if parents[other] >= 0:
                    length = lanes_to_point(lanes, tree.columns, other)
                    nearest = if_less(length, best, parents[other], nearest)
                    best = if_less(length, best, length, best)
        store(found, (0,), nearest)
        for point in range(start, stop):
            if parents[point] < 0:
                labels[tree.names[point]] = found[0, point - start]


@exact_kernel
def _number_sets(parents: Integers) -> None:
    """Put the number of its set in the place of each parent, which lies before its child."""
    count = 0
    for point in range(len(parents)):
        if parents[point] == point:
            parents[point] = count
            count += 1
        elif parents[point] >= 0:
            parents[point] = parents[parents[point]]


def _of_matrix(square: Floats, eps: float, min_size: int) -> Integers:
    """The core rows' clusters are the parts of the reachability tree, cut at `eps`."""
    reach = core_distances(square, True, min_size, 1)
    labels, cores = np.full(len(square), -1), reach <= eps
    if not cores.any():
        return labels
    tree = tree_of_matrix(square, reach)
    parts = cut(tree, 1 + int((tree[:, 2] > eps).sum()))
    labels[cores] = np.unique(parts[cores], return_inverse=True)[1]
    to_cores = square[np.ix_(~cores, cores)]
    labels[~cores] = np.where(
        to_cores.min(axis=1) <= eps, labels[cores][to_cores.argmin(axis=1)], -1
    )
    return labels


def dbscan(
    rows: Floats, is_matrix: bool, eps: float, min_size: int, threads: int | None = None
) -> Integers:
    """Labels from 0, and -1 for noise. `rows` are points, or a square matrix of distances."""
    if is_matrix:
        return _of_matrix(rows, eps, min_size)
    tree, limit = build_tree(rows.T, LANES, threads), math.nextafter(eps * eps, math.inf)
    sets = _Sets(np.empty(len(rows), np.int64), np.full(len(tree.boxes), _NONE, np.int64))
    over_leaves(partial(_mark_cores, tree, limit, min_size, sets.parents), tree, threads)
    over_leaves(partial(_join_cores, tree, limit, sets), tree, 1)
    _number_sets(sets.parents)
    labels = np.empty(len(rows), np.int64)
    over_leaves(partial(_label, tree, limit, sets, labels), tree, threads)
    return labels


def knee_distance(rows: Floats, is_matrix: bool, min_size: int, threads: int | None) -> float:
    """The knee of the sorted distances to each row's `min_size`th neighbor (Ester et al. 1996).

    The knee is the point farthest below the straight line from the least to the 99th percentile.
    """
    reach = np.sort(core_distances(rows, is_matrix, min_size, threads))
    reach = reach[: max(round(0.99 * len(reach)), 2)]
    knee = reach[np.argmax(np.linspace(reach[0], reach[-1], len(reach)) - reach)]
    return float(max(knee, 1e-12))
