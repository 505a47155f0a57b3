"""Concentrations of any number and shape among an even background.

A mixture starts with more Gaussians than it needs, and loses those that do not pay for their
parameters by BIC (as in Figueiredo & Jain 2002). Rows, rings and layers keep several, which
`ridges.joined` puts together again.
"""

import math
from functools import partial

import numpy as np

from archclust.core import Booleans, Floats, Integers
from archclust.core.dispersion import silhouette
from archclust.core.distances import computed
from archclust.core.hierarchy import trees
from archclust.core.mixtures import em, levels, ridges
from archclust.core.mixtures.em import Mixture
from archclust.core.mixtures.model import SPHERICAL, Model
from archclust.core.mixtures.starts import ward_tree
from archclust.core.row_blocks import as_blocks

#: The start has a component for this many rows, and at most this many components.
ROWS_PER_START, MOST_COMPONENTS = 6, 120
#: A component of fewer rows is no concentration.
LEAST_ROWS = 4
#: A valley among the rows is no accident if its log-likelihood ratio is above this.
SURE = 6.5
#: For the first valley, this is added times the log of the number of joints, up to a limit.
_PER_JOINT, _SUREST = 1.5, 9.0
#: A component under this share of the height of two peaks is itself a valley between them.
_LOW_BRIDGE = 0.3
#: The background starts as the rows whose nearest few neighbors are not twice as dense as average.
_NEIGHBORS, _DENSE = 6, 2.0
#: The least variance, of points whose own is about 1.
_FLOOR = 1e-11
#: Concentrations are joined into clumps only where those are this distinct by the silhouette.
_DISTINCT = 0.7


def _best(fits: list[Mixture], log_background: float) -> Mixture:
    """By BIC. A background costs as much as a component, and must leave something to be found.

    A component that covers half the ground is a background in disguise, and pays for one too.
    """

    def score(mixture: Mixture) -> float:
        rows, size = mixture.shares.shape[1], mixture.means.shape[1]
        covered = np.linalg.slogdet(4 * math.pi * mixture.covariances)[1] / 2 + log_background
        has_background = math.isfinite(mixture.model.log_background)
        if has_background and mixture.bic <= rows * log_background:
            return -math.inf
        backgrounds = has_background + int((covered > math.log(0.5)).sum())
        return mixture.bic - backgrounds * _cost(rows, size, is_shared=False)

    return max(fits, key=score)


def _cost(rows: int, size: int, is_shared: bool) -> float:
    """What BIC asks for one more component."""
    return (size + 1) * (1 if is_shared else size / 2 + 1) * math.log(rows) / 2


def _is_dense(points: Floats, log_background: float) -> Booleans:
    from scipy.spatial import KDTree

    rows, size = points.shape
    count = min(_NEIGHBORS, rows - 1)
    reach = KDTree(points).query(points, [count + 1])[0][:, 0]
    ball = math.pi ** (size / 2) / math.gamma(size / 2 + 1) * reach**size
    return count > _DENSE * rows * math.exp(log_background) * ball


