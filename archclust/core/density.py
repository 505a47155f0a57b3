"""DBSCAN and HDBSCAN from scikit-learn, with the defaults that it leaves to the user."""

import numpy as np

from archclust.core import Floats, Integers
from archclust.errors import InputError

MOST_NEIGHBORS = 500_000_000


def _metric(is_matrix: bool) -> str:
    return "precomputed" if is_matrix else "euclidean"


def knee_distance(rows: Floats, is_matrix: bool, min_size: int) -> float:
    """The knee of the sorted distances to each row's `min_size`th neighbor (Ester et al. 1996).

    The knee is the point farthest below the straight line from the least to the 99th percentile.
    """
    from scipy.spatial import KDTree

    if is_matrix:
        reach = np.partition(rows, min_size - 1, axis=1)[:, min_size - 1]
    else:
        reach = KDTree(rows).query(rows, [min_size])[0][:, 0]
    reach = np.sort(reach)[: max(round(0.99 * len(reach)), 2)]
    knee = reach[np.argmax(np.linspace(reach[0], reach[-1], len(reach)) - reach)]
    return float(max(knee, 1e-12))


def _require_room(spots: Floats, eps: float) -> None:
    """scikit-learn lists every row's neighbors at once, so estimate how many there are."""
    from scipy.spatial import KDTree

    if len(spots) ** 2 <= MOST_NEIGHBORS:
        return
    each = KDTree(spots).query_ball_point(spots[:: len(spots) // 200], eps, return_length=True)
    if each.mean() * len(spots) > MOST_NEIGHBORS:
        raise InputError(
            f"At eps={eps:g}, each of {len(spots):,} rows has about {each.mean():,.0f} neighbors, "
            f"and dbscan takes at most {MOST_NEIGHBORS:,} in all. Give a smaller eps, or use "
            'method="single" with height=.'
        )


def dbscan(rows: Floats, is_matrix: bool, eps: float, min_size: int) -> Integers:
    """Labels from 0, and -1 for noise. `rows` are points, or a square matrix of distances."""
    from sklearn.cluster import DBSCAN

    model = DBSCAN(eps, min_samples=min_size, metric=_metric(is_matrix))
    if is_matrix:
        return model.fit_predict(rows)
    # Rows on one spot are listed once, or their lists of neighbors would grow as their square.
    spots, spot_of_row, counts = np.unique(rows, return_inverse=True, return_counts=True, axis=0)
    _require_room(spots, eps)
    model.set_params(algorithm="kd_tree")
    return model.fit_predict(spots, sample_weight=counts)[spot_of_row.ravel()]


def hdbscan(rows: Floats, is_matrix: bool, min_size: int) -> Integers:
    """Labels from 0, and -1 for noise (Campello et al. 2013)."""
    from sklearn.cluster import HDBSCAN

    model = HDBSCAN(min_size, min_samples=min(min_size, 25), metric=_metric(is_matrix), copy=True)
    return np.maximum(model.fit_predict(rows), -1)
