"""The two steps of EM (Dempster et al. 1977), sixteen rows at a time.

A lower triangle is held as `[line, steps left of the diagonal]`, so that a diagonal matrix takes
one column.
"""

import math
from typing import NamedTuple

from archclust.core import Floats
from archclust.core.mixtures.model import FULL, SPHERICAL, Model
from archclust.core.row_blocks import RowBlocks
from archclust.core.runtime.compiling import inlined, kernel
from archclust.core.runtime.simd import (
    LANES,
    exponential,
    if_less,
    lane_sum,
    load,
    logarithm,
    spread,
    store,
    zeros,
)

#: A share this far below the largest, in logarithms, is taken for 0.
_NEGLIGIBLE = -25.0


class Fitted(NamedTuple):
    """What EM improves, with the shares as [component, block, lane]."""

    weights: Floats
    means: Floats
    covariances: Floats
    shares: Floats


class _Work(NamedTuple):
    """What else the steps fill in."""

    #: Each row's share, lessened where it lies far out in a t component; last, their sum.
    pulls: Floats
    #: By block and lane: the log density, and the likeliest component.
    densities: Floats
    labels: Floats
    #: By component: the inverse of its covariance's Cholesky factor, its mean times that, and its
    #: log density at its mean. The maximization step borrows the last two.
    whitenings: Floats
    centers: Floats
    peaks: Floats
    #: Room for a triangle, and for a vector for each column.
    scatter: Floats
    lanes: Floats


@inlined
def _invert_factor(covariance: Floats, out: Floats) -> float:
    """Fill in the inverse of the Cholesky factor, and return the log of its determinant."""
    log_determinant = 0.0
    for line in range(len(out)):
        rest, width = covariance[line, line], min(line + 1, out.shape[1])
        for left in range(width):
            out[line, left] = left == 0
        for left in range(1, width):
            other, loading = line - left, 0.0
            for step in range(other + 1):
                loading += out[other, step] * covariance[line, other - step]
            rest -= loading * loading
            for step in range(other + 1):
                out[line, left + step] -= loading * out[other, step]
        least = 1e-12 * covariance[line, line]
        scale = 1 / math.sqrt(rest if rest > least else least)
        log_determinant += math.log(scale)
        for left in range(width):
            out[line, left] *= scale
    return log_determinant


@inlined
def _whiten_components(model: Model, fitted: Fitted, work: _Work) -> None:
    """Fill in the whitenings, the centers and the peaks."""
    (k, size), degrees = fitted.means.shape, model.degrees
    constant, log_determinant = -size / 2 * math.log(2 * math.pi), 0.0
    if degrees < math.inf:
        constant = math.lgamma((degrees + size) / 2) - math.lgamma(degrees / 2)
        constant -= size / 2 * math.log(degrees * math.pi)
    for component in range(k):
        whitening = work.whitenings[0 if model.is_shared else component]
        if component == 0 or not model.is_shared:
            log_determinant = _invert_factor(fitted.covariances[component], whitening)
        for line in range(size):
            center = 0.0
            for left in range(min(line + 1, whitening.shape[1])):
                center += whitening[line, left] * fitted.means[component, line - left]
            work.centers[component, line] = center
        log_weight = math.log(fitted.weights[component] + 1e-300)
        work.peaks[component] = log_weight + log_determinant + constant


@inlined
def _expect(rows: RowBlocks, model: Model, fitted: Fitted, work: _Work) -> float:
    """Fill in the shares, pulls, densities and labels, and return the log-likelihood."""
    (values, present), shares, (k, size) = rows, fitted.shares, fitted.means.shape
    pulls, densities, labels, whitenings, centers, peaks, _, whitened = work
    degrees, likelihood = model.degrees, spread(0.0)
    background = math.log(fitted.weights[k] + 1e-300) + model.log_background
    for block in range(len(present)):
        highest, label = spread(-math.inf), spread(0.0)
        for component in range(k):
            square = spread(0.0)
            for line in range(size):
                if component == 0 or not model.is_shared:
                    value = spread(0.0)
                    for left in range(min(line + 1, whitenings.shape[2])):
                        factor = whitenings[component, line, left]
                        value = value + load(values, (block, line - left)) * factor
                    store(whitened, (line,), value)
                offset = load(whitened, (line,)) - centers[component, line]
                square = square + offset * offset
            if degrees < math.inf:
                drop = logarithm(square * (1 / degrees) + 1.0) * ((degrees + size) / 2)
                store(pulls, (component, block), (degrees + size) / (square + degrees))
            else:
                drop = square * 0.5
            log = peaks[component] - drop
            store(shares, (component, block), log)
            label = if_less(highest, log, component, label)
            highest = if_less(highest, log, log, highest)
        store(shares, (k, block), spread(background))
        store(labels, (block,), if_less(highest, background, k, label))
        highest, total = if_less(highest, background, background, highest), spread(0.0)
        for component in range(k + 1):
            below = load(shares, (component, block)) - highest
            share = if_less(_NEGLIGIBLE, below, exponential(below), 0.0)
            store(shares, (component, block), share)
            total = total + share
        density, scale = highest + logarithm(total), load(present, (block,)) / total
        store(densities, (block,), density)
        likelihood = likelihood + density * load(present, (block,))
        for component in range(k + 1):
            store(shares, (component, block), load(shares, (component, block)) * scale)
    return lane_sum(likelihood)


