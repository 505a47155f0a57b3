"""The borders between neighboring clusters, and whether the rows thin out there."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from archclust.core import Floats, Integers, distances
from archclust.core.mixtures.levels import mean_distances
from archclust.core.mixtures.ridges import HIGHEST_SADDLE
from archclust.evaluation.randomization.null_values import Draw
from archclust.evaluation.randomization.statistics import Procedure
from archclust.features.recording import even_sample
from archclust.features.space import Space
from archclust.methods.fitting import NOISE
from archclust.wording import SIGNIFICANCE

#: Valleys are sought among this many rows for each cluster, within these limits.
_ROWS_PER_CLUSTER, _ROWS = 30, (600, 2000)
#: A clear valley is deeper than any in this many null tables, which is a test at the 5% level.
_NULL_TABLES = 19
#: A deep valley holds at most this share of the rows of an equal stretch about either cluster.
_DEEP = 0.5
#: A mixture puts its borders where rows are sparse, so their p-value must be this small.
_OF_MIXTURES = 0.04
#: Each row is linked to this many nearest rows.
_LINKS = 7


class Border(NamedTuple):
    """Two clusters, and the rows in equal stretches halfway and about the emptier of them."""

    first: int
    second: int
    middle: int
    peak: int

    @property
    def is_deep(self) -> bool:
        return self.peak > 1 and self.middle <= _DEEP * self.peak

    @property
    def touches(self) -> bool:
        """Whether there is no dip to speak of."""
        return self.middle > HIGHEST_SADDLE * self.peak

    @property
    def p_value(self) -> float:
        """With a single mode, the middle would hold at least as many rows."""
        return float(bdtr(self.middle, self.middle + self.peak, 0.5)) if self.is_deep else 1.0


def _counts(positions: Floats, is_second: Integers) -> tuple[int, int]:
    first, second = np.median(positions[is_second == 0]), np.median(positions[is_second == 1])
    if first == second:
        return 1, 1
    along = (positions - first) / (second - first)
    left, middle, right = (int((np.abs(along - at) <= 1 / 6).sum()) for at in (0, 0.5, 1))
    return middle, min(left, right)


def _halving_cuts(squares: Floats, links: Integers, codes: Integers) -> Integers:
    """For each cluster, the links that are cut by halving it across its length."""
    is_far_half = np.zeros(len(codes), bool)
    for code in range(codes.max() + 1):
        own = squares[np.ix_(*[rows := np.flatnonzero(codes == code)] * 2)]
        along = own[own.sum(axis=1).argmax()]
        for _ in range(3):  # Toward the principal axis, from the outermost row.
            along = own @ np.sign(np.median(along) - along)
        is_far_half[rows] = along > np.median(along)
    is_cut = (codes[links] == codes[:, None]) & (is_far_half[links] != is_far_half[:, None])
    return np.bincount(codes, is_cut.sum(axis=1))


def _spanning_tree(apart: Floats) -> list[tuple[int, int]]:
    """The pairs of clusters that are neighbors, from one at an end outward."""
    joined, pairs = [int(apart.max(axis=1).argmax())], []
    while len(joined) < len(apart):
        rest = np.setdiff1d(np.arange(len(apart)), joined)
        old, new = divmod(int(apart[joined][:, rest].argmin()), len(rest))
        pairs.append((joined[old], int(rest[new])))
        joined.append(int(rest[new]))
    return pairs


def _whitened(points: Floats, codes: Integers) -> Floats:
    """Rows in units of the spread within groups; of its correlations too, given rows enough."""
    members = np.eye(codes.max() + 1)[codes]
    within = points - (members.T @ points / members.sum(axis=0)[:, None])[codes]
    covariance = within.T @ within + np.diag(1e-6 * len(points) * points.var(axis=0) + 1e-300)
    if len(points) - len(members.T) < 5 * len(covariance):
        return points / np.sqrt(covariance.diagonal())
    return points @ np.linalg.inv(np.linalg.cholesky(covariance)).T


def borders(space: Space, labels: Integers, whiten: bool = False) -> list[Border]:
    """The borders on the minimum spanning tree of the clusters.

    A row's place on the line between two clusters is the difference of its mean squared distances
    to them. Its own cluster is taken without it, or many columns would open valleys by themselves.

    The two arms of a horseshoe show a valley on that line although they meet. So a valley is no
    deeper than the share of links across it, beside those through the middle of a cluster.
    """
    rows = np.flatnonzero(labels != NOISE)
    most = int(np.clip(_ROWS_PER_CLUSTER * labels.max(), *_ROWS))
    if len(rows) > most:
        firsts = rows[np.unique(labels[rows], return_index=True)[1]][:most]
        rows = rows[even_sample(space.points[rows], most)]
        rows = np.append(rows, firsts[~np.isin(labels[firsts], labels[rows])])
    groups, codes, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    if len(groups) < 2:
        return []
    space = Space(_whitened(space.points[rows], codes)) if whiten else space.take(rows)
    squares, members = distances.square(space.source, 1) ** 2, np.eye(len(groups))[codes]
    means = squares @ members / np.maximum(sizes - members, 1)
    between = mean_distances(squares, codes)
    count = min(_LINKS, len(rows) - 1)
    links = np.argpartition(squares + np.diag(np.full(len(rows), np.inf)), count - 1)[:, :count]
    # A cluster with too few rows for its own links says nothing by having some outside.
    crossing = members.T @ members[links].sum(axis=1) * (sizes > count)[:, None]
    halving, found = np.where(sizes > count, _halving_cuts(squares, links, codes), np.inf), []
    for one, other in _spanning_tree(
        between - (between.diagonal() + np.c_[between.diagonal()]) / 2
    ):
        pair = (codes == one) | (codes == other)
        middle, peak = _counts(means[pair, one] - means[pair, other], 1 * (codes[pair] == other))
        across = 2 * min(crossing[one, other], crossing[other, one])
        middle = max(middle, round(peak * across / max(halving[[one, other]].mean(), 1)))
        found.append(Border(int(groups[one]), int(groups[other]), middle, peak))
    return found


def pooled(found: list[Border]) -> Border:
    """All the borders as one."""
    return Border(0, 0, sum(one.middle for one in found), sum(one.peak for one in found))


def _clearest(found: list[Border]) -> float:
    """The p-value of the best border, or of all together, corrected for that choice."""
    tried = [*found, pooled(found)] if len(found) > 1 else found
    return min((border.p_value * len(tried) for border in tried), default=1.0)


def has_clear_valley(found: list[Border], procedure: Procedure, draw: Draw) -> bool:
    """Whether a valley is significant, and clearer than any in the null tables.

    The null tables keep the valleys that are no evidence: those of categories, rounding and
    stacked finds. A mixture allows for those itself.
    """
    if (clearest := _clearest(found)) > SIGNIFICANCE:
        return False
    if procedure.method.find:
        return clearest <= _OF_MIXTURES
    at_k = replace(procedure, ks=np.array([1, min(len(found) + 1, procedure.ks[-1])]))
    spaces, seeds = at_k.null_tables(draw, (procedure.options.seed, 2), _NULL_TABLES)
    nulls = zip(spaces.tables(), at_k.labels(spaces, seeds)[:, -1], strict=True)
    return all(clearest < _clearest(borders(*null)) for null in nulls)
