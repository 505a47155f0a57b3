"""Whether a criterion helped to make the clusters, so that pure noise would show a link with it."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from archclust.core.compiled import Floats
from archclust.data.coordinates import coordinate_columns
from archclust.data.spelling import folded
from archclust.errors import listed
from archclust.result import Clustering

_INSPECTED_ROWS = 2000
#: Fewer rows, or fewer distinct numbers, may follow a clustered column exactly by chance.
_LEAST_ROWS = 12
_LEAST_VALUES = 6


def of_columns(
    result: Clustering, names: Sequence[Hashable], values: Floats, kind: str
) -> str | None:
    """Why these columns cannot be tested, or None. `values` has a row for each of the table's."""
    makers = _makers(result)
    if used := [name for name in names if folded(name) in makers]:
        return f"the clusters were made from {listed(used)}"
    if "groups" in result.settings or kind in ("geometry", "date_range"):
        return None
    own = values[result.prepared.positions, 0]
    rows = np.flatnonzero(~np.isnan(own))
    if kind == "clustering" and np.array_equal(own[rows], result.codes[rows]):
        return "those are the clusters' own labels"
    rows = rows[:: len(rows) // _INSPECTED_ROWS + 1]
    own, clustered = own[rows], result.prepared.rows.take(rows)
    if kind == "number":
        is_copy = any(_is_rescaled(own, used, result.k) for used in np.hstack(clustered).T)
    else:
        pairs = zip(result.recipe.variables, clustered.values.T, strict=True)
        is_copy = any(variable.is_category and _is_renamed(own, used) for variable, used in pairs)
    return f"the clusters were made from the values of {names[0]}" if is_copy else None


def of_clustering(result: Clustering, other: Clustering) -> str | None:
    """Why two clusterings cannot be tested against each other, or None."""
    own, theirs = result.prepared.space.matrix, other.prepared.space.matrix
    same_distances = own is not None and theirs is not None and np.array_equal(own, theirs)
    is_shared = same_distances or _makers(result) & _makers(other)
    return "both clusterings were made from the same data" if is_shared else None


def _makers(result: Clustering) -> set[str]:
    """The folded names of the columns from which the clusters were made."""
    settings, recipe = result.settings, result.recipe
    if "groups" in settings:
        return {folded(settings["groups"])}
    names = [settings[key] for key in ("category", "sequence") if key in settings]
    names += [] if recipe.neighborhoods else [variable.name for variable in recipe.variables]
    axes = coordinate_columns(result.table.iloc[result.prepared.positions[:200]])
    if recipe.ground or "connectivity" in settings:
        names += ["geometry", *axes[: 3 if settings.get("use_z") else 2]]
    elif any(axis in names for axis in axes[:2]):
        names.append("geometry")
    return set(map(folded, names))


def _is_rescaled(own: Floats, used: Floats, k: int) -> bool:
    """Whether numbers are a clustered column in another unit, or its logarithm or the like."""
    own, used = own[~np.isnan(used)], used[~np.isnan(used)]
    distinct, ranks = np.unique(own, return_inverse=True)
    if len(distinct) < max(k + 1, _LEAST_VALUES):
        return False
    if len(distinct) < _LEAST_ROWS:
        return bool(np.ptp(used) and np.corrcoef(own, used)[0, 1] ** 2 > 1 - 1e-10)
    used_ranks = np.unique(used, return_inverse=True)[1]
    return np.array_equal(ranks, used_ranks) or np.array_equal(ranks.max() - ranks, used_ranks)


def _is_renamed(own: Floats, used: Floats) -> bool:
    """Whether categories are a clustered column's under other names."""
    codes, levels = pd.factorize(own[~np.isnan(used)])
    same = np.array_equal(codes, pd.factorize(used[~np.isnan(used)])[0])
    return same and len(codes) - len(levels) >= _LEAST_ROWS
