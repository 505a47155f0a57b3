"""Matrices of distances: those that archclust works out, and the user's own, with their checks."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.core import distances as core
from archclust.core.distances import require_matrix
from archclust.data import cells
from archclust.data.columns import geometry_name, id_column, name_rows
from archclust.data.coordinates.plausibility import note_locations
from archclust.data.spelling import folded
from archclust.errors import InputError
from archclust.features.preparation import prepare, with_boundary
from archclust.features.prepared import Prepared
from archclust.features.recipe import Recipe, Rows
from archclust.features.screening import require_rows
from archclust.features.space import Space
from archclust.features.variables import as_table
from archclust.keywords import DataOptions
from archclust.notes import Note, arranged, bulleted, carried, collecting, note, warn
from archclust.options import Columns, Steps, documented
from archclust.wording import counted, listed

_BAND_ROWS = 64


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
    def notes(self) -> tuple[Note, ...]:
        return arranged(self.prepared.notes)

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
        return "\n".join([heading, *bulleted(self.notes)])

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

        Returns
        -------
        Distances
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
        with collecting() as notes:
            if geometry_name(table) is not None:
                note_locations(table, name_missing=True)
            if len(absent):
                note("left_out", rows=name_rows(table, absent), reason="not in the matrix")
        nothing = Rows(space.points, space.points)
        status = status.remove_unused_categories()
        prepared = Prepared(table, status, positions, Recipe("distances"), nothing, space)
        return cls(prepared.noting(*carried(table), *notes))


@documented
def distances(
    table: Any,
    *,
    by: Columns | None = None,
    without: Columns | None = None,
    kind: str | None = None,
    transform: Steps | Mapping[Hashable, Steps] | None = None,
    metric: str | None = None,
    missing: str | None = None,
    missing_values: Sequence[Any] | None = None,
    below_detection: str | None = None,
    weights: Mapping[Hashable, float] | None = None,
    ordered: Mapping[Hashable, Sequence[Any]] | None = None,
    asymmetric: Columns | None = None,
    categorical: Columns | None = None,
    angles: Columns | None = None,
    power: float | None = None,
    components: int | None = None,
    use_z: bool = False,
    location_weight: float | None = None,
    threads: int | None = None,
) -> Distances:
    """The distance between each pair of rows, by attributes or by location.

    Parameters
    ----------
    table
        A table, or an array of measurements.

    Returns
    -------
    Distances

    Warns
    -----
    DataWarning
        If rows cannot be used, and are left out of the matrix.

    Examples
    --------
    >>> distances([[0, 0], [3, 4], [6, 8]], transform="none").condensed
    array([ 5., 10.,  5.])
    """
    options = DataOptions.from_keywords(locals())
    found = Distances(prepare(table, options), threads)
    if len(found) < len(found.status):
        absent = name_rows(found.prepared.table, found.status != "clustered")
        warn([Note.of("not_in_matrix", rows=absent)])
    found.condensed  # noqa: B018  (Made now, so that a matrix too large is refused now.)
    return found


def prepare_any(data: Any, options: DataOptions) -> Prepared:
    """Prepare a table, an array or ready distances."""
    if options.kind == "distances" and not isinstance(data, Distances):
        data = Distances.from_frame(data)
    if isinstance(data, Distances):
        return with_boundary(prepare_distances(data, options), options.boundary)
    return prepare(data, options)


def prepare_distances(given: Distances, options: DataOptions) -> Prepared:
    """Ready distances as a method's rows. Their own recipe, if any, still makes null tables."""
    fixed = [
        name
        for name in options.given()
        if name not in ("boundary", "kind", "categorical", "angles")
    ]
    if fixed or options.kind not in (None, "distances"):
        raise InputError(f"{listed(fixed or ['kind'])} does not apply to ready distances.")
    space = given.prepared.space
    if space.matrix is None:
        space = Space.of_matrix(core.square(space.source, given.threads))
    return replace(given.prepared, space=space)


