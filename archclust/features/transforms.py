"""The tables of transforms, and of metrics: each a distance of the core after a step of its own.

A transform is fitted to values of shape (rows, columns), or to a stack of such tables at once, and
returns the function that transforms those rows or new ones. Missing values stay NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from archclust.core import Booleans, Floats
from archclust.errors import InputError

Apply = Callable[[Floats], Floats]

#: Without `components`, ordinations keep the fewest axes that hold this share, and at least two.
KEPT_SHARE = 0.9
#: Values that differ by less than this share of their size are equal but for rounding error.
ROUNDING_ERROR = 1e-13
NEEDS = {"positive": "positive values", "total": "values of 0 or more"}


@dataclass(frozen=True)
class Transform:
    """One step from values to values.

    Attributes
    ----------
    fit
        Takes the values and the number of axes wanted, and returns the fitted step.
    needs
        What the values must be. "total" means none negative, and some in every row.
    by_row
        Whether a cell's result depends on the rest of its row, so that constant columns matter.
    """

    description: str
    fit: Callable[[Floats, int | None], Apply]
    needs: Literal["positive", "total"] | None = None
    by_row: bool = False

    def cannot_take(self, values: Floats) -> Booleans:
        """The cells that are not as the step `needs` them."""
        return values <= 0 if self.needs == "positive" else values < 0


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """Divide, leaving the numerator where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, 1.0)


def axes_to_keep(variances: Floats, components: int | None) -> int:
    """How many axes of an ordination to keep, given their variances in falling order."""
    if components is not None:
        if components > variances.shape[-1]:
            raise InputError(
                f"components={components} is more than the {variances.shape[-1]} axes that these "
                "data have."
            )
        return components
    shares = np.cumsum(variances) / (variances.sum() or 1.0)
    return min(max(int(np.searchsorted(shares, KEPT_SHARE)) + 1, 2), len(variances))


def fixed(apply: Apply) -> Callable[[Floats, int | None], Apply]:
    """The `fit` of a step that learns nothing from the data."""
    return partial(_already_fitted, apply)


def _already_fitted(apply: Apply, values: Floats, components: int | None) -> Apply:
    return apply


def _real(spread: Floats, center: Floats) -> Floats:
    """A spread, or 0 where it is only rounding error, which must never be scaled up."""
    return np.where(spread > ROUNDING_ERROR * np.abs(center), spread, 0.0)


def _rescale(center: Floats, spread: Floats, values: Floats) -> Floats:
    moved = values - center
    moved /= np.where(_real(spread, center) > 0, spread, 1.0)
    return moved


def _rotate(center: Floats, axes: Floats, values: Floats) -> Floats:
    return (values - center) @ axes


def _column_means(values: Floats) -> Floats:
    return np.einsum("...ij->...j", values)[..., None, :] / values.shape[-2]


def _zscore(values: Floats, components: int | None) -> Apply:
    mean = _column_means(values)
    if np.isnan(mean).any():
        mean = np.nanmean(values, axis=-2, keepdims=True)
        return partial(_rescale, mean, np.nanstd(values, axis=-2, ddof=1, keepdims=True))
    offsets = values - mean
    squares = np.einsum("...ij,...ij->...j", offsets, offsets)[..., None, :]
    return partial(_rescale, mean, np.sqrt(squares / max(values.shape[-2] - 1, 1)))


def _robust(values: Floats, components: int | None) -> Apply:
    median = np.nanmedian(values, axis=-2, keepdims=True)
    offsets = np.abs(values - median)
    spread = 1.4826 * np.nanmedian(offsets, axis=-2, keepdims=True)
    # Where most cells are equal that is zero, and the mean absolute deviation takes its place.
    fallback = 1.2533 * np.nanmean(offsets, axis=-2, keepdims=True)
    spread = np.where(_real(spread, median) > 0, spread, fallback)
    return partial(_rescale, median, spread)


