"""Whether neighboring clusters have a gap between them, or are slices of one gradient."""

from dataclasses import replace
from math import comb

import numpy as np

from archclust.core import distances
from archclust.core.compiled import Floats, Integers
from archclust.evaluation.null_values import Draw
from archclust.evaluation.significance import LEVEL
from archclust.evaluation.statistics import Procedure
from archclust.features.space import Space
from archclust.methods import NOISE

_ROWS = 600
_NULL_TABLES = 19


def _valley(positions: Floats, is_second: Integers) -> float:
    """The p-value of the dip halfway between two clusters, given their rows along one line.

    With a single mode the middle third of the way holds at least as many rows as the emptier of
    two such windows on the clusters themselves. A dip counts only if it holds under half of that.
    """
    first, second = np.median(positions[is_second == 0]), np.median(positions[is_second == 1])
    if first == second:
        return 1.0
    along = (positions - first) / (second - first)
    left, middle, right = (int((np.abs(along - at) <= 1 / 6).sum()) for at in (0, 0.5, 1))
    if 2 * middle > (peak := min(left, right)):
        return 1.0
    return float(
        sum(comb(middle + peak, rows) for rows in range(middle + 1)) / 2 ** (middle + peak)
    )


def _borders(apart: Floats) -> list[tuple[int, int]]:
    """The pairs of clusters that are neighbors: the edges of their minimum spanning tree."""
    joined, pairs = [0], []
    while len(joined) < len(apart):
        rest = np.setdiff1d(np.arange(len(apart)), joined)
        old, new = divmod(int(apart[joined][:, rest].argmin()), len(rest))
        pairs.append((joined[old], int(rest[new])))
        joined.append(int(rest[new]))
    return pairs


def valleys(space: Space, labels: Integers) -> Floats:
    """A p-value for each border between clusters, corrected for their number.

    A row's place on the line between two clusters is the difference of its mean squared distances
    to them. Its own cluster is taken without it, or many columns would open gaps by themselves.
    """
    rows = np.flatnonzero(labels != NOISE)
    if len(rows) > _ROWS:
        rows = np.random.default_rng(0).choice(rows, _ROWS, replace=False)
    groups, codes, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    if len(groups) < 2:
        return np.ones(1)
    members = np.eye(len(groups))[codes]
    sums = distances.square(distances.subset(space.source, rows), 1) ** 2 @ members
    means = sums / np.maximum(sizes - members, 1)
    between = members.T @ sums / sizes / sizes[:, None]
    apart = between - (between.diagonal() + between.diagonal()[:, None]) / 2
    found = []
    for first, second in _borders(apart):
        pair = (codes == first) | (codes == second)
        found.append(_valley(means[pair, first] - means[pair, second], 1 * (codes[pair] == second)))
    return np.array(found) * len(found)


def count_gaps(procedure: Procedure, draw: Draw, labels: Integers, k: int) -> int:
    """How many borders show a gap that is significant, and deeper than any in the null tables.

    The null tables keep what is not evidence: categories, rounding, and stacked finds leave gaps.
    """
    observed = valleys(next(procedure.spaces(None).tables()), labels)
    if observed.min() > LEVEL:
        return 0
    at_k = replace(procedure, ks=np.array([1, k]))
    deepest = LEVEL
    for table in range(_NULL_TABLES):
        spaces, seeds = at_k.null_tables(draw, (procedure.tuning.seed, 2, table), 1)
        null = valleys(next(spaces.tables()), at_k.labels(spaces, seeds)[0, -1])
        deepest = min(deepest, null.min())
    return int((observed < deepest).sum())
