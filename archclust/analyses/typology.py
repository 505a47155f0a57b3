"""Using a typology: put new finds in the groups of a clustering, or in known groups."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pandas.api.types import is_list_like

from archclust.core import Floats, Integers, distances
from archclust.data import cells
from archclust.data.columns import match_column, match_columns
from archclust.data.coordinates.crs import align
from archclust.data.coordinates.locating import require_location
from archclust.errors import InputError
from archclust.evaluation import membership
from archclust.evaluation.membership import Between, Rule
from archclust.features.distance_matrix import prepare_any
from archclust.features.prepared import Prepared
from archclust.features.space import Space
from archclust.features.spatial.ground import to_units
from archclust.features.spatial.projection import Projection
from archclust.features.variables import as_table, has_names
from archclust.keywords import DataOptions, MethodOptions
from archclust.methods.fitting import MOST_CLUSTERS, Fit
from archclust.notes import Note, collecting
from archclust.options import Columns, Steps, check, documented
from archclust.result import Clustering, assemble, require_result
from archclust.settings import Settings, record_settings
from archclust.wording import counted, listed

#: The most rows times groups.
MOST_CELLS = 50_000_000
#: Metrics under which the rows are still measurements that can be normally distributed.
_OF_MEASUREMENTS = ("euclidean", "manhattan", "minkowski", "chebyshev", "mahalanobis", "aitchison")


@documented
def known_groups(
    table: pd.DataFrame,
    column: Hashable,
    *,
    by: Columns | None = None,
    without: Columns | None = None,
    kind: str | None = None,
    transform: Steps | Mapping[Hashable, Steps] | None = None,
    metric: str | None = None,
    missing: str | None = None,
    missing_values: Sequence[Any] | None = None,
    below_detection: str | None = None,
    weights: Mapping[Hashable, float] | None = None,
    ordered: Mapping[Hashable, Sequence[Any]] | None = None,
    asymmetric: Columns | None = None,
    categorical: Columns | None = None,
    angles: Columns | None = None,
    power: float | None = None,
    components: int | None = None,
    use_z: bool = False,
) -> Clustering:
    """Let known groups, such as obsidian sources, stand in for a clustering.

    Parameters
    ----------
    table, column
        The rows, and the column that names each one's group.

    Returns
    -------
    Clustering
        The groups are numbered like clusters, largest first, and `names` has what they are called.

    Examples
    --------
    >>> sources = pd.DataFrame({"source": list("ABBAB"), "Rb": [120, 160, 163, 122, 158]})
    >>> known_groups(sources, "source", by="Rb").names
    ('B', 'A')
    """
    data_options = DataOptions.from_keywords(locals())
    prepared = prepare_any(table, data_options)
    name = match_column(prepared.table, column)
    if name in [variable.name for variable in prepared.recipe.variables]:
        raise InputError(f"{name} names the groups, so it cannot describe them. Take it out of by.")
    with collecting() as notes:
        groups = cells.categories(prepared.table, name, missing_values=missing_values)
    if len(groups.categories) > MOST_CLUSTERS:
        raise InputError(f"{name} has over {MOST_CLUSTERS:,} values. Is it an id, not a group?")
    if len(unknown := np.flatnonzero(groups.codes[prepared.positions] < 0)):
        prepared = prepared.without(unknown, f"missing {name}")
    codes = groups.codes[prepared.positions].astype(np.int64)
    fit, options = Fit(codes, chosen=(("groups", name),)), MethodOptions("known")
    result = assemble(prepared, fit, record_settings(prepared, data_options, options, fit), options)
    names = tuple(groups.categories[codes[np.unique(result.codes, return_index=True)[1]]])
    key = [f"{number} is {group}" for number, group in enumerate(names, 1)]
    notes.append(Note.of("known_groups", name=name, key=key))
    return replace(result, names=names, made_by="known_groups").noting(*notes)


def given_groups(
    prepared: Prepared, codes: Integers, names: Sequence[str], column: Hashable, seed: int
) -> Clustering:
    """Rows and their classes from 0, as a result. Those classes that have rows keep their order."""
    present = np.unique(codes)
    settings = Settings({"groups": column, "method": "known", "seed": seed})
    result = assemble(prepared, Fit(codes, order=present), settings, MethodOptions("known", seed))
    return replace(result, names=tuple(names[code] for code in present))


def _single_row(new_rows: Any, names: list[Hashable]) -> Any:
    """One find, given as a row of a table, a dict of cells or a list of values, as a table."""
    if isinstance(new_rows, Mapping) and not any(map(is_list_like, new_rows.values())):
        return pd.DataFrame([new_rows])
    if type(new_rows) is pd.Series and set(names) <= set(new_rows.index):
        return new_rows.to_frame().T.infer_objects()
    is_flat = isinstance(new_rows, Sequence | np.ndarray) and not any(
        map(is_list_like, new_rows[:1])
    )
    return [new_rows] if is_flat and len(new_rows) == len(names) > 1 else new_rows


def _from_coordinates(rows: Any, projection: Projection) -> gpd.GeoDataFrame:
    """An array of x, y and perhaps z, in the CRS of the clustered rows, as a layer."""
    coordinates = as_table(rows if any(map(is_list_like, rows[:1])) else [rows]).to_numpy()
    if coordinates.shape[1] != 2 + projection.use_z:
        raise InputError(f"Each new row needs {'x, y and z' if projection.use_z else 'x and y'}.")
    return gpd.GeoDataFrame(geometry=shapely.points(coordinates), crs=projection.crs)


def new_table(result: Clustering, new_rows: Any, columns: Any) -> pd.DataFrame:
    """The new rows, with their columns named as the result's are."""
    recipe = result.recipe
    if recipe.is_matrix:
        raise InputError("These clusters come from ready distances, so new rows cannot be placed.")
    names = [] if recipe.neighborhoods else [variable.name for variable in recipe.variables]
    if recipe.projection and not names and isinstance(new_rows, Sequence | np.ndarray):
        return _from_coordinates(new_rows, recipe.projection)
    new_rows = _single_row(new_rows, names)
    table = as_table(new_rows)
    if not has_names(new_rows) and names and columns is None:
        columns = list(table.columns) if len(result.table.columns) != table.shape[1] else None
        table = table if columns else table.set_axis(result.table.columns, axis=1)
    if columns is None:
        for name in names:
            try:
                match_column(table, name)
            except InputError as error:
                raise InputError(f"{error} If it has another name here, give columns=.") from None
        return table
    if not isinstance(columns, Mapping):
        given = match_columns(table, columns)
        if len(given) != len(names):
            raise InputError(
                f"The new rows need {counted(len(names), 'column')}, for {listed(names, 40)} in "
                f"that order, not {len(given)}."
            )
        columns = dict(zip(names, given, strict=True))
    for own, theirs in [(own, table[match_column(table, new)]) for own, new in columns.items()]:
        table[match_column(result.table, own)] = theirs
    return table


