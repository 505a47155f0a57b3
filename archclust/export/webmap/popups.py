"""The cells that a web map's popups show."""

import json
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data.columns import match_column, site_column
from archclust.data.spelling import as_text
from archclust.export.schemes import shortened
from archclust.export.webmap.locations import Json
from archclust.result import Clustering
from archclust.wording import counted

#: The analysed columns may add this many characters to the file.
ANALYSED_BUDGET = 1_500_000


def site_name(result: Clustering) -> Hashable | None:
    """The column that names the sites: one that is called so, or else the key of their join."""
    if (name := site_column(result.table)) is not None:
        return name
    keys = [one.facts.get("name") for one in result.prepared.notes if one.code == "matched"]
    return next((key for key in keys if key in result.table), None)


def json_numbers(values: Floats) -> list[float | None]:
    """Numbers as JSON writes them shortest: whole ones without decimals, and NaN as None."""
    missing, filled = np.isnan(values), np.nan_to_num(values)
    numbers = (filled if (filled % 1).any() else filled.astype(np.int64)).astype(object)
    numbers[missing] = None
    return numbers.tolist()


def _encoded(name: object, column: pd.Series) -> Json:
    """Numbers as they are, and other cells as text: by code where they repeat."""
    if column.dtype.kind in "iuf" and column.dtype != np.float32:
        values = column.to_numpy(np.float64, na_value=np.nan)
        if not (np.abs(values) >= 2**53).any():
            return {"name": str(name), "values": json_numbers(shortened(values, 6))}
    if column.dtype in (object, np.float32):  # lists cannot be hashed, and 0.1 stays 0.1
        column = column.astype(str).mask(column.isna())
    codes, distinct = pd.factorize(column)
    levels = np.array([*(as_text(cell) or None for cell in distinct.tolist()), None], object)
    codes[codes < 0] = len(distinct)
    if 2 * len(levels) > len(column):
        return {"name": str(name), "values": levels[codes].tolist()}
    return {"name": str(name), "levels": levels.tolist(), "values": codes.tolist()}


def _analysed(result: Clustering, shown: Integers) -> Iterator[tuple[Hashable, pd.Series]]:
    table, recipe = result.table, result.recipe
    for key in result.settings.keys() & {"sequence", "count"}:
        name = match_column(table, result.settings[key])
        yield name, table[name].iloc[shown]
    if not recipe.neighborhoods:
        for variable in recipe.variables:
            column = table[variable.name].iloc[shown]
            # An assemblage is easier to read without the types that it lacks.
            yield variable.name, column.mask(column == 0) if recipe.traits.is_counts else column
        return
    if "cell_size" not in result.settings:
        name = match_column(table, result.settings["category"])
        yield name, table[name].iloc[shown]
    for variable, shares in zip(recipe.variables, result.prepared.rows.values.T, strict=True):
        around = pd.Series(shares.round(1), result.prepared.positions).reindex(shown)
        yield f"{variable.name} nearby (%)", around.mask(around == 0)


def popup_columns(
    result: Clustering, searched: Sequence[Hashable], compared: Sequence[Hashable], shown: Integers
) -> tuple[list[Json], list[str]]:
    """The columns named and those analysed, and a note if some of those do not fit."""
    names = list(dict.fromkeys([*searched, *compared]))
    columns = [
        _encoded(name, result.table[name].iloc[shown]) | {"searched": name in searched}
        for name in names
    ]
    status = result.status.iloc[shown]
    if (is_left_out := ~status.isin(["clustered", "noise", "background"])).any():
        columns.insert(0, _encoded("Reason", status.where(is_left_out)))
    room, omitted = ANALYSED_BUDGET, 0
    for name, column in _analysed(result, shown):
        if name in names:
            continue
        if room > 0:
            encoded = _encoded(name, column)
            room -= len(json.dumps(encoded, separators=(",", ":")))
            if room > 0:
                columns.append(encoded)
                continue
        omitted += 1
    remark = f"To keep the file small, popups leave out {counted(omitted, 'analysed column')}."
    return columns, [remark] if omitted else []
