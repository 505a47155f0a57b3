"""FANNY: fuzzy clusters from any distance."""

from functools import partial

import numpy as np

from archclust.core.compiled import Floats, Integers, kernel
from archclust.core.distances import STORED, Source, distances_from, row_spans, square, stored
from archclust.core.draws import new_stream, start_seeds
from archclust.core.fuzzy import ROUGH_TOLERANCE, FuzzyFit, check_exponent, descend
from archclust.core.kmedoids import kmedoids
from archclust.core.lanes import ZERO
from archclust.core.medoid_swaps import add_drawn, new_medoids
from archclust.core.threads import map_threads
from archclust.progress import task

#: Up to this many rows (128 MB), distances are kept between iterations.
_KEPT_ROWS = 4000


@kernel
def _weigh_distances(source: Source, weights: Floats, first: int, last: int, out: Floats) -> None:
    """The weighted sum of distances from each of the rows `first:last` to each cluster."""
    buffer = np.empty(source.size)
    for row in range(first, last):
        distances = distances_from(source, row, ZERO, source.size, buffer)
        for cluster in range(len(weights)):
            total = 0.0
            for other in range(source.size):
                total += weights[cluster, other] * distances[other]
            out[cluster, row] = total


def _step(
    source: Source,
    spans: list[tuple[int, int]],
    exponent: float,
    threads: int | None,
    membership: Floats,
) -> tuple[float, Floats]:
    """The objective of `membership[cluster, row]`, and the memberships that its slope calls for."""
    membership = np.maximum(membership, 0.0)
    weights = (membership / membership.sum(axis=0)) ** exponent
    sizes = weights.sum(axis=1, keepdims=True)
    weights /= np.maximum(sizes, 1e-300)
    means = np.empty_like(weights)
    map_threads(lambda span: _weigh_distances(source, weights, *span, means), spans, threads)
    spreads = (weights * means).sum(axis=1, keepdims=True) / 2
    slopes = means - spreads
    least = slopes.min(axis=0)
    # A row whose slope is not positive belongs wholly to that cluster.
    ratios = np.divide(least, slopes, (slopes == least) * 1.0, where=least > 0)
    shares = ratios ** (1 / (exponent - 1))
    return float((sizes * spreads).sum()), shares / shares.sum(axis=0)


def _drawn_labels(source: Source, k: int, seed: int) -> Integers:
    medoids = new_medoids(source.size, k)
    add_drawn(source, medoids, 0, k, new_stream(seed))
    return medoids.labels


def fanny(
    source: Source,
    k: int,
    *,
    exponent: float = 2.0,
    seed: int = 0,
    starts: int | None = None,
    max_iterations: int = 1000,
    tolerance: float = 1e-9,
    threads: int | None = None,
) -> FuzzyFit:
    """Fuzzy clusters by FANNY (Kaufman and Rousseeuw 1990, chapter 4).

    Minimizes the sum over clusters v of ``sum_ij w_iv w_jv d_ij / (2 sum_j w_jv)``, where `w` is
    the membership raised to `exponent`.

    Parameters
    ----------
    source : Source
    k : int
    exponent : float
        Above 1. Near 1 the clusters are hard; too high, and they merge (see `fuzzy.collapsed`).
    seed : int
    starts : int, optional
        The first is from k-medoids, the others from random rows. By default from 20 on small
        tables to 1 on large ones.
    max_iterations : int
    tolerance : float
        The change of a membership that counts as rest.
    threads : int, optional
    """
    check_exponent(exponent)
    if source.metric != STORED and source.size <= _KEPT_ROWS:
        source = stored(square(source, threads))
    starts = starts or int(np.clip(3e6 // source.size**2, 1, 20))
    spans = row_spans(source, source.size, source.size * (1 + k // 16))
    step, rough = partial(_step, source, spans, exponent, threads), max(tolerance, ROUGH_TOLERANCE)
    labels, found = kmedoids(source, k, seed=seed, starts=min(starts, 5), threads=threads)[0], []
    with task("Trying starts of FANNY", starts) as advance:
        for start, start_seed in enumerate(start_seeds(seed, starts)):
            labels = _drawn_labels(source, k, start_seed) if start else labels
            hard = (labels == np.arange(k)[:, None]) * 1.0
            found.append(descend(step, hard, rough, max_iterations))
            advance(1)
    best = min(found, key=lambda descent: descent.objective)
    if tolerance < rough:
        final = descend(step, best.state, tolerance, max_iterations - best.iterations + 1)
        best = final._replace(iterations=best.iterations + final.iterations - 1)
    return FuzzyFit(np.ascontiguousarray(best.state.T), *best[1:])
