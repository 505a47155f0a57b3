"""A table made ready for a method: which rows take part, as what numbers, and their centers."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.core.partitions.fuzzy import cross_products
from archclust.data.columns import name_rows
from archclust.data.coordinates.locating import coordinate_columns, locate
from archclust.errors import InputError
from archclust.features import angles
from archclust.features.recipe import Recipe, Rows
from archclust.features.screening import left_out_note, require_rows
from archclust.features.space import Space
from archclust.features.spatial.counts import Units, repeats, spread_evenly
from archclust.features.spatial.neighbors import contract
from archclust.notes import NamedRows, Note


@dataclass(frozen=True, eq=False)
class Prepared:
    """The rows of a table that take part in an analysis.

    Attributes
    ----------
    table, status
        The whole input, and for each of its rows "clustered" or why it is left out.
    positions
        Where the rows that take part are in the table, ascending.
    rows
        Their values in the user's units, one column for each of `recipe.variables`, and their
        places on the ground where location is used.
    space
        The same rows after the recipe, with the distance between them.
    weights, units
        With `count`: the finds that each of the rows stands for, and all the counted units.
    """

    table: pd.DataFrame
    status: pd.Categorical
    positions: Integers
    recipe: Recipe
    rows: Rows
    space: Space
    boundary: gpd.GeoSeries | None = None
    notes: tuple[Note, ...] = ()
    in_sequence: bool = False
    weights: Floats | None = None
    units: Units | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def name(self, rows: Integers) -> NamedRows:
        """Name some of the rows that take part, as messages do."""
        return name_rows(self.table, self.positions[rows])

    def noting(self, *notes: Note) -> Self:
        """The same rows, with these notes too."""
        return replace(self, notes=(*self.notes, *notes))

    def sample(self, chosen: Integers) -> Self:
        """Distinct rows, ascending, with the recipe fitted to them anew: a bootstrap's sample."""
        rows = self.rows.take(chosen)
        if self.space.matrix is None:
            recipe, space = self.recipe.fit_rows(rows)
        else:
            recipe, space = self.recipe, self.space.take(chosen)
        if self.space.edges is not None:
            space = replace(space, edges=contract(self.space.edges, len(self), chosen))
        weights = None if self.weights is None else self.weights[chosen]
        positions = self.positions[chosen]
        return replace(
            self, positions=positions, recipe=recipe, rows=rows, space=space, weights=weights
        )

    def finds(self, most: int | None = None) -> tuple[Self, Integers]:
        """A row for each find that was counted, or for about `most` of them; and whose each is."""
        if self.weights is None:
            return self, np.arange(len(self))
        times = repeats(self.weights)
        if most is not None and most < times.sum():
            owners = spread_evenly(self.weights, most)
        else:
            owners = np.repeat(np.arange(len(self)), times)
        return replace(self.sample(owners), weights=None), owners

    def without(self, rows: Integers, reason: str) -> Self:
        """Leave more rows out, with `reason` as their status."""
        status = self.status.set_categories([*dict.fromkeys([*self.status.categories, reason])])
        status[self.positions[rows]] = reason
        require_rows(len(self) - len(rows), status)
        remaining = pd.RangeIndex(len(self)).delete(rows).to_numpy()
        notes = (*self.notes, left_out_note(self.table, self.positions[rows], reason))
        return replace(self.sample(remaining), status=status, notes=notes)


def _sums_by_cluster(numbers: Integers, k: int, weights: Floats | None, cells: Floats) -> Floats:
    """The weighted sums of each column, for the clusters numbered from 1."""
    sums = np.empty((k, cells.shape[1]))
    for column, values in enumerate(cells.T):
        weighted = values if weights is None else values * weights
        sums[:, column] = np.bincount(numbers, weighted, k + 1)[1:]
    return sums


def centers(
    prepared: Prepared, codes: Integers, k: int, shares: Floats | None
) -> pd.DataFrame | None:
    """Means of numbers and of places, and the commonest level of categories.

    `codes` are clusters from 0, with -1 for noise. Fuzzy `shares` weigh the rows instead.
    """
    recipe, (values, places) = prepared.recipe, prepared.rows
    if recipe.is_matrix:
        return None

    if shares is None:
        total = partial(_sums_by_cluster, numbers := codes + 1, k, prepared.weights)
        sizes = np.bincount(numbers, prepared.weights, k + 1)[1:, None].astype(np.float64)
    else:
        shares = shares if prepared.weights is None else shares * prepared.weights[:, None]
        total = partial(cross_products, shares)
        sizes = total(np.ones((len(codes), 1)))

    def means(cells: Floats) -> Floats:
        sums, present = total(cells), sizes
        if np.isnan(sums).any():
            sums, present = total(np.nan_to_num(cells)), total(1.0 - np.isnan(cells))
        return (sums / np.where(present > 0, present, np.nan))[:k]

    columns: dict[Hashable, Any] = {}
    for variable, cells, mean in zip(recipe.variables, values.T, means(values).T, strict=True):
        if variable.is_category:
            held = pd.DataFrame({"cluster": codes, "level": cells}).value_counts().reset_index()
            commonest = held.drop_duplicates("cluster").set_index("cluster")["level"]
            levels = dict(enumerate(variable.levels))
            columns[variable.name] = commonest.reindex(range(k)).map(levels).to_numpy()
        elif variable.role == "angle":
            columns[variable.name] = angles.bearing(*means(angles.on_circle(cells[:, None])).T)
        else:
            columns[variable.name] = mean
    if recipe.projection and not recipe.neighborhoods:
        coordinates = recipe.projection.coordinates(means(places)).T
        own = coordinate_columns(prepared.table.iloc[prepared.positions[:200]])
        for name, mean in zip((*own, *"xyz"[len(own) :]), coordinates, strict=False):
            columns[f"{name} (location)" if name in columns else name] = mean
    return pd.DataFrame(columns)


def starting_centers(prepared: Prepared, given: Any) -> Floats | None:
    """The user's starting centers, through the recipe: a table, or rows in the order of `by`."""
    if given is None:
        return None
    recipe = prepared.recipe
    table = pd.DataFrame(given) if not isinstance(given, pd.DataFrame) else given
    if not isinstance(given, pd.DataFrame):
        names = [variable.name for variable in recipe.variables]
        if recipe.projection:
            names += "xyz" if recipe.projection.use_z else "xy"
        if table.shape[1] != len(names):
            raise InputError(f"Each row of initial_centers needs {len(names)} values: {names}.")
        table = table.set_axis(names, axis=1)
    if recipe.projection and not isinstance(table, gpd.GeoDataFrame):
        table = locate(table, crs=recipe.projection.crs)
    points = recipe.apply(table)
    if np.isnan(points).any():
        raise InputError("initial_centers has missing values.")
    return points
