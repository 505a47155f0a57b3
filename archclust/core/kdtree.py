"""A k-d tree (Bentley 1975) in flat arrays, for searches that SciPy's cannot make.

Node 1 is the root, and node i has the children 2i and 2i + 1. All leaves are at one depth, and
share the points evenly, so the run of points under a node follows from its number.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.runtime.compiling import exact_kernel, inlined
from archclust.core.runtime.simd import LANES, Vector, if_less, load, spread
from archclust.core.runtime.threads import map_threads

LOW, HIGH = range(2)
#: Nodes with more points than this are split one to a call, and side by side.
_POINTS_PER_CALL = 65_536
#: Halved for each dimension, in which a search takes about twice as long.
_LEAVES_PER_CALL = 16_384


class KdTree(NamedTuple):
    """Points in the order of the leaves."""

    columns: Floats
    #: The row that each point was.
    names: Integers
    #: `boxes[node, variable]` is the LOW and HIGH end of the node's points.
    boxes: Floats
    depth: int


@exact_kernel
def leaf_start(leaf: int, points: int, depth: int) -> int:
    """The first point of a leaf's node."""
    return ((leaf - (1 << depth)) * points) >> depth


@exact_kernel
def leaf_of(point: int, points: int, depth: int) -> int:
    """The node of the leaf that holds a point."""
    return (1 << depth) + (((point + 1) << depth) - 1) // points


