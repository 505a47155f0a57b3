"""The minimum spanning tree, whose edges are the merges of single linkage (Gower & Ross 1969).

Equal edges rank by their lower row and then their higher, so the tree is unique.

The minimum spanning tree of many points in few dimensions, by Borůvka's (1926) rounds.

In each round every part takes its shortest edge out. The points of one leaf of a k-d tree search
together, one to a lane.
"""

import math
import sys
from functools import partial
from typing import NamedTuple

import numpy as np

from archclust import progress
from archclust.core import Floats, Integers
from archclust.core.distances import (
    Source,
    fill_distances,
    movable_copy,
    swap_columns,
    undefined_distances,
)
from archclust.core.hierarchy.merging import packed, unpacked
from archclust.core.hierarchy.trees import find_root
from archclust.core.kdtree import (
    KdTree,
    begin_search,
    descend,
    fill_lanes,
    lanes_to_box,
    lanes_to_point,
    leaf_run,
    leaf_start,
    over_leaves,
)
from archclust.core.runtime.compiling import exact_kernel, inlined
from archclust.core.runtime.simd import (
    LANES,
    NOBODY,
    Vector,
    bits_less,
    closer,
    first_place,
    if_equal,
    if_less,
    load,
    store,
    zeros,
)
from archclust.core.runtime.threads import DONE, STOP, run_interruptibly


@exact_kernel
def _prim(
    source: Source, movable: Floats, edges: Integers, lengths: Floats, signals: Integers
) -> None:
    """Grow one tree by its shortest edge. Rows that have joined move to the end."""
    names, distances = np.arange(source.size), np.empty(source.size)
    for outside in range(source.size - 1, 0, -1):
        if signals[STOP]:
            return
        fill_distances(source, outside, 0, outside, distances)
        newest = names[outside]
        for i in range(outside):
            edge, length = packed(newest, names[i]), distances[i]
            known_edge, known = edges[i], lengths[i]
            is_better = (length < known) | ((length == known) & (edge < known_edge))
            edges[i] = edge if is_better else known_edge
            lengths[i] = length if is_better else known
        length, edge = closer(lengths[:outside], edges, math.inf, NOBODY)
        if not length < math.inf:
            return
        chosen, last = first_place(edges[:outside], edge), outside - 1
        swap_columns(movable, chosen, last)
        names[chosen], names[last] = names[last], names[chosen]
        edges[chosen], edges[last] = edges[last], edge
        lengths[chosen], lengths[last] = lengths[last], length
        signals[DONE] += 1


def span_any(source: Source, is_long: bool) -> tuple[Integers, Floats]:
    """The pairs of rows and the lengths of the edges, by Prim's (1957) method."""
    edges, lengths = np.full(source.size - 1, NOBODY), np.full(source.size - 1, np.inf)
    work = partial(_prim, *movable_copy(source), edges, lengths)
    run_interruptibly(work, "Merging", source.size, is_long)
    return unpacked(edges), lengths


_EVERY_LANE = 2**LANES - 1
_MIXED = -1
_NO_LIMIT = sys.float_info.max
#: The lines of a leaf's search, by lane: its part; the squared length, far end and far row of its
#: best edge; a bound below all of its edges; and its floor.
_PART, _BEST, _FOUND, _FOUND_NAME, _BELOW, _FLOOR = range(6)


class Floors(NamedTuple):
    """The least squared length of an edge from each point, and from any point under each node."""

    of_point: Floats
    of_node: Floats

    @classmethod
    def of(cls, tree: KdTree, of_point: Floats) -> "Floors":
        leaves = 1 << tree.depth
        levels = [np.minimum.reduceat(of_point, np.arange(leaves) * len(of_point) >> tree.depth)]
        while len(levels[-1]) > 1:
            levels.append(np.minimum(levels[-1][::2], levels[-1][1::2]))
        return cls(of_point, np.concatenate([[0.0], *levels[::-1]]))


