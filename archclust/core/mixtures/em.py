"""Mixtures of Gaussian or t components, and a uniform background, fitted by EM.

The covariance structures are those of Celeux & Govaert (1995), the t components those of Peel &
McLachlan (2000), and the background that of Banfield & Raftery (1993). Tables are held transposed,
as `columns[variable, row]`, so that every inner loop runs along the rows.
"""

import math
from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.runtime.compiling import inlined, kernel

SPHERICAL, DIAGONAL, FULL = range(3)
#: A share this far below the largest, in logarithms, is taken for 0.
_NEGLIGIBLE = -25.0


class Model(NamedTuple):
    """The form of a mixture.

    Attributes
    ----------
    shape, is_shared
        The form of the covariances, and whether all components have the same.
    degrees
        The degrees of freedom of t components; infinite for Gaussians.
    log_background
        The log density of a uniform background; minus infinity for none.
    selects_columns
        With a shared diagonal covariance: means differ only in the columns where BIC says so.
    shrinkage
        Each variance gains this share of its component's mean variance, over the component's rows.
        That keeps a few rows in a line from making a component of no width.
    """

    shape: int = FULL
    is_shared: bool = False
    degrees: float = math.inf
    log_background: float = -math.inf
    selects_columns: bool = False
    shrinkage: float = 0.0


class Mixture(NamedTuple):
    """A fitted mixture. `weights` and `shares[component, row]` end with the background's."""

    model: Model
    weights: Floats
    means: Floats
    covariances: Floats
    shares: Floats
    log_likelihood: float
    converged: bool

    @property
    def k(self) -> int:
        return len(self.means)

    @property
    def labels(self) -> Integers:
        """Each row's likeliest component, or `k` for the background."""
        return self.shares.argmax(axis=0)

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
        columns = np.ascontiguousarray(points.T, np.float64)
        shares, densities = np.empty((self.k + 1, len(points))), np.empty(len(points))
        _expect(columns, *self[:4], shares, np.empty_like(shares), densities)
        return shares, densities


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for row in range(len(first)):
        total += first[row] * second[row]
    return total


@inlined
def _exponential(power: float) -> float:
    """To 13 digits from _NEGLIGIBLE to 0, by Taylor's series, which vectorizes as exp does not."""
    part, value = power / 64, 1.0
    for order in range(12, 0, -1):
        value = 1 + value * part * (1 / order)
    for _ in range(6):
        value *= value
    return value


@kernel
def _whitening(covariance: Floats, out: Floats) -> float:
    """Fill in the inverse of the Cholesky factor, and return the log of its determinant."""
    size, log_determinant = len(covariance), 0.0
    factor = np.zeros((size, size))
    for line in range(size):
        for other in range(line + 1):
            rest = covariance[line, other] - _dot(factor[line, :other], factor[other, :other])
            if other < line:
                factor[line, other] = rest / factor[other, other]
            else:
                factor[line, line] = math.sqrt(max(rest, 1e-12 * covariance[line, line]))
        log_determinant -= math.log(factor[line, line])
        for other in range(line + 1):
            rest = 1.0 if other == line else 0.0
            for step in range(other, line):
                rest -= factor[line, step] * out[step, other]
            out[line, other] = rest / factor[line, line]
    return log_determinant


@kernel
def _whiten(columns: Floats, whitening: Floats, is_full: bool, out: Floats) -> None:
    for line in range(len(columns)):
        target = out[line]
        for row in range(len(target)):
            target[row] = 0.0
        for other in range(0 if is_full else line, line + 1):
            factor, source = whitening[line, other], columns[other]
            for row in range(len(target)):
                target[row] += factor * source[row]


@kernel
def _expect(
    columns: Floats,
    model: Model,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    shares: Floats,
    pulls: Floats,
    densities: Floats,
) -> None:
    """Fill in the shares, each row's log density, and its pull on each component's mean.

    The pull is the share, lessened for a row that lies far out in a t component.
    """
    size, rows = columns.shape
    k, degrees, is_t = len(means), model.degrees, model.degrees < math.inf
    whitening, whitened = np.zeros((size, size)), np.empty((size, rows))
    constant, log_determinant = -size / 2 * math.log(2 * math.pi), 0.0
    if is_t:
        constant = math.lgamma((degrees + size) / 2) - math.lgamma(degrees / 2)
        constant -= size / 2 * math.log(degrees * math.pi)
    for row in range(rows):
        densities[row] = shares[k, row] = math.log(weights[k] + 1e-300) + model.log_background
    for component in range(k):
        if component == 0 or not model.is_shared:
            log_determinant = _whitening(covariances[component], whitening)
            _whiten(columns, whitening, model.shape == FULL, whitened)
        logs, squares = shares[component], pulls[component]
        for row in range(rows):
            squares[row] = 0.0
        for line in range(size):
            center, values = _dot(whitening[line], means[component]), whitened[line]
            for row in range(rows):
                squares[row] += (values[row] - center) * (values[row] - center)
        peak = math.log(weights[component] + 1e-300) + log_determinant + constant
        if is_t:
            for row in range(rows):
                logs[row] = peak - (degrees + size) / 2 * math.log(1 + squares[row] / degrees)
                squares[row] = (degrees + size) / (degrees + squares[row])
        else:
            for row in range(rows):
                logs[row], squares[row] = peak - squares[row] / 2, 1.0
        for row in range(rows):
            densities[row] = logs[row] if logs[row] > densities[row] else densities[row]
    totals = np.zeros(rows)
    for component in range(k + 1):
        logs = shares[component]
        for row in range(rows):
            below = logs[row] - densities[row]
            logs[row] = _exponential(below) if below > _NEGLIGIBLE else 0.0
            totals[row] += logs[row]
    for row in range(rows):
        densities[row] += math.log(totals[row])
        totals[row] = 1 / totals[row]
    for component in range(k + 1):
        own, pull = shares[component], pulls[component]
        for row in range(rows):
            own[row] *= totals[row]
            pull[row] *= own[row]


