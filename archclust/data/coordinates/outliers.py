"""Points that lie far from all others: mistakes, or lone sites."""

import numpy as np

from archclust.core import Booleans, Floats

RANKED_ROWS = 4096
#: The factor by which the distance from the middle must jump.
JUMP = 3.0
SMALLEST_GROUP = 3
NATIONAL_GRID = 10_000


def far_outliers(points: Floats) -> Booleans:
    """Mark the points that lie far from all others: mistakes, or lone sites.

    Distinct points are ranked by their distance from the median point. The few beyond a jump,
    where that distance more than triples, are far; small tables need a wider one. Three or more far
    points that lie together are a real group, unless a lost digit or swapped axes explain them.
    (0, 0), the usual filler for "unknown", needs only to stand well apart.

    Parameters
    ----------
    points
        Shape (n, d), not centered. Rows with NaN are ignored.
    """
    axes = np.array(np.asarray(points, dtype=float).T, order="C")
    usable = np.isfinite(axes).all(axis=0)
    origin = usable & (axes[:2] == 0).all(axis=0)
    far = np.zeros(len(usable), dtype=bool)
    others = usable & ~origin
    if not others.all():
        axes = axes[:, others]
    sample = np.unique(axes[:, :: axes.shape[1] // RANKED_ROWS + 1], axis=1)
    if sample.shape[1] < 3:
        return far
    center = np.median(sample, axis=1)
    spread = _distances(sample, center)
    distance = _distances(axes, center)
    reach = _ordinary_reach(distance, spread)
    if (beyond := distance > reach).any():
        beyond[beyond] = ~_in_real_group(axes[:, beyond].T, center, reach)
        far[others] = beyond
    if origin.any():
        nearest = _distances(axes[:2, distance <= reach], np.zeros(2)).min()
        far[origin] = nearest > np.quantile(spread, 0.9) * (2 + 30 / len(spread))
    return far


def _distances(axes: Floats, center: Floats) -> Floats:
    offsets = axes - center[:, None]
    return np.sqrt(np.einsum("ij,ij->j", offsets, offsets))


def _ordinary_reach(distance: Floats, spread: Floats) -> float:
    """The distance of the last point before the first wide jump that only few lie beyond."""
    outer = distance > JUMP * np.quantile(spread, 0.75, method="lower")
    if not outer.any():
        return float(distance.max())
    steps = np.unique(np.append(distance[outer], distance[~outer].max()))
    distinct = len(spread) * (len(distance) // RANKED_ROWS + 1)
    few = np.arange(len(steps) - 1, 0, -1) <= max(5, distinct / 20)
    wide = steps[1:] > steps[:-1] * (JUMP + 100 / distinct)
    return float(steps[:-1][few & wide].min(initial=steps[-1]))


def _in_real_group(points: Floats, center: Floats, reach: float) -> Booleans:
    distinct = np.unique(points, axis=0)
    if len(distinct) < SMALLEST_GROUP:
        return np.zeros(len(points), dtype=bool)
    from scipy.spatial import KDTree

    width = KDTree(distinct).query(points, k=SMALLEST_GROUP)[0][:, -1]
    together = width <= np.maximum(reach, _distances(points.T, center) / 10)
    if len(center) < 2 or np.abs(center[:2]).min() < NATIONAL_GRID:
        return together
    plan, middle = points[:, :2], center[:2]
    in_range = np.abs(plan - middle) <= reach
    other_magnitude = (np.abs(plan / middle) < 1 / 5) | (np.abs(plan / middle) > 5)
    lost_digit = (in_range[:, ::-1] & other_magnitude).any(axis=1)
    swapped = (np.abs(plan[:, ::-1] - middle) <= reach).all(axis=1)
    return together & ~lost_digit & ~swapped
