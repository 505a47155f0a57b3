"""Permutation tests of a link between clusters and a criterion, for rows that come in blocks.

A link can show in two ways, and both are tested at once. *Between* blocks, whole blocks trade
their criterion. Each block's mean is first divided by its own standard error, so that a site
of two finds and one of two thousand can stand in for each other. *Within* blocks, rows trade it
with the other rows of their block.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from archclust import progress
from archclust.core import Floats, Integers
from archclust.core.runtime.random_numbers import add_products, shuffled_orders, start_seeds
from archclust.data import cells
from archclust.data.columns import match_column
from archclust.data.coordinates.locating import coordinate_columns
from archclust.notes import note
from archclust.result import Clustering

#: Rarer clusters and categories are pooled for the test.
MOST_LEVELS = 40
#: The numbers in hand for one batch of permutations.
_BATCH = 1_000_000
_ROUNDING = 1e-9
#: Variances between blocks to choose from, as shares of the whole variance.
_BETWEEN_SHARES = np.geomspace(1e-4, 4, 24)


class Shuffle(NamedTuple):
    """A statistic for each order of some units, which may move between their two `edges`."""

    statistic: Callable[[Integers], Floats]
    edges: Integers
    width: int
    weight: float = 1.0


class Significance(NamedTuple):
    """The p-value, and the smallest that any arrangement of these data could have had."""

    p_value: float
    least: float


def indicators(codes: Integers) -> Floats:
    """A column of 0 and 1 for each code, with the rarest together in the last."""
    counts = np.bincount(codes)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    width = min(int(np.count_nonzero(counts)), MOST_LEVELS)
    return np.eye(width)[np.minimum(ranks, width - 1)[codes]]


def _block_sums(values: Floats, blocks: Integers) -> Floats:
    rows = len(blocks)
    return csr_array((np.ones(rows), blocks, np.arange(rows + 1))).T @ values


def block_means(values: Floats, blocks: Integers) -> Floats:
    """The mean of each column in each block."""
    return _block_sums(values, blocks) / np.bincount(blocks)[:, None]


class _Split(NamedTuple):
    """Columns as their means by block, and each row's offset from its block's mean."""

    means: Floats
    offsets: Floats
    #: One over the standard error of each block's mean.
    weights: Floats

    @property
    def center(self) -> Floats:
        return self.weights**2 @ self.means / (self.weights**2).sum()

    @property
    def scores(self) -> Floats:
        """The blocks' departures from the whole, each with about the same variance."""
        return _without_rounding(self.means - self.center) * self.weights[:, None]


def _without_rounding(offsets: Floats) -> Floats:
    return np.where(np.abs(offsets) > _ROUNDING, offsets, 0.0)


def _split(values: Floats, blocks: Integers) -> _Split:
    """A mean's variance is between + within / size. The likeliest `between` is taken."""
    sizes, means = np.bincount(blocks), block_means(values, blocks)
    offsets = _without_rounding(values - means[blocks])
    if not offsets.any():
        return _Split(means, offsets, np.ones(len(sizes)))
    whole = values.var(axis=0).sum()
    within = (offsets**2).sum() / (len(blocks) - len(sizes))
    variances = _BETWEEN_SHARES[:, None] * whole + within / sizes
    centers = (1 / variances) @ means / (1 / variances).sum(axis=1, keepdims=True)
    squares = (means**2).sum(axis=1) - 2 * centers @ means.T + (centers**2).sum(axis=1)[:, None]
    misfit = (np.log(variances) + squares / variances).sum(axis=1)
    return _Split(means, offsets, variances[misfit.argmin()] ** -0.5)


def _squared_products(
    fixed: Floats, center: Floats | None, moved: Floats, variances: Floats
) -> Callable[[Integers], Floats]:
    """The sum of squared, standardized cross-products: for plain counts, much like chi-square.

    With a `center`, the last column of `fixed` says how much of it to take off each row. That
    keeps the table sparse.
    """
    rows, columns = map(np.ascontiguousarray, np.nonzero(fixed))
    values, moved = fixed[rows, columns], np.ascontiguousarray(moved)
    # The floor keeps one rare category in one small cluster from drowning all else.
    scales = 1 / (variances + 0.1 * variances.mean())

    def statistic(orders: Integers) -> Floats:
        sums = np.zeros((len(orders), fixed.shape[1], moved.shape[1]))
        add_products(rows, columns, values, moved, orders, sums)
        if center is not None:
            sums = sums[:, :-1] - center[:, None] * sums[:, -1:]
        return (sums**2 * scales).sum(axis=(1, 2))

    return statistic


