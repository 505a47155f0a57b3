"""What the clusters are like, and how well each row sits in its own."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers, distances
from archclust.core import dispersion as core
from archclust.data.cells import numbers
from archclust.data.columns import geometry_name, match_columns
from archclust.errors import whole_number
from archclust.evaluation.membership import to_members
from archclust.features import angles
from archclust.features.variables import Variable, describe_columns, parse
from archclust.keywords import DataOptions
from archclust.result import Clustering, cluster_index, require_result

#: A category with more levels shows the commonest, and the rest as one share.
MOST_SHARES = 30
#: A row is doubtful where a second cluster has this share of it, or its silhouette is below this.
RIVAL_SHARE, DOUBTFUL_WIDTH = 0.2, 0.1
#: For that silhouette, about this many members stand for a cluster, of at most so many clusters.
_STAND_INS, _MOST_RIVALS = 100, 30


def _level_shares(variable: Variable, cells: Floats, codes: Integers, k: int) -> dict[str, Any]:
    known = ~np.isnan(cells)
    levels, codes = cells[known].astype(np.int64), codes[known]
    totals = np.bincount(codes, minlength=k).astype(np.float64)
    totals[totals == 0] = np.nan
    counts = np.bincount(levels, minlength=len(variable.levels))
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_SHARES])
    members = {f"share_{variable.levels[level]}": levels == level for level in shown}
    if len(shown) < len(counts):
        members["share_(other)"] = ~np.isin(levels, shown)
    return {name: np.bincount(codes[rows], minlength=k) / totals for name, rows in members.items()}


def _summaries(variable: Variable, cells: Floats, codes: Integers, k: int) -> dict[str, Any]:
    if variable.is_category:
        return _level_shares(variable, cells, codes, k)
    if variable.role == "angle":
        return angles.summaries(cells, codes, k).to_dict("list")
    by_cluster = pd.Categorical.from_codes(codes, cluster_index(k))
    if variable.role != "number":
        present = pd.Series(np.sign(np.abs(cells)))
        return {"share": present.groupby(by_cluster, observed=False).mean().to_numpy()}
    groups = pd.Series(cells).groupby(by_cluster, observed=False)
    found = {"mean": groups.mean(), "deviation": groups.std(), "median": groups.median()}
    return {name: values.to_numpy() for name, values in found.items()}


def describe(result: Clustering, columns: str | Iterable[Hashable] | None = None) -> pd.DataFrame:
    """One row for each cluster, in the user's own units.

    Parameters
    ----------
    result
        The clustering.
    columns
        Other columns to describe, besides those that were clustered.

    Returns
    -------
    DataFrame
        `size`; for a number such as Length, `Length_mean`, `Length_median` and the standard
        deviation `Length_deviation`; for each level of a category, `base_share_concave`; for
        presence, the `_share` of rows that have it; for counts, their `_share` of the cluster's
        finds; for bearings, the circular `_mean` and `_deviation`, and the
        `_concentration`; for location, the center's coordinates and `rms_radius`. Shares run from
        0 to 1.

    Examples
    --------
    >>> from archclust import cluster
    >>> points = pd.DataFrame({"Length": [20, 22, 24, 50, 54]})
    >>> describe(cluster(points, by="Length", k=2))["Length_mean"].tolist()
    [22.0, 52.0]
    """
    require_result(result, "describe")
    recipe, k, clustered = result.recipe, result.k, result.codes >= 0
    codes, values = result.codes[clustered], result.prepared.rows.values[clustered]
    found: dict[Any, Any] = {"size": result.sizes.to_numpy()}
    if result.finds is not None:
        found["finds"] = result.finds.to_numpy()
    if result.names:
        found["name"] = result.names
    if recipe.projection and result.centers is not None:
        found |= result.centers.iloc[:, len(recipe.variables) :].to_dict("list")
    if result.rms_radius is not None:
        found["rms_radius"] = result.rms_radius.to_numpy()
    finds = np.bincount(codes, np.nansum(values, axis=1), k) if recipe.traits.is_counts else None
    variables = list(recipe.variables)
    if columns is not None:
        described = [geometry_name(result.table), *(variable.name for variable in variables)]
        names = [name for name in match_columns(result.table, columns) if name not in described]
        categorical, bearings = result.declared_columns
        options = DataOptions(
            missing_values=recipe.missing_values, categorical=categorical, angles=bearings
        )
        others = describe_columns(result.table, names, options)
        more = parse(result.table, others, recipe.missing_values, recipe.below_detection)
        values = np.hstack([values, more[result.prepared.positions[clustered]]])
        variables += others
    for variable, cells in zip(variables, values.T, strict=True):
        summaries = _summaries(variable, cells, codes, k)
        if finds is not None and variable in recipe.variables and "mean" in summaries:
            totals = np.bincount(codes, np.nan_to_num(cells), k)
            summaries["share"] = totals / np.where(finds > 0, finds, np.nan)
        found |= {f"{variable.name}_{name}": column for name, column in summaries.items()}
    return pd.DataFrame(found, index=cluster_index(k))


def silhouette(result: Clustering, *, sample: int | None = None) -> pd.Series:
    """How well each row sits in its cluster, from -1 to 1 (Rousseeuw 1987).

    The width is (b - a) / max(a, b), where a is the row's mean distance to the rest of its cluster
    and b the least mean distance to another. It is never proof of groups: one Gaussian cloud, cut
    in two, can score well. Noise, rows left out, and the rows of a lone cluster have none.

    Parameters
    ----------
    result
        The clustering.
    sample
        Measure only a seeded sample of this many rows, and one of each cluster that it misses.
        The time grows with rows squared.

    Returns
    -------
    Series
        On the input's index.

    References
    ----------
    Rousseeuw (1987), Journal of Computational and Applied Mathematics 20.

    Examples
    --------
    >>> from archclust import cluster
    >>> silhouette(cluster([0, 1, 5], k=2)).round(2).tolist()
    [0.8, 0.75, 0.0]
    """
    require_result(result, "silhouette")
    rows, space = np.flatnonzero(result.codes >= 0), result.prepared.space
    if sample is not None and whole_number(sample, "sample", 2) < len(rows):
        drawn = np.random.default_rng(result.method_options.seed).choice(rows, sample, False)
        # A cluster that the draw missed gets a row, so that the others have it for a neighbor.
        missed = rows[~np.isin(result.codes[rows], result.codes[drawn])]
        firsts = missed[np.unique(result.codes[missed], return_index=True)[1]]
        rows = np.sort(np.concatenate([drawn, firsts[:sample]]))
    widths = np.full(len(result.labels), np.nan)
    source = distances.subset(space.source, rows) if len(rows) < len(space) else space.source
    found = core.silhouette(source, result.codes[rows], result.method_options.threads)
    widths[result.prepared.positions[rows]] = found
    return pd.Series(widths, result.labels.index, name="silhouette")


def rivals(result: Clustering, positions: Integers) -> Integers:
    """For some of the table's rows, the cluster from 0 that has nearly as good a claim, or -1."""
    found, codes = np.full(len(positions), -1), result.row_codes[positions]
    clustered, space = np.flatnonzero(codes >= 0), result.prepared.space
    own = np.arange(len(clustered)), codes[clustered]
    # Neither a chain nor a contiguous region takes in the rows that are nearest on average.
    is_compact = not result.method.chains and space.edges is None and result.k <= _MOST_RIVALS
    if result.k < 2 or not (is_compact or result.membership is not None):
        return found
    if result.membership is not None:
        claims = result.membership.to_numpy()[positions[clustered]]
        least = np.full(len(clustered), RIVAL_SHARE)
    else:
        members = [np.flatnonzero(result.codes == code) for code in range(result.k)]
        members = [rows[:: len(rows) // _STAND_INS + 1] for rows in members]
        rows = np.searchsorted(result.prepared.positions, positions[clustered])
        claims = -to_members(partial(distances.between, space.source), rows, members, "average")
        least = np.nan_to_num(claims[own], neginf=0) / (1 - DOUBTFUL_WIDTH)
    claims[own] = -np.inf
    found[clustered] = np.where(claims.max(axis=1) >= least, claims.argmax(axis=1), -1)
    return found


def sequence_values(result: Clustering) -> Floats | None:
    """Each row's depth or date, where the rows are a sequence."""
    if "sequence" not in result.settings:
        return None
    name, missing = result.settings["sequence"], result.settings.get("missing_values")
    return numbers(result.table, name, missing_values=missing)[result.prepared.positions]