def square_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """The matrix with its ids as the index, and its columns in the same order."""
    if frame.shape[1] == len(frame) + 1:
        frame = frame.set_index(frame.columns[0])
    if frame.shape[1] != len(frame):
        raise InputError(
            f"A matrix of distances must be square, not {len(frame):,} rows by "
            f"{frame.shape[1]:,} columns. Its ids may be its first column."
        )
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        frame = frame.copy(deep=False)  # set_axis copies the values in pandas 2.
        frame.index = frame.columns
        return frame
    rows, columns = frame.index.map(folded), frame.columns.map(folded)
    if not rows.equals(columns) and columns.is_unique and set(rows) == set(columns):
        return frame.iloc[:, columns.get_indexer(rows)]
    if (rows == columns).any() and len(odd := frame.columns[~columns.isin(rows)]):
        raise InputError(f"The matrix has columns for {listed(odd)}, but no such rows.")
    return frame


def checked_matrix(frame: pd.DataFrame) -> Floats:
    """One copy of the distances, made whole and exactly symmetric a band of rows at a time."""
    require_matrix(len(frame), 8 * len(frame) ** 2)
    matrix = np.empty(frame.shape)
    if all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
        for band in _bands(len(frame)):
            matrix[band] = frame.iloc[band].to_numpy(np.float64, na_value=np.nan)
    else:
        for column, name in enumerate(frame.columns):
            matrix[:, column] = cells.numbers(frame, name)
    np.fill_diagonal(matrix, np.where(np.isnan(matrix.diagonal()), 0, matrix.diagonal()))
    slack = 1e-9 * np.fmax.reduce(matrix, axis=None, initial=0.0)
    for band in _bands(len(frame)):
        there, back = matrix[band], matrix[:, band].T
        there, back = np.where(np.isnan(there), back, there), np.where(np.isnan(back), there, back)
        on_diagonal = np.eye(len(there), len(frame), band.start, bool)
        faults = {
            "must be a finite number, 0 or more": ~(there >= 0) | np.isinf(there),
            "must be 0. Turn similarities into distances first": on_diagonal & (there != 0),
            "differs from the way back. Average the two: (square + square.T) / 2": ~np.isclose(
                there, back, rtol=1e-6, atol=slack if slack < np.inf else 0
            ),
        }
        for fault, wrong in faults.items():
            if wrong.any():
                row, column = np.argwhere(wrong)[0]
                raise InputError(
                    f"The distance from {frame.index[band.start + row]} to {frame.index[column]} "
                    f"({there[row, column]:g}) {fault}."
                )
        there = (there + back) / 2
        matrix[band], matrix[:, band] = there, there.T
    return matrix


def _bands(rows: int) -> list[slice]:
    return [slice(first, first + _BAND_ROWS) for first in range(0, rows, _BAND_ROWS)]


def rows_of_matrix(table: pd.DataFrame, ids: pd.Index) -> Any:
    """Each row's position among the matrix's ids, or -1, by whichever column holds them all."""
    wanted = pd.Index(ids.astype(object).map(folded))
    if not wanted.is_unique:
        raise InputError(f"The matrix repeats the ids {listed(ids[wanted.duplicated()])}.")
    plain = table.drop(columns=[getattr(table, "active_geometry_name", None)], errors="ignore")
    keys = [plain[name] for name in sorted(plain, key=lambda name: name != ids.name)]
    keys.insert(len(keys) if isinstance(table.index, pd.RangeIndex) else 0, table.index)
    matches = [wanted.get_indexer(pd.Index(key, dtype=object).map(folded)) for key in keys]
    rows = max(matches, key=lambda found: len(set(found) - {-1}))
    if len(unknown := np.setdiff1d(np.arange(len(ids)), rows)):
        raise InputError(f"No column of the table holds the matrix's ids {listed(ids[unknown])}.")
    return rows
