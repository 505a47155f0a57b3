"""The minimum spanning tree, whose edges are the merges of single linkage (Gower & Ross 1969).

Equal edges rank by their lower row and then their higher, so the tree is unique.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from archclust import progress
from archclust.core.compiled import Floats, Integers, exact_kernel
from archclust.core.distances import (
    Source,
    fill_distances,
    movable_copy,
    swap_columns,
    undefined_distances,
)
from archclust.core.extremes import NOBODY, closer, position_of
from archclust.core.kdtree import KdTree, box_gap, build_tree, leaf_start
from archclust.core.threads import map_threads
from archclust.core.trees import find_root
from archclust.core.watched import DONE, STOP, run_watched

_LEAF_SIZE = 16
_LEAVES_PER_CALL = 2048
_MIXED = -1


@exact_kernel
def _edge(row: int, other: int) -> int:
    """Two rows as one number that ranks as their edge does."""
    return row << 32 | other if row < other else other << 32 | row


@exact_kernel
def _prim(
    source: Source, movable: Floats, edges: Integers, lengths: Floats, watch: Integers
) -> None:
    """Grow one tree by its shortest edge. Rows that have joined move to the end."""
    names, distances = np.arange(source.size), np.empty(source.size)
    for outside in range(source.size - 1, 0, -1):
        if watch[STOP]:
            return
        fill_distances(source, outside, 0, outside, distances)
        newest = names[outside]
        for i in range(outside):
            edge, length, known_edge, known = (
                _edge(newest, names[i]),
                distances[i],
                edges[i],
                lengths[i],
            )
            is_better = (length < known) | ((length == known) & (edge < known_edge))
            edges[i] = edge if is_better else known_edge
            lengths[i] = length if is_better else known
        length, edge = closer(lengths[:outside], edges, math.inf, NOBODY)
        if not length < math.inf:
            return
        chosen, last = position_of(edges[:outside], edge), outside - 1
        swap_columns(movable, chosen, last)
        names[chosen], names[last] = names[last], names[chosen]
        edges[chosen], edges[last] = edges[last], edge
        lengths[chosen], lengths[last] = lengths[last], length
        watch[DONE] += 1


def _unpacked(edges: Integers) -> Integers:
    pairs = np.empty((len(edges), 2), dtype=np.int64)
    pairs[:, 0], pairs[:, 1] = edges >> 32, edges & 0xFFFFFFFF
    return pairs


def span_any(source: Source, is_long: bool) -> tuple[Integers, Floats]:
    """The pairs of rows and the lengths of the edges, by Prim's (1957) method."""
    edges, lengths = np.full(source.size - 1, NOBODY), np.full(source.size - 1, np.inf)
    work = partial(_prim, *movable_copy(source), edges, lengths)
    run_watched(work, "Merging", source.size, is_long)
    return _unpacked(edges), lengths


class _Forest(NamedTuple):
    """The parts of a growing spanning tree. Arrays go by point, and a part is named by one."""

    part: Integers
    #: By node: the part that holds all of its points, or _MIXED.
    node_part: Integers
    #: The nearest point of another part, or -1 where that is not known.
    partner: Integers
    #: The squared distance to the partner, or else a bound below it.
    reach: Floats
    #: By part: its shortest known edge out, squared. Threads race for it, which only costs time.
    limit: Floats


