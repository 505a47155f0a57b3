"""Which rows are not independent of each other: those of one place, or of one named site."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from archclust.core.compiled import Floats, Integers
from archclust.data import cells
from archclust.data.columns import match_column
from archclust.data.coordinates import coordinate_columns
from archclust.errors import counted
from archclust.result import Clustering


class Blocks(NamedTuple):
    """Each row's block, from 0 in order of appearance, and what the user should know of them."""

    codes: Integers
    notes: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        return int(self.codes.max(initial=-1)) + 1


def _places(result: Clustering, positions: Integers) -> Floats:
    """Numbers that are equal where rows of the table share a place. NaN where it is not known."""
    if result.ground is not None:
        return result.ground.places(result.table.geometry.iloc[positions])
    if not (axes := coordinate_columns(result.table)[:2]):
        return np.full((len(positions), 1), np.nan)
    codes = np.column_stack([pd.factorize(result.table[axis].iloc[positions])[0] for axis in axes])
    return np.where((codes < 0).any(axis=1, keepdims=True), np.nan, codes)


def _shared_places(places: Floats) -> Integers:
    """One code for each distinct place. A row that has none is a block of its own."""
    codes = np.zeros(len(places), np.int64)
    for axis in places.T:
        codes = pd.factorize(codes * (len(places) + 1) + pd.factorize(axis)[0] + 1)[0]
    return np.where(np.isnan(places[:, 0]), len(places) + np.arange(len(places)), codes)


def find_blocks(
    result: Clustering, positions: Integers, block: Hashable, marks: cells.MissingValues
) -> Blocks:
    """The blocks of some rows of the table: by the column `block`, by place, or none if False."""
    if block is False:
        return Blocks(np.arange(len(positions)))
    codes, notes, by = _shared_places(_places(result, positions)), [], "location"
    if block is not None and block is not True:
        by = match_column(result.table, block)
        if by != getattr(result.table, "active_geometry_name", None):
            rows = result.table[[by]].iloc[positions]
            named = cells.categories(rows, by, missing_values=marks)[0].codes.astype(np.int64)
            codes = np.where(named >= 0, -1 - named, codes)
            if unnamed := int((named < 0).sum()):
                notes.append(
                    f"With no {by}, {counted(unnamed, 'row')} counted as independent unless they "
                    "share a location."
                )
    codes, distinct = pd.factorize(codes)
    if len(distinct) < len(codes):
        notes.append(
            f"Rows with the same {by} are not independent, so the {len(codes):,} rows were "
            f"tested as {counted(len(distinct), 'block')}."
        )
    return Blocks(codes, tuple(notes))
