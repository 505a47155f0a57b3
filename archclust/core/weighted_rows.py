"""The distinct rows of a table with their counts, laid out in blocks of LANES rows."""

from typing import NamedTuple

import numpy as np

from archclust.core.compiled import Floats, Integers, kernel
from archclust.core.lanes import LANES, Lanes, inlined, load, spread
from archclust.core.repeats import match_rows
from archclust.errors import InputError, counted


class Rows(NamedTuple):
    """Row `r` is lane `r % LANES` of block `r // LANES`. Spare lanes have weight 0."""

    values: Floats  # [block, column, lane], less the first row
    weights: Floats  # [block, lane], whole numbers

    def section(self, blocks: slice) -> "Rows":
        return Rows(self.values[blocks], self.weights[blocks])


@kernel
def empty_rows(count: int, columns: int) -> Rows:
    blocks = (count + LANES - 1) // LANES
    return Rows(np.zeros((blocks, columns, LANES)), np.zeros((blocks, LANES)))


@kernel
def distinct_rows(points: Floats) -> tuple[Rows, Integers, int]:
    """The distinct rows, the place of each point among them, and their number.

    The first row is taken as the origin, which keeps the precision of large coordinates.
    """
    slots = 4
    while slots < 2 * len(points):
        slots *= 2
    places, counts = np.empty(len(points), np.int64), np.zeros(len(points))
    count = match_rows(points.T, np.zeros(slots, np.int32), places, counts)
    rows = empty_rows(count, points.shape[1])
    place = 0
    for row in range(len(points)):
        if places[row] == row:
            places[row], rows.weights[place // LANES, place % LANES] = place, counts[row]
            for column in range(points.shape[1]):
                offset = points[row, column] - points[0, column]
                rows.values[place // LANES, column, place % LANES] = offset
            place += 1
        else:
            places[row] = places[places[row]]
    return rows, places, count


def rows_to_cluster(points: Floats, k: int) -> tuple[Rows, Integers]:
    """The distinct rows and the place of each point among them, if there are enough for k."""
    rows, places, count = distinct_rows(np.require(points, np.float64, ["C", "W"]))
    if not 1 <= k <= count:
        raise InputError(f"Cannot make {k} clusters of {counted(count, 'distinct row')}.")
    return rows, places


@kernel
def take_rows(rows: Rows, places: Integers) -> Rows:
    values, weights = rows
    taken = empty_rows(len(places), values.shape[1])
    for row in range(len(places)):
        block, lane = places[row] // LANES, places[row] % LANES
        taken.weights[row // LANES, row % LANES] = weights[block, lane]
        for column in range(values.shape[1]):
            taken.values[row // LANES, column, row % LANES] = values[block, column, lane]
    return taken


@inlined
def squared_distances(values: Floats, block: int, centers: Floats, center: int) -> Lanes:
    """From each row of a block to one center."""
    even, odd, column = spread(0.0), spread(0.0), values.shape[1] - 1
    while column > 0:  # Two sums, so that neither waits for the other.
        gap = load(values, (block, column)) - centers[center, column]
        next_gap = load(values, (block, column - 1)) - centers[center, column - 1]
        even, odd, column = even + gap * gap, odd + next_gap * next_gap, column - 2
    if column == 0:
        gap = load(values, (block, 0)) - centers[center, 0]
        even = even + gap * gap
    return even + odd
