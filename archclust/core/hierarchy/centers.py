"""Clusters of points known by their centers, for Ward, centroid and median linkage with no matrix.

The centers stay in the leaves of a k-d tree, whose boxes stretch as the centers move. A search
skips a node when even its lightest cluster, at the nearest corner of its box, would cost too much.
"""

import math
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distance_formulas import add_squares, clear
from archclust.core.hierarchy.linkages import MEDIAN, WARD, ward_factor
from archclust.core.kdtree import HIGH, LOW, KdTree, box_distance, build_tree, leaf_of, leaf_start
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.simd import NOBODY, closer, least

#: The lines of `Centers.weights`: by point, by point, by node, and two of scratch.
_MEMBERS, _MASS, _LIGHTEST, _COSTS, _BOUNDS = range(5)
#: The lines of `Centers.book`: by name, by leaf, and scratch.
_POINT, _STOP, _STACK = range(3)


class Centers(NamedTuple):
    """The `Clusters` of points. A cluster's mass is its size for Ward, and otherwise 1."""

    tree: KdTree
    rule: int
    weights: Floats
    book: Integers

    def nearest(self, name: int) -> tuple[float, int]:
        """The cheapest merge of one cluster: search its leaf, then each ancestor's other half."""
        (columns, names, boxes, depth), _, weights, book = self
        point = book[_POINT, name]
        mass, home = weights[_MASS, point], leaf_of(point, len(names), depth)
        best, partner = math.inf, NOBODY
        for level in range(depth + 1):
            node = (home >> (level - 1)) ^ 1 if level else home
            book[_STACK, 0], weights[_BOUNDS, 0] = node, box_distance(boxes, node, columns, point)
            waiting = 1
            while waiting:
                waiting -= 1
                node, bound = book[_STACK, waiting], weights[_BOUNDS, waiting]
                if bound > best or not bound * ward_factor(mass, weights[_LIGHTEST, node]) <= best:
                    continue  # An empty node gives NaN.
                if node >> depth == 0:
                    left = box_distance(boxes, 2 * node, columns, point)
                    right = box_distance(boxes, 2 * node + 1, columns, point)
                    near = 2 * node + (right < left)
                    book[_STACK, waiting], book[_STACK, waiting + 1] = near ^ 1, near
                    weights[_BOUNDS, waiting] = max(left, right)
                    weights[_BOUNDS, waiting + 1] = min(left, right)
                    waiting += 2
                    continue
                start = leaf_start(node, len(names), depth)
                costs, masses = (
                    weights[_COSTS, : book[_STOP, node] - start],
                    weights[_MASS, start:],
                )
                clear(costs)
                add_squares(columns, point, start, costs)
                if self.rule == WARD:
                    for i in range(len(costs)):
                        costs[i] *= ward_factor(mass, masses[i])
                if node == home:
                    costs[point - start] = math.inf
                best, partner = closer(costs, names[start:], best, partner)
        return best, partner

    def merge(self, low: int, high: int, cost: float) -> None:
        """Move the larger cluster's point to the new center, and drop the other point."""
        (columns, names, boxes, depth), rule, weights, book = self
        kept, dropped = book[_POINT, low], book[_POINT, high]
        if weights[_MEMBERS, kept] < weights[_MEMBERS, dropped]:
            kept, dropped = dropped, kept
        weights[_MEMBERS, kept] += weights[_MEMBERS, dropped]
        weights[_MASS, kept] = weights[_MEMBERS, kept] if rule == WARD else 1.0
        share = 0.5 if rule == MEDIAN else weights[_MEMBERS, dropped] / weights[_MEMBERS, kept]
        names[kept], book[_POINT, low] = low, kept
        kept_leaf = leaf_of(kept, len(names), depth)
        dropped_leaf = leaf_of(dropped, len(names), depth)
        book[_STOP, dropped_leaf] = last = book[_STOP, dropped_leaf] - 1
        for variable in range(len(columns)):
            columns[variable, kept] += share * (
                columns[variable, dropped] - columns[variable, kept]
            )
            _stretch(boxes, kept_leaf, variable, columns[variable, kept])
            columns[variable, dropped] = columns[variable, last]
        if dropped != last:
            names[dropped], book[_POINT, names[last]] = names[last], dropped
            weights[_MEMBERS, dropped] = weights[_MEMBERS, last]
            weights[_MASS, dropped] = weights[_MASS, last]
        for leaf in (kept_leaf, dropped_leaf):
            _reweigh(weights, leaf, leaf_start(leaf, len(names), depth), book[_STOP, leaf])


@exact_kernel
def _stretch(boxes: Floats, node: int, variable: int, value: float) -> None:
    while node and not boxes[node, variable, LOW] <= value <= boxes[node, variable, HIGH]:
        boxes[node, variable, LOW if value < boxes[node, variable, LOW] else HIGH] = value
        node >>= 1


@exact_kernel
def _reweigh(weights: Floats, node: int, start: int, stop: int) -> None:
    """Find the lightest cluster of a leaf anew, and pass any change on to its ancestors."""
    lightest = least(weights[_MASS, start:stop])
    while node and weights[_LIGHTEST, node] != lightest:
        weights[_LIGHTEST, node] = lightest
        lightest = min(lightest, weights[_LIGHTEST, node ^ 1])
        node >>= 1


@exact_kernel
def _enter(centers: Centers, sizes: Floats) -> None:
    (_, names, _, depth), rule, weights, book = centers
    for point in range(len(names)):
        book[_POINT, names[point]] = point
        weights[_MEMBERS, point] = sizes[names[point]]
        weights[_MASS, point] = sizes[names[point]] if rule == WARD else 1.0
    for leaf in range(1 << depth, 2 << depth):
        book[_STOP, leaf] = leaf_start(leaf + 1, len(names), depth)
        _reweigh(weights, leaf, leaf_start(leaf, len(names), depth), book[_STOP, leaf])


def place_centers(columns: Floats, sizes: Floats, rule: int, threads: int | None) -> Centers:
    """Start with a cluster of the given size at each point of `columns[variable, row]`."""
    variables, points = columns.shape
    # Boxes exclude less in more dimensions, and long runs vectorize better.
    tree = build_tree(columns, min(128 * variables, 1024), threads)
    width = max(points, 2)
    centers = Centers(tree, rule, np.zeros((5, width)), np.empty((3, width), dtype=np.int64))
    _enter(centers, sizes)
    return centers
