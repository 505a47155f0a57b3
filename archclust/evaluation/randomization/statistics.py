"""The statistics of the randomization test, taken alike from the data and from null tables."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from archclust import progress
from archclust.core import Floats, Integers, dispersion
from archclust.core.dispersion import pooled_dispersion, silhouette
from archclust.core.distances import subset
from archclust.core.runtime.threads import map_threads
from archclust.evaluation.randomization.null_models import Null
from archclust.evaluation.randomization.null_values import Draw
from archclust.features.prepared import Prepared
from archclust.features.recipe import Recipe, Rows
from archclust.features.space import Space
from archclust.features.spatial.ground import each_place_once
from archclust.keywords import MethodOptions
from archclust.methods import METHODS, Method
from archclust.methods.fitting import NOISE

#: By name, arrays of (table, k) or (table, column). Lower always means more grouped.
Statistics = dict[str, Floats]

#: These only word the verdict. Uneven is not the same as subdivided.
DESCRIPTIVE = ("crowding", "variation")
_LEAST_RATIO = 1e-9
#: The cells that one batch of null tables may hold over all k, and its most tables.
_BATCH_CELLS, _BATCH_TABLES, _SLOW_BATCH_TABLES = 200_000, 125, 8
# Those below are calibrated by benchmarks/calibration.py.
#: The determinant is taken of at most this many columns.
_MOST_DIMENSIONS = 40
#: A division of one column leaves at least this share of the rows on each side.
_LEAST_SIDE = 0.1
#: The share of locations, densest first, that are clustered without the background.
_DENSE_SHARE = 0.6
#: Density is taken within this many RMS radii, over the fourth root of the number of rows.
_BANDWIDTH = 1.4
#: Many small clumps show in how much denser the finds are within this share of that radius.
_CLUMP_RADIUS = 0.4


def log_ratios(dispersions: Floats) -> Floats:
    """log(W_k / W_1) for every k after the first."""
    ratios = dispersions[..., 1:] / np.maximum(dispersions[..., :1], 1e-300)
    return np.log(np.maximum(ratios, _LEAST_RATIO))


def _splits(tables: Floats) -> Floats:
    shares = dispersion.best_splits(tables, _LEAST_SIDE)
    return np.log(np.maximum(np.nan_to_num(shares, nan=1.0), _LEAST_RATIO))


def mean_silhouette(space: Space, labels: Integers) -> float:
    """The mean silhouette, in which noise counts as 0. It is 0 with fewer than two clusters."""
    rows = np.flatnonzero(labels != NOISE)
    groups, codes = np.unique(labels[rows], return_inverse=True)
    if len(groups) < 2:
        return 0.0
    return float(silhouette(subset(space.source, rows), codes, 1).sum() / len(labels))


class Observed(NamedTuple):
    """The data as a stack of one table, their labels by k, and their statistics."""

    spaces: Space
    labels: Integers
    statistics: Statistics


@dataclass(frozen=True, eq=False)
class Procedure:
    """All that is done to one table. It holds no input table, so it travels light to workers.

    Attributes
    ----------
    ks
        Ascending, and starting with 1.
    extras
        The statistics taken beside "dispersion". "determinant" is blind to correlation; "split"
        sees groups in a single column; "axis_split" sees them across a principal axis, as parallel
        ones lie; "dense" looks past background finds, and brings "crowding" and "clumping";
        "layers" sees thin layers;
        "contrast" and "variation" are the total dispersion.
    """

    recipe: Recipe
    rows: Rows
    edges: Integers | None
    options: MethodOptions
    ks: Integers
    extras: frozenset[str]

    @classmethod
    def plan(cls, sample: Prepared, options: MethodOptions, ks: Integers, null: Null) -> Self:
        """Take those of the null model's statistics that the sample allows."""
        recipe, points = sample.recipe, sample.space.points
        extras = set(null.place_statistics if recipe.is_location else null.value_statistics)
        all_numbers = all(variable.role == "number" for variable in recipe.variables)
        has_room = 1 < points.shape[1] <= min((len(points) - ks[-1]) / 2, _MOST_DIMENSIONS)
        if not recipe.traits.is_continuous:
            extras -= {"split", "axis_split", "determinant"}
        elif not (all_numbers and has_room) or np.isnan(points).any():
            extras -= {"axis_split", "determinant"}
        if not (
            recipe.projection and recipe.projection.use_z and np.ptp(sample.rows.places[:, -1])
        ):
            extras -= {"layers"}
        light = replace(recipe, neighborhoods=None, fitted=None)
        return cls(light, sample.rows, sample.space.edges, options, ks, frozenset(extras))

    @property
    def method(self) -> Method:
        return METHODS[self.options.method]

    def spaces(self, drawn: Floats | None) -> Space:
        """Null tables through the recipe, or the data themselves as a stack of one."""
        count = 1 if drawn is None else len(drawn)
        rows = Rows(*(np.broadcast_to(part, (count, *part.shape)) for part in self.rows))
        if drawn is not None:
            rows = rows._replace(**{"places" if self.recipe.is_location else "values": drawn})
        with np.errstate(all="ignore"):
            spaces = self.recipe.fit_rows(rows)[1]
        points = spaces.points
        if spaces.metric != "gower" and not np.isfinite(points.sum()):
            points = np.nan_to_num(points, posinf=0.0, neginf=0.0)
        return replace(spaces, points=np.require(points, requirements=["C", "W"]), edges=self.edges)

    def labels(self, spaces: Space, seeds: Integers) -> Integers:
        """(table, k, row); a method that finds its own k has just one."""
        method = self.method
        if method.sweep is None:
            return np.array(
                [[method.fit(one, None, self.options).labels] for one in spaces.tables()]
            )
        return method.sweep(spaces, self.ks, seeds, self.options)

    def _plain_labels(self, spaces: Space, seeds: Integers) -> Integers:
        """The same by k-means, or by k-medoids where rows cannot be averaged."""
        plain = replace(self.options, method="kmeans" if spaces.is_euclidean else "kmedoids")
        return replace(self, options=plain).labels(spaces, seeds)

    def _tested_labels(self, spaces: Space, seeds: Integers) -> Integers:
        return (self._plain_labels if self.method.has_stand_in else self.labels)(spaces, seeds)

    def dispersions(self, spaces: Space, labels: Integers) -> tuple[Floats, Floats]:
        """The pooled within-cluster dispersion by table and k, and the log determinants."""
        determinants = "determinant" in self.extras
        traces = logs = np.empty(0)
        if spaces.is_euclidean or determinants:
            traces, logs = dispersion.within_scatter(spaces.points, labels, self.ks, determinants)
        if not spaces.is_euclidean:
            pairs = zip(spaces.tables(), labels, strict=True)
            traces = np.array([pooled_dispersion(one.source, own) for one, own in pairs])
        return traces, logs

    def measure(self, spaces: Space, labels: Integers, seeds: Integers) -> Statistics:
        """Every statistic of a stack of labelled tables."""
        found: Statistics = {}
        if not self.method.takes_k:
            pairs = zip(spaces.tables(), labels[:, 0], strict=True)
            return {"overlap": np.array([[1 - mean_silhouette(*pair)] for pair in pairs])}
        traces, logs = self.dispersions(spaces, labels)
        found["dispersion"] = log_ratios(traces)
        if "determinant" in self.extras:
            found["determinant"] = logs[:, 1:] - logs[:, :1]
        if "split" in self.extras:
            found["split"] = _splits(spaces.points)
        if "axis_split" in self.extras:
            axes = dispersion.leading_axes(spaces.points)
            found["axis_split"] = np.hstack([_splits(axes), dispersion.entropies(axes, 1e-6)])
        for name in self.extras & {"contrast", "variation"}:
            found[name] = -np.log(np.maximum(traces[:, :1], 1e-300))
        if "layers" in self.extras:
            # Spacings under twice the step of the heights do not count, or spits would be layers.
            step = np.median(np.diff(np.unique(self.rows.places[:, -1])))
            found["layers"] = dispersion.entropies(
                dispersion.leading_axes(spaces.points)[..., :1], 2 * step
            )
        if "dense" in self.extras:
            found |= self._of_densest(spaces, seeds)
        return found

    def _of_densest(self, spaces: Space, seeds: Integers) -> Statistics:
        places = self.rows.places
        bandwidth = _BANDWIDTH * np.sqrt(places.var(axis=0).sum()) * len(places) ** -0.25
        crowding = dispersion.densities(spaces.points, bandwidth)
        found = {"crowding": -np.log(crowding).mean(axis=1, keepdims=True)}
        spots, near = spaces.points, crowding
        if len(firsts := each_place_once(places)) < len(places):  # A stack is no clump.
            near = dispersion.densities(spots := spots[:, firsts], bandwidth)
        close = dispersion.densities(spots, _CLUMP_RADIUS * bandwidth)
        found["clumping"] = np.log(near / close).mean(axis=1, keepdims=True)
        if (count := int(_DENSE_SHARE * len(places))) > self.ks[-1]:
            densest = np.argpartition(-crowding, count, axis=1)[:, :count, None]
            dense = replace(spaces, points=np.take_along_axis(spaces.points, densest, axis=1))
            found["dense"] = log_ratios(
                self.dispersions(dense, self._plain_labels(dense, seeds))[0]
            )
        return found

    def null_tables(self, draw: Draw, seed: tuple[int, ...], count: int) -> tuple[Space, Integers]:
        """A seeded batch of null tables, and a seed for the clustering of each."""
        generator = np.random.default_rng(seed)
        return self.spaces(draw(generator, count)), generator.integers(2**62, size=count)

    def _of_batch(self, draw: Draw, batch: tuple[tuple[int, ...], int]) -> Statistics:
        """The statistics of one batch, given as its seed and its number of tables."""
        spaces, seeds = self.null_tables(draw, *batch)
        return self.measure(spaces, self._tested_labels(spaces, seeds), seeds)

    def of_data(self) -> Observed:
        """Cluster and measure the data themselves."""
        spaces, seeds = self.spaces(None), np.array([self.options.seed])
        labels = self._tested_labels(spaces, seeds)
        return Observed(spaces, labels[0], self.measure(spaces, labels, seeds))

    def of_nulls(
        self,
        replicates: int,
        threads: int | None,
        executor: Executor | None,
        draw: Draw,
        stage: int,
    ) -> Statistics:
        """Each batch has its own seed and a fixed size, so no number depends on the workers."""
        values, places = self.rows
        cells = len(values) * max(values.shape[1] + places.shape[1], 4) * max(self.ks[-1], 10)
        most = _SLOW_BATCH_TABLES if self.method.is_slow else _BATCH_TABLES
        size = int(np.clip(_BATCH_CELLS // cells, 1, most))
        batches = [
            ((self.options.seed, stage, first), min(size, replicates - first))
            for first in range(0, replicates, size)
        ]
        work = partial(self._of_batch, draw)
        with progress.task("Testing against randomized data", len(batches)) as advance:
            parts = map_threads(work, batches, threads, advance, executor)
        return {name: np.vstack([part[name] for part in parts]) for name in parts[0]}
