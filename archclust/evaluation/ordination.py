"""A few axes that show as much as they can of how the rows differ: PCA, CA, MDS or LDA."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from archclust import progress
from archclust.core import Floats, distances
from archclust.errors import InputError, choose
from archclust.evaluation.criteria.permutation import block_means
from archclust.features import transforms
from archclust.features.angles import on_circle
from archclust.features.prepared import Prepared
from archclust.features.recipe import Rows
from archclust.features.space import Scaling, principal_coordinates
from archclust.features.transforms import ORDINATIONS, TRANSFORMS
from archclust.result import Clustering, require_result

MOST_AXES = 10
#: MDS finds its axes in a sample of this many rows, and places the others on them.
SCALED_ROWS = 1000
#: Loadings are measured on about this many rows, and on a category's commonest levels.
_LOADING_ROWS, _LOADING_LEVELS = 50_000, 10


@dataclass(frozen=True, eq=False, repr=False)
class Ordination:
    """The rows on a few axes. There are always two at least, though the second may be empty.

    Attributes
    ----------
    method
        "pca", "ca", "mds" or "lda".
    scores
        Rows by axes, on the input's index. Rows left out have none.
    loadings
        Variables by axes. Except for ca, the correlation of each variable, as it was clustered,
        with the axis. For ca, its principal coordinates. Empty where there are no variables.
    explained
        Each axis's share of the total variance or inertia; for lda, of that between the groups.
    place
        Gives the scores of new rows that the result's recipe has parsed.
    """

    method: str
    scores: pd.DataFrame
    loadings: pd.DataFrame
    explained: pd.Series
    place: Callable[[Rows], Floats]

    def __repr__(self) -> str:
        shares = " and ".join(f"{share:.0%}" for share in self.explained.iloc[:2])
        heading = f"{self.method.upper()}: the first two axes hold {shares} of the variation."
        loadings = [self.loadings.iloc[:, :3].round(2).to_string(max_rows=20)]
        return "\n".join([heading, *loadings[: len(self.loadings)]])


class _Axes(NamedTuple):
    scores: Floats
    explained: Floats
    loadings: pd.DataFrame
    place: Callable[[Rows], Floats]


def _as_clustered(prepared: Prepared) -> Floats:
    """Each variable after its transforms, or as it was given where they mix the variables."""
    recipe, points = prepared.recipe, prepared.space.points
    order = [column for block in recipe.blocks for column in block.columns]
    is_mixed = recipe.steps & {*ORDINATIONS, "dummies"} or recipe.metric == "mahalanobis"
    if is_mixed or points.shape[1] != len(order):
        return prepared.rows.values
    return points[:, np.argsort(order)]


def _correlations(prepared: Prepared, scores: Floats) -> pd.DataFrame:
    rows = slice(None, None, len(scores) // _LOADING_ROWS + 1)
    columns: dict[Hashable, Floats] = {}
    given, clustered = prepared.rows.values[rows], _as_clustered(prepared)[rows]
    for variable, cells, numbers in zip(
        prepared.recipe.variables, given.T, clustered.T, strict=True
    ):
        if variable.role == "category":
            for level in sorted(pd.Series(cells).value_counts().index[:_LOADING_LEVELS]):
                name = f"{variable.name}: {variable.levels[int(level)]}"
                columns[name] = np.where(np.isnan(cells), np.nan, cells == level)
        elif variable.role == "angle":
            north, east = on_circle(cells[:, None]).T
            columns |= {f"{variable.name}: north": north, f"{variable.name}: east": east}
        else:
            columns[variable.name] = numbers
    found = np.zeros((len(columns), scores.shape[1]))
    for line, cells in zip(found, columns.values(), strict=True):
        if (known := ~np.isnan(cells)).any():
            own, axes = cells[known] - cells[known].mean(), scores[rows][known]
            spread = np.sqrt(len(own) * (own @ own)) * axes.std(axis=0)
            line[:] = transforms.ratio(own @ axes, spread)
    return pd.DataFrame(found, index=list(columns))


def _points(prepared: Prepared, method: str) -> Floats:
    space, recipe = prepared.space, prepared.recipe
    if space.matrix is not None and not recipe.is_matrix:
        space = recipe.apply_rows(prepared.rows)
    points = space.points
    has_categories = space.metric == "gower" and any(v.role == "category" for v in recipe.variables)
    if not points.size or has_categories or np.isnan(points).any():
        raise InputError(
            f'{method} needs a number in every cell of every column. Use method="mds".'
        )
    return points


def _pca(result: Clustering) -> _Axes:
    prepared, points = result.prepared, _points(result.prepared, "pca")
    rotate = TRANSFORMS["pca"].fit(points, min(points.shape[1], MOST_AXES))
    scores = rotate(points)
    explained = transforms.ratio(scores.var(axis=0), points.var(axis=0).sum())
    loadings = _correlations(prepared, scores)
    return _Axes(
        scores, explained, loadings, lambda new: rotate(result.recipe.apply_rows(new).points)
    )


def _lda(result: Clustering) -> _Axes:
    """The principal axes of the groups' means, in units of the spread within groups (Rao 1948)."""
    points, members = _points(result.prepared, "lda"), np.flatnonzero(result.codes >= 0)
    if result.k < 2 or len(members) - result.k < points.shape[1]:
        raise InputError("lda needs two groups or more, and more rows than groups and variables.")
    means = block_means(points[members], result.codes[members])[result.codes[members]]
    whiten = transforms.whiten(points[members] - means, None)
    rotate = TRANSFORMS["pca"].fit(whiten(means), min(points.shape[1], MOST_AXES, result.k - 1))
    between = rotate(whiten(means)).var(axis=0)
    origin = rotate(np.zeros((1, points.shape[1])))
    axes = (rotate(np.eye(points.shape[1])) - origin).reshape(points.shape[1], -1)
    if result.k == 2 and points.shape[1] > 1:  # A second axis, only to spread the rows out.
        rest = np.linalg.svd(np.eye(len(axes)) - axes @ axes.T)[0][:, :1]
        axes, between = np.hstack([axes, rest]), np.append(between, 1e-9 * between.sum())
    middle = whiten(means).mean(axis=0)

    def scores_of(rows: Floats) -> Floats:
        return (whiten(rows) - middle) @ axes

    scores = scores_of(points)
    loadings, explained = (
        _correlations(result.prepared, scores),
        transforms.ratio(between, between.sum()),
    )
    return _Axes(
        scores, explained, loadings, lambda new: scores_of(result.recipe.apply_rows(new).points)
    )


