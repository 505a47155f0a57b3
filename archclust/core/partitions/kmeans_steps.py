"""The steps of k-means: adding a center, Lloyd's iteration and Hartigan's transfers."""

import math
from typing import NamedTuple

import numpy as np

from archclust.core import Floats
from archclust.core.row_blocks import RowBlocks, squared_distances
from archclust.core.runtime.compiling import ZERO, inlined, kernel
from archclust.core.runtime.random_numbers import Stream, uniform
from archclust.core.runtime.simd import (
    LANES,
    Vector,
    bits_less,
    first_lane,
    if_equal,
    if_less,
    lane_sum,
    load,
    spread,
    store,
    zeros,
)

#: A transfer must gain more than rounding could, or tied rows would move for ever.
_CLEAR_GAIN = 1 - 1e-11


class Partition(NamedTuple):
    """Clusters of `Rows`. The steps take `k` apart, as only the first clusters may be in use."""

    labels: Floats  # [block, lane], floats so that they fit in lanes
    squares: Floats  # [block, lane], the squared distance to the row's own center
    centers: Floats  # [cluster, column]
    sizes: Floats  # [cluster], the sum of weights


@kernel
def new_partition(rows: RowBlocks, k: int) -> Partition:
    shape = rows.weights.shape
    centers = zeros((k, rows.values.shape[1]))
    return Partition(zeros(shape), zeros(shape), centers, zeros((k,)))


@kernel
def sum_of_squares(weights: Floats, squares: Floats) -> float:
    total = spread(0.0)
    for block in range(len(weights)):
        total = total + load(weights, (block,)) * load(squares, (block,))
    return lane_sum(total)


@inlined
def _draw_row(weights: Floats, squares: Floats, target: float) -> int:
    """The row at which the running sum of squares passes `target`."""
    block = 0
    while block < len(weights) - 1:
        share = lane_sum(load(weights, (block,)) * load(squares, (block,)))
        if target < share:
            break
        target -= share
        block += 1
    lane = 0
    for step in range(LANES - 1):
        target -= weights[block, step] * squares[block, step]
        lane += target >= 0 and weights[block, step + 1] > 0
    return block * LANES + lane