def _rule(result: Clustering, space: Space) -> Rule:
    if result.medoid_positions is not None:
        return "medoid"
    if result.method.chains:
        return "nearest"
    return "center" if space.is_euclidean else "average"


def _between_shapes(result: Clustering, new_rows: pd.DataFrame) -> Between:
    own = result.table.iloc[result.prepared.positions]
    layers = own, align(require_location(new_rows), own)
    assert result.recipe.projection
    shapes = np.concatenate([result.recipe.projection.flatten(layer.geometry) for layer in layers])
    return lambda rows, members: shapely.distance(shapes[rows, None], shapes[members])


def _distances(
    result: Clustering, space: Space, new: Space | None = None, rows: pd.DataFrame | None = None
) -> Floats:
    """Rows by groups, for the `new` rows, or else for the result's own with each left out."""
    rule, codes = _rule(result, space), result.codes
    if rule == "center" and result.prepared.weights is not None:
        finds, owners = result.prepared.finds()
        return membership.to_centers(
            finds.space.points, codes[owners], (space if new is None else new).points
        )
    if space.is_euclidean and rule in ("center", "nearest"):
        measure = membership.to_centers if rule == "center" else membership.to_nearest_points
        return measure(space.points, codes, None if new is None else new.points)
    if result.medoid_positions is None:
        groups = [np.flatnonzero(codes == group) for group in range(result.k)]
    else:
        groups = list(np.searchsorted(result.prepared.positions, result.medoid_positions)[:, None])
    if rows is not None and result.recipe.metric == "edge":
        between = _between_shapes(result, rows)
    else:
        between = partial(distances.between, (space if new is None else space.extended(new)).source)
    wanted = np.arange(len(space)) if new is None else len(space) + np.arange(len(new))
    return membership.to_members(between, wanted, groups, rule)


def _probabilities(result: Clustering, space: Space, new: Space | None) -> Floats:
    recipe = result.recipe
    if recipe.is_normal and recipe.metric in _OF_MEASUREMENTS:
        return membership.hotelling(space.points, result.codes, None if new is None else new.points)
    return np.full((len(space if new is None else new), result.k), np.nan)


def _in_deposit(result: Clustering, space: Space, new: Space | None, apart: Floats) -> Floats:
    """Distances as they were in finding concentrations: height counts as much as width."""
    if (
        not result.method.parts_by_valleys
        or space.points.shape[1] != 3
        or not result.settings.get("use_z")
    ):
        return apart
    scaling = to_units(space.points)[1]
    others = None if new is None else new.points @ scaling
    return membership.to_nearest_points(space.points @ scaling, result.codes, others)