def _ca(result: Clustering) -> _Axes:
    prepared = result.prepared
    counts, variables = prepared.rows.values, prepared.recipe.variables
    if len(variables) < 2 or any(v.is_category for v in variables) or not (counts >= 0).all():
        raise InputError(
            "ca needs two or more columns of counts or presence, with none missing or negative. "
            'Use method="pca" or "mds".'
        )
    totals = counts.sum(axis=1)
    project = TRANSFORMS["ca"].fit(counts, min(len(variables) - 1, MOST_AXES))
    scores = project(counts)
    inertias = totals @ scores**2 / totals.sum()
    whole = totals @ (transforms.chi_square(counts, None)(counts) ** 2).sum(axis=1) / totals.sum()
    # A column lies at the mean of its rows, stretched by the axis's standard deviation.
    columns = transforms.ratio(transforms.shares(counts.T) @ scores, np.sqrt(inertias))
    scores[totals == 0] = np.nan
    loadings = pd.DataFrame(columns, index=[variable.name for variable in variables])
    return _Axes(
        scores, transforms.ratio(inertias, whole), loadings, lambda new: project(new.values)
    )


def _mds(result: Clustering) -> _Axes:
    prepared, recipe = result.prepared, result.recipe
    space, count, chosen = prepared.space, len(prepared), np.arange(len(prepared))
    if count > SCALED_ROWS:
        size = SCALED_ROWS if count <= 100_000 else SCALED_ROWS // 4
        generator = np.random.default_rng(result.method_options.seed)
        chosen = np.sort(generator.choice(count, size, replace=False))
    sample = space.take(chosen)
    scores, explained, offsets = principal_coordinates(sample, MOST_AXES)
    scaling, parts = Scaling(sample, scores, offsets), []
    if count > SCALED_ROWS:
        with progress.task("Scaling", count) as advance:
            for rows in np.array_split(np.arange(count), count // 2000 + 1):
                parts.append(scaling.place(distances.between(space.source, rows, chosen)))
                advance(len(rows))
        scores = np.vstack(parts)

    def place(new: Rows) -> Floats:
        own = recipe.apply_rows(prepared.rows.take(chosen))
        return replace(scaling, space=own).apply(recipe.apply_rows(new))

    return _Axes(scores, explained, _correlations(prepared, scores), place)


_METHODS = {"pca": (_pca, "PC"), "ca": (_ca, "CA"), "mds": (_mds, "MDS"), "lda": (_lda, "LD")}
ORDINATION_NAMES = {
    "pca": "principal components",
    "ca": "correspondence analysis",
    "mds": "principal coordinates",
    "lda": "discriminant axes",
}


def _default_method(prepared: Prepared) -> str:
    recipe = prepared.recipe
    if not prepared.space.is_euclidean:
        return "mds"
    is_counts = recipe.traits.is_counts and len(recipe.variables) > 2 and recipe.projection is None
    by_profile = recipe.metric == "chisquare" or recipe.steps & {"hellinger", "percent", "ca"}
    return "ca" if is_counts and by_profile and "mds" not in recipe.steps else "pca"


def ordination(result: Clustering, method: str | None = None) -> Ordination:
    """Coordinates for a plot of the clustered rows, on up to ten axes.

    Parameters
    ----------
    result
        The clustering.
    method
        "pca" (principal components of the transformed values), "ca" (correspondence analysis of
        the counts), "mds" (classical scaling of the distances) or "lda" (the discriminant axes,
        which part the groups best, and so flatter those that clustering made). By default ca
        for counts, pca for other Euclidean data, and mds for any other metric. Beyond 1,000 rows,
        mds finds its axes in a seeded sample and places every row on them (Gower 1968).

    Returns
    -------
    Ordination
        With `scores`, `loadings` and `explained`.

    References
    ----------
    Gower (1966), Biometrika 53; Gower (1968), Biometrika 55.

    Examples
    --------
    >>> from archclust import cluster
    >>> ordination(cluster([[1, 2], [2, 4], [8, 16], [9, 18]], k=2)).explained.round(2).tolist()
    [1.0, 0.0]
    """
    require_result(result, "ordination")
    prepared = result.prepared
    method = _default_method(prepared) if method is None else method
    find, prefix = choose(_METHODS, method, "ordination")
    scores, explained, loadings, place = find(result)
    held = int(np.count_nonzero(explained > 1e-12))
    axes = pd.Index([f"{prefix}{axis + 1}" for axis in range(max(held, 2))], name="axis")

    def on_axes(values: Floats) -> Floats:
        return np.pad(values[:, :held], [(0, 0), (0, len(axes) - held)])

    spread = np.full((len(prepared.table), len(axes)), np.nan)
    spread[prepared.positions] = on_axes(scores)
    return Ordination(
        method,
        pd.DataFrame(spread, prepared.table.index, axes),
        pd.DataFrame(on_axes(loadings.to_numpy()), loadings.index.rename("variable"), axes),
        pd.Series(on_axes(explained[None])[0], axes, name="explained"),
        lambda new: on_axes(place(new)),
    )
