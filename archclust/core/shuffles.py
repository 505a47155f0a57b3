"""Shuffle rows within runs, and total the products of a fixed table and a shuffled one."""

import numpy as np

from archclust.core.compiled import Floats, Integers, kernel
from archclust.core.draws import new_stream, uniform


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
