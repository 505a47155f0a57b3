"""Clusters known only by their distances, which the formulas of Lance & Williams (1967) update.

Updating a matrix's columns is slow, because they lie across memory. So a merge writes one row,
and the others catch up with the log of merges when they are next read. A single row's distances
are read from the source when they are needed, so at most half of the matrix is ever held.

Clusters of points known by their centers, for Ward, centroid and median linkage with no matrix.

The centers stay in the leaves of a k-d tree, whose boxes stretch as the centers move. A search
skips a node when even its lightest cluster, at the nearest corner of its box, would cost too much.
"""

import math
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distance_formulas import add_squares, clear
from archclust.core.distances import Source, fill_distances, require_matrix
from archclust.core.kdtree import HIGH, LOW, KdTree, box_distance, build_tree, leaf_of, leaf_start
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.simd import NOBODY, closer, first_place, greatest, least

COMPLETE, AVERAGE, MCQUITTY, WARD, CENTROID, MEDIAN = range(6)

#: The lines of `Ledger.book`: two by a cluster's name, two by merge, and three of slots.
_SLOT, _READ_AT, _LOW, _HIGH, _FREE, _GUEST, _TALLY = range(7)
#: The cells of the tally: merges made, free slots, and single rows read.
_MADE, _FREE_SLOTS, _GUESTS = range(3)
#: The lines of `Ledger.amounts`: by name its equal rows and its size, and three by merge.
_COUNT, _SIZE, _COST, _LOW_SIZE, _HIGH_SIZE = range(5)
#: So many single rows keep their distances, since a row that was read is soon read again.
_MOST_GUESTS = 16
_BLOCK = 256


@exact_kernel
def ward_factor(size: float, other_size: float) -> float:
    """Times the squared distance of two centers, this is the square of Ward's height."""
    return 2 * size * other_size / (size + other_size)


@exact_kernel
def _joined(
    rule: int, to_low: float, to_high: float, cost: float, low: float, high: float, own: float
) -> float:
    """The distance from a cluster of size `own` to the union of two of sizes `low` and `high`."""
    if rule == COMPLETE:
        return to_high if (to_high > to_low) | math.isnan(to_high) else to_low
    if rule == AVERAGE:
        return (low * to_low + high * to_high) / (low + high)
    if rule == MCQUITTY:
        return (to_low + to_high) / 2
    if rule == WARD:
        return ((low + own) * to_low + (high + own) * to_high - own * cost) / (low + high + own)
    if rule == CENTROID:
        return (low * to_low + high * to_high - low * high * cost / (low + high)) / (low + high)
    return (to_low + to_high - cost / 2) / 2


class Ledger(NamedTuple):
    """The `Clusters` of any source. A cluster is infinitely far from itself and from the dead."""

    source: Source
    rule: int
    is_squared: bool
    #: Ward's first costs must be those of clusters whose equal rows were merged one by one.
    weighs_repeats: bool
    #: Room for rows of the distance matrix.
    slots: Floats
    book: Integers
    amounts: Floats

    def nearest(self, name: int) -> tuple[float, int]:
        """The cheapest merge of one cluster."""
        distances = self.slots[_catch_up(self, name)]
        best, best_start = math.inf, 0
        for start in range(0, len(distances), _BLOCK):
            cost = least(distances[start : start + _BLOCK])
            if cost < best:
                best, best_start = cost, start
        return best, best_start + first_place(distances[best_start : best_start + _BLOCK], best)

    def merge(self, low: int, high: int, cost: float) -> None:
        """Write the union's row over that of `low`, and log the merge."""
        book, amounts, rule = self.book, self.amounts, self.rule
        kept, sizes = self.slots[_catch_up(self, low)], amounts[_SIZE]
        low_size, high_size = sizes[low], sizes[high]
        sizes[low] += high_size  # No longer a guest, so it keeps its slot.
        other = self.slots[_catch_up(self, high)]
        for i in range(len(kept)):
            kept[i] = _joined(rule, kept[i], other[i], cost, low_size, high_size, sizes[i])
        _release(book, high)
        made = book[_TALLY, _MADE]
        book[_LOW, made], book[_HIGH, made], amounts[_COST, made] = low, high, cost
        amounts[_LOW_SIZE, made], amounts[_HIGH_SIZE, made] = low_size, high_size
        book[_TALLY, _MADE] = book[_READ_AT, low] = made + 1


