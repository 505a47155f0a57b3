"""Fuzzy c-means: centers, and a share of every row in each."""

from functools import reduce

import numpy as np

from archclust.core.compiled import Floats, kernel
from archclust.core.draws import new_stream, start_seeds
from archclust.core.fuzzy import ROUGH_TOLERANCE, Descent, FuzzyFit, check_exponent, descend
from archclust.core.kmeans_large import pass_work, rows_for_starts, sections
from archclust.core.kmeans_steps import greedy_trials, new_partition, recenter, seed_centers
from archclust.core.lanes import (
    LANES,
    Lanes,
    if_less,
    inlined,
    lane_sum,
    load,
    power,
    spread,
    store,
)
from archclust.core.threads import map_threads, repeated_map
from archclust.core.weighted_rows import Rows, rows_to_cluster, squared_distances
from archclust.progress import task


@inlined
def _raise(base: Lanes, exponent: float) -> Lanes:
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
) -> tuple[Lanes, Lanes]:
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
    ratios, shares = np.empty((k, LANES)), np.empty((k, LANES))
    sums, objective = np.zeros((k, columns + 1, LANES)), spread(0.0)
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
    totals = np.empty((k, columns + 2))
    for cluster in range(k):
        totals[cluster, -1] = lane_sum(objective)
        for column in range(columns + 1):
            totals[cluster, column] = lane_sum(load(sums, (cluster, column)))
    return totals


@kernel
def _fill_membership(values: Floats, centers: Floats, exponent: float, out: Floats) -> None:
    ratios, shares = np.empty((len(centers), LANES)), np.empty((len(centers), LANES))
    for block in range(len(values)):
        _, total = _share_out(values, block, centers, exponent, ratios, shares)
        for cluster in range(len(centers)):
            store(shares, (cluster,), load(shares, (cluster,)) / total)
            for lane in range(LANES):
                out[block, lane, cluster] = shares[cluster, lane]


def _descend(
    rows: Rows, exponent: float, tolerance: float, most: int, threads: int | None, centers: Floats
) -> Descent:
    parts = [rows.section(part) for part in sections(rows, len(centers))]

    def step(centers: Floats) -> tuple[float, Floats]:
        sums = each(lambda part: _weighted_sums(part[0], part[1], centers, exponent), parts)
        totals = reduce(np.add, sums)
        sizes = totals[:, -2:-1]
        return totals[0, -1], np.divide(totals[:, :-2], sizes, centers.copy(), where=sizes > 0)

    with repeated_map(threads, len(parts)) as each:
        return descend(step, centers, tolerance, most)


def _seeded_centers(rows: Rows, k: int, seed: int) -> Floats:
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
    points : array of shape (n, d)
    k : int
    exponent : float
        Above 1. Near 1 the clusters are hard; too high, and they merge (see `fuzzy.collapsed`).
    seed : int
    starts : int, optional
        Seedings by greedy k-means++. By default from 50 on small tables to 5 on large ones.
    max_iterations : int
    tolerance : float
        The move of a center, as a share of the centers' extent, that counts as rest.
    threads : int, optional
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
    return FuzzyFit(membership, float(final.objective), final.converged, spent + final.iterations)
