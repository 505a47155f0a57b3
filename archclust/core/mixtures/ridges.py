"""Components are not groups: join those with no valley in density between them.

The valley is sought on the ridgeline, the curve that holds every peak and saddle of two Gaussians
(Ray & Lindsay 2005). Peaks are joined from the highest saddle down (Chazal et al. 2013).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import xlogy

from archclust.core import Booleans, Floats, Integers
from archclust.core.mixtures.em import Mixture

#: Steps along a ridgeline. They crowd at its ends, where components of unlike size need them.
_ALONG = 1 / (1 + np.exp(-np.sinh(np.linspace(-2.7, 2.7, 29))))[:, None, None]
#: Components farther apart than this, in standard deviations of their difference, never join.
_FARTHEST = 6.0
#: A valley falls below this share of the lower of its two peaks.
HIGHEST_SADDLE = 0.75
#: Below this share, between components of this many rows, it is beyond doubt.
_CHASM, _CHASM_ROWS = 0.08, 30


def neighbors(mixture: Mixture) -> tuple[Integers, Integers, Floats]:
    """Every pair of components, and the Mahalanobis distance of their difference from 0."""
    first, second = np.triu_indices(mixture.k, 1)
    offsets = mixture.means[first] - mixture.means[second]
    summed = mixture.covariances[first] + mixture.covariances[second]
    squares = (offsets * np.linalg.solve(summed, offsets[..., None])[..., 0]).sum(axis=1)
    return first, second, np.sqrt(squares)


def _ridgelines(mixture: Mixture, first: Integers, second: Integers) -> Floats:
    """Points of shape (pair, step, column)."""
    precisions = np.linalg.inv(mixture.covariances)
    pulls = precisions @ mixture.means[..., None]

    def mixed(parts: Any) -> Any:
        return (1 - _ALONG) * parts[first, None] + _ALONG * parts[second, None]

    return np.linalg.solve(mixed(precisions), mixed(pulls))[..., 0]


def shortfall(points: Floats, is_own: Booleans, mixture: Mixture, pair: Integers) -> float:
    """How surely the rows themselves thin out between two components: a log-likelihood ratio.

    Gaussians laid along an even row dip where they meet, so the model alone cannot tell. Rows are
    counted along Fisher's line, in each stretch between the two cores and in the cores: the pair's
    own rows, and other `points` within two standard deviations of the line.
    """
    means, covariances = mixture.means[pair], mixture.covariances[pair]
    precision, offset = np.linalg.inv(covariances.mean(axis=0)), means[1] - means[0]
    length = math.sqrt(offset @ precision @ offset) + 1e-9
    line, offsets = precision @ offset / length, points - means[0]
    along = offsets @ line
    is_beside = ((offsets @ precision) * offsets).sum(axis=1) - along**2 < 4
    along = np.sort(along[is_beside | is_own])
    spreads = np.sqrt(line @ covariances @ line)
    middles = np.array([0, length])
    cores = np.diff(np.searchsorted(along, [middles - spreads, middles + spreads]), axis=0).T
    if spreads.sum() >= length:
        return 0.0
    edges = np.linspace(spreads[0], length - spreads[1], 17)
    low, high = np.triu_indices(len(edges), 1)
    before = np.searchsorted(along, edges)
    rows, widths = before[high] - before[low], edges[high] - edges[low]
    share, both = widths / (widths + 2 * spreads[:, None]), np.maximum(rows + cores, 1)
    ratios = xlogy(rows, rows / (both * share)) + xlogy(cores, cores / (both * (1 - share)))
    is_dip = rows / widths < HIGHEST_SADDLE * cores / (2 * spreads[:, None])
    return float((ratios * is_dip).min(axis=0).max())


def joined(
    mixture: Mixture, is_sure: Callable[[Integers, Integers], bool] | None = None
) -> Integers:
    """For each component, the one that holds the peak of its group.

    `is_sure` may overrule a valley, given the pair of components and every component's peak so far.
    """
    gaussian = mixture._replace(model=mixture.model._replace(degrees=math.inf))
    first, second, apart = neighbors(mixture)
    pairs = np.column_stack([first, second])[apart < _FARTHEST]
    paths = _ridgelines(mixture, *pairs.T)
    logs = gaussian.predict(paths.reshape(-1, paths.shape[-1]))[1].reshape(paths.shape[:2])
    saddles, heights = logs.min(axis=1), gaussian.predict(mixture.means)[1]
    sizes = mixture.weights * mixture.shares.shape[1]
    peaks, parted = np.arange(mixture.k), np.zeros((mixture.k, mixture.k), bool)
    for at in np.argsort(-saddles, kind="stable"):
        low, high = sorted(peaks[pairs[at]], key=heights.__getitem__)
        if low == high or parted[low, high]:
            continue
        depth = math.exp(min(saddles[at] - heights[low], 0))
        is_chasm = depth < _CHASM and sizes[pairs[at]].min() >= _CHASM_ROWS
        if is_chasm or (depth < HIGHEST_SADDLE and (not is_sure or is_sure(pairs[at], peaks))):
            parted[low, high] = parted[high, low] = True
        else:
            peaks[peaks == low] = high
            parted[high] |= parted[low]
            parted[:, high] |= parted[:, low]
    return peaks
