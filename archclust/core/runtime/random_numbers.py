"""Random numbers, permutations and presence tables inside kernels, from streams cheap to seed."""

import numpy as np
from numpy.typing import NDArray

from archclust.core import Booleans, Floats, Integers
from archclust.core.runtime.compiling import kernel

#: One 64-bit word of state, which each draw advances.
Stream = NDArray[np.uint64]


def start_seeds(seed: int, count: int) -> Integers:
    """A seed for each start, so that no start depends on the thread that runs it."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64).view(np.int64)


@kernel
def new_stream(seed: int) -> Stream:
    stream = np.empty(1, np.uint64)
    stream[0] = seed
    return stream


@kernel
def uniform(stream: Stream) -> float:
    """The next number in [0, 1), by SplitMix64 (Steele, Lea and Flood 2014)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    word = stream[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@kernel
def shuffled_orders(edges: Integers, seeds: Integers) -> Integers:
    """One order of the rows for each seed, in which each row stays between its two `edges`."""
    orders = np.empty((len(seeds), edges[-1]), np.int64)
    for line in range(len(seeds)):
        stream, order = new_stream(seeds[line]), orders[line]
        for run in range(len(edges) - 1):
            first = edges[run]
            for row in range(first, edges[run + 1]):
                other = first + int(uniform(stream) * (row - first + 1))
                order[row] = order[other]
                order[other] = row
    return orders


@kernel
def random_subsets(rows: int, size: int, count: int, seed: int) -> Integers:
    """`count` draws of `size` different rows, each in a random order."""
    stream, order = new_stream(seed), np.arange(rows)
    subsets = np.empty((count, size), np.int64)
    for line in range(count):
        for place in range(size):
            other = place + int(uniform(stream) * (rows - place))
            order[place], order[other] = order[other], order[place]
            subsets[line, place] = order[place]
    return subsets


@kernel
def add_products(
    rows: Integers, columns: Integers, values: Floats, other: Floats, orders: Integers, out: Floats
) -> None:
    """Add `sparse.T @ other[order]` to a line of `out` for each order.

    The sparse table is given by the row, column and value of its entries.
    """
    for line in range(len(orders)):
        for entry in range(len(rows)):
            row, column, value = orders[line, rows[entry]], columns[entry], values[entry]
            for feature in range(other.shape[1]):
                out[line, column, feature] += value * other[row, feature]


_TRADES_PER_ROW = 10


@kernel
def _trade(table: Booleans, trades: int, seed: int) -> None:
    """Curveball (Strona et al. 2014): two rows deal out anew what only one of them has."""
    stream = new_stream(seed)
    rows, columns = table.shape
    for _ in range(trades):
        first, second = table[int(uniform(stream) * rows)], table[int(uniform(stream) * rows)]
        unshared = owed = 0
        for column in range(columns):
            unshared += first[column] != second[column]
            owed += first[column] and not second[column]
        for column in range(columns):
            if first[column] != second[column]:
                first[column] = uniform(stream) * unshared < owed
                second[column] = not first[column]
                owed -= first[column]
                unshared -= 1


def with_same_margins(presence: Booleans, seeds: Integers) -> Booleans:
    """One shuffled table for each seed."""
    tables = np.repeat(np.ascontiguousarray(presence)[None], len(seeds), axis=0)
    for table, seed in zip(tables, seeds, strict=True):
        _trade(table, _TRADES_PER_ROW * len(presence) + 200, seed)
    return tables
