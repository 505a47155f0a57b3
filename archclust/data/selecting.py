"""Choosing rows by the values of a column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Booleans
from archclust.data import cells
from archclust.data.columns import match_column
from archclust.data.numerals import as_number
from archclust.data.spelling import category_key
from archclust.errors import InputError
from archclust.notes import Note, carried, carrying, collecting
from archclust.wording import listed, suggestion


def selected(table: pd.DataFrame, where: Mapping[Any, Sequence[str]]) -> pd.DataFrame:
    """The rows that have one of the values in each of these columns, spelled as categories are."""
    chosen, conditions = np.ones(len(table), bool), []
    for column, values in where.items():
        name = match_column(table, column)
        with collecting():
            found = cells.categories(table, name)
        keys = [category_key(level) for level in found.categories]
        wanted = []
        for value in values:
            key = category_key(value)
            if cells.holds_numbers(table[name]) and not np.isnan(number := as_number(key, ".")):
                key = next((own for own in keys if as_number(own, ".") == number), key)
            if key not in keys:
                raise InputError(
                    f"No row has the {name} {value!r}.{suggestion(value, found.categories)} "
                    f"The values are: {listed(found.categories, 30)}."
                )
            wanted += [code for code, own in enumerate(keys) if own == key]
        chosen &= np.isin(found.codes, wanted)
        conditions.append(f"{name} is {' or '.join(found.categories[wanted])}")
    if not chosen.any():
        raise InputError(f"There is no row in which {' and '.join(conditions)}.")
    return rows_where(table, chosen, " and ".join(conditions))


def rows_where(table: pd.DataFrame, chosen: Booleans, condition: str) -> pd.DataFrame:
    """Some rows, with a note that says which. An earlier selection becomes part of it."""
    notes, total = [one for one in carried(table) if one.code != "selected"], len(table)
    for earlier in (one.facts for one in carried(table) if one.code == "selected" and one.facts):
        condition, total = f"{earlier['condition']} and {condition}", earlier["total"]
    told = Note.of("selected", count=int(chosen.sum()), total=total, condition=condition)
    return carrying(table[chosen], [*notes, told])
