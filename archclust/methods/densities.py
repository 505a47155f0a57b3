"""Methods that find their own number of groups, and leave sparse rows as noise."""

import numpy as np

from archclust.core import Floats, density
from archclust.errors import InputError
from archclust.features.space import Space
from archclust.methods.fitting import Fit, MethodOptions, points_or_matrix

#: With fewer distinct rows than this, a stack of equal rows may well be a group by itself.
_MANY_SPOTS = 20


def _stacks(rows: Floats, is_matrix: bool) -> tuple[int, float]:
    """The most rows on one spot and the usual step between spots, as of finds recorded by square.

    Both are 0 unless most rows share their spot with another.
    """
    from scipy.spatial import KDTree

    if is_matrix:
        return 0, 0.0
    spots, counts = np.unique(rows, return_counts=True, axis=0)
    if len(spots) < _MANY_SPOTS or 2 * (counts == 1).sum() > len(rows):
        return 0, 0.0
    return int(counts.max()), float(np.median(KDTree(spots).query(spots, [2])[0]))


def _min_size(space: Space, options: MethodOptions, most: int, stack: int = 0) -> int:
    """The user's, or 3% of the rows within limits: a fixed 5 finds clumps in any large scatter.

    To hdbscan a `stack` of equal rows is infinitely dense, so its clusters must hold more.
    """
    usual = min(max(5, round(0.03 * len(space))), most)
    size = options.min_size or max(usual, min(stack + 1, len(space) // 4))
    if size > len(space):
        raise InputError(f"min_size is {size}, and there are only {len(space)} rows.")
    return size


def fit_dbscan(space: Space, k: int, options: MethodOptions) -> Fit:
    rows, is_matrix = points_or_matrix(space)
    size = _min_size(space, options, 30)
    eps = options.eps or max(
        density.knee_distance(rows, is_matrix, size), _stacks(rows, is_matrix)[1] * (1 + 1e-9)
    )
    note = f"A row with {size} rows (min_size) within {eps:.4g} (eps) is in a cluster's core."
    labels = density.dbscan(rows, is_matrix, eps, size)
    return Fit(labels, notes=(note,), chosen=(("eps", eps), ("min_size", size)))


def fit_hdbscan(space: Space, k: int, options: MethodOptions) -> Fit:
    rows, is_matrix = points_or_matrix(space)
    size = _min_size(space, options, 500, 0 if options.min_size else _stacks(rows, is_matrix)[0])
    note = f"Groups of fewer than {size} rows (min_size) count as noise."
    labels = density.hdbscan(rows, is_matrix, size)
    return Fit(labels, notes=(note,), chosen=(("min_size", size),))
