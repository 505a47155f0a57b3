"""k-medoids: the k rows with the least sum of distances to the rows nearest to them."""

import math
from functools import partial
from itertools import cycle
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from archclust.core import Floats, Integers
from archclust.core.distances import (
    STORED,
    Source,
    distances_per_call,
    fill_distances,
    square,
    stored,
    subset,
)
from archclust.core.partitions.kmedoids_steps import (
    RUN,
    Medoids,
    Prospects,
    add_drawn,
    add_medoid,
    descend,
    lowest,
    new_medoids,
    new_prospects,
    screen,
    total,
    try_swap,
)
from archclust.core.runtime.compiling import ZERO, kernel
from archclust.core.runtime.random_numbers import new_stream, start_seeds
from archclust.core.runtime.threads import map_threads
from archclust.errors import InputError
from archclust.progress import task
from archclust.wording import counted

#: Up to this many rows, every start sees every row.
_SMALL = 2000
#: Beyond this many rows, the medoids are those of a sample of this size.
_LARGE = 30_000
#: A sample ranks starts only roughly, so this many are compared again on all rows.
_FINALISTS = 4
_SWEEP_SAMPLE = 320


class MedoidFit(NamedTuple):
    labels: Integers
    medoids: Integers
    objective: float
    starts: int
    sample_size: int | None


def _drawn_rows(size: int, count: int, seed: int) -> Integers:
    if size <= count:
        return np.arange(size)
    return np.sort(np.random.default_rng(seed).choice(size, count, replace=False))


def _in_memory(source: Source, rows: Integers, threads: int | None) -> Source:
    return stored(square(source if len(rows) == source.size else subset(source, rows), threads))


def _classic_start(source: Source, k: int) -> tuple[float, Integers]:
    """PAM as Kaufman and Rousseeuw (1990) give it: always the best addition, then the best swap."""
    medoids, prospects = new_medoids(source.size, k), new_prospects(source.size)
    buffer, count = np.empty(source.size + k), 1
    add_medoid(source, medoids, 0, int(source.values.sum(axis=1).argmin()))
    while True:
        screen(source, medoids, count, 0, source.size, 1, prospects)
        if count < k and prospects.added.min() < 0:
            add_medoid(source, medoids, count, lowest(prospects.added))
            count += 1
        elif not try_swap(source, medoids, count, lowest(prospects.swapped), buffer):
            return total(medoids.nearest), medoids.rows[:count]


def _random_start(source: Source, k: int, seed: int) -> tuple[float, Integers]:
    medoids = new_medoids(source.size, k)
    count = add_drawn(source, medoids, 0, k, new_stream(seed))
    descend(source, medoids, count, new_prospects(source.size))
    return total(medoids.nearest), medoids.rows[:count]


def _run_starts(source: Source, k: int, seeds: Integers, threads: int | None) -> list[Integers]:
    """The medoids that the starts reach on a small matrix, best first; of equals, the first."""
    found = [_classic_start(source, k)] if k * source.size**2 <= 5e8 else []
    with task("Trying starts of k-medoids", len(seeds)) as advance:
        run, threads = partial(_random_start, source, k), threads if source.size > 200 else 1
        found += map_threads(run, list(seeds[len(found) :]), threads, advance)
    ranked: list[tuple[float, Integers]] = []
    for objective, rows in found:
        if not any(math.isclose(objective, other, rel_tol=1e-12) for other, _ in ranked):
            ranked = sorted([*ranked, (objective, rows)], key=itemgetter(0))[:_FINALISTS]
    return [rows for _, rows in ranked]


