"""Rows far from all others, such as mistyped ones, which would each pass for a group."""

from dataclasses import replace

import numpy as np
import shapely

from archclust.core.compiled import Booleans, Floats
from archclust.data.plausibility import far_locations
from archclust.features.boundary import flat_boundary
from archclust.features.location import Ground
from archclust.features.prepared import Prepared

_MEASURED = ("measurements", "composition", "mixed")
_LEAST_ROWS = 20
#: A stray value lies this many median absolute deviations from the median, and more in few rows.
_DEVIATIONS = 8


def outside_boundary(prepared: Prepared, ground: Ground) -> Booleans:
    """The rows that lie outside the boundary, if there is one."""
    if prepared.boundary is None:
        return np.zeros(len(prepared), bool)
    area = flat_boundary(prepared.boundary, ground)
    area = area.buffer(1e-6 * area.length, quad_segs=1)  # A find on the edge is inside.
    return ~shapely.intersects_xy(area, *ground.to_plane(prepared.rows.places).T)


def stray_places(prepared: Prepared) -> Booleans:
    """Locations far from all others, unless the boundary vouches for them."""
    ground = prepared.recipe.ground
    if ground is None or prepared.recipe.neighborhoods:
        return np.zeros(len(prepared), bool)
    coordinates = ground.coordinates(prepared.rows.places).round(7)  # (0, 0) must stay itself.
    strays = far_locations(coordinates, ground.crs)
    if strays.any() and prepared.boundary is not None:
        strays &= outside_boundary(prepared, ground)
    return strays


def stray_values(prepared: Prepared) -> Booleans:
    """Rows with a measurement farther from the others than half the width of their range."""
    recipe, strays = prepared.recipe, np.zeros(len(prepared), bool)
    if recipe.kind not in _MEASURED or prepared.space.edges is not None:
        return strays
    for variable, cells in zip(recipe.variables, prepared.rows.values.T, strict=True):
        if variable.role == "number":
            low, high = _usual_range(cells[~np.isnan(cells)])
            strays |= (cells < low) | (cells > high)
    return strays if strays.mean() <= 0.1 else np.zeros_like(strays)


def _usual_range(cells: Floats) -> tuple[float, float]:
    """The extremes without stray values. More than a few together are a group, and stay."""
    if len(cells) < _LEAST_ROWS:
        return -np.inf, np.inf
    # Copies count once, as of a site's value beside each of its finds, unless few values remain.
    ascending = distinct if len(distinct := np.unique(cells)) >= _LEAST_ROWS else np.sort(cells)
    few, median = int(np.clip(len(ascending) // 30, 1, 3)), np.median(ascending)
    reach = (_DEVIATIONS + 100 / len(ascending)) * np.median(np.abs(ascending - median))
    low, high = ascending[few], ascending[-few - 1]
    if not reach:
        return -np.inf, np.inf
    for value in ascending[few - 1 :: -1]:
        if value < min(low - (high - low) / 2, median - reach):
            break
        low = value
    # A long upper tail is usual in sizes and weights, so there the logarithms must agree.
    least = ascending[(ascending > 0) & (ascending >= low)][0] if 0 <= low < high else None
    for value in ascending[-few:]:
        on_logs = -np.inf if least is None else high * high / least
        if value > max(high + (high - low) / 2, median + reach, on_logs):
            break
        high = value
    return low, high


def without(prepared: Prepared, strays: Booleans) -> Prepared:
    """Leave out strays, which would each use up one of the clusters that were found."""
    if not strays.any():
        return prepared
    kept = prepared.without(np.flatnonzero(strays), "far outlier")
    advice = "Check the far outliers for typing errors. A given k clusters them like the rest."
    return replace(kept, notes=(*kept.notes, advice))