def _range(values: Floats, components: int | None) -> Apply:
    least = np.fmin.reduce(values, axis=-2, keepdims=True)
    return partial(_rescale, least, np.fmax.reduce(values, axis=-2, keepdims=True) - least)


def shares(values: Floats) -> Floats:
    """Each cell over its row's total."""
    return ratio(values, values.sum(axis=-1, keepdims=True))


def _percent(values: Floats) -> Floats:
    return 100 * shares(values)


def _hellinger(values: Floats) -> Floats:
    return np.sqrt(shares(values))


def centered_rows(values: Floats) -> Floats:
    """Each cell less its row's mean."""
    return values - values.mean(axis=-1, keepdims=True)


def _clr(values: Floats) -> Floats:
    return centered_rows(np.log(values))


def _size(values: Floats) -> Floats:
    return np.exp(_clr(values))


def _presence(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, values > 0)


def _principal_axes(offsets: Floats) -> tuple[Floats, Floats]:
    """Sums of squares in falling order, and their axes, each with its largest loading positive."""
    squares, axes = np.linalg.eigh(offsets.mT @ offsets)
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=-2, keepdims=True), axis=-2)
    return np.maximum(squares[..., ::-1], 0), (axes * np.sign(largest))[..., ::-1]


def _pca(values: Floats, components: int | None) -> Apply:
    mean = _column_means(values)
    squares, axes = _principal_axes(values - mean)
    return partial(_rotate, mean, axes[..., : axes_to_keep(squares, components)])


def whiten(values: Floats, components: int | None) -> Apply:
    """Make Euclidean distance Mahalanobis's. Directions with no variance are ignored."""
    mean = _column_means(values)
    spread = _real(values.std(axis=-2, keepdims=True), mean)
    squares, axes = _principal_axes(ratio(values - mean, spread))
    squares = np.where(squares > 1e-10 * squares[..., :1], squares, np.inf)
    axes = axes * np.sqrt((values.shape[-2] - 1) / squares)[..., None, :]
    return partial(_rotate, mean, ratio(axes, spread.mT))


def _weighted_profiles(masses: Floats, values: Floats) -> Floats:
    return ratio(shares(values) - masses, np.sqrt(masses))


def chi_square(values: Floats, components: int | None) -> Apply:
    """Make Euclidean distance the chi-square distance between row profiles."""
    return partial(_weighted_profiles, shares(values.sum(axis=-2, keepdims=True)))


def _project(prepare: Apply, axes: Floats, values: Floats) -> Floats:
    return prepare(values) @ axes


def _correspondence(values: Floats, components: int | None) -> Apply:
    profiles = chi_square(values, None)
    inertia, axes = _principal_axes(profiles(values) * np.sqrt(values.sum(axis=-1, keepdims=True)))
    kept = axes_to_keep(inertia[..., : max(inertia.shape[-1] - 1, 1)], components)
    return partial(_project, profiles, axes[..., :kept])


#: `dummies` and `mds` hold places in a list of steps. The recipe does their work, since one needs
#: the categories' levels and the other the metric.
TRANSFORMS = {
    "none": Transform("the values as they are", fixed(np.asarray)),
    "zscore": Transform("z-scores", _zscore),
    "robust": Transform("robust z-scores (median and median absolute deviation)", _robust),
    "range": Transform("values scaled from 0 to 1", _range),
    "log": Transform("natural logarithms", fixed(np.log), "positive"),
    "percent": Transform("percentages of each row's total", fixed(_percent), "total", True),
    "size": Transform("values over their row's geometric mean", fixed(_size), "positive", True),
    "clr": Transform("centered log-ratios", fixed(_clr), "positive", True),
    "hellinger": Transform("square roots of each row's shares", fixed(_hellinger), "total", True),
    "presence": Transform("presence or absence", fixed(_presence)),
    "dummies": Transform("categories as columns of 0 and 1", fixed(np.asarray)),
    "pca": Transform("principal component scores", _pca),
    "ca": Transform("correspondence analysis scores", _correspondence, "total", True),
    "mds": Transform("principal coordinates (classical scaling)", fixed(np.asarray)),
}
#: The transforms that make new variables, and take `components`.
ORDINATIONS = ("pca", "ca", "mds")


