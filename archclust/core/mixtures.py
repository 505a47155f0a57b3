"""Gaussian mixtures, from scikit-learn."""

import warnings

import numpy as np

from archclust.core.compiled import Floats
from archclust.core.fuzzy import FuzzyFit
from archclust.core.kmeans import kmeans


def gaussian_mixture(
    points: Floats, k: int, *, seed: int, starts: int, max_iterations: int, tolerance: float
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
        pooled = within.T @ within / len(within) + 1e-4 * np.eye(within.shape[1])
        sizes = np.bincount(nearest, minlength=k) + 1e-9
        model = GaussianMixture(
            k,
            tol=tolerance,
            reg_covar=1e-4,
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