def _try_best(source: Source, medoids: Medoids, k: int, labels: Integers, ranks: Floats) -> bool:
    """Try the rows of lowest rank under each label. Say whether any was swapped in."""
    order = np.lexsort((ranks, labels))
    places = np.arange(source.size) - np.searchsorted(labels[order], labels[order])
    buffer = np.empty(source.size + k)
    chosen = order[places < 3 + source.size // (40 * k)]
    return sum(try_swap(source, medoids, k, row, buffer) for row in chosen) > 0


def _screen_all(
    source: Source, medoids: Medoids, k: int, stride: int, threads: int | None
) -> Prospects:
    prospects = new_prospects(source.size)
    length = int(np.clip(30 * distances_per_call(source) // source.size, 16, RUN))
    firsts = range(0, source.size, length)

    def run(first: int) -> None:
        screen(source, medoids, k, first, min(first + length, source.size), stride, prospects)

    with task("Checking every row as a medoid", len(firsts)) as advance:
        map_threads(run, firsts, threads, advance)
    return prospects


def _refine(
    source: Source, k: int, finalists: list[Integers], seed: int, threads: int | None
) -> Integers:
    """Swap until no swap gains. A rough screen goes before each full one, which is then rare."""

    def carry_over(rows: Integers) -> tuple[Medoids, int]:
        medoids = new_medoids(source.size, k)
        for count, row in enumerate(rows):
            add_medoid(source, medoids, count, row)
        return medoids, add_drawn(source, medoids, len(rows), k, new_stream(seed))

    def improve(rows: Integers) -> tuple[float, Integers]:
        medoids, count = carry_over(rows)
        _try_best(source, medoids, count, medoids.labels, medoids.nearest)
        return total(medoids.nearest), medoids.rows[:count]

    medoids, k = carry_over(min(map_threads(improve, finalists, threads), key=itemgetter(0))[1])
    for stride in cycle([max(1, min(9, source.size // (40 * k))), 1]):
        _, swapped, replaced = _screen_all(source, medoids, k, stride, threads)
        if _try_best(source, medoids, k, replaced, swapped):
            while _try_best(source, medoids, k, replaced, swapped):
                pass
        elif stride == 1:
            break
    return medoids.rows[:k]


def _label(source: Source, rows: Integers, k: int) -> tuple[Integers, Integers, float]:
    """Give each row to its nearest medoid. Remote rows make up for medoids that a sample lacked."""
    labels, nearest = np.zeros(source.size, np.int64), np.full(source.size, np.inf)
    medoids, distances = np.resize(np.sort(rows), k), np.empty(source.size)
    for medoid in range(k):
        if medoid >= len(rows):
            if not nearest.any():
                raise InputError(
                    f"Cannot make {k} clusters: under this distance there "
                    f"{'is' if medoid == 1 else 'are'} only {counted(medoid, 'distinct row')}."
                )
            medoids[medoid] = nearest.argmax()
        fill_distances(source, medoids[medoid], 0, source.size, distances)
        labels[distances < nearest] = medoid
        np.minimum(nearest, distances, out=nearest)
    labels[medoids] = np.arange(k)  # With missing values, two medoids may be at no distance.
    return labels, medoids, float(nearest.sum())


def kmedoids(
    source: Source, k: int, *, seed: int = 0, starts: int | None = None, threads: int | None = None
) -> MedoidFit:
    """Choose k rows that minimize the sum of each row's distance to the nearest of them.

    Swaps follow FasterPAM (Schubert and Rousseeuw 2021). On small tables the first start is
    classic PAM, so that the answer is no worse than that. Above 2,000 rows the starts are tried
    on a sample, and the best is carried on with every row, without a matrix, until no swap gains.
    Above 30,000 rows of features, the medoids are those of a sample of that size, as in CLARA,
    and `sample_size` says so.

    Parameters
    ----------
    starts : int, optional
        By default from 200 on small tables to 10 on large ones.

    Examples
    --------
    >>> from archclust.core.distances import computed
    >>> kmedoids(computed(np.array([[0.0], [1], [2], [10], [11], [12]])), 2).medoids
    array([1, 4])
    """
    sampled = source.size > _LARGE and source.metric != STORED
    pool = _drawn_rows(source.size, _LARGE if sampled else source.size, seed)
    searched = subset(source, pool) if sampled else source
    few = _SMALL if source.size <= _SMALL else int(np.clip(150 * k, _SMALL // 2, _SMALL))
    tried = _drawn_rows(searched.size, few, seed)
    starts = starts or int(np.clip(4e7 // source.size**2, 10, 200))
    seeds = start_seeds(seed, starts)
    finalists = _run_starts(_in_memory(searched, tried, threads), k, seeds, threads)
    rows = finalists[0]
    if len(tried) < searched.size:
        rows = _refine(searched, k, [tried[own] for own in finalists], seeds[0], threads)
    return MedoidFit(*_label(source, pool[rows], k), starts, _LARGE if sampled else None)


@kernel
def _grow(source: Source, ks: Integers, starts: int, seed: int) -> Integers:
    """The best medoids for each k, padded with -1.

    Each start grows one set through `ks`: the first by the best additions, the others by chance.
    """
    medoids, prospects = new_medoids(source.size, ks[-1]), new_prospects(source.size)
    best, least = np.full((len(ks), ks[-1]), -1), np.full(len(ks), np.inf)
    stream = new_stream(seed)
    for start in range(starts):
        k = ZERO
        for step in range(len(ks)):
            if start == 0 and k > 0 and prospects.added[lowest(prospects.added)] < 0:
                add_medoid(source, medoids, k, lowest(prospects.added))
                k += 1
            k = add_drawn(source, medoids, k, ks[step], stream)
            descend(source, medoids, k, prospects)
            if total(medoids.nearest) < least[step]:
                least[step] = total(medoids.nearest)
                for medoid in range(ks[-1]):
                    best[step, medoid] = medoids.rows[medoid] if medoid < k else -1
    return best


@kernel
def _label_sets(source: Source, sets: Integers) -> NDArray[np.int16]:
    """Labels by the nearest medoid of each set. Medoids kept from the last set are read once."""
    labels = np.zeros((len(sets), source.size), np.int16)
    distances, nearest = np.empty((sets.shape[1], source.size)), np.empty(source.size)
    for step in range(len(sets)):
        for medoid in range(sets.shape[1]):
            row = sets[step, medoid]
            if row < 0:
                break
            if step == 0 or row != sets[step - 1, medoid]:
                fill_distances(source, row, ZERO, source.size, distances[medoid])
            for other in range(source.size):
                new, old = distances[medoid, other], nearest[other] if medoid else np.inf
                labels[step, other] = medoid if new < old else labels[step, other]
                nearest[other] = min(new, old)
    return labels


@kernel
def _fill_square(source: Source, matrix: Floats) -> None:
    """Like `distances.square`, for a matrix so small that Python's share of the time counts."""
    for row in range(source.size):
        fill_distances(source, row, ZERO, source.size, matrix[row])


def sweep(source: Source, ks: Integers, starts: int, seed: int) -> NDArray[np.int16]:
    """k-medoids at every k of the ascending `ks`, as labels [k, row].

    Beyond 320 rows the medoids are chosen within a sample. Clusters beyond the number of distinct
    rows stay unused.
    """
    ks, seed = np.asarray(ks, np.int64), int(seed)
    tried = _drawn_rows(source.size, max(_SWEEP_SAMPLE, 10 * int(ks[-1])), seed % 2**64)
    matrix = np.empty((len(tried), len(tried)))
    _fill_square(source if len(tried) == source.size else subset(source, tried), matrix)
    sets = _grow(stored(matrix), ks, starts, seed % 2**63)
    return _label_sets(source, np.where(sets < 0, -1, tried[sets]))
