"""The minimum spanning tree, whose edges are the merges of single linkage (Gower & Ross 1969).

Equal edges rank by their lower row and then their higher, so the tree is unique.

Any distances are spanned by Prim's method, and many points in few dimensions by Borůvka's (1926)
rounds. In each round every part takes its shortest edge out. The points of one leaf of a k-d tree
search together, one to a lane.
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
    spread,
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
#: The lines of a leaf's search, by lane: its part; the squared length of its best edge, the first
#: point of the leaf at its far end, and the tag there; a bound below all of its edges; its floor;
#: and from _LENGTHS on, its distances to a leaf's points. A tag is a point's row times LANES, plus
#: its place in its leaf.
_PART, _BEST, _FOUND, _TAG, _BELOW, _FLOOR, _LENGTHS = range(7)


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
    own, shortest = load(search, (_PART,)), spread(math.inf)
    for other in range(np.uint64(start), np.uint64(stop)):
        length = lanes_to_point(lanes, tree.columns, other)
        if floors is not None:
            length = _at_least(length, search, floors.of_point[other])
        length = if_equal(own, part[other], math.inf, length)
        store(search, (_LENGTHS + np.int64(other) - start,), length)
        shortest = if_less(length, shortest, length, shortest)
    best, below, tag = load(search, (_BEST,)), load(search, (_BELOW,)), spread(math.inf)
    store(search, (_BELOW,), if_less(shortest, below, shortest, below))
    if bits_less(best, shortest) == _EVERY_LANE:
        return
    for other in range(np.uint64(start), np.uint64(stop)):
        place = np.int64(other) - start
        length = load(search, (_LENGTHS + place,))
        offered = if_equal(length, shortest, tree.names[other] * LANES + place, math.inf)
        tag = if_less(offered, tag, offered, tag)
    # A shorter edge beats any tag, an equal one a higher tag, and a longer one none.
    known = load(search, (_TAG,))
    to_beat = if_less(shortest, best, math.inf, if_equal(shortest, best, known, -1.0))
    store(search, (_FOUND,), if_less(tag, to_beat, start, load(search, (_FOUND,))))
    store(search, (_TAG,), if_less(tag, to_beat, tag, known))
    store(search, (_BEST,), if_less(shortest, best, shortest, best))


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
    search, lanes = zeros((_LENGTHS + LANES, LANES)), zeros((len(tree.columns), LANES))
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
            search[_TAG, lane] = search[_BELOW, lane] = math.inf
            if floors is not None:
                search[_FLOOR, lane] = floors.of_point[point]
        fill_lanes(tree, home, lanes)
        _search_from(home, search, lanes, tree, forest, floors, stack)
        for point in range(start, stop):
            lane = point - start
            if search[_FOUND, lane] >= 0:
                partner[point] = int(search[_FOUND, lane]) + int(search[_TAG, lane]) % LANES
                reach[point] = search[_BEST, lane]
                limit[part[point]] = min(limit[part[point]], reach[point])
            elif partner[point] < 0:
                reach[point] = max(reach[point], search[_BELOW, lane])


@exact_kernel
def _join_parts(
    names: Integers, forest: _Forest, scratch: Integers, edges: Integers, lengths: Floats
) -> int:
    """Add the shortest edge out of each part, and return how many edges that was.

    One more edge may be written, and is to be ignored.
    """
    (part, _, partner, reach, limit), chosen, offers = forest, scratch[0], scratch[1]
    count = 0
    for point in range(len(part)):  # No branch to mispredict.
        chosen[point], offers[count] = -1, point
        count += (partner[point] >= 0) & (reach[point] <= limit[np.uint32(part[point])])
    for point in offers[:count]:
        own = part[point]
        if reach[point] > limit[own]:
            continue
        rival = chosen[own]
        if (
            rival < 0
            or reach[point] < limit[own]
            or packed(names[point], names[partner[point]])
            < packed(names[rival], names[partner[rival]])
        ):
            chosen[own], limit[own] = point, reach[point]
    made = parts = 0
    for point in chosen:
        offers[parts] = point
        parts += point >= 0
    for point in offers[:parts]:
        own, other = find_root(part, point), find_root(part, partner[point])
        part[max(own, other)] = min(own, other)
        edges[made], lengths[made] = packed(names[point], names[partner[point]]), reach[point]
        made += own != other
    return made


@exact_kernel
def _begin_round(forest: _Forest, depth: int) -> None:
    """Name the part of each point and node, and forget the partners that are now within."""
    part, node_part, partner, reach, limit = forest
    for point in range(len(part)):
        part[point], limit[point] = part[part[point]], _NO_LIMIT
    for point in range(len(part)):
        own, other = np.uint32(part[point]), partner[point]
        is_out = part[np.uint32(point if other < 0 else other)] != own
        partner[point] = other if is_out else -1
        length = reach[point] + (0.0 if is_out else math.inf)
        # A point with no offer writes to its own cell, so that a large part's is not waited for.
        cell = own if is_out else np.uint32(point)
        limit[cell] = length if length < limit[cell] else limit[cell]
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
    """The pairs of rows and the lengths of the edges, for points in leaves of LANES.

    Its time grows with the square of the points that share a spot.
    """
    points, nodes = len(tree.names), len(tree.boxes)
    part, partner = np.arange(points, dtype=np.int32), np.full(points, -1, dtype=np.int32)
    forest = _Forest(part, np.empty(nodes, np.int32), partner, np.zeros(points), np.empty(points))
    edges, lengths = np.empty(points, dtype=np.int64), np.empty(points)
    scratch, made = np.empty((2, points), np.int32), 0

    with progress.task("Merging", math.log(points)) as advance:
        while (parts := points - made) > 1:
            _begin_round(forest, tree.depth)
            over_leaves(partial(_find_partners, tree, forest, floors), tree, threads)
            made += _join_parts(tree.names, forest, scratch, edges[made:], lengths[made:])
            if points - made == parts:
                raise undefined_distances()
            advance(math.log(parts / (points - made)))
    return unpacked(edges[:-1]), np.sqrt(lengths[:-1], out=lengths[:-1])