def _start(points: Floats, dense: Booleans) -> Floats:
    """Shares from Ward's tree of the dense rows. A little background lets EM find more."""
    k = int(np.clip(dense.sum() // ROWS_PER_START, 1, MOST_COMPONENTS))
    labels = np.full(len(points), k)
    labels[dense] = trees.cut(ward_tree(points[dense]), k)
    return em.as_shares(labels, k)


def _merging_losses(points: Floats, mixture: Mixture, first: Integers, second: Integers) -> Floats:
    """The log-likelihood lost where one Gaussian with the moments of a pair takes its place."""
    pairs = np.array([first, second])
    weights = mixture.weights[pairs].sum(axis=0)
    parts = (mixture.weights[pairs] / weights)[..., None]
    means = (parts * mixture.means[pairs]).sum(axis=0)
    offsets = mixture.means[pairs] - means
    spreads = mixture.covariances[pairs] + offsets[..., None] * offsets[..., None, :]
    covariances = (parts[..., None] * spreads).sum(axis=0)
    if mixture.model.is_shared:
        covariances = mixture.covariances[first]
    merged = mixture._replace(
        model=Model(), weights=np.append(weights, 0), means=means, covariances=covariances
    )
    shares, logs = merged.predict(points)
    gained = shares[:-1] * np.exp(np.minimum(logs - mixture.predict(points)[1], 50))
    kept = 1 - mixture.shares[first] - mixture.shares[second]
    return -np.log(np.maximum(kept + gained, 1e-12)).sum(axis=1)


def _simpler(points: Floats, mixture: Mixture) -> Floats | None:
    """Shares with fewer components: the cheapest removals and merges that do not meet."""
    k, (rows, size) = mixture.k, points.shape
    cost = _cost(rows, size, mixture.model.is_shared)
    first, second, apart = ridges.neighbors(mixture)
    nearest = np.full((k, k), np.inf)
    nearest[first, second] = nearest[second, first] = apart
    second_nearest = np.sort(nearest, axis=1)[:, min(1, k - 1)]
    near = apart <= np.maximum(second_nearest[first], second_nearest[second])
    first, second = first[near], second[near]
    shares, weights = mixture.shares.copy(), mixture.weights[:-1]
    removing = rows * np.log1p(1e-12 - weights) - np.log1p(1e-12 - shares[:-1]).sum(axis=1)
    removing[weights * rows < LEAST_ROWS] = -np.inf
    losses = np.append(removing, _merging_losses(points, mixture, first, second))
    first, second = np.append(range(k), first), np.append(range(k), second)
    overlaps = shares[:-1] @ shares[:-1].T > 0.05 * rows * np.minimum.outer(weights, weights)
    is_free, kept = np.ones(k, bool), np.ones(k + 1, bool)
    for move in np.argsort(losses, kind="stable")[: min((losses < cost).sum(), k // 2 + 1)]:
        gone, heir = first[move], second[move]
        if is_free[gone] and is_free[heir] and kept.sum() > 2:
            if gone != heir:
                shares[heir] += shares[gone]
            kept[gone] = is_free[gone] = is_free[heir] = False
            is_free &= ~(overlaps[gone] | overlaps[heir])
    if kept.all():
        return None
    shares = shares[kept]
    return shares / np.maximum(shares.sum(axis=0), 1e-300)


def _pruned(points: Floats, shares: Floats, model: Model) -> Mixture:
    rows, floors = as_blocks(points), np.full(points.shape[1], _FLOOR)
    while True:
        mixture = em.fit(rows, shares, model, floors, max_iterations=12)
        if (fewer := _simpler(points, mixture)) is None:
            mixture = em.fit(rows, mixture.shares, model, floors, tolerance=1e-4)
            if (fewer := _simpler(points, mixture)) is None:
                return mixture
        shares = fewer


def best_mixture(points: Floats, log_background: float) -> Mixture:
    """The best by BIC: of any shapes or of one round shape, with a background or without.

    Even blocks that fill the ground pass for background. So a mixture of one group yields to one
    without a background, if valleys part that.
    """

    pruned = partial(_pruned, points)

    plain = Model(shrinkage=1.0)
    with_background = plain._replace(log_background=log_background)
    start = _start(points, np.ones(len(points), bool))
    fits = [pruned(start, plain)]
    if (dense := _is_dense(points, log_background)).sum() >= LEAST_ROWS:
        thinned = fits[0].shares * 0.95
        thinned[-1] = 0.05
        fits.append(pruned(thinned, with_background))
        if not dense.all():
            among = _start(points, dense)
            fits.append(pruned(among, with_background))
            fits.append(pruned(among, with_background._replace(shape=SPHERICAL, is_shared=True)))
    fits.append(pruned(start, Model(SPHERICAL, is_shared=True)))
    best = _best(fits, log_background)
    if not np.ptp(groups(points, best)) and np.ptp(groups(points, fits[0])):
        return fits[0]
    return best


def best_single(points: Floats, log_background: float) -> Mixture:
    """One concentration, with or without long tails and a background: the best by BIC."""
    rows, everywhere = as_blocks(points), np.zeros(len(points), np.int64)
    dense, floors = _is_dense(points, log_background), np.full(points.shape[1], _FLOOR)
    starts = [(everywhere, -math.inf)]
    if LEAST_ROWS <= dense.sum() < len(points):
        starts.append((1 - dense, log_background))
    fits = [
        em.fit(rows, em.as_shares(labels, 1), model, floors, tolerance=1e-5)
        for labels, level in starts
        for degrees in (math.inf, 3.0)
        for model in [Model(degrees=degrees, log_background=level, shrinkage=1.0)]
    ]
    return _best(fits, log_background)


def groups(points: Floats, mixture: Mixture) -> Integers:
    """The concentration that each component belongs to, named by the one with its peak.

    That there are several at all is the gravest claim, and each joint of a ring or a row is a
    chance to make it wrongly. So one valley must be surer, the more joints there are.
    """
    labels, heights = mixture.labels, mixture.predict(mixture.means)[1]
    doubts = 2 / np.maximum(mixture.weights[:-1] * len(points), 1)  # The variance of a log height.

    def is_sure(least: float, pair: Integers, peaks: Integers) -> bool:
        peak = peaks[pair][heights[peaks[pair]].argmin()]
        bridge = pair[heights[pair].argmin()]
        drop = heights[peak] - heights[bridge]
        if drop > -math.log(_LOW_BRIDGE) and drop**2 / 2 > least * (doubts[peak] + doubts[bridge]):
            return True
        near = np.append(np.isin(peaks, peaks[pair]), True)[labels]
        is_own = (labels[near] == pair[0]) | (labels[near] == pair[1])
        return ridges.shortfall(points[near], is_own, mixture, pair) > least

    least = SURE + _PER_JOINT * math.log(max(mixture.k - 1, 1))
    surest = ridges.joined(mixture, partial(is_sure, min(least, _SUREST)))
    return ridges.joined(mixture, partial(is_sure, SURE)) if np.ptp(surest) else surest


def clumps(points: Floats, labels: Integers) -> Integers:
    """Each concentration's set: itself, unless they lie in clumps that are far more distinct."""
    sets = levels.best_level(points, points, labels)
    if len(sets) > 1 and silhouette(computed(points), sets[labels], 1).mean() < _DISTINCT:
        return np.arange(len(sets))
    return sets