@inlined
def _total(values: Floats) -> float:
    total = spread(0.0)
    for block in range(len(values)):
        total = total + load(values, (block,))
    return lane_sum(total)


@inlined
def _fill_mean(values: Floats, pull: Floats, mean: Floats) -> float:
    """Fill in the weighted mean, two columns to a pass, and return the sum of the weights."""
    mass = _total(pull) + 1e-300
    for line in range(0, len(mean), 2):
        other, first, second = min(line + 1, len(mean) - 1), spread(0.0), spread(0.0)
        for block in range(len(values)):
            first = first + load(pull, (block,)) * load(values, (block, line))
            second = second + load(pull, (block,)) * load(values, (block, other))
        mean[line], mean[other] = lane_sum(first) / mass, lane_sum(second) / mass
    return mass


@inlined
def _fill_scatter(values: Floats, pull: Floats, mean: Floats, scatter: Floats) -> None:
    """The weighted sums of products about a mean, three to a pass, in registers."""
    for line in range(len(mean)):
        last = min(line, scatter.shape[1] - 1)
        for left in range(0, last + 1, 3):
            one, two, three = line - left, line - min(left + 1, last), line - min(left + 2, last)
            first = second = third = spread(0.0)
            for block in range(len(values)):
                weighted = load(pull, (block,)) * (load(values, (block, line)) - mean[line])
                first = first + weighted * (load(values, (block, one)) - mean[one])
                second = second + weighted * (load(values, (block, two)) - mean[two])
                third = third + weighted * (load(values, (block, three)) - mean[three])
            scatter[line, left], scatter[line, line - two] = lane_sum(first), lane_sum(second)
            scatter[line, line - three] = lane_sum(third)


@inlined
def _subtract_between(model: Model, means: Floats, rows: float, work: _Work) -> None:
    """Leave the scatter within all components: the whole scatter, less that between them."""
    (k, size), scatter, masses, center = means.shape, work.scatter, work.peaks, work.centers[0]
    for line in range(size):
        for left in range(min(line + 1, scatter.shape[1])):
            between = 0.0
            for component in range(k):
                offset = masses[component] * (means[component, line] - center[line])
                between += offset * (means[component, line - left] - center[line - left])
            kept = 1 - between / (scatter[line, 0] + 1e-300)
            if model.selects_columns and kept > rows ** ((1 - k) / rows):
                for component in range(k):
                    means[component, line] = center[line]
            else:
                scatter[line, left] -= between


@inlined
def _maximize(
    values: Floats, rows: float, model: Model, fitted: Fitted, floors: Floats, work: _Work
) -> None:
    """Fill in the weights, means and covariances that suit the shares best."""
    weights, means, covariances, shares = fitted
    (k, size), scatter, pooled = means.shape, work.scatter, work.pulls[-1]
    pulls = work.pulls if model.degrees < math.inf else shares
    for component in range(k + 1):
        total = spread(0.0)
        for block in range(len(values)):
            share = load(shares, (component, block))
            total = total + share
            if component < k and model.degrees < math.inf:
                share = share * load(pulls, (component, block))
                store(pulls, (component, block), share)
            if component < k and model.is_shared:
                store(pooled, (block,), share + load(pooled, (block,)) if component else share)
        weights[component] = lane_sum(total) / rows
    for component in range(k):
        work.peaks[component] = _fill_mean(values, pulls[component], means[component])
    for component in range(k):
        count = rows * (1 - weights[k] if model.is_shared else weights[component]) + 1e-9
        if not model.is_shared:
            _fill_scatter(values, pulls[component], means[component], scatter)
        elif component == 0:
            _fill_mean(values, pooled, work.centers[0])
            _fill_scatter(values, pooled, work.centers[0], scatter)
            _subtract_between(model, means, rows, work)
        average = 0.0
        for line in range(size):
            average += scatter[line, 0] / size / count
        for line in range(size):
            for left in range(1, min(line + 1, scatter.shape[1])):
                covariances[component, line, line - left] = scatter[line, left] / count
                covariances[component, line - left, line] = scatter[line, left] / count
            own = average if model.shape == SPHERICAL else scatter[line, 0] / count
            added = floors[line] + model.shrinkage * average / count
            covariances[component, line, line] = (own if own > 0 else 0.0) + added


@kernel
def iterate(
    rows: RowBlocks, model: Model, fitted: Fitted, floors: Floats, most: int, tolerance: float
) -> tuple[_Work, float, bool]:
    """At most `most` rounds of EM, or with 0 only the expectation step."""
    (k, size), blocks = fitted.means.shape, len(rows.weights)
    width, is_t = size if model.shape == FULL else 1, model.degrees < math.inf
    work = _Work(
        zeros((k + 1 if is_t else 1, blocks, LANES)),
        zeros((blocks, LANES)),
        zeros((blocks, LANES)),
        zeros((1 if model.is_shared else k, size, width)),
        zeros((k, size)),
        zeros((k,)),
        zeros((size, width)),
        zeros((size, LANES)),
    )
    for component in range(k if is_t else 0):
        for block in range(blocks):
            store(work.pulls, (component, block), spread(1.0))
    count, before = _total(rows.weights), -math.inf
    for _ in range(most or 1):
        if most:
            _maximize(rows.values, count, model, fitted, floors, work)
        _whiten_components(model, fitted, work)
        reached = _expect(rows, model, fitted, work)
        if abs(reached - before) <= tolerance * count:
            return work, reached, True
        before = reached
    return work, before, False
