"""k-means on many rows: a sample for the starts, and transfers along the borders only."""

from collections.abc import Callable

import numpy as np

from archclust.core.compiled import Floats, Integers, kernel
from archclust.core.draws import new_stream, uniform
from archclust.core.kmeans_steps import (
    Partition,
    assign,
    fill_margins,
    hartigan,
    new_partition,
    recenter,
    seed_centers,
    sum_of_squares,
)
from archclust.core.lanes import LANES
from archclust.core.threads import map_threads
from archclust.core.weighted_rows import Rows, take_rows
from archclust.progress import task

#: The work, in the units of `pass_work`, that takes a few tenths of a second.
WORK_PER_CALL = 4 * 10**9
_BORDER_SHARE = 1 / 16
_BORDER_PASSES = 40


def pass_work(rows: Rows, k: int) -> int:
    """The cost of comparing every row with every center."""
    return rows.weights.size * k * (rows.values.shape[1] + 6)


def passes_per_call(rows: Rows, k: int) -> int:
    return max(1, WORK_PER_CALL // pass_work(rows, k + 8))


def sections(rows: Rows, k: int) -> list[slice]:
    """Runs of blocks that are each worth handing to a thread."""
    blocks = len(rows.weights)
    length = -(-blocks // (1 + pass_work(rows, k) // 10**7))
    return [slice(start, start + length) for start in range(0, blocks, length)]


@kernel
def _draw_sample(rows: Rows, k: int, size: int, seed: int) -> Floats:
    """For each row, the number of rows that it stands for: 0 when it is left out."""
    stream, rough = new_stream(seed), new_partition(rows, k)
    seed_centers(rows, rough, k, min(k, 1), stream)
    recenter(rows, rough, k)
    total = max(sum_of_squares(rows.weights, rough.squares), 1e-300)
    multiples = np.zeros(rows.weights.shape)
    for block in range(len(multiples)):
        for lane in range(LANES):
            peers = rough.sizes[int(rough.labels[block, lane])]
            share = (rough.squares[block, lane] / total + 1 / (k * peers)) / 2
            multiple = max(1.0, np.floor(1 / (size * share * rows.weights[block, lane])))
            if uniform(stream) * multiple < 1:
                multiples[block, lane] = multiple
    return multiples


def rows_for_starts(rows: Rows, k: int, seed: int) -> Rows:
    """The rows themselves, or of many a weighted sample with the same expected sums of squares.

    Rows that are remote or in a small group are drawn more often, so that no such group is
    missed: a coreset by sensitivity sampling (Feldman and Langberg 2011).
    """
    size = max(8000, 200 * k)
    if rows.weights.size <= 3 * size:
        return rows
    multiples = _draw_sample(rows, k, size, seed).ravel()
    places = np.flatnonzero(multiples)
    sample = take_rows(rows, places)
    sample.weights.ravel()[: len(places)] *= multiples[places]
    return sample


def _in_sections(
    step: Callable[[Rows, Partition, slice], object],
    rows: Rows,
    partition: Partition,
    threads: int | None,
) -> None:
    """Share a step that leaves the centers alone among threads."""

    def run(part: slice) -> None:
        section = partition._replace(labels=partition.labels[part], squares=partition.squares[part])
        step(rows.section(part), section, part)

    map_threads(run, sections(rows, len(partition.sizes)), threads)


def partition_around(rows: Rows, centers: Floats, threads: int | None) -> Partition:
    """Each row with its nearest center."""
    k = len(centers)
    partition = new_partition(rows, k)
    partition.centers[:] = centers
    _in_sections(lambda some, theirs, _: assign(some, theirs, k), rows, partition, threads)
    return partition


def find_margins(rows: Rows, partition: Partition, threads: int | None) -> Floats:
    """The cost of each row's best transfer. Also brings the partition's squares up to date."""
    k, margins = len(partition.sizes), np.empty_like(rows.weights)
    _in_sections(
        lambda some, theirs, part: fill_margins(some, theirs, k, margins[part]),
        rows,
        partition,
        threads,
    )
    return margins.ravel()


def _border(margins: Floats) -> Integers:
    """The rows that would gain by a transfer, and those that come closest."""
    glimpse = np.sort(margins[:: max(1, len(margins) // 2000) | 1])
    limit = glimpse[int(len(glimpse) * _BORDER_SHARE)]
    return np.flatnonzero(margins <= max(limit, 0.0))


def transfer_on_borders(rows: Rows, partition: Partition, rounds: int, threads: int | None) -> bool:
    """Reach the same kind of rest as `hartigan`, looking at most rows only once a round."""
    k, labels = len(partition.sizes), partition.labels.ravel()
    with task("Refining k-means", rounds) as advance:
        for _ in range(rounds):
            places = _border(find_margins(rows, partition, threads))
            border = take_rows(rows, places)
            theirs = new_partition(border, k)
            theirs = theirs._replace(centers=partition.centers, sizes=partition.sizes)
            border_labels = theirs.labels.ravel()[: len(places)]
            border_labels[:] = labels[places]
            if not len(places) or hartigan(border, theirs, k, 1):
                return True
            hartigan(border, theirs, k, min(_BORDER_PASSES, passes_per_call(border, k)))
            labels[places] = border_labels
            advance(1)
    return False
