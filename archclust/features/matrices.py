"""The user's own matrix of distances: its ids, its checks, and the table's rows that it is of."""

from typing import Any

import numpy as np
import pandas as pd

from archclust.core.compiled import Floats
from archclust.core.memory import require_matrix
from archclust.data import cells
from archclust.data.spelling import folded
from archclust.errors import InputError, listed

_BAND_ROWS = 64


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
            matrix[:, column] = cells.numbers(frame, name)[0]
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
