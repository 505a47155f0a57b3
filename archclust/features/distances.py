"""Matrices of distances: those that archclust works out, and the user's own."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from archclust.core import distances as core
from archclust.core.compiled import Floats
from archclust.data.columns import id_column, name_rows
from archclust.data.notices import DataWarning
from archclust.errors import InputError, counted, listed
from archclust.features.matrices import checked_matrix, rows_of_matrix, square_frame
from archclust.features.omissions import left_out_note, require_rows
from archclust.features.preparation import prepare
from archclust.features.prepared import Prepared
from archclust.features.recipe import Recipe, Rows
from archclust.features.request import Columns, Request, Steps
from archclust.features.selection import as_table
from archclust.features.space import Space


@dataclass(frozen=True, eq=False, repr=False)
class Distances:
    """The distance between each pair of rows. `cluster` takes it in place of a table.

    Attributes
    ----------
    condensed
        Each pair once, in the order of `scipy.spatial.distance.pdist`.
    status, notes
        For each input row, "clustered" if it is in the matrix, or why not; and the choices made.
    """

    prepared: Prepared
    threads: int | None = None

    @cached_property
    def condensed(self) -> Floats:
        return core.condensed(self.prepared.space.source, self.threads)

    @property
    def status(self) -> pd.Series:
        return pd.Series(self.prepared.status, self.prepared.table.index, name="status")

    @property
    def notes(self) -> tuple[str, ...]:
        return self.prepared.notes

    @property
    def ids(self) -> pd.Index:
        """What names the rows: a telling index, or else a column of ids, or else the index."""
        table = self.prepared.table
        name = None
        if table.index.name is None and pd.api.types.is_integer_dtype(table.index):
            name = id_column(table)
        if name in [variable.name for variable in self.prepared.recipe.variables]:
            name = None
        return (table.index if name is None else pd.Index(table[name]))[self.prepared.positions]

    def to_frame(self) -> pd.DataFrame:
        """The square matrix, with the rows' ids as its index and columns."""
        square = core.square(self.prepared.space.source, self.threads)
        return pd.DataFrame(square, index=self.ids, columns=self.ids.rename(None), copy=False)

    def __len__(self) -> int:
        return len(self.prepared)

    def __repr__(self) -> str:
        heading = f"Distances between {counted(len(self), 'row')}."
        return "\n".join([heading, *(f"- {note}" for note in self.notes)])

    @classmethod
    def from_frame(cls, square: Any, table: pd.DataFrame | None = None) -> Self:
        """Take the user's own distances, such as travel costs.

        Parameters
        ----------
        square
            A symmetric table or array with zeros on its diagonal. The rows' ids may be its index
            or its first column. One triangle may be left empty.
        table
            The rows that the ids name, so that clusters can be mapped and compared.
        """
        if isinstance(square, np.ndarray) and square.ndim == 2:
            square = pd.DataFrame(square, copy=False)
        frame = square_frame(square if isinstance(square, pd.DataFrame) else as_table(square))
        matrix = checked_matrix(frame)
        if table is None:
            table, rows = pd.DataFrame(index=frame.index), np.arange(len(frame))
        else:
            table = as_table(table)
            rows = rows_of_matrix(table, frame.index)
        positions, absent = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        status = pd.Categorical.from_codes(1 * (rows < 0), ["clustered", "not in the matrix"])
        require_rows(len(positions), status)
        space = Space.of_matrix(matrix)
        if not np.array_equal(rows, np.arange(len(matrix))):
            space = space.take(rows[positions])
        notes = (left_out_note(table, absent, "not in the matrix"),) if len(absent) else ()
        nothing = Rows(space.points, space.points)
        status = status.remove_unused_categories()
        return cls(
            Prepared(table, status, positions, Recipe("distances"), nothing, space, None, notes)
        )


def distances(
    table: Any,
    *,
    by: Columns | None = None,
    kind: str | None = None,
    transform: Steps | Mapping[Hashable, Steps] | None = None,
    metric: str | None = None,
    missing: str | None = None,
    missing_values: Sequence[Any] | None = None,
    below_detection: str | None = None,
    weights: Mapping[Hashable, float] | None = None,
    ordered: Mapping[Hashable, Sequence[Any]] | None = None,
    asymmetric: Columns | None = None,
    power: float | None = None,
    components: int | None = None,
    use_z: bool = False,
    location_weight: float | None = None,
    threads: int | None = None,
) -> Distances:
    """The distance between each pair of rows, by attributes or by location.

    The keywords and their defaults are those of `cluster`. Rows that cannot be used are left out
    of the matrix, with a warning.

    Examples
    --------
    >>> distances([[0, 0], [3, 4], [6, 8]], transform="none").condensed
    array([ 5., 10.,  5.])
    """
    request = Request.from_keywords(locals())
    found = Distances(prepare(table, request), threads)
    if len(found) < len(found.status):
        absent = np.flatnonzero(found.status != "clustered")
        where = name_rows(found.prepared.table, absent)
        warnings.warn(f"The matrix lacks {where}: .status says why.", DataWarning, stacklevel=2)
    found.condensed  # noqa: B018  (Made now, so that a matrix too large is refused now.)
    return found


def prepare_distances(given: Distances, request: Request) -> Prepared:
    """Ready distances as a method's rows. Their own recipe, if any, still makes null tables."""
    fixed = [name for name in request.given(*vars(request)) if name not in ("boundary", "kind")]
    if fixed or request.kind not in (None, "distances"):
        raise InputError(f"{listed(fixed or ['kind'])} does not apply to ready distances.")
    space = given.prepared.space
    if space.matrix is None:
        space = Space.of_matrix(core.square(space.source, given.threads))
    return replace(given.prepared, space=space)
