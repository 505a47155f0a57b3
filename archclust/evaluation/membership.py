"""How near rows lie to existing groups, and how likely a member is to lie so far out."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from archclust import progress
from archclust.core import Floats, Integers
from archclust.evaluation.criteria.permutation import block_means
from archclust.features.transforms import whiten

Rule = Literal["center", "medoid", "nearest", "average"]
#: The distances from some rows to some members.
Between = Callable[[Integers, Integers], Floats]

#: A mean distance is taken to about this many members of a larger group.
MOST_MEMBERS = 2000
_DISTANCES_IN_HAND = 4_000_000


def hotelling(points: Floats, codes: Integers, new: Floats | None) -> Floats:
    """Rows by groups: the chance that a member would lie as far from the group's mean.

    With n members, p dimensions and Mahalanobis distance D, a new member's
    n (n - p) D² / (p (n² - 1)) follows F(p, n - p) (Hotelling 1931). Without `new` rows, each of
    `points` is tested with itself left out of its group. Directions in which no row varies, as
    log-ratios have one, are dropped. A group too small or too flat for a covariance has NaN.
    """
    from scipy.special import betainc

    whitened = whiten(points, None)
    points = whitened(points)
    varying = points.any(axis=0)
    points = points[:, varying]
    rows, p = points if new is None else whitened(new)[:, varying], int(varying.sum())
    chances = np.full((len(rows), codes.max() + 1), np.nan)
    for group, chance in enumerate(chances.T):
        own = codes == group
        if (n := int(own.sum())) < p + 2 or not p:
            continue
        mean = points[own].mean(axis=0)
        squares, axes = np.linalg.eigh(np.atleast_2d(np.cov(points[own].T)))
        if squares[0] <= max(1e-12 * squares[-1], 1e-24):
            continue
        squared = (((rows - mean) @ axes) ** 2 / squares).sum(axis=1)
        chance[:] = betainc((n - p) / 2, p / 2, 1 / (1 + n * squared / (n**2 - 1)))
        if new is None:
            remainder = np.maximum(1 - n * squared[own] / (n - 1) ** 2, 0)
            chance[own] = betainc((n - p - 1) / 2, p / 2, remainder)
    return chances


def to_centers(points: Floats, codes: Integers, new: Floats | None) -> Floats:
    """Rows by groups: the distance to the mean. Without `new`, a member is left out of it."""
    members = np.flatnonzero(codes >= 0)
    own = codes[members]
    rows = points if new is None else new
    means = block_means(points[members], own)
    apart = np.column_stack([np.linalg.norm(rows - mean, axis=1) for mean in means])
    if new is None:
        sizes = np.bincount(own)[own]
        stretched = apart[members, own] * sizes / np.maximum(sizes - 1, 1)
        apart[members, own] = np.where(sizes > 1, stretched, np.inf)
    return apart


def to_nearest_points(points: Floats, codes: Integers, new: Floats | None) -> Floats:
    """Rows by groups: the Euclidean distance to the nearest member, other than the row itself."""
    from scipy.spatial import KDTree

    rows = points if new is None else new
    apart = np.empty((len(rows), codes.max() + 1))
    for group, column in enumerate(apart.T):
        tree = KDTree(points[codes == group])
        column[:] = tree.query(rows)[0]
        if new is None:
            column[codes == group] = tree.query(tree.data, [2])[0][:, 0]
    return apart


def to_members(between: Between, rows: Integers, groups: Sequence[Integers], rule: Rule) -> Floats:
    """Rows by groups: the least or the mean distance to the members, other than the row itself.

    A medoid is a group of one, which keeps its distance of 0 from itself.
    """
    if rule == "average":
        groups = [members[:: len(members) // (MOST_MEMBERS + 1) + 1] for members in groups]
    members, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups[:-1])])
    parts, step = [np.empty((0, len(groups)))], _DISTANCES_IN_HAND // len(members) + 1
    with progress.task("Assigning", len(rows)) as advance:
        for first in range(0, len(rows), step):
            some = rows[first : first + step]
            apart = between(some, members)
            # Gower's distance is NaN between rows that share no variable.
            counts = ~np.isnan(apart) & ((some[:, None] != members) | (rule == "medoid"))
            if rule == "average":
                sums = np.add.reduceat(np.where(counts, apart, 0), starts, axis=1)
                totals = np.add.reduceat(counts, starts, axis=1, dtype=np.int64)
                parts.append(np.where(totals > 0, sums / np.maximum(totals, 1), np.inf))
            else:
                parts.append(np.minimum.reduceat(np.where(counts, apart, np.inf), starts, axis=1))
            advance(len(some))
    return np.vstack(parts)


def reaches(own: Floats, codes: Integers, threshold: float) -> Floats:
    """For each group, the distance that the share `threshold` of its members' `own` exceed.

    A group of one row has no distance of its own, and takes that of all members together.
    """

    def reach(distances: Floats, otherwise: float) -> float:
        distances = distances[np.isfinite(distances)]
        return float(np.quantile(distances, 1 - threshold)) if len(distances) else otherwise

    pooled = reach(own, 0.0)
    return np.array([reach(own[codes == group], pooled) for group in range(codes.max() + 1)])
