"""A table made ready for a method: which rows take part, and as what numbers."""

from dataclasses import dataclass, replace
from typing import Self

import geopandas as gpd
import pandas as pd

from archclust.core.compiled import Integers
from archclust.data.columns import name_rows
from archclust.features.contiguity import contract
from archclust.features.omissions import left_out_note, require_rows
from archclust.features.recipe import Recipe, Rows
from archclust.features.space import Space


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
    """

    table: pd.DataFrame
    status: pd.Categorical
    positions: Integers
    recipe: Recipe
    rows: Rows
    space: Space
    boundary: gpd.GeoSeries | None = None
    notes: tuple[str, ...] = ()
    in_sequence: bool = False

    def __len__(self) -> int:
        return len(self.positions)

    def name(self, rows: Integers) -> str:
        """Name some of the rows that take part, as messages do."""
        return name_rows(self.table, self.positions[rows])

    def noting(self, *notes: str) -> Self:
        """The same rows, with these notes first."""
        return replace(self, notes=(*notes, *self.notes))

    def sample(self, chosen: Integers) -> Self:
        """Distinct rows, ascending, with the recipe fitted to them anew: a bootstrap's sample."""
        rows = self.rows.take(chosen)
        if self.space.matrix is None:
            recipe, space = self.recipe.fit_rows(rows)
        else:
            recipe, space = self.recipe, self.space.take(chosen)
        if self.space.edges is not None:
            space = replace(space, edges=contract(self.space.edges, len(self), chosen))
        return replace(
            self, positions=self.positions[chosen], recipe=recipe, rows=rows, space=space
        )

    def without(self, rows: Integers, reason: str) -> Self:
        """Leave more rows out, with `reason` as their status."""
        status = self.status.set_categories([*dict.fromkeys([*self.status.categories, reason])])
        status[self.positions[rows]] = reason
        require_rows(len(self) - len(rows), status)
        remaining = pd.RangeIndex(len(self)).delete(rows).to_numpy()
        notes = (*self.notes, left_out_note(self.table, self.positions[rows], reason))
        return replace(self.sample(remaining), status=status, notes=notes)