def _nearest(result: Clustering, apart: Floats, chances: Floats) -> Integers:
    """By the method's own rule. Known groups and mixtures have none but the likeliest."""
    nearest = apart.argmin(axis=1)
    if not result.method.is_probabilistic:
        return nearest
    can_tell = ~np.isnan(chances[np.arange(len(apart)), nearest]) & (chances > 0).any(axis=1)
    return np.where(can_tell, np.nan_to_num(chances).argmax(axis=1), nearest)


def _answers(
    result: Clustering, nearest: Integers, apart: Floats, chances: Floats, within: Any
) -> pd.DataFrame:
    chosen = np.arange(len(apart)), nearest
    names = result.names or range(1, result.k + 1)
    labels = pd.Categorical.from_codes(nearest, names) if result.names else pd.array(nearest + 1)
    columns = {
        "nearest": labels,
        "probability": chances[chosen],
        "outside": pd.array(~within.any(axis=1), "boolean"),
        "distance": apart[chosen],
    }
    if not np.isnan(chances).all():
        columns |= {f"probability_{name}": own for name, own in zip(names, chances.T, strict=True)}
    return pd.DataFrame(columns)


@documented
def assign(
    result: Clustering,
    new_rows: Any = None,
    *,
    threshold: float = 0.01,
    columns: Mapping[Hashable, Hashable] | Columns | None = None,
) -> pd.DataFrame:
    """Put new rows in the existing groups, through the same fitted transforms.

    Every row has a nearest group, even one that belongs to none: read `outside` too.

    Parameters
    ----------
    result
        A clustering, or `known_groups`.
    new_rows
        A table with the columns that made the groups. Without it, each of the result's own rows
        is assigned with itself left out of its group.
    columns
        Where the new table's names differ: {the result's column: the new one}, or the new columns
        in the order of `by`.

    Returns
    -------
    DataFrame
        On the index of the rows.

        nearest, distance
            The group and the distance to its center; to its medoid for kmedoids; to its nearest
            member for single, dbscan, hdbscan and spectral; and on average to its members for
            other distances than Euclidean. Known groups and gmm take the most probable group.
        probability, probability_1, ...
            For measurements and compositions: the chance that a member of the nearest group, and
            of each, would lie as far from its mean (Mahalanobis distance, by Hotelling's T²). They
            do not add up to 1. A group needs two more members than there are variables.
        outside
            Whether every group turns the row away: its probability is below `threshold`, or where
            there is none, it is farther off than all but that share of the group's own members.
        status
            "assigned", or why the row could not be.

    References
    ----------
    Hotelling (1931), Annals of Mathematical Statistics 2.

    Examples
    --------
    >>> sources = pd.DataFrame({"source": list("AAABBB"), "Rb": [120, 122, 125, 158, 160, 163]})
    >>> found = assign(known_groups(sources, "source", by="Rb"), pd.DataFrame({"Rb": [124, 250]}))
    >>> found["nearest"].tolist(), found["outside"].tolist()
    (['A', 'B'], [False, True])
    """
    require_result(result, "assign")
    check(threshold=threshold)
    if not result.k:
        raise InputError("Every row is noise, so there is no group to assign to.")
    prepared, recipe, space = result.prepared, result.recipe, result.prepared.space
    if space.matrix is not None and not recipe.is_matrix and recipe.metric != "edge":
        space = recipe.apply_rows(prepared.rows)
    table, positions, status = prepared.table, prepared.positions, prepared.status
    new = rows = None
    if new_rows is not None:
        table = new_table(result, new_rows, columns)
        values, positions, status = recipe.parse(table)
        new, rows = recipe.apply_rows(values), table.iloc[positions]
    if max(len(positions), len(prepared)) * result.k > MOST_CELLS:
        raise InputError(f"Rows times groups may be {MOST_CELLS:,} at most. Use fewer of either.")
    apart, chances = _distances(result, space, new, rows), _probabilities(result, space, new)
    within = chances >= threshold
    if np.isnan(chances).any():
        members = np.flatnonzero(result.codes >= 0)
        own = (apart if new is None else _distances(result, space))[members, result.codes[members]]
        reaches = membership.reaches(own, result.codes[members], threshold)
        within |= np.isnan(chances) & (apart <= reaches * (1 + 1e-9))
    nearest = _nearest(result, _in_deposit(result, space, new, apart), chances)
    answers = _answers(result, nearest, apart, chances, within).set_axis(positions)
    comparable = np.isfinite(apart).any(axis=1)
    answers = answers[comparable].reindex(range(len(table)))
    said = np.asarray(status, object)
    said[positions] = np.where(comparable, "assigned", "no variable in common")
    answers.insert(4, "status", pd.Categorical(said))
    return answers.set_axis(table.index)
