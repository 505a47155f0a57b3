"""Which rows cannot take part, and why."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data.columns import name_rows
from archclust.errors import InputError, counted, listed
from archclust.features.spatial.projection import Projection


def _reasons(
    values: Floats,
    places: Floats,
    names: Sequence[Hashable] | None,
    projection: Projection | None,
    complete: list[int],
    totals: list[list[int]],
) -> Iterator[tuple[str, Any]]:
    if projection and not np.isfinite(places.sum()):
        yield "no geometry", ~np.isfinite(places[:, 0])
        yield "missing z", ~np.isfinite(places[:, -1])
    if np.isnan(values.sum()):
        gaps = np.isnan(values)
        if names is None:
            yield "no finds within the radius", gaps[:, 0]
        else:
            yield from ((f"missing {names[column]}", gaps[:, column]) for column in complete)
            yield "missing every variable", gaps.all(axis=1)
    for columns in totals:
        yield "all counts are zero", ~values[:, columns].any(axis=1)


def left_out_note(table: pd.DataFrame, positions: Integers, reason: str) -> str:
    """The note that names rows which take no part."""
    return f"Left out {counted(len(positions), 'row')} ({reason}): {name_rows(table, positions)}."


def leave_out(
    table: pd.DataFrame,
    values: Floats,
    places: Floats,
    *,
    names: Sequence[Hashable] | None,
    projection: Projection | None,
    complete: list[int],
    totals: list[list[int]],
) -> tuple[Integers, pd.Categorical, list[str]]:
    """The positions of the rows that stay, every row's status, and a note for each reason.

    A row must have a value in each of the `complete` columns, and something in each set of
    `totals`. `names` is None where the values are those of neighborhoods.
    """
    codes = np.zeros(len(table), np.int16)
    statuses, notes = {"clustered": 0}, []
    for reason, applies in _reasons(values, places, names, projection, complete, totals):
        if len(rows := np.flatnonzero(applies & (codes == 0))):
            codes[rows] = statuses.setdefault(reason, len(statuses))
            notes.append(left_out_note(table, rows, reason))
    return np.flatnonzero(codes == 0), pd.Categorical.from_codes(codes, list(statuses)), notes


def require_shared_variables(table: pd.DataFrame, values: Floats, positions: Integers) -> None:
    """Refuse rows between which Gower's distance has nothing to compare."""
    present = ~np.isnan(values)
    if present.all(axis=0).any():
        return
    # Two rows that each have over half the variables must share one.
    patterns, first_rows = np.unique(present, axis=0, return_index=True)
    sparse = np.flatnonzero(2 * patterns.sum(axis=1) <= patterns.shape[1])
    for pattern in sparse[np.argsort(first_rows[sparse])]:
        if len(strangers := first_rows[~(patterns @ patterns[pattern])]):
            pair = positions[np.sort([first_rows[pattern], strangers.min()])]
            raise InputError(
                f"No variable was recorded for both of {name_rows(table, pair)}, so they have no "
                'distance. Add a column that both have, use missing="median", or remove one.'
            )


def require_rows(count: int, status: pd.Categorical) -> None:
    """Refuse a table of which fewer than two rows remain."""
    if count >= 2:
        return
    reasons = [f"{rows:,} {reason}" for reason, rows in status.value_counts().iloc[1:].items()]
    raise InputError(
        f"At least two rows are needed, and {count} of {len(status):,} can be used."
        + (f" Left out: {listed(reasons)}." if reasons else "")
        + (' Choose fuller columns, or missing="median".' if "missing" in str(reasons) else "")
    )
