"""Rows in blocks of sixteen, as the SIMD kernels of k-means, c-means and mixtures read them."""

import math
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.duplicates import match_rows
from archclust.core.runtime.compiling import inlined, kernel
from archclust.core.runtime.simd import CACHE_LINE, LANES, Vector, load, spread, zeros
from archclust.errors import InputError
from archclust.wording import counted


class RowBlocks(NamedTuple):
    """Row `r` is lane `r % LANES` of block `r // LANES`. Spare lanes have weight 0."""

    values: Floats  # [block, column, lane]
    weights: Floats  # [block, lane], whole numbers

    def section(self, blocks: slice) -> "RowBlocks":
        return RowBlocks(self.values[blocks], self.weights[blocks])


def _aligned_zeros(*shape: int) -> Floats:
    spare = np.zeros(math.prod(shape) + CACHE_LINE // 8)
    return spare[-spare.ctypes.data % CACHE_LINE // 8 :][: math.prod(shape)].reshape(shape)


def in_lanes(values: Floats) -> Floats:
    """A copy in which the last axis is folded into [block, lane], and filled up with zeros."""
    *others, rows = values.shape
    blocks = -(-rows // LANES)
    folded = _aligned_zeros(*others, blocks * LANES)
    folded[..., :rows] = values
    return folded.reshape(*others, blocks, LANES)


def as_blocks(points: Floats) -> RowBlocks:
    """All the rows, each with weight 1. Of a stack of tables, `values` is a stack too."""
    folded = in_lanes(points.mT).swapaxes(-2, -3)
    values = _aligned_zeros(*folded.shape)
    values[:] = folded
    return RowBlocks(values, in_lanes(np.ones(points.shape[-2])))


@kernel
def empty_rows(count: int, columns: int) -> RowBlocks:
    blocks = (count + LANES - 1) // LANES
    return RowBlocks(zeros((blocks, columns, LANES)), zeros((blocks, LANES)))


@kernel
def distinct_blocks(points: Floats) -> tuple[RowBlocks, Integers, int]:
    """The distinct rows, the place of each point among them, and their number.

    The first row is taken as the origin, which keeps the precision of large coordinates.
    """
    slots = 4
    while slots < 2 * len(points):
        slots *= 2
    places, counts = np.empty(len(points), np.int64), zeros((len(points),))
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


def rows_to_cluster(points: Floats, k: int) -> tuple[RowBlocks, Integers]:
    """The distinct rows and the place of each point among them, if there are enough for k."""
    rows, places, count = distinct_blocks(np.require(points, np.float64, ["C", "W"]))
    if not 1 <= k <= count:
        raise InputError(f"Cannot make {k} clusters of {counted(count, 'distinct row')}.")
    return rows, places


@kernel
def take_rows(rows: RowBlocks, places: Integers) -> RowBlocks:
    values, weights = rows
    taken = empty_rows(len(places), values.shape[1])
    for row in range(len(places)):
        block, lane = places[row] // LANES, places[row] % LANES
        taken.weights[row // LANES, row % LANES] = weights[block, lane]
        for column in range(values.shape[1]):
            taken.values[row // LANES, column, row % LANES] = values[block, column, lane]
    return taken


@inlined
def squared_distances(values: Floats, block: int, centers: Floats, center: int) -> Vector:
    """From each row of a block to one center."""
    even, odd, column = spread(0.0), spread(0.0), values.shape[1] - 1
    while column > 0:  # Two sums, so that neither waits for the other.
        offset = load(values, (block, column)) - centers[center, column]
        next_offset = load(values, (block, column - 1)) - centers[center, column - 1]
        even, odd, column = even + offset * offset, odd + next_offset * next_offset, column - 2
    if column == 0:
        offset = load(values, (block, 0)) - centers[center, 0]
        even = even + offset * offset
    return even + odd
