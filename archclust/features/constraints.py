"""Analyses in which only neighbors may be merged: levels in sequence, and contiguous regions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from archclust.core.compiled import Integers
from archclust.data import cells
from archclust.data.columns import match_column
from archclust.errors import InputError
from archclust.features import contiguity
from archclust.features.location import Ground
from archclust.features.prepared import Prepared
from archclust.features.request import Request
from archclust.features.selection import located


def with_neighbors(prepared: Prepared, request: Request) -> Prepared:
    """Add the pairs of rows that may be merged, if the request limits them."""
    if request.sequence is not None:
        return _in_sequence(prepared, request)
    return prepared if request.connectivity is None else _contiguous(prepared, request)


def _linked(prepared: Prepared, edges: Integers, note: str) -> Prepared:
    return replace(prepared, space=replace(prepared.space, edges=edges)).noting(note)


def _in_sequence(prepared: Prepared, request: Request) -> Prepared:
    name = match_column(prepared.table, request.sequence)
    column = prepared.table[name]
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        order = column.cat.codes.where(column.notna()).to_numpy(np.float64)
    else:
        order = cells.numbers(prepared.table, name, missing_values=request.marks)[0]
    if len(unknown := np.flatnonzero(np.isnan(order[prepared.positions]))):
        prepared = prepared.without(unknown, f"missing {name}")
    order = order[prepared.positions]
    if len(tied := np.flatnonzero(pd.Series(order).duplicated(keep=False))):
        raise InputError(
            f"sequence needs one row for each level, but {name} repeats in "
            f"{prepared.name(tied)}. Sum each level's rows first, or zone one core at a time."
        )
    note = f"Only levels adjacent in {name} were merged."
    return _linked(replace(prepared, in_sequence=True), contiguity.chain(order), note)


def _contiguous(prepared: Prepared, request: Request) -> Prepared:
    layer = located(prepared.table, request)[0]
    prepared, ground = replace(prepared, table=layer), Ground.fit(layer.geometry)
    places = ground.places(layer.geometry)
    if len(unknown := np.flatnonzero(np.isnan(places[prepared.positions, 0]))):
        prepared = prepared.without(unknown, "no geometry")
    if request.connectivity == "polygons":
        shapes = ground.flatten(layer.geometry.iloc[prepared.positions])
        edges, tolerance = contiguity.meeting(shapes, request.tolerance)
        note = f"Only polygons within {tolerance:g} {ground.unit} of each other were merged."
    else:
        neighbors = request.neighbors or contiguity.DEFAULT_NEIGHBORS
        edges = contiguity.nearest(places[prepared.positions], neighbors)
        note = f"Rows were merged only through their {neighbors} nearest neighbors."
    return _linked(prepared, edges, note)
