"""Methods that build a tree, and the cutting of it."""

import numpy as np

from archclust.core import agglomerative, constrained, divisive, monothetic, trees
from archclust.core.compiled import Floats, Integers
from archclust.errors import InputError
from archclust.features.contiguity import islands
from archclust.features.space import Space
from archclust.methods.fitting import Fit, Tuning, check_k

_ON_CENTROIDS = ("ward", "centroid", "median")


def cut_tree(tree: Floats, space: Space, k: int | None, tuning: Tuning) -> Fit:
    """Cut into `k` groups, or at the tuning's height."""
    if tuning.height is None:
        k = check_k(k, space)
    else:
        k = int(trees.groups_at_height(tree, tuning.height))
    if space.edges is not None and k < (apart := islands(space.edges, len(space))):
        raise InputError(
            f"The rows form {apart:,} islands with no link between them, so {k} contiguous "
            f"regions cannot be made. Give a k of {apart:,} or more, a larger tolerance or more "
            'neighbors (connectivity="neighbors").'
        )
    notes = []
    if tuning.height is None and trees.cut_is_tied(tree, k):
        notes.append(
            f"The cut into {k} groups is tied: merges above and below it have the same height, so "
            "another division is just as good. The order of the rows decided."
        )
    return Fit(trees.cut(tree, k), tree=tree, notes=tuple(notes))


def _agglomerate(space: Space, tuning: Tuning) -> Floats:
    if space.edges is not None:
        return constrained.constrained_ward(space.points, space.edges)
    source = space.straight_source if tuning.method in _ON_CENTROIDS else space.source
    return agglomerative.linkage(source, tuning.method, tuning.threads)


def fit_agglomerative(space: Space, k: int, tuning: Tuning) -> Fit:
    return cut_tree(_agglomerate(space, tuning), space, k, tuning)


def cuts_of_agglomerative(space: Space, ks: Integers, tuning: Tuning) -> Integers:
    return trees.cuts(_agglomerate(space, tuning), ks)


def fit_diana(space: Space, k: int, tuning: Tuning) -> Fit:
    return cut_tree(divisive.diana(space.source, tuning.threads), space, k, tuning)


def cuts_of_diana(space: Space, ks: Integers, tuning: Tuning) -> Integers:
    return divisive.diana_cuts(space.source, ks)


def fit_mona(space: Space, k: int, tuning: Tuning) -> Fit:
    fit = monothetic.mona(np.ascontiguousarray(space.points > 0))
    return cut_tree(fit.tree, space, k, tuning)._replace(splits=(fit.steps, fit.variables))


def cuts_of_mona(space: Space, ks: Integers, tuning: Tuning) -> Integers:
    return trees.cuts(monothetic.mona(np.ascontiguousarray(space.points > 0)).tree, ks)