class _Forest(NamedTuple):
    """The parts of a growing spanning tree. Arrays go by point; a part is named by its first."""

    part: Integers
    #: By node: the part that holds all of its points, or _MIXED.
    node_part: Integers
    #: The nearest point of another part, or -1 where that is not known.
    partner: Integers
    #: The squared distance to the partner, or else a bound below it.
    reach: Floats
    #: By part: its shortest known edge out, squared. Threads race for it, which only costs time.
    limit: Floats


@inlined
def _at_least(lengths: Vector, search: Floats, floor: float) -> Vector:
    """No edge is shorter than the floor of either end."""
    own = load(search, (_FLOOR,))
    return if_less(
        lengths, floor, if_less(own, floor, floor, own), if_less(lengths, own, own, lengths)
    )


@inlined
def _try_points(
    search: Floats, lanes: Floats, tree: KdTree, part: Integers, floors: Floors | None, leaf: int
) -> None:
    """Offer each lane the edges to a leaf's points."""
    start, stop = leaf_run(tree, leaf)
    own, best, below = load(search, (_PART,)), load(search, (_BEST,)), load(search, (_BELOW,))
    found, found_name = load(search, (_FOUND,)), load(search, (_FOUND_NAME,))
    for other in range(np.uint64(start), np.uint64(stop)):
        length, name = lanes_to_point(lanes, tree.columns, other), tree.names[other]
        if floors is not None:
            length = _at_least(length, search, floors.of_point[other])
        length = if_equal(own, part[other], math.inf, length)
        # A shorter edge beats any name, an equal one a higher name, and a longer one none.
        to_beat = if_less(length, best, math.inf, if_equal(length, best, found_name, -1.0))
        found = if_less(name, to_beat, other, found)
        found_name = if_less(name, to_beat, name, found_name)
        best, below = if_less(length, best, length, best), if_less(length, below, length, below)
    store(search, (_BEST,), best)
    store(search, (_BELOW,), below)
    store(search, (_FOUND,), found)
    store(search, (_FOUND_NAME,), found_name)


@inlined
def _search_from(
    home: int,
    search: Floats,
    lanes: Floats,
    tree: KdTree,
    forest: _Forest,
    floors: Floors | None,
    stack: Integers,
) -> None:
    """Search a leaf itself, and then the other half of each of its ancestors."""
    node_part, first = forest.node_part, leaf_run(tree, home)[0]
    waiting = begin_search(home, tree.depth, stack)
    while waiting:
        waiting -= 1
        node = stack[waiting]
        if node_part[node] == node_part[home] != _MIXED:
            continue
        distances = lanes_to_box(lanes, tree.boxes, node)
        if floors is not None:
            distances = _at_least(distances, search, floors.of_node[node])
        distances = if_equal(load(search, (_PART,)), node_part[node], math.inf, distances)
        if bits_less(load(search, (_BEST,)), distances) == _EVERY_LANE:
            below = load(search, (_BELOW,))
            store(search, (_BELOW,), if_less(distances, below, distances, below))
        elif node >> tree.depth:
            _try_points(search, lanes, tree, forest.part, floors, node)
        else:
            waiting = descend(tree, node, first, stack, waiting)


