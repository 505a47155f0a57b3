"""What an analysis returns: the clustering, and the test of its groups."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.core.hierarchy import trees
from archclust.core.partitions.fuzzy import partition_coefficient
from archclust.errors import InputError
from archclust.features.prepared import Prepared, centers
from archclust.features.recipe import Recipe
from archclust.features.spatial.projection import Projection
from archclust.features.variables import declared
from archclust.keywords import MethodOptions
from archclust.methods import KNOWN_GROUPS, METHODS, Method
from archclust.methods.fitting import NOISE, Fit, cut_tree
from archclust.notes import Note, arranged, as_html, bulleted
from archclust.settings import Settings
from archclust.wording import counted, listed

#: The code of a row that took no part.
LEFT_OUT = -2
Verdict = Literal["none", "groups_or_gradient", "separated"]


@dataclass(frozen=True, eq=False, repr=False)
class RandomizationTest:
    """Whether the data hold more grouping than randomized tables do.

    Attributes
    ----------
    p_value
        One p-value, corrected for every k and statistic tried.
    verdict
        "none", "groups_or_gradient", or "separated" where there is a valley in density too.
    best_k, k_determined
        The number of groups that the evidence favors, and whether that is a natural number.
    findings, sentence
        What was compared with what and what may be concluded: a `Note` for each statement, and all
        of them as one text that is ready for a report.
    curve
        By k: `dispersion` (pooled within clusters); `null_low`, `null_median` and `null_high`
        (its 2.5%, 50% and 97.5% points in the randomized tables, at the data's own total); `gap`
        (the gap statistic) and its standard deviation `gap_deviation`; `silhouette`;
        `calinski_harabasz`. Where they were taken, `dense_gap` or `determinant_gap` follow.
    null, replicates, starts, rows
        The null model's name, its tables, the starts for each fit, and the rows tested.
    notes
        Rows kept out of the test, and advice.
    """

    p_value: float
    verdict: Verdict
    best_k: int
    k_determined: bool
    findings: tuple[Note, ...]
    curve: pd.DataFrame
    null: str
    replicates: int
    starts: int
    rows: int
    notes: tuple[Note, ...] = ()

    @property
    def sentence(self) -> str:
        return " ".join(self.findings)

    @property
    def shows_only_correlation(self) -> bool:
        """Whether the data beat only their shuffled columns, as any elongated cloud does."""
        is_caveat = any(finding.code == "only_correlation" for finding in self.findings)
        return is_caveat and self.verdict == "groups_or_gradient"

    def __repr__(self) -> str:
        return "\n".join([self.sentence, *bulleted(self.notes)])


class Display(NamedTuple):
    """A map's title and verdict, and the color and marker of each group."""

    title: str
    headline: str
    colors: tuple[str, ...]
    markers: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Groups of rows, with all that is needed to test, describe and export them.

    Attributes
    ----------
    labels
        The cluster of each input row, from 1, largest first; zones and slices of a gradient are in
        their order. Missing for background, noise and rows left out.
    status
        For each input row: "clustered", "background", "noise", or why it was left out.
    objective
        Within-cluster sum of squares (k-means), sum of distances to medoids (k-medoids), or the
        minimized function (fuzzy methods; minus the log-likelihood for gmm).
    centers
        By cluster, in the user's units: means, commonest categories, and coordinates.
    medoid_positions
        The position in the input of each cluster's medoid. `medoids` has their index labels.
    membership
        Rows by clusters, for fanny, cmeans and gmm.
    tree
        A SciPy linkage matrix whose leaves are the rows not left out, in the input's order.
    splits
        For mona, from the top down: the `step`, `variable` and `rows` of each split.
    names
        What each cluster is called, where known groups stand in for a clustering.
    prepared, method_options
        The rows as the method saw them, and the method's own settings.
    made_by
        The public function that repeats it.
    display
        Where the groups are no clusters, such as hot spots: what maps say and show in their place.
    grid_unit
        What maps and reports call a local grid's unit.
    """

    labels: pd.Series
    status: pd.Series
    k: int
    objective: float | None
    centers: pd.DataFrame | None
    medoid_positions: Integers | None
    membership: pd.DataFrame | None
    tree: Floats | None
    splits: pd.DataFrame | None
    settings: Settings
    prepared: Prepared
    method_options: MethodOptions
    fit_notes: tuple[Note, ...] = ()
    test: RandomizationTest | None = None
    names: tuple[str, ...] | None = None
    made_by: str = "cluster"
    grid_unit: str | None = None
    display: Display | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The input table; for unconstrained clustering on a grid, its cells."""
        return self.prepared.table

    @property
    def recipe(self) -> Recipe:
        """The fitted steps from table to array."""
        return self.prepared.recipe

    @property
    def method(self) -> Method:
        """The entry of the method that made the clusters."""
        return METHODS.get(self.method_options.method, KNOWN_GROUPS)

    @property
    def notes(self) -> tuple[Note, ...]:
        """Every row left out and every choice made for the user, the grave ones first."""
        of_test = self.test.notes if self.test else ()
        return arranged((*self.prepared.notes, *self.fit_notes, *of_test))

    def noting(self, *notes: Note) -> "Clustering":
        """The same result, with these notes too."""
        return replace(self, fit_notes=(*self.fit_notes, *notes))

    @property
    def boundary(self) -> gpd.GeoSeries | None:
        """The ground that was examined, as one shape in the table's CRS."""
        return self.prepared.boundary

    @cached_property
    def projection(self) -> Projection | None:
        """How the table's geometry becomes distances, whether or not location was clustered."""
        if not isinstance(self.table, gpd.GeoDataFrame) or not self.table.active_geometry_name:
            return None
        projection = self.recipe.projection or Projection.fit(self.table.geometry)
        return replace(projection, grid_unit=self.grid_unit)

    @cached_property
    def codes(self) -> Integers:
        """The clusters of the rows in `prepared`, from 0, and -1 for noise."""
        return self.labels.to_numpy(np.int64, na_value=0)[self.prepared.positions] - 1

    @cached_property
    def row_codes(self) -> Integers:
        """For every input row its cluster from 0, or NOISE, or LEFT_OUT."""
        codes = np.full(len(self.labels), LEFT_OUT)
        codes[self.prepared.positions] = self.codes
        return codes

    @property
    def declared_columns(self) -> tuple[list[Any], list[Any]]:
        """The table's columns that were said to be codes, and bearings."""
        given = [self.settings.get(name) for name in ("categorical", "angles")]
        return declared(self.prepared.table, *given)

    @property
    def unclustered(self) -> str:
        """What the rows that took part and are in no cluster are called."""
        return "background" if "background" in self.status.cat.categories else "noise"

    @property
    def center_weights(self) -> Floats | None:
        """For fuzzy methods, the weight in each center of each row in `prepared`."""
        if self.membership is None:
            return None
        shares = self.membership.to_numpy()[self.prepared.positions]
        return shares ** self.settings.get("fuzziness", 1.0)

    @cached_property
    def sizes(self) -> pd.Series:
        """The rows in each cluster."""
        counts = np.bincount(self.codes + 1, minlength=self.k + 1)[1:]
        return pd.Series(counts, index=cluster_index(self.k), name="size")

    @property
    def finds(self) -> pd.Series | None:
        """With `count`, the finds in each cluster."""
        if self.prepared.weights is None:
            return None
        totals = np.bincount(self.codes + 1, self.prepared.weights, self.k + 1)[1:]
        return pd.Series(totals, index=cluster_index(self.k), name="finds")

    @property
    def medoids(self) -> pd.Index | None:
        """The index label of each cluster's medoid."""
        return None if self.medoid_positions is None else self.table.index[self.medoid_positions]

    @property
    def partition_coefficient(self) -> float | None:
        """Dunn's coefficient: 1 for crisp memberships, 1/k for wholly fuzzy ones."""
        if self.membership is None:
            return None
        return float(partition_coefficient(self.membership.to_numpy()[self.prepared.positions]))

    @property
    def merges(self) -> pd.DataFrame | None:
        """The tree in R's form: -i is leaf i and +j the cluster made at step j, both from 1."""
        if self.tree is None:
            return None
        steps = pd.RangeIndex(1, len(self.tree) + 1, name="step")
        merges = pd.DataFrame(trees.r_merges(self.tree), index=steps, columns=["first", "second"])
        return merges.assign(height=self.tree[:, 2])

    @cached_property
    def cophenetic_correlation(self) -> float | None:
        """How well the tree's heights follow the distances. Its time grows with rows squared."""
        if self.tree is None:
            return None
        source = self.prepared.space.source
        return float(trees.cophenetic_correlation(self.tree, source, self.method_options.threads))

    @cached_property
    def rms_radius(self) -> pd.Series | None:
        """Each cluster's sqrt(SSE / n) on the ground (Kintigh & Ammerman 1982), for locations."""
        if not self.recipe.is_location:
            return None
        finds, owners = self.prepared.finds()
        places = pd.DataFrame(finds.rows.places).groupby(self.codes[owners] + 1)
        radii = np.sqrt(places.var(ddof=0).sum(axis=1))
        return radii.reindex(cluster_index(self.k)).rename("rms_radius")

    def cut(self, k: int | None = None, *, height: float | None = None) -> "Clustering":
        """Cut the same tree again, into `k` groups or at a `height`. The new result is untested."""
        if self.tree is None:
            raise InputError(
                f"{self.settings['method']} builds no tree to cut. Cluster again with another k, "
                "or use a hierarchical method such as ward."
            )
        if (k is None) == (height is None):
            raise InputError("Give either k or height.")
        method_options = replace(self.method_options, height=height)
        fit = cut_tree(self.tree, self.prepared.space, k, method_options)
        settings = Settings({**self.settings, "k": k, "height": height})
        return replace(assemble(self.prepared, fit, settings, method_options), splits=self.splits)

    def summary(self) -> str:
        """The clusters in one line."""
        groups = f"{counted(self.k, 'cluster')} by {self.settings['method']}"
        return (
            f"{counted(self.k, 'known group') if self.names else groups}, from "
            f"{self.sizes.sum():,} of {counted(len(self.labels), 'row')}"
            + (f". Sizes: {_sizes_text(self.sizes)}." if self.k > 1 else ".")
        )

    def _paragraphs(self) -> list[str]:
        if self.names:
            return [self.summary()]
        untested = "Not tested: randomization_test says whether these groups are real."
        return [self.summary(), self.test.sentence if self.test else untested]

    def __repr__(self) -> str:
        return "\n".join([*self._paragraphs(), *bulleted(self.notes)])

    def _repr_html_(self) -> str:
        overview = pd.concat([self.sizes, self.centers], axis=1)
        table = overview.to_html(max_rows=20, max_cols=14, float_format="{:.7g}".format)
        return as_html(self._paragraphs(), table, self.notes)


def _sizes_text(sizes: pd.Series, most: int = 15) -> str:
    rest = [counted(len(sizes) - most, "more cluster")] if len(sizes) > most else []
    return listed([*sizes.iloc[:most].map("{:,}".format), *rest], most + 1)


def require_result(result: object, function: str) -> None:
    """Refuse a table, or anything else, where a clustering belongs."""
    if not isinstance(result, Clustering):
        raise InputError(f"{function} takes the result of cluster, not a {type(result).__name__}.")


def cluster_index(k: int) -> pd.RangeIndex:
    """The index of every table by cluster."""
    return pd.RangeIndex(1, k + 1, name="cluster")


def _order(prepared: Prepared, fit: Fit) -> Integers:
    """The method's labels in the order of the clusters: their own, the sequence's, or by size."""
    if fit.order is not None:
        return fit.order
    if prepared.in_sequence and prepared.space.edges is not None:
        return pd.unique(fit.labels[prepared.space.edges.ravel()])
    sizes = np.bincount(fit.labels + 1, prepared.weights)[1:]
    present = pd.unique(fit.labels)
    present = present[present != NOISE]
    return present[np.argsort(-sizes[present], kind="stable")]


def assemble(
    prepared: Prepared, fit: Fit, settings: Settings, method_options: MethodOptions
) -> Clustering:
    """Number a method's groups, and put its answer back on the input's rows."""
    index, positions = prepared.table.index, prepared.positions
    order = _order(prepared, fit)
    k = len(order)
    numbers = np.zeros(fit.labels.max() + 2, np.int64)  # The last entry serves noise.
    numbers[order] = np.arange(1, k + 1)
    kept = numbers[fit.labels]
    labels = np.zeros(len(index), np.int64)
    labels[positions] = kept
    status = prepared.status
    if not kept.all():
        status = status.add_categories(fit.unclustered)
        status[positions[kept == 0]] = fit.unclustered
    membership = shares = None
    if fit.membership is not None:
        shares = spread = fit.membership.take(order, axis=1)
        if len(positions) < len(index):
            spread = np.full((len(index), k), np.nan)
            spread[positions] = shares
        membership = pd.DataFrame(spread, index=index, columns=cluster_index(k), copy=False)
        shares = shares ** settings.get("fuzziness", 1.0)
    middles = centers(prepared, kept - 1, k, shares)
    return Clustering(
        labels=pd.Series(pd.arrays.IntegerArray(labels, labels == 0), index, name="cluster"),
        status=pd.Series(status, index, name="status"),
        k=k,
        objective=None if fit.objective is None else float(fit.objective),
        centers=None if middles is None else middles.set_axis(cluster_index(k)),
        medoid_positions=None if fit.medoids is None else positions[fit.medoids[order]],
        membership=membership,
        tree=fit.tree,
        splits=_splits(fit, prepared),
        settings=settings,
        prepared=prepared,
        method_options=method_options,
        fit_notes=fit.notes,
    )


def _splits(fit: Fit, prepared: Prepared) -> pd.DataFrame | None:
    if fit.splits is None or fit.tree is None:
        return None
    steps, variables = fit.splits
    made = np.flatnonzero(variables >= 0)[::-1]
    names = [prepared.recipe.variables[column].name for column in variables[made]]
    return pd.DataFrame(
        {"step": steps[made], "variable": names, "rows": fit.tree[made, 3].astype(int)},
        index=pd.RangeIndex(1, len(made) + 1, name="split"),
    )
