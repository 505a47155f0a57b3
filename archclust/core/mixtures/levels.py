"""Groups lie within groups. Choose the level to deliver, by the silhouette (Rousseeuw 1987)."""

from collections.abc import Iterator

import numpy as np

from archclust.core import Floats, Integers, distances
from archclust.core.dispersion import silhouette

#: A finer level is preferred while its silhouette is at least this share of the best.
NEAR_BEST = 0.75


def mean_distances(apart: Floats, labels: Integers) -> Floats:
    """The mean distance between the rows of each pair of groups. No group may be empty."""
    members = np.eye(labels.max() + 1)[labels]
    members /= members.sum(axis=0)
    return members.T @ apart @ members


def coarser(points: Floats, labels: Integers) -> Iterator[Integers]:
    """For each group its set, with the groups themselves first, then joined by average linkage."""
    apart = mean_distances(distances.square(distances.computed(points), 1), labels)
    sizes, sets = np.bincount(labels).astype(float), np.arange(len(apart))
    np.fill_diagonal(apart, np.inf)
    for _ in range(len(apart) - 1):
        yield np.unique(sets, return_inverse=True)[1]
        kept, gone = np.unravel_index(apart.argmin(), apart.shape)
        both = np.average(apart[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        apart[kept] = apart[:, kept] = both
        apart[gone] = apart[:, gone] = np.inf
        sizes[kept] += sizes[gone]
        sets[sets == gone] = kept
    yield np.zeros_like(sets)


def finest_peaks(widths: Floats) -> Integers:
    """Of levels from fine to coarse, those near the best silhouette and above the next coarser."""
    is_peak = widths >= np.append(widths[1:], -np.inf)
    return np.flatnonzero(is_peak & (widths >= min(NEAR_BEST * widths.max(), widths.max())))


def best_level(points: Floats, measured: Floats, labels: Integers) -> Integers:
    """Each group's set. Sets are joined on `points`, and their silhouettes are of `measured`."""
    levels = list(coarser(points, labels))
    if len(levels) <= 2:
        return levels[0]
    source = distances.stored(distances.square(distances.computed(measured), 1))
    widths = np.array([silhouette(source, sets[labels], 1).mean() for sets in levels[:-1]])
    return levels[finest_peaks(widths)[0]]