@exact_kernel
def _find_partners(tree: KdTree, forest: _Forest, first_leaf: int, last_leaf: int) -> None:
    """Search for each point in these leaves that might hold the shortest edge of its part."""
    columns, names, boxes, depth = tree
    part, node_part, partner, reach, limit = forest
    stack, gaps = np.empty(depth + 2, np.int64), np.empty(depth + 2)
    points = len(names)
    for home in range(first_leaf, last_leaf):
        for point in range(leaf_start(home, points, depth), leaf_start(home + 1, points, depth)):
            own = part[point]
            best, found, passed = limit[own], -1, math.inf
            if partner[point] >= 0 or reach[point] > best:
                continue
            for level in range(depth + 1):
                node = (home >> (level - 1)) ^ 1 if level else home
                if node_part[node] == own:
                    continue
                stack[0], gaps[0], waiting = node, box_gap(boxes, node, columns, point), 1
                while waiting:
                    waiting -= 1
                    node = stack[waiting]
                    if node_part[node] == own:
                        continue
                    if gaps[waiting] > best:
                        passed = min(passed, gaps[waiting])
                    elif node >> depth == 0:
                        left = box_gap(boxes, 2 * node, columns, point)
                        right = box_gap(boxes, 2 * node + 1, columns, point)
                        near = 2 * node + (right < left)
                        stack[waiting], stack[waiting + 1] = near ^ 1, near
                        gaps[waiting], gaps[waiting + 1] = max(left, right), min(left, right)
                        waiting += 2
                    else:
                        start = leaf_start(node, points, depth)
                        for other in range(start, leaf_start(node + 1, points, depth)):
                            length = 0.0 if part[other] != own else math.inf
                            for variable in range(len(columns)):
                                gap = columns[variable, other] - columns[variable, point]
                                length += gap * gap
                            passed = min(passed, length)
                            if length <= best and part[other] != own:
                                if length < best or found < 0 or names[other] < names[found]:
                                    best, found = length, other
            partner[point], reach[point] = found, best if found >= 0 else passed
            if best < limit[own]:
                limit[own] = best


@exact_kernel
def _join_parts(tree: KdTree, forest: _Forest, edges: Integers, lengths: Floats, made: int) -> int:
    """Add the shortest edge out of each part, and return how many edges there now are."""
    names = tree.names
    part, _, partner, reach, limit = forest
    chosen = np.full(len(part), -1)
    for point in range(len(part)):
        if partner[point] >= 0:
            rival = chosen[part[point]]
            if (
                rival < 0
                or reach[point] < reach[rival]
                or (
                    reach[point] == reach[rival]
                    and _edge(names[point], names[partner[point]])
                    < _edge(names[rival], names[partner[rival]])
                )
            ):
                chosen[part[point]] = point
    for point in chosen:
        if point >= 0:
            own, other = find_root(part, point), find_root(part, partner[point])
            if own != other:
                part[max(own, other)] = min(own, other)
                edges[made], lengths[made] = (
                    _edge(names[point], names[partner[point]]),
                    reach[point],
                )
                made += 1
    for point in range(len(part)):
        part[point], limit[point] = part[part[point]], math.inf
    for point in range(len(part)):
        if partner[point] >= 0:
            if part[partner[point]] == part[point]:
                partner[point] = -1
            else:
                limit[part[point]] = min(limit[part[point]], reach[point])
    node_part, depth = forest.node_part, tree.depth
    for node in range(len(node_part) - 1, 0, -1):
        if node >> depth:
            start = leaf_start(node, len(part), depth)
            whole = part[start]
            for point in range(start, leaf_start(node + 1, len(part), depth)):
                whole = whole if part[point] == whole else _MIXED
        else:
            whole = (
                node_part[2 * node] if node_part[2 * node] == node_part[2 * node + 1] else _MIXED
            )
        node_part[node] = whole
    return made


def span_points(columns: Floats, threads: int | None) -> tuple[Integers, Floats]:
    """The same for Euclidean points in few dimensions, by Borůvka's (1926) rounds on a k-d tree."""
    tree = build_tree(columns, _LEAF_SIZE, threads)
    points, nodes = len(tree.names), len(tree.boxes)
    forest = _Forest(
        np.arange(points),
        np.full(nodes, _MIXED),
        np.full(points, -1),
        np.zeros(points),
        np.full(points, np.inf),
    )
    edges, lengths = np.empty(points - 1, dtype=np.int64), np.empty(points - 1)

    def search(first_leaf: int) -> None:
        _find_partners(tree, forest, first_leaf, min(first_leaf + _LEAVES_PER_CALL, nodes))

    made = 0
    with progress.task("Merging", math.log(points)) as advance:
        while (parts := points - made) > 1:
            map_threads(search, range(nodes // 2, nodes, _LEAVES_PER_CALL), threads)
            made = _join_parts(tree, forest, edges, lengths, made)
            if points - made == parts:
                raise undefined_distances()
            advance(math.log(parts / (points - made)))
    return _unpacked(edges), np.sqrt(lengths)
