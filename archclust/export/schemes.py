"""What a map is colored by: the clusters, or the classes of a column."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data import cells
from archclust.export import legends
from archclust.methods.fitting import NOISE
from archclust.result import LEFT_OUT, Clustering
from archclust.wording import counted

MOST_CATEGORIES = 12
_OF_COUNTS = {"no finds", "background", "noise"}
COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
#: Steps of viridis, from light to dark.
RAMP = ("#fde725", "#7ad151", "#22a884", "#2a788e", "#414487", "#440154")


class Scheme(NamedTuple):
    """Classes, each with a title, a color and a marker.

    Attributes
    ----------
    codes
        For each of the table's rows, its class from 0, or NOISE, or LEFT_OUT.
    noise, left_out
        What the rows with those two codes are called.
    """

    name: str
    titles: Sequence[str]
    colors: Sequence[str]
    markers: Sequence[str]
    codes: Integers
    noise: str = ""
    left_out: str = "No value"


def of_clusters(result: Clustering) -> Scheme:
    """The clusters, with noise and the rows left out."""
    if shown := result.display:
        names = legends.cluster_names(result)
        return Scheme(
            "Classes", names, shown.colors, shown.markers, result.row_codes, "", "Left out"
        )
    looks = legends.cluster_names(result), legends.colors(result.k), legends.markers(result.k)
    left_out = "No finds" if set(result.status.cat.categories[1:]) <= _OF_COUNTS else "Left out"
    return Scheme("Clusters", *looks, result.row_codes, result.unclustered.capitalize(), left_out)


def of_column(result: Clustering, name: Hashable) -> Scheme:
    """A column's commonest categories, or ranges of equal size."""
    table, missing_values = result.table, result.recipe.missing_values
    held = cells.cell_type(table[name], missing_values)
    codes, bearings = result.declared_columns
    if name in bearings:
        points = np.rint(cells.bearings(table, name, missing_values=missing_values) / 45) % 8
        return _commonest(
            str(name), pd.Categorical.from_codes(np.nan_to_num(points, nan=-1).astype(int), COMPASS)
        )
    if name in codes or held not in ("number", "date"):
        return _commonest(str(name), cells.categories(table, name, missing_values=missing_values))
    rule = result.recipe.below_detection
    values = cells.numbers(table, name, missing_values=missing_values, below_detection=rule)

    def spelled(row: int) -> str:
        if held == "number":
            return f"{shortened(values[row : row + 1], 4)[0]:.10g}"
        return str(table[name].iloc[row]).strip().removesuffix(" 00:00:00")

    return _ranges(str(name), values, spelled)


def _ranges(name: str, values: Floats, spelled: Callable[[int], str]) -> Scheme:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    known = values[order]
    starts = np.unique(known)
    if len(starts) > len(RAMP):
        starts = np.unique(known[np.arange(len(RAMP)) * len(known) // len(RAMP)])
    titles = [
        " to ".join(dict.fromkeys(map(spelled, order[[first, stop - 1]])))
        for first, stop in pairwise([*known.searchsorted(starts), len(known)])
    ]
    colors = [RAMP[round(step)] for step in np.linspace(0, len(RAMP) - 1, len(starts))]
    codes = np.where(np.isnan(values), LEFT_OUT, starts.searchsorted(values, "right") - 1)
    return Scheme(name, titles, colors, ["o"] * len(titles), codes)


def _commonest(name: str, categories: pd.Categorical) -> Scheme:
    names = categories.categories
    sizes = np.bincount(categories.codes.astype(np.int64) + 1, minlength=len(names) + 1)[1:]
    count = len(names) if len(names) <= MOST_CATEGORIES else MOST_CATEGORIES - 1
    kept = np.sort(np.argsort(-sizes, kind="stable")[:count])
    codes = np.append(np.full(len(names), NOISE), LEFT_OUT)
    codes[kept] = np.arange(count)
    looks = list(names[kept]), legends.colors(count), legends.markers(count)
    others = counted(len(names) - count, "other value")
    return Scheme(name, *looks, codes[categories.codes], others)


def shortened(values: Floats, digits: int) -> Floats:
    """Numbers as typed; those that were computed, and have endless decimals, to some digits."""
    with np.errstate(all="ignore"):
        decimals = np.maximum(digits - 1 - np.floor(np.log10(np.abs(values))), 1)
        typed = (np.round(values, 8) == values) | (decimals > 22)
        return np.where(typed, values, np.round(values * 10**decimals) / 10**decimals)
