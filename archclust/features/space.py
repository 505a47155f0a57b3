"""Rows as a method sees them: numbers, the distance between them, and its principal coordinates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from archclust.core import Floats, Integers, distances
from archclust.core.distances import Source
from archclust.errors import InputError
from archclust.features.transforms import axes_to_keep

#: A table's diameter is sought among this many of the rows farthest from its middle.
DIAMETER_CANDIDATES = 1000
MOST_ROWS = 5000
#: Only this many axes are found, unless more are asked for.
MOST_AXES = 20


@dataclass(frozen=True, eq=False)
class Space:
    """The rows of one table, or of a stack of null tables, and how far apart they are.

    Attributes
    ----------
    points
        Shape (rows, columns), or (tables, rows, columns) for a stack.
    metric, options
        The arguments of `core.distances.computed`.
    matrix
        Ready distances, which take the place of `points`.
    places, scale
        Where location is weighed in beside a metric that is not Euclidean, the distance is
        sqrt((scale * metric)² + (distance between places)²).
    edges
        The pairs of rows that may be merged, where only neighbors may.
    """

    points: Floats
    metric: str = "euclidean"
    options: Mapping[str, Any] = field(default_factory=dict)
    matrix: Floats | None = None
    places: Floats | None = None
    scale: float | Floats = 1.0
    edges: Integers | None = None

    @classmethod
    def of_matrix(cls, matrix: Floats) -> Self:
        """Rows that are known only by their distances."""
        return cls(np.empty((len(matrix), 0)), "stored", matrix=matrix)

    def __len__(self) -> int:
        return int(self.points.shape[-2])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "source"}

    @property
    def is_euclidean(self) -> bool:
        """Whether means and sums of squares of `points` make sense. On the globe, chords do."""
        return self.metric in ("euclidean", "great_circle") and self.places is None

    @cached_property
    def source(self) -> Source:
        """The distances of one table, in the form that the core takes."""
        if self.matrix is not None:
            return distances.stored(self.matrix)
        source = distances.computed(self.points, self.metric, **self.options)
        if self.places is None:
            return source
        apart = distances.square(source, 1)
        apart *= self.scale
        on_ground = distances.square(distances.computed(self.places), 1)
        return distances.stored(np.hypot(apart, on_ground, out=apart))

    @property
    def straight_source(self) -> Source:
        """As `source`, but through the globe, for methods that work on centroids."""
        return distances.computed(self.points) if self.metric == "great_circle" else self.source

    def take(self, rows: Integers) -> Self:
        """Some rows of one table, without their edges."""
        return replace(
            self,
            points=self.points[rows],
            matrix=None if self.matrix is None else self.matrix[np.ix_(rows, rows)],
            places=None if self.places is None else self.places[rows],
            edges=None,
        )

    def extended(self, other: "Space") -> Self:
        """These rows, then those that the same fitted recipe made of another table."""
        places = None
        if self.places is not None and other.places is not None:
            places = np.vstack([self.places, other.places])
        points = np.vstack([self.points, other.points])
        return replace(self, points=points, places=places, edges=None)

    def tables(self) -> Iterator[Self]:
        """Each table of a stack, or the one table."""
        if self.points.ndim == 2:
            yield self
            return
        scales = np.broadcast_to(self.scale, len(self.points))
        for table, points in enumerate(self.points):
            places = None if self.places is None else self.places[table]
            yield replace(self, points=points, places=places, scale=scales[table])

    def diameters(self) -> Floats:
        """The largest distance in each table."""
        largest = []
        for table in self.tables():
            if len(table) > DIAMETER_CANDIDATES:
                offsets = np.nan_to_num(table.points - np.nanmean(table.points, axis=0))
                table = table.take(np.argsort(-(offsets**2).sum(axis=1))[:DIAMETER_CANDIDATES])
            largest.append(np.nanmax(distances.condensed(table.source, 1), initial=0.0))
        return np.reshape(largest, self.points.shape[:-2])

    def distinct_rows(self, enough: int) -> int:
        """How many rows differ from each other. Counting may stop once there are `enough`."""
        head = 4 * enough + 16
        while True:
            rows = self.points[:head] if self.matrix is None else self.matrix[:head]
            if self.places is not None:
                rows = np.hstack([rows, self.places[:head]])
            elif self.matrix is None and self.metric != "great_circle":
                rows = _without_rounding_error(rows)
            count = len({row.tobytes() for row in rows + 0.0})
            if count >= enough or head >= len(self):
                return count
            head *= 8


def _without_rounding_error(rows: Floats) -> Floats:
    """Rows that a transform made equal, such as 1:3 and 2:6, may differ in their last bits."""
    largest = np.nanmax(np.abs(rows), initial=0.0)
    return (rows / float(largest or 1.0)).round(14)


def principal_coordinates(space: Space, axes: int = MOST_AXES) -> tuple[Floats, Floats, Floats]:
    """Classical scaling (Gower 1966): the eigenvectors of the doubly centered squared distances.

    Returns
    -------
    scores
        Rows by axes, for at most `axes` axes with a positive eigenvalue, largest first.
    shares
        Each axis's share of the total sum of squares.
    offsets
        Each row's mean squared distance, which places new rows.
    """
    from scipy.linalg import eigh

    rows = len(space)
    if rows > MOST_ROWS:
        raise InputError(
            f"mds takes at most {MOST_ROWS:,} rows, not {rows:,}. Use pca or ca, or cluster the "
            "distances themselves with kmedoids."
        )
    products = distances.square(space.source, 1) ** 2
    offsets = products.mean(axis=0)
    products = -0.5 * (products - offsets - offsets[:, None] + offsets.mean())
    values, vectors = eigh(products, subset_by_index=(max(rows - axes, 0), rows - 1))
    kept = np.flatnonzero(values > 1e-10 * values[-1])[::-1]
    scores = vectors[:, kept] * np.sqrt(values[kept])
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(len(kept))])
    return scores, values[kept] / np.trace(products), offsets


@dataclass(frozen=True, eq=False)
class Scaling:
    """The `mds` transform, fitted to one table."""

    space: Space
    scores: Floats
    offsets: Floats

    @classmethod
    def fit(cls, space: Space, components: int | None) -> Self:
        scores, shares, offsets = principal_coordinates(space, max(components or 0, MOST_AXES))
        if components and components > len(shares):  # The axes that it lacks hold nothing.
            return cls(space, np.pad(scores, [(0, 0), (0, components - len(shares))]), offsets)
        return cls(space, scores[:, : axes_to_keep(shares, components)], offsets)

    def apply(self, new: Space) -> Floats:
        """Place new rows by their distances to the fitted ones (Gower 1968)."""
        fitted = len(self.space)
        both = self.space.extended(new).source
        return self.place(distances.between(both, fitted + np.arange(len(new)), np.arange(fitted)))

    def place(self, apart: Floats) -> Floats:
        """The scores of rows that lie at these distances from the fitted ones."""
        squares = (self.scores**2).sum(axis=0)
        return 0.5 * (self.offsets - apart**2) @ self.scores / np.where(squares > 0, squares, 1)
