"""k-means: the partition with the least within-cluster sum of squares that many starts find.

On many rows the starts use a sample, and transfers are tried only along the borders.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from archclust.core import Floats, Integers
from archclust.core.partitions.kmeans_steps import (
    Partition,
    add_center,
    assign,
    fill_margins,
    greedy_trials,
    hartigan,
    lloyd,
    new_partition,
    recenter,
    seed_centers,
    sum_of_squares,
)
from archclust.core.row_blocks import RowBlocks, distinct_blocks, rows_to_cluster, take_rows
from archclust.core.runtime.compiling import ZERO, kernel
from archclust.core.runtime.random_numbers import new_stream, start_seeds, uniform
from archclust.core.runtime.simd import LANES, zeros
from archclust.core.runtime.threads import map_threads
from archclust.errors import InputError, choose
from archclust.progress import task
from archclust.wording import counted

#: The work, in the units of `pass_work`, that takes a few tenths of a second.
WORK_PER_CALL = 4 * 10**9
_BORDER_SHARE = 1 / 16
_BORDER_PASSES = 40
#: Whether each algorithm makes Hartigan's transfers.
ALGORITHMS = {"hartigan": True, "lloyd": False}
_ROUGH_PASSES = ZERO + 100  # Not a literal, so that `hartigan` is compiled once.
#: The rows for each cluster in the sample of `rough_labels`.
_ROUGH_ROWS = 80


def pass_work(rows: RowBlocks, k: int) -> int:
    """The cost of comparing every row with every center."""
    return rows.weights.size * k * (rows.values.shape[1] + 6)


def passes_per_call(rows: RowBlocks, k: int) -> int:
    return max(1, WORK_PER_CALL // pass_work(rows, k + 8))


def sections(rows: RowBlocks, k: int) -> list[slice]:
    """Runs of blocks that are each worth handing to a thread."""
    blocks = len(rows.weights)
    length = -(-blocks // (1 + pass_work(rows, k) // 10**7))
    return [slice(start, start + length) for start in range(0, blocks, length)]


@kernel
def _draw_sample(rows: RowBlocks, k: int, size: int, seed: int) -> Floats:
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


def rows_for_starts(rows: RowBlocks, k: int, seed: int, size: int | None = None) -> RowBlocks:
    """The rows themselves, or of many a weighted sample with the same expected sums of squares.

    Rows that are remote or in a small group are drawn more often, so that no such group is
    missed: a coreset by sensitivity sampling (Feldman and Langberg 2011).
    """
    size = size or max(8000, 200 * k)
    if rows.weights.size <= 3 * size:
        return rows
    multiples = _draw_sample(rows, k, size, seed).ravel()
    places = np.flatnonzero(multiples)
    sample = take_rows(rows, places)
    sample.weights.ravel()[: len(places)] *= multiples[places]
    return sample


def _in_sections(
    step: Callable[[RowBlocks, Partition, slice], object],
    rows: RowBlocks,
    partition: Partition,
    threads: int | None,
) -> None:
    """Share a step that leaves the centers alone among threads."""

    def run(part: slice) -> None:
        section = partition._replace(labels=partition.labels[part], squares=partition.squares[part])
        step(rows.section(part), section, part)

    map_threads(run, sections(rows, len(partition.sizes)), threads)


def partition_around(rows: RowBlocks, centers: Floats, threads: int | None) -> Partition:
    """Each row with its nearest center."""
    k = len(centers)
    partition = new_partition(rows, k)
    partition.centers[:] = centers
    _in_sections(lambda some, theirs, _: assign(some, theirs, k), rows, partition, threads)
    return partition


def find_margins(rows: RowBlocks, partition: Partition, threads: int | None) -> Floats:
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


def transfer_on_borders(
    rows: RowBlocks, partition: Partition, rounds: int, threads: int | None
) -> bool:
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


class KMeansFit(NamedTuple):
    labels: Integers
    centers: Floats
    objective: float
    converged: bool
    starts: int


class _Start(NamedTuple):
    objective: float
    converged: bool
    partition: Partition


@kernel
def _best_start(rows: RowBlocks, k: int, seeds: Integers, transfers: bool, passes: int) -> _Start:
    best, trial = new_partition(rows, k), new_partition(rows, k)
    least, best_converged = np.inf, False
    for start in range(len(seeds)):
        seed_centers(rows, trial, k, greedy_trials(k), new_stream(seeds[start]))
        recenter(rows, trial, k)
        converged = hartigan(rows, trial, k, passes) if transfers else lloyd(rows, trial, k, passes)
        objective = sum_of_squares(rows.weights, trial.squares)
        if objective < least or start == 0:
            best, trial, least, best_converged = trial, best, objective, converged
    return _Start(least, best_converged, best)


def _run_starts(
    rows: RowBlocks, k: int, seeds: Integers, transfers: bool, passes: int, threads: int | None
) -> list[_Start]:
    """The best start of each batch. A batch is one start, unless starts are very quick."""
    length = max(1, 2_000_000 // pass_work(rows, k + 8))
    batches = [seeds[first : first + length] for first in range(0, len(seeds), length)]
    run = partial(_best_start, rows, k, transfers=transfers, passes=passes)
    with task("Trying starts of k-means", len(batches)) as advance:
        return map_threads(run, batches, threads, advance)


def _relocate(rows: RowBlocks, best: _Start, trials: int, seed: int, passes: int) -> _Start:
    """Move one center at a time to where it is most wanted, and keep each gain.

    With many clusters this finds what more starts would not (Fränti 2018, random swap).
    """
    k, stream = len(best.partition.sizes), new_stream(seed)
    trial = new_partition(rows, k)
    with task("Relocating centers", trials) as advance:
        for _ in range(trials):
            trial.centers[:] = best.partition.centers
            trial.centers[int(uniform(stream) * k)] = trial.centers[-1]
            assign(rows, trial, k - 1)
            add_center(rows, trial, k - 1, greedy_trials(k), stream)
            recenter(rows, trial, k)
            converged = hartigan(rows, trial, k, passes)
            objective = sum_of_squares(rows.weights, trial.squares)
            if converged and objective < best.objective * (1 - 1e-12):
                best, trial = _Start(objective, converged, trial), best.partition
            advance(1)
    return best


def _refine(
    rows: RowBlocks, centers: Floats, transfers: bool, passes: int, threads: int | None
) -> tuple[Partition, bool]:
    """Go on from given centers, in calls short enough to be interrupted."""
    k, partition = len(centers), partition_around(rows, centers, threads)
    recenter(rows, partition, k)
    if transfers:
        return partition, transfer_on_borders(rows, partition, passes, threads)
    step = passes_per_call(rows, k)
    with task("Refining k-means", passes) as advance:
        for done in range(0, passes, step):
            if lloyd(rows, partition, k, min(step, passes - done)):
                return partition, True
            advance(step)
    return partition, False


def _search(
    rows: RowBlocks,
    k: int,
    seeds: Integers,
    relocations: int,
    transfers: bool,
    passes: int,
    threads: int | None,
) -> tuple[Partition, bool]:
    """The best of the starts. The first seed serves the sample and the relocations."""
    tried = rows_for_starts(rows, k, seeds[0])
    sampled = tried is not rows
    brief = min(passes, max(5, 3 * passes_per_call(tried, k)))
    found = _run_starts(tried, k, seeds[1:], transfers, brief, threads)
    found.sort(key=lambda start: start.objective)
    if sampled:  # On a sample they cost little beside the passes over all rows.
        relocations = max(relocations, min(2 * k, 4 * (len(seeds) - 1)))
    if transfers and k > 4:
        found[0] = _relocate(tried, found[0], relocations, seeds[0], brief)

    def on_all_rows(start: _Start) -> float:
        around = partition_around(rows, start.partition.centers, threads)
        return sum_of_squares(rows.weights, around.squares)

    best = min(found[:4], key=on_all_rows) if sampled else found[0]
    if sampled or (brief < passes and not best.converged):
        return _refine(rows, best.partition.centers, transfers, passes, threads)
    return best.partition, best.converged


def kmeans(
    points: Floats,
    k: int,
    *,
    seed: int = 0,
    starts: int | None = None,
    algorithm: str = "hartigan",
    initial_centers: Floats | None = None,
    max_iterations: int = 300,
    threads: int | None = None,
) -> KMeansFit:
    """Split rows into exactly k clusters, minimizing the sum of squared distances to their means.

    Equal rows are clustered as one weighted row, and so are never split. Above 24,000 distinct
    rows (and 600 per cluster) the starts are tried on a weighted sample, and the best is carried
    on with every row until no row would move.

    Parameters
    ----------
    starts : int, optional
        Seedings by greedy k-means++. By default from 1,000 on small tables to 10 on large ones,
        after which the best is improved by relocating single centers.
    algorithm : {"hartigan", "lloyd"}
        Hartigan's transfers of single rows escape many partitions in which Lloyd's steps stop.
    initial_centers : array of shape (k, d), optional
        The one start to use.
    max_iterations : int
        The most passes over all rows. `converged` is false if they did not suffice.

    Examples
    --------
    >>> kmeans(np.array([[0.0], [1.0], [10.0], [11.0]]), 2).objective
    1.0
    """
    transfers = choose(ALGORITHMS, algorithm, "k-means algorithm")
    rows, places = rows_to_cluster(points, k)
    if initial_centers is None:
        affordable = int(np.clip(300_000_000 // pass_work(rows, k), 10, 1000))
        relocations = 0 if starts else min(affordable, k * k)
        starts = starts or affordable
        seeds = start_seeds(seed, starts + 1)
        partition, converged = _search(
            rows, k, seeds, relocations, transfers, max_iterations, threads
        )
    else:
        if np.shape(initial_centers) != (k, points.shape[1]):
            raise InputError(f"Give {k} starting centers of {counted(points.shape[1], 'value')}.")
        starts, centers = 1, initial_centers - points[0]
        partition, converged = _refine(rows, centers, transfers, max_iterations, threads)
    recenter(rows, partition, k)  # Sheds the rounding that transfers pile up.
    find_margins(rows, partition, threads)
    labels = partition.labels.ravel().astype(np.int64)[places]
    objective = sum_of_squares(rows.weights, partition.squares)
    return KMeansFit(labels, partition.centers + points[0], objective, converged, starts)


def rough_labels(points: Floats, k: int, seed: int, starts: int) -> Integers:
    """A start for another method: the best k-means of a small sample, extended to all rows."""
    (rows, places), seeds = rows_to_cluster(points, k), start_seeds(seed, starts + 1)
    tried = rows_for_starts(rows, k, seeds[0], _ROUGH_ROWS * k)
    partition = _best_start(tried, k, seeds[1:], True, _ROUGH_PASSES).partition
    if tried is not rows:
        partition = partition_around(rows, partition.centers, 1)
    return partition.labels.ravel().astype(np.int64)[places]


@kernel
def _sweep(
    tables: Floats, ks: Integers, starts: int, seeds: Integers, labels: NDArray[np.int16]
) -> None:
    least = zeros((len(ks),))
    for table in range(len(tables)):
        rows, places, count = distinct_blocks(tables[table])
        stream, partition = new_stream(seeds[table]), new_partition(rows, min(ks[-1], count))
        for start in range(starts):
            k = min(count, 1)
            assign(rows, partition, k)
            recenter(rows, partition, k)
            assign(rows, partition, k)
            for step in range(len(ks)):
                if k < min(ks[step], count):
                    while k < min(ks[step], count):
                        add_center(rows, partition, k, greedy_trials(k + 1), stream)
                        k += 1
                    recenter(rows, partition, k)
                    hartigan(rows, partition, k, _ROUGH_PASSES)
                objective = sum_of_squares(rows.weights, partition.squares)
                if start == 0 or objective < least[step]:
                    least[step] = objective
                    for row in range(len(places)):
                        block, lane = places[row] // LANES, places[row] % LANES
                        labels[table, step, row] = partition.labels[block, lane]


def sweep(tables: Floats, ks: Integers, starts: int, seeds: Integers) -> NDArray[np.int16]:
    """k-means of many tables at every k, as labels [table, k, row].

    Each start grows one partition through the ascending `ks`: it adds centers by greedy
    k-means++, and makes Hartigan's transfers at each k. That is quicker than starting each k
    afresh, and as good. Clusters beyond the number of distinct rows stay unused.
    """
    labels = np.zeros((len(tables), len(ks), tables.shape[1]), np.int16)
    _sweep(tables, ks, starts, seeds, labels)
    return labels
