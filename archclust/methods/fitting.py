"""What every method returns, and the functions that fit the core to the table of methods."""

from functools import partial
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers, distances
from archclust.core.hierarchy import agglomerative, divisive, trees
from archclust.core.partitions import fuzzy, kmeans, kmedoids, spectral
from archclust.core.partitions.fuzzy import FuzzyFit, collapsed
from archclust.errors import InputError, whole_number
from archclust.features.space import Space
from archclust.features.spatial.neighbors import islands
from archclust.keywords import MethodOptions
from archclust.notes import Note
from archclust.wording import counted

NOISE = -1
MOST_CLUSTERS = 10_000
#: Without `fuzziness`, the first of these that keeps the clusters apart is used.
EXPONENTS = (2.0, 1.5, 1.3, 1.2, 1.1, 1.05, 1.02)

_ON_CENTROIDS = ("ward", "centroid", "median")


class Fit(NamedTuple):
    """A method's answer: labels from 0 in any order, and whatever else it has.

    `chosen` holds the settings that the method chose for itself. `splits` has the step and
    the variable of each row of mona's tree. `unclustered` is the status of rows labelled NOISE.
    `order` has the labels in the order of their numbers, where that is not by size. `overlaps`
    says that the model could hardly tell the groups from one.
    """

    labels: Integers
    objective: float | None = None
    medoids: Integers | None = None
    membership: Floats | None = None
    tree: Floats | None = None
    splits: tuple[Integers, Integers] | None = None
    notes: tuple[Note, ...] = ()
    chosen: tuple[tuple[str, object], ...] = ()
    unclustered: str = "noise"
    order: Integers | None = None
    overlaps: bool = False