def link_shuffles(codes: Integers, features: Floats, blocks: Integers) -> list[Shuffle]:
    """The shuffles that test clusters against `features`, whose values run from 0 to 1."""
    order = np.argsort(blocks, kind="stable")
    blocks, members = blocks[order], indicators(codes[order])
    clusters, criterion = _split(members, blocks), _split(features[order], blocks)
    sizes, shuffles = np.bincount(blocks), []
    width = (members.shape[1] + 1) * features.shape[1]

    variances = np.outer((clusters.scores**2).sum(axis=0), (criterion.scores**2).sum(axis=0))
    if variances.any():
        fixed = np.column_stack([clusters.means, np.ones(len(sizes))]) * clusters.weights[:, None]
        statistic = _squared_products(fixed, clusters.center, criterion.scores, variances)
        shuffles.append(Shuffle(statistic, np.array([0, len(sizes)]), len(sizes) + width))

    if len(sizes) < len(blocks):
        own, theirs = (_block_sums(part.offsets**2, blocks) for part in (clusters, criterion))
        if (mixed := own.sum(axis=1) * theirs.sum(axis=1) > 0).any():
            variances = (own[mixed] / (sizes[mixed, None] - 1)).T @ theirs[mixed]
            rows = mixed[blocks]
            statistic = _squared_products(members[rows], None, criterion.offsets[rows], variances)
            # A few shared places among many single ones deserve little say.
            weight = min(1.0, np.sqrt((sizes[mixed] - 1).sum() / len(sizes)))
            edges = np.append(0, sizes[mixed].cumsum())
            shuffles.append(Shuffle(statistic, edges, int(edges[-1]) + width, weight))
    return shuffles


def neighbor_shuffles(codes: Integers, neighbors: Integers, blocks: Integers) -> list[Shuffle]:
    """The shuffle that tests whether neighboring blocks hold like mixes of the clusters."""
    scores = _split(indicators(codes), blocks).scores
    count, each = neighbors.shape
    starts = np.arange(0, neighbors.size + 1, each)
    graph = csr_array((np.ones(neighbors.size), neighbors.ravel(), starts), shape=(count, count))

    def statistic(orders: Integers) -> Floats:
        moved = scores[orders.T]
        around = (graph @ moved.reshape(count, -1)).reshape(moved.shape)
        return np.einsum("ijk,ijk->j", moved, around)

    return [Shuffle(statistic, np.array([0, count]), scores.size)]


def significance(shuffles: list[Shuffle], permutations: int, seed: int) -> Significance:
    """Rank the data among their shuffles, by the sum of the standardized statistics."""
    all_seeds = start_seeds(seed, 2 * permutations).reshape(2, -1)
    combined = np.zeros(permutations + 1)
    with progress.task("Comparing", len(shuffles) * permutations) as advance:
        for (statistic, edges, width, weight), seeds in zip(shuffles, all_seeds, strict=False):
            found, step = [statistic(np.arange(edges[-1])[None])], max(_BATCH // width, 1)
            for start in range(0, permutations, step):
                found.append(statistic(shuffled_orders(edges, seeds[start : start + step])))
                advance(len(found[-1]))
            values = np.concatenate(found)
            if values.std() > _ROUNDING * np.abs(values).max():
                combined += weight * (values - values.mean()) / values.std()
    p_value, least = (np.mean(combined >= bar - _ROUNDING) for bar in (combined[0], combined.max()))
    return Significance(float(p_value), float(least))


def _places(result: Clustering, positions: Integers) -> Floats:
    """Numbers that are equal where rows of the table share a place. NaN where it is not known."""
    if result.projection is not None:
        return result.projection.places(result.table.geometry.iloc[positions])
    if not (axes := coordinate_columns(result.table)[:2]):
        return np.full((len(positions), 1), np.nan)
    codes = np.column_stack([pd.factorize(result.table[axis].iloc[positions])[0] for axis in axes])
    return np.where((codes < 0).any(axis=1, keepdims=True), np.nan, codes)


def _shared_places(places: Floats) -> Integers:
    """One code for each distinct place. A row that has none is a block of its own."""
    codes = np.zeros(len(places), np.int64)
    for axis in places.T:
        codes = pd.factorize(codes * (len(places) + 1) + pd.factorize(axis)[0] + 1)[0]
    return np.where(np.isnan(places[:, 0]), len(places) + np.arange(len(places)), codes)


def find_blocks(
    result: Clustering, positions: Integers, block: Hashable, missing_values: cells.MissingValues
) -> Integers:
    """Each row's block, from 0: by the column `block`, by place, or its own if that is False."""
    if block is False:
        return np.arange(len(positions))
    codes, by = _shared_places(_places(result, positions)), "location"
    if block is not None and block is not True:
        by = match_column(result.table, block)
        if by != getattr(result.table, "active_geometry_name", None):
            rows = result.table[[by]].iloc[positions]
            named = cells.categories(rows, by, missing_values=missing_values).codes.astype(np.int64)
            codes = np.where(named >= 0, -1 - named, codes)
            if unnamed := int((named < 0).sum()):
                note("no_block", name=by, count=unnamed)
    codes, distinct = pd.factorize(codes)
    if len(distinct) < len(codes):
        note("blocks", name=by, total=len(codes), blocks=len(distinct))
    return codes