@kernel
def _scatter(columns: Floats, pull: Floats, mean: Floats, is_full: bool, out: Floats) -> None:
    """The lower triangle, or the diagonal, of the weighted sums of products about a mean."""
    weighted = np.empty(len(pull))
    for line in range(len(columns)):
        for row in range(len(pull)):
            weighted[row] = pull[row] * (columns[line, row] - mean[line])
        for other in range(0 if is_full else line, line + 1):
            total, values, center = 0.0, columns[other], mean[other]
            for row in range(len(pull)):
                total += weighted[row] * (values[row] - center)
            out[line, other] = total


@kernel
def _pool(columns: Floats, model: Model, pulls: Floats, means: Floats, out: Floats) -> None:
    """The scatter within all components: the whole scatter, less that between them."""
    (k, size), rows = means.shape, columns.shape[1]
    pull, masses, center = np.zeros(rows), np.zeros(k), np.zeros(size)
    for component in range(k):
        for row in range(rows):
            pull[row] += pulls[component, row]
            masses[component] += pulls[component, row]
    for line in range(size):
        center[line] = _dot(pull, columns[line]) / (masses.sum() + 1e-300)
    _scatter(columns, pull, center, model.shape == FULL, out)
    for line in range(size):
        for other in range(0 if model.shape == FULL else line, line + 1):
            between = 0.0
            for component in range(k):
                offset = means[component, line] - center[line]
                between += masses[component] * offset * (means[component, other] - center[other])
            kept = 1 - between / max(out[line, line], 1e-300)
            if model.selects_columns and kept > rows ** ((1 - k) / rows):
                means[:, line], between = center[line], 0.0
            out[line, other] -= between


@kernel
def _maximize(
    columns: Floats,
    model: Model,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    shares: Floats,
    pulls: Floats,
    floors: Floats,
) -> None:
    """Fill in the weights, means and covariances that suit the shares best."""
    (k, size), rows = means.shape, columns.shape[1]
    ones = np.ones(rows)
    for component in range(k + 1):
        weights[component] = _dot(shares[component], ones) / rows
    for component in range(k):
        mass = _dot(pulls[component], ones) + 1e-300
        for line in range(size):
            means[component, line] = _dot(pulls[component], columns[line]) / mass
    scatter = np.zeros((size, size))
    for component in range(k):
        count = rows * (1 - weights[k] if model.is_shared else weights[component]) + 1e-9
        if not model.is_shared:
            _scatter(columns, pulls[component], means[component], model.shape == FULL, scatter)
        elif component == 0:
            _pool(columns, model, pulls, means, scatter)
        average = 0.0
        for line in range(size):
            average += scatter[line, line] / size / count
        for line in range(size):
            for other in range(line):
                covariances[component, line, other] = scatter[line, other] / count
                covariances[component, other, line] = scatter[line, other] / count
            own = average if model.shape == SPHERICAL else scatter[line, line] / count
            covariances[component, line, line] = (
                max(own, 0.0) + floors[line] + model.shrinkage * average / count
            )


@kernel
def _iterate(
    columns: Floats,
    model: Model,
    weights: Floats,
    means: Floats,
    covariances: Floats,
    shares: Floats,
    floors: Floats,
    most: int,
    tolerance: float,
) -> tuple[float, bool]:
    pulls, densities, before = shares.copy(), np.empty(columns.shape[1]), -math.inf
    for _ in range(most):
        _maximize(columns, model, weights, means, covariances, shares, pulls, floors)
        _expect(columns, model, weights, means, covariances, shares, pulls, densities)
        reached = densities.sum()
        if abs(reached - before) <= tolerance * len(densities):
            return reached, True
        before = reached
    return before, False


def as_shares(labels: Integers, k: int) -> Floats:
    """Hard shares from labels, of which `k` is the background."""
    return (labels == np.arange(k + 1)[:, None]).astype(np.float64)


def fit(
    columns: Floats,
    shares: Floats,
    model: Model,
    floors: Floats,
    *,
    max_iterations: int = 100,
    tolerance: float = 1e-3,
) -> Mixture:
    """Run EM from these shares, which it overwrites.

    `floors` is added to the variances. It stops when the log-likelihood of a row gains less than
    `tolerance`.

    Examples
    --------
    >>> columns = np.array([[0.0, 1, 2, 10, 11, 12]])
    >>> fit(columns, as_shares(np.array([0, 0, 1, 1, 1, 1]), 2), Model(), np.zeros(1)).labels
    array([0, 0, 0, 1, 1, 1])
    """
    k, size = len(shares) - 1, len(columns)
    parts = np.empty(k + 1), np.empty((k, size)), np.zeros((k, size, size)), shares
    reached = _iterate(columns, model, *parts, floors + 1e-12, max_iterations, tolerance)
    return Mixture(model, *parts, *reached)
