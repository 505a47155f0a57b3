"""Methods that build a tree, and the cutting of it."""

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.hierarchy import agglomerative, divisive, trees
from archclust.errors import InputError
from archclust.features.space import Space
from archclust.features.spatial.contiguity import islands
from archclust.methods.fitting import Fit, MethodOptions, check_k

_ON_CENTROIDS = ("ward", "centroid", "median")


def cut_tree(tree: Floats, space: Space, k: int | None, options: MethodOptions) -> Fit:
    """Cut into `k` groups, or at the `height` of the options."""
    if options.height is None:
        k = check_k(k, space)
    else:
        k = int(trees.groups_at_height(tree, options.height))
    if space.edges is not None and k < (apart := islands(space.edges, len(space))):
        raise InputError(
            f"The rows form {apart:,} islands with no link between them, so {k} contiguous "
            f"regions cannot be made. Give a k of {apart:,} or more, a larger tolerance or more "
            'neighbors (connectivity="neighbors").'
        )
    notes = []
    if options.height is None and trees.cut_is_tied(tree, k):
        notes.append(
            f"The cut into {k} groups is tied: merges above and below it have the same height, so "
            "another division is just as good. The order of the rows decided."
        )
    return Fit(trees.cut(tree, k), tree=tree, notes=tuple(notes))


def _agglomerate(space: Space, options: MethodOptions) -> Floats:
    if space.edges is not None:
        return agglomerative.constrained_ward(space.points, space.edges)
    source = space.straight_source if options.method in _ON_CENTROIDS else space.source
    return agglomerative.linkage(source, options.method, options.threads)


def fit_agglomerative(space: Space, k: int, options: MethodOptions) -> Fit:
    return cut_tree(_agglomerate(space, options), space, k, options)


def cuts_of_agglomerative(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return trees.cuts(_agglomerate(space, options), ks)


def fit_diana(space: Space, k: int, options: MethodOptions) -> Fit:
    return cut_tree(divisive.diana(space.source, options.threads), space, k, options)


def cuts_of_diana(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return divisive.diana_cuts(space.source, ks)


def fit_mona(space: Space, k: int, options: MethodOptions) -> Fit:
    fit = divisive.mona(np.ascontiguousarray(space.points > 0))
    return cut_tree(fit.tree, space, k, options)._replace(splits=(fit.steps, fit.variables))


def cuts_of_mona(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return trees.cuts(divisive.mona(np.ascontiguousarray(space.points > 0)).tree, ks)
