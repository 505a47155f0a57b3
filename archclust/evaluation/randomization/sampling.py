"""The rows that the test works on: a sample, without outliers that pass for groups."""

from dataclasses import replace

import numpy as np
import shapely

from archclust.core import Booleans, Floats
from archclust.data.coordinates.plausibility import far_locations, looks_mistyped
from archclust.errors import InputError
from archclust.features.prepared import Prepared
from archclust.features.recipe import Block, Recipe, Rows
from archclust.features.recording import even_sample
from archclust.features.space import Space, principal_coordinates
from archclust.features.spatial.boundaries import flat_boundary
from archclust.features.spatial.ground import each_place_once, on_plane
from archclust.features.spatial.projection import Projection
from archclust.features.variables import Variable
from archclust.notes import Note

_LEAST_ROWS = 20
#: An outlier lies 8 + 100 / n median absolute deviations from the median. One value in 30 may be
#: one, up to three at each end and a tenth of the rows. Calibrated by benchmarks/calibration.py.
_DEVIATIONS, _SMALL_TABLE_DEVIATIONS = 8, 100
_VALUES_PER_OUTLIER, _MOST_AT_AN_END, _MOST_SHARE = 30, 3, 0.1
#: Null tables that each need a whole matrix, or its eigenvectors, have at most this many rows.
MATRIX_ROWS = 500
#: The neighborhoods that are tested hold about this many finds in all, at most.
MOST_NEIGHBORS = 10_000_000


def outside_boundary(prepared: Prepared, projection: Projection) -> Booleans:
    """The rows that lie outside the boundary, if there is one."""
    if prepared.boundary is None:
        return np.zeros(len(prepared), bool)
    area = flat_boundary(prepared.boundary, projection)
    area = area.buffer(1e-6 * area.length, quad_segs=1)  # A find on the edge is inside.
    return ~shapely.intersects_xy(area, *projection.to_plane(prepared.rows.places).T)


def _as_written(prepared: Prepared, projection: Projection) -> Floats:
    return projection.coordinates(prepared.rows.places).round(7)  # (0, 0) must stay itself.


def outlying_locations(prepared: Prepared) -> Booleans:
    """Locations far from all others, unless the boundary vouches for them."""
    projection = prepared.recipe.projection
    if projection is None or prepared.recipe.neighborhoods:
        return np.zeros(len(prepared), bool)
    outliers = far_locations(_as_written(prepared, projection), projection.crs)
    if outliers.any() and prepared.boundary is not None:
        outliers &= outside_boundary(prepared, projection)
    return outliers


def outlying_values(prepared: Prepared) -> Booleans:
    """Rows with a measurement farther from the others than half the width of their range."""
    recipe, outliers = prepared.recipe, np.zeros(len(prepared), bool)
    if not recipe.traits.is_continuous or prepared.space.edges is not None:
        return outliers
    for variable, cells in zip(recipe.variables, prepared.rows.values.T, strict=True):
        if variable.role == "number":
            low, high = _usual_range(cells[~np.isnan(cells)])
            outliers |= (cells < low) | (cells > high)
    return outliers if outliers.mean() <= _MOST_SHARE else np.zeros_like(outliers)


def _usual_range(cells: Floats) -> tuple[float, float]:
    """The extremes without outliers. More than a few together are a group, and stay."""
    if len(cells) < _LEAST_ROWS:
        return -np.inf, np.inf
    # Copies count once, as of a site's value beside each of its finds, unless few values remain.
    ascending = distinct if len(distinct := np.unique(cells)) >= _LEAST_ROWS else np.sort(cells)
    few = int(np.clip(len(ascending) // _VALUES_PER_OUTLIER, 1, _MOST_AT_AN_END))
    median, allowed = np.median(ascending), _DEVIATIONS + _SMALL_TABLE_DEVIATIONS / len(ascending)
    reach = allowed * np.median(np.abs(ascending - median))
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


def without_outliers(prepared: Prepared, outliers: Booleans) -> Prepared:
    """Leave out outliers, which would each use up one of the clusters that were found."""
    if not outliers.any():
        return prepared
    return prepared.without(np.flatnonzero(outliers), "far outlier").noting(
        Note.of("check_outliers")
    )


def without_far_locations(prepared: Prepared) -> Prepared:
    """Leave out locations far from all others: outliers if a slip explains them, else lone."""
    projection = prepared.recipe.projection
    if projection is None or not (far := outlying_locations(prepared)).any():
        return prepared
    mistyped = far & looks_mistyped(_as_written(prepared, projection), projection.crs)
    prepared = without_outliers(prepared, mistyped)
    lone = np.flatnonzero(far[~mistyped])
    return prepared.without(lone, "lone site") if len(lone) else prepared


def kept_out(prepared: Prepared) -> tuple[Booleans, list[Note]]:
    """The rows that the null model could not have produced."""
    projection, reason = prepared.recipe.projection, "far outliers"
    if projection is None or not prepared.recipe.is_location:
        out = outlying_values(prepared)
    elif prepared.boundary is None:
        out, reason = outlying_locations(prepared), "far from all others"
    else:
        out, reason = outside_boundary(prepared, projection), "outside the boundary"
    if out.mean() > 0.5:
        raise InputError(
            f"{out.sum():,} of {len(out):,} rows lie outside the boundary. Check that it is the "
            "right layer, on the same grid, and that x and y are not exchanged."
        )
    rows = np.flatnonzero(out)
    if not len(rows):
        return out, []
    return out, [Note.of("kept_out_of_test", rows=prepared.name(rows), reason=reason)]


def tested_rows(prepared: Prepared, most: int, counts_places: bool) -> Prepared:
    """At most `most` rows, as points that a null model can imitate. Its notes are the test's."""
    recipe = prepared.recipe
    if "mds" in recipe.steps or prepared.space.places is not None:
        most = min(most, MATRIX_ROWS)
    if recipe.neighborhoods:
        most = min(most, max(int(MOST_NEIGHBORS / recipe.neighborhoods.mean_count()), 100))
    out, notes = kept_out(prepared)
    chosen = np.flatnonzero(~out)
    if prepared.weights is not None:
        return replace(prepared.sample(chosen).finds(most)[0], notes=tuple(notes))
    if counts_places and recipe.projection:
        chosen = chosen[each_place_once(on_plane(recipe.projection, prepared.rows.places[chosen]))]
    if len(chosen) > most:
        notes.append(Note.of("test_sample", size=most, total=len(chosen)))
        chosen = np.sort(chosen[even_sample(np.hstack(prepared.rows.take(chosen)), most)])
    sample = prepared.sample(chosen) if len(chosen) < len(prepared) else prepared
    if recipe.is_location:  # Null points move, so the data's neighbors would not be theirs.
        sample = replace(sample, space=replace(sample.space, edges=None))
    if recipe.is_matrix:
        scores = principal_coordinates(sample.space)[0]
        notes.append(Note.of("tested_as_axes", count=scores.shape[1]))
        axes = range(scores.shape[1])
        recipe = Recipe("distances", tuple(map(Variable, axes)), (Block(tuple(axes), ()),))
        rows = Rows(scores, sample.rows.places)
        sample = replace(sample, recipe=recipe, rows=rows, space=Space(scores))
    elif sample.space.matrix is not None:
        sample = replace(sample, space=recipe.fit_rows(sample.rows)[1])
        if recipe.metric == "edge":
            notes.append(Note.of("tested_as_centroids"))
    return replace(sample, notes=tuple(notes))
