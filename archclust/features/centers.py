"""The middle of each cluster, in the user's own units."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from archclust.core.compiled import Floats, Integers
from archclust.core.fuzzy import cross_products
from archclust.data.coordinates import coordinate_columns, locate
from archclust.errors import InputError
from archclust.features.prepared import Prepared


def centers(
    prepared: Prepared, codes: Integers, k: int, shares: Floats | None
) -> pd.DataFrame | None:
    """Means of numbers and of places, and the commonest level of categories.

    `codes` are clusters from 0, with -1 for noise. Fuzzy `shares` weigh the rows instead.
    """
    recipe, (values, places) = prepared.recipe, prepared.rows
    if recipe.kind == "distances":
        return None
    count = len(codes)
    if shares is None:
        entries = (codes >= 0) * 1.0, np.maximum(codes, 0), np.arange(count + 1)
        total = csc_array(entries, shape=(max(k, 1), count)).dot
    else:
        total = partial(cross_products, shares)

    def means(cells: Floats) -> Floats:
        sums, present = total(cells), total(np.ones((count, 1)))
        if np.isnan(sums).any():
            sums, present = total(np.nan_to_num(cells)), total(1.0 - np.isnan(cells))
        return (sums / np.where(present > 0, present, np.nan))[:k]

    columns: dict[Hashable, Any] = {}
    for variable, cells, mean in zip(recipe.variables, values.T, means(values).T, strict=True):
        if variable.is_category:
            held = pd.DataFrame({"cluster": codes, "level": cells}).value_counts().reset_index()
            commonest = held.drop_duplicates("cluster").set_index("cluster")["level"]
            levels = dict(enumerate(variable.levels))
            columns[variable.name] = commonest.reindex(range(k)).map(levels).to_numpy()
        else:
            columns[variable.name] = mean
    if recipe.ground and recipe.kind != "neighborhoods":
        coordinates = recipe.ground.coordinates(means(places)).T
        own = coordinate_columns(prepared.table.iloc[prepared.positions[:200]])
        for name, mean in zip((*own, *"xyz"[len(own) :]), coordinates, strict=False):
            columns[f"{name} (location)" if name in columns else name] = mean
    return pd.DataFrame(columns)


def starting_centers(prepared: Prepared, given: Any) -> Floats | None:
    """The user's starting centers, through the recipe: a table, or rows in the order of `by`."""
    if given is None:
        return None
    recipe = prepared.recipe
    table = pd.DataFrame(given) if not isinstance(given, pd.DataFrame) else given
    if not isinstance(given, pd.DataFrame):
        names = [variable.name for variable in recipe.variables]
        if recipe.ground:
            names += "xyz" if recipe.ground.use_z else "xy"
        if table.shape[1] != len(names):
            raise InputError(f"Each row of initial_centers needs {len(names)} values: {names}.")
        table = table.set_axis(names, axis=1)
    if recipe.ground and not isinstance(table, gpd.GeoDataFrame):
        table = locate(table, crs=recipe.ground.crs)[0]
    points = recipe.apply(table)
    if np.isnan(points).any():
        raise InputError("initial_centers has missing values.")
    return points