@exact_kernel
def _find_partners(
    tree: KdTree, forest: _Forest, floors: Floors | None, first_leaf: int, last_leaf: int
) -> None:
    """Search for each point in these leaves that might hold the shortest edge of its part."""
    part, _, partner, reach, limit = forest
    search, lanes = zeros((_FLOOR + 1, LANES)), zeros((len(tree.columns), LANES))
    stack = np.empty(tree.depth + 2, np.int64)
    for home in range(first_leaf, last_leaf):
        start, stop = leaf_run(tree, home)
        wanted = 0
        for point in range(start, stop):
            wanted |= ((partner[point] < 0) & (reach[point] <= limit[part[point]])) << (
                point - start
            )
        if not wanted:
            continue
        for lane in range(LANES):
            point = min(start + lane, stop - 1)
            search[_PART, lane], search[_FOUND, lane] = part[point], -1
            search[_BEST, lane] = limit[part[point]] if wanted >> lane & 1 else -1
            search[_FOUND_NAME, lane] = search[_BELOW, lane] = math.inf
            if floors is not None:
                search[_FLOOR, lane] = floors.of_point[point]
        fill_lanes(tree, home, lanes)
        _search_from(home, search, lanes, tree, forest, floors, stack)
        for point in range(start, stop):
            lane = point - start
            if search[_FOUND, lane] >= 0:
                partner[point], reach[point] = search[_FOUND, lane], search[_BEST, lane]
                limit[part[point]] = min(limit[part[point]], reach[point])
            elif partner[point] < 0:
                reach[point] = max(reach[point], search[_BELOW, lane])


@exact_kernel
def _join_parts(
    names: Integers, forest: _Forest, chosen: Integers, edges: Integers, lengths: Floats
) -> int:
    """Add the shortest edge out of each part, and return how many edges that was."""
    part, _, partner, reach, limit = forest
    for point in range(len(part)):
        chosen[point], own = -1, part[point]
        if partner[point] < 0 or reach[point] > limit[own]:
            continue
        rival = chosen[own]
        if (
            rival < 0
            or reach[point] < limit[own]
            or packed(names[point], names[partner[point]])
            < packed(names[rival], names[partner[rival]])
        ):
            chosen[own], limit[own] = point, reach[point]
    made = 0
    for point in chosen:
        if point >= 0:
            own, other = find_root(part, point), find_root(part, partner[point])
            if own != other:
                part[max(own, other)] = min(own, other)
                edges[made] = packed(names[point], names[partner[point]])
                lengths[made] = reach[point]
                made += 1
    return made


@exact_kernel
def _begin_round(forest: _Forest, depth: int) -> None:
    """Name the part of each point and node, and forget the partners that are now within."""
    part, node_part, partner, reach, limit = forest
    for point in range(len(part)):
        part[point], limit[point] = part[part[point]], _NO_LIMIT
    for point in range(len(part)):
        if partner[point] >= 0:
            if part[partner[point]] == part[point]:
                partner[point] = -1
            else:
                limit[part[point]] = min(limit[part[point]], reach[point])
    for leaf in range(1 << depth, 2 << depth):
        run = part[leaf_start(leaf, len(part), depth) : leaf_start(leaf + 1, len(part), depth)]
        differences = 0
        for i in range(len(run)):
            differences |= run[i] ^ run[0]
        node_part[leaf] = _MIXED if differences else run[0]
    for node in range((1 << depth) - 1, 0, -1):
        left, right = node_part[2 * node], node_part[2 * node + 1]
        node_part[node] = left if left == right else _MIXED


def span_points(
    tree: KdTree, threads: int | None, floors: Floors | None = None
) -> tuple[Integers, Floats]:
    """The pairs of rows and the lengths of the edges, for distinct points in leaves of LANES."""
    points, nodes = len(tree.names), len(tree.boxes)
    part, partner = np.arange(points, dtype=np.int32), np.full(points, -1, dtype=np.int32)
    forest = _Forest(part, np.empty(nodes, np.int32), partner, np.zeros(points), np.empty(points))
    edges, lengths = np.empty(points - 1, dtype=np.int64), np.empty(points - 1)
    chosen, made = np.empty_like(part), 0

    with progress.task("Merging", math.log(points)) as advance:
        while (parts := points - made) > 1:
            _begin_round(forest, tree.depth)
            over_leaves(partial(_find_partners, tree, forest, floors), tree, threads)
            made += _join_parts(tree.names, forest, chosen, edges[made:], lengths[made:])
            if points - made == parts:
                raise undefined_distances()
            advance(math.log(parts / (points - made)))
    return unpacked(edges), np.sqrt(lengths)
