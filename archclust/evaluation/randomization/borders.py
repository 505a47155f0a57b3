"""The borders between neighboring clusters, and whether the rows thin out there."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from archclust.core import Booleans, Floats, Integers, distances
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


def _median(values: Floats) -> float:
    """As NumPy's, which on a few rows takes ten times as long."""
    ascending = np.sort(values)
    return float(ascending[(len(values) - 1) // 2] + ascending[len(values) // 2]) / 2


def _counts(positions: Floats, is_second: Booleans) -> tuple[int, int]:
    first, second = _median(positions[~is_second]), _median(positions[is_second])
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
            along = own @ np.sign(_median(along) - along)
        is_far_half[rows] = along > _median(along)
    is_cut = (codes[links] == codes[:, None]) & (is_far_half[links] != is_far_half[:, None])
    return np.bincount(codes, is_cut.sum(axis=1))


def _bridged(found: list[Border], squares: Floats, codes: Integers) -> list[Border]:
    """The two arms of a horseshoe show a valley on the line between them, although they meet.

    So a valley is no deeper than the share of links across it, beside those through the middle of
    a cluster.
    """
    count, sizes = min(_LINKS, len(codes) - 1), np.bincount(codes)
    links = np.argpartition(squares + np.diag(np.full(len(codes), np.inf)), count - 1)[:, :count]
    crossing = np.zeros((len(sizes), len(sizes)))
    np.add.at(crossing, (codes[:, None], codes[links]), 1)
    crossing[sizes <= count] = 0  # Too few rows for their own links must have some outside.
    halving = np.where(sizes > count, _halving_cuts(squares, links, codes), np.inf)

    def bridged(border: Border) -> Border:
        one, other, middle, peak = border
        across = 2 * min(crossing[one, other], crossing[other, one])
        least = round(peak * across / max((halving[one] + halving[other]) / 2, 1))
        return border._replace(middle=max(middle, least))

    return [bridged(border) for border in found]


def _spanning_tree(apart: Floats) -> list[tuple[int, int]]:
    """The pairs of clusters that are neighbors, from one at an end outward."""
    newest, pairs = int(apart.max(axis=1).argmax()), []
    nearest, reach = np.full(len(apart), newest), np.full(len(apart), np.inf)
    is_out = np.ones(len(apart), bool)
    for _ in range(len(apart) - 1):
        is_out[newest] = False
        is_nearer = apart[newest] < reach
        nearest[is_nearer], reach[is_nearer] = newest, apart[newest, is_nearer]
        newest = int(np.flatnonzero(is_out)[reach[is_out].argmin()])
        pairs.append((int(nearest[newest]), newest))
    return pairs


def _whitened(points: Floats, codes: Integers) -> Floats:
    """Rows in units of the spread within groups; of its correlations too, given rows enough."""
    members = np.eye(codes.max() + 1)[codes]
    within = points - (members.T @ points / members.sum(axis=0)[:, None])[codes]
    covariance = within.T @ within + np.diag(1e-6 * len(points) * points.var(axis=0) + 1e-300)
    if len(points) - len(members.T) < 5 * len(covariance):
        return points / np.sqrt(covariance.diagonal())
    return points @ np.linalg.inv(np.linalg.cholesky(covariance)).T


def borders(
    space: Space, labels: Integers, whiten: bool = False, bridge: bool = True
) -> list[Border]:
    """The borders on the minimum spanning tree of the clusters.

    A row's place on the line between two clusters is the difference of its mean squared distances
    to them. Its own cluster is taken without it, or many columns would open valleys by themselves.

    Without `bridge`, which is much quicker, valleys may seem deeper than they are.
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
    found = []
    for one, other in _spanning_tree(between - np.add.outer(*[between.diagonal()] * 2) / 2):
        pair = np.flatnonzero((codes == one) | (codes == other))
        positions = means[pair, one] - means[pair, other]
        found.append(Border(one, other, *_counts(positions, codes[pair] == other)))
    return [
        Border(int(groups[one]), int(groups[other]), *counts)
        for one, other, *counts in (_bridged(found, squares, codes) if bridge else found)
    ]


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
    return all(
        any(clearest < _clearest(borders(*null, bridge=bridge)) for bridge in (False, True))
        for null in nulls
    )
