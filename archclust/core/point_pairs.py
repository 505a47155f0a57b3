"""Pairs of points by distance, weighted for the edge of a polygon (Ripley 1977)."""

import math

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.runtime.compiling import kernel

#: A pair weighs at most this much, however little of its circle lies inside.
MOST_WEIGHT = 100.0
#: A distance's ring is looked up in a table of this many equal steps, which seldom span two.
_CELLS = 8192


@kernel
def _count_around(
    x: Floats,
    y: Floats,
    classes: Integers,
    point: int,
    run: tuple[int, int],
    radii: Floats,
    first_rings: Integers,
    squares: Floats,
    near: Integers,
    counts: Floats,
    sums: Floats,
) -> None:
    """Count a run of points by their ring about `point` and by class, and sum their distances."""
    start, stop = run
    across, up, own_x, own_y = x[start:stop], y[start:stop], x[point], y[point]
    for other in range(len(across)):
        squares[other] = (across[other] - own_x) ** 2 + (up[other] - own_y) ** 2
    squares[point - start], reach = math.inf, radii[-1]
    scale, most, count = _CELLS / reach, reach * reach, np.uint64(0)
    for other in range(len(across)):  # No branch to mispredict.
        square = squares[other]
        squares[count], near[count] = square, start + other
        count += np.uint64(square <= most)
    for other in range(count):
        squares[other] = min(math.sqrt(squares[other]), reach)
    for other in range(count):
        distance = squares[other]
        ring = np.uint64(first_rings[np.uint64(distance * scale)])
        while distance > radii[ring]:
            ring += np.uint64(1)
        counts[ring, np.uint64(classes[near[other]])] += 1.0
        sums[ring] += distance


@kernel
def _angles_outside(x: float, y: float, edges: Floats, distances: Floats, outside: Floats) -> None:
    """For circles of rising radii about an inner point, the angle that lies outside the polygon.

    Each edge, with the inside to its left, adds the angle of its part within the circle, or takes
    it away if it faces the other way.
    """
    beyond = np.zeros(len(distances) + 1)
    for edge in range(len(edges)):
        from_x, from_y, along_x, along_y, length = edges[edge]
        height = along_x * (y - from_y) - along_y * (x - from_x)
        start = along_x * (from_x - x) + along_y * (from_y - y)
        end, apart = start + length, abs(height)
        nearest = math.hypot(apart, max(start, -end, 0.0))
        if nearest >= distances[-1] or apart == 0:
            continue
        farthest = math.hypot(apart, max(-start, end))
        sign = math.copysign(1.0, height)
        first, last = math.atan(start / apart), math.atan(end / apart)
        ring = 0
        while distances[ring] <= nearest:
            ring += 1
        while ring < len(distances) and distances[ring] < farthest:
            half = math.acos(apart / distances[ring])
            outside[ring] += sign * (min(last, half) - max(first, -half))
            ring += 1
        beyond[ring] += sign * (last - first)
    whole = 0.0
    for ring in range(len(distances)):
        whole += beyond[ring]
        outside[ring] += whole


@kernel
def _weighted_pairs(
    x: Floats, y: Floats, classes: Integers, edges: Floats, radii: Floats, first_rings: Integers
) -> Floats:
    rings, kinds = len(radii), classes.max() + 1
    totals, counts = np.zeros((kinds, rings, kinds)), np.zeros((rings, kinds))
    distances, outside, squares = np.zeros(rings), np.zeros(rings), np.empty(len(x))
    near, start, stop = np.empty(len(x), np.uint32), 0, 0
    for point in range(len(x)):
        while x[start] < x[point] - radii[-1]:
            start += 1
        while stop < len(x) and x[stop] <= x[point] + radii[-1]:
            stop += 1
        run = start, stop
        _count_around(
            x, y, classes, point, run, radii, first_rings, squares, near, counts, distances
        )
        for ring in range(rings):
            count = counts[ring].sum()
            distances[ring] = distances[ring] / count if count else radii[ring]
        _angles_outside(x[point], y[point], edges, distances, outside)
        for ring in range(rings):
            weight = 1 / max(1 - outside[ring] / (2 * math.pi), 1 / MOST_WEIGHT)
            for kind in range(kinds):
                totals[classes[point], ring, kind] += weight * counts[ring, kind]
                counts[ring, kind] = 0.0
            distances[ring] = outside[ring] = 0.0
    return totals


def weighted_pairs(points: Floats, classes: Integers, edges: Floats, radii: Floats) -> Floats:
    """By the class of the center, the radius and the class of the other: the pairs within it.

    A pair counts as one over the share of its circle that lies inside the polygon. The pairs of one
    center in one ring share the weight of their mean distance, so the rings should be narrow.

    Parameters
    ----------
    edges
        For each edge: its start's x and y, its direction's, and its length.
    radii
        Ascending.
    """
    order = np.argsort(points[:, 0])
    x, y = np.ascontiguousarray(points[order].T)
    first_rings = np.searchsorted(radii, np.arange(_CELLS + 1) / _CELLS * radii[-1] * (1 - 1e-9))
    first_rings = first_rings.astype(np.uint16)
    return _weighted_pairs(x, y, classes[order], edges, radii, first_rings).cumsum(axis=1)
