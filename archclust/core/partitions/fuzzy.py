"""Fuzzy clusters: c-means around centers, FANNY from any distance, and the iteration of both."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distances import STORED, Source, distances_from, row_spans, square, stored
from archclust.core.partitions.kmeans import pass_work, rows_for_starts, sections
from archclust.core.partitions.kmeans_steps import (
    greedy_trials,
    new_partition,
    recenter,
    seed_centers,
)
from archclust.core.partitions.kmedoids import kmedoids
from archclust.core.partitions.kmedoids_steps import add_drawn, new_medoids
from archclust.core.row_blocks import RowBlocks, rows_to_cluster, squared_distances
from archclust.core.runtime.compiling import ZERO, inlined, kernel
from archclust.core.runtime.random_numbers import new_stream, start_seeds
from archclust.core.runtime.simd import (
    LANES,
    Vector,
    if_less,
    lane_sum,
    load,
    power,
    spread,
    store,
    zeros,
)
from archclust.core.runtime.threads import map_threads, repeated_map
from archclust.errors import InputError
from archclust.progress import task

#: Starts are compared once they are this close to rest; only the best goes further.
ROUGH_TOLERANCE = 1e-4
#: Gives the objective of a state, and the state that one iteration leads to.
Step = Callable[[Floats], tuple[float, Floats]]

_ROUNDING = 1 + 1e-12


class FuzzyFit(NamedTuple):
    """`labels` has the cluster of each row's largest membership."""

    labels: Integers
    membership: Floats
    objective: float
    converged: bool
    iterations: int


class Descent(NamedTuple):
    state: Floats
    objective: float
    converged: bool
    iterations: int


def check_exponent(exponent: float) -> None:
    if not 1 < exponent < np.inf:
        raise InputError(f"The fuzziness exponent must be a number above 1, not {exponent!r}.")


def descend(step: Step, state: Floats, tolerance: float, max_iterations: int) -> Descent:
    """Iterate until no entry of the state would move by more than `tolerance`.

    Fuzzy iterations creep, so after every two the path is extrapolated, and the leap is kept if
    it lowers the objective (SQUAREM; Varadhan and Roland 2008).
    """
    (objective, following), iterations, longest = step(state), 1, 2.0
    with task("Refining memberships", max_iterations) as advance:
        while True:
            move, before = following - state, iterations
            converged = bool(np.abs(move).max() <= tolerance)
            if converged or iterations >= max_iterations:
                return Descent(state, objective, converged, iterations)
            lower, after = step(following)
            iterations += 1
            if lower > objective * _ROUNDING:  # Some distances make a full step overshoot.
                following = state + move / 2
                continue
            origin, bend = state, after - following - move
            state, objective, following = following, lower, after
            stretch = min(longest, np.sqrt((move**2).sum() / max((bend**2).sum(), 1e-300)))
            if stretch > 1 and iterations + 2 <= max_iterations:
                _, landing = step(origin + 2 * stretch * move + stretch**2 * bend)
                lower, after = step(landing)
                iterations += 2
                if lower <= objective * _ROUNDING:
                    state, objective, following = landing, lower, after
                    longest = max(longest, 3 * stretch)
                else:
                    longest = max(2.0, stretch / 3)
            advance(iterations - before)


def partition_coefficient(membership: Floats) -> float:
    """Dunn's coefficient, the mean over rows of the sum of squared memberships.

    It runs from 1/k, when every row is shared equally, to 1 for a hard partition.

    Examples
    --------
    >>> partition_coefficient(np.array([[1.0, 0.0], [0.5, 0.5]]))
    0.75
    """
    return float(np.einsum("ij,ij", membership, membership) / len(membership))


