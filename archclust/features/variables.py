"""The columns of an analysis, and their cells as numbers."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from archclust.core.compiled import Floats
from archclust.data import cells
from archclust.data.columns import match_column, match_columns, name_rows
from archclust.data.spelling import folded
from archclust.errors import InputError, listed
from archclust.features.request import Request

Role = Literal["number", "flag", "asymmetric", "category", "ordered"]


@dataclass(frozen=True)
class Variable:
    """One column. A category's values are the positions of its cells among `levels`."""

    name: Hashable
    role: Role = "number"
    levels: tuple[Any, ...] = ()
    weight: float = 1.0
    #: A flag that is written as yes and no or the like, and so cannot be a count or measurement.
    in_words: bool = False

    @property
    def is_category(self) -> bool:
        return self.role in ("category", "ordered")


def describe_columns(
    table: pd.DataFrame, names: Sequence[Hashable], request: Request
) -> tuple[list[Variable], list[str]]:
    """Decide what each column holds. Empty columns are dropped, with a note."""
    orders = {match_column(table, name): order for name, order in (request.ordered or {}).items()}
    asymmetric = [] if request.asymmetric is None else match_columns(table, request.asymmetric)
    weights = {
        name: weight
        for key, weight in (request.weights or {}).items()
        for name in match_columns(table, key)
    }
    weighed = [name for name, weight in weights.items() if weight != 0]
    if unused := [name for name in (*orders, *asymmetric, *weighed) if name not in names]:
        raise InputError(f"ordered, asymmetric or weights name {listed(unused)}, which by lacks.")
    if not all(
        isinstance(w, int | float | np.number) and 0 <= w < np.inf for w in weights.values()
    ):
        raise InputError("weights must be numbers, 0 or more.")
    variables, notes = [], []
    for name in names:
        held = cells.cell_type(table[name], request.marks)
        if held == "empty" or weights.get(name) == 0:
            fault = "is empty" if held == "empty" else "has weight 0"
            notes.append(f"Column {name} {fault}, and was not used.")
            continue
        if name in orders:
            variable = _ordered(table, name, orders[name], request)
        elif name in asymmetric:
            if held == "category":
                raise InputError(f"asymmetric takes counts, 0/1 or yes/no, which {name} is not.")
            variable = Variable(name, "asymmetric")
        elif held == "category":
            found, _ = cells.categories(table, name, missing_values=request.marks)
            # An ordered level that no row has still sets its neighbors apart, as in R's daisy.
            levels = tuple(
                (found if found.ordered else found.remove_unused_categories()).categories
            )
            variable = Variable(name, "ordered" if found.ordered else "category", levels)
        elif held == "flag":
            variable = Variable(name, "flag", in_words=_is_in_words(table[name]))
        else:
            variable = Variable(name)
        variables.append(replace(variable, weight=float(weights.get(name, 1.0))))
    return variables, notes


def _is_in_words(flags: pd.Series) -> bool:
    return not any(str(cell).strip()[:1].isdigit() for cell in flags.dropna().unique())


def _ordered(
    table: pd.DataFrame, name: Hashable, order: Sequence[Any], request: Request
) -> Variable:
    variable = Variable(name, "ordered", tuple(order))
    codes, _ = _codes(table, variable, request.marks)
    if len(unknown := np.flatnonzero(codes >= len(order))):
        raise InputError(
            f"The order given for {name} lacks {listed(table[name].iloc[unknown].unique())} "
            f"({name_rows(table, unknown)}). List every level, from lowest to highest."
        )
    return variable


def _codes(
    table: pd.DataFrame, variable: Variable, marks: Sequence[Any]
) -> tuple[Floats, list[str]]:
    """Positions among the variable's levels. Levels that it has not seen follow them."""
    found, notes = cells.categories(table, variable.name, missing_values=marks)
    known = {folded(level): position for position, level in enumerate(variable.levels)}
    positions = [known.setdefault(folded(level), len(known)) for level in found.categories]
    return np.array([*positions, np.nan])[found.codes], notes


def parse(
    table: pd.DataFrame,
    variables: Sequence[Variable],
    marks: Sequence[Any],
    below_detection: str | None,
) -> tuple[Floats, list[str]]:
    """Every row's values, with NaN for gaps, and notes on the cells."""
    columns = np.empty((len(variables), len(table)))
    notes = []
    for column, variable in zip(columns, variables, strict=True):
        variable = replace(variable, name=match_column(table, variable.name))
        if variable.is_category:
            column[:], said = _codes(table, variable, marks)
        else:
            column[:], said = cells.numbers(
                table, variable.name, missing_values=marks, below_detection=below_detection
            )
        notes += said
    return np.ascontiguousarray(columns.T), notes
