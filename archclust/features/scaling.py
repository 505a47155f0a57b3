"""Principal coordinates: points whose Euclidean distances come closest to given ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from archclust.core import distances
from archclust.core.compiled import Floats
from archclust.errors import InputError
from archclust.features.space import Space
from archclust.features.transforms import axes_to_keep

MOST_ROWS = 5000
#: Only this many axes are found, unless more are asked for.
MOST_AXES = 20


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
