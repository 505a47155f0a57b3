"""Blank cells that may mean "none", and values below a detection limit."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from archclust.core import Booleans, Floats
from archclust.data import cells
from archclust.errors import InputError
from archclust.features.kinds import KINDS, TOTALS_RATIO, add_up, are_whole
from archclust.features.variables import Variable, replace_zeros
from archclust.keywords import DataOptions
from archclust.notes import collecting, note
from archclust.wording import counted, listed

#: Blanks are asked about, even where zeros are written too, if this share of the rows has one.
MANY_ROWS = 0.2
#: Counts that are ever zero are also this small sometimes, which whole millimetres seldom are.
SMALL_COUNT = 2


def _blank_cells(table: pd.DataFrame, variables: Sequence[Variable], values: Floats) -> Booleans:
    """The missing values whose cells are empty. "n.d." and the like say what they mean."""
    blank = np.isnan(values)
    for position in np.flatnonzero(blank.any(axis=0)).tolist():
        column = table[variables[position].name]
        if variables[position].is_category:
            blank[:, position] = False
        elif cells.holds_numbers(column):
            blank[:, position] &= column.isna().to_numpy()
        else:
            blank[:, position] &= (column.astype("string").fillna("").str.strip() == "").to_numpy()
    return blank


def blanks_are_zero(
    table: pd.DataFrame,
    variables: Sequence[Variable],
    values: Floats,
    kind: str,
    options: DataOptions,
) -> bool:
    """Whether the table proves that its blanks mean none. Where they only may, this asks."""
    if not np.isnan(values.sum()) or not (blank := _blank_cells(table, variables, values)).any():
        return False
    rows, columns, traits = blank.sum(axis=1) > 0, blank.sum(axis=0) > 0, KINDS[kind]
    if kind == "percentages" and add_up(values)[np.isnan(values).any(axis=1)].all():
        note("blanks_as_zero")
        return True
    has_zero, are_many = (values == 0).any(axis=0), rows.mean() >= MANY_ROWS
    if traits.is_counts or traits.is_presence:
        in_doubt = are_many or not has_zero.any()
    else:
        is_open = not options.given("kind", "transform", "metric", "weights", "asymmetric")
        in_doubt = is_open and _may_be_counts(variables, values, columns, are_many)
    # A column of only 1 or "yes" tells no rows apart, unless its blanks mean no.
    is_tick = np.array([variable.role in ("flag", "asymmetric") for variable in variables])
    if in_doubt or (columns & is_tick & ~has_zero).any():
        names = [variables[column].name for column in np.flatnonzero(columns).tolist()]
        raise InputError(
            f"{counted(rows.sum(), 'row')} of {len(rows):,} {'has' if rows.sum() == 1 else 'have'} "
            f"blank cells, in {listed(names)}. Does a blank mean none? If so, give "
            'missing="zero". If it means not recorded, give missing="omit".'
        )
    return False


def _may_be_counts(
    variables: Sequence[Variable], values: Floats, with_blanks: Booleans, are_many: bool
) -> bool:
    """Whether whole numbers without a zero range as counts do, in the columns that have blanks."""
    if len(variables) < 2 or any(variable.is_category for variable in variables):
        return False
    if not are_whole(values) or (values == 0).any():
        return False
    least, most = np.nanmin(values[:, with_blanks], 0), np.nanmax(values[:, with_blanks], 0)
    return bool((least <= SMALL_COUNT).any() or (are_many and (most > TOTALS_RATIO * least).any()))


def with_detection_limits(
    table: pd.DataFrame,
    variables: Sequence[Variable],
    values: Floats,
    on_logs: Sequence[int],
    options: DataOptions,
) -> tuple[list[Variable], Floats]:
    """Count zeros as below detection in the columns `on_logs`, and see to those that mostly are.

    The ratios to a stand-in value would split the rows by whether it was detected, so such a column
    is dropped. That is not done if the user has picked its steps, or too few columns would remain.
    """
    variables, values, mostly, zeros = list(variables), values.copy(), [], {}
    for column, variable in enumerate(variables):
        if variable.role != "number" and column not in on_logs:
            continue
        lowest, below = _detection(table, variable.name, values[:, column], options)
        if column in on_logs:
            below |= (is_zero := values[:, column] == 0)
            if not np.isnan(lowest):
                variables[column] = replace(variable, detection_limit=lowest)
                replace_zeros(values[:, column], lowest, options.below_detection)
                zeros[variable.name] = is_zero.sum()
        if 2 * below.sum() > (below | ~np.isnan(values[:, column])).sum():
            mostly.append(column)
    if names := [variables[column].name for column in mostly]:
        keeps_all = isinstance(options.without, list | tuple) and not options.without
        is_picked = keeps_all or isinstance(options.transform, Mapping)
        if is_picked or not set(mostly) <= set(on_logs) or len(on_logs) - len(mostly) < 2:
            note("mostly_undetected", names=names, without=str(names))
        else:
            note("undetected_dropped", names=names, without=str(names))
            variables = [variable for variable in variables if variable.name not in names]
            values = np.delete(values, mostly, axis=1)
    for variable in variables:
        if count := zeros.get(variable.name):
            limit = variable.detection_limit
            note("zeros_undetected", column=variable.name, count=count, limit=limit)
    return variables, values


def _detection(
    table: pd.DataFrame, name: Hashable, values: Floats, options: DataOptions
) -> tuple[float, Booleans]:
    """A column's lowest limit or measured value, and its cells such as "<0.2"."""
    below = np.zeros(len(values), bool)
    if not cells.holds_numbers(table[name]):
        with collecting():
            as_missing, as_zero = (
                cells.numbers(table, name, missing_values=options.missing_values, below_detection=r)
                for r in ("missing", "zero")
            )
        below = np.isnan(as_missing) & (as_zero == 0)
        if share := np.nan_to_num(cells.BELOW_DETECTION[str(options.below_detection)]):
            values = np.where(below, values / share, values)
    positive = values[values > 0]
    return (float(positive.min()) if len(positive) else np.nan), below
