"""Which rows take part: the status of those that cannot, and the errors where too few can."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data.columns import name_rows
from archclust.errors import InputError
from archclust.features.variables import Variable
from archclust.notes import MOST_ALIKE, Note, note
from archclust.wording import listed

#: A status, and a mask of the rows to which it applies.
Reason = tuple[str, Any]


def missing_reasons(
    values: Floats, variables: Sequence[Variable], complete: list[int]
) -> Iterator[Reason]:
    """The statuses of rows that lack one of the `complete` columns, or all of them."""
    missing = np.isnan(values)
    is_costly = 2 * missing.sum(axis=0) > len(values)
    costly = [variables[column].name for column in complete if is_costly[column]]
    if 0 < len(costly) < len(variables):
        note("costly_columns", names=costly, without=str(costly))
    yield from ((f"missing {variables[column].name}", missing[:, column]) for column in complete)
    yield "missing every variable", missing.all(axis=1)


def left_out_note(table: pd.DataFrame, positions: Integers, reason: str) -> Note:
    """The note that names rows which take no part."""
    return Note.of("left_out", rows=name_rows(table, positions), reason=reason)


@lru_cache
def _statuses(*names: str) -> pd.CategoricalDtype:
    """Making one takes a tenth of the time of a small analysis."""
    return pd.CategoricalDtype(list(names))


def leave_out(table: pd.DataFrame, reasons: Iterable[Reason]) -> tuple[Integers, pd.Categorical]:
    """The positions of the rows that stay, and every row's status: the first that applies."""
    codes = np.zeros(len(table), np.int16)
    statuses = {"clustered": 0}
    for reason, applies in reasons:
        if len(rows := np.flatnonzero(applies & (codes == 0))):
            codes[rows] = statuses.setdefault(reason, len(statuses))
    found = list(statuses)[1:]
    if len(found) > MOST_ALIKE:
        note("left_out", rows=name_rows(table, codes > 0), reason=listed(found))
    else:
        for code, reason in enumerate(found, 1):
            note("left_out", rows=name_rows(table, codes == code), reason=reason)
    return np.flatnonzero(codes == 0), pd.Categorical.from_codes(codes, dtype=_statuses(*statuses))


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
    advice = ' Leave the emptiest columns out with without, or give missing="median".'
    raise InputError(
        f"At least two rows are needed, and {count} of {len(status):,} can be used."
        + (f" Left out: {listed(reasons)}." if reasons else "")
        + (advice if "missing" in str(reasons) else "")
    )