@kernel
def add_center(
    rows: RowBlocks, partition: Partition, cluster: int, trials: int, stream: Stream
) -> None:
    """Center a cluster on a row, and hand it the rows that it is nearest to.

    Of `trials` rows drawn in proportion to their squared distances, the one that lowers the sum
    of squares most is taken: greedy k-means++ (Arthur and Vassilvitskii 2007).
    """
    values, weights = rows
    labels, squares, centers, _ = partition
    total = sum_of_squares(weights, squares)
    best_row, least = 0, np.inf
    for _trial in range(trials):
        row = _draw_row(weights, squares, uniform(stream) * total)
        for column in range(values.shape[1]):
            centers[cluster, column] = values[row // LANES, column, row % LANES]
        left = spread(0.0)
        for block in range(len(weights) if trials > 1 else 0):
            new, old = squared_distances(values, block, centers, cluster), load(squares, (block,))
            left = left + load(weights, (block,)) * if_less(new, old, new, old)
        if lane_sum(left) < least:
            best_row, least = row, lane_sum(left)
    for column in range(values.shape[1]):
        centers[cluster, column] = values[best_row // LANES, column, best_row % LANES]
    for block in range(len(weights)):
        new, old = squared_distances(values, block, centers, cluster), load(squares, (block,))
        store(labels, (block,), if_less(new, old, cluster, load(labels, (block,))))
        store(squares, (block,), if_less(new, old, new, old))


@kernel
def seed_centers(
    rows: RowBlocks, partition: Partition, k: int, trials: int, stream: Stream
) -> None:
    """Begin afresh with k centers, the first of them on any row."""
    for block in range(len(rows.weights)):
        store(partition.squares, (block,), spread(1.0))
    add_center(rows, partition, ZERO, min(trials, 1), stream)
    assign(rows, partition, min(k, 1))
    for cluster in range(1, k):
        add_center(rows, partition, cluster, trials, stream)


@kernel
def greedy_trials(k: int) -> int:
    return 2 + int(math.log(k))


@kernel
def assign(rows: RowBlocks, partition: Partition, k: int) -> bool:
    """Give each row to its nearest center. Say whether any label changed."""
    values, weights = rows
    labels, squares, centers, _ = partition
    changed = 0
    for block in range(len(weights)):
        least, nearest = spread(np.inf), spread(0.0)
        for cluster in range(k):
            square = squared_distances(values, block, centers, cluster)
            nearest = if_less(square, least, cluster, nearest)
            least = if_less(square, least, square, least)
        moved = if_equal(nearest, load(labels, (block,)), 0.0, load(weights, (block,)))
        changed |= bits_less(0.0, moved)
        store(labels, (block,), nearest)
        store(squares, (block,), least)
    return changed != 0


@inlined
def _move(
    values: Floats, row: int, weight: float, centers: Floats, sizes: Floats, old: int, new: int
) -> None:
    """Update two clusters for a row that passes from one to the other."""
    sizes[old] -= weight
    sizes[new] += weight
    leaving, joining = weight / sizes[old], weight / sizes[new]
    for column in range(values.shape[1]):
        value = values[row // LANES, column, row % LANES]
        centers[old, column] -= (value - centers[old, column]) * leaving
        centers[new, column] += (value - centers[new, column]) * joining


@kernel
def recenter(rows: RowBlocks, partition: Partition, k: int) -> None:
    """Put each center at the mean of its rows. An empty cluster takes the worst-placed row."""
    values, weights = rows
    labels, squares, centers, sizes = partition
    for cluster in range(k):
        sizes[cluster] = 0.0
        for column in range(values.shape[1]):
            centers[cluster, column] = 0.0
    for block in range(len(weights)):
        for lane in range(LANES):
            owner, weight = np.uint32(labels[block, lane]), weights[block, lane]
            if weight > 0:
                sizes[owner] += weight
                for column in range(values.shape[1]):
                    centers[owner, column] += weight * values[block, column, lane]
    for cluster in range(k):
        for column in range(values.shape[1]):
            centers[cluster, column] /= max(sizes[cluster], 1.0)
    for cluster in range(k):
        if sizes[cluster] == 0:
            worst, largest = ZERO, -1.0
            for row in range(weights.size):
                at = row // LANES, row % LANES
                if 0 < weights[at] < sizes[int(labels[at])] and squares[at] > largest:
                    worst, largest = row, squares[at]
            at = worst // LANES, worst % LANES
            _move(values, worst, weights[at], centers, sizes, int(labels[at]), cluster)
            labels[at] = cluster


@kernel
def lloyd(rows: RowBlocks, partition: Partition, k: int, passes: int) -> bool:
    """Alternate nearest centers and means (Lloyd 1982). Say whether the labels came to rest."""
    for _ in range(passes):
        changed = assign(rows, partition, k)
        recenter(rows, partition, k)
        if not changed:
            return True
    return False


@inlined
def _offers(
    values: Floats,
    block: int,
    weight: Vector,
    label: Vector,
    centers: Floats,
    sizes: Floats,
    k: int,
) -> tuple[Vector, Vector, Vector, Vector]:
    """For each row of a block: its square, what leaving saves, and its cheapest other cluster.

    Per unit of weight w, leaving a cluster of size s saves d² s / (s - w), and joining one costs
    d² s / (s + w). The last two answers are that cost and that cluster.
    """
    own, own_size = spread(0.0), spread(0.0)
    cheapest, rival = spread(np.inf), label
    for cluster in range(k):
        square, size = squared_distances(values, block, centers, cluster), sizes[cluster]
        cost = if_equal(label, cluster, np.inf, square * size / (weight + size))
        own = if_equal(label, cluster, square, own)
        own_size = if_equal(label, cluster, size, own_size)
        rival = if_less(cost, cheapest, cluster, rival)
        cheapest = if_less(cost, cheapest, cost, cheapest)
    saving = if_less(weight, own_size, own * own_size / (own_size - weight), 0.0)
    return own, if_less(0.0, weight, saving, -np.inf), cheapest, rival


@kernel
def fill_margins(rows: RowBlocks, partition: Partition, k: int, margins: Floats) -> None:
    """What the best transfer of each row would cost, per unit of weight: negative for a gain."""
    values, weights = rows
    labels, squares, centers, sizes = partition
    for block in range(len(weights)):
        weight, label = load(weights, (block,)), load(labels, (block,))
        own, saving, cost, _ = _offers(values, block, weight, label, centers, sizes, k)
        store(squares, (block,), own)
        store(margins, (block,), cost - saving)


@inlined
def _gains(
    values: Floats, row: int, weight: float, centers: Floats, sizes: Floats, old: int, new: int
) -> bool:
    """Whether the transfer still pays, after those of the rows before it."""
    own = other = 0.0
    for column in range(values.shape[1]):
        value = values[row // LANES, column, row % LANES]
        own += (value - centers[old, column]) ** 2
        other += (value - centers[new, column]) ** 2
    cost = other * sizes[new] * (sizes[old] - weight)
    saving = own * sizes[old] * (sizes[new] + weight)
    return sizes[old] > weight and cost < saving * _CLEAR_GAIN


@kernel
def hartigan(rows: RowBlocks, partition: Partition, k: int, passes: int) -> bool:
    """Move single rows while that lowers the sum of squares (Hartigan 1975, chapter 4).

    A block is screened at once, and only its promising rows are then taken in turn. Say whether
    the rows came to rest; only then are the partition's squares up to date.
    """
    values, weights = rows
    labels, squares, centers, sizes = partition
    quiet_blocks = 0
    for _ in range(passes):
        for block in range(len(weights)):
            weight, label = load(weights, (block,)), load(labels, (block,))
            own, saving, cost, rival = _offers(values, block, weight, label, centers, sizes, k)
            promising = bits_less(cost, saving)
            quiet_blocks += 1
            store(squares, (block,), rival)  # Borrowed, to read single lanes.
            while promising:
                lane = first_lane(promising)
                promising &= promising - 1
                row, old, new = block * LANES + lane, labels[block, lane], squares[block, lane]
                if _gains(values, row, weights[block, lane], centers, sizes, int(old), int(new)):
                    _move(values, row, weights[block, lane], centers, sizes, int(old), int(new))
                    labels[block, lane] = new
                    quiet_blocks = 0
            store(squares, (block,), own)
            if quiet_blocks == len(weights):
                return True
    return False
