"""HDBSCAN (Campello et al. 2013): the clusters that last longest as the density asked for rises.

Edges of equal length are cut together, so the answer does not depend on the order of the rows.
"""

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.density.reachability import core_distances, tree_of_matrix, tree_of_points
from archclust.core.hierarchy.trees import ROUNDING
from archclust.core.runtime.compiling import exact_kernel

#: Density is measured over at most this many rows, however large a cluster must be.
MOST_CORE_ROWS = 25


@exact_kernel
def _select(tree: Floats, min_size: int, work: Integers, stabilities: Floats) -> None:
    """Fill in each merge's label, in the last line of `work`. Merges are numbered by their step.

    A merge as high as its parent is part of that one. Each of the others splits off an `owner`.
    """
    rows, root = len(tree) + 1, len(tree) - 1
    owners, large_parts, clusters, labels = work[0], work[1], work[2], work[3]
    for step in range(root, -1, -1):
        is_own = step == root or tree[step, 2] < tree[owners[step], 2] * (1 - ROUNDING)
        clusters[step] = step if is_own else -1
        if is_own and step < root and tree[step, 3] >= min_size:
            large_parts[owners[step]] += 1
        for side in range(2):
            child = int(tree[step, side]) - rows
            if child >= 0:
                owners[child] = step if is_own else owners[step]
    own_mass, mass_below = stabilities[0], stabilities[1]
    for step in range(root - 1, -1, -1):
        owner, is_large = owners[step], clusters[step] >= 0 and tree[step, 3] >= min_size
        clusters[step] = step if is_large and large_parts[owner] > 1 else clusters[owner]
        if is_large:
            own_mass[clusters[step]] += tree[step, 3] * (1 / tree[step, 2] - 1 / tree[owner, 2])
    for step in range(root):
        if clusters[step] == step:
            mass_below[clusters[owners[step]]] += max(own_mass[step], mass_below[step])
    labels[root], found = -1, 0
    for step in range(root - 1, -1, -1):
        labels[step] = labels[owners[step]]
        if labels[step] < 0 and clusters[step] == step and own_mass[step] >= mass_below[step]:
            labels[step] = found
            found += 1


def hdbscan(rows: Floats, is_matrix: bool, min_size: int, threads: int | None = None) -> Integers:
    """Labels from 0, and -1 for noise. `rows` are points, or a square matrix of distances."""
    size = min(min_size, MOST_CORE_ROWS)
    if is_matrix:
        tree = tree_of_matrix(rows, core_distances(rows, True, size, threads))
    else:
        tree = tree_of_points(rows, size, threads)
    work = np.zeros((4, len(tree)), np.int64)
    _select(tree, min_size, work, np.zeros((2, len(tree))))
    labels = np.empty(2 * len(rows), np.int64)
    labels[tree[:, :2].astype(np.intp)] = work[-1][:, None]
    return labels[: len(rows)].copy()
