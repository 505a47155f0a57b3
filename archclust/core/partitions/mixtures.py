"""Gaussian mixtures, from scikit-learn."""

import warnings

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.partitions.fuzzy import FuzzyFit
from archclust.core.partitions.kmeans import kmeans

#: Added to every variance, as a share of the whole table's.
_FLOOR = 1e-4


def gaussian_mixture(
    points: Floats, k: int, *, seed: int, starts: int, max_iterations: int
) -> FuzzyFit:
    """Fit `k` Gaussians of any shape. The objective is minus the log-likelihood.

    The first start is the k-means solution. The points are brought to a common unit first, so
    that the floor under the variances does not depend on the user's.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    offsets = points - points.mean(axis=0)
    unit = np.sqrt((offsets**2).mean()) or 1.0
    offsets /= unit
    models = []
    for start in range(starts):
        means = kmeans(offsets, k, seed=seed + start, starts=1 if start else 10, threads=1).centers
        nearest = np.argmin([((offsets - mean) ** 2).sum(axis=1) for mean in means], axis=0)
        within = offsets - means[nearest]
        pooled = within.T @ within / len(within) + _FLOOR * np.eye(within.shape[1])
        sizes = np.bincount(nearest, minlength=k) + 1e-9
        model = GaussianMixture(
            k,
            tol=1e-4,
            reg_covar=_FLOOR,
            max_iter=max_iterations,
            init_params="random_from_data",  # The cheapest: all that it makes is replaced.
            weights_init=sizes / sizes.sum(),
            means_init=means,
            precisions_init=np.tile(np.linalg.pinv(pooled, hermitian=True), (k, 1, 1)),
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            models.append(model.fit(offsets))
    best = max(models, key=lambda model: model.lower_bound_)
    objective = -best.score(offsets) * len(points) + points.size * np.log(unit)
    return FuzzyFit(best.predict_proba(offsets), objective, best.converged_, best.n_iter_)


def refined_labels(tables: Floats, labels: Integers, k: int, rounds: int = 5) -> Integers:
    """Labels after a few rounds of EM on a whole stack of tables, from the labels given.

    The randomization test needs thousands of rough fits, and scikit-learn's take ten times as long.
    """
    offsets = tables - tables.mean(axis=1, keepdims=True)
    offsets /= np.maximum(np.sqrt((offsets**2).mean(axis=(1, 2), keepdims=True)), 1e-300)
    columns = np.ascontiguousarray(offsets.mT)[:, None]  # (table, 1, column, row)
    shares = 1.0 * (labels[:, None, None, :] == np.arange(k)[:, None, None])
    for _ in range(rounds):
        sizes = shares.sum(axis=-1, keepdims=True) + 1e-12
        apart = columns - columns @ shares.mT / sizes
        spread = (apart * shares) @ apart.mT / sizes + _FLOOR * np.eye(tables.shape[2])
        whitening = np.linalg.inv(np.linalg.cholesky(spread))
        scores = np.log(whitening.diagonal(axis1=-2, axis2=-1)).sum(axis=-1)[..., None, None]
        scores = scores + np.log(sizes) - ((whitening @ apart) ** 2).sum(-2, keepdims=True) / 2
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
    return shares[:, :, 0].argmax(axis=1)
