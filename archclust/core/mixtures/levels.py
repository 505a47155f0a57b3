"""Groups lie within groups. Choose the level to deliver, by the silhouette (Rousseeuw 1987)."""

from collections.abc import Iterator

import numpy as np

from archclust.core import Booleans, Floats, Integers, distances
from archclust.core.dispersion import silhouette

#: A finer level is preferred while its silhouette is at least this share of the best.
NEAR_BEST = 0.7
#: Groups under this share of the rows join a neighbor where the silhouette gains this factor by it.
_SMALL, _GAIN = 0.1, 1.05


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


def near_best(widths: Floats) -> Booleans:
    """Which of these mean silhouettes are nearly as good as the best."""
    return widths >= min(NEAR_BEST * widths.max(), widths.max())


def _largest_joined(fine: Integers, coarse: Integers, sizes: Integers) -> int:
    """The most rows of a finer set that went into a larger one."""
    counts = np.zeros((fine.max() + 1, coarse.max() + 1), np.int64)
    np.add.at(counts, (fine, coarse), sizes)
    return int(np.sort(counts, axis=0)[-2].max())


def best_level(points: Floats, whitened: Floats, labels: Integers) -> Integers:
    """Each group's set: the finest level that is near the best, less small groups that spoil it.

    `whitened` are the points in units of the spread within groups.
    """
    levels, sizes = list(coarser(points, labels)), np.bincount(labels)
    if len(levels) <= 2:
        return levels[0]

    def widths(rows: Floats, levels: list[Integers]) -> Floats:
        source = distances.computed(rows)
        return np.array([silhouette(source, sets[labels], 1).mean() for sets in levels])

    own = widths(whitened, levels[:-1])
    first = int(near_best(own).argmax())
    levels = [
        sets
        for sets in levels[first:-1]
        if _largest_joined(levels[first], sets, sizes) < _SMALL * len(labels)
    ]
    both = own[first : first + len(levels)]
    both = both if whitened is points else both + widths(points, levels)
    return levels[int(np.argmax(np.maximum(both * _GAIN, both) >= both.max()))]