def cross_products(left: Floats, right: Floats) -> Floats:
    """`left.T @ right`, in pieces too small for BLAS's threads, which would spin on afterwards."""
    step = max(2**17 // max(left.shape[1] * right.shape[1], 1), 64)
    pieces = (slice(start, start + step) for start in range(0, len(left), step))
    return reduce(np.add, (left[piece].T @ right[piece] for piece in pieces))


def collapsed(fit: FuzzyFit) -> bool:
    """Whether the memberships show fewer than k clusters.

    They do if a cluster is no row's largest, or if two columns differ by less than a hundredth of
    their length, as all do when every membership is near 1/k.
    """
    if np.count_nonzero(np.bincount(fit.labels)) < fit.membership.shape[1]:
        return True
    products = cross_products(fit.membership, fit.membership)
    squares = np.add.outer(products.diagonal(), products.diagonal()) / 2
    return bool(np.triu(2 * (squares - products) < 0.01**2 * squares, 1).any())


@inlined
def _raise(base: Vector, exponent: float) -> Vector:
    """A power, by multiplying where it is a small whole one, as it is for the usual exponents."""
    whole = int(min(exponent, 20.0) + 0.5)
    if whole == 0 or abs(exponent - whole) > 1e-13:
        return power(base, exponent)
    product = base
    for _ in range(whole - 1):
        product = product * base
    return product


@inlined
def _share_out(
    values: Floats, block: int, centers: Floats, exponent: float, ratios: Floats, shares: Floats
) -> tuple[Vector, Vector]:
    """Fill in each center's least square over its square, and its share before scaling.

    Return the least square and the sum of shares. Ratios to the least can never overflow.
    """
    least, total = spread(np.inf), spread(0.0)
    for cluster in range(len(centers)):
        square = squared_distances(values, block, centers, cluster)
        store(ratios, (cluster,), square)
        least = if_less(square, least, square, least)
    for cluster in range(len(centers)):
        square = load(ratios, (cluster,))
        ratio = if_less(least, square, least / square, 1.0)
        share = _raise(ratio, 1 / (exponent - 1))
        store(ratios, (cluster,), ratio)
        store(shares, (cluster,), share)
        total = total + share
    return least, total


@kernel
def _weighted_sums(values: Floats, counts: Floats, centers: Floats, exponent: float) -> Floats:
    """For each cluster: the weighted sum of each column, the sum of weights, and the objective.

    A row's weight, u^m, is u times its ratio over total^(m - 1), which spares a power.
    """
    k, columns = centers.shape
    ratios, shares = zeros((k, LANES)), zeros((k, LANES))
    sums, objective = zeros((k, columns + 1, LANES)), spread(0.0)
    for block in range(len(counts)):
        least, total = _share_out(values, block, centers, exponent, ratios, shares)
        scale = load(counts, (block,)) / _raise(total, exponent - 1)
        objective = objective + scale * least
        scale = scale / total
        for cluster in range(k):
            weight = load(shares, (cluster,)) * load(ratios, (cluster,)) * scale
            for column in range(columns):
                at = cluster, column
                store(sums, at, load(sums, at) + weight * load(values, (block, column)))
            store(sums, (cluster, columns), load(sums, (cluster, columns)) + weight)
    totals = zeros((k, columns + 2))
    for cluster in range(k):
        totals[cluster, -1] = lane_sum(objective)
        for column in range(columns + 1):
            totals[cluster, column] = lane_sum(load(sums, (cluster, column)))
    return totals


@kernel
def _fill_membership(values: Floats, centers: Floats, exponent: float, out: Floats) -> None:
    ratios, shares = zeros((len(centers), LANES)), zeros((len(centers), LANES))
    for block in range(len(values)):
        _, total = _share_out(values, block, centers, exponent, ratios, shares)
        for cluster in range(len(centers)):
            store(shares, (cluster,), load(shares, (cluster,)) / total)
            for lane in range(LANES):
                out[block, lane, cluster] = shares[cluster, lane]


def _descend(
    rows: RowBlocks,
    exponent: float,
    tolerance: float,
    most: int,
    threads: int | None,
    centers: Floats,
) -> Descent:
    parts = [rows.section(part) for part in sections(rows, len(centers))]

    def step(centers: Floats) -> tuple[float, Floats]:
        sums = each(lambda part: _weighted_sums(part[0], part[1], centers, exponent), parts)
        totals = reduce(np.add, sums)
        sizes = totals[:, -2:-1]
        return totals[0, -1], np.divide(totals[:, :-2], sizes, centers.copy(), where=sizes > 0)

    with repeated_map(threads, len(parts)) as each:
        return descend(step, centers, tolerance, most)


def _seeded_centers(rows: RowBlocks, k: int, seed: int) -> Floats:
    partition = new_partition(rows, k)
    seed_centers(rows, partition, k, greedy_trials(k), new_stream(seed))
    recenter(rows, partition, k)
    return partition.centers


def cmeans(
    points: Floats,
    k: int,
    *,
    exponent: float = 2.0,
    seed: int = 0,
    starts: int | None = None,
    max_iterations: int = 1000,
    tolerance: float = 1e-9,
    threads: int | None = None,
) -> FuzzyFit:
    """Fuzzy c-means (Bezdek 1981): minimize ``sum_iv u_iv^exponent |x_i - c_v|^2``.

    As in `kmeans`, the starts of a large table are tried on a weighted sample.

    Parameters
    ----------
    exponent : float
        Above 1. Near 1 the clusters are hard; too high, and they merge (see `collapsed`).
    starts : int, optional
        Seedings by greedy k-means++. By default from 50 on small tables to 5 on large ones.
    tolerance : float
        The move of a center, as a share of the centers' extent, that counts as rest.
    """
    check_exponent(exponent)
    rows, places = rows_to_cluster(points, k)
    starts = starts or int(np.clip(5_000_000 // pass_work(rows, k), 5, 50))
    seeds, exponent = start_seeds(seed, starts + 1), float(exponent)
    tried, found = rows_for_starts(rows, k, seeds[0]), []
    with task("Trying starts of c-means", starts) as advance:
        for start_seed in seeds[1:]:
            centers = _seeded_centers(tried, k, start_seed)
            extent = float(np.ptp(centers, axis=0).max() or np.abs(centers).max())
            rough = max(tolerance, ROUGH_TOLERANCE) * extent
            found.append(_descend(tried, exponent, rough, max_iterations, threads, centers))
            advance(1)
    best = min(found, key=lambda descent: descent.objective)
    spent = best.iterations - 1 if tried is rows else 0
    final = _descend(
        rows, exponent, tolerance * extent, max_iterations - spent, threads, best.state
    )
    shares = np.empty((*rows.weights.shape, k))
    map_threads(
        lambda part: _fill_membership(rows.values[part], final.state, exponent, shares[part]),
        sections(rows, k),
        threads,
    )
    membership = shares.reshape(-1, k)
    membership = membership[: len(places)] if places[-1] == len(places) - 1 else membership[places]
    reached = float(final.objective), final.converged, spent + final.iterations
    return FuzzyFit(membership.argmax(axis=1), membership, *reached)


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
    exponent : float
        Above 1. Near 1 the clusters are hard; too high, and they merge (see `collapsed`).
    starts : int, optional
        The first is from k-medoids, the others from random rows. By default from 20 on small
        tables to 1 on large ones.
    tolerance : float
        The change of a membership that counts as rest.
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
    return FuzzyFit(best.state.argmax(axis=0), np.ascontiguousarray(best.state.T), *best[1:])
