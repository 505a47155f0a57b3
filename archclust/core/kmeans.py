"""k-means: the partition with the least within-cluster sum of squares that many starts find."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from archclust.core.compiled import Floats, Integers, kernel
from archclust.core.draws import new_stream, start_seeds, uniform
from archclust.core.kmeans_large import (
    find_margins,
    partition_around,
    pass_work,
    passes_per_call,
    rows_for_starts,
    transfer_on_borders,
)
from archclust.core.kmeans_steps import (
    Partition,
    add_center,
    assign,
    greedy_trials,
    hartigan,
    lloyd,
    new_partition,
    recenter,
    seed_centers,
    sum_of_squares,
)
from archclust.core.lanes import LANES, ZERO
from archclust.core.threads import map_threads
from archclust.core.weighted_rows import Rows, distinct_rows, rows_to_cluster
from archclust.errors import InputError, choose, counted
from archclust.progress import task

#: Whether each algorithm makes Hartigan's transfers.
ALGORITHMS = {"hartigan": True, "lloyd": False}
_SWEEP_PASSES = ZERO + 100  # Not a literal, so that `hartigan` is compiled once.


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
def _best_start(rows: Rows, k: int, seeds: Integers, transfers: bool, passes: int) -> _Start:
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
    rows: Rows, k: int, seeds: Integers, transfers: bool, passes: int, threads: int | None
) -> list[_Start]:
    """The best start of each batch. A batch is one start, unless starts are very quick."""
    length = max(1, 2_000_000 // pass_work(rows, k + 8))
    batches = [seeds[first : first + length] for first in range(0, len(seeds), length)]
    run = partial(_best_start, rows, k, transfers=transfers, passes=passes)
    with task("Trying starts of k-means", len(batches)) as advance:
        return map_threads(run, batches, threads, advance)


def _relocate(rows: Rows, best: _Start, trials: int, seed: int, passes: int) -> _Start:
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
    rows: Rows, centers: Floats, transfers: bool, passes: int, threads: int | None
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
    rows: Rows,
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
    points : array of shape (n, d)
    k : int
    seed : int
    starts : int, optional
        Seedings by greedy k-means++. By default from 1,000 on small tables to 10 on large ones,
        after which the best is improved by relocating single centers.
    algorithm : {"hartigan", "lloyd"}
        Hartigan's transfers of single rows escape many partitions in which Lloyd's steps stop.
    initial_centers : array of shape (k, d), optional
        The one start to use.
    max_iterations : int
        The most passes over all rows. `converged` is false if they did not suffice.
    threads : int, optional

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


@kernel
def _sweep_table(
    points: Floats, ks: Integers, starts: int, seed: int, labels: NDArray[np.int16]
) -> None:
    rows, places, count = distinct_rows(points)
    stream, partition = new_stream(seed), new_partition(rows, max(1, min(ks[-1], count)))
    least = np.full(len(ks), np.inf)
    for _ in range(starts):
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
                hartigan(rows, partition, k, _SWEEP_PASSES)
            objective = sum_of_squares(rows.weights, partition.squares)
            if objective < least[step]:
                least[step] = objective
                for row in range(len(places)):
                    labels[step, row] = partition.labels[places[row] // LANES, places[row] % LANES]


@kernel
def sweep(tables: Floats, ks: Integers, starts: int, seeds: Integers) -> NDArray[np.int16]:
    """k-means of many tables at every k, as labels [table, k, row].

    Each start grows one partition through the ascending `ks`: it adds centers by greedy
    k-means++, and makes Hartigan's transfers at each k. That is quicker than starting each k
    afresh, and as good. Clusters beyond the number of distinct rows stay unused.
    """
    labels = np.zeros((len(tables), len(ks), tables.shape[1]), np.int16)
    for table in range(len(tables)):
        _sweep_table(tables[table], ks, starts, seeds[table], labels[table])
    return labels