def of_owners(fit: Fit, owners: Integers) -> Fit:
    """The fit of repeated rows, as that of the rows that they repeat. `owners` is ascending."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    return fit._replace(
        labels=fit.labels[firsts],
        medoids=None if fit.medoids is None else owners[fit.medoids],
        membership=None if fit.membership is None else fit.membership[firsts],
        tree=None if fit.tree is None else trees.pruned(fit.tree, firsts),
    )


def check_k(k: object, space: Space) -> int:
    """Refuse more groups than there are distinct rows: equal rows are never split."""
    count = whole_number(k, 'k (or "auto")', 1, MOST_CLUSTERS)
    if (distinct := space.distinct_rows(count)) < count:
        raise InputError(
            f"k={count} is more than the data allow: there are only "
            f"{counted(distinct, 'distinct row')}. Give a k of {distinct} or less."
        )
    return count


def limit_notes(converged: bool) -> tuple[Note, ...]:
    """The note on a fit that ran out of iterations."""
    return () if converged else (Note.of("iteration_limit"),)


def points_or_matrix(space: Space) -> tuple[Floats, bool]:
    """Euclidean points, or else the matrix of distances; and whether it is that."""
    if space.is_euclidean:
        return space.points, False
    return distances.square(space.source, 1), True


def fit_kmeans(space: Space, k: int, options: MethodOptions) -> Fit:
    fit = kmeans.kmeans(
        space.points,
        k,
        seed=options.seed,
        starts=options.starts,
        algorithm=options.algorithm or "hartigan",
        initial_centers=options.initial_centers,
        max_iterations=options.max_iterations or 300,
        threads=options.threads,
    )
    notes = limit_notes(fit.converged)
    return Fit(fit.labels, fit.objective, notes=notes, chosen=(("starts", fit.starts),))


def sweep_kmeans(spaces: Space, ks: Integers, seeds: Integers, options: MethodOptions) -> Integers:
    return kmeans.sweep(np.ascontiguousarray(spaces.points), ks, options.starts or 1, seeds)


def fit_kmedoids(space: Space, k: int, options: MethodOptions) -> Fit:
    fit = kmedoids.kmedoids(
        space.source, k, seed=options.seed, starts=options.starts, threads=options.threads
    )
    notes = (Note.of("medoid_sample", size=fit.sample_size),) if fit.sample_size else ()
    chosen = (("starts", fit.starts),)
    return Fit(fit.labels, fit.objective, fit.medoids, notes=notes, chosen=chosen)


def cuts_of_kmedoids(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return kmedoids.sweep(space.source, ks, options.starts or 1, options.seed)


def _from_memberships(fit: FuzzyFit, *notes: Note) -> Fit:
    notes = (*notes, *limit_notes(fit.converged))
    return Fit(fit.labels, fit.objective, membership=fit.membership, notes=notes)


def fit_fuzzy(on_points: bool, space: Space, k: int, options: MethodOptions) -> Fit:
    """c-means on the points, or FANNY on the distances."""
    names = options.given("seed", "starts", "threads", "max_iterations")
    effort = {name: getattr(options, name) for name in names}
    run = partial(fuzzy.cmeans, space.points) if on_points else partial(fuzzy.fanny, space.source)
    for exponent in EXPONENTS if options.fuzziness is None else (options.fuzziness,):
        fit = run(k, exponent=float(exponent), **effort)
        if k == 1 or not collapsed(fit):
            notes = []
            if options.fuzziness is None and exponent != EXPONENTS[0]:
                notes.append(Note.of("fuzziness", exponent=exponent, usual=EXPONENTS[0]))
            return _from_memberships(fit, *notes)._replace(chosen=(("fuzziness", exponent),))
    raise InputError(
        f"With fuzziness {exponent:g} the memberships collapse: they do not tell {k} clusters "
        "apart. Give a smaller k, or a fuzziness nearer 1, or leave it out to have one found."
    )


def fit_spectral(space: Space, k: int, options: MethodOptions) -> Fit:
    vectors = spectral.embedding(*points_or_matrix(space), k)
    fit = kmeans.kmeans(
        vectors, k, seed=options.seed, starts=options.starts, threads=options.threads
    )
    return Fit(fit.labels, chosen=(("starts", fit.starts),))


def cuts_of_spectral(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    vectors = spectral.embedding(*points_or_matrix(space), int(ks[-1]))
    seeds = np.array([options.seed])
    return np.vstack(
        [sweep_kmeans(Space(vectors[None, :, :k]), k[None], seeds, options)[0] for k in ks]
    )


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
    is_tied = options.height is None and trees.cut_is_tied(tree, k)
    return Fit(trees.cut(tree, k), tree=tree, notes=(Note.of("tied_cut", k=k),) if is_tied else ())


def _agglomerate(space: Space, options: MethodOptions) -> Floats:
    if space.edges is not None:
        return agglomerative.constrained_ward(space.points, space.edges)
    source = space.straight_source if options.method in _ON_CENTROIDS else space.source
    return agglomerative.linkage(source, options.method, options.threads)


def needs_matrix(space: Space, method: str) -> bool:
    """Whether a linkage must keep the distances between all clusters."""
    return method != "single" and not (method in _ON_CENTROIDS and space.is_euclidean)


def fit_agglomerative(space: Space, k: int | None, options: MethodOptions) -> Fit:
    return cut_tree(_agglomerate(space, options), space, k, options)


def cuts_of_agglomerative(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return trees.cuts(_agglomerate(space, options), ks)


def fit_diana(space: Space, k: int | None, options: MethodOptions) -> Fit:
    return cut_tree(divisive.diana(space.source, options.threads), space, k, options)


def cuts_of_diana(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return divisive.diana_cuts(space.source, ks)


def fit_mona(space: Space, k: int | None, options: MethodOptions) -> Fit:
    fit = divisive.mona(np.ascontiguousarray(space.points > 0))
    return cut_tree(fit.tree, space, k, options)._replace(splits=(fit.steps, fit.variables))


def cuts_of_mona(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return trees.cuts(divisive.mona(np.ascontiguousarray(space.points > 0)).tree, ks)


def small_as_noise(labels: Integers, min_size: int | None) -> Integers:
    """Turn the clusters of fewer than `min_size` rows into noise."""
    return np.where(np.bincount(labels)[labels] < (min_size or 0), NOISE, labels)
