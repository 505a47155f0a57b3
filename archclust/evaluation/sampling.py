"""The rows on which the randomization test works."""

from dataclasses import replace

import numpy as np

from archclust.core.compiled import Booleans, Floats
from archclust.errors import InputError, counted
from archclust.evaluation import strays
from archclust.features.location import Ground
from archclust.features.prepared import Prepared
from archclust.features.recipe import Block, Recipe, Rows
from archclust.features.scaling import principal_coordinates
from archclust.features.space import Space
from archclust.features.variables import Variable

#: Null tables that each need a whole matrix, or its eigenvectors, have at most this many rows.
MATRIX_ROWS = 500
#: The neighborhoods that are tested hold about this many finds in all, at most.
MOST_NEIGHBORS = 10_000_000


def on_plane(ground: Ground, places: Floats) -> Floats:
    """East, north and, where it counts, height."""
    return np.concatenate([ground.to_plane(places), places[..., ground.flat_width :]], axis=-1)


def _kept_out(prepared: Prepared) -> tuple[Booleans, list[str]]:
    """The rows that the null model could not have produced."""
    ground, reason = prepared.recipe.ground, "far outliers"
    if ground is None or prepared.recipe.kind != "location":
        out = strays.stray_values(prepared)
    elif prepared.boundary is None:
        out = strays.stray_places(prepared)
    else:
        out, reason = strays.outside_boundary(prepared, ground), "outside the boundary"
    if out.mean() > 0.5:
        raise InputError(
            f"{out.sum():,} of {len(out):,} rows lie outside the boundary. Check that it is the "
            "right layer, on the same grid, and that x and y are not exchanged."
        )
    rows = np.flatnonzero(out)
    if not len(rows):
        return out, []
    return out, [
        f"Kept {counted(len(rows), 'row')} out of the test ({reason}): {prepared.name(rows)}."
    ]


def tested_rows(prepared: Prepared, most: int, seed: int) -> Prepared:
    """At most `most` rows, as points that a null model can imitate. Its notes are the test's."""
    recipe = prepared.recipe
    if "mds" in recipe.steps or prepared.space.places is not None:
        most = min(most, MATRIX_ROWS)
    if recipe.neighborhoods:
        most = min(most, max(int(MOST_NEIGHBORS / recipe.neighborhoods.mean_count()), 100))
    out, notes = _kept_out(prepared)
    chosen = np.flatnonzero(~out)
    if len(chosen) > most:
        notes.append(f"The test used a seeded sample of {most:,} of the {len(chosen):,} rows.")
        chosen = np.sort(np.random.default_rng(seed).choice(chosen, most, replace=False))
    sample = prepared.sample(chosen) if len(chosen) < len(prepared) else prepared
    if recipe.kind == "location":  # Null points move, so the data's neighbors would not be theirs.
        sample = replace(sample, space=replace(sample.space, edges=None))
    if recipe.kind == "distances":
        scores = principal_coordinates(sample.space)[0]
        notes.append(f"The distances were tested as {scores.shape[1]} principal coordinates.")
        axes = range(scores.shape[1])
        recipe = Recipe("distances", tuple(map(Variable, axes)), (Block(tuple(axes), ()),))
        rows = Rows(scores, sample.rows.places)
        sample = replace(sample, recipe=recipe, rows=rows, space=Space(scores))
    elif sample.space.matrix is not None:
        sample = replace(sample, space=recipe.fit_rows(sample.rows)[1])
        if recipe.metric == "edge":
            notes.append("The test used the shapes' centroids, not the gaps between their edges.")
    return replace(sample, notes=tuple(notes))
