"""Mixtures of Gaussian or t components, and a uniform background, fitted by EM.

The covariance structures are those of Celeux & Govaert (1995), the t components those of Peel &
McLachlan (2000), and the background that of Banfield & Raftery (1993).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from archclust.core import Floats, Integers
from archclust.core.mixtures.em_steps import Fitted, iterate
from archclust.core.mixtures.model import Model
from archclust.core.row_blocks import RowBlocks, as_blocks, in_lanes
from archclust.core.runtime.compiling import kernel
from archclust.core.runtime.simd import LANES, zeros


class Mixture(NamedTuple):
    """A fitted mixture.

    `weights` and `shares[component, row]` end with the background's. `labels` has each row's
    likeliest component, or `k` for the background.
    """

    model: Model
    weights: Floats
    means: Floats
    covariances: Floats
    shares: Floats
    labels: Integers
    log_likelihood: float
    converged: bool

    @property
    def k(self) -> int:
        return len(self.means)

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
        (k, columns), model = self.means.shape, self.model
        each = (1, columns, columns * (columns + 1) // 2)[model.shape]
        varying = np.count_nonzero(np.ptp(self.means, axis=0)) if model.selects_columns else columns
        weights = k - 1 + math.isfinite(model.log_background)
        return weights + columns + (k - 1) * int(varying) + each * (1 if model.is_shared else k)

    @property
    def bic(self) -> float:
        """Schwarz's (1978) criterion, as a penalized log-likelihood: higher is better."""
        return self.log_likelihood - self.parameters * math.log(self.shares.shape[1]) / 2

    @property
    def icl(self) -> float:
        """BIC less the cost of doubt about each row's component (Biernacki et al. 2000).

        Where parameters are many beside the values, they cost more (Hurvich & Tsai 1989).
        """
        count, values = self.parameters, self.shares.shape[1] * self.means.shape[1]
        scarcity = count * (count + 1) / max(values - count - 1, 1)
        return self.bic + float(np.log(self.shares.max(axis=0)).sum()) - scarcity

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        """The shares and the log density of other rows."""
        rows = as_blocks(points)
        shares = np.empty((self.k + 1, *rows.weights.shape))
        fitted = Fitted(self.weights, self.means, self.covariances, shares)
        densities = iterate(rows, self.model, fitted, np.empty(0), 0, 0.0)[0].densities
        return shares.reshape(self.k + 1, -1)[:, : len(points)], densities.ravel()[: len(points)]


def as_shares(labels: Integers, k: int) -> Floats:
    """Hard shares from labels, of which `k` is the background."""
    return (labels == np.arange(k + 1)[:, None]).astype(np.float64)


def fit(
    rows: RowBlocks,
    shares: Floats,
    model: Model,
    floors: Floats,
    *,
    max_iterations: int = 100,
    tolerance: float = 1e-3,
) -> Mixture:
    """Run EM from these shares.

    `floors` is added to the variances. It stops when the log-likelihood of a row gains less than
    `tolerance`.

    Examples
    --------
    >>> rows = as_blocks(np.array([[0.0], [1], [2], [10], [11], [12]]))
    >>> fit(rows, as_shares(np.array([0, 0, 1, 1, 1, 1]), 2), Model(), np.zeros(1)).labels
    array([0, 0, 0, 1, 1, 1])
    """
    k, count, size = len(shares) - 1, shares.shape[1], rows.values.shape[1]
    parameters = np.empty(k + 1), np.empty((k, size)), np.zeros((k, size, size))
    fitted = Fitted(*parameters, in_lanes(shares))
    work, likelihood, converged = iterate(
        rows, model, fitted, floors + 1e-12, max_iterations, tolerance
    )
    shares, labels = fitted.shares.reshape(k + 1, -1)[:, :count], work.labels.ravel()[:count]
    return Mixture(model, *parameters, shares, labels.astype(np.int64), likelihood, converged)


@kernel
def relabel(
    rows: RowBlocks,
    model: Model,
    ks: Integers,
    floors: Floats,
    most: int,
    labels: NDArray[np.int16],
) -> None:
    """Improve `labels[k, row]` by at most `most` rounds of EM at each k."""
    size = rows.values.shape[1]
    for place in range(len(ks)):
        k, own = ks[place], labels[place]
        shares = zeros((k + 1, len(rows.weights), LANES))
        for row in range(len(own)):
            shares[own[row], row // LANES, row % LANES] = 1.0
        fitted = Fitted(zeros((k + 1,)), zeros((k, size)), zeros((k, size, size)), shares)
        found = iterate(rows, model, fitted, floors, most, 1e-3)[0].labels
        for row in range(len(own)):
            own[row] = found[row // LANES, row % LANES]
