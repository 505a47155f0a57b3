"""Choose a mixture for measurements: its covariance structure, its tails and its components."""

from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from archclust.core import Floats, Integers, dispersion
from archclust.core.hierarchy import trees
from archclust.core.mixtures import em, levels, ridges
from archclust.core.mixtures.em import Mixture
from archclust.core.mixtures.model import DIAGONAL, FULL, SPHERICAL, Model
from archclust.core.mixtures.starts import ward_tree
from archclust.core.row_blocks import as_blocks

#: The covariance structures that are tried. mclust calls the first five EEE, EEI, VII, VVI and VVV.
STRUCTURES = (
    Model(FULL, is_shared=True),
    Model(DIAGONAL, is_shared=True),
    Model(SPHERICAL),
    Model(DIAGONAL),
    Model(FULL),
    Model(DIAGONAL, is_shared=True, selects_columns=True),
)
#: The degrees of freedom of t components.
DEGREES = 5.0
#: Full covariances are tried on at most this many columns.
MOST_FULL_COLUMNS = 50
#: A model is given up after this many more components have not improved it.
PATIENCE = 3
MOST_COMPONENTS, _MOST_SLICES = 60, 8
#: The table has at least this many rows for each component.
ROWS_PER_COMPONENT = 4
_BY_ICL = attrgetter("icl")


def _least_rows(model: Model, size: int) -> int:
    """The rows that a component needs for its own parameters."""
    return 2 if model.is_shared else size + 2 if model.shape == FULL else 4


