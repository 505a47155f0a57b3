"""scikit-learn estimators for the methods that it lacks.

They cluster the numbers as given, so scale them first, as in a `Pipeline`. Labels count from 0.
`metric` is any that needs no fitting (euclidean, manhattan, chebyshev, jaccard, dice, matching,
braycurtis, dtw), or "precomputed" for a square matrix. For the rest, use `archclust.cluster`.

Examples
--------
>>> from sklearn.pipeline import make_pipeline
>>> from sklearn.preprocessing import StandardScaler
>>> model = make_pipeline(StandardScaler(), KMedoids(2, metric="manhattan"))
>>> model.fit([[1, 10], [2, 11], [3, 12], [20, 40], [21, 42]]).predict([[0, 9], [25, 50]])
array([0, 1])
"""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from archclust.core import Floats, Integers
from archclust.core.distances import between, computed
from archclust.errors import choose
from archclust.features.distance_matrix import Distances
from archclust.features.space import Space
from archclust.keywords import MethodOptions
from archclust.methods import METHODS
from archclust.methods.fitting import Fit, check_k

__all__ = ["CMeans", "Diana", "Fanny", "KMedoids"]

_OF_PRESENCE = ("jaccard", "dice", "matching")
_NOT_NEGATIVE = (*_OF_PRESENCE, "braycurtis", "precomputed")
_METRICS = {name: name for name in ("euclidean", "manhattan", "chebyshev", "dtw", *_NOT_NEGATIVE)}


class _Clusterer(ClusterMixin, BaseEstimator):
    """Checks input in scikit-learn's way, and hands it to one of archclust's methods."""

    n_clusters: int
    metric = "euclidean"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric in _NOT_NEGATIVE
        return tags

    def _space(self, X: Any, reset: bool) -> Space:
        metric = choose(_METRICS, self.metric, "metric for an estimator")
        points = validate_data(self, X, dtype=np.float64, order="C", reset=reset)
        if metric in _NOT_NEGATIVE:
            check_non_negative(points, type(self).__name__)
        return Space((points > 0) * 1.0 if metric in _OF_PRESENCE else points, metric)

    def _fit(self, X: Any, options: MethodOptions) -> tuple[Floats, Fit]:
        space = self._space(X, reset=True)
        points = space.points
        if space.metric == "precomputed":
            space = Distances.from_frame(points).prepared.space
        fit = METHODS[options.method].fit(space, check_k(self.n_clusters, space), options)
        self.labels_, self.notes_ = fit.labels, fit.notes
        return points, fit


def _seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _nearest(space: Space, centers: Floats) -> Integers:
    source = computed(np.vstack([centers, space.points]), space.metric)
    rows = np.arange(source.size)
    return between(source, rows[: len(centers)], rows[len(centers) :]).argmin(axis=0)


class KMedoids(_Clusterer):
    """k-medoids by FasterPAM: the rows with the least sum of distances to their clusters.

    Parameters
    ----------
    n_clusters : int
    metric : str
    n_init : int, optional
        The number of starts. By default many on small tables.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_, medoid_indices_, cluster_centers_
        `cluster_centers_` holds the medoids' rows of `X`.
    inertia_ : float
        The sum of distances to the medoids.
    notes_ : tuple of Note
        The choices that the method made.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        n_init: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the medoids."""
        points, fit = self._fit(
            X, MethodOptions("kmedoids", _seed(self.random_state), starts=self.n_init)
        )
        self.medoid_indices_, self.inertia_ = fit.medoids, fit.objective
        self.cluster_centers_ = points[fit.medoids]
        return self

    def predict(self, X: Any) -> Integers:
        """The nearest medoid of each row. If precomputed, `X` has distances to the fitted rows."""
        check_is_fitted(self)
        space = self._space(X, reset=False)
        if space.metric == "precomputed":
            return space.points[:, self.medoid_indices_].argmin(axis=1)
        return _nearest(space, self.cluster_centers_)


class _FuzzyClusterer(_Clusterer):
    def __init__(
        self,
        n_clusters: int = 2,
        *,
        fuzziness: float | None = None,
        n_init: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.n_init = n_init
        self.random_state = random_state

    def _fit_memberships(self, X: Any, method: str) -> Floats:
        options = MethodOptions(
            method, _seed(self.random_state), starts=self.n_init, fuzziness=self.fuzziness
        )
        points, fit = self._fit(X, options)
        self.membership_, self.objective_ = np.asarray(fit.membership), fit.objective
        self.fuzziness_ = dict(fit.chosen)["fuzziness"]
        return points


class CMeans(_FuzzyClusterer):
    """Fuzzy c-means: centers, and a share of every row in each.

    Parameters
    ----------
    n_clusters : int
    fuzziness : float, optional
        The exponent, above 1. By default 2, or less if the memberships collapse at 2.
    n_init : int, optional
        The number of starts. By default many on small tables.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_, membership_, cluster_centers_, objective_, fuzziness_, notes_
        A row's label is the cluster of its largest membership.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the centers and memberships."""
        points = self._fit_memberships(X, "cmeans")
        weights = self.membership_**self.fuzziness_
        self.cluster_centers_ = weights.T @ points / weights.sum(axis=0)[:, None]
        return self

    def predict(self, X: Any) -> Integers:
        """The nearest center of each row."""
        check_is_fitted(self)
        return _nearest(self._space(X, reset=False), self.cluster_centers_)


class Fanny(_FuzzyClusterer):
    """FANNY: fuzzy clusters from any distance. The other parameters are those of `CMeans`.

    Parameters
    ----------
    metric : str

    Attributes
    ----------
    labels_, membership_, objective_, fuzziness_, notes_
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        metric: str = "euclidean",
        fuzziness: float | None = None,
        n_init: int | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(n_clusters, fuzziness=fuzziness, n_init=n_init, random_state=random_state)
        self.metric = metric

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the memberships."""
        self._fit_memberships(X, "fanny")
        return self


class Diana(_Clusterer):
    """DIANA: a tree made by splitting the widest cluster, cut into `n_clusters` groups.

    Parameters
    ----------
    n_clusters : int
    metric : str

    Attributes
    ----------
    labels_, tree_, notes_
        `tree_` is a SciPy linkage matrix.
    """

    def __init__(self, n_clusters: int = 2, *, metric: str = "euclidean") -> None:
        self.n_clusters = n_clusters
        self.metric = metric

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree and cut it."""
        self.tree_ = self._fit(X, MethodOptions("diana"))[1].tree
        return self