@dataclass(frozen=True)
class Metric:
    """One way to measure how far apart two rows are.

    Attributes
    ----------
    core, step
        The metric of `core.distances`, and what is done to the values first.
    scales
        Whether it does its own scaling, which turns the default transform off.
    kind
        The kind of data that it implies.
    ignores_absence
        Whether it counts only the columns in which one of two rows has something.
    """

    description: str
    core: str
    step: Transform = TRANSFORMS["none"]
    scales: bool = False
    kind: str | None = None
    ignores_absence: bool = False


def are_flat(values: Floats) -> Booleans:
    """The rows whose values are all equal, so that they correlate with no other."""
    return np.ptp(values, axis=-1) <= ROUNDING_ERROR * np.abs(values).max(axis=-1)


def _directions(values: Floats) -> Floats:
    """Rows of length √½, whose squared distance is one minus their cosine.

    A row that is only rounding error beside the others becomes 0.
    """
    lengths = np.sqrt(2 * (values**2).sum(axis=-1, keepdims=True))
    usual = np.median(lengths, axis=-2, keepdims=True) if lengths.size else lengths
    return values / np.where(_real(lengths, usual) > 0, lengths, np.inf)


def _centered_directions(values: Floats) -> Floats:
    return _directions(centered_rows(values))


def _binary(description: str, core: str, ignores_absence: bool = True) -> Metric:
    return Metric(description, core, TRANSFORMS["presence"], True, "presence", ignores_absence)


_WHITENED = Transform("whitening", whiten)
_DIRECTIONS = Transform("cosine", fixed(_directions), by_row=True)
_CENTERED = Transform("correlation", fixed(_centered_directions), by_row=True)
_COUNTS = Transform("braycurtis", fixed(np.asarray), "total", by_row=True)
_PROFILES = Transform("chisquare", chi_square, "total", by_row=True)
_PERIODS = Transform("dtw", fixed(np.asarray), by_row=True)

METRICS = {
    "euclidean": Metric("Euclidean distance", "euclidean"),
    "manhattan": Metric("Manhattan distance", "manhattan"),
    "minkowski": Metric("Minkowski distance", "minkowski"),
    "chebyshev": Metric("Chebyshev distance (the largest difference)", "chebyshev"),
    "mahalanobis": Metric("Mahalanobis distance", "euclidean", _WHITENED, scales=True),
    "cosine": Metric("cosine distance", "sqeuclidean", _DIRECTIONS),
    "correlation": Metric("one minus the correlation between rows", "sqeuclidean", _CENTERED),
    "gower": Metric("Gower's distance", "gower", scales=True),
    "jaccard": _binary("Jaccard distance", "jaccard"),
    "dice": _binary("Dice distance", "dice"),
    "matching": _binary("the share of mismatches (simple matching)", "matching", False),
    "braycurtis": Metric("Bray-Curtis distance", "braycurtis", _COUNTS, True, "counts"),
    "chisquare": Metric("chi-square distance", "euclidean", _PROFILES, True, "counts"),
    "brainerd_robinson": Metric(
        "200 minus the Brainerd-Robinson similarity",
        "manhattan",
        TRANSFORMS["percent"],
        scales=True,
        kind="counts",
    ),
    "aitchison": Metric("Aitchison distance", "euclidean", TRANSFORMS["clr"], scales=True),
    # Scaling each period by itself would bend the profiles that are to be aligned.
    "dtw": Metric("dynamic time warping distance", "dtw", _PERIODS, scales=True),
    "edge": Metric("the distance between the edges of shapes", "euclidean", scales=True),
}