def _best_split(points: Floats) -> tuple[float, Integers]:
    """The gain in log-likelihood of the best cut across a column or a principal axis."""
    rows = len(points)
    offsets = points - points.mean(axis=0)
    axes = np.linalg.eigh(offsets.T @ offsets)[1][:, -max(rows // 4, 1) :]
    scores = np.hstack([offsets, offsets @ axes])
    sizes = np.arange(1, rows)[:, None]
    ordered = np.sort(scores, axis=0)
    between = ordered.cumsum(axis=0)[:-1] ** 2 * rows / (sizes * (rows - sizes))
    left = np.maximum(1 - between / ((scores**2).sum(axis=0) + 1e-9), 1e-2)
    gains = sizes * np.log(sizes / rows) + (rows - sizes) * np.log(1 - sizes / rows)
    gains = (gains - rows / 2 * np.log(left))[1:-1]
    at, axis = np.unravel_index(gains.argmax(), gains.shape)
    return float(gains[at, axis]), scores[:, axis] > ordered[at + 1, axis]


class Search:
    """Mixtures of one table. Nothing in it is random, so the answer depends on no seed."""

    def __init__(self, points: Floats, floors: Floats) -> None:
        self.points, self.floors = points, floors
        self.rows = as_blocks(points)
        self.tree = ward_tree(points)
        axes = dispersion.leading_axes(points[None])
        across = axes[0][:, [dispersion.entropies(axes, 1e-6).argmin()]]
        #: Parallel groups show only across the axis on which the rows are most bunched.
        self.slices = ward_tree(across)
        self._splits: dict[bytes, tuple[float, Integers]] = {}

    def fit(self, labels: Integers, k: int, model: Model) -> Mixture | None:
        """The mixture from a start, unless one of its components is too small."""
        least = _least_rows(model, self.points.shape[1])
        if np.bincount(labels, minlength=k).min() < (1 if model.is_shared else least):
            return None
        found = em.fit(self.rows, em.as_shares(labels, k), model, self.floors)
        sizes = np.bincount(found.labels, minlength=k)
        return found if sizes.min() >= (1 if model.is_shared else least) else None

    def _divided(self, labels: Integers, k: int) -> Integers | None:
        """The labels of `k` components, with the one that gains most by it cut in two."""
        best: tuple[float, Integers] | None = None
        for component in range(k):
            if len(rows := np.flatnonzero(labels == component)) >= 6:
                if (key := rows.tobytes()) not in self._splits:
                    gain, moved = _best_split(self.points[rows])
                    self._splits[key] = gain, rows[moved]
                if best is None or self._splits[key][0] > best[0]:
                    best = self._splits[key]
        if best is None:
            return None
        labels = labels.copy()
        labels[best[1]] = k
        return labels

    def growing(self, model: Model, until: int | None = None) -> Iterator[Mixture]:
        """The best fit for k = 1, 2 and so on, from Ward's trees and from the fit before."""
        rows, size = self.points.shape
        most = min(max(rows // ROWS_PER_COMPONENT, 2), MOST_COMPONENTS)
        last, best, waited = None, -np.inf, 0
        for k in range(1, min(until or most, rows) + 1):
            if model.shape == FULL and (rows - k < size + 2 or size > MOST_FULL_COLUMNS):
                return
            starts = [trees.cut(self.tree, k)]
            if model.is_shared and model.shape == FULL and 1 < k <= _MOST_SLICES:
                starts.append(trees.cut(self.slices, k))
            if last and last.k == k - 1 and (cut := self._divided(last.labels, k - 1)) is not None:
                starts.append(cut)
            fits = [found for start in starts if (found := self.fit(start, k, model))]
            waited += 1
            if fits:
                yield (last := max(fits, key=lambda found: found.bic))
                if last.bic > best:
                    best, waited = last.bic, 0
            if not until and waited >= PATIENCE + k // 5:
                return

    def with_k(self, k: int, model: Model) -> Mixture | None:
        """The fit with just `k` components, if there is one."""
        return next((found for found in self.growing(model, k) if found.k == k), None)

    def rivals(self, model: Model, k: int | None, leader: Mixture | None) -> list[Mixture]:
        """A model's fits, until at its present gain it could no longer catch the leader."""
        if k:
            return [*filter(None, [self.with_k(k, model)])]
        fits: list[Mixture] = []
        for found in self.growing(model):
            fits.append(found)
            if leader and len(fits) > PATIENCE:
                gain = (found.bic - fits[-1 - PATIENCE].bic) / PATIENCE
                if found.bic + max(gain, 0) * (max(leader.k - found.k, 0) + PATIENCE) < leader.icl:
                    break
        return fits


def rough_mixture(points: Floats, floors: Floats) -> Mixture:
    """The best with one structure: t components of a shared covariance, full if the rows allow."""
    search, (rows, size) = Search(points, floors), points.shape
    is_full = rows > 3 * size and size <= MOST_FULL_COLUMNS
    model = Model(FULL if is_full else DIAGONAL, is_shared=True, degrees=DEGREES)
    return max(search.growing(model), key=_BY_ICL)


def best_mixture(
    points: Floats, floors: Floats, k: int | None = None
) -> tuple[Mixture | None, str]:
    """The best, and its criterion. All are tried with t components, the best two with Gaussians.

    ICL prefers one component to two that overlap. This is asked where groups are known to exist,
    so where ICL leaves one, BIC decides.
    """
    search = Search(points, floors)
    fits: list[Mixture] = []
    for model in STRUCTURES:
        leader = max(fits, key=_BY_ICL, default=None)
        fits += search.rivals(model._replace(degrees=DEGREES), k, leader)
    fits.sort(key=_BY_ICL, reverse=True)
    for model in list(dict.fromkeys(found.model for found in fits))[:2]:
        fits += search.rivals(model._replace(degrees=np.inf), k, fits[0])
    best = max(fits, key=_BY_ICL, default=None)
    if k or best is None or groups(points, best).any():
        return best, "ICL"
    return max(fits, key=lambda found: found.bic), "BIC"


def groups(points: Floats, mixture: Mixture) -> Integers:
    """Each component's group, from 0 (Hennig 2010).

    A component of a few stray rows goes with the nearest. Those with no valley between them are
    joined, and of the levels above that the finest good one is taken.
    """
    labels = mixture.labels
    sizes = np.bincount(labels, minlength=mixture.k)
    if len(large := np.flatnonzero(sizes >= min(ROWS_PER_COMPONENT, len(points) // 4))) < 2:
        return np.zeros(mixture.k, np.int64)
    pooled = np.tensordot(mixture.weights[:-1], mixture.covariances, 1)
    whitening = np.linalg.inv(np.linalg.cholesky(pooled)).T
    middles = mixture.means @ whitening
    nearest = large[((middles[:, None] - middles[large]) ** 2).sum(axis=2).argmin(axis=1)]
    found = np.unique(ridges.joined(mixture)[nearest], return_inverse=True)[1]
    return levels.best_level(points, points @ whitening, found[labels])[found]