@exact_kernel
def _release(book: Integers, name: int) -> None:
    book[_FREE, book[_TALLY, _FREE_SLOTS]] = book[_SLOT, name]
    book[_TALLY, _FREE_SLOTS] += 1
    book[_SLOT, name] = -1


@exact_kernel
def _admit(book: Integers, amounts: Floats, name: int) -> None:
    """Give a single row a slot, and take that of the oldest guest if it is still single."""
    turn = book[_TALLY, _GUESTS] % _MOST_GUESTS
    oldest = book[_GUEST, turn]
    if (
        oldest >= 0
        and book[_SLOT, oldest] >= 0
        and amounts[_SIZE, oldest] == amounts[_COUNT, oldest]
    ):
        _release(book, oldest)
    book[_GUEST, turn] = name
    book[_TALLY, _GUESTS] += 1
    book[_TALLY, _FREE_SLOTS] -= 1
    book[_SLOT, name], book[_READ_AT, name] = book[_FREE, book[_TALLY, _FREE_SLOTS]], 0


@exact_kernel
def _catch_up(ledger: Ledger, name: int) -> int:
    """Bring a cluster's distances up to date, and return their slot."""
    source, rule, is_squared, weighs_repeats, slots, book, amounts = ledger
    is_new = book[_SLOT, name] < 0
    if is_new:
        _admit(book, amounts, name)
    distances, own = slots[book[_SLOT, name]], amounts[_SIZE, name]
    if is_new:
        fill_distances(source, name, 0, source.size, distances)
        if is_squared:
            for i in range(len(distances)):
                distances[i] *= distances[i]
        if weighs_repeats:
            for i in range(len(distances)):
                distances[i] *= ward_factor(own, amounts[_COUNT, i])
        distances[name] = math.inf
    for step in range(np.uint64(book[_READ_AT, name]), np.uint64(book[_TALLY, _MADE])):
        low, high = np.uint64(book[_LOW, step]), np.uint64(book[_HIGH, step])
        low_size, high_size = amounts[_LOW_SIZE, step], amounts[_HIGH_SIZE, step]
        distances[low] = _joined(
            rule, distances[low], distances[high], amounts[_COST, step], low_size, high_size, own
        )
        distances[high] = math.inf
    book[_READ_AT, name] = book[_TALLY, _MADE]
    return book[_SLOT, name]


@exact_kernel
def _open_book(book: Integers, amounts: Floats, counts: Floats, slots: int) -> bool:
    """Start the records, and tell whether any row has repeats."""
    for i in range(book.shape[1]):
        book[_SLOT, i], book[_GUEST, i], book[_FREE, i], book[_TALLY, i] = -1, -1, slots - 1 - i, 0
    book[_TALLY, _FREE_SLOTS] = slots
    for name in range(len(counts)):
        amounts[_COUNT, name] = amounts[_SIZE, name] = counts[name]
    return greatest(counts) > 1


def open_ledger(source: Source, counts: Floats, rule: int, is_squared: bool) -> Ledger:
    """Start with each row as a cluster of `counts` equal rows."""
    rows = source.size
    slots = rows // 2 + _MOST_GUESTS + 1
    require_matrix(rows, 8 * slots * rows)
    book, amounts = np.empty((7, max(rows, slots)), dtype=np.int64), np.empty((5, rows))
    weighs_repeats = _open_book(book, amounts, counts, slots) and rule == WARD
    return Ledger(source, rule, is_squared, weighs_repeats, np.empty((slots, rows)), book, amounts)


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
