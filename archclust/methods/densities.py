"""Methods that find their own number of groups, and leave sparse rows as noise."""

from archclust.core import density
from archclust.errors import InputError
from archclust.features.space import Space
from archclust.methods.fitting import Fit, Tuning, points_or_matrix


def _min_size(space: Space, tuning: Tuning, most: int) -> int:
    """The user's, or 3% of the rows within limits: a fixed 5 finds clumps in any large scatter."""
    size = tuning.min_size or min(max(5, round(0.03 * len(space))), most)
    if size > len(space):
        raise InputError(f"min_size is {size}, and there are only {len(space)} rows.")
    return size


def fit_dbscan(space: Space, k: int, tuning: Tuning) -> Fit:
    rows, is_matrix = points_or_matrix(space)
    size = _min_size(space, tuning, 30)
    eps = tuning.eps or density.knee_distance(rows, is_matrix, size)
    note = f"A row with {size} rows (min_size) within {eps:.4g} (eps) is in a cluster's core."
    labels = density.dbscan(rows, is_matrix, eps, size)
    return Fit(labels, notes=(note,), chosen=(("eps", eps), ("min_size", size)))


def fit_hdbscan(space: Space, k: int, tuning: Tuning) -> Fit:
    size = _min_size(space, tuning, 500)
    note = f"Groups of fewer than {size} rows (min_size) count as noise."
    labels = density.hdbscan(*points_or_matrix(space), size)
    return Fit(labels, notes=(note,), chosen=(("min_size", size),))
