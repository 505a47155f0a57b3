"""Percolation: the clusters of sites at every radius (Maddison & Schmidt 2020)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.core.hierarchy import agglomerative, trees
from archclust.data.repeats import first_occurrences
from archclust.errors import InputError, real_number, whole_number
from archclust.features.preparation import prepare
from archclust.features.prepared import Prepared
from archclust.keywords import DataOptions, MethodOptions
from archclust.methods.fitting import Fit, small_as_noise
from archclust.notes import Note, arranged, bulleted
from archclust.options import check, documented
from archclust.result import Clustering, assemble
from archclust.settings import record_settings
from archclust.wording import counted

DEFAULT_RADII = 100


@dataclass(frozen=True, eq=False, repr=False)
class Percolation:
    """How sites join up as the radius grows.

    Attributes
    ----------
    curve
        By radius: the number of `clusters` of at least `min_size` sites, the sites in the
        `largest`, its `largest_share` of all, the clusters' `mean_size`, and the sites left as
        `noise`.
    tree
        The sites' single-linkage tree, as a SciPy linkage matrix.
    site_of_row
        Each row's leaf in the tree.
    """

    curve: pd.DataFrame
    tree: Floats
    site_of_row: Integers
    min_size: int
    prepared: Prepared
    data_options: DataOptions

    @property
    def notes(self) -> tuple[Note, ...]:
        """Every choice made for the user, and every row left out."""
        return arranged(self.prepared.notes)

    @property
    def unit(self) -> str:
        """The unit of the radii."""
        return self.prepared.recipe.projection.unit if self.prepared.recipe.projection else ""

    def at(self, radius: float) -> Clustering:
        """The clusters at one radius. Rows in those smaller than `min_size` are noise."""
        real_number(radius, "radius", least=0)
        options = MethodOptions("single", height=float(radius))
        labels = trees.cut(self.tree, trees.groups_at_height(self.tree, radius))
        linked = Note.of("percolation", radius=radius, unit=self.unit, size=self.min_size)
        chosen = (("min_size", self.min_size),) if len(labels) == len(self.prepared) else ()
        fit = Fit(
            small_as_noise(labels, self.min_size)[self.site_of_row], notes=(linked,), chosen=chosen
        )
        settings = record_settings(self.prepared, self.data_options, options, fit)
        return replace(assemble(self.prepared, fit, settings, options), made_by="percolation")

    def __repr__(self) -> str:
        heading = f"Percolation of {counted(len(self.tree) + 1, 'site')}; radii in {self.unit}."
        shown = self.curve.iloc[:: len(self.curve) // 13 + 1].round(2).to_string()
        return "\n".join([heading, shown, *bulleted(self.notes)])


def _default_radii(heights: Floats) -> Floats:
    """Evenly spaced in the logarithm and rounded up, from the shortest links to the longest."""
    if not len(links := heights[heights > 0]):
        return np.zeros(1)
    radii = np.geomspace(np.quantile(links, 0.02), links[-1], DEFAULT_RADII)
    steps = 10 ** (np.floor(np.log10(radii)) - 2)
    return np.unique([float(f"{radius:.3g}") for radius in np.ceil(radii / steps) * steps])


def given_radii(radii: Iterable[float] | float) -> Floats:
    """The user's radii, checked and ascending."""
    asked = list(radii) if isinstance(radii, Iterable) else [radii]
    if not asked:
        raise InputError("radii is empty. Give some distances, or leave it out.")
    for radius in asked:
        real_number(radius, "Each radius", least=0)
    return np.unique(np.array(asked, np.float64))


def _curve(tree: Floats, radii: Floats, min_size: int) -> pd.DataFrame:
    """Follow the merges, each of which ends two groups and begins one."""
    rows = len(tree) + 1
    sizes = np.append(np.ones(rows), tree[:, 3])
    done = rows - np.array([trees.groups_at_height(tree, radius) for radius in radii])

    def total(of_groups: Floats) -> Any:
        changes = of_groups[rows:] - of_groups[tree[:, :2].astype(np.int64)].sum(axis=1)
        return np.cumsum(np.append(of_groups[:rows].sum(), changes))[done].astype(np.int64)

    clusters, members = (
        total(np.where(sizes >= min_size, 1.0, 0.0)),
        total(sizes * (sizes >= min_size)),
    )
    largest = np.maximum.accumulate(sizes[rows - 1 :])[done].astype(np.int64) * (clusters > 0)
    columns = {
        "clusters": clusters,
        "largest": largest,
        "largest_share": largest / rows,
        "mean_size": members / np.where(clusters > 0, clusters, np.nan),
        "noise": rows - members,
    }
    return pd.DataFrame(columns, index=pd.Index(radii, name="radius"))


@documented
def percolation(
    table: Any,
    *,
    radii: Iterable[float] | float | None = None,
    min_size: int | None = None,
    metric: str | None = None,
    use_z: bool = False,
    boundary: Any = None,
    threads: int | None = None,
) -> Percolation:
    """Link the sites that lie within a radius of each other, over a range of radii.

    Jumps in the size of the largest cluster mark the scales at which regions join (Maddison &
    Schmidt 2020). Random points have one such jump too. All comes from one single-linkage tree.

    Parameters
    ----------
    table
        Sites with geometry or coordinate columns.
    radii
        In metres or grid units. By default 100, up to the one that links every site.
    min_size
        The fewest rows that count as a cluster. By default two, and rows on one spot are one site.
    metric
        As for `cluster`. "edge" measures between the edges of shapes.

    Returns
    -------
    Percolation
        With `curve`, and `at(radius)` for the clusters at one radius.

    References
    ----------
    Maddison & Schmidt (2020), Journal of Computer Applications in Archaeology 3.

    Examples
    --------
    >>> sites = pd.DataFrame({"x": [500, 501, 505, 506, 520], "y": [300] * 5})
    >>> percolation(sites, radii=[1, 4, 14]).curve["largest"].tolist()
    [2, 4, 5]
    """
    check(threads=threads)
    least = 2 if min_size is None else whole_number(min_size, "min_size", 1)
    given = None if radii is None else given_radii(radii)
    data_options = DataOptions(by="geometry", metric=metric, use_z=use_z, boundary=boundary)
    prepared = prepare(table, data_options)
    space = prepared.space
    site_of_row: Integers = np.arange(len(prepared))
    if min_size is None:
        firsts, site_of_row = first_occurrences(prepared.rows.places)
        if len(firsts) < len(prepared):
            space, prepared = space.take(firsts), prepared.noting(Note.of("spots_counted_once"))
    tree = agglomerative.linkage(space.source, "single", threads)
    curve = _curve(tree, _default_radii(tree[:, 2]) if given is None else given, least)
    return Percolation(curve, tree, site_of_row, least, prepared, data_options)