@exact_kernel
def _select(keys: Floats, order: Integers, rank: int) -> None:
    """Move the `rank` lowest keys to the front, and `order` with them (Hoare's quickselect)."""
    start, stop, draw = 0, len(keys), 1
    while start < rank < stop:
        draw = draw * 48271 % 2147483647
        first, second = keys[start + draw % (stop - start)], keys[(start + stop) // 2]
        pivot = max(min(first, second), min(max(first, second), keys[rank]))
        for take_equal in (False, True):
            edge = np.uint64(start)
            for i in range(np.uint64(start), np.uint64(stop)):  # No branch to mispredict.
                key, place = keys[i], order[i]
                keys[i], order[i] = keys[edge], order[edge]
                keys[edge], order[edge] = key, place
                edge += np.uint64((key < pivot) | (take_equal & (not key > pivot)))
            if edge > start:
                break
        if np.int64(edge) <= rank:
            start = int(np.int64(edge))
        elif take_equal:
            return
        else:
            stop = int(np.int64(edge))


@exact_kernel
def _fit_box(columns: Floats, start: int, stop: int, box: Floats) -> int:
    """Fit a box to a run of points, and return its longest side."""
    widest = 0
    for variable in range(len(columns)):
        run = columns[variable, start:stop]
        low = high = run[0]
        for i in range(len(run)):
            low = run[i] if run[i] < low else low
            high = run[i] if run[i] > high else high
        box[variable, LOW], box[variable, HIGH] = low, high
        if high - low > box[widest, HIGH] - box[widest, LOW]:
            widest = variable
    return widest


@exact_kernel
def _grow(tree: KdTree, top: int, top_level: int, last_level: int) -> None:
    """Fit the boxes of `top` and the nodes under it, and halve each across its longest side."""
    columns, names, boxes, depth = tree
    most = (len(names) >> top_level) + 1
    keys, order, moved = np.empty(most), np.empty(most, np.int64), np.empty(most, np.int64)
    for level in range(top_level, last_level + 1):
        below = depth - level
        for node in range(top << (level - top_level), (top + 1) << (level - top_level)):
            start = leaf_start(node << below, len(names), depth)
            count = leaf_start((node + 1) << below, len(names), depth) - start
            widest = _fit_box(columns, start, start + count, boxes[node])
            if below == 0:
                continue
            run, run_names = columns[widest, start:], names[start:]
            for i in range(count):
                keys[i], order[i] = run[i], i
            middle = leaf_start((2 * node + 1) << (below - 1), len(names), depth)
            _select(keys[:count], order, middle - start)
            for variable in range(len(columns)):
                run = columns[variable, start:]
                for i in range(count):
                    keys[i] = run[np.uint64(order[i])]
                for i in range(count):
                    run[i] = keys[i]
            for i in range(count):
                moved[i] = run_names[np.uint64(order[i])]
            for i in range(count):
                run_names[i] = moved[i]


def build_tree(columns: Floats, leaf_size: int, threads: int | None) -> KdTree:
    """Arrange a copy of `columns[variable, row]` in leaves of at most `leaf_size` points."""
    variables, points = columns.shape
    depth = ((points - 1) // leaf_size).bit_length()
    tree = KdTree(columns.copy(), np.arange(points), np.empty((2 << depth, variables, 2)), depth)
    if points <= _POINTS_PER_CALL:
        _grow(tree, 1, 0, depth)
        return tree

    def grow(node: int) -> None:
        level = node.bit_length() - 1
        _grow(tree, node, level, depth if level == small_level else level)

    small_level = ((points - 1) // _POINTS_PER_CALL).bit_length()
    for level in range(small_level + 1):
        map_threads(grow, range(1 << level, 2 << level), threads)
    return tree


@exact_kernel
def box_distance(boxes: Floats, node: int, columns: Floats, point: int) -> float:
    """The squared distance from a point to a node's box: never more than to a point in it."""
    total, box, own = 0.0, np.uint64(node), np.uint64(point)
    for variable in range(len(columns)):
        value = columns[variable, own]
        low, high = boxes[box, variable, LOW], boxes[box, variable, HIGH]
        inside = low if value < low else value
        offset = (high if inside > high else inside) - value
        total += offset * offset
    return total


@inlined
def fill_lanes(tree: KdTree, home: int, lanes: Floats) -> tuple[int, int]:
    """Put a leaf's points in `lanes[variable, lane]`, so that they search together.

    Spare lanes repeat the last. Returns the run of the points.
    """
    start, stop = leaf_run(tree, home)
    for variable in range(len(lanes)):
        for lane in range(LANES):
            lanes[variable, lane] = tree.columns[variable, min(start + lane, stop - 1)]
    return start, stop


@inlined
def leaf_run(tree: KdTree, leaf: int) -> tuple[int, int]:
    """The first point of a leaf, and that of the next."""
    points = len(tree.names)
    return leaf_start(leaf, points, tree.depth), leaf_start(leaf + 1, points, tree.depth)


@inlined
def begin_search(home: int, depth: int, stack: Integers) -> int:
    """Stack a leaf, and beneath it the other half of each of its ancestors. Returns how many."""
    for level in range(depth):
        stack[level] = (home >> (depth - 1 - level)) ^ 1
    stack[depth] = home
    return depth + 1


@inlined
def descend(tree: KdTree, node: int, point: int, stack: Integers, waiting: int) -> int:
    """Stack a node's children, the one nearer to a point on top. Returns the stack's height."""
    left = box_distance(tree.boxes, 2 * node, tree.columns, point)
    near = 2 * node + (box_distance(tree.boxes, 2 * node + 1, tree.columns, point) < left)
    stack[waiting], stack[waiting + 1] = near ^ 1, near
    return waiting + 2


@inlined
def lanes_to_box(lanes: Floats, boxes: Floats, node: int) -> Vector:
    """The squared distance from each lane to a node's box."""
    total = spread(0.0)
    for variable in range(len(lanes)):
        value = load(lanes, (variable,))
        low, high = boxes[node, variable, LOW], boxes[node, variable, HIGH]
        offset = value - if_less(value, low, low, if_less(high, value, high, value))
        total = total + offset * offset
    return total


@inlined
def lanes_to_point(lanes: Floats, columns: Floats, point: int) -> Vector:
    """The squared distance from each lane to a point."""
    total = spread(0.0)
    for variable in range(len(lanes)):
        offset = load(lanes, (variable,)) - columns[variable, point]
        total = total + offset * offset
    return total


def over_leaves(
    search: Callable[[int, int], None], tree: KdTree, threads: int | None, effort: int = 1
) -> None:
    """Call `search(first, last)` for runs of leaves, each short enough for Ctrl-C to wait for."""
    nodes = len(tree.boxes)
    most = max((_LEAVES_PER_CALL >> len(tree.columns)) // effort, 1)
    step = int(np.clip(nodes // 32, -(-most // 4), most))  # Some for every thread, if worth it.
    firsts = range(nodes // 2, nodes, step)
    map_threads(lambda first: search(first, min(first + step, nodes)), firsts, threads)
