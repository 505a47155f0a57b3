"""Clusters known only by their distances.

Updating a matrix's columns is slow, because they lie across memory. So a merge writes one row,
and the others catch up with the log of merges when they are next read. A single row's distances
are read from the source when they are needed, so at most half of the matrix is ever held.
"""

import math
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distances import Source, fill_distances, require_matrix
from archclust.core.hierarchy.linkages import WARD, to_union, ward_factor
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.simd import first_place, greatest, least

#: The lines of `Ledger.book`: two by a cluster's name, two by merge, and three of slots.
_SLOT, _READ_AT, _LOW, _HIGH, _FREE, _GUEST, _TALLY = range(7)
#: The cells of the tally: merges made, free slots, and single rows read.
_MADE, _FREE_SLOTS, _GUESTS = range(3)
#: The lines of `Ledger.amounts`: by name its equal rows and its size, and three by merge.
_COUNT, _SIZE, _COST, _LOW_SIZE, _HIGH_SIZE = range(5)
#: So many single rows keep their distances, since a row that was read is soon read again.
_MOST_GUESTS = 16
_BLOCK = 256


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
            kept[i] = to_union(rule, kept[i], other[i], cost, low_size, high_size, sizes[i])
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
        distances[low] = to_union(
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


def _slots(rows: int) -> int:
    return rows // 2 + _MOST_GUESTS + 1


def require_ledger(rows: int) -> None:
    """Raise `InputError` unless the ledger of so many distinct rows fits in the free memory."""
    require_matrix(rows, 8 * _slots(rows) * rows)


def open_ledger(source: Source, counts: Floats, rule: int, is_squared: bool) -> Ledger:
    """Start with each row as a cluster of `counts` equal rows."""
    rows, slots = source.size, _slots(source.size)
    require_ledger(rows)
    book, amounts = np.empty((7, max(rows, slots)), dtype=np.int64), np.empty((5, rows))
    weighs_repeats = _open_book(book, amounts, counts, slots) and rule == WARD
    return Ledger(source, rule, is_squared, weighs_repeats, np.empty((slots, rows)), book, amounts)
