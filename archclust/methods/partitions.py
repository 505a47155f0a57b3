"""Methods that divide the rows into k groups at once: crisp, fuzzy, mixture and spectral."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from archclust.core import Integers
from archclust.core.partitions import fuzzy, kmeans, kmedoids, mixtures, spectral
from archclust.core.partitions.fuzzy import FuzzyFit, collapsed
from archclust.errors import InputError
from archclust.features.space import Space
from archclust.methods.fitting import Fit, MethodOptions, limit_notes, points_or_matrix

#: Without `fuzziness`, the first of these that keeps the clusters apart is used.
EXPONENTS = (2.0, 1.5, 1.3, 1.2, 1.1, 1.05, 1.02)
#: Null tables need the groups, not exact memberships, at an exponent that holds up at every k.
_SWEEP_EFFORT = {"exponent": 1.3, "max_iterations": 30, "tolerance": 1e-3}

FuzzyRun = Callable[..., FuzzyFit]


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
    notes = []
    if fit.sample_size:
        notes.append(
            f"The table is very large, so medoids were sought in a sample of {fit.sample_size:,} "
            "rows, as in CLARA. Every row was then given to its nearest medoid."
        )
    chosen = (("starts", fit.starts),)
    return Fit(fit.labels, fit.objective, fit.medoids, notes=tuple(notes), chosen=chosen)


def cuts_of_kmedoids(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    return kmedoids.sweep(space.source, ks, options.starts or 1, options.seed)


def _fuzzy_run(space: Space, options: MethodOptions) -> FuzzyRun:
    effort: dict[str, Any] = {
        "seed": options.seed,
        "starts": options.starts,
        "threads": options.threads,
    }
    if options.max_iterations:
        effort["max_iterations"] = options.max_iterations
    if options.method == "fanny":
        return partial(fuzzy.fanny, space.source, **effort)
    return partial(fuzzy.cmeans, space.points, **effort)


def _from_memberships(fit: FuzzyFit, *notes: str) -> Fit:
    notes = (*notes, *limit_notes(fit.converged))
    return Fit(fit.membership.argmax(axis=1), fit.objective, membership=fit.membership, notes=notes)


def fit_fuzzy(space: Space, k: int, options: MethodOptions) -> Fit:
    run = _fuzzy_run(space, options)
    for exponent in EXPONENTS if options.fuzziness is None else (options.fuzziness,):
        fit = run(k, exponent=float(exponent))
        if k == 1 or not collapsed(fit.membership):
            notes = []
            if options.fuzziness is None and exponent != EXPONENTS[0]:
                notes.append(
                    f"The fuzziness exponent is {exponent:g}: at the usual {EXPONENTS[0]:g} the "
                    "memberships collapse, and do not tell the clusters apart."
                )
            return _from_memberships(fit, *notes)._replace(chosen=(("fuzziness", exponent),))
    raise InputError(
        f"With fuzziness {exponent:g} the memberships collapse: they do not tell {k} clusters "
        "apart. Give a smaller k, or a fuzziness nearer 1, or leave it out to have one found."
    )


def cuts_of_fuzzy(space: Space, ks: Integers, options: MethodOptions) -> Integers:
    run = partial(_fuzzy_run(space, options), **_SWEEP_EFFORT)
    labels = np.zeros((len(ks), len(space)), np.int16)
    distinct = space.distinct_rows(ks[-1])
    for row, k in enumerate(ks):
        if min(k, distinct) > 1:
            labels[row] = run(int(min(k, distinct))).membership.argmax(axis=1)
    return labels


def fit_gmm(space: Space, k: int, options: MethodOptions) -> Fit:
    if len(space) < 2:  # As a bootstrap sample may be.
        raise InputError("A mixture needs at least two rows.")
    starts = options.starts or (5 if len(space) <= 20_000 else 1)
    fit = mixtures.gaussian_mixture(
        space.points,
        k,
        seed=options.seed,
        starts=starts,
        max_iterations=options.max_iterations or 500,
    )
    if len(np.unique(fit.membership.argmax(axis=1))) < k:
        raise InputError(f"Not each of {k} Gaussians is the likeliest for a row. Give a smaller k.")
    return _from_memberships(fit)._replace(chosen=(("starts", starts),))


def sweep_gmm(spaces: Space, ks: Integers, seeds: Integers, options: MethodOptions) -> Integers:
    labels = sweep_kmeans(spaces, ks, seeds, options)
    for place in np.flatnonzero(ks > 1):
        labels[:, place] = mixtures.refined_labels(spaces.points, labels[:, place], int(ks[place]))
    return labels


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
