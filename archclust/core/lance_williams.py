"""Clusters known only by their distances, which the formulas of Lance & Williams (1967) update.

Updating a matrix's columns is slow, because they lie across memory. So a merge writes one row,
and the others catch up with the log of merges when they are next read. A single row's distances
are read from the source when they are needed, so at most half of the matrix is ever held.
"""

import math
from typing import NamedTuple

import numpy as np

from archclust.core.compiled import Floats, Integers, exact_kernel
from archclust.core.distances import Source, fill_distances
from archclust.core.extremes import NOBODY, least
from archclust.core.memory import require_matrix

COMPLETE, AVERAGE, MCQUITTY, WARD, CENTROID, MEDIAN = range(6)

#: The lines of `Ledger.book`. The first four go by a cluster's name, the next four by merge.
_COUNT, _SIZE, _SLOT, _READ_AT, _LOW, _HIGH, _LOW_SIZE, _HIGH_SIZE, _FREE, _GUEST, _TALLY = range(
    11
)
#: The cells of the tally: merges made, free slots, and single rows read.
_MADE, _FREE_SLOTS, _GUESTS = range(3)
#: So many single rows keep their distances, since a row that was read is soon read again.
_MOST_GUESTS = 16
_BLOCK = 256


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
    #: Slots for rows of the distance matrix.
    slots: Floats
    book: Integers
    costs: Floats

    def nearest(self, name: int) -> tuple[float, int]:
        """The cheapest merge of one cluster."""
        distances = self.slots[_catch_up(self, name)]
        best, best_start = math.inf, 0
        for start in range(0, len(distances), _BLOCK):
            cost = least(distances[start : start + _BLOCK])
            if cost < best:
                best, best_start = cost, start
        for partner in range(best_start, len(distances)):
            if distances[partner] == best:
                return best, partner
        return math.inf, NOBODY

    def merge(self, low: int, high: int, cost: float) -> None:
        """Write the union's row over that of `low`, and log the merge."""
        book, rule = self.book, self.rule
        kept = self.slots[_catch_up(self, low)]
        low_size, high_size = book[_SIZE, low], book[_SIZE, high]
        book[_SIZE, low] += high_size  # No longer a guest, so it keeps its slot.
        other, sizes = self.slots[_catch_up(self, high)], book[_SIZE]
        for i in range(len(kept)):
            kept[i] = _joined(rule, kept[i], other[i], cost, low_size, high_size, sizes[i])
        _release(book, high)
        made = book[_TALLY, _MADE]
        book[_LOW, made], book[_HIGH, made], self.costs[made] = low, high, cost
        book[_LOW_SIZE, made], book[_HIGH_SIZE, made] = low_size, high_size
        book[_TALLY, _MADE] = book[_READ_AT, low] = made + 1


@exact_kernel
def _release(book: Integers, name: int) -> None:
    if book[_SLOT, name] >= 0:
        book[_FREE, book[_TALLY, _FREE_SLOTS]] = book[_SLOT, name]
        book[_TALLY, _FREE_SLOTS] += 1
        book[_SLOT, name] = -1


@exact_kernel
def _admit(book: Integers, name: int) -> None:
    """Give a single row a slot, and take that of the oldest guest if it is still single."""
    turn = book[_TALLY, _GUESTS] % _MOST_GUESTS
    oldest = book[_GUEST, turn]
    if oldest >= 0 and book[_SIZE, oldest] == book[_COUNT, oldest]:
        _release(book, oldest)
    book[_GUEST, turn] = name
    book[_TALLY, _GUESTS] += 1
    book[_TALLY, _FREE_SLOTS] -= 1
    book[_SLOT, name], book[_READ_AT, name] = book[_FREE, book[_TALLY, _FREE_SLOTS]], 0


@exact_kernel
def _catch_up(ledger: Ledger, name: int) -> int:
    """Bring a cluster's distances up to date, and return their slot."""
    source, rule, is_squared, slots, book, costs = ledger
    is_new = book[_SLOT, name] < 0
    if is_new:
        _admit(book, name)
    distances, own = slots[book[_SLOT, name]], book[_SIZE, name]
    if is_new:
        fill_distances(source, name, 0, source.size, distances)
        if is_squared:
            for i in range(len(distances)):
                distances[i] *= distances[i]
        if rule == WARD:  # As if the repeats of each row had been merged one by one.
            for i in range(len(distances)):
                distances[i] *= 2 * own * book[_COUNT, i] / (own + book[_COUNT, i])
        distances[name] = math.inf
    for step in range(np.uint64(book[_READ_AT, name]), np.uint64(book[_TALLY, _MADE])):
        low, high = np.uint64(book[_LOW, step]), np.uint64(book[_HIGH, step])
        low_size, high_size = book[_LOW_SIZE, step], book[_HIGH_SIZE, step]
        distances[low] = _joined(
            rule, distances[low], distances[high], costs[step], low_size, high_size, own
        )
        distances[high] = math.inf
    book[_READ_AT, name] = book[_TALLY, _MADE]
    return book[_SLOT, name]


def open_ledger(source: Source, counts: Floats, rule: int, is_squared: bool) -> Ledger:
    """Start with each row as a cluster of `counts` equal rows."""
    rows = source.size
    slots = rows // 2 + _MOST_GUESTS + 1
    require_matrix(rows, 8 * slots * rows)
    book = np.full((_TALLY + 1, max(rows, slots)), -1, dtype=np.int64)
    book[_COUNT : _SIZE + 1, :rows] = counts
    book[_FREE, :slots] = np.arange(slots - 1, -1, -1)
    book[_TALLY, :3] = 0, slots, 0
    return Ledger(source, rule, is_squared, np.empty((slots, rows)), book, np.empty(rows))
